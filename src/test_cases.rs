//! Cases for property tests. The integration tests include this file too.

use proptest::{prelude::*, test_runner::RngSeed};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded(cases: u32) -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    config
}

/// These bytes with a few stretches replaced. The bytes that announce a long number come often.
#[cfg(unix)]
pub fn mutations(bytes: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let byte = prop_oneof![any::<u8>(), 0..4u8, 250..=255u8];
    let splice = (any::<prop::sample::Index>(), 0..4usize, prop::collection::vec(byte, 0..10), any::<bool>());
    prop::collection::vec(splice, 1..4).prop_map(move |splices| {
        let mut bytes = bytes.clone();
        for (at, removed, inserted, in_place) in splices {
            let start = at.index(bytes.len() + 1);
            let end = bytes.len().min(start + if in_place { inserted.len() } else { removed });
            bytes.splice(start..end, inserted);
        }
        bytes
    })
}
