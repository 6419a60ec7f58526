//! No bytes make an import panic, and what is imported can be scored, explained and loaded again.
#![no_main]

use pml::model::Samples;
use pml::{ImportOptions, Pipeline};

/// Wider models only make each run slow.
const MAX_FEATURES: usize = 1000;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(imported) = ImportOptions::new().parse(file) else { return };
    let features = imported.names().len();
    if features > MAX_FEATURES {
        return;
    }
    let cells = [0.0, f64::NAN, 1.0, -3.5, f64::INFINITY].into_iter().cycle().take(20 * features);
    let rows = Samples::from_rows(&Vec::from_iter(cells), features).expect("they are whole rows");
    for forest in imported.forests() {
        forest.predict(&rows).expect("the rows fit");
        forest.explain(&rows).expect("the rows fit");
    }
    if let Ok(pipeline) = Pipeline::from_imported(&imported) {
        let saved = pipeline.to_bytes().expect("an imported model can be saved");
        Pipeline::from_bytes(&saved).expect("what was saved can be loaded");
    }
});
