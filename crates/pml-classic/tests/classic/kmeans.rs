use crate::{assert_close, dense, stored};
use pml_classic::{KMeans, KMeansSettings};
use pml_tensor::{Rng, threads};

fn clusters(count: usize) -> KMeansSettings {
    KMeansSettings::new().with_clusters(count)
}

#[test]
fn clusters_equal_those_of_scikit_learn() {
    let model = KMeans::fit(&dense(&stored("x"), 4), &clusters(3)).unwrap();
    assert_close(model.centers(), &stored("centers"), 1e-6);
    assert_close(
        &[model.inertia(), model.silhouette().unwrap()],
        &stored("inertia_and_silhouette"),
        1e-5,
    );
}

#[test]
fn it_finds_the_number_of_blobs_far_from_zero_at_any_thread_count() {
    let mut rng = Rng::new(1);
    let mut point =
        |row: usize| [row % 5, row % 5 * 2 % 5].map(|at| 1e9 + 10.0 * at as f64 + rng.normal());
    let x: Vec<f64> = (0..9000).flat_map(&mut point).collect();
    let fit =
        |count| threads::with_count(count, || KMeans::fit(&dense(&x, 2), &KMeansSettings::new()));
    let [one, three] = [1, 3].map(|count| fit(count).unwrap().unwrap());
    assert_eq!((one.clusters(), one.centers()), (5, three.centers()));

    let found: Vec<f64> = one.predict(&dense(&x, 2)).unwrap().to_vec().unwrap();
    assert!(found.chunks(2).enumerate().all(|(row, own)| own[0] == found[row % 5 * 2]));
    let mut alone = [0.0; 2];
    one.predict_row(&x[600..602], &mut alone).unwrap();
    assert_eq!(alone, found[600..602]);
}

#[test]
fn clusters_need_distinct_rows_even_if_a_sample_misses_them() {
    let mut x = vec![1.0; 20_000];
    let error = KMeans::fit(&dense(&x, 1), &KMeansSettings::new()).unwrap_err();
    assert!(error.message().contains("there are only 1"), "{error}");
    (x[77], x[15_001]) = (5.0, 9.0);
    let model = KMeans::fit(&dense(&x, 1), &clusters(3)).unwrap();
    assert!(model.inertia() < 1e-6);
    let error = KMeans::fit(&dense(&x, 1), &clusters(4)).unwrap_err();
    assert!(error.message().contains("there are only 3"), "{error}");
}
