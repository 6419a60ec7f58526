//! Tables as R, database shells and spreadsheets lay them out, and data that only looks like those.

use crate::{assert_mentions, read, read_with, show, warnings};
use pml_frame::internal::with_chunk_bytes;
use pml_frame::{Batches, DataFrame, Dataset, ReadOptions};

/// `header`, then twelve lines.
fn table(header: &str, line: impl Fn(usize) -> String) -> String {
    format!("{header}\n{}", (0..12).map(|row| line(row) + "\n").collect::<String>())
}

fn plain() -> String {
    table("x,kind,y", |row| format!("{row},k{},{row}.5", row % 3))
}

/// Reads `file` from memory, from a disk in small chunks, and in batches, which must agree.
#[track_caller]
fn read_every_way(file: &str, options: &ReadOptions) -> Dataset {
    let whole = read_with(file, options).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("table.txt");
    std::fs::write(&path, file).unwrap();
    let from_disk = Dataset::read(&[&path], &with_chunk_bytes(options.clone(), 7)).unwrap();
    assert_eq!(from_disk.frame(), whole.frame(), "{file}");
    let batches = Batches::open(&[&path], options).unwrap();
    let frames: Vec<_> = batches.map(|batch| batch.unwrap().into_frame()).collect();
    assert_eq!(&DataFrame::stack(&frames).unwrap(), whole.frame(), "{file}");
    whole
}

/// The warnings about `file`, which must hold the table of [`plain`].
#[track_caller]
fn same_as_plain(file: &str) -> String {
    let data = read_every_way(file, &ReadOptions::new());
    assert_eq!(data.frame(), read(plain()).frame(), "{file}");
    warnings(&data)
}

#[test]
fn spaces_separate_cells() {
    assert_eq!(same_as_plain(&plain().replace(',', " ")), "");
    let aligned = table("   x  kind      y", |row| format!("{row:4}    k{} {row:4}.5", row % 3));
    assert_eq!(same_as_plain(&aligned), "");
}

#[test]
fn spaces_inside_the_cells_of_one_column_do_not() {
    for file in [
        table("full name", |row| format!("Ann{row} Lee")),
        table("sent at", |row| format!("2024-01-{:02} 10:00:00", row + 1)),
        table("unit price", |row| format!("{row} €")),
    ] {
        let data = read(&file);
        assert_eq!((data.frame().columns().len(), warnings(&data)), (1, String::new()), "{file}");
    }
    let doubtful = read(table("street address", |row| format!("{row} Broadway")));
    assert_eq!(doubtful.frame().names(), ["street address"]);
    assert_mentions(warnings(&doubtful), &["one column", "option delimiter"]);
}

#[test]
fn a_header_without_a_cell_for_the_row_names_is_understood() {
    for separator in ["\t", " ", ","] {
        let line = |row| format!("\"{}\",{row},\"k{}\",{row}.5", row + 1, row % 3);
        let file = table("\"x\",\"kind\",\"y\"", line).replace(',', separator);
        let data = read_every_way(&file, &ReadOptions::new());
        assert_eq!(data.frame().names(), ["column_1", "x", "kind", "y"]);
        assert_eq!(&data.frame().drop(&["column_1"]).unwrap(), read(plain()).frame());
    }
}

#[test]
fn a_header_may_end_in_a_separator_alone() {
    assert_eq!(same_as_plain(&plain().replacen('\n', ",\n", 1)), "");
}

#[test]
fn a_backslash_protects_a_quote_only_where_nothing_else_fits() {
    let item = |row, odd| if row == 4 { odd } else { "cable" };
    let escaped =
        table("id,item,y", |row| format!("{row},\"{}\",1", item(row, r#"7\" wide, black"#)));
    let data = read_every_way(&escaped, &ReadOptions::new());
    assert_mentions(show(&data, "item"), &["cable|7\" wide, black|cable"]);

    let paths = table("id,item,y", |row| format!("{row},\"{}\",1", item(row, r"C:\temp\")));
    let data = read_every_way(&paths, &ReadOptions::new());
    assert_mentions(show(&data, "item"), &[r"cable|C:\temp\|cable"]);
    assert_eq!(warnings(&data), "");

    let stated = read_with("a,b\n\"x^\"y\",1\n", &ReadOptions::new().with_escape('^'));
    assert_eq!(show(&stated.unwrap(), "a"), "text: x\"y");
}

#[test]
fn single_quotes_need_the_option_that_the_error_names() {
    let file = table("place,y", |row| format!("'Unit {row}, north',{row}"));
    assert_mentions(read_with(&file, &ReadOptions::new()).unwrap_err(), &["option quote"]);
    let data = read_every_way(&file, &ReadOptions::new().with_quote('\''));
    assert_mentions(show(&data, "place"), &["text: Unit 0, north|Unit 1, north"]);
}

#[test]
fn short_rows_need_the_option_that_the_error_names() {
    let file =
        table("id,y,note", |row| format!("{row},1{}", if row % 4 == 0 { ",late" } else { "" }));
    assert_mentions(read_with(&file, &ReadOptions::new()).unwrap_err(), &["line 3", "pad_rows"]);
    let data = read_every_way(&file, &ReadOptions::new().with_pad_rows(true));
    assert_eq!(show(&data, "note"), "text: late||||late||||late|||");
}

#[test]
fn remarks_around_a_table_are_skipped_with_a_note() {
    let plain = plain();
    for (file, remark) in [
        (format!("# station 4\n# mm, C\n{plain}# end\n"), "# end"),
        (format!("{}(12 rows)\n", plain.replace(',', "|")), "(12 rows)"),
        (format!("```csv\n{plain}```\n"), "```"),
    ] {
        assert_mentions(same_as_plain(&file), &[remark, "skipped"]);
    }
}

#[test]
fn cells_that_start_with_a_hash_are_data() {
    let data = read(table("# of item,colour", |row| format!("#{row},#ff00{row:02}")));
    assert_eq!((data.rows(), warnings(&data)), (12, String::new()));
    assert_eq!(data.frame().names(), ["# of item", "colour"]);
    let cut_short = table("ticket,hours", |row| format!("#{row},1")) + "#12\n";
    assert_mentions(read_with(cut_short, &ReadOptions::new()).unwrap_err(), &["line 14"]);
}

#[test]
fn rows_of_sums_or_means_are_left_out() {
    for footer in ["Total,,72", ",Total,72", "Average,,6", "Total,,72\nMean,,6.0"] {
        let file = format!("{}{footer}\n", plain());
        assert_mentions(same_as_plain(&file), &["left out", "skip_footer"]);
        assert!(read_with(&file, &ReadOptions::new().with_skip_footer(0)).unwrap().rows() > 12);
    }
}

#[test]
fn a_shop_called_total_is_data() {
    let shops = table("shop,area,y", |row| format!("s{row},{},{}", 10 + row, 100 + row));
    let data = read_every_way(&format!("{shops}Total,14,103\n"), &ReadOptions::new());
    assert_eq!((data.rows(), warnings(&data)), (13, String::new()));
    let doubtful = read(format!("{shops}Total,500,9000\n"));
    assert_eq!(doubtful.rows(), 13);
    assert_mentions(warnings(&doubtful), &["read as data", "skip_footer"]);
}

#[test]
fn a_sheet_may_have_a_dated_title_and_a_source_below_its_totals() {
    let data = read(
        "Sales,,\nDate:,2024-01-01,\n,,\nshop,n,y\na,1,10\nb,2,30\nTotal,3,40\n,,\nSource: us,,\n",
    );
    assert_eq!(show(&data, "y"), "integer: 10|30");
    let data = read("shop,y\na,1\nb,2\nSubtotal,3\nc,4\nd,5\nSubtotal,9\nGrand Total,12\n");
    assert_mentions(warnings(&data), &["Grand Total", "subtotals"]);
}
