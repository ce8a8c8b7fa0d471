//! Secrets in real runs, looked for in all that leaves the machine.

use std::fs;

use bstr::ByteSlice;
use click::{model::*, store::Store};

use super::{export, import};
use crate::{
    store::samples::{Run, files_below, noise, repo_and_store},
    support::Repo,
};

const CHECK: &[&str] = &["sh", "check.sh"];

fn made_up(seed: &str) -> String {
    hex::encode(noise(seed, 18))
}

/// Every file of the store, expanded.
fn all_stored(repo: &Repo) -> Vec<u8> {
    let files = files_below(&repo.root.join(".click")).into_iter().map(|path| fs::read(path).unwrap());
    files.flat_map(|bytes| zstd::decode_all(bytes.as_slice()).unwrap_or(bytes)).collect()
}

fn saved_page(repo: &Repo) -> String {
    repo.click(&["dashboard", "--out", "-", "--with-output"]).ok().stdout
}

/// Exports with output, asserts that no secret is in the bundle or the page, and returns the importer.
#[track_caller]
fn receiver(repo: &Repo, secrets: &[&str]) -> Repo {
    let there = Repo::new(&[]);
    import(&there, &export(repo, &["--with-output"])).ok();
    let (stored, page) = (all_stored(&there), saved_page(repo));
    for secret in secrets {
        assert!(!stored.contains_str(secret), "{secret} is in the bundle");
        assert!(!page.contains(secret), "{secret} is in the page");
    }
    there
}

/// The output of the only receipt, as `click show` has it.
#[track_caller]
fn shown(repo: &Repo) -> String {
    let receipts = Vec::from_iter(Store::open(&repo.root).published());
    assert_eq!(receipts.len(), 1);
    let text = repo.click(&["show", &receipts[0].to_string()]).ok().stdout;
    text.split_once("\nOutput (").unwrap().1.split_once('\n').unwrap().1.to_owned()
}

#[test]
fn output_leaves_only_when_asked_for() {
    let repo = Repo::new(&[("check.sh", "echo plain words\n")]);
    repo.ask(CHECK).exits(0);
    repo.sh("git init -q --bare ../remote.git");
    for (flags, is_sent) in [(&[][..], false), (&["--with-output"], true), (&[], false)] {
        let (importer, puller) = (Repo::new(&[]), Repo::new(&[]));
        import(&importer, &export(&repo, flags)).ok();
        repo.click(&[&["push", "../remote.git"], flags].concat()).ok();
        puller.click(&["pull", repo.scratch.join("remote.git").to_str().unwrap()]).ok();
        for there in [importer, puller] {
            assert_eq!(shown(&there).contains("plain words"), is_sent);
        }
        let page = repo.click(&[&["dashboard", "--out", "-"], flags].concat()).ok().stdout;
        assert_eq!(page.contains("plain words"), is_sent);
    }
}

#[test]
fn variables_are_masked_after_they_have_gone_and_the_rest_is_kept() {
    let script = r#"
        echo "using $GH_PAT for github"
        echo "$SIGNING_KEY" | sed -n 3p
        echo "$DATABASE_URL"
        echo "$DATABASE_URL" | sed 's/.*app:\(.*\)@.*/password \1/; s/%40/@/'
        echo "$API_TOKEN" | sed 's/\(.\{12\}\).*\(.\{12\}\)/short \1...\2/'
        echo "$DB_PASSWORD" | sed 's/\(...\)/coloured \1\x1b[1m/'
        printf 'cut %.4s' "$DB_PASSWORD"; echo between >&2; echo "${DB_PASSWORD#????}"
        echo "$FLAVOUR"
    "#;
    let mut repo = Repo::new(&[("check.sh", script)]);
    let [pat, line, token] = ["pat", "line", "token"].map(made_up);
    let before = repo.env.clone();
    repo.set("GH_PAT", &pat);
    repo.set("SIGNING_KEY", format!("-----BEGIN KEY-----\nfirst-line\n{line}\n-----END KEY-----"));
    repo.set("DATABASE_URL", "postgres://app:open%40sesame@db.invalid/app");
    repo.set("API_TOKEN", &token);
    repo.set("DB_PASSWORD", "swordfish");
    repo.set("FLAVOUR", "strawberry");
    repo.set("UNPRINTED_TOKEN", made_up("unprinted"));
    let bare = repo.run(CHECK).ok().stdout;
    repo.ask(CHECK).exits(0);
    assert_eq!(repo.ask_with(&["--output", "full"], CHECK).reused().done.stdout, bare);
    assert!(!all_stored(&repo).contains_str(made_up("unprinted")));
    repo.env = before;
    repo.click(&["gc"]).ok();

    let there = receiver(&repo, &[&pat, &line, &token[..12], &token[24..], "sesame", "dfish"]);
    there.click(&["gc"]).ok();
    there.click(&["fsck"]).ok();
    let text = shown(&receiver(&there, &[])).replace("between\n", "");
    let expected = "using [masked] for github\n[masked]\npostgres://app:[masked]@db.invalid/app\n\
        password [masked]\nshort [masked]...[masked]\ncoloured [masked]\ncut [masked]\nstrawberry\n";
    assert_eq!(text, expected);
}

#[test]
fn dotenv_values_are_masked_however_they_are_written_and_whether_or_not_the_run_was_observed() {
    let dotenv = "\u{feff}FIRST=alpha-one\r\nexport SECOND = \"beta two\" # note\r\nTHIRD='gamma#three'\r\n\
        FOURTH=delta-four # note\r\nFIFTH=\"epsilon-five\r\nzeta-six\"\r\n# OLD=eta-seven\r\nDEBUG=true\r\n";
    let values =
        ["alpha-one", "beta two", "gamma#three", "delta-four", "epsilon-five", "zeta-six", "eta-seven"];
    for observer in ["on", "off"] {
        for file in [".env", "api/.env.local", "build/test.env"] {
            let mut repo = Repo::new(&[("check.sh", &format!("cat {file}\n"))]);
            repo.write(file, dotenv);
            repo.set("CLICK_OBSERVER", observer);
            repo.ask(CHECK).exits(0);
            fs::remove_file(repo.root.join(file)).unwrap();
            let text = shown(&receiver(&repo, &values));
            assert!(text.contains("FOURTH=[masked] # note") && text.contains("DEBUG=true"), "{text}");
        }
    }
}

#[test]
fn a_secret_that_shows_by_its_shape_is_masked_wherever_it_came_from() {
    let [token, password, bearer, query, key] = ["a", "b", "c", "d", "e"].map(made_up);
    let text = |[token, password, bearer, query, key]: [&str; 5]| {
        format!(
            "{token} amqp://guest:{password}@host\nAuthorization: Bearer {bearer}\nurl=/a?token={query}&page=2\n\
             -----BEGIN RSA PRIVATE KEY-----{key}-----END RSA PRIVATE KEY-----\n\
             token=get_token() key=lambda npm_config_update_notifier tests/test_auth.py::test_key PASSED\n"
        )
    };
    let repo = Repo::new(&[("check.sh", "cat notes\n")]);
    repo.write("notes", text([&format!("ghp_{token}"), &password, &bearer, &query, &format!("\n{key}\n")]));
    repo.ask(CHECK).exits(0);
    assert_eq!(shown(&receiver(&repo, &[&token, &password, &bearer, &query, &key])), text(["[masked]"; 5]));
}

#[test]
fn a_secret_is_masked_at_any_offset_of_a_long_output() {
    let mut repo = Repo::new(&[("check.sh", "yes \"$(printf '%99s' '')$DB_PASSWORD\" | head -n 11000\n")]);
    repo.set("DB_PASSWORD", "swordfish");
    repo.ask(CHECK).exits(0);
    assert!(shown(&receiver(&repo, &["swordfish"])) == format!("{:99}[masked]\n", "").repeat(11_000));
}

#[test]
fn a_receipt_with_a_secret_in_its_command_line_or_a_path_stays_behind() {
    let mut repo = Repo::new(&[("check.sh", "exit 0\n")]);
    let before = repo.env.clone();
    let secrets =
        ["first-one", "second-one", "third-one", "fourth-one", "fifth-one", "sixth-one", "seventh-one"];
    repo.set("API_TOKEN", "fifth-one");
    repo.set("OTHER_TOKEN", "sixth-one");
    let random = made_up("argument");
    let commands: [&[&str]; 8] = [
        &["env", "API_TOKEN=first-one", "true"],
        &["true", "--token=second-one"],
        &["true", "--password", "third-one"],
        &["sh", "-c", "DB_PASSWORD='fourth-one' true"],
        &["true", "fifth-one"],
        &["sh", "-c", "test ! -e $OTHER_TOKEN.cache"],
        &["true", "redis://:seventh-one@cache.invalid"],
        &["env", &format!("ANYTHING={random}"), "true"],
    ];
    for argv in commands {
        repo.ask(argv).exits(0);
    }
    let ordinary =
        ["env", "NODE_ENV=development", "true", "--passWithNoTests", "something", "--key", "check.sh"];
    repo.ask(&ordinary).exits(0);
    repo.env = before;
    let there = receiver(&repo, &[&secrets[..], &[&random]].concat());
    assert_eq!(Store::open(&there.root).published().len(), 1);
    assert!(all_stored(&there).contains_str("NODE_ENV=development"));

    // The log outlives the receipts, and with them what they knew.
    repo.sh("rm -r .click/refs/checks .click/refs/trees");
    for id in repo.log().iter().map(|request| request["groups"][0]["receipt"].as_str().unwrap()) {
        fs::remove_file(repo.root.join(".click/masks").join(id)).unwrap();
    }
    let page = saved_page(&repo);
    assert!(page.contains("--token=[masked]") && secrets.iter().all(|secret| !page.contains(secret)));
}

#[test]
fn a_masked_output_answers_briefly_and_is_never_replayed() {
    let repo = Repo::new(&[("check.sh", "cat .env\n")]);
    repo.write(".env", "API_SECRET=swordfish\n");
    repo.ask(CHECK).exits(0);
    let bundle = export(&repo, &["--with-output"]);
    import(&repo, &bundle).ok();
    assert_eq!(shown(&repo), "API_SECRET=swordfish\n");

    repo.click(&["gc", "--max-size", "0"]).ok();
    assert!(files_below(&repo.root.join(".click/masks")).is_empty());
    import(&repo, &bundle).ok();
    assert_eq!(shown(&repo), "API_SECRET=[masked]\n");
    repo.ask(CHECK).reused();
    let answer = repo.ask_with(&["--output", "full"], CHECK).ran("output-unavailable");
    assert_eq!(answer.done.stdout, "API_SECRET=swordfish\n");
}

#[test]
fn a_run_whose_secrets_are_not_known_goes_without_its_output() {
    let (repo, store) = repo_and_store();
    let printed = |check, exposure| Run { check, exposure, output: b"hunter2".into(), ..Run::default() };
    let old = printed("old", Exposure::None).record(&store);
    let knowing = printed("knowing", Exposure::Output).record(&store);
    let unknowing = printed("unknowing", Exposure::None).record(&store);
    super::mark_searched(&store, [unknowing]);
    Run { check: "hunter2", exposure: Exposure::Receipt, ..Run::default() }.record(&store);

    let said = repo.click(&["export", "--with-output", "../out.bundle"]).ok().stderr;
    assert!(said.contains("1 receipt left out") && said.contains("3 receipts sent without output"), "{said}");
    assert_eq!(
        Store::open(&receiver(&repo, &["hunter2"]).root).published(),
        [old, knowing, unknowing].into()
    );
}

#[test]
fn the_store_is_private_even_if_it_was_not() {
    let repo = Repo::new(&[("check.sh", "echo words\n")]);
    for before in [":", "chmod -R go+rX .click"] {
        let open = repo.sh(&format!("umask 0; {before}; click run -- sh check.sh >&2; ls -ld .click"));
        assert!(open.starts_with("drwx------"), "{open}");
    }
}
