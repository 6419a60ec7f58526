//! A flag for every setting, made from the library's own list so that the two cannot differ.

use clap::{Arg, ArgAction, ArgMatches, Command};
use pml::internal::setting_help;
use pml::model::internal::Declared;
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
fn has_own_flag((name, ..): &(&str, &str, &str)) -> bool {
    *name != "time_zone"
}

fn flag(name: &'static str, rust_type: &str, help: &str) -> Arg {
    let arg = Arg::new(name).long(name.replace('_', "-")).help(help.trim().to_owned());
    let numeric = |arg: Arg| arg.allow_negative_numbers(true);
    match rust_type {
        "usize" | "u64" => {
            numeric(arg).value_name("N").value_parser(|text: &str| match text.parse::<u64>() {
                Ok(count) => Ok(Value::from(count)),
                Err(_) => Err("give a whole number, 0 or more"),
            })
        }
        "f64" => numeric(arg).value_name("X").value_parser(finite),
        "bool" => arg
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(|text: &str| text.parse::<bool>().map(Value::from)),
        "Vec<String>" => arg
            .value_name("COL")
            .action(ArgAction::Append)
            .value_parser(|text: &str| Ok::<_, String>(Value::from([text]))),
        "Vec<usize>" => arg.value_name("N,N").value_parser(|text: &str| {
            let counts = text.split(',').map(|count| count.trim().parse::<u64>());
            counts.collect::<Result<Value, _>>().map_err(|_| "give whole numbers, such as 256,128")
        }),
        _ if name == "checkpoint" => {
            arg.value_name("DIR").value_parser(|text: &str| Ok::<_, String>(Value::from(text)))
        }
        "ClassWeights" => arg
            .value_name("LABEL=X")
            .allow_hyphen_values(true)
            .action(ArgAction::Append)
            .value_parser(|text: &str| match text {
                "balanced" => Ok(Value::from(text)),
                _ => pair(text)
                    .and_then(|(label, weight)| Ok(Value::from_iter([(label, finite(&weight)?)]))),
            }),
        _ if rust_type.starts_with("BTreeMap") => arg
            .value_name("COL=VALUE")
            .action(ArgAction::Append)
            .value_parser(|text: &str| pair(text).map(|entry| Value::from_iter([entry]))),
        _ => numeric(arg)
            .value_name("NAME")
            .value_parser(|text: &str| Ok::<_, String>(Value::from(text))),
    }
}

/// `help`, followed by what the setting means for networks if that is something else.
fn for_both_models(name: &str, help: &str) -> String {
    match pml::MlpSettings::HELP.iter().find(|other| other.0 == name && other.2 != help) {
        Some((.., for_networks)) => format!("{help}. With --model mlp:{for_networks}"),
        None => help.into(),
    }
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
        for (heading, group) in setting_help() {
            for (name, rust_type, help) in group.into_iter().filter(has_own_flag) {
                command = command
                    .arg(flag(name, rust_type, &for_both_models(name, help)).help_heading(heading));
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
        for (name, ..) in
            setting_help().into_iter().flat_map(|(_, group)| group).filter(has_own_flag)
        {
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
