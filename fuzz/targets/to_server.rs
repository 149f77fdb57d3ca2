#![no_main]

use fogline_fuzz::mutation::{Syntax, mutate};

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("to_server"), |input: &[u8]| {
    _ = fogline_fuzz::messages::to_server(input);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(Syntax::MessagePack, data, size, max_size, seed)
});
