//! The order of the modules, which `docs/architecture.md` sets out.

use std::path::Path;

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = std::fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let (_, table) = manual.split_once("| Module | Job |").unwrap();
    let rows = table.lines().skip(2).take_while(|row| row.starts_with('|'));
    let layers: Vec<Vec<_>> =
        rows.map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2).collect()).collect();
    for (depth, layer) in layers.iter().enumerate() {
        let above = layers[..depth].concat().join("|");
        // Either `crate::name`, or `name` at the top level of a `use crate::{ … }`.
        let import = regex::Regex::new(&format!(
            r"(?m)crate::({above})\b|^use crate::\{{(?:\n(?: .*\n)*?    |(?:[^{{}}\n]*, )?)({above})\b"
        ))
        .unwrap();
        let files = layer
            .iter()
            .flat_map(|module| walkdir::WalkDir::new(root.join("src").join(module)))
            .map(Result::unwrap);
        for file in
            files.filter(|file| depth > 0 && file.path().extension().is_some_and(|ending| ending == "rs"))
        {
            let source = std::fs::read_to_string(file.path()).unwrap();
            assert!(
                !import.is_match(&source),
                "{} imports upwards: {:?}",
                file.path().display(),
                import.find(&source)
            );
        }
    }
    assert_eq!(layers.concat().len(), 17);
}
