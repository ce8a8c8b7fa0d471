//! Real checks, run on one machine and reused on another.

use crate::support::{Repo, toolbox};

const CHECK: &[&str] = &["sh", "check.sh"];

/// A clone of `origin` with a path, home, host name and key of its own, as a CI's jobs have.
fn machine(origin: &Repo, name: &str) -> Repo {
    let mut repo = Repo::without_git();
    repo.sh(&format!("git clone -q {}/origin.git {name}", origin.scratch.display()));
    repo.root.push(name);
    repo.set("HOSTNAME", name);
    repo.set("TMPDIR", origin.scratch.join("tmp"));
    repo
}

fn origin(files: &[(&str, &str)]) -> Repo {
    let origin = Repo::new(files);
    origin.sh("git clone -q --bare . ../origin.git");
    origin
}

fn trust(who: &Repo, whom: &Repo) {
    who.click(&["trust", "add", &whom.click(&["key"]).ok().stdout]).ok();
}

fn send(from: &Repo, to: &Repo, flags: &[&str]) {
    super::import(to, &super::export(from, flags)).ok();
}

#[test]
fn a_receipt_is_reused_elsewhere_only_with_trust_and_the_same_inputs() {
    let origin = origin(&[("check.sh", "grep good input.txt\n"), ("input.txt", "good\n")]);
    let [first, mut second, wary] = ["first", "second", "wary"].map(|name| machine(&origin, name));
    first.ask(CHECK).ran("no-receipt");
    send(&first, &wary, &[]);
    wary.ask(CHECK).ran("untrusted-signer");

    send(&first, &second, &[]);
    let why = |repo: &Repo| repo.click(&[&["why", "--"], CHECK].concat()).stdout;
    assert!(why(&second).contains("untrusted-signer"), "{}", why(&second));
    trust(&second, &first);
    let answer = second.ask(CHECK).reused();
    assert!(!answer.done.stdout.contains(first.root.to_str().unwrap()));
    second.click(&["trust", "remove", &first.click(&["key"]).ok().stdout]).ok();
    assert!(why(&second).contains("untrusted-signer"));
    trust(&second, &first);

    second.write("input.txt", "bad\n");
    second.ask(CHECK).ran("input-changed").naming("input.txt").exits(1);
    second.sh("git checkout -q input.txt && click gc --max-size 0");
    send(&first, &second, &[]);
    second.set("TZ", "Asia/Tokyo");
    second.set("USER", "second");
    assert!(why(&second).contains("TZ, USER"), "{}", why(&second));
}

#[test]
fn a_receipt_without_its_output_answers_briefly_and_runs_when_the_output_is_needed() {
    let origin = origin(&[("check.sh", "echo fine\n")]);
    let [first, second] = ["first", "second"].map(|name| machine(&origin, name));
    first.ask(CHECK);
    send(&first, &second, &[]);
    trust(&second, &first);
    second.ask(CHECK).reused();
    assert_eq!(second.ask_with(&["--output", "full"], CHECK).ran("output-unavailable").done.stdout, "fine\n");
}

#[test]
fn no_value_of_a_variable_is_in_a_bundle() {
    let mut repo =
        Repo::new(&[("quiet.sh", "echo nothing\n"), ("loud.sh", "echo 1 passed for $API_TOKEN\n")]);
    let values = ["hunter2-hunter2", "an-ordinary-value"];
    repo.set("API_TOKEN", values[0]);
    repo.set("FLAVOUR", values[1]);
    let checks: [&[&str]; 4] = [
        &["sh", "quiet.sh"],
        &["sh", "loud.sh"],
        &["true", values[0]],
        &["sh", "-c", "test ! -e $API_TOKEN.cache"],
    ];
    for argv in checks {
        repo.ask(argv).exits(0);
    }
    let (objects, _) = crate::store::reader::bundle(&super::export(&repo, &[]));
    let holds =
        |text: &str| objects.iter().any(|object| memchr::memmem::find(object, text.as_bytes()).is_some());
    assert!(!holds("nothing") && holds("loud.sh") && holds("API_TOKEN"));
    assert_eq!(values.map(holds), [false; 2]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_three_shards_and_a_remote_give_the_whole_verdict_by_reuse() {
    let test = |n| format!("import time, m{n}\n\ndef test():\n    time.sleep(0.6)\n    assert m{n}.VALUE\n");
    let files: Vec<_> = (0..6)
        .flat_map(|n| [(format!("m{n}.py"), "VALUE = 1\n".to_owned()), (format!("test_m{n}.py"), test(n))])
        .collect();
    let origin = origin(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>());
    let job = |name: &str| {
        let mut repo = machine(&origin, name);
        repo.prepend_path(toolbox::python());
        repo
    };
    let secret = origin.click(&["key", "--generate"]).ok().stdout;
    let suite = ["pytest", "-q"];
    let mut shards = ["one", "two", "three"].map(job);
    for (shard, share) in shards.iter_mut().zip(["1/3", "2/3", "3/3"]) {
        shard.set("CLICK_SIGNING_KEY", &secret);
        shard.click(&[&["run", "--shard", share, "--"], &suite[..]].concat()).ok();
    }
    std::thread::scope(|scope| {
        for shard in &shards {
            scope.spawn(|| shard.click(&["push", "--with-output"]).ok());
        }
    });

    let last = job("last");
    last.click(&["pull"]).ok();
    let why = last.click(&[&["why", "--"], &suite[..]].concat()).stdout;
    assert!(why.starts_with("run ") && !why.contains("\nreuse "), "{why}");
    trust(&last, &shards[0]);
    let answer = last.ask(&suite).reused().exits(0);
    assert!(answer.done.stdout.contains("6 passed"), "{answer:?}");

    last.write("m4.py", "VALUE = 0\n");
    last.ask(&suite).ran("input-changed").naming("m4.py").exits(1);
}
