use std::{fs, path::PathBuf};

use click::settings::{Setting, Settings};

use serde_json::json;

use crate::support::{
    Repo,
    host::{Host, hook},
};

fn file(repo: &Repo) -> PathBuf {
    repo.click(&["config", "path"]).ok().stdout.trim_end().into()
}

fn get(repo: &Repo, key: &str) -> String {
    repo.click(&["config", "get", key]).ok().stdout.trim_end().to_owned()
}

fn mode(repo: &Repo, args: &[&str]) -> String {
    repo.click(&[&["mode"], args].concat()).ok().stdout.trim_end().to_owned()
}

#[test]
fn values_are_set_as_typed_and_unset_again() {
    let repo = Repo::new(&[]);
    for (key, typed, shown) in [
        ("narrow", "off", "false"),
        ("read-memory", "FALSE", "false"),
        ("narrow_limit", "100", "100"),
        ("pass_lifetime", "1h 30m", "90m"),
        ("wait", "0", "0s"),
        ("store_cap", "1.5 GB", "1500MB"),
        ("output", "Full", "full"),
    ] {
        let default = get(&repo, key);
        assert_ne!(default, shown);
        repo.click(&["config", "set", key, typed]).ok();
        assert_eq!(get(&repo, key), shown);
        repo.click(&["config", "unset", key]).ok();
        assert_eq!(get(&repo, key), default);
    }
}

#[test]
fn the_list_is_a_valid_settings_file() {
    let repo = Repo::new(&[]);
    let list = repo.click(&["config", "list"]).ok().stdout;
    repo.write(file(&repo), &list);
    let again = repo.click(&["config", "list"]).ok();
    assert_eq!((again.stdout, again.stderr), (list, String::new()));
}

#[test]
fn the_manual_lists_every_setting_with_its_default() {
    let manual = include_str!("../../../docs/settings.md");
    for setting in Setting::ALL {
        let row = format!("| `{}` | `{}` |", setting.name, setting.value(&Settings::default()));
        assert!(manual.contains(&row), "docs/settings.md lacks {row}");
    }
}

#[test]
fn a_wrong_key_or_value_is_named_and_changes_nothing() {
    let repo = Repo::new(&[]);
    for (key, value, cause) in [
        ("outline", "false", "did you mean output or outlines?"),
        ("split", "maybe", "\"maybe\" is not true or false"),
        ("jobs", "-1", "not a whole number"),
        ("wait", "10", "not a length of time"),
        ("store_cap", "500", "not a size"),
        ("mode", "strict", "not evidence, guarded or off"),
    ] {
        let done = repo.click(&["config", "set", key, value]);
        assert!(done.code != 0 && done.stderr.contains(cause), "{done:?}");
    }
    assert!(!file(&repo).exists());
}

#[test]
fn an_edit_keeps_comments_line_endings_and_a_symlink() {
    let repo = Repo::new(&[]);
    repo.write(
        "dotfile",
        "\u{feff}# mine\r\nread-memory = true # for now\r\n\r\n# slow here\r\njobs = 2\r\n",
    );
    fs::create_dir_all(file(&repo).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(repo.root.join("dotfile"), file(&repo)).unwrap();
    assert_eq!(get(&repo, "jobs"), "2");
    repo.sh("click config set read_memory false; click config set wait 1m; click config unset jobs");
    let expected = "# mine\r\nread-memory = false # for now\r\n\r\n# slow here\r\nwait = \"1m\"\r\n";
    assert_eq!(repo.read("dotfile"), expected);

    repo.write("dotfile", "# only a heading\n");
    repo.sh("click config set jobs 3");
    assert_eq!(repo.read("dotfile"), "# only a heading\njobs = 3\n");
}

#[test]
fn a_mistake_is_named_and_the_other_lines_still_count() {
    let repo = Repo::new(&[]);
    let text = "reuse = false\noutput = full\njobs = \"many\"\ncolour = true\nmode = \"off\"\n";
    repo.write(file(&repo), text);
    let done = repo.click(&["config", "get", "reuse"]).ok();
    assert_eq!(done.stdout, "false\n");
    let lines: Vec<_> =
        done.stderr.lines().map(|line| &line.split_once("config.toml:").unwrap().1[..1]).collect();
    assert_eq!(lines, ["2", "3", "4"], "{done:?}");
    assert_eq!(mode(&repo, &[]), "off");
    assert!(repo.click(&["config", "set", "jobs", "1"]).exits(1).stderr.contains("config.toml:2"));
    assert_eq!(repo.read(file(&repo)), text);
}

#[test]
fn simultaneous_changes_all_land() {
    let repo = Repo::new(&[]);
    let keys = ["reuse", "observer", "split", "repeat", "outlines", "narrow", "log_edits", "new_errors"];
    repo.sh(&format!("for key in {}; do click config set $key false & done; wait", keys.join(" ")));
    assert_eq!(keys.map(|key| get(&repo, key)), ["false"; 8]);
}

#[test]
fn a_mode_belongs_to_its_workspace_and_falls_back_to_the_default() {
    let repo = Repo::new(&[("sub/file", "")]);
    repo.sh("git init -q ../other");
    assert_eq!(mode(&repo, &[]), "evidence");
    assert_eq!(mode(&repo, &["Guarded"]), "guarded");
    repo.click(&["config", "set", "mode", "off"]).ok();
    assert_eq!(repo.sh("cd sub; click mode; cd ../../other; click mode"), "guarded\noff\n");
    assert_eq!(mode(&repo, &["--reset"]), "off");
    assert_eq!(repo.sh("git status --porcelain --ignored"), "");
}

#[test]
fn a_mode_that_cannot_be_read_is_an_error_until_it_is_set_again() {
    let repo = Repo::new(&[]);
    repo.write(file(&repo), "mode = guarded\n");
    assert!(repo.click(&["mode"]).exits(1).stderr.contains("config.toml:1"));
    assert_eq!(mode(&repo, &["guarded"]), "guarded");
    repo.sh("for file in ~/.local/state/click/workspaces/*/mode; do : > $file; done");
    assert!(repo.click(&["mode"]).exits(1).stderr.contains("click mode MODE"));
    assert_eq!(mode(&repo, &["off"]), "off");
}

#[test]
fn an_unusable_home_gives_the_defaults_and_refuses_changes() {
    let mut repo = Repo::new(&[("file", "")]);
    for home in [repo.root.join("file"), "relative".into()] {
        repo.set("HOME", home);
        assert_eq!((mode(&repo, &[]), get(&repo, "reuse")), ("evidence".into(), "true".into()));
        assert!(repo.click(&["mode", "off"]).exits(1).stderr.contains("cannot change the mode"));
    }
    assert_eq!(repo.sh("git status --porcelain"), "");
}

fn utf_16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn a_switch_that_cannot_be_read_lets_nothing_be_reused() {
    let repo = Repo::new(&[]);
    let check = ["echo", "ran"];
    repo.ask(&check);
    let runs_and_says = |cause: &str| {
        let done = repo.ask(&check).done;
        assert!(done.stdout == repo.run(&check).stdout && done.stderr.contains(cause), "{cause}: {done:?}");
    };
    for (text, cause) in [
        (&b"reuse = False\n"[..], "config.toml:1"),
        (b"reuse = \"nope\"\n", "not true or false"),
        (b"reuse = [false]\n", "of type array"),
        (b"resue = false\n", "no setting \"resue\""),
        (b"reuse: false\n", "config.toml:1"),
        (b"[click]\nreuse = false\n", "outside any table"),
        (b"reuse = false\nreuse = true\n", "set twice"),
        (b"# old Mac\rreuse = false\r", "config.toml:1"),
        (b"# caf\xe9\r\nreuse = false\r\n", "switched off"),
        (b"pass_lifetime = 5m\n", "`pass_lifetime` takes its careful value"),
        (b"mode = off\n", "config.toml:1"),
        (&utf_16("reuse = false\r\n"), "not UTF-8"),
    ] {
        repo.write(file(&repo), text);
        runs_and_says(cause);
    }
    repo.sh("f=$(click config path); rm $f; ln -s gone $f");
    runs_and_says("leads nowhere");
    repo.sh("f=$(click config path); rm $f; mkdir $f");
    runs_and_says("config.toml");

    fs::remove_dir(file(&repo)).unwrap();
    repo.write(file(&repo), "jobs = many\n");
    repo.ask(&check).reused();
}

#[test]
fn settings_that_cannot_be_read_turn_guarded_mode_neither_on_nor_off() {
    let repo = Repo::new(&[]);
    let edit =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a"}});
    let is_denied = || hook(&repo, Host::Claude, edit.clone()).to_string().contains("\"deny\"");
    let denies_under = |text: &[u8]| {
        repo.write(file(&repo), text);
        is_denied()
    };
    let too_large = vec![b'#'; 2 << 20];
    let silent: [&[u8]; 5] = [
        b"mode = off\n",
        b"mode = \"evidnce\"\n",
        b"job 2 # not guarded\n",
        &utf_16("jobs = 2\r\n"),
        &too_large,
    ];
    assert_eq!(silent.map(denies_under), [false; 5]);
    let meant: [&[u8]; 4] = [
        b"mode = guarded\n",
        b"mode = \"gaurded\"\n",
        b"mdoe = \"guarded\"\n",
        &utf_16("mode = \"guarded\"\r\n"),
    ];
    assert_eq!(meant.map(denies_under), [true; 4]);

    assert!(denies_under(b"# caf\xe9\nmode = \"guarded\"\n"));
    assert_eq!(silent.map(denies_under), [true; 5]);
    assert!(!denies_under(b""));
    assert_eq!(silent.map(denies_under), [false; 5]);
}
