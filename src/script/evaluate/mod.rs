//! Running bytecode: a stack machine for one entity, columns for all at once, and effects.

mod columns;
mod effects;
mod explain;
mod machine;
mod memo;
mod values;
mod writes;

pub use columns::Columns;
pub(super) use columns::{indexes, retain};
pub(super) use effects::{Halt, Run};
pub use explain::Verdict;
pub(super) use machine::Machine;
pub(super) use memo::Memo;
