//! Links between pages, and to their headings.

use std::{fs, path::PathBuf};

use regex::Regex;

use super::{path_of, prose, read};

fn pages() -> Vec<PathBuf> {
    let files = ["", "docs", "format"].into_iter().flat_map(|folder| fs::read_dir(path_of(folder)).unwrap());
    files
        .map(|file| file.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .collect()
}

/// As GitHub makes them.
fn anchors(text: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&it| it.is_alphanumeric() || "-_".contains(it)).collect()
    };
    prose(text).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^():#\s]*)(?:#([^()\s]+))?\)").unwrap();
    let (mut checked, mut broken) = (0, Vec::new());
    for page in pages() {
        for found in link.captures_iter(&prose(&read(&page))) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading =
                |anchor: regex::Match| anchors(&read(&target)).contains(&anchor.as_str().into());
            if !(target.exists() && found.get(2).is_none_or(has_heading)) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_leads_to_every_page() {
    let readme = read("README.md");
    for page in pages().iter().filter_map(|page| page.strip_prefix(path_of("docs")).ok()) {
        assert!(readme.contains(&format!("](docs/{})", page.display())), "README.md lacks {page:?}");
    }
}
