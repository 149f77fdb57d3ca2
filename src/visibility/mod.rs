//! Sight, each faction's knowledge, and the read-only view of it.

mod contacts;
mod copy;
mod filters;
mod forgetting;
mod knowledge;
mod known;
mod lapses;
mod lookup;
mod modifiers;
mod paged_map;
mod reports;
mod sharing;
mod sight;
mod snapshot;
mod state;
mod stored;
mod undo;
mod view;

pub(crate) use copy::{EntityRecord, KindCopy, ViewCopy};
pub use filters::{Below, Filter, Interpolated, Predicted, Replicated, Stage};
pub(crate) use filters::{Chain, Chains, ErasedFilter, FilterContext, Filters};
pub(crate) use knowledge::{Knowledge, KnowledgeChange};
pub(crate) use known::{EntityRule, PriorityRule, entity_rule};
pub use known::{Known, Memory, Priority};
pub(crate) use lapses::{ForgetRule, Lapses};
pub(crate) use lookup::Lookup;
pub(crate) use modifiers::FactionEffectsInView;
pub(crate) use reports::{ReportLapses, end_reports};
pub(crate) use sharing::SharedSight;
pub(crate) use sight::SightSystem;
pub use sight::{Grants, Sight};
pub(crate) use snapshot::KnowledgeSnapshot;
pub(crate) use state::KnowledgeState;
pub(crate) use stored::StoredKnowledge;
pub use view::View;
pub(crate) use view::{Entry, Origin};
