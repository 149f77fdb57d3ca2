//! What a program that embeds a match may do, and no view can: query it through hecs, and fork it.

use std::sync::Mutex;

use super::Sim;
use super::rollback::UndoLog;
use super::simulation::{Hosting, new_history};
use crate::ecs::Outlined;
use crate::systems::World;

/// Embedding.
impl Sim {
    /// One of hecs's own queries on the whole world, secrets included. [`Identity`](crate::Identity) gives a row's id.
    ///
    /// Rows come in hecs's order, which differs between runs, so nothing that is simulated may depend on it.
    ///
    /// ```
    /// use fogline::strategy::{Army, Strategy, Unit};
    /// use fogline::{Game, Identity};
    ///
    /// let sim = Strategy::earth().builder().build()?;
    /// for (unit, army) in sim.query::<(&Identity<Unit>, &Army)>().iter() {
    ///     assert_eq!(sim.world().get::<Army>(unit.id()), Some(army));
    /// }
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    ///
    /// It borrows nothing mutably, since such a change would be in no change set or log:
    ///
    /// ```compile_fail,E0277
    /// fn cheat(sim: &fogline::Sim) {
    ///     sim.query::<&mut fogline::strategy::Army>();
    /// }
    /// ```
    ///
    /// A view has no such method:
    ///
    /// ```compile_fail,E0599
    /// fn cheat(view: &fogline::View) {
    ///     view.query::<&fogline::strategy::Army>();
    /// }
    /// ```
    pub fn query<Q: hecs::Query + hecs::QueryShared>(&self) -> hecs::QueryBorrow<'_, Q> {
        self.world.hecs.query()
    }

    /// An independent match in the same state, with the same waiting commands, for looking ahead.
    ///
    /// It has every secret, and the dice that are to come. Its command log and undo log start empty, and it has no
    /// record, journal, accounts or clean-up functions.
    ///
    /// ```
    /// use fogline::Game;
    ///
    /// let mut sim = fogline::strategy::Strategy::earth().builder().build()?;
    /// let mut future = sim.fork();
    /// future.run_days(5);
    /// assert_eq!(sim.now().tick().0, 0);
    /// sim.run_days(5);
    /// assert_eq!(sim.hash(), future.hash());
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    ///
    /// So a view cannot be forked, and an AI that is given one cannot look ahead in the truth:
    ///
    /// ```compile_fail,E0599
    /// fn cheat(view: &fogline::View) {
    ///     view.fork();
    /// }
    /// ```
    #[must_use]
    pub fn fork(&self) -> Self {
        let (entities, (knowledge, caches)) = self.workers.if_large(!self.is_small()).join(
            || self.world.entities.fork(),
            || (self.knowledge.fork(), self.ruleset.fork_caches(&self.world)),
        );
        let mut world =
            World { entities, bus: self.world.bus.fork(), workers: self.workers.clone() };
        world.extension_caches = caches.0;
        caches.1.iter().for_each(|it| it.rebuild_cache(&mut world));
        let mut fork = Self {
            ruleset: self.ruleset.clone(),
            world: world.into(),
            schedule: self.schedule.fork().into(),
            caches: self.caches.iter().map(|it| it.fork()).collect(),
            knowledge: knowledge.into(),
            commands: self.commands.fork().into(),
            workers: self.workers.clone(),
            played_by_ai: self.played_by_ai.clone(),
            ai_override: None,
            history: new_history(),
            first_logged: 0,
            directives: (*self.directives).clone().into(),
            generators: self.generators.clone(),
            clean_ups: Mutex::default(),
            source: self.source.clone(),
            undo: UndoLog::reaching(self.undo.ticks).into(),
            step_senders: Default::default(),
            capture: Outlined::default(),
            receipts: Outlined::default(),
            hosting: Hosting::default(),
            ..*self
        };
        fork.restart_undo_log();
        fork
    }
}
