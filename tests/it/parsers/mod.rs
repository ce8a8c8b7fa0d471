//! Seeded property tests of the parsers. `tests/fuzz/run` takes the same targets further.

mod patches;
mod payloads;
mod policy;
mod runners;
#[path = "../../fuzz/targets/mod.rs"]
pub mod targets;

use proptest::{prelude::*, test_runner::TestRunner};

use crate::test_cases::{mutations, seeded};

#[test]
fn each_fuzz_target_accepts_its_samples_and_holds_for_their_mutations() {
    for target in targets::ALL {
        let samples = (target.samples)();
        for (number, sample) in samples.iter().enumerate() {
            assert!((target.check)(sample), "{} refuses its sample {number}", target.name);
        }
        let inputs = prop::sample::select(samples).prop_flat_map(mutations);
        let outcome = TestRunner::new(seeded(1500)).run(&inputs, |input| {
            (target.check)(&input);
            Ok(())
        });
        outcome.unwrap_or_else(|error| panic!("{}: {error}", target.name));
    }
}
