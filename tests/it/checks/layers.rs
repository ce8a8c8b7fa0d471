//! The order of the modules, which `docs/architecture.md` sets out, and of the files within them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    sync::LazyLock,
};

use regex::Regex;

/// A file's path from the crate's root.
type Module = Vec<String>;

/// What each file takes from others. A module and those inside it are one unit, so they do not count.
static IMPORTS: LazyLock<BTreeMap<Module, BTreeSet<Module>>> = LazyLock::new(|| {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&src).into_iter().map(Result::unwrap) {
        let path = entry.path().strip_prefix(&src).unwrap();
        if path.extension().is_some_and(|ending| ending == "rs") && !path.ends_with("tests.rs") {
            let names = path.with_extension("");
            let module =
                names.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod");
            sources.insert(module.collect::<Module>(), std::fs::read_to_string(entry.path()).unwrap());
        }
    }
    let file_of = |path: Module| {
        (1..=path.len()).rev().map(|end| path[..end].to_vec()).find(|it| sources.contains_key(it))
    };
    let imports = |(module, source): (&Module, &String)| {
        let is_other = |other: &Module| !module.starts_with(other) && !other.starts_with(module);
        (module.clone(), paths_in(source, module).into_iter().filter_map(file_of).filter(is_other).collect())
    };
    sources.iter().map(imports).collect()
});

/// The paths that start with `crate` or `super`, outside comments and the file's own tests.
fn paths_in(source: &str, module: &Module) -> Vec<Module> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"//.*|\w+|::|\S"#).unwrap());
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let tokens: Vec<_> = TOKEN.find_iter(code).map(|token| token.as_str()).collect();
    let mut paths = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        match rest {
            ["crate" | "super", "::", ..] => rest = read_tree(rest, module.clone(), &mut paths),
            _ => rest = &rest[1..],
        }
    }
    paths
}

/// Adds the paths of `a::{b, c::d}` below `path`, and returns the tokens after it.
fn read_tree<'a>(tokens: &'a [&'a str], mut path: Module, paths: &mut Vec<Module>) -> &'a [&'a str] {
    let (first, mut rest) = tokens.split_first().unwrap();
    match *first {
        "{" => {
            while rest[0] != "}" {
                rest = if rest[0] == "," { &rest[1..] } else { read_tree(rest, path.clone(), paths) };
            }
            return &rest[1..];
        }
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        name => path.push(name.to_owned()),
    }
    match rest {
        ["::", below @ ..] => read_tree(below, path, paths),
        _ => {
            paths.push(path);
            rest
        }
    }
}

#[test]
fn imports_point_down() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    let (_, table) = manual.split_once("| Module | Job |").unwrap();
    let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let layers: Vec<Vec<_>> =
        rows.map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect()).collect();
    let depth = |module: &Module| layers.iter().position(|layer| layer.contains(&module[0].as_str()));
    for (module, imports) in
        IMPORTS.iter().filter(|(module, _)| !["lib", "main", "test_cases"].contains(&&*module[0]))
    {
        assert!(depth(module).is_some(), "the manual does not list {}", module[0]);
        let above: Vec<_> = imports.iter().filter(|other| depth(other) < depth(module)).collect();
        assert!(above.is_empty(), "{module:?} imports upwards: {above:?}");
    }
    assert!(IMPORTS[&vec!["engine".to_owned()]].contains(&vec!["runners".to_owned()]));
}

/// The modules that import themselves through others, when each is cut down to `depth` names.
fn in_circles(depth: usize) -> Vec<String> {
    let name = |module: &Module| module[..depth.min(module.len())].join("::");
    let mut edges: BTreeSet<_> =
        IMPORTS.iter().flat_map(|(from, all)| all.iter().map(|to| (name(from), name(to)))).collect();
    edges.retain(|(from, to)| from != to);
    loop {
        let (starts, ends): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        if starts == ends {
            return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
        }
        edges.retain(|(from, to)| ends.contains(from) && starts.contains(to));
    }
}

#[test]
fn imports_form_no_circle() {
    for depth in [1, usize::MAX] {
        let edges = in_circles(depth);
        assert!(edges.is_empty(), "{edges:#?}");
    }
}
