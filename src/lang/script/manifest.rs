//! What a `package.json` means to those who find and compile modules by it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// These are for people and package managers. Whatever is installed counts by its own files.
const INERT: &str = "author bugs contributors dependencies description devDependencies files funding homepage
    keywords license maintainers packageManager publishConfig repository scripts version";

/// The other fields, each as it is written, since the order within `exports` matters.
pub fn gist(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_slice(bytes).ok()?;
    INERT.split_whitespace().for_each(|name| _ = fields.remove(name));
    serde_json::to_vec(&fields).ok()
}

#[cfg(test)]
mod tests {
    use super::gist;

    #[test]
    fn only_what_a_resolver_goes_by_counts() {
        let then = gist(br#"{"version": "1.0.0", "exports": {"node": "./a.js", "default": "./b.js"}}"#);
        let released =
            br#"{"exports": {"node": "./a.js", "default": "./b.js"}, "scripts": {}, "version": "2"}"#;
        assert_eq!(gist(released), then);
        assert_ne!(gist(br#"{"exports": {"default": "./b.js", "node": "./a.js"}}"#), then);
        assert_eq!(gist(br#"{"version": 1,}"#), None);
    }
}
