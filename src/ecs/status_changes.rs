//! How rules change the match's status: creating and eliminating factions, and ending the match.

use super::status::{StoredResult, is_faction_name};
use super::{Entities, Faction, FactionError, FactionStatus, Global, Key, MatchStatus};

/// The longest reason of a result, in bytes.
const REASON_LIMIT: usize = 256;

/// Factions that come and go, and the end of the match. Every member of a match is told of these, visitors too.
impl Entities {
    /// Adds a faction, with a view, an AI and a seat. With a [faction kind](crate::SimBuilder::faction_kind), it gets
    /// the entity of its own index, with no components yet.
    ///
    /// Everyone learns that it exists, and its name, so do not name it after anything secret. What it owns
    /// is hidden as any faction's is.
    ///
    /// ```
    /// let mut sim = fogline::Sim::builder().factions(["Ur"]).build()?;
    /// let rebels = sim.world_mut().create_faction("Rebels")?;
    /// sim.step();
    /// assert_eq!(sim.faction("rebels"), Some(rebels));
    /// assert_eq!(sim.view(rebels).factions().len(), 2);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the name is taken or invalid, or the match can have no more factions.
    pub fn create_faction(&mut self, name: &str) -> Result<Faction, FactionError> {
        let (index, kind) = (self.schema.factions.len(), self.schema.faction_kind());
        let kind = kind.map(|it| (it.index, Key::public(it.name, index as u32)));
        if !is_faction_name(name) {
            return Err(FactionError::InvalidName);
        } else if self.schema.factions.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            return Err(FactionError::NameTaken(name.into()));
        } else if index >= Faction::LIMIT {
            return Err(FactionError::TooMany);
        } else if kind.is_some_and(|it| self.entity_tables[it.0].has_had_spawns) {
            return Err(FactionError::KindHasSpawns);
        }
        self.change_status(|it| it.new_factions.push(name.into()));
        let faction = Faction::new(index as u16);
        if let Some((kind, key)) = kind {
            self.add_entity(kind, key);
            self.entity_tables[kind].set_owner(index, Some(faction));
        }
        Ok(faction)
    }

    /// Eliminates a faction, marks it as not playable, or undoes either. What it owns stays as it is.
    pub fn set_faction_status(&mut self, faction: Faction, status: FactionStatus) {
        let name = self.schema.factions.get(faction.index());
        if let Some(name) = name.filter(|_| self.faction_status(faction) != status).cloned() {
            self.change_status(|it| match status {
                FactionStatus::Playable => _ = it.factions.remove(&name),
                _ => _ = it.factions.insert(name, status),
            });
        }
    }

    /// Ends the match with this step, unless it has ended already. After that the date stands still, and every
    /// command is refused. The reason is cut to 256 bytes.
    ///
    /// ```
    /// use fogline::{Deferred, Faction, Rate, Sim};
    ///
    /// fn time_is_up(mut deferred: Deferred) {
    ///     deferred.write(|world| world.end_match([Faction::new(1)], "points"));
    /// }
    ///
    /// let mut sim = Sim::builder().factions(["Ur", "Kish"]).system(Rate::Days(10), time_is_up).build()?;
    /// sim.run_days(100);
    /// assert_eq!((sim.now().tick().0, &sim.result().unwrap().reason[..]), (10, "points"));
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn end_match(&mut self, winners: impl IntoIterator<Item = Faction>, reason: &str) {
        self.end_with(winners.into_iter().collect(), reason);
    }

    fn end_with(&mut self, winners: Vec<Faction>, reason: &str) {
        if self.result().is_none() {
            let winners = self.factions().filter(|it| winners.contains(it));
            let result = StoredResult {
                winners: winners.map(|it| self.faction_name(it).into()).collect(),
                reason: reason[..reason.floor_char_boundary(REASON_LIMIT)].into(),
                tick: self.tick,
            };
            self.change_status(|it| it.result = Some(result));
        }
    }

    /// The change must leave the status valid.
    pub(crate) fn change_status(&mut self, change: impl FnOnce(&mut MatchStatus)) {
        let mut status = self.schema.status.stored.clone();
        change(&mut status);
        self.adopt_status(&status);
        self.store_status();
    }

    /// Makes the component equal to the schema's copy. A match with nothing to tell has none.
    pub(crate) fn store_status(&mut self) {
        match self.schema.status.stored.clone() {
            status if status == MatchStatus::default() => {
                _ = self.remove::<MatchStatus>(Global::ID)
            }
            status => _ = self.insert(Global::ID, status),
        }
    }

    /// Makes the schema's copy equal to the component, after that has been rolled back.
    pub(crate) fn reread_status(&mut self) {
        if self.peek::<MatchStatus>(Global::ID).is_none_or(|it| *it != self.schema.status.stored) {
            self.adopt_status(&self.get(Global::ID).unwrap_or_default());
        }
    }

    fn adopt_status(&mut self, status: &MatchStatus) {
        self.schema = self.schema.with_status(status).expect("the match's own status is valid");
        for (kind, table) in self.schema.kinds.iter().zip(&mut self.entity_tables) {
            table.resize(kind.public_names.len(), self.schema.factions.len());
        }
    }
}

/// Gives a type with a schema the methods that read the match's status.
macro_rules! reads_status {
    ($type:ty, $own:ident => $schema:expr) => {
        /// The factions, and the result.
        impl $type {
            /// Every faction that the match has had, in order.
            pub fn factions(&self) -> impl ExactSizeIterator<Item = crate::ecs::Faction> + use<> {
                let $own = self;
                $schema.all_factions()
            }

            /// A faction's name.
            pub fn faction_name(&self, faction: crate::ecs::Faction) -> &str {
                let $own = self;
                $schema.faction_name(faction)
            }

            /// Whether a faction is in play, and whether a person may play it.
            #[inline]
            pub fn faction_status(
                &self,
                faction: crate::ecs::Faction,
            ) -> crate::ecs::FactionStatus {
                let $own = self;
                $schema.status.of(faction)
            }

            /// How the rules have ended the match, if they have.
            #[inline]
            pub fn result(&self) -> Option<&crate::ecs::MatchResult> {
                let $own = self;
                $schema.status.result.as_ref()
            }
        }
    };
}
pub(crate) use reads_status;

reads_status!(Entities, world => world.schema);
reads_status!(super::Settled<'_>, world => world.entities.schema);
