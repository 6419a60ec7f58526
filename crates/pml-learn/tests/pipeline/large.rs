//! Large tables: one pipeline, whether they are held, streamed or shared among ranks.

use pml::frame::{CsvWriter, ParquetWriter};
use pml::model::internal::ThreadRank;
use pml::model::{Control, Monitor, Progress};
use pml::tensor::Rng;
use pml::{Dataset, ErrorKind, EvalOptions, Pipeline, PipelineTrainer, ReadOptions, Result, Value};
use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::path::{Path, PathBuf};

/// With this many columns, a table is large from 65,537 rows on.
const FILLERS: usize = 119;
const ROWS: usize = 68_000;

/// Its late rows bring a fraction, a word among numbers, a new level and a class of one row.
fn table() -> String {
    let mut rng = Rng::new(3);
    let fillers: String = (0..FILLERS).map(|at| format!("f{at},")).collect();
    let mut text = format!("day,shop,kind,size,late,note,w,amount,class,{fillers}\n");
    for row in 0..ROWS {
        let (shop, kind, size) = (rng.below(3000), rng.below(4), rng.below(100));
        let amount = (shop % 7) as f64 + size as f64 / 20.0 + row as f64 / 2e4 + rng.normal();
        let is_odd = row == ROWS - 77;
        let day = format!("{}/{}/2024", 28 - row * 336 / ROWS % 28, 1 + row * 12 / ROWS);
        let kind = if is_odd { "rare".into() } else { format!("k{kind}") };
        let late = if row < 60_000 { row % 9 } else { 0 }.to_string() + ["", ".5"][row / 60_000];
        let note = if is_odd { "unknown".into() } else { (row % 50).to_string() };
        let class = if is_odd { "lone" } else { ["low", "high"][usize::from(amount > 8.0)] };
        let amount = if row % 1000 == 999 { String::new() } else { format!("{amount:.2}") };
        write!(
            text,
            "{day},\"s,{shop}\",{kind},{size},{late},{note},{},{amount},{class},",
            1 + row % 3
        )
        .unwrap();
        text += &"0,".repeat(FILLERS);
        text.push('\n');
    }
    text
}

fn write(folder: &Path, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), contents).unwrap();
    folder.join(name)
}

fn options() -> ReadOptions {
    ReadOptions::new().with_batch_bytes(1_500_000)
}

fn trainer(target: &str, settings: &str) -> PipelineTrainer {
    let trainer = PipelineTrainer::new(target).with_json(r#"{"rounds": 6, "learning_rate": 0.6}"#);
    trainer.unwrap().with_json(settings).unwrap()
}

fn on_ranks(size: usize, trainer: &PipelineTrainer, path: &Path) -> Vec<Result<Pipeline>> {
    ThreadRank::run(size, |rank| {
        let trainer =
            trainer.clone().with_collective(rank).with_json(r#"{"memory_limit": "8GB"}"#)?;
        trainer.fit_table(trainer.read(&[path], &options())?)
    })
}

fn bytes(pipeline: &Pipeline) -> Vec<Vec<u8>> {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("model");
    pipeline.save(&folder).unwrap();
    let entries =
        [folder.join("estimator"), folder].map(|folder| std::fs::read_dir(folder).unwrap());
    let mut files: Vec<PathBuf> =
        entries.into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files.iter().filter(|path| path.is_file()).map(|path| std::fs::read(path).unwrap()).collect()
}

#[test]
fn held_streamed_and_shared_tables_give_the_same_bytes() {
    let scratch = tempfile::tempdir().unwrap();
    let path = write(scratch.path(), "t.csv", table());
    let data = Dataset::from_csv(&path).unwrap();
    for (size, target, settings) in [
        (1, "class", r#"{"drop": ["amount"], "weight": "w", "class_weight": {"high": 2}}"#),
        (
            3,
            "amount",
            r#"{"drop": ["class"], "drop_missing_target": true, "valid_by_time": "day"}"#,
        ),
        (2, "size", r#"{"valid_by_group": "shop", "refit": false, "objective": "absolute"}"#),
    ] {
        let trainer = trainer(target, settings);
        let held = trainer.fit(&data).unwrap();
        assert!(held.summary().choices().iter().any(|line| line.contains("a sample of")));
        for streamed in on_ranks(size, &trainer, &path) {
            assert!(bytes(&streamed.unwrap()) == bytes(&held), "{settings}");
        }
    }
}

#[test]
fn parts_of_any_length_give_the_same_bytes() {
    let frame = Dataset::from_bytes(table(), &ReadOptions::new()).unwrap().into_frame();
    let trainer = trainer("class", r#"{"drop": ["amount"], "preset": "plain", "rounds": 2}"#);
    // Of the four ranks, one has no rows, and one has too few to reach the start of a chunk.
    for ends in [[0, 20_000, 20_000, 20_500, ROWS], [0, 40, 40, 90, 300]] {
        let held = trainer.fit(&frame.head(ends[4]).into()).unwrap();
        let shared = ThreadRank::run(4, |rank| {
            let own = frame.slice(ends[rank.rank()]..ends[rank.rank() + 1]);
            let as_integers = own.head(7).cast("late", pml::frame::ColumnType::Integer)?;
            trainer.clone().with_collective(rank).fit_parts(&[as_integers, own.slice(7..ROWS)])
        });
        assert!(shared.into_iter().all(|own| bytes(&own.unwrap()) == bytes(&held)), "{ends:?}");
    }
    let unlike = [frame.head(9), frame.head(9).drop(&["day"]).unwrap()];
    assert!(trainer.fit_parts(&unlike).unwrap_err().message().contains("different columns"));
}

#[test]
fn a_folder_of_unlike_files_is_shared_too() {
    let scratch = tempfile::tempdir().unwrap();
    let data = Dataset::from_bytes(table(), &ReadOptions::new()).unwrap();
    let frame = data.frame().cast("note", pml::frame::ColumnType::Text).unwrap();
    let mut parquet = ParquetWriter::new(Vec::new());
    parquet.write(&frame.slice(0..50_000)).unwrap();
    write(scratch.path(), "a.parquet", parquet.finish().unwrap());
    for (name, rows) in [("b.csv", 50_000..50_000), ("c.csv", 50_000..ROWS)] {
        let mut csv = CsvWriter::new(Vec::new());
        csv.write(&frame.slice(rows)).unwrap();
        write(scratch.path(), name, csv.finish().unwrap());
    }
    let trainer = trainer("size", r#"{"preset": "plain"}"#);
    let held = trainer.fit_owned(Dataset::from_csv(scratch.path()).unwrap()).unwrap();
    assert!(bytes(&on_ranks(3, &trainer, scratch.path()).remove(2).unwrap()) == bytes(&held));
}

#[test]
fn rare_cells_and_levels_outside_the_sample_are_learnt_and_no_target_leaks() {
    let data = Dataset::from_bytes(table(), &ReadOptions::new()).unwrap();
    let pipeline = trainer("class", r#"{"drop": ["amount"]}"#).fit(&data).unwrap();
    assert_eq!((pipeline.summary().rows(), pipeline.classes().unwrap().count()), (ROWS, 3));
    let predictions = pipeline.predict(&data).unwrap();
    assert!(predictions.tolerated().iter().all(|found| found.column() == "note"));

    let preprocessor = pipeline.preprocessor();
    let count = preprocessor.features().iter().position(|own| own.name() == "shop:count").unwrap();
    let features = preprocessor.transform(&data.slice(0..1)).unwrap();
    let shops: Vec<Value<'_>> = data.column("shop").unwrap().values().collect();
    let expected = shops.iter().filter(|&shop| *shop == shops[0]).count() as f32;
    assert_eq!(features.samples().columns()[count].to_vec::<f32>().unwrap(), [expected]);

    // A shop says nothing of the size, unless its mean were to hold the row's own.
    let others = r#"{"drop": ["amount", "class"], "rounds": 30, "patience": 30}"#;
    let summary = trainer("size", others).fit(&data).unwrap().summary().clone();
    let validation = summary.validation().unwrap();
    let rmse = |scores: &pml::Evaluation| scores.score(pml::Metric::Rmse).unwrap();
    assert!((rmse(validation.scores()) / rmse(validation.constant_guess()) - 1.0).abs() < 0.02);
}

#[test]
fn copies_of_a_row_stay_on_one_side() {
    let mut rng = Rng::new(5);
    let row =
        |_| format!("{},{},{}{}\n", rng.below(250), rng.below(250), "0,".repeat(126), rng.normal());
    let rows: Vec<String> = (0..700).map(row).collect();
    let header: String = (0..128).map(|at| format!("x{at},")).collect();
    let text = format!("{header}y\n{}", rows.concat().repeat(95));
    let data = Dataset::from_bytes(text, &ReadOptions::new()).unwrap();
    let pipeline = trainer("y", r#"{"rounds": 20, "leaves": 255}"#).fit(&data).unwrap();
    let scores = pipeline.summary().validation().unwrap().scores();
    assert!(scores.score(pml::Metric::Rmse).unwrap() > 0.8);
}

#[test]
fn a_fault_on_one_rank_is_the_error_of_all_with_its_row() {
    let scratch = tempfile::tempdir().unwrap();
    let text = table();
    let with_line = |at: usize, line: &str| {
        let mut lines: Vec<&str> = text.lines().collect();
        lines[at] = line;
        lines.join("\n")
    };
    let negative = text.lines().nth(1).unwrap().replace(",0,0,1,", ",0,0,-1,");
    let faults = BTreeMap::from([
        ("line 50001", (with_line(50_000, "1,2"), "size")),
        ("row 60000", (with_line(60_000, &negative), "size")),
        ("row 1000", (text.clone(), "amount")),
    ]);
    for (place, (text, target)) in faults {
        let path = write(scratch.path(), "t.csv", text);
        let trainer = trainer(target, r#"{"weight": "w"}"#);
        let expected = Dataset::from_csv(&path).and_then(|data| trainer.fit(&data)).unwrap_err();
        assert!(expected.to_string().contains(&format!("t.csv, {place}")), "{expected}");
        for result in on_ranks(2, &trainer, &path) {
            assert_eq!(result.unwrap_err().to_string(), expected.to_string());
        }
    }
}

#[test]
fn the_ranks_shares_of_predictions_follow_each_other() {
    let scratch = tempfile::tempdir().unwrap();
    // Cells with line breaks leave no sure place to start from, and a blank line is no row.
    for note in ["plain", "\"two\nlines\""] {
        let rows: String = (0..30_000)
            .map(|row| format!("{row},{note},{}\n{}", row % 7, ["", "\n"][row % 2]))
            .collect();
        let path = write(scratch.path(), "t.csv", format!("id,note,y\n{rows}"));
        let pipeline = trainer("y", "{}").fit(&Dataset::from_csv(&path).unwrap()).unwrap();
        let options = ReadOptions::new().with_batch_bytes(9000).with_keep(["id"]);
        let shares = ThreadRank::run(3, |rank| {
            let frames = pipeline.predict_share(&[&path], &options, rank).unwrap();
            Vec::from_iter(
                frames.flat_map(|frame| frame.unwrap().columns()[0].to_numbers().unwrap()),
            )
        });
        assert!(shares.iter().all(|ids| ids.len() == 10_000));
        assert!(shares.concat().into_iter().eq((0..30_000).map(f64::from)));
    }
}

#[test]
fn files_are_evaluated_in_batches_as_a_table_is_whole() {
    let path = "../../data/penguins.csv";
    let data = Dataset::from_csv(path).unwrap();
    let pipeline = trainer("body_mass_g", r#"{"drop_missing_target": true}"#).fit(&data).unwrap();
    let pipeline = pipeline.with_interval(0.8).unwrap();
    let options = EvalOptions::new().with_by("year").with_weight("year");
    let evaluate = |options: &EvalOptions| {
        pipeline.evaluate_files(&[path], &ReadOptions::new().with_batch_bytes(900), options)
    };
    let refusal = evaluate(&options).unwrap_err().to_string();
    assert_eq!(refusal, pipeline.evaluate_with(&data, &options).unwrap_err().to_string());
    assert!(refusal.contains("row 4") && refusal.contains("2 of 344"), "{refusal}");

    let options = options.with_drop_missing_target(true);
    let [streamed, held] = [evaluate(&options), pipeline.evaluate_with(&data, &options)]
        .map(|report| report.map(|own| format!("{:?}", (own.figures(), own.segments()))).unwrap());
    assert!(streamed.contains("coverage") && streamed.contains("2009"));
    assert_eq!(streamed, held);
}

#[test]
fn a_broken_run_resumes_on_other_ranks_to_the_same_bytes() {
    let scratch = tempfile::tempdir().unwrap();
    let data = Dataset::from_bytes(table(), &ReadOptions::new()).unwrap();
    let unbroken = trainer("class", r#"{"drop": ["amount"]}"#);
    let folder = scratch.path().join("log");
    let logged = unbroken.clone().with_json(&format!(r#"{{"checkpoint": {folder:?}}}"#)).unwrap();
    let stop = |progress: &Progress<'_>| match (progress.stage(), progress.done()) {
        ("training on all rows", 3) => Control::Cancel,
        _ => Control::Continue,
    };
    assert!(logged.clone().with_monitor(Monitor::new(stop)).fit(&data).is_err());
    let logs =
        || Vec::from_iter(std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    let shortest = logs().into_iter().min_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let before = std::fs::read(&shortest).unwrap();
    std::fs::write(&shortest, &before[..before.len() - 9]).unwrap();

    let resuming = logged.with_json(r#"{"resume": true}"#).unwrap();
    let resumed =
        ThreadRank::run(2, |rank| resuming.clone().with_collective(rank).fit(&data).unwrap());
    assert!(bytes(&resumed[1]) == bytes(&unbroken.fit(&data).unwrap()));
    let after = std::fs::read(&shortest).unwrap();
    assert!(logs().len() == 2 && after.starts_with(&before) && after.len() > before.len());
}

#[test]
fn a_checkpoint_is_replayed_only_for_its_own_rows() {
    let scratch = tempfile::tempdir().unwrap();
    let data = Dataset::from_csv("../../data/penguins.csv").unwrap();
    let fit = |data: &Dataset, settings: &str| {
        let trainer = trainer("species", r#"{"vector_leaves": true}"#).with_json(settings);
        bytes(&trainer.unwrap().fit(data).unwrap())
    };
    let resuming = format!(r#"{{"checkpoint": {:?}, "resume": true}}"#, scratch.path());
    for data in [&data, &data, &data.shuffled(1).unwrap()] {
        assert!(fit(data, &resuming) == fit(data, "{}"));
    }
    for log in std::fs::read_dir(scratch.path()).unwrap().map(|entry| entry.unwrap().path()) {
        let first_round = std::fs::read_to_string(&log).unwrap().lines().next().unwrap().to_owned();
        std::fs::write(log, format!("{first_round}\n{first_round}\n")).unwrap();
    }
    assert!(fit(&data, &resuming) == fit(&data, "{}"));
    // Three trials and a refit, for each of two tables.
    assert_eq!(std::fs::read_dir(scratch.path()).unwrap().count(), 8);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let data = Dataset::from_csv("../../data/penguins.csv").unwrap();
    let error = |settings| {
        PipelineTrainer::new("species").with_json(settings).unwrap().fit(&data).unwrap_err()
    };
    for (settings, kind, expected) in [
        (r#"{"memory_limit": "lots"}"#, ErrorKind::Setting, "a size such as 500MB"),
        (r#"{"memory_limit": "5MB"}"#, ErrorKind::Limit, "needs at least 201 MB"),
        (
            r#"{"memory_limit": "1GB", "preset": "best"}"#,
            ErrorKind::Setting,
            "the preset best needs",
        ),
    ] {
        let error = error(settings);
        assert!(error.kind() == kind && error.message().contains(expected), "{error}");
    }
}
