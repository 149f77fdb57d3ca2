//! The methods of `Sim` and `Ruleset` that reach, run and reload a match's scripts.

use super::sources::Patch;
use super::{
    Condition, Diagnostic, Files, Runtime, ScriptError, Scripts, Snippet, UntypedCondition,
};
use crate::ecs::{Id, Key, Kind};
use crate::sim::{Ruleset, Sim};

/// Methods for scripts.
impl Ruleset {
    /// The game's scripts, if it has any.
    pub fn scripts(&self) -> Option<&Scripts> {
        self.content()
    }
}

/// Methods for scripts.
impl Sim {
    /// Compiles a trigger for entities of kind `K`.
    ///
    /// # Errors
    /// If `K` is not a script scope, or the text does not compile.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn condition<K: Kind>(&mut self, text: &str) -> Result<Condition<K>, ScriptError> {
        let snippet = Snippet { label: "trigger", text, kind: self.world.schema.kind::<K>().index };
        Ok(Condition::new(self.compile_snippet(&snippet)?))
    }

    /// The id and trigger of each active event for entities of kind `K` that is polled and has one.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    // For benchmarks and tests; it may change in any version.
    #[doc(hidden)]
    pub fn polled_triggers<K: Kind>(&self) -> Vec<(String, Condition<K>)> {
        Condition::of_polled_events(&self.world.schema)
    }

    /// Runs an effect for an entity, in a step of its own.
    ///
    /// This is for tests and editors: nothing is logged, so the log no longer replays the match.
    ///
    /// # Errors
    /// If `K` is not a script scope, or the text does not compile.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn run_effect<K: Kind>(
        &mut self,
        id: impl Into<Id<K>>,
        text: &str,
    ) -> Result<(), ScriptError> {
        let snippet = Snippet { label: "effect", text, kind: self.world.schema.kind::<K>().index };
        self.run_snippet(&snippet, id.into().0)
    }

    /// The limits that scripts reached in the last step. Each script's first fault is also logged.
    pub fn script_faults(&self) -> &[Diagnostic] {
        Runtime::find(&self.world).map_or(&[], |runtime| &runtime.faults)
    }

    pub(crate) fn compile_snippet(
        &mut self,
        snippet: &Snippet<'_>,
    ) -> Result<UntypedCondition, ScriptError> {
        let condition = snippet.condition(&mut self.world.schema);
        self.follow_status();
        condition
    }

    pub(crate) fn run_snippet(
        &mut self,
        snippet: &Snippet<'_>,
        key: Key,
    ) -> Result<(), ScriptError> {
        self.step_with(|world| snippet.run(world, key))
    }

    /// Reads the game's script files again, and queues any change for the next step. Returns whether
    /// there was one. Maps and history are never reloaded.
    ///
    /// # Errors
    /// If a file cannot be read, or the files have any mistake that they did not have before. The old
    /// scripts then go on.
    pub fn reload(&mut self) -> Result<bool, ScriptError> {
        self.queue_reload(&Scripts::edits)
    }

    /// Reads scripts from other files, and queues any change as [`reload`](Self::reload) does.
    ///
    /// # Errors
    /// As for [`reload`](Self::reload).
    pub fn reload_from(&mut self, files: &Files) -> Result<bool, ScriptError> {
        self.queue_reload(&|scripts| scripts.patch_to(files))
    }

    fn queue_reload(
        &mut self,
        patch_for: &dyn Fn(&Scripts) -> Result<Patch, ScriptError>,
    ) -> Result<bool, ScriptError> {
        let Some(scripts) = self.latest_extension::<Scripts>() else { return Ok(false) };
        let Some(edit) = scripts.edit_for(patch_for(scripts)?) else { return Ok(false) };
        self.edit_extension::<Scripts>(edit).map(|()| true).map_err(|error| {
            error
                .downcast()
                .map_or_else(|it| ScriptError::of("the match", it.to_string()), |it| *it)
        })
    }
}
