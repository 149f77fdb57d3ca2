//! The hecs world: keys, kinds, relations and factions; what a component is; changes and hashes.

mod bits;
mod changes;
mod column;
mod component;
mod delta;
mod derived;
mod disclosure;
mod due_queue;
mod edits;
mod entities;
mod entity_table;
mod erased;
#[cfg(feature = "testing")]
mod erased_values;
mod escape;
mod extension_caches;
mod faction;
mod fault;
mod field;
#[cfg(feature = "testing")]
mod field_access;
mod field_of;
mod fork;
mod id;
mod levels;
mod marks;
#[cfg(not(target_pointer_width = "64"))]
mod narrow_bits;
mod old_values;
mod outlined;
mod pool;
#[cfg(feature = "testing")]
mod probe;
mod reads;
mod relations;
mod row_index;
mod schema;
mod seen;
mod seen_column;
mod settings;
mod settled;
mod shadow;
mod slots;
mod sorting;
mod status;
mod status_changes;
mod stopwatch;
mod stored;
mod trace;
mod undo;
mod undo_records;
mod workers;

pub(crate) use bits::StateHasher;
pub(crate) use bits::width_of;
pub use bits::{BitReader, BitWriter, DecodeError};
pub(crate) use column::{AnyColumn, Column};
pub(crate) use component::for_each_tuple;
pub use component::{Bundle, Component, Fog, MaybeFaction, OwnerField};
pub use delta::Diffable;
pub use derived::Derived;
pub(crate) use disclosure::{Disclosure, Passing};
pub(crate) use due_queue::DueQueue;
pub use entities::Entities;
pub(crate) use entity_table::{EntityTable, SlotEntry};
pub use entity_table::{Identity, SlotOf};
pub(crate) use erased::{Cell, Erased, Place};
pub(crate) use escape::{Escaped, needs_escape};
pub(crate) use extension_caches::ExtensionCaches;
pub(crate) use faction::ones;
pub use faction::{Faction, FactionSet, Level};
pub use fault::Fault;
pub use field::{
    Blur, Codec, Estimate, Field, Fogged, Inspect, Interpolate, KeepReference, Keyed, KeyedView,
    Lens, Opaque, PerFaction, Quantity, Shape, Span, Vary, VisitKind, object_of_fields,
    read_if_changed, see_optional_into, write_if_changed,
};
pub(crate) use field::{Entries, Observer, object_of};
#[cfg(feature = "testing")]
pub(crate) use field_access::Donor;
pub use field_of::{FieldOf, place_of_field, projection};
pub(crate) use fork::Copier;
pub(crate) use id::FastMap;
pub use id::{Global, Handle, Id, Key, Kind, PublicId, Reference};
pub(crate) use levels::{LevelTable, Levels};
pub(crate) use marks::{ColumnMarks, Marks};
pub(crate) use outlined::Outlined;
pub(crate) use pool::empty_pool;
pub(crate) use reads::{ColumnSet, Reads};
pub use relations::{Owned, Related, Relation};
pub use schema::{BuildError, KindId, Schema};
pub(crate) use schema::{ComponentInfo, KindInfo, RelationInfo, registered};
pub(crate) use seen::{LevelDrop, SeenRows, Source};

pub use pool::Pooled;
pub(crate) use settings::Declaration;
pub use settings::{Setting, SettingError, SettingText, Settings};
pub use settled::{Change, Settled, StateHash, Values};
pub(crate) use shadow::{Chunk, Shadow};
pub(crate) use slots::{Slot, SlotSet, has_bit, lengthen};
pub(crate) use sorting::SharedSort;
pub(crate) use status::MatchStatus;
pub use status::{FactionError, FactionStatus, MatchResult};
pub(crate) use status_changes::reads_status;
pub(crate) use stopwatch::Stopwatch;
pub use stopwatch::{Timing, Work};
pub(crate) use stored::{
    Migrations, RowBatch, RowError, Rows, Section, StoredValues, StoredWorld, Table, TableOfRows,
    Tables, Translation, from_message_pack,
};
pub use stored::{SaveProblem, maybe_hidden};
pub(crate) use trace::{Carrier, Override, SideEffect, Timer, TracedRun};
pub(crate) use undo_records::UndoRecords;
pub(crate) use workers::Workers;
