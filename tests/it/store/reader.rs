//! A reader written from `format/` alone. It uses neither Click's code nor bincode, and learns the
//! records' layout from the text of `records.md`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use serde_json::{Value, json};

/// `record`, `tuple` or `choice`, and each field or variant with its type.
type Definition = (&'static str, Vec<(&'static str, Option<&'static str>)>);

pub struct Reader {
    types: BTreeMap<&'static str, Definition>,
    /// The variants that nothing has been decoded as yet.
    pub unseen: BTreeSet<(&'static str, &'static str)>,
}

fn take<'a>(input: &mut &'a [u8], length: usize) -> &'a [u8] {
    input.split_off(..length).expect("more bytes")
}

fn little_endian(input: &mut &[u8], length: usize) -> u64 {
    take(input, length).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn number(input: &mut &[u8]) -> u64 {
    match take(input, 1)[0] {
        small @ ..251 => small.into(),
        marker => little_endian(input, 2 << (marker - 251)),
    }
}

fn sized<'a>(input: &mut &'a [u8]) -> &'a [u8] {
    let length = number(input) as usize;
    take(input, length)
}

pub fn printable(bytes: &[u8]) -> String {
    let show = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    bytes.iter().map(show).collect()
}

impl Reader {
    pub fn new() -> Self {
        let mut reader = Self { types: BTreeMap::new(), unseen: BTreeSet::new() };
        let blocks = include_str!("../../../format/records.md").split("```").skip(1).step_by(2);
        let mut current = "";
        for line in blocks.flat_map(|block| block.lines().skip(1)) {
            let words: Vec<_> =
                line.split('#').next().unwrap().split([' ', ':']).filter(|word| !word.is_empty()).collect();
            match words[..] {
                [] => {}
                [form, name] if !line.starts_with(' ') => {
                    reader.types.insert(name, (form, Vec::new()));
                    current = name;
                }
                _ => {
                    let (form, members) = reader.types.get_mut(current).unwrap();
                    let words = &words[usize::from(*form == "choice")..];
                    if *form == "choice" {
                        assert!(line.trim().starts_with(&format!("{} ", members.len())), "{line}");
                        reader.unseen.insert((current, words[0]));
                    }
                    members.push((words[0], words.get(1).copied()));
                }
            }
        }
        reader
    }

    fn value(&mut self, name: &'static str, input: &mut &[u8]) -> Value {
        let inside = |wrapper: &str| name.strip_prefix(wrapper)?.strip_suffix('>');
        if let Some(item) = inside("list<") {
            return (0..number(input)).map(|_| self.value(item, input)).collect();
        }
        if let Some(item) = inside("option<") {
            return if take(input, 1) == [1] { self.value(item, input) } else { Value::Null };
        }
        match name {
            "u32" | "u64" => number(input).into(),
            "i32" | "i64" => {
                let folded = number(input);
                ((folded >> 1) as i64 ^ -((folded & 1) as i64)).into()
            }
            "bool" => (take(input, 1) == [1]).into(),
            "hash" | "id" | "raw32" => hex::encode(take(input, 32)).into(),
            "bytes" => printable(sized(input)).into(),
            "text" => str::from_utf8(sized(input)).unwrap().into(),
            _ => self.defined(name, input),
        }
    }

    fn defined(&mut self, name: &'static str, input: &mut &[u8]) -> Value {
        let (form, members) = self.types[name].clone();
        if form == "choice" {
            let (variant, content) = members[number(input) as usize];
            self.unseen.remove(&(name, variant));
            return content.map_or(json!(variant), |content| json!({ variant: self.value(content, input) }));
        }
        let fields = members.into_iter().map(|(field, content)| (field, self.value(content.unwrap(), input)));
        if form == "tuple" { fields.map(|(_, value)| value).collect() } else { fields.collect() }
    }

    /// Decodes an uncompressed object, and verifies its signature if it has one.
    pub fn object(&mut self, bytes: &[u8]) -> Value {
        let [kind, version, ref body @ ..] = *bytes else { panic!("no header") };
        let mut body = body;
        let row = format!("| {kind} | {version} | ");
        let cells =
            include_str!("../../../format/README.md").lines().find_map(|line| line.strip_prefix(&row));
        let value = match cells.unwrap().strip_prefix('`') {
            Some(cells) => self.value(cells.split('`').next().unwrap(), &mut body),
            None => std::iter::from_fn(|| chunk(&mut body)).collect(),
        };
        assert!(body.is_empty());
        if value.get("signature").is_some() {
            let (unsigned, seal) = bytes.split_at(bytes.len() - 96);
            let message = [b"click signature v1\0".as_slice(), blake3::hash(unsigned).as_bytes()].concat();
            let key = ed25519_dalek::VerifyingKey::try_from(&seal[..32]).unwrap();
            key.verify_strict(&message, &seal[32..].try_into().unwrap()).unwrap();
        }
        value
    }

    /// The id of the check that a receipt's body starts with.
    pub fn check_id(&mut self, receipt: &[u8]) -> String {
        let mut rest = &receipt[2..];
        self.value("Check", &mut rest);
        hex::encode(blake3::derive_key("click check v1", &receipt[2..receipt.len() - rest.len()]))
    }

    pub fn log(&mut self, store: &Path) -> Vec<String> {
        let refs = refs(store);
        let (mut ids, mut next) = (Vec::new(), refs.get("refs/log").cloned());
        while let Some(id) = next {
            let entry = self.object(&stored(store, &id).unwrap());
            let previous = entry["previous"].as_str().filter(|previous| stored(store, previous).is_some());
            next = previous.map(str::to_owned).or_else(|| refs.get(&format!("refs/log-gaps/{id}")).cloned());
            next = next.filter(|_| refs.get("refs/log-start") != Some(&id));
            ids.push(id);
        }
        ids
    }
}

fn chunk(body: &mut &[u8]) -> Option<Value> {
    let stream = ["stdout", "stderr"][usize::from(*body.split_off_first()?) - 1];
    let length = little_endian(body, 4) as usize;
    Some(json!({ stream: printable(take(body, length)) }))
}

fn unpack(id: &str, compressed: &[u8]) -> Vec<u8> {
    let bytes = zstd::decode_all(compressed).unwrap();
    assert_eq!(blake3::hash(&bytes).to_hex().as_str(), id);
    bytes
}

pub fn stored(store: &Path, id: &str) -> Option<Vec<u8>> {
    Some(unpack(id, &fs::read(store.join("objects").join(&id[..2]).join(&id[2..])).ok()?))
}

pub fn refs(store: &Path) -> BTreeMap<String, String> {
    let packed = fs::read_to_string(store.join("packed-refs")).unwrap();
    let lines = packed.strip_prefix("# pack-refs with: peeled fully-peeled sorted \n").unwrap().lines();
    let packed = lines.map(|line| (line[65..].to_owned(), line[..64].to_owned()));
    let loose = super::samples::files_below(&store.join("refs")).into_iter().map(|path| {
        let id = fs::read_to_string(&path).unwrap().strip_suffix('\n').unwrap().to_owned();
        (path.strip_prefix(store).unwrap().to_str().unwrap().to_owned(), id)
    });
    packed.chain(loose).collect()
}

/// A bundle's uncompressed objects, and the ids of each masked output and its copy.
pub fn bundle(bytes: &[u8]) -> (Vec<Vec<u8>>, Vec<[String; 2]>) {
    let (mut input, checksum) = bytes.split_at(bytes.len() - 32);
    assert_eq!(blake3::hash(input).as_bytes(), checksum);
    assert_eq!(take(&mut input, 13), b"click bundle\n");
    let version = take(&mut input, 1)[0];
    let [count, compressed, expanded] = [(); 3].map(|()| little_endian(&mut input, 8) as usize);
    let copies = if version == 2 { little_endian(&mut input, 8) } else { 0 };
    let copies = (0..copies).map(|_| [(); 2].map(|()| hex::encode(take(&mut input, 32)))).collect();
    assert_eq!(input.len(), count * 36 + compressed);
    let object = |_| {
        let id = hex::encode(take(&mut input, 32));
        let length = little_endian(&mut input, 4) as usize;
        unpack(&id, take(&mut input, length))
    };
    let objects: Vec<_> = (0..count).map(object).collect();
    assert_eq!(objects.iter().map(Vec::len).sum::<usize>(), expanded);
    (objects, copies)
}
