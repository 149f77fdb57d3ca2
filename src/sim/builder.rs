//! Putting a game together.

use std::any::TypeId;
use std::sync::Arc;

use super::content::ContentSetup;
use super::extension::PendingExtensions;
use super::ruleset::Ai;
use super::{Disclosures, GameSource, Ruleset, Sim};
use crate::commands::{Command, CommandInfo, CommandSet, Orders};
use crate::commands::{Steer, Steering, SteeringInfo};
use crate::ecs::{BuildError, Component, ComponentInfo, Entities, Global, Kind, Level, Relation};
use crate::ecs::{Migrations, RelationInfo, Schema, Settled};
use crate::modifiers::ModifierSetup;
use crate::modifiers::{AnyModifierCache, EffectTemplate, Effects, Expiries, Modified, Modifier};
use crate::num::{Calendar, Seed};
use crate::systems::{Event, EventBus, EventInfo, IntoSystem, Rate, Schedule, System, Trigger};
use crate::systems::{Workers, World};
use crate::visibility::{EntityRule, FactionEffectsInView, Knowledge, Known, Priority, Sight};
use crate::visibility::{ErasedFilter, Filter, Filters};
use crate::visibility::{ReportLapses, SharedSight, SightSystem, View, end_reports, entity_rule};

/// A part of a game that registers itself. Any `fn(SimBuilder) -> SimBuilder` is one.
pub trait Plugin {
    /// Registers the plugin's components, systems and commands.
    fn install(self, builder: SimBuilder) -> SimBuilder;
}

impl<F: FnOnce(SimBuilder) -> SimBuilder> Plugin for F {
    fn install(self, builder: SimBuilder) -> SimBuilder {
        self(builder)
    }
}

pub(super) type SetUp = Box<dyn FnOnce(&mut World) + Send>;

/// Collects a game's parts. Mistakes are reported by [`build`](Self::build).
///
/// Registering a type twice is harmless, so plugins need not know of each other. Order matters
/// only among set-up functions, and among systems that conflict.
#[must_use]
#[derive(Default)]
pub struct SimBuilder {
    pub(crate) schema: Schema,
    commands: Vec<(TypeId, CommandInfo)>,
    events: Vec<EventInfo>,
    systems: Vec<(Trigger, System)>,
    sight: Vec<SightSystem>,
    pub(super) disclosures: Disclosures,
    forgetting: Vec<(TypeId, EntityRule<bool>)>,
    priorities: Vec<(TypeId, EntityRule<Priority>)>,
    filters: Vec<ErasedFilter>,
    modifiers: ModifierSetup,
    caches: Vec<Box<dyn AnyModifierCache>>,
    resources: Vec<SetUp>,
    set_ups: Vec<SetUp>,
    clean_ups: Vec<SetUp>,
    pub(crate) extensions: PendingExtensions,
    ai: Option<Ai>,
    pub(super) content: ContentSetup,
    seed: Option<Seed>,
    threads: Option<usize>,
    pub(super) source: Option<GameSource>,
    pub(super) migrations: Migrations,
    pub(super) upgrades: Vec<SetUp>,
    pub(super) undo_ticks: u32,
    checks_caches: bool,
}

fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

/// The rule given last for each kind.
fn by_kind<R>(rules: Vec<(TypeId, R)>, schema: &Schema) -> Vec<Option<R>> {
    let mut by_kind: Vec<_> = schema.kinds.iter().map(|_| None).collect();
    for (kind, rule) in rules {
        by_kind[schema.kind_index(kind).expect("a rule declares its kind")] = Some(rule);
    }
    by_kind
}

/// The world's shape.
impl SimBuilder {
    /// Adds a plugin.
    pub fn plugin(self, plugin: impl Plugin) -> Self {
        plugin.install(self)
    }

    /// Names the factions, in order.
    pub fn factions(mut self, factions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.schema.factions = names(factions);
        self
    }

    /// Replaces the common calendar.
    pub fn calendar(mut self, calendar: Calendar) -> Self {
        self.schema.calendar = calendar;
        self
    }

    /// Registers a kind. Registering one of its components does this too.
    pub fn kind<K: Kind>(mut self) -> Self {
        self.schema.declare_kind::<K>();
        self
    }

    /// Gives a kind one entity for each name, from the start. These are the scenario's: every
    /// client has the list, and knows them by [`PublicId`](crate::PublicId).
    pub fn scenario_entities<K: Kind>(
        mut self,
        entities: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.schema.declare_kind::<K>().public_names = names(entities);
        self
    }

    /// Gives each faction a scenario entity of kind `K` that stands for it, with the same index.
    /// The faction owns it, and effects on it reach all else that the faction owns.
    pub fn faction_kind<K: Kind>(mut self) -> Self {
        self.schema.kinds.iter_mut().for_each(|kind| kind.stands_for_factions = false);
        self.schema.declare_kind::<K>().stands_for_factions = true;
        self.modifiers.set_faction_kind::<K>();
        self.schema.set_content(FactionEffectsInView::of::<K>());
        self.effects_on::<K>()
    }

    /// Registers a component.
    pub fn component<T: Component>(mut self) -> Self {
        if !self.has_component::<T>() {
            self.schema.components.push(ComponentInfo::of::<T>());
        }
        self.kind::<T::Kind>()
    }

    fn has_component<T: Component>(&self) -> bool {
        self.schema.components.iter().any(|info| info.type_id == TypeId::of::<T>())
    }

    /// Registers a resource, with its first value.
    pub fn resource<T: Component<Kind = Global>>(mut self, first: T) -> Self {
        self.resources.push(Box::new(|world| _ = world.insert(Global::ID, first)));
        self.component::<T>()
    }

    /// Keeps an index of a relation.
    pub fn relation<L: Relation>(mut self) -> Self {
        if !self.schema.relations.iter().any(|info| info.type_id == TypeId::of::<L>()) {
            self.schema.relations.push(RelationInfo::of::<L>());
        }
        self.component::<L::Via>().kind::<L::To>()
    }

    /// Adds a function that fills the world before the first step. Clients never run it.
    pub fn set_up(mut self, fill: impl FnOnce(&mut World) + Send + 'static) -> Self {
        self.set_ups.push(Box::new(fill));
        self
    }

    /// Adds a function that is given the world as the [`Sim`] is dropped, to release or record
    /// something outside it. The last that was added runs first.
    pub fn clean_up(mut self, finish: impl FnOnce(&mut World) + Send + 'static) -> Self {
        self.clean_ups.push(Box::new(finish));
        self
    }
}

/// The rules.
impl SimBuilder {
    /// Runs a system at a rate.
    pub fn system<S>(mut self, rate: Rate, system: impl IntoSystem<S>) -> Self {
        self.systems.push((Trigger::Every(rate), system.into_system()));
        self
    }

    /// Runs a row system on every tick, over a share of its entities, so that it visits each
    /// exactly once in any `period`.
    pub fn bucketed<S>(mut self, period: Rate, system: impl IntoSystem<S>) -> Self {
        self.systems.push((Trigger::Bucketed(period), system.into_system()));
        self
    }

    /// Registers an event. Adding a handler does this too.
    pub fn event<E: Event>(mut self) -> Self {
        if !self.events.iter().any(|info| info.type_id == TypeId::of::<E>()) {
            self.events.push(EventInfo::of::<E>());
        }
        self
    }

    /// Runs a system whenever events of type `E` were sent; it reads them as
    /// [`Events<E>`](crate::Events). Handlers run after the command, timers or systems that sent
    /// the events, in the same step. A chain of events is cut, with an error in the log, at 64.
    pub fn on<E: Event, S>(mut self, handler: impl IntoSystem<S>) -> Self {
        self.systems.push((Trigger::On(TypeId::of::<E>()), handler.into_system()));
        self.event::<E>()
    }

    /// Registers a command.
    pub fn command<C: Command>(mut self) -> Self {
        if !self.commands.iter().any(|(id, _)| *id == TypeId::of::<C>()) {
            self.commands.push((TypeId::of::<C>(), CommandInfo::of::<C>()));
        }
        self
    }

    /// Registers a component as continuous input, with the [`Steer`] command that sets it.
    pub fn steering<I: Steering>(mut self) -> Self {
        self = self.component::<I>().command::<Steer<I>>();
        let own = self.commands.iter_mut().filter(|it| it.0 == TypeId::of::<Steer<I>>());
        own.for_each(|it| it.1.steering = Some(SteeringInfo::of::<I>()));
        self
    }

    /// Adds a filter to a component's chain for replication, interpolation or prediction.
    pub fn filter<K: Kind>(mut self, filter: Filter<K>) -> Self {
        self.filters.push(filter.0);
        self
    }

    /// Gives a modifier a slot in the arrays of its kind.
    pub fn modifier<K: Modified>(mut self, modifier: Modifier<K>) -> Self {
        self.modifiers.add_modifier(modifier);
        self.effects_on::<K>().effects_on::<Global>()
    }

    pub(crate) fn effects_on<K: Kind>(mut self) -> Self {
        if !self.has_component::<Effects<K>>() {
            self.caches.push(Box::new(Expiries::<K>::default()));
        }
        self.component::<Effects<K>>()
    }

    /// Registers an effect template.
    pub fn effect(mut self, template: EffectTemplate) -> Self {
        self.modifiers.add_template(template);
        self
    }

    /// Sets the AI, which plays each vacant faction once in so many ticks, from its view alone.
    pub fn ai(
        mut self,
        every_ticks: u32,
        play: impl Fn(&View<'_>, &mut Orders<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.ai = Some(Ai { period: every_ticks.max(1), play: Box::new(play) });
        self
    }
}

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

/// Finishing.
impl SimBuilder {
    /// Fixes the seed, which otherwise comes from the operating system.
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.seed = Some(seed.into());
        self
    }

    pub(crate) fn seed_unless_given(mut self, seed: u64) -> Self {
        self.seed.get_or_insert(seed.into());
        self
    }

    /// Makes the match [check its caches](Sim::check_caches) after every step, and panic at one that
    /// is stale. This is slow, and for finding bugs.
    pub fn check_caches_every_step(mut self) -> Self {
        self.checks_caches = true;
        self
    }

    /// Gives the match threads of its own in place of rayon's global pool. Results do not change.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// Builds what a client needs, and no world.
    pub fn ruleset(mut self) -> Result<Ruleset, BuildError> {
        self.seal()
    }

    /// Builds a match, and runs its set-up functions.
    pub fn build(mut self) -> Result<Sim, BuildError> {
        self = self.on::<ReportLapses, _>(end_reports);
        let ruleset = self.seal()?;
        let seed = self.seed.map_or_else(Seed::from_os, Ok);
        let seed = seed.map_err(|error| BuildError::Invalid(format!("no random seed: {error}")))?;
        BuildError::unless_unique("event", self.events.iter().map(|info| info.name))?;
        self.events
            .iter()
            .try_for_each(|info| BuildError::unless_storable(info.name, info.shape))?;
        let entities = Entities::new(ruleset.schema.clone(), seed);
        let mut world = World { entities, bus: EventBus::new(self.events) };
        self.extensions.add_caches(&mut world);
        self.resources.into_iter().for_each(|insert| insert(&mut world));
        let schedule = Schedule::new(self.systems, &world)?;
        self.set_ups.into_iter().for_each(|fill| fill(&mut world));
        let knowledge = Knowledge::new(&world, self.sight, by_kind(self.forgetting, &world.schema));
        let mut sim =
            Sim::new(ruleset, world, schedule, self.caches, knowledge, Workers::new(self.threads)?);
        (sim.source, sim.undo.ticks, sim.checks_caches) =
            (self.source, self.undo_ticks, self.checks_caches);
        sim.start(self.extensions, self.clean_ups);
        Ok(sim)
    }

    fn seal(&mut self) -> Result<Ruleset, BuildError> {
        let mut extensions = std::mem::take(&mut self.extensions);
        *self = extensions.register(std::mem::take(self));
        let mut schema = std::mem::take(&mut self.schema);
        schema.components.push(ComponentInfo::of::<SharedSight>());
        if schema.levels.is_empty() {
            schema.levels = names(["public", "detected", "seen", "ally", "owner"]);
        }
        let global = schema.declare_kind::<Global>();
        (global.public_names, global.floor) = (names([Global::NAME]), Level::new(1));
        self.caches.extend(std::mem::take(&mut self.modifiers).install(&mut schema)?);
        schema.seal()?;
        schema.set_content(std::mem::take(&mut self.migrations));
        let mut ruleset = Ruleset {
            commands: Arc::new(CommandSet::new(self.commands.drain(..).map(|it| it.1).collect())?),
            ai: self.ai.take().map(Arc::new),
            priorities: by_kind(std::mem::take(&mut self.priorities), &schema).into(),
            filters: Filters::new(self.filters.drain(..), &schema)?.into(),
            content: std::mem::take(&mut self.content).seal(&schema)?.into(),
            extensions: Default::default(),
            schema: Arc::new(schema),
        };
        extensions.load(&mut ruleset)?;
        self.extensions = extensions;
        Ok(ruleset)
    }
}
