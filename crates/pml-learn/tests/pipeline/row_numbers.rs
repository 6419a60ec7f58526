//! An error names the row of the user's table, whichever part of it met the fault.

use pml::frame::{Column, DataFrame};
use pml::{Dataset, Error, PipelineTrainer};

#[test]
fn a_table_from_memory_is_named_by_its_own_rows() {
    let target = |row| match row {
        ..20 => f64::NAN,
        89 => -1.0,
        _ => f64::from(row),
    };
    let columns = vec![
        Column::floats("x", (0..100).map(f64::from).collect::<Vec<_>>()),
        Column::floats("y", (0..100).map(target).collect::<Vec<_>>()),
    ];
    let data = Dataset::from(DataFrame::new(columns).unwrap());
    let json = r#"{"objective": "poisson", "rounds": 2, "drop_missing_target": true}"#;
    let trainer = PipelineTrainer::new("y").with_json(json).unwrap();
    assert_eq!(trainer.fit(&data).unwrap_err().row(), Some(90));
    assert_eq!(trainer.cross_validate(&data, 3).unwrap_err().row(), Some(90));
    let later_rows = data.take(&(50..100).collect::<Vec<_>>()).unwrap();
    assert_eq!(trainer.fit(&later_rows).unwrap_err().row(), Some(40));
}

#[test]
fn taken_rows_know_their_place_in_the_file() {
    let part = crate::penguins().slice(100..200).take(&[7, 50, 3]).unwrap();
    let part = part.take(&[2, 1, 0]).unwrap().slice(1..3);
    let located = part.locate(Error::new(pml::ErrorKind::Data, "fault").at_row(1));
    assert!(located.file().unwrap().ends_with("penguins-raw.csv"));
    assert_eq!(located.row(), Some(151));
    assert_eq!(part.locate(located).row(), Some(151));
}
