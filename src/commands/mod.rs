//! Commands, the only way to change a running match: the trait, sequence numbers, prediction and the log.

mod command;
mod orders;
mod prediction;
mod queue;
mod registry;
mod steering;
mod stored;

pub use command::{Command, CommandId, Issuer, MatchRefusal, Named, Refusal};
pub use orders::Orders;
pub use prediction::Prediction;
pub(crate) use prediction::{PROVISIONAL_SEQUENCES, Touched, creating_sequence};
pub(crate) use queue::{CommandQueue, Executed, Order};
pub use queue::{Logged, Outcome};
pub use registry::SubmitError;
pub(crate) use registry::{CommandInfo, CommandSet, Packed};
pub(crate) use steering::SteeringInfo;
pub use steering::{Pose, Steer, SteerRefusal, Steering};
pub(crate) use stored::{CommandLayouts, StoredOrder};
