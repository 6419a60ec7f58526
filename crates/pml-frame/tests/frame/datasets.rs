//! Labels, splits and tensors.

use crate::{assert_mentions, cells, read, reload, show};
use pml_frame::{Classes, Dataset, Split, SplitBy, Value};
use pml_tensor::Tensor;
use std::collections::BTreeSet;

#[test]
fn classes_are_sorted_and_keep_their_type_after_a_reload() {
    for (labels, sorted, first) in [
        ("50|10|20|10|100", "10|20|50|100", Value::Integer(10)),
        ("2|-0.5|2", "-0.5|2.0", Value::Float(-0.5)),
        ("TRUE|true|False", "false|true", Value::Boolean(false)),
        ("x|7|07|NA", "07|7|NA|x", Value::Text("07")),
    ] {
        let data = read(format!("y\n{}\n", labels.replace('|', "\n")));
        let classes = reload(&Classes::fit(&data, "y").unwrap());
        assert_eq!((cells(classes.labels()).as_str(), classes.label(0)), (sorted, Some(first)));
        let indices: Vec<u32> =
            classes.encode(&data, "y").unwrap().values().iter().map(|&c| c as u32).collect();
        assert_eq!(&classes.decode("y", &indices).unwrap(), data.column("y").unwrap());
    }
}

#[test]
fn bad_targets_are_errors() {
    let gaps = read("price,x\n210000,1\n,2\nNA,3\n198000,4\n");
    let parts = ["row 2", "2 of 4", "drop_missing_target"];
    assert_mentions(gaps.regression_target("price").unwrap_err(), &parts);
    assert_mentions(Classes::fit(&gaps, "price").unwrap_err(), &parts);
    assert_eq!(show(&gaps.drop_missing_target("price").unwrap(), "x"), "integer: 1|4");
    assert_mentions(gaps.regression_target("prize").unwrap_err(), &["did you mean \"price\""]);
    assert_mentions(Classes::fit(&read("y\na\na\n"), "y").unwrap_err(), &["two classes"]);
    assert_mentions(Classes::fit(&read("x,y\n"), "y").unwrap_err(), &["no rows"]);

    let classes = Classes::fit(&read("y\n1\n2\n"), "y").unwrap();
    assert_eq!(classes.encode(&read("y\n2.0\n1.0\n"), "y").unwrap().values(), [1.0, 0.0]);
    assert_mentions(classes.encode(&read("y\n2\n3\n"), "y").unwrap_err(), &["row 2", "\"3\""]);
}

fn visits() -> Dataset {
    let row = |row: usize| {
        format!(
            "{},p{},2024-01-{:02}\n",
            usize::from(row.is_multiple_of(10)),
            row / 5,
            25 - row / 4
        )
    };
    read(format!("sick,patient,day\n{}", (0..100).map(row).collect::<String>()))
}

fn values(data: &Dataset, name: &str, rows: &[usize]) -> BTreeSet<String> {
    rows.iter().map(|&row| data.column(name).unwrap().get(row).unwrap().to_string()).collect()
}

#[test]
fn each_kind_of_split_keeps_its_promise() {
    let data = visits();
    let all = |by: SplitBy| -> Vec<Split> {
        let one = data.split(&by, 0.2, 1).unwrap();
        let folds = data.folds(&by, 5, 1).unwrap();
        assert_eq!((one.train().len(), one.valid().len()), (80, 20), "{by}");
        if !matches!(by, SplitBy::Time(_)) {
            let mut held: Vec<usize> = folds.iter().flat_map(Split::valid).copied().collect();
            held.sort_unstable();
            assert!(held.into_iter().eq(0..100), "{by}");
            assert_ne!(one, data.split(&by, 0.2, 2).unwrap());
        }
        assert_eq!(one, data.split(&by, 0.2, 1).unwrap());
        folds.into_iter().chain([one]).collect()
    };
    all(SplitBy::Random);
    for split in all(SplitBy::Stratified("sick".into())) {
        assert_eq!(split.valid().iter().filter(|row| row.is_multiple_of(10)).count(), 2);
    }
    for split in all(SplitBy::Group("patient".into())) {
        assert!(values(&data, "patient", split.train()).is_disjoint(&values(
            &data,
            "patient",
            split.valid()
        )));
    }
    for split in all(SplitBy::Time("day".into())) {
        assert!(
            values(&data, "day", split.train()).last()
                < values(&data, "day", split.valid()).first()
        );
    }
}

#[test]
fn splits_that_cannot_be_made_are_errors() {
    let data = read("g,t\na,1\na,\nb,2\n");
    assert_mentions(
        data.split(&SplitBy::Time("t".into()), 0.5, 0).unwrap_err(),
        &["row 2", "missing"],
    );
    assert_mentions(data.folds(&SplitBy::Group("g".into()), 3, 0).unwrap_err(), &["empty"]);
    assert_mentions(data.split(&SplitBy::Random, f64::NAN, 0).unwrap_err(), &["valid_fraction"]);
    assert!(data.split(&SplitBy::Stratified("g".into()), 0.9, 0).unwrap().train().contains(&2));
}

#[test]
fn a_shuffle_moves_weights_and_groups_with_their_rows() {
    let data = visits()
        .with_weights((0..100).map(f64::from).collect())
        .unwrap()
        .with_groups("patient")
        .unwrap();
    let shuffled = data.shuffled(3).unwrap();
    let rows: Vec<usize> =
        shuffled.weights().unwrap().iter().map(|&weight| weight as usize).collect();
    assert!(!rows.is_sorted());
    assert_eq!(shuffled.frame(), &data.frame().take(&rows).unwrap());
    assert!(
        rows.iter()
            .zip(shuffled.groups().unwrap())
            .all(|(&row, &g)| data.groups().unwrap()[row] == g)
    );
}

#[test]
fn tensors_are_made_once_and_batches_are_views_of_them() {
    let mut data = read("a,y,b\n1,10,true\n,20,false\n3,30,true\n").with_label("y").unwrap();
    let before = data.frame().clone();
    assert!(!data.is_tensor_mode());
    let tensors = data.tensors().unwrap().clone();
    assert!(data.is_tensor_mode());
    assert_eq!(data.frame(), &before);
    assert_eq!(tensors.labels().unwrap().to_vec::<f64>().unwrap(), [10.0, 20.0, 30.0]);
    let mut last = data.batches(2).unwrap().last().unwrap();
    let view = last.tensors().unwrap().samples().as_slice::<f64>().unwrap();
    assert_eq!(view, [3.0, 1.0]);
    assert_eq!(view.as_ptr(), tensors.samples().as_slice::<f64>().unwrap()[4..].as_ptr());

    let mut text = read("a,b\n1,x\n");
    assert_mentions(text.tensors().unwrap_err(), &["\"b\"", "encode it"]);
    assert_eq!(show(&text, "b"), "text: x");
}

#[test]
fn a_dataset_wraps_the_callers_tensors() {
    let samples = Tensor::from_vec(vec![1.0_f32, 2.0, 3.0, 4.0], &[2, 2]).unwrap();
    let data = Dataset::from_tensors(samples.clone(), Some(vec![0.0, 1.0].into())).unwrap();
    assert_eq!((data.feature_names(), data.label()), (vec!["column_1", "column_2"], Some("label")));
    assert_eq!(show(&data, "column_2"), "float: 2.0|4.0");
    assert!(Dataset::from_tensors(samples, Some(vec![0.0].into())).is_err());
}

#[test]
fn another_frame_keeps_the_null_words() {
    let options = pml_frame::ReadOptions::new().with_null_words(["void"]);
    let data = Dataset::from_bytes("x\n1\nvoid\n", &options).unwrap();
    let column = pml_frame::Column::texts("y", [Some("void")]);
    let frame = pml_frame::DataFrame::new(vec![column]).unwrap();
    assert!(data.with_frame(frame.clone()).numbers("y").unwrap()[0].is_nan());
    assert!(Dataset::from(frame).numbers("y").is_err());
}

#[test]
fn a_column_gives_weights_and_a_bad_one_is_named() {
    let data = crate::read("x,w,bad\n1,2,1\n2,0.5,-1\n");
    assert_eq!(data.clone().with_weight_column("w").unwrap().weights().unwrap(), [2.0, 0.5]);
    let error = data.with_weight_column("bad").unwrap_err();
    assert_eq!((error.row(), error.column()), (Some(2), Some("bad")));
}
