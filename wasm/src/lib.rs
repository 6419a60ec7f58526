//! One pipeline in a WebAssembly instance. `pml.mjs` wraps it.
//!
//! A call takes its argument from one buffer, and leaves its result or its error there.

// Only to export the functions under their names.
#![allow(unsafe_code)]

use pml::frame::TableWriter;
use pml::{Dataset, Error, ErrorKind, Pipeline, ReadOptions, Result};
use std::cell::RefCell;

thread_local! {
    static BUFFER: RefCell<Vec<u8>> = RefCell::default();
    static PIPELINE: RefCell<Option<Pipeline>> = RefCell::default();
}

/// Gives the buffer `len` bytes, and returns where they start.
#[unsafe(no_mangle)]
pub extern "C" fn pml_resize(len: usize) -> *mut u8 {
    BUFFER.with_borrow_mut(|buffer| {
        buffer.resize(len, 0);
        buffer.as_mut_ptr()
    })
}

/// The length of the buffer.
#[unsafe(no_mangle)]
pub extern "C" fn pml_len() -> usize {
    BUFFER.with_borrow(Vec::len)
}

fn call(work: impl FnOnce(Vec<u8>) -> Result<Vec<u8>>) -> bool {
    let outcome = work(BUFFER.take());
    let has_worked = outcome.is_ok();
    BUFFER.set(outcome.unwrap_or_else(|error| error.to_string().into()));
    has_worked
}

/// Loads the bytes of a saved pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_load() -> bool {
    call(|bytes| {
        PIPELINE.set(Some(Pipeline::from_bytes(&bytes)?));
        Ok(Vec::new())
    })
}

/// Scores a table in JSON or CSV, and gives JSON with its `rows` and `warnings`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_predict() -> bool {
    call(|table| {
        let pipeline = PIPELINE.with_borrow(Option::clone);
        let pipeline =
            pipeline.ok_or_else(|| Error::new(ErrorKind::Model, "no model is loaded"))?;
        let data = Dataset::from_bytes(table, &pipeline.read_options(&ReadOptions::new()))?;
        let predictions = pipeline.predict(&data)?;
        let read = data.report().warnings().iter().map(ToString::to_string);
        let tolerated = predictions.tolerated().iter().map(ToString::to_string);
        let warnings = serde_json::Value::from_iter(read.chain(tolerated));

        let mut json = format!(r#"{{"warnings":{warnings},"rows":"#).into_bytes();
        let mut writer = TableWriter::new("rows.json", &mut json, false)?;
        writer.write(&predictions.to_frame()?)?;
        writer.finish()?;
        json.push(b'}');
        Ok(json)
    })
}
