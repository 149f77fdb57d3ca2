#![no_main]

use fogline_fuzz::mutation::{Syntax, mutate};

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("scenario"), |input: &[u8]| {
    _ = fogline_fuzz::scenarios::scenario(input);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(Syntax::Script(include_str!("../../docs/scenarios.md")), data, size, max_size, seed)
});
