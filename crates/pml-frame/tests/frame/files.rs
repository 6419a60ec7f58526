//! Several files, batches, and writing.

use crate::{assert_mentions, cells, fit, read, show};
use pml_frame::internal::with_chunk_bytes;
use pml_frame::{Batches, Column, CsvWriter, DataFrame, Dataset, FitOptions, ReadOptions, Result};
use std::path::PathBuf;

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn a_folder_or_pattern_is_read_in_order_with_columns_matched_by_name() {
    let files =
        [("b.csv", "t;x\nb;2,5\n"), ("a.CSV", "x,t\n1,\n"), ("_SUCCESS", ""), ("notes.txt", "hi")];
    let folder = folder(&files);
    for path in [folder.path().into(), folder.path().join("[ab].*")] {
        let data = Dataset::read(&[path], &ReadOptions::new()).unwrap();
        assert_eq!([show(&data, "x"), show(&data, "t")], ["float: 1.0|2.5", "text: |b"]);
        assert_mentions(data.numbers("t").unwrap_err(), &["b.csv, row 1"]);
    }
    assert_mentions(
        Dataset::from_csv(folder.path().join("*.tsv")).unwrap_err(),
        &["*.tsv", "no file"],
    );
}

#[test]
fn folders_with_a_key_and_a_value_are_columns() {
    let root = folder(&[]);
    for part in ["year=2023/town=a%2Fb", "year=2024/town=__HIVE_DEFAULT_PARTITION__"] {
        std::fs::create_dir_all(root.path().join(part)).unwrap();
        std::fs::write(root.path().join(part).join("0.csv"), "x\n1\n2\n").unwrap();
    }
    let all = Dataset::from_csv(root.path()).unwrap();
    assert_eq!(show(&all, "year"), "integer: 2023|2023|2024|2024");
    assert_eq!(show(&all, "town"), "text: a/b|a/b||");
    let batches = Batches::open(&[root.path()], &ReadOptions::new()).unwrap();
    let years = batches.map(|batch| show(&batch.unwrap(), "year"));
    assert_eq!(Vec::from_iter(years), ["integer: 2023|2023", "integer: 2024|2024"]);

    let file = [root.path().join("year=2023/town=a%2Fb/0.csv")];
    let read = |options| Dataset::read(&file, &options).unwrap().into_frame();
    assert_eq!(read(ReadOptions::new()).names(), ["x"]);
    assert_eq!(read(ReadOptions::new().with_columns(["year", "x"])).names(), ["year", "x"]);
}

#[test]
fn a_folder_of_tables_passes_over_other_formats_with_a_warning() {
    let folder = folder(&[("a.csv", "x\n1\n"), ("notes.json", "{}"), ("a.xlsx", "")]);
    let data = Dataset::from_csv(folder.path()).unwrap();
    assert_eq!(data.rows(), 1);
    assert_mentions(crate::warnings(&data), &["2 files", "a.xlsx"]);
}

#[test]
fn a_pattern_passes_over_the_markers_of_spark() {
    let folder = folder(&[("part-0.csv", "x\n1\n"), ("_SUCCESS", "")]);
    assert_eq!(Dataset::from_csv(folder.path().join("*")).unwrap().rows(), 1);
}

#[test]
fn a_delta_table_causes_a_warning() {
    let root = folder(&[("live.csv", "x\n1\n"), ("removed.csv", "x\n2\n")]);
    assert_eq!(crate::warnings(&Dataset::from_csv(root.path()).unwrap()), "");
    std::fs::create_dir(root.path().join("_delta_log")).unwrap();
    let data = Dataset::from_csv(root.path()).unwrap();
    assert_mentions(crate::warnings(&data), &["Delta", "deleted"]);
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_read_once() {
    let root = folder(&[("a.csv", "x\n1\n")]);
    let other = folder(&[("b.csv", "x\n2\n")]);
    std::os::unix::fs::symlink(other.path(), root.path().join("more")).unwrap();
    std::os::unix::fs::symlink(root.path(), other.path().join("back")).unwrap();
    assert_eq!(show(&Dataset::from_csv(root.path()).unwrap(), "x"), "integer: 1|2");
}

#[test]
fn a_conflict_names_the_file() {
    for (second, part) in [
        ("x,n\nhigh,1\n", "text here"),
        ("n,z\n1,1\n", "no column \"x\""),
        ("x,n,z\n1,1,1\n", "\"z\""),
    ] {
        let folder = folder(&[("a.csv", "x,n\n1,1\n"), ("b.csv", second)]);
        assert_mentions(Dataset::from_csv(folder.path()).unwrap_err(), &["b.csv", part]);
    }
}

fn long_file(last: &str) -> (tempfile::TempDir, PathBuf) {
    let rows: String =
        (0..30_000).map(|row| format!("{row:06},\"é\n{}\",{row}.5\r\n", row % 7)).collect();
    let folder = folder(&[("long.csv", &format!("id,t,x\r\n{rows}{last}"))]);
    let path = folder.path().join("long.csv");
    (folder, path)
}

#[test]
fn batches_add_up_to_the_whole_file() {
    let (_folder, path) = long_file("Total,,1\n\n");
    let options =
        with_chunk_bytes(ReadOptions::new().with_skip_footer(1).with_batch_bytes(9_999), 1_000);
    let frames =
        Batches::open(&[&path], &options).unwrap().map(|batch| batch.unwrap().into_frame());
    let frames: Vec<_> = frames.collect();
    assert!(frames.len() > 20 && frames[1..].iter().all(|frame| frame.rows() < 1_000));
    assert_eq!(
        &DataFrame::stack(&frames).unwrap(),
        Dataset::read(&[&path], &options).unwrap().frame()
    );
}

#[test]
fn a_file_that_is_cut_between_batches_is_an_error() {
    let (_folder, path) = long_file("");
    let text = std::fs::read_to_string(&path).unwrap();
    let mut batches = Batches::open(&[&path], &ReadOptions::new().with_batch_bytes(9_999)).unwrap();
    batches.next().unwrap().unwrap();
    let line_end = text.find("029000,").unwrap();
    std::fs::File::options().write(true).open(&path).unwrap().set_len(line_end as u64).unwrap();
    let rest: Result<Vec<_>> = batches.collect();
    assert_mentions(rest.unwrap_err(), &["long.csv", "changed while it was read"]);
}

/// A mapped file would end the process here.
#[test]
fn a_file_that_shrinks_during_a_read_is_whole_or_an_error() {
    let text = format!("a,b\n{}", "1.5,2.5\n".repeat(500_000));
    for delay in [0, 1, 2, 4, 8] {
        let folder = folder(&[("v.csv", &text)]);
        let path = folder.path().join("v.csv");
        let file = std::fs::File::options().write(true).open(&path).unwrap();
        let found = std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(delay));
                file.set_len(4 + 8 * 1000).unwrap();
            });
            Dataset::from_csv(&path)
        });
        match found {
            Ok(data) => assert!([1000, 500_000].contains(&data.rows()), "{}", data.rows()),
            Err(error) => assert_mentions(error, &["v.csv", "changed while it was read"]),
        }
    }
}

#[test]
fn errors_in_a_late_batch_give_the_place_in_the_file() {
    let fitted = fit(&read("t,x,y\n\"é\n0\",1,1\n"), &FitOptions::new());
    let options = fitted.preprocessor().read_options(&ReadOptions::new().with_batch_bytes(50_000));
    for (last, place) in [("1,a,oops\n", "row 30001, column \"x\""), ("1,a\n", "line 60002")] {
        let (_folder, path) = long_file(last);
        let all: Result<Vec<_>> = Batches::open(&[path], &options).unwrap().collect();
        assert_mentions(all.unwrap_err(), &["long.csv", place]);
    }
    let (_folder, path) = long_file("");
    let last = Batches::open(&[path], &options).unwrap().last().unwrap().unwrap();
    let strict = fitted.into_preprocessor().with_strict(true);
    assert_eq!(
        strict.transform(&last.slice(last.rows() - 1..last.rows())).unwrap_err().row(),
        Some(30_000)
    );
}

#[test]
fn kept_cells_stay_exact_beside_their_parsed_twin() {
    let options = ReadOptions::new().with_columns(["x"]).with_keep(["x", "id"]);
    let data = crate::read_with("id,x\n007,1.50\nNA, 2\n", &options).unwrap();
    assert_eq!(show(&data, "x"), "float: 1.5|2.0");
    assert_eq!(data.kept().columns().iter().map(cells).collect::<Vec<_>>(), ["1.50| 2", "007|NA"]);
}

#[test]
fn formulas_are_counted_and_neutralised_on_request() {
    let texts = ["=1+1", "@cmd", "-5", "+1,5", "-x", "a=b"].map(Some);
    let frame = DataFrame::new(vec![Column::texts("t", texts)]).unwrap();
    for (spreadsheet, expected) in
        [(false, "t =1+1 @cmd -5 \"+1,5\" -x a=b "), (true, "t '=1+1 '@cmd -5 \"+1,5\" '-x a=b ")]
    {
        let mut writer = CsvWriter::new(Vec::new()).with_spreadsheet(spreadsheet);
        writer.write(&frame).unwrap();
        assert!(writer.write(&frame.rename("t", "u").unwrap()).is_err());
        assert_eq!(writer.formula_cells(), 3);
        assert_eq!(
            String::from_utf8(writer.finish().unwrap()).unwrap().replace('\n', " "),
            expected
        );
    }
}
