//! How often a system runs.

use crate::num::{Calendar, Now, Tick};

/// How often a system runs, or how long a bucketed one takes to visit every entity.
///
/// A tick advances the date first, so a monthly system runs as the first of the month begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rate {
    /// As each day begins.
    Daily,
    /// Every seventh day of the match.
    Weekly,
    /// As each month begins. Months differ in length, so buckets cannot use this.
    Monthly,
    /// As each year begins.
    Yearly,
    /// Every so many days of the match.
    Days(u32),
    /// Every so many ticks of the match.
    Ticks(u32),
}

impl Rate {
    /// The ticks between runs, where that is constant and not zero.
    pub(crate) fn period(self, calendar: &Calendar) -> Option<u32> {
        let ticks = match self {
            Self::Daily => calendar.ticks_in(1),
            Self::Weekly => calendar.ticks_in(7),
            Self::Monthly => return None,
            Self::Yearly => calendar.ticks_in(calendar.year_days()),
            Self::Days(days) => calendar.ticks_in(days),
            Self::Ticks(ticks) => ticks,
        };
        Some(ticks).filter(|&ticks| ticks > 0)
    }

    pub(crate) fn is_due(self, now: Now<'_>) -> bool {
        let before = || now.calendar().date(Tick(now.tick() - Tick(1)));
        match self {
            Self::Monthly => now.date() != before() && now.date().day == 1,
            Self::Yearly => now.date().year != before().year,
            _ => {
                self.period(now.calendar()).is_some_and(|ticks| now.tick().0.is_multiple_of(ticks))
            }
        }
    }
}
