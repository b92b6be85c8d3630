//! `--from` and `--to`: the stretch of a run that a command looks at.

use anyhow::{Context, ensure};
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use jvmpulse_core::event::Start;
use jvmpulse_core::units::{Span, Uptime};
use std::ops::RangeInclusive;
use std::str::FromStr;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Window {
    /// Start here: an uptime (11s, 1m30s), a time of day (09:30:11) or a date and time (2027-01-02T09:30:11Z)
    #[arg(long, value_name = "TIME")]
    pub from: Option<Moment>,
    /// End here, in the same forms. A time without an offset is in this machine's time zone
    #[arg(long, value_name = "TIME")]
    pub to: Option<Moment>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Uptime(Uptime),
    Wall(Timestamp),
    TimeOfDay(civil::Time),
}

impl FromStr for Moment {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let implied_unit = if text.contains(char::is_alphabetic) { "" } else { "s" };
        if let Ok(span) = format!("{text}{implied_unit}").parse::<Span>() {
            return Ok(Self::Uptime(Uptime(span.0)));
        }
        // The report prints a time in this form.
        let text = &text.replace(" UTC", "Z");
        let local = || text.parse::<civil::DateTime>().and_then(|time| TimeZone::system().to_timestamp(time));
        let wall = text.parse().or_else(|_| local()).map(Self::Wall);
        wall.or_else(|_| text.parse().map(Self::TimeOfDay)).map_err(|_| {
            "expected an uptime such as 11s, a time of day such as 09:30:11, or 2027-01-02T09:30:11Z".into()
        })
    }
}

impl Moment {
    /// Nanoseconds of uptime, negative before the run began. A time of day is its first from `not_before` on.
    fn nanos(self, start: &Start, not_before: i128) -> anyhow::Result<i128> {
        let zero = || {
            let time = start.time.context("this log has no wall-clock time; give an uptime such as 11s")?;
            anyhow::Ok(time.0.as_nanosecond())
        };
        match self {
            Self::Uptime(uptime) => Ok(uptime.0.into()),
            Self::Wall(time) => Ok(time.as_nanosecond() - zero()?),
            Self::TimeOfDay(time) => {
                let earliest = Timestamp::from_nanosecond(zero()? + not_before)?.to_zoned(TimeZone::system());
                let same_day = earliest.with().time(time).build()?;
                let next = if same_day < earliest { same_day.tomorrow()? } else { same_day };
                Ok(next.timestamp().as_nanosecond() - zero()?)
            }
        }
    }
}

/// A time of day this shortly before a run's start, or a `--to` this shortly before `--from`, is not meant
/// for the next day.
const SHORTLY: i128 = 3_600_000_000_000;

impl Window {
    /// The window on the clock of the run that `start` opens. It is empty if it ends before that run began.
    pub fn resolve(&self, start: &Start) -> anyhow::Result<RangeInclusive<Uptime>> {
        let from = self.from.map(|from| from.nanos(start, -SHORTLY)).transpose()?;
        let to = self.to.map(|to| to.nanos(start, from.unwrap_or(0) - SHORTLY)).transpose()?;
        ensure!(from.zip(to).is_none_or(|(from, to)| from <= to), "--from is later than --to");
        let uptime = |nanos: i128| Uptime(nanos.clamp(0, u64::MAX.into()) as u64);
        Ok(match to {
            Some(..0) => Uptime(1)..=Uptime(0),
            _ => uptime(from.unwrap_or(0))..=uptime(to.unwrap_or(i128::MAX)),
        })
    }
}
