//! What front ends know about a setting.

use super::Range;

/// A struct that [`settings!`](crate::settings) declared.
pub trait Declared {
    /// Its settings.
    const SPECS: &'static [SettingSpec];

    /// The names of the settings that were given.
    fn given(&self) -> Vec<&'static str>;
}

/// The form of a setting's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    /// A whole number, 0 or more.
    Count,
    /// A list of those.
    Counts,
    /// A finite number.
    Number,
    /// One such number, or a list of them.
    Numbers,
    /// True or false.
    Switch,
    /// Text, or one of a fixed set of names.
    Name,
    /// One character.
    Character,
    /// A list of words.
    Words,
    /// A path.
    Folder,
    /// A list of column names.
    Columns,
    /// A name for each of some columns.
    NameByColumn,
    /// A name, a JSON object or a list of those for each of some columns.
    JsonByColumn,
    /// A number for each of some labels, or a name in place of all.
    NumberByLabel,
}

/// One setting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SettingSpec {
    /// Its key in JSON and, with `-` for `_`, its flag.
    pub name: &'static str,
    /// The form of its value.
    pub kind: SettingKind,
    /// What it does.
    pub summary: &'static str,
    /// What it is when left out, in words.
    pub default: Option<&'static str>,
    /// What the preset `auto` takes, where that is not the default.
    pub auto: Option<&'static str>,
    /// The values that it allows.
    pub range: Option<Range>,
}

impl SettingSpec {
    /// A setting without a default or a range.
    pub const fn new(name: &'static str, kind: SettingKind, summary: &'static str) -> Self {
        Self { name, kind, summary, default: None, auto: None, range: None }
    }

    /// The summary, the range and the defaults, on one line.
    pub fn help(&self) -> String {
        let mut help = self.summary.trim().to_owned();
        if let Some(range) = self.range {
            help += &format!(" ({range})");
        }
        let default = self.default.map(|text| text.strip_suffix(".0").unwrap_or(text));
        match (self.auto, default) {
            (Some(auto), Some(plain)) => format!("{help} [auto: {auto}; plain: {plain}]"),
            (Some(auto), None) => format!("{help} [auto: {auto}]"),
            (None, Some(default)) => format!("{help} [default: {default}]"),
            (None, None) => help,
        }
    }
}
