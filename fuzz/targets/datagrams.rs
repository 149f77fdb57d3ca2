#![no_main]

libfuzzer_sys::fuzz_target!(init: fogline_fuzz::sow("datagrams"), |input: &[u8]| {
    _ = fogline_fuzz::datagrams::datagrams(input);
});
