use std::{cell::Cell, fs, time::Duration};

use proptest::{prelude::*, test_runner::TestRunner};

use super::*;
use crate::test_cases::{mutations, seeded};

fn settled_stamp(path: &Path) -> Stamp {
    let stamp = Stamp::of(&path.metadata().unwrap());
    while stamp.is_racy_at(Stamp::now() - 50_000_000) {
        std::thread::sleep(Duration::from_millis(10));
    }
    stamp
}

#[test]
fn a_mutated_cache_never_gives_a_wrong_hash_and_can_be_saved_over() {
    let folder = tempfile::tempdir().unwrap();
    let places = Places { workspace: folder.path().into(), home: None, temp: folder.path().into() };
    let (index, paths) =
        (folder.path().join(".click/index"), ["a", "b", "c", "d"].map(|it| folder.path().join(it)));
    fs::create_dir(folder.path().join(".click")).unwrap();
    paths.iter().for_each(|path| fs::write(path, bytes_of(path)).unwrap());
    let stamps = paths.each_ref().map(|path| settled_stamp(path));
    let remembered = Cell::new(0);
    let request = || {
        let cache = StatCache::open(&places);
        for (path, stamp) in paths.iter().zip(&stamps) {
            assert_eq!(cache.content(path, stamp).unwrap(), cache.content_of(bytes_of(path)));
        }
        remembered.set(cache.used.iter().filter(|used| used.load(Relaxed)).count());
        cache.save().unwrap();
    };
    request();
    let sound = fs::read(&index).unwrap();

    // Rows that have changed places are each intact.
    let rows_start = HEADER + paths.len() * KEY;
    let rows: Vec<_> = sound[rows_start..].chunks(ROW).map(<[u8]>::to_vec).collect();
    let start = sound[..rows_start].to_vec();
    let shuffled = Just(rows).prop_shuffle().prop_map(move |rows| [start.clone(), rows.concat()].concat());
    let outcome =
        TestRunner::new(seeded(300)).run(&prop_oneof![9 => mutations(sound), 1 => shuffled], |bytes| {
            fs::write(&index, bytes).unwrap();
            request();
            request();
            prop_assert_eq!(remembered.get(), paths.len());
            Ok(())
        });
    outcome.unwrap();
}
