use proptest::prelude::*;

use super::*;
use crate::test_cases::seeded;

fn show(word: &Word) -> String {
    match word {
        Word::Literal(text) => text.clone(),
        Word::Pattern(pattern) => format!("glob({pattern})"),
        Word::Home(path) => format!("home({path})"),
        Word::Dynamic(_) => "?".into(),
    }
}

/// Each command as its words, the files that it writes and its folder.
fn summary(line: &str) -> String {
    let describe = |command: &Command| {
        let mut parts: Vec<_> = command.assignments.iter().map(|(name, _)| format!("{name}=")).collect();
        parts.extend(command.words.iter().map(show));
        let written = command.redirections.iter().filter_map(Redirection::written);
        parts.extend(written.map(|file| format!(">{}", show(file))));
        match &command.folder {
            Some(folder) if folder.as_os_str().is_empty() => {}
            Some(folder) => parts.push(format!("@{}", folder.display()).replace('\\', "/")),
            None => parts.push("@?".into()),
        }
        parts.join(",")
    };
    let line = parse(line).unwrap_or_else(|| panic!("not understood: {line}"));
    line.commands.iter().map(describe).collect::<Vec<_>>().join(" ")
}

#[test]
fn commands_are_found_wherever_they_stand() {
    for (line, expected) in [
        ("", ""),
        ("A=1 pytest -q 'a b' \"c\"d e\\ f # note", "A=,pytest,-q,a b,cd,e f"),
        ("py\\\ntest \\\n -q", "pytest,-q"),
        ("cd sub && pytest 2>&1 | tail -20", "cd,sub pytest,@sub tail,-20,@sub"),
        ("a && b > f; c >> g d", "a b,>f c,d,>g"),
        ("> f", ">f"),
        ("a &> f; b >& g; c >&2", "a,>f b,>g c"),
        ("(cd a; b) > f; c", ">f cd,a b,@a c"),
        ("{ cd a; }; b", "cd,a b,@a"),
        ("cd a | b; c", "cd,a b c"),
        ("cd a & b", "cd,a b"),
        ("cd a || exit 1; cd b; c", "cd,a exit,1 cd,b,@a c,@a/b"),
        ("x && cd a; b", "x cd,a b,@?"),
        ("cd \"$D\" && b", "cd,? b,@?"),
        ("echo \"$(rm a)\" `rm b` <(rm c) ${x:-$(rm d)}", "rm,a rm,b rm,c rm,d echo,?,?,?,?"),
        ("rm *.o '*'x? ~/a ~b {a,b} {} HEAD@{1}", r"rm,glob(*.o),glob(\*x?),home(a),?,?,{},HEAD@{1}"),
        ("if [ -f a ]; then exit; elif b; then c; else d; fi; e", "[,? exit b c d e"),
        ("for d in $(ls); do (cd x && t); done; u", "ls d= cd,x t,@x u"),
        ("while a; do cd x; done; b", "a,@? cd,x,@? b,@?"),
        ("case $x in a|b) c;; *) d;; esac", "c d"),
        ("f() { rm a; }; f", "rm,a f"),
        ("export A=1 B=$(c); ! d", "c export,A=1,? d"),
        ("cat <<'E' > f\n$(rm a)\nE\nb", "cat,>f b"),
        ("cat > f <<E && c\n$(rm a)\nE", "rm,a cat,>f c"),
        ("cat <<E | tee f\nx\nE", "cat tee,f"),
        ("git commit -m \"$(cat <<'E'\nit's `x`\nE\n)\"", "cat git,commit,-m,?"),
        ("python3 - <<'E'\nprint(1 - 2)\nE", "python3,-"),
        ("git commit -F - <<E && b\nx\nE", "git,commit,-F,- b"),
        ("python3 - <<'E' 2>&1 | tail\nx\nE", "python3,- tail"),
        ("python3 - 2>&1 <<-E > f\n\tx\n\tE", "python3,-,>f"),
        ("python3 - a <<E\nx\nE", "python3,-,a"),
        ("cat - <<< x; echo ' - << time ('", "cat,- echo, - << time ("),
        ("time (cd a; b); time -p { rm c; } 2> f", "cd,a b,@a >f rm,c"),
        ("a && time for f in x; do time (b); done", "a f= b"),
        ("time a; echo time for tea", "time,a echo,time,for,tea"),
        ("[ $(wc -l < f) -gt 3 ] && b", "wc,-l [,? b"),
        ("[ \"$(a | b > f)\" = '<' ]", "a b,>f [,?"),
        ("sed -n '1,5p' a; grep \"a$\" b", "sed,-n,1,5p,a grep,a$,b"),
    ] {
        assert_eq!(summary(line), expected, "{line}");
    }
}

#[test]
fn a_loops_variable_comes_with_its_words() {
    let commands = parse("for f in a 'b c' *.o $(d); do e; done").unwrap().commands;
    let values: Vec<_> = commands[1].loop_values.iter().map(show).collect();
    assert_eq!(values, ["a", "b c", "glob(*.o)", "?"]);
}

#[test]
fn a_failed_cd_leaves_a_fallback_folder() {
    let fallbacks = |line| parse(line).unwrap().commands.pop().unwrap().fallback_folders;
    assert_eq!(fallbacks("cd a; rm b"), [PathBuf::new()]);
    assert!(fallbacks("cd a && rm b").is_empty());
    assert!(fallbacks("cd a || exit; rm b").is_empty());
}

#[test]
fn only_plain_output_reaches_the_caller() {
    let reaches = |line| {
        let commands = parse(line).unwrap().commands;
        commands.iter().find(|it| it.program() == Some("cat")).unwrap().prints_to_caller()
    };
    for line in ["cat a", "cat a 2>/dev/null", "cat a 2>&1", "x && cat a", "cat a && b > f", "x | cat"] {
        assert!(reaches(line), "{line}");
    }
    assert!(!reaches("cat <<E 2>&1 | x\ny\nE") && reaches("x <<E 2>&1 | cat\ny\nE"));
    for line in
        ["cat a | x", "cat a > b", "cat a &", "x $(cat a)", "{ cat a; } > b", "(cat a) | x", "cat a &>b"]
    {
        assert!(!reaches(line), "{line}");
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    let deep = format!("{}a{}", "$(".repeat(5000), ")".repeat(5000));
    let many = "a;".repeat(10_000);
    let long = "a ".repeat(MAX_LINE_BYTES);
    for line in [
        "a 'b",
        "a &&",
        "a\0b",
        "cat <<E\n`rm a`\nE",
        "[ a > b ]",
        "[ $(a) > b ]",
        "coproc { rm a; }",
        "a\rb",
        "a\n\\\n && b",
        "a\n\\\n\\\n| b",
        &deep,
        &long,
        &many,
    ] {
        assert_eq!(parse(line), None, "{line:.40}");
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn quoted_text_is_read_back(texts in prop::collection::vec("[ -~\n\té]{0,8}", 1..4)) {
        let quoted: Vec<_> = texts.iter().map(|text| quote(text)).collect();
        let commands = parse(&format!("x {}", quoted.join(" "))).unwrap().commands;
        prop_assert_eq!(&commands[0].argv().unwrap()[1..], &texts);
        prop_assert_eq!(shlex::split(&join(&texts)).unwrap(), texts);
    }

    #[test]
    fn no_text_panics(line in "[ -~\n\té]{0,30}") {
        let _ = parse(&line);
    }
}

/// Holds every understood line of literal words against what Bash does with it.
#[cfg(unix)]
#[test]
fn bash_runs_the_same_commands() {
    use proptest::{strategy::ValueTree, test_runner::TestRunner};

    const PIECES: &[&str] = &[
        " ",
        " ",
        "a",
        "b=",
        "1",
        "-",
        "'c d'",
        "\"e\\\"\"",
        "\\ ",
        "\\\n",
        "\\a",
        "''",
        "#",
        "; p ",
        "\np ",
        " && p ",
        " 2>&1 ",
        " <<<x ",
        " </dev/null ",
        "{",
        "}",
        "[",
        "]",
        "$",
        "=",
        "!",
        "é",
        "\t",
        "\\",
        "\n",
    ];
    let pieces = prop::collection::vec(prop::sample::select(PIECES), 1..10);
    let mut runner = TestRunner::new(seeded(0));
    let (mut script, mut expected) = (String::from("p() { printf '<%s>' p \"$@\"; }\n"), Vec::new());
    for _ in 0..6000 {
        let line = format!("p {}", pieces.new_tree(&mut runner).unwrap().current().concat());
        let Some(Line { commands }) = parse(&line) else { continue };
        let calls: Option<Vec<_>> =
            commands.iter().map(|it| it.argv().filter(|argv| argv.first() == Some(&"p"))).collect();
        let Some(calls) = calls else { continue };
        script += &format!("eval {}; printf '\\0'\n", quote(&format!("{line}\n")));
        expected.push((calls.concat().iter().map(|word| format!("<{word}>")).collect::<String>(), line));
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("script"), script).unwrap();
    let output = std::process::Command::new("bash").arg("script").current_dir(&folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(expected.len() > 1000 && printed.matches('\0').count() == expected.len());
    let wrong: Vec<_> = printed.split('\0').zip(&expected).filter(|(got, (want, _))| got != want).collect();
    assert!(wrong.is_empty(), "{} lines differ: {:#?}", wrong.len(), &wrong[..wrong.len().min(12)]);
}
