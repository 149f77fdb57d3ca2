//! The methods of `SimBuilder` that give a game scripts.

use super::load::LoadMode;
use super::{AnswerEvent, DecisionTaken, EventFired, Files, Keywords, OwnedEntry, Report, Scripts};
use super::{ScriptsReloaded, Setup, SwitchOff, SwitchOn, TakeDecision, TakeDecisionFor};
use crate::ecs::{BuildError, Global, Kind, Level, PublicId};
use crate::sim::{Ruleset, SimBuilder};

/// Methods for scripts.
impl SimBuilder {
    fn with_setup(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        self = self.with_scripts();
        change(&mut self.parts.extensions.source_or_default::<Scripts>().setup);
        self
    }

    fn with_scripts(mut self) -> Self {
        if self.parts.extensions.source::<Scripts>().is_some() {
            return self;
        }
        let setup = &mut self.parts.extensions.source_or_default::<Scripts>().setup;
        setup.keywords.add_scope::<Global>(Global::NAME, Some(Level::new(1)));
        self.effects_on::<Global>()
            .command::<AnswerEvent>()
            .command::<TakeDecision>()
            .command::<TakeDecisionFor>()
            .command::<SwitchOn>()
            .command::<SwitchOff>()
            .event::<EventFired>()
            .event::<DecisionTaken>()
            .event::<ScriptsReloaded>()
    }

    /// Lets scripts be about the entities of a kind, which they call `name`. If the kind has scenario entities, its spawned
    /// ones count only with [`Keywords::by_id`].
    ///
    /// With the name `town` they get `town_event`, `any_town` and the other iterators, `town_id`, variables,
    /// and `set_town_flag`, `add_town_modifier` and the like. Flags and variables are known to an entity's
    /// owner. The world is always a scope, called `global`, whose flags and variables are public.
    pub fn script_scope<K: Kind>(self, name: &str) -> Self {
        self.with_setup(|setup| setup.keywords.add_scope::<K>(name, None)).effects_on::<K>()
    }

    /// Binds words of the script language to Rust; see [`Keywords`].
    pub fn keywords(self, add: impl FnOnce(&mut Keywords)) -> Self {
        self.with_setup(|setup| add(&mut setup.keywords))
    }

    /// Sets the files that scripts are read from. A client must have the same files.
    pub fn scripts(self, files: Files) -> Self {
        self.with_setup(|setup| setup.files = files)
    }

    /// Adds effects that run for an entity after the set-up functions. Each entry stands alone: one
    /// that has no meaning in this game is counted and left out. History is never reloaded.
    pub fn history<K: Kind>(
        mut self,
        id: PublicId<K>,
        entries: impl IntoIterator<Item = OwnedEntry>,
    ) -> Self {
        self = self.with_scripts();
        self.parts
            .extensions
            .source_or_default::<Scripts>()
            .history
            .add(id, entries.into_iter().collect());
        self
    }

    /// Compiles every script, unused ones too, and reports on them even if they have errors.
    ///
    /// # Errors
    /// If the builder's registrations are invalid, as for [`ruleset`](Self::ruleset). A mistake in a script
    /// is not an error here: it is in the report.
    pub fn check_scripts(self) -> Result<Report, BuildError> {
        Ok(self.ruleset_for_check()?.scripts().map(Scripts::report).unwrap_or_default())
    }

    pub(crate) fn ruleset_for_check(mut self) -> Result<Ruleset, BuildError> {
        self.parts
            .extensions
            .source::<Scripts>()
            .into_iter()
            .for_each(|it| it.mode = LoadMode::Check);
        self.ruleset()
    }
}
