//! Models from LightGBM and XGBoost.

use crate::source_library::{check_agreement, models_in};
use crate::support::*;
use pml_gbdt::Samples;
use pml_gbdt::import::ImportOptions;
use proptest::prelude::*;
use std::path::PathBuf;

fn fixtures() -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures"].iter().collect()
}

#[test]
fn imported_models_agree_with_their_library() {
    models_in(&fixtures()).iter().for_each(|model| check_agreement(model));
}

#[test]
fn what_cannot_be_exact_is_refused_by_name() {
    let read = |name: &str| ImportOptions::new().read(fixtures().join("refused").join(name));
    assert_fails(read("linear.txt"), "linear_tree");
    assert_fails(read("gblinear.json"), "gblinear");
    assert_fails(
        read("accents.json"),
        "column \"store\": XGBoost saves category levels outside ASCII damaged",
    );
    assert_fails(ImportOptions::new().parse(b"\x80\x04pickled"), "save_model");
}

#[test]
fn options_settle_what_the_file_leaves_open() {
    let path = |name: &str| fixtures().join("refused").join(name);
    let options = ImportOptions::new().with_names(["shop"]).with_levels("shop", ["é", "yü", "z"]);
    assert_eq!(options.read(path("accents.json")).unwrap().levels(0).unwrap(), ["é", "yü", "z"]);
    assert_fails(
        options.with_levels("shpo", ["a"]).read(path("accents.json")),
        "did you mean \"shop\"?",
    );

    let cut = ImportOptions::new().read(path("stopped.json")).unwrap();
    assert!(cut.forest().trees() == 1 && cut.warnings()[0].contains("all_rounds"));
    assert_eq!(
        ImportOptions::new()
            .with_all_rounds(true)
            .read(path("stopped.json"))
            .unwrap()
            .forest()
            .trees(),
        3
    );
}

#[test]
fn windows_line_endings_and_a_byte_order_mark_change_nothing() {
    let text = std::fs::read_to_string(fixtures().join("lightgbm-binary.txt")).unwrap();
    let [plain, edited] = [text.clone(), format!("\u{feff}{}", text.replace('\n', "\r\n"))]
        .map(|text| ImportOptions::new().parse(text.as_bytes()).unwrap());
    assert_eq!(plain.levels(3), edited.levels(3));
    assert_eq!(predict_one(plain.forest(), &[1.0; 5]), predict_one(edited.forest(), &[1.0; 5]));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damage_gives_an_error_or_a_working_model(
        model in prop::sample::select(models_in(&fixtures())),
        edits in prop::collection::vec((0.0..1.0, prop_oneof![b'0'..=b'9', Just(b'-'), any::<u8>()]), 1..4),
    ) {
        let mut bytes = std::fs::read(model).unwrap();
        let len = bytes.len() as f64;
        let trees_end = String::from_utf8_lossy(&bytes).find("end of trees").map_or(len, |end| end as f64);
        prop_assert!(ImportOptions::new().parse(&bytes[..(edits[0].0 * trees_end) as usize]).is_err());
        edits.into_iter().for_each(|(place, byte)| bytes[(place * trees_end) as usize] = byte);
        if let Ok(imported) = ImportOptions::new().parse(&bytes) {
            let features = imported.forest().features();
            let samples = Samples::from_rows(&normal_rows(1, 20, features), features).unwrap();
            prop_assert!(predict(imported.forest(), &samples).iter().all(|value| !value.is_nan()));
            imported.forest().explain(&samples).unwrap();
        }
    }
}
