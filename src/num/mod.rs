//! Fixed-point numbers, dice and the calendar: arithmetic that is the same on every machine.

mod calendar;
mod decimal;
mod dice;
mod fixed_point;

pub use calendar::{Calendar, CalendarError, Date, Now, ParseDateError, Tick};
pub use decimal::{Decimal, ParseDecimalError};
pub use dice::{Dice, Seed};
pub(crate) use dice::{name_hash, scramble};
pub use fixed_point::Fixed;

/// Derives `+=`, `-=`, `*=` and `/=` from the plain operators.
macro_rules! assign_operators {
    ($number:ty) => {
        assign_operators!($number: AddAssign add_assign +, SubAssign sub_assign -,
            MulAssign mul_assign *, DivAssign div_assign /);
    };
    ($number:ty: $($trait:ident $method:ident $operator:tt),*) => {$(
        impl std::ops::$trait for $number {
            #[inline]
            fn $method(&mut self, other: Self) {
                *self = *self $operator other;
            }
        }
    )*};
}
assign_operators!(Decimal);
assign_operators!(Fixed);
