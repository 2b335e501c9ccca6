//! What the property tests share.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Arbitrary bytes as text, and the digits and punctuation that reach deeper into a parser.
pub fn noise() -> impl Strategy<Value = String> {
    prop_oneof![
        prop::collection::vec(any::<u8>(), 0..64)
            .prop_map(|bytes| String::from_utf8_lossy(&bytes).into_owned()),
        r#"[0-9 .:+\-"'*/,a-zA-Zé]{0,40}"#,
    ]
}
