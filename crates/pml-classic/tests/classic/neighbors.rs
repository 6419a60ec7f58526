use crate::{assert_close, dense, stored, with_classes};
use pml_classic::{Neighbors, NeighborsSettings, Target, TrainingData};
use pml_tensor::Rng;

fn predict(data: &TrainingData, settings: &NeighborsSettings, rows: &[f64]) -> Vec<f64> {
    let rows = dense(rows, data.samples().features());
    Neighbors::fit(data, settings).unwrap().predict(&rows).unwrap().to_vec().unwrap()
}

fn line(x: &[f64], y: &[f64]) -> TrainingData {
    TrainingData::new(dense(x, 1), Target::numbers(y.into()).unwrap()).unwrap()
}

#[test]
fn predictions_equal_those_of_scikit_learn() {
    let x = dense(&stored("x"), 4);
    let numbers =
        TrainingData::new(x.clone(), Target::numbers(stored("numbers")).unwrap()).unwrap();
    for (name, by_distance) in [("uniform", false), ("distance", true)] {
        let settings =
            NeighborsSettings::new().with_neighbors(7).with_distance_weights(by_distance);
        let found = predict(&numbers, &settings, &stored("new"));
        assert_close(&found, &stored(&format!("neighbors_{name}")), 1e-9);
        let found = predict(&with_classes(x.clone()), &settings, &stored("new"));
        assert_close(&found, &stored(&format!("neighbor_classes_{name}")), 1e-9);
    }
}

#[test]
fn rows_count_by_their_weights_and_an_equal_row_alone() {
    let data =
        line(&[0.0, 1.0, 2.0], &[10.0, 20.0, 40.0]).with_weights(vec![3.0, 0.0, 1.0]).unwrap();
    let two = NeighborsSettings::new().with_neighbors(2);
    assert_eq!(predict(&data, &two, &[1.0]), [17.5]);
    assert_eq!(predict(&data, &two.with_distance_weights(true), &[2.0]), [40.0]);
}

#[test]
fn ties_do_not_go_to_the_top_of_the_table() {
    let sorted: Vec<f64> = (0..400).map(|row| f64::from(row >= 200)).collect();
    let found =
        predict(&line(&[1.0; 400], &sorted), &NeighborsSettings::new().with_neighbors(100), &[1.0]);
    assert!((found[0] - 0.5).abs() < 0.15, "{found:?}");
}

#[test]
fn too_few_rows_and_missing_values_are_named() {
    let data = line(&[0.0, 1.0], &[1.0, 3.0]);
    assert_eq!(predict(&data, &NeighborsSettings::new(), &[0.0]), [2.0]);
    let error = Neighbors::fit(&data, &NeighborsSettings::new().with_neighbors(3)).unwrap_err();
    assert!(error.to_string().contains("at most the 2 rows"), "{error}");
    let model = Neighbors::fit(&data, &NeighborsSettings::new()).unwrap();
    assert_eq!(model.predict(&dense(&[0.0, f64::NAN], 1)).unwrap_err().row(), Some(2));
}

/// Rows of eight features in a `unit`, one of them constant, with the difference of the first two.
fn diagonal(seed: u64, unit: f64) -> (Vec<f64>, Vec<f64>) {
    let mut rng = Rng::new(seed);
    let mut cell = |at: usize| if at % 8 == 7 { unit } else { unit * rng.normal() };
    let x = Vec::from_iter((0..400 * 8).map(&mut cell));
    let y = x.chunks(8).map(|row| (row[0] - row[1]) / unit).collect();
    (x, y)
}

#[test]
fn a_learned_metric_finds_the_direction_that_matters_in_any_unit() {
    for (unit, target_unit) in [(1.0, 1.0), (1e14, 1e-100)] {
        let ((x, y), (new, truth)) = (diagonal(1, unit), diagonal(2, unit));
        let target = Target::numbers(y.iter().map(|own| own * target_unit).collect()).unwrap();
        let data = TrainingData::new(dense(&x, 8), target).unwrap();
        let [plain, learned] = [false, true].map(|learns| {
            let found = predict(&data, &NeighborsSettings::new().with_learn_metric(learns), &new);
            found.iter().zip(&truth).map(|(own, y)| (own / target_unit - y).abs()).sum::<f64>()
        });
        assert!(learned < plain / 3.0, "{learned} against {plain}");
    }
}

#[test]
fn a_learned_metric_takes_classes_and_a_single_row() {
    let learns = NeighborsSettings::new().with_learn_metric(true);
    assert_eq!(predict(&line(&[1.0], &[7.0]), &learns, &[3.0]), [7.0]);

    let ((x, y), (new, truth)) = (diagonal(1, 1.0), diagonal(2, 1.0));
    let classes = Vec::from_iter(y.iter().map(|&own| u32::from(own > 0.0)));
    let data = TrainingData::new(dense(&x, 8), Target::classes(&classes, 2).unwrap()).unwrap();
    let [plain, learned] = [NeighborsSettings::new(), learns].map(|settings| {
        let found = predict(&data, &settings, &new);
        found.chunks(2).zip(&truth).filter(|&(own, &y)| (own[1] > 0.5) != (y > 0.0)).count()
    });
    assert!(2 * learned < plain, "{learned} errors against {plain}");
}
