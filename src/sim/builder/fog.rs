//! The builder's methods that set knowledge levels, sight, forgetting and send priorities.

use std::any::TypeId;

use super::{Plugin, SimBuilder, names};
use crate::ecs::{Handle, Kind, Level, Settled};
use crate::visibility::radius::{RadiusSight, Space};
use crate::visibility::{
    ForgetRule, Known, Lapses, Memory, Priority, Sight, SightSystem, entity_rule,
};

impl<S: Space> Plugin for RadiusSight<S> {
    fn install(self, mut builder: SimBuilder) -> SimBuilder {
        self.kinds.iter().for_each(|declare| declare(&mut builder.parts.schema));
        builder.add_sight("radius", self.into_system())
    }
}

/// Fog.
impl SimBuilder {
    /// Names two to seven knowledge levels, lowest first, in place of `public`, `detected`, `seen`,
    /// `ally` and `owner`. The last is the level of an entity's owner.
    pub fn levels(mut self, levels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.parts.schema.levels = names(levels);
        self
    }

    /// Lets every faction know every entity of a kind at `level` at least.
    pub fn known_to_all<K: Kind>(mut self, level: Level) -> Self {
        self.parts.schema.declare_kind::<K>().floor = level;
        self
    }

    /// Adds a sight system; see [`Sight`]. It runs whenever the world has changed, so it should
    /// depend on components and content, and not on the date.
    pub fn sight(
        self,
        system: impl Fn(&Settled<'_>, &mut Sight<'_>) + Send + Sync + 'static,
    ) -> Self {
        let name = std::any::type_name_of_val(&system);
        self.add_sight(name, SightSystem::new(move |(), world, sight| system(world, sight)))
    }

    /// Adds a sight system that keeps state between its runs, such as an index of who stands where.
    ///
    /// The state is a cache, and is never saved. It starts from its default in a new or loaded match, where every value
    /// counts as changed, and a rollback is a change like any other. So grants must follow from the present world
    /// alone, which [`Sim::check_caches`](crate::Sim::check_caches) tests.
    ///
    /// ```
    /// # use std::collections::BTreeSet;
    /// # use fogline::{Component, Id, Kind, Level, Settled, Sight, Sim};
    /// # #[derive(Kind)] struct Tower;
    /// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// # #[component(Tower)]
    /// # struct Beacon;
    /// /// Everyone sees the beacons once three are lit.
    /// fn beacons(lit: &mut BTreeSet<Id<Tower>>, world: &Settled, sight: &mut Sight) {
    ///     for change in world.values::<Beacon>().changes() {
    ///         sight.of(change.id);
    ///         if change.after.is_some() { lit.insert(change.id) } else { lit.remove(&change.id) };
    ///     }
    ///     let watchers = world.factions().filter(|_| lit.len() >= 3).collect();
    ///     lit.iter().for_each(|&tower| _ = sight.of(tower).grant_all(Level::SEEN, &watchers));
    /// }
    /// Sim::builder().component::<Beacon>().sight_with_state(beacons).build()?;
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn sight_with_state<S: Clone + Default + Send + Sync + 'static>(
        self,
        system: impl Fn(&mut S, &Settled<'_>, &mut Sight<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.add_sight(std::any::type_name_of_val(&system), SightSystem::new(system))
    }

    fn add_sight(mut self, name: &'static str, system: SightSystem) -> Self {
        self.parts.disclosures.sight_names.push(name);
        self.parts.sight.push(system);
        self
    }

    /// Sets when a memory of an entity of kind `K` is forgotten, which is otherwise never. The rule
    /// is asked of every memory after each tick. An entity that is forgotten and then seen gets a new handle.
    pub fn forget<K: Kind>(
        mut self,
        rule: impl Fn(&Known<'_, K>) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.add_forget_rule(TypeId::of::<K>(), ForgetRule::Asked(entity_rule(rule)));
        self.kind::<K>()
    }

    /// Not generic, so that a game does not compile the rule's destructor.
    #[inline(never)]
    fn add_forget_rule(&mut self, kind: TypeId, rule: ForgetRule) {
        self.parts.forgetting.push((kind, rule));
    }

    /// Forgets a memory of an entity of kind `K` once it is more than `days` old, or the faction knows the
    /// memory's `place` at `level`, or knows of no such place.
    ///
    /// It takes the place of a [`forget`](Self::forget) rule, and costs only as much as changes in a tick.
    ///
    /// ```
    /// # use fogline::{Component, Kind, Level, PublicId, Sim};
    /// # #[derive(Kind)] struct Ship;
    /// # #[derive(Kind)] struct Sea;
    /// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// # #[component(Ship)]
    /// # #[know(seen, remember)]
    /// # struct Course { sea: PublicId<Sea> }
    /// Sim::builder()
    ///     .component::<Course>()
    ///     .forget_after::<Ship, Sea>(90, Level::SEEN, |ship| Some(ship.get::<Course>()?.sea.into()))
    ///     .build()?;
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn forget_after<K: Kind, Place: Kind>(
        mut self,
        days: u32,
        level: Level,
        place: impl Fn(&Memory<'_, K>) -> Option<Handle<Place>> + Send + Sync + 'static,
    ) -> Self {
        let place = entity_rule(move |known| Some(place(&known.memory()?)?.0));
        let lapses = Lapses::new((days, level), TypeId::of::<Place>(), place);
        self.add_forget_rule(TypeId::of::<K>(), ForgetRule::Lapsing(lapses));
        self.kind::<K>().kind::<Place>()
    }

    /// Sets how soon changes to entities of kind `K` are sent.
    pub fn priority<K: Kind>(
        mut self,
        rule: impl Fn(&Known<'_, K>) -> Priority + Send + Sync + 'static,
    ) -> Self {
        self.parts.priorities.push((TypeId::of::<K>(), entity_rule(move |it| it.watching(&rule))));
        self.kind::<K>()
    }
}
