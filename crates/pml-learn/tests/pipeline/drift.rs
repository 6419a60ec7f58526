//! New rows against the profile of training.

use crate::{noise, table, trainer};
use pml::Dataset;

/// `change` may alter the cells of a row: a date, a skewed amount, a count, a town and a customer.
fn orders(rows: usize, first: usize, change: impl Fn(usize, &mut [String; 5])) -> Dataset {
    table("day,amount,items,town,customer,y", rows, |at| {
        let row = at + first;
        let amount = -100.0 * noise(row, 0).ln();
        let mut cells = [
            format!("{}-03-{:02}", if first == 0 { 2024 } else { 2025 }, 1 + row % 28),
            if noise(row, 1) < 0.05 { String::new() } else { format!("{amount:.2}") },
            ((noise(row, 2).powi(4) * 6.0) as u32).to_string(),
            ["Oslo", "Lima", "Pau"][(noise(row, 3).powi(2) * 3.0) as usize].into(),
            format!("c{}", (noise(row, 4).powi(3) * 2000.0) as u32),
        ];
        change(at, &mut cells);
        format!("{},{}", cells.join(","), amount + 200.0 * noise(row, 5))
    })
}

#[test]
fn fresh_rows_raise_no_alarm_at_any_size() {
    for training_rows in [60, 3000] {
        let trainer = trainer(r#""rounds": 40, "role": {"customer": "category"}"#);
        let pipeline = trainer.fit(&orders(training_rows, 0, |_, _| ())).unwrap();
        let small = [1, 2, 5, 20, 100, 400].repeat(8);
        for (run, rows) in small.into_iter().chain([30_000]).enumerate() {
            let drift = pipeline.drift(&orders(rows, 10_000 + run * 1000, |_, _| ())).unwrap();
            assert!(!drift.is_drifted(), "{training_rows} then {rows}: {}", drift.to_json());
        }
    }
}

#[test]
fn each_kind_of_change_is_named_with_its_values() {
    let pipeline =
        trainer(r#""rounds": 40, "strict": true"#).fit(&orders(3000, 0, |_, _| ())).unwrap();
    for (column, name, cell, quoted) in [
        (0, "day", "1970-01-01", "before 2024-03-01: 33%, was 0%"),
        (1, "amount", "99999", "up to 99999: 33%, was 0%"),
        (1, "amount", "", "missing: 3"),
        (2, "items", "-1", "below 0, down to -1: 33%"),
        (3, "town", "Atlantis", "new levels such as \"Atlantis\": 33%, was 0%"),
    ] {
        let changed = orders(300, 10_000, |row, cells| {
            if row % 3 == 0 {
                cells[column] = cell.into();
            }
        });
        let drift = pipeline.drift(&changed).unwrap();
        let [first, second, ..] = drift.columns() else { panic!() };
        assert!(
            first.name == name && first.is_drifted && !second.is_drifted,
            "{}",
            drift.to_json()
        );
        assert!(first.worst.contains(quoted), "{}", first.worst);
        if name != "amount" || cell == "99999" {
            assert_eq!(drift.predictions().unwrap().is_drifted, name == "amount", "{name}");
        }
    }
    let shouted = orders(300, 10_000, |_, cells| cells[3] = cells[3].to_uppercase());
    assert!(!pipeline.drift(&shouted).unwrap().is_drifted());
}

#[test]
fn the_profile_names_no_level_of_a_few_rows() {
    let data = table("town,y", 200, |row| {
        format!("{},{row}", if row < 4 { "Secret" } else { ["A", "B"][row % 2] })
    });
    let drift =
        trainer(r#""preset": "plain""#).fit(&data).unwrap().drift(&data.slice(4..200)).unwrap();
    let names: Vec<&str> = drift.columns()[0].bins.iter().map(|bin| &bin.name[..]).collect();
    assert_eq!(names, ["\"A\"", "\"B\"", "rare levels"]);
}
