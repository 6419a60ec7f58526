//! A flag for every setting, made from the library's own list so that the two cannot differ.

use clap::{Arg, ArgAction, ArgMatches, Command};
use pml::internal::setting_groups;
use pml::model::internal::{SettingKind, SettingSpec};
use pml::{Error, ErrorKind};
use serde_json::{Map, Value};

pub(crate) fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Setting, message)
}

/// `NAME=VALUE`. The name may hold an `=` itself.
pub(crate) fn pair(text: &str) -> Result<(String, String), String> {
    text.rsplit_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("write it as NAME=VALUE".into())
}

/// The settings that were given as flags, as the JSON object that `--params` would hold.
#[derive(Default)]
pub(crate) struct SettingFlags(Map<String, Value>);

impl SettingFlags {
    pub(crate) fn to_json(&self) -> String {
        Value::from(self.0.clone()).to_string()
    }
}

/// `--time-zone` is among the flags for reading, which every command has.
fn has_own_flag(spec: &SettingSpec) -> bool {
    spec.name != "time_zone"
}

fn flag(spec: &SettingSpec) -> Arg {
    let arg = Arg::new(spec.name).long(spec.name.replace('_', "-"));
    match spec.kind {
        SettingKind::Count => arg.value_name("N").allow_negative_numbers(true).value_parser(count),
        SettingKind::Counts => arg.value_name("N,N").value_parser(counts),
        SettingKind::Number => {
            arg.value_name("X").allow_negative_numbers(true).value_parser(finite)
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

fn count(text: &str) -> Result<Value, String> {
    text.parse::<u64>().map(Value::from).map_err(|_| "give a whole number, 0 or more".into())
}

fn counts(text: &str) -> Result<Value, String> {
    let counts: Result<Value, _> = text.split(',').map(|part| count(part.trim())).collect();
    counts.map_err(|_| "give whole numbers, such as 256,128".into())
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

impl clap::Args for SettingFlags {
    fn augment_args(mut command: Command) -> Command {
        for group in setting_groups() {
            let heading = group.heading;
            for (spec, help) in group.settings.into_iter().filter(|(spec, _)| has_own_flag(spec)) {
                let name = spec.name;
                command = command.arg(flag(&spec).help(help).help_heading(heading));
                if name == "refit" {
                    let help = "Keep the model that was scored on the held-out rows; the same as --refit=false";
                    let no_refit =
                        Arg::new("no_refit").long("no-refit").action(ArgAction::SetTrue).help(help);
                    command = command.arg(no_refit.conflicts_with(name).help_heading(heading));
                }
            }
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let specs =
            setting_groups().into_iter().flat_map(|group| group.settings).map(|(spec, _)| spec);
        for SettingSpec { name, .. } in specs.filter(has_own_flag) {
            for value in matches.get_many::<Value>(name).into_iter().flatten().cloned() {
                match (self.0.entry(name).or_insert(Value::Null), value) {
                    (Value::Array(all), Value::Array(more)) => all.extend(more),
                    (Value::Object(all), Value::Object(more)) => all.extend(more),
                    (first @ Value::Null, value) => *first = value,
                    (first, value) => {
                        let message = format!("{name} cannot be both {first} and {value}");
                        return Err(clap::Error::raw(
                            clap::error::ErrorKind::ArgumentConflict,
                            message,
                        ));
                    }
                }
            }
        }
        if matches.get_flag("no_refit") {
            self.0.insert("refit".into(), false.into());
        }
        Ok(())
    }
}
