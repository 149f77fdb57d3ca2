//! Giving a game scripts, and reaching them in a match.

use super::{Ruleset, Sim, SimBuilder};
use crate::ecs::{BuildError, Global, Kind, Level, PublicId};
use crate::script::{AnswerEvent, DecisionTaken, EventFired, ScriptsReloaded};
use crate::script::{Condition, Diagnostic, Files, Keywords, OwnedEntry, Report, Runtime};
use crate::script::{ScriptError, Scripts, Setup, Snippet, Thoroughness, UntypedCondition};
use crate::script::{SwitchOff, SwitchOn, TakeDecision};

/// Scripts.
impl SimBuilder {
    fn with_setup(mut self, change: impl FnOnce(&mut Setup)) -> Self {
        let is_first = self.scripts.is_none();
        let setup = self.scripts.get_or_insert_default();
        if is_first {
            setup.keywords.add_scope::<Global>(Global::NAME, Some(Level::new(1)));
        }
        change(setup);
        self.effects_on::<Global>()
            .command::<AnswerEvent>()
            .command::<TakeDecision>()
            .command::<SwitchOn>()
            .command::<SwitchOff>()
            .event::<EventFired>()
            .event::<DecisionTaken>()
            .event::<ScriptsReloaded>()
    }

    /// Lets scripts be about the scenario's entities of a kind, which they call `name`.
    ///
    /// With the name `town` they get `town_event`, `any_town` and the other iterators, `town_id`,
    /// variables, and `set_town_flag`, `add_town_modifier` and the like. Flags and variables are
    /// known to an entity's owner. The world is always a scope, called `global`, and its are public.
    pub fn script_scope<K: Kind>(self, name: &str) -> Self {
        self.with_setup(|setup| setup.keywords.add_scope::<K>(name, None)).effects_on::<K>()
    }

    /// Binds words of the script language to Rust; see [`Keywords`].
    pub fn keywords(self, add: impl FnOnce(&mut Keywords)) -> Self {
        self.with_setup(|setup| add(&mut setup.keywords))
    }

    /// Sets the files that scripts are read from. A client must have the same.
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
        self.history.add(id, entries.into_iter().collect());
        self
    }

    /// Compiles every script, unused ones too, and reports on them even if they have errors.
    pub fn check_scripts(self) -> Result<Report, BuildError> {
        Ok(self.ruleset_for_check()?.scripts().map(Scripts::report).unwrap_or_default())
    }

    pub(crate) fn ruleset_for_check(mut self) -> Result<Ruleset, BuildError> {
        self.seal(Thoroughness::Check)
    }
}

/// Scripts.
impl Sim {
    /// Compiles a trigger for entities of kind `K`.
    #[track_caller]
    pub fn condition<K: Kind>(&mut self, text: &str) -> Result<Condition<K>, ScriptError> {
        let snippet = Snippet { label: "trigger", text, kind: self.world.schema.kind::<K>().index };
        Ok(Condition::new(self.compile_snippet(&snippet)?, &self.world.schema))
    }

    /// The id and trigger of each active event for entities of kind `K` that is polled and has one.
    #[track_caller]
    // For benchmarks and tests; it may change in any version.
    #[doc(hidden)]
    pub fn polled_triggers<K: Kind>(&self) -> Vec<(String, Condition<K>)> {
        Condition::of_polled_events(&self.world.schema)
    }

    /// Runs an effect for an entity, in a step of its own.
    ///
    /// This is for tests and editors: nothing is logged, so the log no longer replays the match.
    #[track_caller]
    pub fn run_effect<K: Kind>(&mut self, id: PublicId<K>, text: &str) -> Result<(), ScriptError> {
        let snippet = Snippet { label: "effect", text, kind: self.world.schema.kind::<K>().index };
        self.run_snippet(&snippet, id.0)
    }

    /// The limits that scripts reached in the last step. Each script's first is logged too.
    pub fn script_faults(&self) -> &[Diagnostic] {
        Runtime::find(&self.world).map_or(&[], |runtime| &runtime.faults)
    }

    pub(crate) fn compile_snippet(
        &mut self,
        snippet: &Snippet<'_>,
    ) -> Result<UntypedCondition, ScriptError> {
        let condition = snippet.condition(&mut self.world.schema);
        self.ruleset.schema = self.world.schema.clone();
        condition
    }

    pub(crate) fn run_snippet(
        &mut self,
        snippet: &Snippet<'_>,
        index: u32,
    ) -> Result<(), ScriptError> {
        self.begin_step();
        self.execute_commands();
        let result = snippet.run(&mut self.world, index);
        self.ruleset.schema = self.world.schema.clone();
        self.conclude(false);
        self.end_step(false);
        result
    }
}
