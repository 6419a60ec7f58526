//! The flags that overrule what is guessed about a file.

use crate::console::warn;
use crate::settings::{FlagSet, Flags};
use pml::internal::SettingGroup;
use pml::model::internal::Declared;
use pml::model::internal::json::parse_settings;
use pml::{Dataset, ReadOptions, Result};
use std::path::Path;

pub(crate) type Reading = Flags<ReadOptions>;

impl FlagSet for ReadOptions {
    fn groups() -> Vec<SettingGroup> {
        let settings = Self::SPECS.iter().map(|spec| (*spec, spec.help())).collect();
        vec![SettingGroup { heading: "Reading (found from each file if left out)", settings }]
    }
}

impl Reading {
    pub(crate) fn options(&self) -> Result<ReadOptions> {
        parse_settings(&self.to_json(), "the flags for reading")
    }
}

/// Reads a whole table, and passes its warnings on.
pub(crate) fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Dataset> {
    let data = Dataset::read(paths, options)?;
    warn(data.report().warnings());
    Ok(data)
}
