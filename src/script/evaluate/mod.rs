//! Running bytecode: a stack machine for one entity, columns for all at once, a panel for many
//! views at once, and effects.

mod columns;
mod dependence;
mod effects;
mod explain;
mod machine;
mod masks;
mod memo;
mod panel;
mod values;
mod writes;

pub use columns::Columns;
pub(super) use columns::Thinning;
pub(super) use effects::{Halt, Run};
pub use explain::Verdict;
pub(super) use machine::Machine;
pub(super) use masks::{indexes, retain};
use memo::Memo;
pub(super) use panel::{Answers, Panel, PanelRoom};
