//! A flag for every setting, made from the library's own list so that the two cannot differ.

use clap::{Arg, ArgAction, ArgMatches, Command};
use pml::internal::{SettingGroup, setting_groups};
use pml::model::internal::{SettingKind, SettingSpec};
use pml::{Error, ErrorKind, PipelineTrainer};
use serde_json::{Map, Value};
use std::marker::PhantomData;

pub(crate) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Setting, message)
}

/// `NAME=VALUE`. The name may hold an `=` itself.
fn pair(text: &str) -> Result<(String, String), String> {
    text.rsplit_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE".into())
}

/// Switches that also have a flag `--no-NAME`.
const NEGATABLE: [&str; 3] = ["refit", "header", "quoting"];

/// Settings that each get a flag.
pub(crate) trait FlagSet {
    fn groups() -> Vec<SettingGroup>;
}

impl FlagSet for PipelineTrainer {
    fn groups() -> Vec<SettingGroup> {
        let mut groups = setting_groups();
        // `--time-zone` is among the flags for reading, which every command has.
        for group in &mut groups {
            group.settings.retain(|(spec, _)| spec.name != "time_zone");
        }
        groups
    }
}

/// The settings of `Set` that were given as flags, as a JSON object.
pub(crate) struct Flags<Set> {
    given: Map<String, Value>,
    set: PhantomData<Set>,
}

impl<Set> Flags<Set> {
    pub(crate) fn to_json(&self) -> String {
        Value::from(self.given.clone()).to_string()
    }

    /// Joins `value` to what earlier uses of the same flag gave.
    fn add(&mut self, name: &str, value: Value) -> Result<(), clap::Error> {
        match (self.given.entry(name).or_insert(Value::Null), value) {
            (Value::Array(all), Value::Array(more)) => all.extend(more),
            (Value::Object(all), Value::Object(more)) => all.extend(more),
            (first @ Value::Null, value) => *first = value,
            (first, value) => {
                let message = format!("{name} cannot be both {first} and {value}");
                return Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message));
            }
        }
        Ok(())
    }
}

fn flag(spec: &SettingSpec) -> Arg {
    let arg = Arg::new(spec.name).long(spec.name.replace('_', "-"));
    let arg = match spec.name {
        "types" => arg.visible_alias("type"),
        // An offset such as -05:00.
        "time_zone" => arg.allow_hyphen_values(true),
        _ => arg,
    };
    match spec.kind {
        SettingKind::Character => arg.value_name("CHAR").value_parser(character),
        SettingKind::Words => arg
            .value_name("WORD,...")
            .action(ArgAction::Append)
            .value_parser(|text: &str| Ok::<_, String>(Value::from_iter(text.split(',')))),
        SettingKind::Count => arg.value_name("N").allow_negative_numbers(true).value_parser(count),
        SettingKind::Counts => arg.value_name("N,N").value_parser(counts),
        SettingKind::Number => {
            arg.value_name("X").allow_negative_numbers(true).value_parser(finite)
        }
        SettingKind::Numbers => {
            arg.value_name("X[,X]").allow_negative_numbers(true).value_parser(numbers)
        }
        SettingKind::Switch => arg
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(|text: &str| text.parse::<bool>().map(Value::from)),
        SettingKind::Name => arg.value_name("NAME").allow_negative_numbers(true).value_parser(name),
        SettingKind::Folder => arg.value_name("DIR").value_parser(name),
        SettingKind::Columns => arg
            .value_name("COL")
            .action(ArgAction::Append)
            .value_parser(|text: &str| name(text).map(|name| Value::from([name]))),
        SettingKind::NameByColumn => arg
            .value_name("COL=VALUE")
            .action(ArgAction::Append)
            .value_parser(|text: &str| pair(text).map(|entry| Value::from_iter([entry]))),
        SettingKind::JsonByColumn => {
            arg.value_name("COL=VALUE").action(ArgAction::Append).value_parser(json_by_column)
        }
        SettingKind::NumberByLabel => arg
            .value_name("LABEL=X")
            .allow_hyphen_values(true)
            .action(ArgAction::Append)
            .value_parser(number_by_label),
    }
}

fn name(text: &str) -> Result<Value, String> {
    Ok(text.into())
}

fn character(text: &str) -> Result<Value, String> {
    match text {
        "tab" | "\\t" => name("\t"),
        _ if text.chars().count() == 1 => name(text),
        _ => Err("give one character, or tab".into()),
    }
}

fn count(text: &str) -> Result<Value, String> {
    text.parse::<u64>().map(Value::from).map_err(|_| "give a whole number, 0 or more".into())
}

fn counts(text: &str) -> Result<Value, String> {
    let counts: Result<Value, _> = text.split(',').map(|part| count(part.trim())).collect();
    counts.map_err(|_| "give whole numbers, such as 256,128".into())
}

fn numbers(text: &str) -> Result<Value, String> {
    match text.contains(',') {
        true => text.split(',').map(|part| finite(part.trim())).collect(),
        false => finite(text),
    }
}

fn json_by_column(text: &str) -> Result<Value, String> {
    let (column, value) = pair(text)?;
    let value = match value.starts_with(['{', '[']) {
        true => value.parse().map_err(|cause| format!("the value is not JSON: {cause}"))?,
        false => Value::from(value),
    };
    Ok(Value::from_iter([(column, value)]))
}

fn number_by_label(text: &str) -> Result<Value, String> {
    if text == "balanced" {
        return name(text);
    }
    let (label, weight) = pair(text)?;
    Ok(Value::from_iter([(label, finite(&weight)?)]))
}

fn finite(text: &str) -> Result<Value, String> {
    text.parse::<f64>()
        .ok()
        .filter(|number| number.is_finite())
        .map(Value::from)
        .ok_or("give a finite number".into())
}

impl<Set: FlagSet> clap::Args for Flags<Set> {
    fn augment_args(mut command: Command) -> Command {
        for SettingGroup { heading, settings } in Set::groups() {
            for (spec, help) in settings {
                let name = spec.name;
                command = command.arg(flag(&spec).help(help).help_heading(heading));
                if NEGATABLE.contains(&name) {
                    let negation = Arg::new(format!("no_{name}"))
                        .long(format!("no-{name}"))
                        .action(ArgAction::SetTrue)
                        .conflicts_with(name)
                        .help(format!("The same as --{name}=false"));
                    command = command.arg(negation.help_heading(heading));
                }
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<Set: FlagSet> clap::FromArgMatches for Flags<Set> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self { given: Map::new(), set: PhantomData };
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for (SettingSpec { name, .. }, _) in
            Set::groups().into_iter().flat_map(|group| group.settings)
        {
            for value in matches.get_many::<Value>(name).into_iter().flatten() {
                self.add(name, value.clone())?;
            }
            if NEGATABLE.contains(&name) && matches.get_flag(&format!("no_{name}")) {
                self.add(name, false.into())?;
            }
        }
        Ok(())
    }
}
