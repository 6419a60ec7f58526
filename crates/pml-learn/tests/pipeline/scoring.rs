use crate::{penguins, pipelines, values};
use pml::frame::{Column, DataFrame};
use pml::model::{Control, Monitor};
use pml::{Dataset, ErrorKind, Pipeline, PipelineTrainer, ReadOptions, Value};
use std::collections::BTreeMap;

fn record(data: &Dataset, row: usize) -> BTreeMap<&str, Value<'_>> {
    data.frame().columns().iter().map(|column| (column.name(), column.get(row).unwrap())).collect()
}

#[test]
fn a_row_alone_scores_as_in_its_table_from_any_thread() {
    let data = penguins();
    std::thread::scope(|scope| {
        for pipeline in pipelines() {
            let data = &data;
            scope.spawn(move || {
                let mut scorer = pipeline.scorer();
                let predictions = pipeline.predict(data).unwrap();
                for (row, expected) in predictions.iter().enumerate() {
                    let typed = record(data, row);
                    let texts: BTreeMap<_, _> =
                        typed.iter().map(|(name, value)| (name, value.to_string())).collect();
                    let found = scorer.predict(&typed).unwrap();
                    assert_eq!(
                        (found.value(), found.probabilities()),
                        (expected.value(), expected.probabilities())
                    );
                    let found = scorer.predict(&texts).unwrap();
                    assert_eq!(
                        (found.value(), found.probabilities()),
                        (expected.value(), expected.probabilities())
                    );
                }
            });
        }
    });
}

#[test]
fn a_warm_scorer_allocates_nothing() {
    let data = penguins();
    let [species, clutch, _] = pipelines();
    let rows: Vec<_> = (0..50).map(|row| record(&data, row)).collect();
    for mut scorer in [species.scorer(), clutch.scorer()] {
        let mut score_all = || {
            rows.iter().for_each(|row| assert!(!scorer.predict(row).unwrap().value().is_missing()))
        };
        score_all();
        assert_eq!(allocation_counter::measure(score_all).count_total, 0);
    }
}

#[test]
fn values_on_and_beside_a_threshold_take_one_branch_on_every_path() {
    let steps: Vec<f64> = (0..200).map(|row| f64::from(row % 20) / 10.0).collect();
    let table = |columns| Dataset::from(DataFrame::new(columns).unwrap());
    let data = table(vec![Column::floats("x", steps.clone()), Column::floats("y", steps.clone())]);
    let pipeline =
        PipelineTrainer::new("y").with_json(r#"{"preset": "plain"}"#).unwrap().fit(&data).unwrap();
    let narrow = steps[..20]
        .iter()
        .map(|x| (x + 0.05) as f32)
        .flat_map(|x| [x.next_down().next_down(), x.next_down(), x, x.next_up()]);
    let halfway = narrow.map(|x| f64::from(x).midpoint(x.next_up().into()));
    let probes: Vec<f64> = halfway.flat_map(|x| [x.next_down(), x, x.next_up()]).collect();

    let expected = values(&pipeline, &table(vec![Column::floats("x", probes.clone())]));
    assert!(expected.chunks(12).filter(|near| near[0] != near[11]).count() >= 15);
    let csv = probes.iter().fold("x\n".to_owned(), |csv, x| csv + &format!("{x}\n"));
    for options in [ReadOptions::new(), pipeline.read_options(&ReadOptions::new())] {
        assert_eq!(
            values(&pipeline, &Dataset::from_bytes(csv.clone(), &options).unwrap()),
            expected
        );
    }
    let mut scorer = pipeline.scorer();
    for (x, expected) in probes.into_iter().zip(expected) {
        assert_eq!(
            scorer.predict(&BTreeMap::from([("x", x)])).unwrap().value(),
            Value::Float(expected)
        );
    }
}

#[test]
fn a_single_row_reports_what_was_tolerated_and_what_is_absent() {
    let data = penguins();
    let [species, ..] = pipelines();
    let mut row = record(&data, 0);
    let mut scorer = species.scorer();
    row.insert("Island", Value::Text("Atlantis"));
    let found = scorer.predict(&row).unwrap();
    assert_eq!((found.tolerated()[0].column(), found.tolerated()[0].unseen()), ("Island", 1));
    row.remove("Island");
    assert!(scorer.predict(&row).unwrap_err().to_string().contains("Island"));
}

#[test]
fn a_monitor_cancels_auto_and_tensor_mode_trains_alike() {
    let cancelling =
        PipelineTrainer::new("Species").with_monitor(Monitor::new(|_| Control::Cancel));
    assert_eq!(cancelling.fit(&penguins()).unwrap_err().kind(), ErrorKind::Cancelled);

    let csv = (0..100).fold("a,b,y\n".to_owned(), |csv, row| {
        csv + &format!("{row}.1,{},{}.5\n", row % 7, row / 3)
    });
    let tensors = Dataset::from_bytes(csv, &ReadOptions::new()).unwrap();
    let in_arrow = |column: &Column| {
        Column::from_values(column.name(), column.column_type(), column.values()).unwrap()
    };
    let frame = Dataset::from(
        DataFrame::new(tensors.frame().columns().iter().map(in_arrow).collect()).unwrap(),
    );
    assert!(tensors.is_tensor_mode() && !frame.is_tensor_mode());
    let [a, b] =
        [tensors, frame].map(|data| Pipeline::fit(&data, "y").unwrap().fingerprint().unwrap());
    assert_eq!(a, b);
}

#[test]
fn rows_are_read_with_their_target_where_there_is_one() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let rows: String = (0..60).map(|row| format!("{row},{}\n", ["a", "b"][row / 30])).collect();
    write("a.csv", &format!("x,y\n{rows}"));
    let data = pml::Dataset::from_csv(folder.path()).unwrap();
    let pipeline = pml::Pipeline::fit(&data, "y").unwrap();
    let again = pipeline.read_rows(folder.path()).unwrap();
    assert_eq!(pipeline.evaluate(&again).unwrap(), pipeline.evaluate(&data).unwrap());

    write("b.csv", "x\n1\n");
    write("c.csv", "x,y\n1,unknown\n2,\n");
    for (path, rows) in [("b.csv", 1), ("c.csv", 2), ("", 63)] {
        let unlabelled = pipeline.read_rows(folder.path().join(path)).unwrap();
        assert_eq!(pipeline.predict(&unlabelled).unwrap().rows(), rows);
    }
}

#[test]
fn missing_keys_are_all_named_or_taken_as_gaps() {
    let data =
        crate::table("a,b,c,y", 40, |row| format!("{},{},{},{row}", row % 7, row % 5, row % 3));
    let pipeline = crate::trainer(r#""preset": "plain""#).fit(&data).unwrap();
    let row = std::collections::BTreeMap::from([("b", Some(1.0))]);
    let error = pipeline.scorer().predict(&row).unwrap_err();
    assert_eq!(error.column(), Some("a"));
    assert!(error.message().contains("and also \"c\""), "{error}");

    let mut with_gaps = row.clone();
    with_gaps.extend([("a", None), ("c", None)]);
    let expected = pipeline.scorer().predict(&with_gaps).unwrap().value().number();
    let mut lenient = pipeline.with_missing_keys_as_gaps(true).scorer();
    let found = lenient.predict(&row).unwrap();
    assert_eq!((found.value().number(), found.tolerated().len()), (expected, 2));
}

#[test]
fn a_list_of_rows_scores_like_its_table_whether_they_are_few_or_many() {
    for pipeline in crate::pipelines() {
        for count in [0, 3, 40] {
            let data = crate::penguins().slice(0..count);
            let columns = data.frame().columns();
            let row = |at: usize| -> std::collections::BTreeMap<_, _> {
                columns.iter().map(|column| (column.name(), column.get(at))).collect()
            };
            let scored = pipeline.scorer().predict_all((0..count).map(row)).unwrap();
            assert_eq!(scored.values().to_vec::<f64>().unwrap(), crate::values(&pipeline, &data));
        }
    }
}
