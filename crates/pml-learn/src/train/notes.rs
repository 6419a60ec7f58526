//! Telling the user where a setting made the preset `auto` depart from its usual course.

use super::hold_out::HOLD_OUT;
use super::{PipelineTrainer, Preset, Summary};

/// Each of these makes `auto` train one booster instead of a blend.
const SINGLE_BOOSTER_SETTINGS: [&str; 6] =
    ["rounds", "leaves", "max_depth", "symmetric", "random_thresholds", "time_budget"];

impl PipelineTrainer {
    pub(super) fn add_notes(&self, summary: &mut Summary) {
        let is_auto = self.settings.preset() != Some(Preset::Plain) && self.start.is_none();
        let Some(validation) = summary.validation().filter(|_| is_auto) else { return };
        let warning = self.uneven_time_split(validation.scores().rows(), summary.rows);
        summary.warnings.extend(warning);
        summary.choices.extend(self.dropped_blend());
    }

    fn dropped_blend(&self) -> Option<String> {
        let given = self.given_for_trees();
        let name = given.iter().find(|name| SINGLE_BOOSTER_SETTINGS.contains(&name.as_str()))?;
        Some(format!(
            "one booster and no blend, since {name} was given; leaving it out is often more accurate"
        ))
    }

    /// Rows of one time stay together, so a coarse column can miss the share by far.
    fn uneven_time_split(&self, held_out: usize, rows: usize) -> Option<String> {
        let column = self.settings.valid_by_time()?;
        let wanted = HOLD_OUT * rows as f64;
        ((held_out as f64 - wanted).abs() > (wanted / 2.0).max(1.0)).then(|| {
            format!(
                "{held_out} of {rows} rows were held out, not a fifth, since rows with the same \
                 {column:?} stay together; give valid_by_time a finer column, such as a date"
            )
        })
    }
}
