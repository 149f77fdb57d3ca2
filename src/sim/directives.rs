//! The operator's commands: seating a player, and reloading scripts. Both change the world, so both
//! are queued and logged like a faction's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Sim;
use crate::ecs::{Faction, Schema};
use crate::script::{Files, Patch, ScriptError, Scripts, play};

#[derive(Serialize, Deserialize)]
enum Directive {
    Seat(Faction, bool),
    Reload(Patch),
}

/// A directive that can no longer fail.
pub(super) enum Prepared {
    Seat(Faction, bool),
    Reload(Arc<Schema>),
}

impl Sim {
    /// Says whether a person or a bot has a faction's seat, from the next step on. Scripted events
    /// then wait for its answer, and `ai = yes` does not hold for it.
    ///
    /// This does not stop the [AI](Self::set_ai). In a game without scripts it does nothing.
    pub fn set_player(&mut self, faction: Faction, has_player: bool) {
        if self.ruleset.scripts().is_some() {
            _ = self.queue_directive(&Directive::Seat(faction, has_player));
        }
    }

    /// Reads the game's script files again, and queues any change for the next step. Says whether
    /// there was one. Maps and history are never reloaded.
    ///
    /// It is all or nothing: if the files have any mistake that they did not have before, that is
    /// the error, and the old scripts go on.
    pub fn reload(&mut self) -> Result<bool, ScriptError> {
        self.latest_scripts()
            .map_or(Ok(Patch::default()), Scripts::edits)
            .and_then(|it| self.queue_patch(it))
    }

    /// As [`reload`](Self::reload), from other files.
    pub fn reload_from(&mut self, files: &Files) -> Result<bool, ScriptError> {
        let patch = self.latest_scripts().map_or(Ok(Patch::default()), |it| it.patch_to(files));
        self.queue_patch(patch?)
    }

    fn queue_patch(&mut self, patch: Patch) -> Result<bool, ScriptError> {
        if patch.is_empty() {
            Ok(false)
        } else {
            self.queue_directive(&Directive::Reload(patch)).map(|_| true)
        }
    }

    /// The schema that there will be once the queued reloads have run.
    fn latest_schema(&self) -> &Schema {
        let queued = self.directives.iter().rev().find_map(|directive| match directive {
            Prepared::Reload(schema) => Some(schema),
            Prepared::Seat(..) => None,
        });
        queued.unwrap_or(&self.world.schema)
    }

    pub(super) fn latest_scripts(&self) -> Option<&Scripts> {
        self.latest_schema().find_content()
    }

    fn queue_directive(&mut self, directive: &Directive) -> Result<u64, ScriptError> {
        let prepared = match directive {
            &Directive::Seat(faction, has_player)
                if faction.index() < self.ruleset.factions().len() =>
            {
                Prepared::Seat(faction, has_player)
            }
            Directive::Seat(..) => {
                return Err(ScriptError::of("the match", "there is no such faction"));
            }
            Directive::Reload(patch) => {
                Prepared::Reload(Scripts::reload(self.latest_schema(), patch)?.into())
            }
        };
        self.directives.push_back(prepared);
        let bytes = rmp_serde::to_vec(directive).expect("a directive can always be serialized");
        Ok(self.commands.push_directive(bytes.into()))
    }

    pub(super) fn resubmit_directive(&mut self, bytes: &[u8]) -> Option<u64> {
        self.ruleset.scripts()?;
        self.queue_directive(&rmp_serde::from_slice(bytes).ok()?).ok()
    }

    pub(super) fn carry_out_directive(&mut self) {
        match self.directives.pop_front().expect("each was prepared as it was queued") {
            Prepared::Seat(faction, has_player) => play::seat(&mut self.world, faction, has_player),
            Prepared::Reload(schema) => {
                (self.world.schema, self.ruleset.schema) = (schema.clone(), schema);
                self.caches.iter_mut().for_each(|cache| cache.invalidate());
                self.update_modifiers();
                play::after_reload(&mut self.world);
            }
        }
    }
}
