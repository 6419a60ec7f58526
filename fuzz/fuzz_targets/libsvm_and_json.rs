//! No bytes make the readers of LibSVM and JSON panic.
#![no_main]

use pml::frame::TableWriter;
use pml::{Dataset, ReadOptions};

/// Each has the file taken for its format.
const STARTS: [&[u8]; 4] = [b"1 1:2", b"0 qid:1 3:1\n", b"{\"a\":", b"[{\"a\":{\"b\":1}},{"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [switches, rest @ ..] = input else { return };
    let file = [STARTS[usize::from(switches % 4)], rest].concat();
    let mut options = ReadOptions::new().with_max_inflated_bytes(1 << 20);
    if switches & 4 != 0 {
        options =
            options.with_columns(if switches & 2 == 0 { ["f2", "label"] } else { ["a", "b"] });
    }
    if let Ok(data) = Dataset::from_bytes(file, &options) {
        let mut writer =
            TableWriter::new("out.jsonl", std::io::sink(), false).expect("it has JSON");
        writer.write(data.frame()).expect("what was read can be written");
    }
});
