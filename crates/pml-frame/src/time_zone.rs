//! Time zones by name.

use crate::{Error, Result};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;

/// A time zone with the name under which it was given.
#[derive(Clone, Debug)]
pub(crate) struct Zone {
    pub(crate) name: String,
    rules: TimeZone,
}

/// A zone of the IANA database, such as `Europe/Berlin`, or a fixed offset such as `+02:00`.
pub(crate) fn by_name(name: &str) -> Result<Zone> {
    let must_be = "a name such as Europe/Berlin or UTC, or an offset such as +02:00";
    match DateTimeParser::new().parse_time_zone(name.trim()) {
        Ok(rules) => Ok(Zone { name: name.into(), rules }),
        Err(_) => Err(Error::setting("time_zone", format_args!("{name:?}"), must_be)),
    }
}

impl Zone {
    /// The seconds by which its clocks are ahead of UTC, `micros` after 1970.
    pub(crate) fn offset_at(&self, micros: i64) -> i32 {
        let moment = Timestamp::from_microsecond(micros).unwrap_or(Timestamp::UNIX_EPOCH);
        self.rules.to_offset(moment).seconds()
    }

    /// The same, when its clocks show the time that is `micros` after 1970.
    pub(crate) fn offset_at_local(&self, micros: i64) -> i32 {
        let moment = crate::calendar::civil(micros).map(|local| self.rules.to_timestamp(local));
        match moment {
            Some(Ok(moment)) => ((micros - moment.as_microsecond()) / 1_000_000) as i32,
            _ => self.offset_at(micros),
        }
    }
}
