//! Ticks, dates, and the calendar that turns one into the other.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A moment of a match: the number of ticks since it began.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Tick(pub u32);

/// Adds a number of ticks, saturating.
impl Add<u32> for Tick {
    type Output = Self;
    fn add(self, ticks: u32) -> Self {
        Self(self.0.saturating_add(ticks))
    }
}

/// The ticks that have passed since `earlier`; zero if it is in fact later.
impl Sub for Tick {
    type Output = u32;
    fn sub(self, earlier: Self) -> u32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// A day as people write it, `1444.11.11`. A [`Calendar`] says whether it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Date {
    /// The year, which may be zero or negative.
    pub year: i32,
    /// The month, from 1.
    pub month: u8,
    /// The day of the month, from 1.
    pub day: u8,
}

impl Date {
    /// The date with these parts.
    pub const fn new(year: i32, month: u8, day: u8) -> Self {
        Self { year, month, day }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.year, self.month, self.day)
    }
}

/// The text is not a [`Date`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a date; write YEAR.MONTH.DAY, such as 1444.11.11")]
#[non_exhaustive]
pub struct ParseDateError;

impl FromStr for Date {
    type Err = ParseDateError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = || {
            let (year, rest) = text.split_once('.')?;
            let (month, day) = rest.split_once('.')?;
            Some(Self::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?))
        };
        parts().ok_or(ParseDateError)
    }
}

/// Why a [`Calendar`] cannot be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CalendarError {
    /// The first day is not one of the calendar's.
    #[error("the calendar has no day {0}")]
    NoSuchDay(Date),
    /// A unit of time is empty, or there are too many months.
    #[error("a calendar needs 1 to 255 months, each of at least a day of at least a tick")]
    Shape,
}

/// How ticks make days, months and years, and the date of tick zero. There are no leap years.
///
/// ```
/// use fogline::{Calendar, Date, Tick};
///
/// let calendar = Calendar::starting(Date::new(1444, 11, 11))?;
/// assert_eq!(calendar.date(Tick(365)), Date::new(1445, 11, 11));
/// # Ok::<(), fogline::CalendarError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Calendar {
    /// The day of the year on which each month begins, then the length of the year.
    month_starts: Vec<u32>,
    ticks_per_day: u32,
    first_day: i64,
}

/// A start within this many years of zero leaves room for the longest match.
const YEAR_LIMIT: u32 = 1_000_000_000;
const COMMON_MONTHS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

impl Calendar {
    /// The common calendar from `start`: a tick is a day, and a year has 365.
    ///
    /// # Errors
    /// [`CalendarError::NoSuchDay`] if `start` is not a day of the calendar, or its year is beyond
    /// ±1,000,000,000.
    pub fn starting(start: Date) -> Result<Self, CalendarError> {
        Self::new(start, &COMMON_MONTHS, 1)
    }

    /// A calendar from `start` with months of these lengths.
    ///
    /// # Errors
    /// [`CalendarError::Shape`] unless there are 1 to 255 months, each of at least a day, and `ticks_per_day`
    /// is at least 1. [`CalendarError::NoSuchDay`] if `start` is not a day of the calendar, or its year is
    /// beyond ±1,000,000,000.
    pub fn new(start: Date, month_days: &[u8], ticks_per_day: u32) -> Result<Self, CalendarError> {
        if !(1..=255).contains(&month_days.len()) || month_days.contains(&0) || ticks_per_day == 0 {
            return Err(CalendarError::Shape);
        }
        let mut month_starts = vec![0];
        for (month, &days) in month_days.iter().enumerate() {
            month_starts.push(month_starts[month] + u32::from(days));
        }
        let mut calendar = Self { month_starts, ticks_per_day, first_day: 0 };
        let first_day =
            calendar.day_number(start).filter(|_| start.year.unsigned_abs() <= YEAR_LIMIT);
        calendar.first_day = first_day.ok_or(CalendarError::NoSuchDay(start))?;
        Ok(calendar)
    }

    /// The number of ticks in `days` days, saturating.
    pub fn ticks_in(&self, days: u32) -> u32 {
        days.saturating_mul(self.ticks_per_day)
    }

    /// The calendar without its start date: the day on which each month begins, and the ticks in a day.
    pub(crate) fn shape(&self) -> (Vec<u32>, u32) {
        (self.month_starts.clone(), self.ticks_per_day)
    }

    pub(crate) fn months(&self) -> u32 {
        self.month_starts.len() as u32 - 1
    }

    /// The days in a year.
    pub fn year_days(&self) -> u32 {
        self.month_starts[self.month_starts.len() - 1]
    }

    /// The day on which `tick` falls.
    pub fn date(&self, tick: Tick) -> Date {
        let day = self.first_day + i64::from(tick.0 / self.ticks_per_day);
        let year_days = i64::from(self.year_days());
        let year = i32::try_from(day.div_euclid(year_days)).unwrap_or(i32::MAX);
        let day_of_year = day.rem_euclid(year_days) as u32;
        let month = self.month_starts.partition_point(|&start| start <= day_of_year);
        Date::new(year, month as u8, (day_of_year - self.month_starts[month - 1] + 1) as u8)
    }

    /// The first tick of `date`; `None` if there is no such day or no match could reach it.
    pub fn tick(&self, date: Date) -> Option<Tick> {
        let days = u32::try_from(self.day_number(date)? - self.first_day).ok()?;
        days.checked_mul(self.ticks_per_day).map(Tick)
    }

    /// The moment `tick` in this calendar.
    pub fn at(&self, tick: Tick) -> Now<'_> {
        Now { calendar: self, tick }
    }

    fn day_number(&self, date: Date) -> Option<i64> {
        let month = usize::from(date.month);
        let day =
            self.month_starts.get(month.checked_sub(1)?)? + u32::from(date.day.checked_sub(1)?);
        (day < *self.month_starts.get(month)?)
            .then(|| i64::from(date.year) * i64::from(self.year_days()) + i64::from(day))
    }
}

/// The common calendar, from the first day of the year 1.
impl Default for Calendar {
    fn default() -> Self {
        Self::starting(Date::new(1, 1, 1)).expect("every year has a first day")
    }
}

/// The present moment. As a system's parameter it is the tick being simulated.
#[derive(Clone, Copy, Debug)]
pub struct Now<'a> {
    calendar: &'a Calendar,
    tick: Tick,
}

impl<'a> Now<'a> {
    /// The present tick.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// Today.
    pub fn date(&self) -> Date {
        self.calendar.date(self.tick)
    }

    /// The tick that is `days` days from now.
    pub fn in_days(&self, days: u32) -> Tick {
        self.tick + self.calendar.ticks_in(days)
    }

    /// The whole days that have passed since `earlier`.
    pub fn days_since(&self, earlier: Tick) -> u32 {
        (self.tick - earlier) / self.calendar.ticks_per_day
    }

    /// The match's calendar.
    pub fn calendar(&self) -> &'a Calendar {
        self.calendar
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_ticks_are_inverse() {
        let calendar = Calendar::starting(Date::new(-2, 12, 30)).unwrap();
        for tick in (0..2_000).map(Tick) {
            assert_eq!(calendar.tick(calendar.date(tick)), Some(tick));
        }
        assert_eq!(calendar.date(Tick(2)), Date::new(-1, 1, 1));
        assert_eq!(calendar.tick(Date::new(-2, 12, 29)), None);
    }

    #[test]
    fn days_that_do_not_exist_are_refused() {
        for text in ["2024.2.29", "1.13.1", "1.0.1", "1.1.0", "2147483647.12.31"] {
            let date = text.parse().unwrap();
            assert_eq!(Calendar::starting(date), Err(CalendarError::NoSuchDay(date)));
        }
        for text in ["1500.x.2", "1.2", "1.2.3.4", ""] {
            assert_eq!(text.parse::<Date>(), Err(ParseDateError));
        }
    }

    #[test]
    fn a_game_can_have_its_own_months_and_hours() {
        let calendar = Calendar::new(Date::new(2200, 1, 1), &[30; 12], 24).unwrap();
        assert_eq!(calendar.date(Tick(23)), Date::new(2200, 1, 1));
        assert_eq!(calendar.date(Tick(24 * 360)), Date::new(2201, 1, 1));
        assert_eq!(calendar.at(Tick(5)).in_days(2), Tick(53));
        assert_eq!(Calendar::new(Date::new(1, 1, 1), &[], 1), Err(CalendarError::Shape));
    }
}
