//! An error names the row of the user's table, whichever part of it met the fault.

use crate::{noise, table, trainer};
use pml::frame::transform::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use pml::frame::{Column, DataFrame};
use pml::{Dataset, Error, Result, Stateful, Value};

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
    let trainer = trainer(r#""objective": "poisson", "rounds": 2, "drop_missing_target": true"#);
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

/// Passes numbers on unchecked, as the codes of this many categories.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "test.unchecked")]
struct Unchecked {
    categories: usize,
}

impl Transformer for Unchecked {
    fn fit(&self, _: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(self.clone()))
    }
}

impl FittedTransformer for Unchecked {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::category(column, self.categories)]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out[0] = cell.number().unwrap_or(f64::NAN);
        Outcome::Known
    }
}

#[test]
fn a_feature_that_a_model_refuses_in_a_fold_is_named_by_its_row() {
    let data = table("x,y", 100, |row| {
        format!("{},{}", if row == 89 { 1e60 } else { (row % 2) as f64 }, noise(row, 0))
    });
    let models = [
        (r#""rounds": 2"#, 2),
        #[cfg(feature = "nn")]
        (r#""model": "mlp", "epochs": 1"#, 0),
    ];
    for (model, categories) in models {
        let error = trainer(model).with_transformer("x", Unchecked { categories }).fit(&data);
        assert_eq!(error.unwrap_err().row(), Some(90), "{model}");
    }
}
