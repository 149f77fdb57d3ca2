//! Deterministic strategy simulations in which players know different things.

mod num;

pub use num::{
    Calendar, CalendarError, Date, Decimal, Dice, Fixed, Now, ParseDateError, ParseDecimalError,
    Seed, Tick,
};
