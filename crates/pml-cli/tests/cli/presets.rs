//! What the presets choose, and what the help and the summary say of it.

use crate::support::*;
use serde_json::Value;

fn curve() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "x,year,day,y", 200, |row| {
        let x = noise(row, 0);
        format!("{x},{},{row},{}", 2020 + row / 100, x * x + noise(row, 1) / 2.0)
    });
    desk
}

/// The plain number or boolean that `help` gives as the default under `preset`.
fn stated_default(help: &str, preset: &str) -> Option<Value> {
    let defaults = help.trim().rsplit_once('[')?.1.strip_suffix(']')?.split("; ");
    let mut labelled = defaults.filter_map(|part| part.split_once(": "));
    labelled.find(|(label, _)| [preset, "default"].contains(label))?.1.parse().ok()
}

#[test]
fn the_help_gives_the_defaults_that_each_preset_uses() {
    use pml::model::internal::Declared;
    let desk = curve();
    for (model, settings) in [("gbdt", pml::GbdtSettings::SPECS), ("mlp", pml::MlpSettings::SPECS)]
    {
        for preset in ["auto", "plain"] {
            let flags = format!("--model {model} --preset {preset} --valid t.csv");
            let used = &desk.json(&format!("train t.csv --target y {flags} --out m"))["settings"];
            let stated = settings.iter().filter_map(|spec| {
                Some((spec.name, stated_default(&spec.help(), preset)?, used.get(spec.name)?))
            });
            let stated: Vec<_> = stated.collect();
            assert!(stated.len() >= 2, "{flags}");
            for (name, stated, used) in stated {
                let is_equal =
                    (stated.as_f64(), stated.as_bool()) == (used.as_f64(), used.as_bool());
                assert!(is_equal, "{flags}: {name} is {used}, but the help says {stated}");
            }
        }
    }
    assert_has(&desk.run("train --help").0, "[auto:");
}

#[test]
fn the_summary_says_which_setting_dropped_the_blend() {
    let desk = curve();
    let choices = |flags: &str| {
        desk.json(&format!("train t.csv --target y --out model {flags}"))["choices"].to_string()
    };
    let single = [
        "--rounds=100",
        "--leaves=8",
        "--max-depth=3",
        "--symmetric=false",
        "--random-thresholds=true",
        "--time-budget=1000",
    ];
    for flag in single {
        let found = choices(flag);
        let name = flag[2..].split('=').next().unwrap().replace('-', "_");
        assert_has(&found, &format!("no blend, since {name} was given"));
        assert_has(&found, "100% ");
    }
    for flags in ["--l2 1", "--rounds 100 --preset plain --valid t.csv"] {
        assert!(!choices(flags).contains("no blend"), "{flags}");
    }
}

#[test]
fn a_split_by_time_that_is_far_from_a_fifth_draws_a_warning() {
    let desk = curve();
    for model in ["--rounds 50", "--model mlp --hidden 8 --epochs 10 --members 1"] {
        let train = format!("train t.csv --target y --out model {model} --valid-by-time");
        assert_has(&desk.run(&format!("{train} year")).1, "100 of 200 rows were held out");
        assert!(!desk.run(&format!("{train} day")).1.contains("held out"));
    }
}

#[test]
fn transformers_go_by_name_in_flags_and_in_params() {
    let desk = Desk::new();
    let train = "train penguins.csv --target species --preset plain --rounds 3";
    let flags = r#"--transformers island=one_hot_encoder --transformers body_mass_g={"kind":"imputer","fill":"mean","indicator":true}"#;
    let summary = desk.json(&format!("{train} --out flags {flags}"));
    assert_eq!(summary["encoded_features"], 7 + 2 + 1);
    desk.write(
        "params.json",
        r#"{"transformers": {"island": "one_hot_encoder", "body_mass_g": {"kind": "imputer", "fill": "mean", "indicator": true}}}"#,
    );
    desk.run(&format!("{train} --out params --params params.json"));
    assert_eq!(desk.model_bytes("params"), desk.model_bytes("flags"));
    desk.fails(&format!("{train} --out bad --transformers island=one_hot"), 2, "one_hot_encoder");
}

#[test]
fn only_a_target_encoding_makes_a_warm_start_warn_of_one() {
    let desk = Desk::new();
    desk.table("t.csv", "x:mean,shop,y", 200, |row| {
        format!("{row},s{},{}", row % 20, noise(row, 0))
    });
    for (flags, warns) in [("--drop shop", false), ("--seed 0", true)] {
        desk.run(&format!("train t.csv --target y --preset plain --rounds 2 --out first {flags}"));
        let (_, warnings) =
            desk.run("train t.csv --target y --start first --rounds 2 --out second");
        assert_eq!(warnings.contains("target means"), warns, "{warnings}");
    }
}
