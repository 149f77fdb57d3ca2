//! The three answers of a condition.

use fogline_macros::Field;
use serde::{Deserialize, Serialize};

/// Whether a condition holds. On the world it is yes or no; on a view it may be unknown.
///
/// The order is no < unknown < yes, so the least of two is their *and*, and the greatest their *or*.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Truth {
    /// The condition does not hold.
    No,
    /// The condition depends on something hidden, or took more steps than a condition may.
    Unknown,
    /// The condition holds.
    Yes,
}

impl std::ops::Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        match self {
            Self::No => Self::Yes,
            Self::Unknown => Self::Unknown,
            Self::Yes => Self::No,
        }
    }
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

impl From<Option<bool>> for Truth {
    #[inline]
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, Self::from)
    }
}

impl std::fmt::Display for Truth {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::No => "no",
            Self::Unknown => "unknown",
            Self::Yes => "yes",
        })
    }
}
