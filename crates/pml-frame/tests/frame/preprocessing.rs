//! Roles, recipes, and scoring with what training learnt.

use crate::{assert_mentions, feature, fit, read, read_with, reload, row_of, rows_of};
use pml_frame::internal::with_chunk_bytes;
use pml_frame::{
    Classes, Column, Dataset, FitOptions, ImportedColumn, Precision, Preprocessor, ReadOptions,
    Recipe, Role,
};
use pml_model::DynStateful;
use pml_tensor::{Rng, threads};

pub(crate) fn orders(rows: usize) -> String {
    let mut rng = Rng::new(1);
    let row = |row: usize| {
        let amount = rng.normal() * 50.0;
        let plan = ["basic", "pro", ""][rng.below(3)];
        let shop = rng.below(12);
        let post = rng.below(rows / 3);
        let day = 1 + rng.below(28);
        let stamp = 1_700_000_000 + row;
        let note = format!("item {} came {} days late", rng.below(500), rng.below(30));
        format!(
            "{row},u{row}x,{amount},{plan},s{shop},P{post},2024-03-{day:02},{stamp},{note},{}\n",
            rng.below(3)
        )
    };
    format!(
        "order_id,token,amount,plan,shop,post,day,stamp,note,y\n{}",
        (0..rows).map(row).collect::<String>()
    )
}

#[test]
fn each_column_gets_a_role_and_its_features() {
    let fitted = fit(&read(orders(9000)), &FitOptions::new().with_role("note", Role::Ignored));
    let preprocessor = fitted.preprocessor();
    let roles: Vec<_> = preprocessor.schema().iter().map(|field| field.role().name()).collect();
    assert_eq!(
        roles.join(" "),
        "ignored ignored number category category category date number ignored"
    );
    let features =
        preprocessor.features().iter().map(|f| format!("{}/{}", f.name(), f.category_count()));
    let features = features.collect::<Vec<_>>().join(" ").replace("/0", "");
    let expected = "amount plan/2 shop/12 shop:mean shop:count post:mean post:count \
                    day day:year day:month day:day day:weekday day:day_of_year stamp";
    assert_eq!(features, expected);
    assert_eq!(preprocessor.schema()[preprocessor.features()[6].field()].name(), "post");
    assert_mentions(&fitted.notes()[0], &["order_id", "ignored", "option role"]);

    let without_ids = "amount,plan,shop,post,day,stamp\n1,pro,s1,P1,2024-03-01,5\n";
    assert!(
        preprocessor
            .transform(
                &read_with(without_ids, &preprocessor.read_options(&ReadOptions::new())).unwrap()
            )
            .is_ok()
    );
    assert_eq!(
        fit(&read(orders(200)), &FitOptions::new()).preprocessor().schema()[8].role(),
        Role::Text
    );
}

#[test]
fn columns_bind_by_name_and_categories_by_value() {
    let fitted = fit(&read("age,colour,y\n30,blue,1\n40,red,2\n50,grün,3\n"), &FitOptions::new())
        .into_preprocessor();
    let score =
        |csv: &str| fitted.transform(&read_with(csv, &fitted.read_options(&ReadOptions::new()))?);
    assert_eq!(
        rows_of(score("COLOUR,id,age\nred,7,41.5\n").unwrap().samples()),
        [[Some(41.5), Some(2.0)]]
    );
    assert_mentions(score("colour,agee\nred,1\n").unwrap_err(), &["no column \"age\"", "\"agee\""]);
    assert_mentions(
        score("colour,age\nred,1\nred,old\n").unwrap_err(),
        &["row 2", "\"old\" is not a number"],
    );

    let found = score("age,colour\n0,gru\u{308}n\n,teal\n1,teal\n").unwrap();
    assert_eq!(rows_of(found.samples()), [[Some(0.0), Some(1.0)], [None, None], [Some(1.0), None]]);
    let counts: Vec<_> =
        found.tolerated().iter().map(|t| (t.column(), t.new_gaps(), t.unseen())).collect();
    assert_eq!(counts, [("age", 1, 0), ("colour", 0, 2)]);
    let strict = reload(&fitted.clone().with_strict(true));
    assert_mentions(
        strict.transform(&read("age,colour\n1,red\n2,teal\n")).unwrap_err(),
        &["row 2", "\"teal\""],
    );
}

#[test]
fn scoring_reads_with_the_types_date_order_and_null_words_of_training() {
    let options = ReadOptions::new().with_null_words(["unknown"]);
    let train =
        read_with("code,day,n,y\n042,23/05/2024,1,1\n42,24/05/2024,2,1\n", &options).unwrap();
    let fitted = reload(fit(&train, &FitOptions::new()).preprocessor());
    let data =
        read_with("code,day,n\n42,04/05/2024,unknown\n", &fitted.read_options(&ReadOptions::new()))
            .unwrap();
    let row = row_of(fitted.transform(&data).unwrap().samples(), 0);
    assert_eq!((row[0], row[3], row[7]), (Some(1.0), Some(5.0), None));
}

#[test]
fn large_numbers_keep_their_digits_or_cause_a_warning() {
    let data = read("t,x,big,y\n1700000000,0.1,9007199254740993,0\n1700000030,inf,1,1\n");
    let fitted = fit(&data, &FitOptions::new());
    let precisions: Vec<_> =
        reload(fitted.preprocessor()).schema().iter().map(|field| field.precision()).collect();
    assert_eq!(precisions, [Precision::F64, Precision::F32, Precision::F64]);
    assert_eq!(feature(fitted.samples(), 0), [1_700_000_000.0, 1_700_000_030.0]);
    assert_eq!(feature(fitted.samples(), 1), [f64::from(0.1_f32), f64::INFINITY]);
    assert_mentions(&fitted.warnings()[0], &["\"big\"", "rounded"]);
}

#[test]
fn the_network_recipe_gives_small_finite_numbers_and_whole_codes() {
    let fitted = fit(&read(orders(300)), &FitOptions::new().with_recipe(Recipe::Network));
    let odd = read(
        "amount,plan,shop,post,day,stamp,note\ninf,team,,P0,,1e300,\n,,s1,new,9999-12-31,0,hi\n",
    );
    let scored = reload(fitted.preprocessor()).transform(&odd).unwrap();
    assert_eq!(scored.tolerated()[0].clipped(), 1);
    for samples in [fitted.samples(), scored.samples()] {
        for (at, &count) in samples.category_counts().iter().enumerate() {
            let fits = |x: &f64| {
                if count > 0 { x.fract() == 0.0 && *x < count as f64 } else { x.abs() <= 3.0 }
            };
            assert!(
                feature(samples, at).iter().all(fits),
                "{:?}",
                fitted.preprocessor().features()[at]
            );
        }
    }
}

#[test]
fn the_thread_count_changes_nothing() {
    let csv = orders(9000);
    let run = |count| {
        let work = || {
            let data = read_with(&csv, &with_chunk_bytes(ReadOptions::new(), 20_000)).unwrap();
            let target = Classes::fit(&data, "y").unwrap().encode(&data, "y").unwrap();
            let features = ["amount", "plan", "shop", "post", "day", "stamp", "token", "order_id"];
            rows_of(
                Preprocessor::fit(&data, &features, &target, &FitOptions::new()).unwrap().samples(),
            )
        };
        threads::with_count(count, work).unwrap()
    };
    assert!(run(1) == run(2) && run(1) == run(5));
}

#[test]
fn an_imported_model_keeps_its_codes_and_precision() {
    let columns = [
        ImportedColumn::number("x", Precision::F64),
        ImportedColumn::category("store", Column::integers("", [9, 7])),
    ];
    let imported = reload(&Preprocessor::imported(&columns).unwrap());
    let found = imported.transform(&read("store,x\n7.0,0.1\n8,\n")).unwrap();
    assert_eq!(rows_of(found.samples()), [[Some(0.1), Some(1.0)], [None, None]]);
    assert!(
        Preprocessor::imported(&[ImportedColumn::category("c", Column::integers("", [1, 1]))])
            .is_err()
    );
}

#[test]
fn impossible_fits_are_errors() {
    let data = read("a,y\nx,1\n").with_label("y").unwrap();
    let fit = |features: &[&str], options| {
        Preprocessor::fit(&data, features, &data.regression_target("y").unwrap(), &options)
            .unwrap_err()
    };
    assert_mentions(fit(&["a", "y"], FitOptions::new()), &["label"]);
    assert_mentions(
        fit(&["a"], FitOptions::new().with_role("a", Role::Ignored)),
        &["no column is left"],
    );
    assert_mentions(fit(&["a"], FitOptions::new().with_role("b", Role::Text)), &["role", "\"b\""]);
    assert_mentions(
        fit(&["a"], FitOptions::new().with_role("a", Role::Number)),
        &["row 1", "not a number"],
    );
}

#[test]
fn a_shortened_tensor_fails_the_load() {
    let state = fit(&read(orders(200)), &FitOptions::new()).preprocessor().to_state().unwrap();
    let mut tried = 0;
    for (child, part) in &state.children {
        for (key, tensor) in &part.tensors {
            let mut damaged = state.clone();
            let shorter = tensor.slice(0, 0..tensor.len() - 1).unwrap();
            damaged.children.get_mut(child).unwrap().tensors.insert(key.clone(), shorter);
            assert!(
                damaged.load::<Preprocessor>(&pml_model::Registry::new()).is_err(),
                "{child} {key}"
            );
            tried += 1;
        }
    }
    assert!(tried > 15);
}

#[test]
fn the_raw_penguins_need_no_option() {
    fn shareable<T: Send + Sync>(_: &T) {}
    let data =
        Dataset::from_csv(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/penguins-raw.csv"))
            .unwrap();
    let data = data.with_label("Species").unwrap();
    let classes = Classes::fit(&data, "Species").unwrap();
    let fitted = Preprocessor::fit(
        &data,
        &data.feature_names(),
        &classes.encode(&data, "Species").unwrap(),
        &FitOptions::new(),
    );
    assert_eq!(
        (classes.count(), fitted.as_ref().unwrap().samples().rows(), data.report().warnings()),
        (3, 344, &[][..])
    );
    shareable(&(data, classes, fitted));
}
