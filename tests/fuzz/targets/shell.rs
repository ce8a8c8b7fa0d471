//! A line that is understood hides no command after it, and its words survive being quoted.

use click::shell::{self, Command};

pub fn samples() -> Vec<Vec<u8>> {
    super::as_bytes(&[
        "A=1 pytest -q 'a b' \"c\"d e\\ f # note",
        "cd sub && pytest 2>&1 | tail -20 || exit 1; rm *.o ~/a {a,b} &",
        "(cd a; b) > f; { c <d; } >> g; ! e <<< h",
        "echo \"$(rm a)\" `rm b` <(rm c) ${x:-$(rm d)} $((1 + 2)) $'e\\n'",
        "if [ -f a ]; then exit; elif [[ b ]]; then c; else d; fi",
        "for d in $(ls); do t; done; while a; do cd x; done",
        "case $x in a|b) c;; *) d;; esac; f() { export A=1; }",
        "cat <<'E' > f\n$(rm a)\nE\ncat <<E | tee f\n$(rm b)\nE",
    ])
}

pub fn check(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let Some(line) = shell::parse(&text) else { return false };
    for argv in line.commands.iter().filter_map(Command::argv) {
        if let Some(again) = shell::parse(&format!("x {}", shell::join(&argv))) {
            let commands: Vec<_> = again.commands.iter().map(Command::argv).collect();
            assert_eq!(commands, [Some([&["x"], &argv[..]].concat())], "{text:?}");
        }
    }
    // The empty line ends a continuation.
    if let Some(longer) = shell::parse(&format!("{text}\n\nrm last")) {
        assert_eq!(longer.commands.last().and_then(Command::argv), Some(vec!["rm", "last"]), "{text:?}");
    }
    true
}
