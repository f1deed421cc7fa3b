#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| exam_fuzz::published(data));
