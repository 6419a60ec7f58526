//! Single rows, which must score as a table does.

use crate::preprocessing::orders;
use crate::{assert_mentions, comparable, fit, read, read_with, row_of};
use pml_frame::{DataFrame, FitOptions, ReadOptions, Recipe, Role, RowScratch, Value};
use serde::Serialize;
use serde_json::json;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: both methods pass their arguments on to the system allocator unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn each_row_equals_its_batch_and_allocates_nothing() {
    let data = read(orders(300));
    for recipe in [Recipe::Trees, Recipe::Network] {
        let fitted =
            fit(&data.slice(0..200), &FitOptions::new().with_recipe(recipe)).into_preprocessor();
        let batch = fitted.transform(&data).unwrap();
        let mut scratch = RowScratch::new();
        // The first pass meets the unseen levels, which take room to quote.
        for (step, row) in (0..data.rows()).chain(0..data.rows()).enumerate() {
            let cells = data
                .frame()
                .columns()
                .iter()
                .map(|column| (column.name(), column.get(row).unwrap()));
            let cells = cells.collect::<BTreeMap<&str, Value<'_>>>();
            let before = ALLOCATIONS.get();
            let features = fitted.transform_row(&cells, &mut scratch).unwrap();
            let may_allocate = step == 0 || (200..data.rows()).contains(&step);
            assert!(may_allocate || ALLOCATIONS.get() == before);
            assert_eq!(comparable(features.iter().copied()), row_of(batch.samples(), row));
        }
    }
}

#[derive(Serialize)]
struct Sale {
    store: f64,
    price: f32,
    paid: bool,
    day: &'static str,
    coupon: Option<u8>,
}

#[test]
fn one_record_scores_the_same_from_every_source() {
    let train = read(
        "store,price,paid,day,coupon,y\n3,9.5,false,2024-01-01,1,0\n7,2.5,true,2024-02-01,,1\n",
    );
    let fitted =
        fit(&train, &FitOptions::new().with_role("store", Role::Category)).into_preprocessor();
    let options = fitted.read_options(&ReadOptions::new());
    let from_file = |file: &[u8]| {
        row_of(fitted.transform(&read_with(file, &options).unwrap()).unwrap().samples(), 0)
    };
    let expected = from_file(b"day;store;price;paid;coupon\n31.01.2024;7;1.234,1;TRUE;\n");
    assert_eq!(expected[..3], [Some(1.0), Some(1234.1_f32.into()), Some(1.0)]);

    let sale = Sale { store: 7.0, price: 1234.1, paid: true, day: "2024-01-31", coupon: None };
    let strings = json!({"store": "7", "price": " 1234.1", "paid": "1", "day": "2024-01-31", "coupon": "", "extra": [1]});
    let mut scratch = RowScratch::new();
    assert_eq!(comparable(fitted.transform_row(&sale, &mut scratch).unwrap().to_vec()), expected);
    assert_eq!(
        comparable(fitted.transform_row(&strings, &mut scratch).unwrap().to_vec()),
        expected
    );
    let frame = DataFrame::from_rows([&sale]).unwrap();
    assert_eq!(row_of(fitted.transform(&frame.clone().into()).unwrap().samples(), 0), expected);
    #[cfg(feature = "parquet")]
    assert_eq!(from_file(&crate::parquet::written(&frame)), expected);
}

#[test]
fn bad_rows_are_errors_and_odd_ones_are_counted() {
    let fitted = fit(&read("x,plan,y\n1,pro,1\n"), &FitOptions::new()).into_preprocessor();
    let mut scratch = RowScratch::new();
    for (row, parts) in [
        (json!({"x": 1}), ["\"plan\"", "lacks"]),
        (json!({"x": "1,5", "plan": "pro"}), ["\"x\"", "not a number"]),
        (json!({"x": [1], "plan": "pro"}), ["\"x\"", "nested"]),
        (json!([1, "pro"]), ["struct", "map"]),
    ] {
        assert_mentions(fitted.transform_row(&row, &mut scratch).unwrap_err(), &parts);
    }
    let odd = json!({"x": null, "plan": "team"});
    fitted.transform_row(&odd, &mut scratch).unwrap();
    let counts: Vec<_> =
        scratch.tolerated(&fitted).iter().map(|t| (t.new_gaps(), t.unseen())).collect();
    assert_eq!(counts, [(1, 0), (0, 1)]);
    assert_mentions(
        fitted.with_strict(true).transform_row(&odd, &mut scratch).unwrap_err(),
        &["\"team\""],
    );
}
