//! The dashboard in a real browser, built from real runs.

use serde_json::json;

use super::{browser::Browser, dashboard::Served};
use crate::support::Repo;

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
    browser.open(&served.url);
    assert_eq!(browser.texts(".row .badge"), ["ran", "reused", "ran", "reused", "ran"]);

    drop(served);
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
    browser.click("dialog .receipt");
    assert_eq!(browser.texts("dialog .output"), ["found 41\n"]);
    assert!(browser.texts("dialog .inputs")[0].contains("read\nanswer"));
    browser.press("Escape");

    assert_eq!(browser.texts("#grid .failed").len(), 1);
    browser.click("#grid tr:last-child .reused");
    assert!(browser.texts("dialog pre")[0].contains("</script><img"));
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
