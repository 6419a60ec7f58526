use crate::{assert_close, dense, sparse, stored, with_classes};
use pml_classic::{BayesSettings, NaiveBayes, Samples, Target, TrainingData};

fn predict(data: &TrainingData, rows: &Samples) -> Vec<f64> {
    NaiveBayes::fit(data, &BayesSettings::new()).unwrap().predict(rows).unwrap().to_vec().unwrap()
}

#[test]
fn probabilities_equal_those_of_scikit_learn() {
    let found = predict(&with_classes(dense(&stored("x"), 4)), &dense(&stored("new"), 4));
    assert_close(&found, &stored("gaussian"), 1e-9);

    let counts = sparse(&stored("counts"), 6);
    assert_close(
        &predict(&with_classes(counts.clone()), &counts)[..27],
        &stored("multinomial"),
        1e-9,
    );

    let codes: Vec<f64> =
        stored("counts").chunks(6).flat_map(|row| &row[..3]).map(|own| own.min(2.0)).collect();
    let codes = dense(&codes, 3).with_category_counts(vec![3; 3]).unwrap();
    assert_close(
        &predict(&with_classes(codes.clone()), &codes)[..27],
        &stored("categorical"),
        1e-9,
    );
}

#[test]
fn constant_features_and_missing_values_say_nothing() {
    let x = [7.3, 1.0, 7.3, 2.0, 7.3, 3.0, 7.3, 9.0];
    let data = TrainingData::new(dense(&x, 2), Target::classes(&[0, 0, 0, 1], 2).unwrap()).unwrap();
    let found = predict(&data, &dense(&[100.0, f64::NAN, 7.3, 9.0, 7.3, f64::INFINITY], 2));
    assert_close(&found, &[0.75, 0.25, 0.0, 1.0, 1.0, 0.0], 1e-9);
}

#[test]
fn a_negative_count_is_refused_by_its_row() {
    let data =
        TrainingData::new(sparse(&[1.0, -2.0], 1), Target::classes(&[0, 1], 2).unwrap()).unwrap();
    assert_eq!(NaiveBayes::fit(&data, &BayesSettings::new()).unwrap_err().row(), Some(2));
}
