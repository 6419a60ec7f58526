use crate::{assert_close, dense, sparse, stored};
use pml_classic::{Pca, PcaSettings};

fn wide_table() -> Vec<f64> {
    let cell = |row: u32, column: u32| {
        let wave =
            |k: f64| (f64::from(row) * k * 0.37).sin() * (f64::from(column) * k * 0.11).cos() / k;
        (1..7).map(f64::from).map(wave).sum::<f64>() + f64::from(row * column % 17) / 200.0
    };
    (1..=400).flat_map(|row| (1..=300).map(move |column| cell(row, column))).collect()
}

/// In turn: exactly, by iterating on the covariance matrix and on the rows, and on a sparse matrix.
#[test]
fn components_equal_those_of_scikit_learn() {
    let wide = wide_table();
    let tables = [
        ("pca", dense(&stored("x"), 4)),
        ("wide", dense(&wide, 300)),
        ("flat", dense(&wide[..200 * 300], 300)),
        ("svd", sparse(&stored("counts"), 6)),
    ];
    for (name, samples) in tables {
        let model = Pca::fit(&samples, &PcaSettings::new().with_components(3)).unwrap();
        assert_close(model.variance_shares(), &stored(&format!("{name}_shares")), 1e-8);
        let found: Vec<f64> = model.transform(&samples).unwrap().to_vec().unwrap();
        assert_close(&found[..12], &stored(&format!("{name}_rows")), 1e-7);
    }
}

#[test]
fn a_row_alone_has_the_same_bits_and_the_training_rows_their_share() {
    let x = stored("x");
    let model = Pca::fit(&dense(&x, 4), &PcaSettings::new().with_components(2)).unwrap();
    let mut alone = [0.0; 2];
    model.transform_row(&x[4..8], &mut alone).unwrap();
    assert_eq!(alone, model.transform(&dense(&x, 4)).unwrap().to_vec::<f64>().unwrap()[2..4]);
    let kept = model.explained_variance(&dense(&x, 4)).unwrap().unwrap();
    assert_close(&[kept], &[model.variance_shares().iter().sum()], 1e-12);
}

#[test]
fn constant_and_repeated_features_add_no_direction() {
    let x: Vec<f64> = (0..50).map(f64::from).flat_map(|at| [at, 0.1, 2.0 * at, at % 3.0]).collect();
    let fit = |x: &[f64], count| Pca::fit(&dense(x, 4), &PcaSettings::new().with_components(count));
    assert_close(&[fit(&x, 2).unwrap().variance_shares().iter().sum()], &[1.0], 1e-12);
    assert!(fit(&x, 3).unwrap_err().message().contains("only 2 directions"));
    assert!(fit(&[0.1; 28], 1).unwrap_err().message().contains("all rows are the same"));
}
