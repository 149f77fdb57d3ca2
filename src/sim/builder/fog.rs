//! The builder's methods that set knowledge levels, sight, forgetting and send priorities.

use std::any::TypeId;

use super::{SimBuilder, names};
use crate::ecs::{Kind, Level, Settled};
use crate::visibility::{Known, Priority, Sight, entity_rule};

/// Fog.
impl SimBuilder {
    /// Names two to seven knowledge levels, lowest first, in place of `public`, `detected`, `seen`,
    /// `ally` and `owner`. The last is the level of an entity's owner.
    pub fn levels(mut self, levels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.schema.levels = names(levels);
        self
    }

    /// Lets every faction know every entity of a kind at `level` at least.
    pub fn known_to_all<K: Kind>(mut self, level: Level) -> Self {
        self.schema.declare_kind::<K>().floor = level;
        self
    }

    /// Adds a sight system; see [`Sight`]. It runs whenever the world has changed, so it should
    /// depend on components and content, and not on the date.
    pub fn sight(
        mut self,
        system: impl Fn(&Settled<'_>, &mut Sight<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.disclosures.sight_names.push(std::any::type_name_of_val(&system));
        self.sight.push(Box::new(system));
        self
    }

    /// Sets when a memory of an entity of kind `K` is forgotten, which is otherwise never. The rule
    /// is asked after each tick. An entity that is forgotten and then seen gets a new handle.
    pub fn forget<K: Kind>(
        mut self,
        rule: impl Fn(&Known<'_, K>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.forgetting.push((TypeId::of::<K>(), entity_rule(rule)));
        self.kind::<K>()
    }

    /// Sets how soon changes to entities of kind `K` are sent.
    pub fn priority<K: Kind>(
        mut self,
        rule: impl Fn(&Known<'_, K>) -> Priority + Send + Sync + 'static,
    ) -> Self {
        self.priorities.push((TypeId::of::<K>(), entity_rule(rule)));
        self.kind::<K>()
    }
}
