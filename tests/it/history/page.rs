//! The dashboard in a real browser, built from real runs.

use serde_json::json;

use super::{browser::Browser, dashboard::Served};
use crate::support::{Repo, toolbox};

const MARKUP: &str = "</script><img src=x onerror='document.title=1'>";
const BACKGROUND: &str = "getComputedStyle(document.body).backgroundColor";

/// Five requests: two checks run and reused, then one fails after an edit.
fn work(repo: &Repo) {
    let noisy = ["printf", r"\033[31m%s\033[0m\n", MARKUP];
    repo.write("answer", "42\n");
    for argv in [&["./check"][..], &noisy] {
        repo.ask(argv).ran("no-receipt");
        repo.ask(argv).reused();
    }
    repo.write("answer", "41\n");
    repo.ask(&["./check"]).ran("input-changed").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_page_is_filtered_and_a_receipt_opened_by_mouse_and_keyboard() {
    let repo = Repo::new(&[("check", "#!/bin/sh\necho \"found $(cat answer)\"\ngrep -q 42 answer\n")]);
    let served = Served::start(&repo);
    let mut browser = Browser::start(&repo);
    browser.resize(1280);
    browser.open(&served.url);
    assert_eq!(browser.texts("#empty h2"), ["No checks yet"]);
    work(&repo);
    browser.until("document.querySelectorAll('.row').length == 5");
    assert_eq!(browser.texts(".row .badge"), ["ran", "reused", "ran", "reused", "ran"]);

    let file = repo.scratch.join("dashboard.html");
    repo.click(&["dashboard", "--with-output", "--out", file.to_str().unwrap()]).ok();
    browser.open(&format!("file://{}", file.display()));
    assert_eq!(browser.texts(".obstacle li code"), ["answer"]);

    // By keyboard: search, a menu, a row, and out again.
    for key in ["/", "c", "h", "e", "c", "k"] {
        browser.press(key);
    }
    assert_eq!(browser.texts(".row .badge"), ["ran", "reused", "ran"]);
    for key in ["Tab", "ArrowDown"] {
        browser.press(key);
    }
    assert_eq!(browser.texts(".row .why code:first-child"), ["input-changed", "no-receipt"]);
    for key in ["Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter"] {
        browser.press(key);
    }
    assert_eq!(browser.texts("dialog[open] .words"), ["There is no earlier run to reuse"]);
    browser.press("Escape");
    assert_eq!(browser.eval("document.activeElement.matches('.row:last-child')"), true);

    // By mouse: the failure, its cause, and its receipt's output and inputs.
    browser.click(".row");
    assert_eq!(browser.texts("dialog[open] .words"), ["An input changed: answer"]);
    assert_eq!(browser.texts("dialog .output"), ["found 41\n"]);
    browser.click("dialog .receipt");
    browser.reload();
    assert!(browser.texts("dialog .inputs")[0].contains("read\nanswer"));
    browser.press("Escape");

    assert_eq!(browser.texts("#grid .failed").len(), 1);
    browser.click("#grid tr:last-child .reused");
    assert!(browser.texts("dialog[open] pre")[0].contains("</script><img"));
    browser.click("dialog .receipt");
    assert_eq!(browser.texts("dialog .output"), [format!("{MARKUP}\n")]);
    assert_eq!(browser.eval("document.images.length"), 0);

    browser.resize(360);
    for part in ["document.querySelector('dialog')", "document.documentElement"] {
        assert_eq!(browser.eval(&format!("{part}.scrollWidth <= 360")), true, "{part} scrolls sideways");
    }
    browser.press("Escape");

    let light = browser.eval(BACKGROUND);
    let prefer_dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.call("Emulation.setEmulatedMedia", prefer_dark);
    assert_ne!(browser.eval(BACKGROUND), light);
    browser.click("#theme");
    assert_eq!(browser.eval(BACKGROUND), light);
    assert!(browser.errors.is_empty(), "{:#?}", browser.errors);
}

const OPEN: &str = "document.querySelector('dialog').open";

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_page_keeps_its_place_through_a_reload_back_and_new_requests() {
    let mut repo = Repo::new(&[("check", "#!/bin/sh\ngrep -q 42 answer\n")]);
    repo.set("TZ", "<+0530>-5:30");
    work(&repo);
    let served = Served::start(&repo);
    let mut browser = Browser::start(&repo);
    browser.call("Emulation.setTimezoneOverride", json!({"timezoneId": "America/Lima"}));
    browser.resize(1280);
    browser.open(&served.url);
    for key in ["/", "c", "h", "e", "c", "k", "Tab", "ArrowDown"] {
        browser.press(key);
    }
    browser.click(".row");
    let (link, title) = (browser.eval("location.href"), browser.texts("dialog[open] h2"));
    assert!(browser.texts("dialog dl")[0].contains("+0530") && browser.texts("#built")[0].contains("+0530"));
    browser.reload();
    assert_eq!(browser.texts("dialog[open] h2"), title);
    browser.eval("history.back()");
    browser.until(&format!("!{OPEN}"));
    assert_eq!(browser.eval("[search.value, decision.value]"), json!(["check", "ran"]));
    assert_eq!(browser.texts(".row .badge"), ["ran", "ran"]);

    browser.open(link.as_str().unwrap());
    repo.ask_with(&["--force"], &["./check"]).exits(1);
    browser.until("document.querySelectorAll('.row').length == 3");
    assert_eq!(browser.texts("dialog[open] h2"), title);
    assert!(browser.texts("#savings header p")[0].starts_with("6 requests"));
    assert!(browser.errors.is_empty(), "{:#?}", browser.errors);

    browser.open(&format!("{}&request=0000", served.url));
    assert!(browser.texts("dialog[open] p")[0].contains("click show 0000"));
    drop(served);
    browser.until("!offline.hidden");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_suite_is_shown_by_its_causes_its_failures_and_its_slow_and_flaky_tests() {
    let source = "shop/some/very/deeply/nested/package/of/the/project/price.py";
    let price = format!("from {} import total\n", source.replace('/', ".").trim_end_matches(".py"));
    let mut repo = Repo::new(&[
        (source, "def total():\n    return 3\n"),
        ("test_a_known.py", "def test_broken():\n    assert 1 == 2, 'the moon is cheese'\n"),
        ("test_b_price.py", &format!("{price}def test_total():\n    assert total()\n")),
        ("test_c_calm.py", "import time\ndef test_slow():\n    time.sleep(3)\n"),
        ("coin.py", "import os\ndef test_coin():\n    assert os.urandom(1)[0] % 2\n"),
    ]);
    repo.prepend_path(toolbox::python313());
    let toss = || repo.ask_with(&["--force"], &["pytest", "coin.py"]).done.code;
    let first = toss();
    assert!((0..60).any(|_| toss() != first));
    let suite = ["pytest", "-q"];
    repo.ask(&suite).exits(1);
    repo.ask(&suite).reused();
    // The other test's failure is replayed, and then the source has a typo.
    for (body, status) in [("return 4", 1), ("retrun 4", 2)] {
        repo.write(source, format!("def total():\n    {body}\n"));
        repo.ask(&suite).exits(status);
        let line = repo.click(&["log", "--oneline", "-n", "1"]).ok().stdout;
        assert!(line.contains(&format!("input-changed: {source}")), "{line}");
    }
    let served = Served::start(&repo);
    let mut browser = Browser::start(&repo);
    browser.resize(1280);
    let search = |browser: &mut Browser, words: &str| {
        browser.open(&format!("{}&search={words}", served.url));
        browser.texts(".row .badge")
    };
    assert_eq!(search(&mut browser, "cheese"), ["partial", "reused", "ran"]);
    assert_eq!(search(&mut browser, "test_c_calm"), ["ran"], "the later requests only reused it");
    assert_eq!(search(&mut browser, "failed+-q"), ["ran", "partial", "reused", "ran"]);
    assert_eq!(browser.texts("#grid .failed").len(), 4, "one for each request");
    assert_eq!(browser.texts(".row .path"), [source.to_owned(), format!("{source} (function total)")]);
    assert!(
        browser
            .texts("#reruns li")
            .iter()
            .any(|it| it.starts_with("total in shop/") && it.contains("1 request, 1 test"))
    );
    assert_eq!(browser.texts("#slowest code")[0], "test_c_calm.py::test_slow");
    assert_eq!(browser.texts("#flaky td")[0], "coin.py::test_coin");

    browser.resize(360);
    let is_seen = "(it) => it.offsetWidth > 0 && it.getBoundingClientRect().right <= 360";
    assert_eq!(
        browser.eval(&format!("[...document.querySelectorAll('.row time, .row .took')].every({is_seen})")),
        true
    );
    let is_cut_at_start = "{ const path = document.querySelector('.row .path');
        const [box, text] = [path, path.firstChild].map((it) => it.getBoundingClientRect());
        text.left < box.left && text.right <= box.right + 1 }";
    assert_eq!(browser.eval(is_cut_at_start), true);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= 360"), true);
    browser.click(".row:nth-child(2)");
    assert_eq!(browser.texts("dialog .failure code"), ["test_a_known.py::test_broken"]);
    assert!(browser.texts("dialog .failure pre")[0].starts_with("AssertionError: the moon is cheese"));
    assert!(browser.errors.is_empty(), "{:#?}", browser.errors);
}
