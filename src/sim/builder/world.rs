//! The builder's methods that declare factions, kinds, components and the first state of the world.

use std::any::TypeId;

use super::{Plugin, SimBuilder, names};
use crate::ecs::{Component, ComponentInfo, Global, Kind, Relation, RelationInfo};
use crate::num::Calendar;
use crate::systems::World;
use crate::visibility::FactionEffectsInView;

/// The world's shape.
impl SimBuilder {
    /// Adds a plugin.
    pub fn plugin(self, plugin: impl Plugin) -> Self {
        plugin.install(self)
    }

    /// Names the factions, in order.
    pub fn factions(mut self, factions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.parts.schema.factions = names(factions);
        self
    }

    /// Replaces the common calendar.
    pub fn calendar(mut self, calendar: Calendar) -> Self {
        self.parts.schema.calendar = calendar;
        self
    }

    /// Registers a kind. Registering one of its components does this too.
    pub fn kind<K: Kind>(mut self) -> Self {
        self.parts.schema.declare_kind::<K>();
        self
    }

    /// Gives a kind one entity for each name, from the start. These are scenario entities: every client has
    /// the list, and knows them by [`PublicId`](crate::PublicId).
    pub fn scenario_entities<K: Kind>(
        mut self,
        entities: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let names = entities.into_iter().map(|name| name.into().into());
        self.parts.schema.declare_kind::<K>().public_names = names.collect();
        self
    }

    /// Gives each faction a scenario entity of kind `K` that stands for it, with the same index.
    /// The faction owns it, and effects on it reach all else that the faction owns.
    pub fn faction_kind<K: Kind>(mut self) -> Self {
        self.parts.schema.kinds.iter_mut().for_each(|kind| kind.stands_for_factions = false);
        self.parts.schema.declare_kind::<K>().stands_for_factions = true;
        self.parts.modifiers.set_faction_kind::<K>();
        self.parts.schema.set_content(FactionEffectsInView::of::<K>());
        self.effects_on::<K>()
    }

    /// Registers a component.
    pub fn component<T: Component>(mut self) -> Self {
        self.add_component(TypeId::of::<T>(), ComponentInfo::of::<T>);
        self.kind::<T::Kind>()
    }

    fn add_component(&mut self, type_id: TypeId, info: fn() -> ComponentInfo) {
        if !self.has_component(type_id) {
            self.parts.schema.components.push(info());
        }
    }

    pub(super) fn has_component(&self, type_id: TypeId) -> bool {
        self.parts.schema.components.iter().any(|info| info.type_id == type_id)
    }

    /// Registers a resource, with its first value.
    pub fn resource<T: Component<Kind = Global>>(mut self, first: T) -> Self {
        self.parts.resources.push(Box::new(|world| _ = world.insert(Global::ID, first)));
        self.component::<T>()
    }

    /// Registers a relation, so that the match keeps an index of it.
    pub fn relation<L: Relation>(mut self) -> Self {
        self.add_relation(TypeId::of::<L>(), RelationInfo::of::<L>);
        self.component::<L::Via>().kind::<L::To>()
    }

    fn add_relation(&mut self, type_id: TypeId, info: fn() -> RelationInfo) {
        if !self.parts.schema.relations.iter().any(|info| info.type_id == type_id) {
            self.parts.schema.relations.push(info());
        }
    }

    /// Adds a function that fills the world before the first step. Clients never run it.
    pub fn set_up(mut self, fill: impl FnOnce(&mut World) + Send + 'static) -> Self {
        self.parts.set_ups.push(Box::new(fill));
        self
    }

    /// Adds a function that is given the world as the [`Sim`](crate::Sim) is dropped, to release or record
    /// something outside it. The last that was added runs first.
    pub fn clean_up(mut self, finish: impl FnOnce(&mut World) + Send + 'static) -> Self {
        self.parts.clean_ups.push(Box::new(finish));
        self
    }
}
