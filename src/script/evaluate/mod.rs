//! The evaluators of bytecode: a stack machine for one entity, columns for all entities at once, a batch
//! evaluator for many views at once, and the runner of effects.

mod batch;
mod bearers;
mod clauses;
mod columns;
mod dependencies;
mod effects;
mod explain;
mod kept;
mod lists;
mod machine;
mod masks;
mod memo;
mod values;
mod writes;

pub(super) use batch::{Answers, BatchBuffers, BatchEvaluator};
pub use columns::Columns;
pub(super) use columns::Prefilter;
pub(super) use effects::{Halt, Run};
pub use explain::Verdict;
pub(super) use kept::KeptAnswers;
pub(super) use machine::Machine;
pub(super) use masks::{indexes, retain};
use memo::Memo;
pub(super) use values::Frame;
