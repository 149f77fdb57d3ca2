//! Modifiers: numbers that active effects raise and lower, cached in fixed-size arrays.

mod arrays;
mod cache;
mod effects;
mod explain;
mod label;
mod registry;

pub(crate) use arrays::Definition;
use arrays::Layout;
pub use arrays::{Modified, Modifier, Modifiers};
pub(crate) use cache::{AnyModifierCache, Expiries};
pub(crate) use effects::{Active, EffectKey, Effects};
pub use effects::{Effect, EffectError};
pub(crate) use explain::Totals;
pub use explain::{Contribution, Explanation, Scope};
pub(crate) use label::Label;
pub use registry::{EffectTemplate, Operation};
pub(crate) use registry::{Entry, ModifierSetup, Templates};
