//! Columns that are not what their type says: row indices, and numbers with a few words.

use crate::{assert_mentions, feature, fit, read};
use pml_frame::{FitOptions, Fitted, Role};

/// Fits on a table whose first column has this `name` and these cells.
fn fit_first(name: &str, cell: impl Fn(usize) -> String, options: &FitOptions) -> Fitted {
    let line = |row: usize| format!("{},{},{}\n", cell(row), row % 7, row % 2);
    fit(&read(format!("{name},a,y\n{}", (0..100).map(line).collect::<String>())), options)
}

fn first_role(fitted: &Fitted) -> Role {
    fitted.preprocessor().schema()[0].role()
}

#[test]
fn a_row_index_is_ignored_with_a_note() {
    for name in ["", "Unnamed: 0", "__index_level_0__", "__index_level_1__", "...1"] {
        // As after filtering and shuffling.
        let fitted = fit_first(name, |row| (row * 37 % 211).to_string(), &FitOptions::new());
        assert_eq!(first_role(&fitted), Role::Ignored, "{name}");
        assert_mentions(&fitted.notes()[0], &["row index", "option role"]);
        assert!(fitted.preprocessor().transform(&read("a\n3\n")).is_ok());
    }
    let row_names = fit(&read("a\ty\nMazda\t1\t2\nFiat\t3\t4\nVolvo\t5\t7\n"), &FitOptions::new());
    assert_eq!(first_role(&row_names), Role::Ignored);
}

#[test]
fn a_role_overrules_that() {
    let options = FitOptions::new().with_role("column_1", Role::Number);
    assert_eq!(first_role(&fit_first("", |row| row.to_string(), &options)), Role::Number);
}

#[test]
fn an_unnamed_column_of_measurements_is_a_feature() {
    let role = |cell: fn(usize) -> String| first_role(&fit_first("", cell, &FitOptions::new()));
    assert_eq!(role(|row| format!("{row}.5")), Role::Number);
    assert_eq!(role(|row| (row % 3).to_string()), Role::Number);
    assert_eq!(role(|row| format!("2024-01-{:02}", 1 + row % 28)), Role::Date);
}

#[test]
fn a_column_of_nearly_only_numbers_is_used_as_numbers() {
    let cell = |row: usize| if row % 50 == 1 { "pending".into() } else { format!("{row}.5") };
    let fitted = fit_first("x", cell, &FitOptions::new());
    assert_eq!(first_role(&fitted), Role::Number);
    assert_mentions(&fitted.warnings()[0], &["used as numbers", "2 cells", "\"pending\""]);
    let values = feature(fitted.samples(), 0);
    assert!(values[0] == 0.5 && values[1].is_nan() && values[2] == 2.5);

    let scored = fitted.preprocessor().transform(&read("x,a\n7.25,1\nlater,1\n")).unwrap();
    assert_eq!(feature(scored.samples(), 0)[0], 7.25);
    assert_eq!(scored.tolerated()[0].unreadable(), 1);
}

#[test]
fn grades_and_codes_with_a_few_words_stay_categories() {
    let role = |cell: fn(usize) -> String| first_role(&fit_first("x", cell, &FitOptions::new()));
    assert_eq!(
        role(|row| if row == 1 { "5+".into() } else { (row % 5).to_string() }),
        Role::Category
    );
    assert_eq!(
        role(|row| if row == 1 { "N1".into() } else { format!("{:03}", row % 30) }),
        Role::Category
    );
}
