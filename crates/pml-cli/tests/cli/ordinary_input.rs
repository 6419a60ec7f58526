//! Tables as people bring them, from training to the prediction.

use crate::support::*;

#[test]
fn the_index_of_a_sorted_table_is_not_learnt() {
    let desk = Desk::new();
    desk.table("sorted.csv", ",a,y", 300, |row| format!("{row},{},{}", noise(row, 0), row / 150));
    let (summary, notes) = desk.run("train sorted.csv --target y --out model");
    assert_has(&(summary + &notes), "row index");
    desk.write("new.csv", "a\n0.5\n");
    let probability = desk.numbers("predict model new.csv", "p_1")[0];
    assert!((probability - 0.5).abs() < 0.2, "{probability}");
}

#[test]
fn one_odd_cell_does_not_cost_the_column() {
    for odd in ["#DIV/0!", "see notes"] {
        let desk = Desk::new();
        desk.table("t.csv", "ratio,y", 400, |row| {
            let ratio = format!("{:.3}", 100.0 * noise(row, 0));
            format!("{},{ratio}", if row == 200 { odd } else { &ratio })
        });
        assert_has(&desk.run("train t.csv --target y --out model").1, odd);
        assert!(desk.figure("eval model t.csv", "r2") > 0.98);
    }
}

#[test]
fn a_time_of_day_is_a_number() {
    let desk = Desk::new();
    desk.table("t.csv", "at,y", 600, |row| {
        let minutes = (noise(row, 0) * 1440.0) as usize;
        format!("{:02}:{:02},{}", minutes / 60, minutes % 60, minutes as f64 / 60.0)
    });
    desk.run("train t.csv --target y --out model --preset plain");
    desk.write("new.csv", "at\n14:35\n03:07\n");
    let hours = desk.numbers("predict model new.csv", "prediction");
    assert!((hours[0] - 14.58).abs() < 0.3 && (hours[1] - 3.12).abs() < 0.3, "{hours:?}");
}

#[test]
fn an_offset_is_warned_of_until_a_time_zone_is_given() {
    let desk = Desk::new();
    desk.table("t.csv", "at,y", 600, |row| {
        let hour = row % 24;
        format!(
            "2024-06-{:02} {hour:02}:00:00,{}",
            1 + row / 24,
            if hour == 9 { 10.1 } else { 0.1 }
        )
    });
    desk.write("local.csv", "at\n2024-06-03T09:00:00+02:00\n");
    desk.write("utc.csv", "at\n2024-06-03T07:00:00Z\n");
    desk.run("train t.csv --target y --out model --preset plain");
    assert_has(&desk.run("predict model local.csv").1, "time_zone");
    desk.fails("predict model local.csv --strict", 1, "time_zone");

    desk.write("zone.json", r#"{"time_zone": "Europe/Berlin"}"#);
    desk.run("train t.csv --target y --out by-flag --preset plain --time-zone Europe/Berlin");
    desk.run("train t.csv --target y --out by-setting --preset plain --params zone.json");
    for words in [
        "predict model utc.csv --time-zone Europe/Berlin",
        "predict by-flag utc.csv",
        "predict by-setting utc.csv",
    ] {
        assert!((desk.numbers(words, "prediction")[0] - 10.1).abs() < 0.1, "{words}");
        assert_eq!(desk.run(words).1, "");
    }
}

#[test]
fn the_flags_that_errors_name_exist() {
    let desk = Desk::new();
    desk.write("quoted.csv", "place,y\n'Unit 1, north',1\n'Unit 2, north',2\n");
    desk.write("short.csv", "id,y,note\n1,1,late\n2,2\n3,3,late\n");
    desk.write("escaped.csv", "item,y\n\"7^\", wide\",1\n");
    desk.write("names.csv", "x,y\n1,1,1\n1,2,2\n");
    for (words, columns) in [
        ("inspect quoted.csv --quote '", 2),
        ("inspect short.csv --pad-rows", 3),
        ("inspect escaped.csv --escape ^", 2),
        ("inspect names.csv --row-names", 3),
    ] {
        assert_eq!(desk.json(words)["columns"].as_array().unwrap().len(), columns, "{words}");
    }
}

#[test]
fn the_flags_for_reading_take_their_usual_forms() {
    let desk = Desk::new();
    desk.write("t.txt", "007\t\"a\tnil\t04/05/2024\n8\tb\"\t1,5\t06/05/2024\n");
    let flags = "--delimiter tab --no-header --no-quoting --decimal , --null-words x,nil --null-words y \
                 --type column_1=integer --date-order dmy --time-zone -05:00 --skip-footer 0";
    let columns = &desk.json(&format!("inspect t.txt {flags}"))["columns"];
    let least: Vec<String> = (0..4).map(|at| columns[at]["min"].to_string()).collect();
    assert_eq!(least, ["7", r#""\"a""#, "1.5", r#""2024-05-04""#]);
    desk.fails("inspect t.txt --no-header --header", 2, "cannot be used with");
    desk.fails("inspect t.txt --type column_1=whole", 2, "integer");
}
