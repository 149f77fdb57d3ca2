//! Commands, the only way into a running match: what one is, sequence numbers, and the log.

mod command;
mod orders;
mod queue;
mod registry;
mod stored;

pub use command::{Command, CommandId, Issuer, Named, Refusal};
pub use orders::Orders;
pub(crate) use queue::{CommandQueue, Executed, Order};
pub use queue::{Logged, Outcome};
pub use registry::SubmitError;
pub(crate) use registry::{CommandInfo, CommandSet, Packed};
pub(crate) use stored::{CommandLayouts, StoredOrder};
