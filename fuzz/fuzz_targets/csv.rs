//! No bytes make the CSV reader panic, and the chunk size changes nothing.
#![no_main]

use pml::frame::internal::with_chunk_bytes;
use pml::frame::{CsvWriter, Dataset, ReadOptions};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [switches, chunk, file @ ..] = input else { return };
    let on = |bit: u8| switches >> bit & 1 == 1;
    let mut options = ReadOptions::new()
        .with_quoting(!on(0))
        .with_keep_empty_rows(on(1))
        .with_skip_below_header(on(2).into())
        .with_max_inflated_bytes(1 << 20);
    if on(3) {
        options = options.with_header(on(4));
    }
    if on(5) {
        options = options.with_decimal(',').with_skip_footer(1);
    }
    let read = |options| Dataset::from_bytes(file, options).map(Dataset::into_frame).ok();
    let whole = read(&options);
    assert_eq!(whole, read(&with_chunk_bytes(options.clone(), usize::from(*chunk) + 1)));
    if let Some(frame) = whole {
        CsvWriter::new(std::io::sink()).write(&frame).expect("what was read can be written");
    }
});
