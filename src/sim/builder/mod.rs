//! `SimBuilder`: what it collects, its settings, and how it builds a ruleset or a match.

mod fog;
mod rules;
mod world;

use std::any::TypeId;
use std::sync::Arc;

use super::content::ContentSetup;
use super::extension::PendingExtensions;
use super::generation::Generator;
use super::ruleset::Ai;
use super::{Disclosures, GameSource, Ruleset, Sim};
use crate::commands::{CommandInfo, CommandSet};
use crate::ecs::{
    BuildError, ComponentInfo, Declaration, Entities, Global, Kind, Level, MatchStatus, Migrations,
    Outlined, Schema, Settings, Workers,
};
use crate::modifiers::{AnyModifierCache, ModifierSetup};
use crate::num::Seed;
use crate::systems::{EventBus, EventInfo, Schedule, System, Trigger, World};
use crate::visibility::{
    ErasedFilter, Filters, ForgetRule, Knowledge, PriorityRule, ReportLapses, SharedSight,
    SightSystem, end_reports,
};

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
    /// Boxed, since each method takes the builder and returns it.
    pub(crate) parts: Outlined<Box<Parts>>,
}

/// All that a builder has collected.
#[derive(Default)]
pub(crate) struct Parts {
    pub(crate) schema: Schema,
    commands: Vec<(TypeId, CommandInfo)>,
    events: Vec<EventInfo>,
    systems: Vec<(Trigger, System)>,
    sight: Vec<SightSystem>,
    pub(super) disclosures: Disclosures,
    forgetting: Vec<(TypeId, ForgetRule)>,
    priorities: Vec<(TypeId, PriorityRule)>,
    filters: Vec<ErasedFilter>,
    modifiers: ModifierSetup,
    caches: Vec<Box<dyn AnyModifierCache>>,
    resources: Vec<SetUp>,
    set_ups: Vec<SetUp>,
    clean_ups: Vec<SetUp>,
    pub(super) settings: Vec<Declaration>,
    pub(super) chosen_settings: Vec<(String, String)>,
    pub(super) generators: Vec<Generator>,
    is_turn_based: bool,
    pub(crate) extensions: PendingExtensions,
    ai: Option<Ai>,
    pub(super) content: ContentSetup,
    seed: Option<Seed>,
    threads: Option<usize>,
    pub(super) source: Option<GameSource>,
    pub(super) migrations: Migrations,
    pub(super) upgrades: Vec<super::storage::Upgrade>,
    pub(super) undo_ticks: u32,
    checks_caches: bool,
    pub(super) keeps_whole_log: bool,
}

fn names(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

/// Indexes rules by kind. Of several rules for one kind, the last is kept.
fn by_kind<R>(rules: Vec<(TypeId, R)>, schema: &Schema) -> Vec<Option<R>> {
    let mut by_kind: Vec<_> = schema.kinds.iter().map(|_| None).collect();
    for (kind, rule) in rules {
        by_kind[schema.kind_index(kind).expect("a rule declares its kind")] = Some(rule);
    }
    by_kind
}

/// Settings, and building.
impl SimBuilder {
    /// Fixes the seed, which otherwise comes from the operating system.
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.parts.seed = Some(seed.into());
        self
    }

    pub(crate) fn seed_unless_given(mut self, seed: u64) -> Self {
        self.parts.seed.get_or_insert(seed.into());
        self
    }

    /// Makes the match [check its caches](Sim::check_caches) after every step, and panic at one that
    /// is stale. This is slow, and for finding bugs.
    pub fn check_caches_every_step(mut self) -> Self {
        self.parts.checks_caches = true;
        self
    }

    /// Gives the match threads of its own in place of rayon's global pool. Results do not change.
    pub fn threads(mut self, threads: usize) -> Self {
        self.parts.threads = Some(threads);
        self
    }

    /// Builds what a client needs, and no world.
    ///
    /// # Errors
    /// If the game's types, names, modifiers or filters are inconsistent, its content cannot be serialized,
    /// or an extension cannot load its rules.
    pub fn ruleset(mut self) -> Result<Ruleset, BuildError> {
        self.seal()
    }

    /// Builds a match, and runs its set-up functions and [generators](Self::generate).
    ///
    /// # Errors
    /// In every case in which [`ruleset`](Self::ruleset) fails. Also if an event or a system is invalid, the
    /// match's threads cannot be started, or no seed was given and the operating system supplies none.
    pub fn build(self) -> Result<Sim, BuildError> {
        self.build_match(false)
    }

    /// Builds a match whose [settings](Self::setting) can still be changed, since its world is not
    /// [generated](Sim::generate) until it starts. Give this to a server whose host is to choose in the lobby.
    ///
    /// # Errors
    /// As for [`build`](Self::build).
    pub fn build_for_lobby(self) -> Result<Sim, BuildError> {
        self.build_match(true)
    }

    fn build_match(mut self, is_for_lobby: bool) -> Result<Sim, BuildError> {
        self = self.on::<ReportLapses, _>(end_reports);
        let ruleset = self.seal()?;
        let parts = *self.parts.into_inner();
        let seed = parts.seed.map_or_else(Seed::from_os, Ok);
        let seed = seed.map_err(|error| BuildError::Invalid(format!("no random seed: {error}")))?;
        BuildError::unless_unique("event", parts.events.iter().map(|info| info.name))?;
        parts
            .events
            .iter()
            .try_for_each(|info| BuildError::unless_storable(info.name, info.shape))?;
        let entities = Entities::new(ruleset.schema.clone(), seed);
        let workers = Workers::new(parts.threads)?;
        let mut world = World { entities, bus: EventBus::new(parts.events), workers };
        parts.extensions.add_caches(&mut world);
        if !parts.generators.is_empty() || ruleset.settings().iter().len() > 0 {
            world.change_status(|it| it.is_in_lobby = true);
        }
        parts.resources.into_iter().for_each(|insert| insert(&mut world));
        let schedule = Schedule::new(parts.systems, &world)?;
        parts.set_ups.into_iter().for_each(|fill| fill(&mut world));
        let knowledge =
            Knowledge::new(&world, parts.sight, by_kind(parts.forgetting, &world.schema));
        let mut sim = Sim::new(ruleset, world, schedule, parts.caches, knowledge);
        (sim.source, sim.undo.ticks, sim.checks_caches) =
            (parts.source, parts.undo_ticks, parts.checks_caches);
        sim.keeps_whole_log = parts.keeps_whole_log;
        sim.generators = parts.generators.into();
        sim.start(parts.extensions, parts.clean_ups, is_for_lobby);
        Ok(sim)
    }

    /// Validates the registered parts and moves them into a ruleset. The parts that only a match needs stay.
    fn seal(&mut self) -> Result<Ruleset, BuildError> {
        let mut extensions = std::mem::take(&mut self.parts.extensions);
        *self = extensions.register(std::mem::take(self));
        let parts = &mut **self.parts;
        let mut schema = std::mem::take(&mut parts.schema);
        schema
            .components
            .extend([ComponentInfo::of::<SharedSight>(), ComponentInfo::of::<MatchStatus>()]);
        if schema.levels.is_empty() {
            schema.levels = names(["public", "detected", "seen", "ally", "owner"]);
        }
        let global = schema.declare_kind::<Global>();
        (global.public_names, global.floor) = ([Global::NAME.into()].into(), Level::new(1));
        parts.caches.extend(std::mem::take(&mut parts.modifiers).install(&mut schema)?);
        // Sight systems and extensions may ask for the changes of any component.
        let is_watched = !parts.sight.is_empty() || !extensions.is_empty();
        schema.components.iter_mut().for_each(|it| it.is_followed |= is_watched);
        schema.seal()?;
        schema.set_content(std::mem::take(&mut parts.migrations));
        let (settings, mut status) =
            (Settings::new(std::mem::take(&mut parts.settings)), MatchStatus::default());
        for (key, value) in
            settings.values().iter().chain(parts.chosen_settings.iter().map(|it| (&it.0, &it.1)))
        {
            status.settings.extend([settings.normalise(key, value)?]);
        }
        schema.set_content(settings);
        let mut ruleset = Ruleset {
            is_turn_based: parts.is_turn_based,
            commands: Arc::new(CommandSet::new(
                &schema,
                parts.commands.drain(..).map(|it| it.1).collect(),
            )?),
            ai: parts.ai.take().map(Arc::new),
            priorities: by_kind(std::mem::take(&mut parts.priorities), &schema).into(),
            filters: Filters::new(parts.filters.drain(..), &schema)?.into(),
            content: std::mem::take(&mut parts.content).seal(&schema)?.into(),
            extensions: Default::default(),
            schema: Arc::new(schema).with_status(&status).map_err(BuildError::Invalid)?,
        };
        extensions.load(&mut ruleset)?;
        parts.extensions = extensions;
        Ok(ruleset)
    }
}
