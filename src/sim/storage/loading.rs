//! Loading a save into a running match, and migrating it if the game has changed since.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use super::error::{InFile, SaveError};
use super::save::{Header, Save, State};
use crate::commands::{Order, StoredOrder};
use crate::ecs::{Entities, Field, SaveProblem, Translation};
use crate::sim::directives::translate_directive;
use crate::sim::extension::SavedExtensions;
use crate::sim::simulation::new_history;
use crate::sim::{GameSource, Sim, SimBuilder};
use crate::systems::World;

/// A bound on stored counters. No match comes near it, and counters that start below it cannot overflow.
pub(super) const MAX_COUNTER: u64 = 1 << 62;

pub(in crate::sim) type Upgrade = Box<dyn Fn(&mut World) + Send + Sync>;

/// Saves.
impl SimBuilder {
    /// Sets the scenario and mods that the game was loaded from, so that its saves name them.
    pub fn source(mut self, source: &GameSource) -> Self {
        let absolute = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
        let (scenario, mods) =
            (source.scenario.as_ref().map(absolute), source.mods.iter().map(absolute));
        self.parts.source =
            Some(GameSource { scenario, mods: mods.collect(), start: source.start });
        self
    }

    /// Reads a component, an event or a component's view as saves of an earlier `version` have it.
    ///
    /// A type's version is 1, or one more than the last that it has a migration from. Each
    /// migration leads straight to the present type. Memories hold the view, so a remembered
    /// component may need a second migration, to its `…View`.
    ///
    /// ```
    /// # use fogline::{Component, Global, Sim};
    /// # use serde::{Deserialize, Serialize};
    /// #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
    /// #[component(Global)]
    /// struct Bank { pence: u64 }
    ///
    /// #[derive(Deserialize)]
    /// struct FirstBank { pounds: u64 }
    ///
    /// let game = Sim::builder()
    ///     .resource(Bank { pence: 0 })
    ///     .migration(1, |old: FirstBank| Bank { pence: old.pounds * 100 });
    /// ```
    pub fn migration<Old: DeserializeOwned, New: Field>(
        mut self,
        version: u32,
        migrate: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        self.parts.migrations.add(version, migrate);
        self
    }

    /// Reads the component or event that saves call `old` as the one that is now called `new`.
    pub fn renamed(mut self, old: &str, new: &str) -> Self {
        self.parts.migrations.renamed.insert(old.into(), new.into());
        self
    }

    /// Lets a save load without a component, event or kind that the game no longer has.
    pub fn retired(mut self, name: &str) -> Self {
        self.parts.migrations.retired.insert(name.into());
        self
    }

    /// Adds a function that runs after a save has loaded into a game with other content or other
    /// components, to fit the old world to them. A [replay](Self::replay) runs it for each state that it shows.
    pub fn after_upgrade(mut self, adapt: impl Fn(&mut World) + Send + Sync + 'static) -> Self {
        self.parts.upgrades.push(Box::new(adapt));
        self
    }

    /// Resumes a saved match, with its own seed. The AI [plays](Sim::set_ai) every seat, but scripts
    /// go on waiting for any [players](Sim::set_player) that it had.
    ///
    /// The game is set up as for a new match, and the save then replaces all that it knows of. So
    /// scenario entities, and their components, that have been added since start as they usually do. The settings are the
    /// save's, and no [generator](Self::generate) runs.
    ///
    /// # Errors
    /// If the game cannot be built, lacks something that the save needs, or has other
    /// [content](Self::content) that it has not said it [adapts to](Self::adapts_to_changed).
    pub fn load(self, save: &Save) -> Result<Sim, SaveError> {
        Ok(self.load_with(save, SavedExtensions::default())?.0)
    }

    /// Loads a save. `known` holds what the extensions need beyond the save itself, such as the edits in
    /// later steps.
    pub(super) fn load_with(
        self,
        save: &Save,
        known: SavedExtensions,
    ) -> Result<(Sim, Loaded), SaveError> {
        self.resume(save, known).in_file(save.file.as_deref())
    }

    fn resume(self, save: &Save, known: SavedExtensions) -> Result<(Sim, Loaded), SaveProblem> {
        let header = &save.header;
        let (mut sim, loaded, upgrades) = self.build_for(header, save.state()?, known)?;
        loaded.restore(&mut sim)?;
        sim.fitting = header.fitting;
        if let Some(change) = loaded.change {
            tracing::info!("{change} since the save");
            if !header.is_of_content(&sim.ruleset) {
                sim.call_extensions(|it, world| it.after_edit(world));
            }
            upgrades.iter().for_each(|adapt| adapt(&mut sim.world));
            sim.settle_with_extensions(false);
        } else if header.fogline == env!("CARGO_PKG_VERSION") && sim.hash() != save.hash() {
            tracing::warn!(
                "the match is not as it was saved: sight has changed, or serde skips a field"
            );
        }
        sim.hosting.accounts = header.accounts.as_ref().map(|it| it[..].into());
        sim.capture.note_load(header.record.clone());
        sim.restart_undo_log();
        Ok((sim, loaded))
    }

    /// Sets the game up for a stored match, and checks that it has what the match needs.
    pub(super) fn build_for(
        mut self,
        header: &Header,
        mut state: State,
        known: SavedExtensions,
    ) -> Result<(Sim, Loaded, Vec<Upgrade>), SaveProblem> {
        self.parts.extensions.saved =
            SavedExtensions { states: std::mem::take(&mut state.extensions), ..known };
        self.parts.source = self.parts.source.take().or_else(|| header.source());
        let upgrades = std::mem::take(&mut self.parts.upgrades);
        self.parts.chosen_settings.clear();
        let mut sim = self.seed(state.world.seed()).build_for_lobby()?;
        sim.hosting.is_loaded = true;
        sim.ruleset.content.check_saved(&header.values)?;
        if let (false, Some(needed), Some(given)) =
            (header.is_of_content(&sim.ruleset), header.source(), &sim.source)
        {
            check_mods(&needed.mods, &given.mods)?;
            let [saved, loaded] =
                [&needed, given].map(|it| it.scenario.as_deref().and_then(Path::file_name));
            if saved != loaded {
                tracing::warn!(
                    ?saved,
                    ?loaded,
                    "the save was made with a scenario of another name"
                );
            }
        }
        let loaded = Loaded::new(state, header.steps, header.change_in(&sim.ruleset), &sim)?;
        Ok((sim, loaded, upgrades))
    }
}

/// Checks that every mod of a save was given. A mod may have moved, so only its folder's name is compared.
fn check_mods(needed: &[PathBuf], given: &[PathBuf]) -> Result<(), SaveProblem> {
    let is_given = |path: &Path| given.iter().any(|it| it.file_name() == path.file_name());
    let missing = needed.iter().find(|path| !is_given(path));
    let cause = "it is missing from the mods that were given; name every mod of the save too";
    missing.map_or(Ok(()), |path| {
        Err(SaveProblem::unusable(format!("it without the mod {path:?}"), cause))
    })
}

/// An unpacked save, matched with one game.
pub(super) struct Loaded {
    state: State,
    pub translation: Translation,
    steps: u64,
    /// How the game differs from the one that was saved, if it does.
    pub change: Option<&'static str>,
}

/// What loading needs besides, when a replay shows a state.
pub(super) struct Shown<'a> {
    /// The world as the game sets it up.
    pub fresh: &'a Entities,
    /// They run before knowledge is restored, so that today's sight does not move it.
    pub upgrades: &'a [Upgrade],
}

impl Loaded {
    pub fn new(
        state: State,
        steps: u64,
        change: Option<&'static str>,
        sim: &Sim,
    ) -> Result<Self, SaveProblem> {
        Ok(Self { translation: state.world.translation(&sim.world.schema)?, state, steps, change })
    }

    /// Unpacks a save for `sim`. Returns `None` unless the content, layout, seed and extensions are exactly
    /// the same.
    pub fn for_same_game(save: &Save, sim: &Sim) -> Result<Option<Self>, SaveProblem> {
        let (state, header) = (save.state()?, &save.header);
        let is_same = header.change_in(&sim.ruleset).is_none()
            && state.world.seed() == sim.world.seed
            && state.extensions == sim.ruleset.saved_extensions();
        is_same.then(|| Self::new(state, header.steps, None, sim)).transpose()
    }

    /// Replaces a match's state with the save's. The match must have the schema that the save was matched
    /// with.
    pub fn restore(&self, sim: &mut Sim) -> Result<(), SaveProblem> {
        self.restore_as(sim, None)
    }

    pub fn restore_as(&self, sim: &mut Sim, shown: Option<Shown<'_>>) -> Result<(), SaveProblem> {
        let Self { state, translation, .. } = self;
        if state.executed.iter().chain([&self.steps]).any(|&count| count > MAX_COUNTER) {
            return Err(SaveProblem::unusable("its counters", "one is impossibly high"));
        }
        let fresh = shown.as_ref().map_or(&sim.world.entities, |it| it.fresh);
        let schema = state.world.schema_for(&sim.world.schema)?;
        let mut entities = state.world.restore((&schema, fresh), translation)?;
        std::mem::swap(&mut entities.extension_caches, &mut sim.world.extension_caches);
        sim.world.bus.restore(&state.timers, (&entities.schema, translation))?;
        (sim.world.entities, sim.steps, sim.history) = (entities, self.steps, new_history());
        sim.take_waiting();
        sim.knowledge.reset(&sim.world);
        sim.follow_status();
        sim.caches.iter_mut().for_each(|cache| cache.reset());
        sim.world.compact_storage();
        sim.world.find_changes();
        sim.update_modifiers();
        if let Some(Shown { upgrades: upgrades @ [_, ..], .. }) = shown {
            sim.rebuild_extension_caches();
            upgrades.iter().for_each(|adapt| adapt(&mut sim.world));
            sim.world.disclosures.clear();
            sim.follow_status();
            sim.world.find_changes();
            sim.update_modifiers();
        }
        sim.knowledge.restore(
            (&state.knowledge, state.levels.as_ref()),
            &sim.world,
            translation,
        )?;
        sim.world.accept_changes();
        sim.rebuild_extension_caches();

        *sim.receipts = state.receipts.translated(translation);
        sim.commands.log.clear();
        sim.commands.outcomes.clear();
        sim.issuers().for_each(|issuer| sim.commands.set_executed(issuer, 0));
        let factions = (0..).map_while(|old| translation.existing_faction(old, &schema));
        let issuers = [None].into_iter().chain(factions.map(Some));
        issuers
            .zip(&state.executed)
            .for_each(|(issuer, &count)| sim.commands.set_executed(issuer, count));
        // A day can be shown without the commands that waited on it, which a changed game may not read.
        self.queue(&state.waiting, sim).or_else(|problem| shown.map(drop).ok_or(problem))
    }

    /// Queues orders that were stored by the match that was saved.
    pub fn queue(&self, orders: &[StoredOrder], sim: &mut Sim) -> Result<(), SaveProblem> {
        orders.iter().try_for_each(|stored| {
            let game = (&*sim.world.schema, &self.translation);
            let order = match stored.restore(&self.state.commands, &sim.ruleset.commands, game)? {
                Order::Directive(bytes) => {
                    Order::Directive(translate_directive(bytes, &self.translation))
                }
                command => command,
            };
            sim.queue_order(&order)
                .map(drop)
                .map_err(|error| SaveProblem::unusable("a stored command", error))
        })
    }
}
