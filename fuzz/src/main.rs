//! Feeds libFuzzer's inputs to the parser that KINELAB_TARGET names.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("KINELAB_TARGET").expect("a target is named"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    kinelab::fuzz::feed(&TARGET, input);
});
