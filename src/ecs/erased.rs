//! Components and events whose types the caller cannot name, as traces hold them.

use std::any::Any;
use std::sync::Arc;

/// A component or an event of any type.
pub(crate) type Erased = Arc<dyn Any + Send + Sync>;

/// An entity's component; `None` if it has none.
pub(crate) type Cell = Option<Erased>;

/// A part of a component that can differ between two worlds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    /// Whether the entity has the component.
    Presence,
    /// The field with this index.
    Field(usize),
}
