//! Forecasts beyond the training dates.

use crate::support::{Desk, column_of, noise};

/// A weekly pattern and noise of about 1.4 on top of `level`.
fn write(desk: &Desk, name: &str, days: std::ops::Range<usize>, level: impl Fn(f64) -> f64) {
    desk.table(name, "day,y", days.len(), |at| {
        let day = days.start + at;
        let y =
            level(day as f64) + [0.0, 1.0, 2.0, 1.0, 0.0, 9.0, 9.0][day % 7] + 5.0 * noise(day, 1);
        format!("{}-{:02}-{:02},{y}", 2020 + day / 336, 1 + day / 28 % 12, 1 + day % 28)
    });
}

fn has_line(desk: &Desk, level: fn(f64) -> f64) -> bool {
    write(desk, "past.csv", 0..700, level);
    write(desk, "future.csv", 700..800, level);
    desk.json("train past.csv --target y --out m --valid-by-time day")["choices"]
        .to_string()
        .contains("straight line")
}

#[test]
fn a_trend_that_carries_on_is_followed() {
    let desk = Desk::new();
    assert!(has_line(&desk, |day| 100.0 + 0.5 * day));
    // Staying flat would be off by 29.
    assert!(desk.figure("eval m future.csv", "rmse") < 6.0);

    let predicted = desk.numbers("predict m future.csv", "prediction");
    let explained = desk.run("explain m future.csv").0;
    let last = |name| column_of(&explained, name)[99].parse::<f64>().unwrap();
    assert!((last("base") + last("day") - predicted[99]).abs() < 1e-6);
    write(&desk, "one.csv", 799..800, |_| 0.0);
    assert_eq!(desk.numbers("predict m one.csv", "prediction"), [predicted[99]]);

    desk.run("train past.csv --target y --out more --start m --rounds 1 --learning-rate 0.01");
    assert!(desk.figure("eval more future.csv", "rmse") < 6.0);
}

#[test]
fn no_trend_and_one_that_has_ended_are_not() {
    let desk = Desk::new();
    assert!(!has_line(&desk, |_| 100.0));
    assert!(!has_line(&desk, |day| day.min(400.0)));
}
