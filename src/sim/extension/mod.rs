//! The interface through which rules that are loaded at run time, such as scripts, plug into a match.

mod registry;

use std::any::Any;
use std::sync::Arc;

pub(crate) use registry::{Extensions, PendingExtensions, SavedExtensions};

use super::{GameError, Ruleset, SimBuilder};
use crate::ecs::{BuildError, Entities, Faction};
use crate::systems::World;
use crate::visibility::{Knowledge, View};

/// Rules that are loaded at run time, such as the programs of a scripting language.
///
/// A value of the type is the loaded rules. It never changes: an edit makes a new one. It must keep all that
/// a match's future depends on in components, so that hashes, saves, rollback and fog cover that state.
/// Only the first three functions are required. `docs/extensions.md` has an example, and the order of the calls.
#[allow(unused_variables)]
pub trait Extension: Any + Send + Sync {
    /// What the builder collects for [`load`](Self::load), such as source texts.
    type Source: Default + Send + 'static
    where
        Self: Sized;

    /// Indexes and queues that it keeps in each world. They are never hashed, saved or sent, so
    /// [`rebuild_cache`](Self::rebuild_cache) must be able to make them from the components.
    type Cache: Default + Send + Sync + 'static
    where
        Self: Sized;

    /// The name under which saves and messages hold its data.
    fn name() -> &'static str
    where
        Self: Sized;

    /// Compiles the rules, once every component is registered. `saved` is given when a save is being loaded.
    ///
    /// # Errors
    /// If the rules have mistakes.
    fn load(
        source: &mut Self::Source,
        ruleset: &mut Ruleset,
        saved: Option<SavedExtension<'_>>,
    ) -> Result<Self, BuildError>
    where
        Self: Sized;

    /// A digest that differs whenever the rules mean something else, and is the same on every platform.
    fn digest(&self) -> [u8; 32];

    /// A digest of each file or other part, so that a client that is turned away can be told which differs.
    fn part_digests(&self) -> Vec<(String, [u8; 32])> {
        Vec::new()
    }

    /// Registers the components, commands and events that the source needs.
    fn register(source: &Self::Source, builder: SimBuilder) -> SimBuilder
    where
        Self: Sized,
    {
        builder
    }

    /// Runs once in a new world, after the set-up functions.
    fn start(&self, source: Self::Source, world: &mut World)
    where
        Self: Sized,
    {
    }

    /// Runs once as a match begins: after [`start`](Self::start), and after the world has been
    /// [generated](SimBuilder::generate).
    fn begin_match(&self, world: &mut World) {}

    /// Runs first in each step.
    fn begin_step(&self, world: &mut World) {}

    /// Runs when the date has advanced, before effects end and timers fire.
    fn before_systems(&self, world: &mut World) {}

    /// Runs after a tick's systems and their handlers.
    fn after_systems(&self, world: &mut World) {}

    /// Runs whenever the handlers of events have run. Returns whether it did any work, in which case the
    /// handlers and this run again. `round` counts those repeats, which the extension must bound.
    fn after_handlers(&self, world: &mut World, round: u32) -> bool {
        false
    }

    /// Runs whenever changes have been found, so that the cache can follow them. It must change no component.
    fn update_cache(&self, world: &mut World) {}

    /// Decides what must be decided from factions' views. Returns whether it did any work, in which case the
    /// views are updated and it runs again, at most 16 times in a step.
    fn decide(&self, world: &mut World, views: Views<'_>) -> bool {
        false
    }

    /// Runs last in each step, with every view up to date.
    fn end_step(&self, world: &mut World, views: Views<'_>, is_tick: bool) {}

    /// Within how many days [`end_step`](Self::end_step) writes afresh all that it writes, or zero if it does
    /// not. Nothing else in a step may depend on that output. A rollback then need not produce it for its
    /// earlier days; see [`Views::will_be_rewritten`].
    fn days_to_rewrite(&self) -> u32 {
        0
    }

    /// Makes the cache anew, for a world that has been loaded or rolled back.
    fn rebuild_cache(&self, world: &mut World) {}

    /// A copy of the cache for a [fork](crate::Sim::fork), if that is quicker than [rebuilding](Self::rebuild_cache) it.
    fn fork_cache(cache: &Self::Cache) -> Option<Self::Cache>
    where
        Self: Sized,
    {
        None
    }

    /// Describes a part of the cache that differs from what the components imply, if there is one.
    fn find_stale_cache(&self, world: &Entities) -> Option<String> {
        None
    }

    /// Records that a faction has gained or lost its [player](super::Sim::set_player).
    fn set_player(&self, world: &mut World, faction: Faction, has_player: bool) {}

    /// Whether it has recorded that a faction has a player. A resumed match waits for those players.
    fn has_player(&self, world: &Entities, faction: Faction) -> bool {
        false
    }

    /// The number of the latest question to a player for which a server
    /// [may stop its clock](crate::net::ServerOptions::pause_for_major_events).
    fn awaited_answer(&self, world: &Entities, faction: Faction) -> Option<u32> {
        None
    }

    /// How many edits have led to these rules. Above zero, the state hash covers their digest.
    fn revision(&self) -> usize {
        0
    }

    /// Makes the rules that follow from an edit that was [queued](super::Sim::edit_extension). Logs, records
    /// and replicas carry the edit's bytes, so the result must depend on nothing else.
    ///
    /// # Errors
    /// If the edit cannot be read or has mistakes. By default every edit is refused.
    fn edited(&self, ruleset: &mut Ruleset, edit: &[u8]) -> Result<Self, GameError>
    where
        Self: Sized,
    {
        Err(format!("{} cannot be edited during a match", Self::name()).into())
    }

    /// Fits the world to rules that have been edited, or that differ from those of the save that it came from.
    fn after_edit(&self, world: &mut World) {}

    /// What a save must hold so that [`load`](Self::load) can make these rules again, such as their edits.
    fn save(&self, ruleset: &Ruleset) -> Vec<u8> {
        Vec::new()
    }

    /// The whole source, which a state folder keeps so that its journal outlasts an edit to the files.
    fn copy_source(&self) -> Vec<u8> {
        Vec::new()
    }

    /// The edit from rules that a journal was played with to those that the files now give, if they differ.
    ///
    /// # Errors
    /// If the files cannot be read. The match then goes on with the rules that it has.
    fn edit_after_recovery(&self) -> Result<Option<Vec<u8>>, GameError> {
        Ok(None)
    }

    /// On a client: describes its rules to a server, in at most a few hundred bytes.
    fn version(&self, ruleset: &Ruleset) -> Vec<u8> {
        self.digest().into()
    }

    /// On a server: reads a client's [`version`](Self::version). Returns the client's position, a number
    /// that tells [`update_for`](Self::update_for) which edits the client has, or `None` to turn the client
    /// away.
    fn admit(&self, ruleset: &Ruleset, version: &[u8]) -> Option<u64> {
        (version == self.digest()).then_some(self.revision() as u64)
    }

    /// On a server: what brings a client's rules up to date, if they are behind. It advances `position`.
    /// It is called for each client at each send, so it should be quick when there is nothing to do.
    fn update_for(&self, ruleset: &Ruleset, position: &mut u64) -> Option<Vec<u8>> {
        None
    }

    /// On a client: an update that is kept with its [cached view](crate::net::Client::cache), if values in
    /// the view mean nothing without it.
    fn update_for_cache(&self, ruleset: &Ruleset) -> Option<Vec<u8>> {
        None
    }

    /// On a client: makes the rules that follow from an update, or returns `Ok(None)` if it changes nothing.
    ///
    /// # Errors
    /// If the update makes no sense. The client then leaves the match.
    fn updated(&self, ruleset: &mut Ruleset, update: &[u8]) -> Result<Option<Self>, GameError>
    where
        Self: Sized,
    {
        Err(format!("{} cannot be updated", Self::name()).into())
    }

    /// The digest by which files of format 1 identify the rules as content.
    #[doc(hidden)]
    fn format_1_digest(&self) -> [u8; 32] {
        self.digest()
    }

    /// The digest that the state hash covers once the rules have been edited.
    #[doc(hidden)]
    fn hashed_digest(&self) -> [u8; 32] {
        self.digest()
    }
}

/// What a save, a record or a state folder holds of one [`Extension`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SavedExtension<'a> {
    /// What [`Extension::save`] returned.
    pub state: &'a [u8],
    /// Whether the rules must be exactly those of the saved match, because its steps are to be played again.
    pub is_exact: bool,
    /// The edits among those steps, in order.
    pub later_edits: &'a [Arc<[u8]>],
    /// What [`Extension::copy_source`] returned, if the steps are a state folder's.
    pub source: Option<&'a [u8]>,
    /// What [`Extension::save`] returned at the end of a record, if one is to be replayed. The rules must be able to
    /// make sense of the components of every day up to then.
    pub last_state: Option<&'a [u8]>,
}

/// Every faction's view, for an [`Extension`] to decide from.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    pub(crate) knowledge: &'a Knowledge,
    pub(crate) will_be_rewritten: bool,
}

impl<'a> Views<'a> {
    /// Whether this step is part of a rollback that goes on for at least
    /// [`days_to_rewrite`](Extension::days_to_rewrite), so that nobody will see what `end_step` writes.
    pub fn will_be_rewritten(self) -> bool {
        self.will_be_rewritten
    }

    /// What a faction knew when the world last settled.
    ///
    /// # Panics
    /// If the faction is not in the game.
    pub fn of(self, world: &'a World, faction: Faction) -> View<'a> {
        View::on_server(world, self.knowledge, faction)
    }
}

/// Extensions.
impl Entities {
    /// An extension's cache, or `None` if the game does not have that extension.
    #[inline]
    pub fn extension_cache<E: Extension>(&self) -> Option<&E::Cache> {
        self.extension_caches.find::<E, _>()
    }

    /// An extension's cache to change, or `None` if the game does not have that extension.
    #[inline]
    pub fn extension_cache_mut<E: Extension>(&mut self) -> Option<&mut E::Cache> {
        self.extension_caches.find_mut::<E, _>()
    }
}

/// Extensions.
impl SimBuilder {
    /// Adds an [`Extension`] unless the game has it already, and lets `change` add to its source.
    pub fn extension<E: Extension>(mut self, change: impl FnOnce(&mut E::Source)) -> Self {
        change(self.parts.extensions.source_or_default::<E>());
        self
    }
}
