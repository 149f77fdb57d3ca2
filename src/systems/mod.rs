//! Plain functions as systems: their parameters, the schedule, buckets, timers and the event bus.

mod access;
mod deferred;
mod events;
mod function;
mod params;
mod query;
mod rate;
mod row;
mod schedule;
mod world;
mod written;

pub use access::Access;
pub(crate) use access::Need;
pub use deferred::Deferred;
pub use events::Event;
pub(crate) use events::{EventBus, EventInfo, StoredTimers};
pub use function::{IntoSystem, System};
pub use params::{Content, Derivations, Events, Res, ResMut, Rolls, SystemParam};
pub use query::{Query, QueryData};
pub use rate::Rate;
pub use row::Row;
pub(crate) use schedule::{Schedule, Trigger};
pub use world::World;
