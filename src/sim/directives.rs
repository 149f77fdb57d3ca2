//! The operator's commands: seating a player, and reloading scripts. Both change the world, so both
//! are queued and logged like a faction's.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Sim;
use crate::ecs::{Faction, Schema, Translation, from_message_pack};
use crate::script::{Files, Patch, ScriptError, Scripts, play};

#[derive(Serialize, Deserialize)]
enum Directive {
    Seat(Faction, bool),
    /// The edit, and what it replaces, which a replay needs and the disk no longer has.
    Edit(Patch, Patch),
    /// The same in format 1, after which the state hash covered the scripts' exact texts.
    Reload(Patch, Patch),
}

impl Directive {
    fn bytes(&self) -> Arc<[u8]> {
        rmp_serde::to_vec(self).expect("a directive can always be serialized").into()
    }
}

/// A stored directive, with its faction as this game numbers it.
pub(super) fn translate_directive(bytes: Arc<[u8]>, translation: &Translation) -> Arc<[u8]> {
    let Ok(Directive::Seat(old, has_player)) = from_message_pack(&bytes) else { return bytes };
    let seat = |new| Directive::Seat(Faction::new(new as u16), has_player).bytes();
    translation.faction(old.index()).map_or(bytes, seat)
}

pub(super) fn undo_in_directive(bytes: &[u8]) -> Option<Patch> {
    match from_message_pack(bytes).ok()? {
        Directive::Edit(_, undo) | Directive::Reload(_, undo) => Some(undo),
        Directive::Seat(..) => None,
    }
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

    /// The factions that have [players](Self::set_player).
    pub(crate) fn seated(&self) -> impl Iterator<Item = Faction> {
        self.ruleset.factions().filter(|&it| play::has_player(&self.world, it))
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

    /// Reloads the files that have been edited since the match loaded them, as loading a save would.
    pub(super) fn take_in_edits(&mut self) {
        let patch = self.latest_scripts().map_or(Ok(Patch::default()), Scripts::edits_since_start);
        match patch.and_then(|patch| self.queue_patch(patch)) {
            Ok(true) if self.has_only_reloads_waiting() => self.step(),
            Ok(_) => {}
            Err(error) => {
                tracing::error!("the match goes on with its scripts as they were: {error}")
            }
        }
    }

    /// Whether something waits for the next step, and all of it is reloads.
    pub(crate) fn has_only_reloads_waiting(&self) -> bool {
        let reloads = self.directives.iter().filter(|it| matches!(it, Prepared::Reload(_))).count();
        reloads > 0 && reloads == self.commands.waiting().count()
    }

    fn queue_patch(&mut self, patch: Patch) -> Result<bool, ScriptError> {
        let Some(scripts) = self.latest_scripts().filter(|_| !patch.is_empty()) else {
            return Ok(false);
        };
        let undo = scripts.undo_of(&patch);
        self.queue_directive(&Directive::Edit(patch, undo)).map(|_| true)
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
            Directive::Edit(patch, _) | Directive::Reload(patch, _) => {
                let hashes_text = matches!(directive, Directive::Reload(..));
                Prepared::Reload(Scripts::reload(self.latest_schema(), patch, hashes_text)?.into())
            }
        };
        self.directives.push_back(prepared);
        Ok(self.commands.push_directive(directive.bytes()))
    }

    pub(super) fn resubmit_directive(&mut self, bytes: &[u8]) -> Result<u64, String> {
        self.ruleset.scripts().ok_or("the game has no scripts")?;
        self.queue_directive(&from_message_pack(bytes)?).map_err(|error| error.to_string())
    }

    pub(super) fn carry_out_directive(&mut self) {
        match self.directives.pop_front().expect("each was prepared as it was queued") {
            Prepared::Seat(faction, has_player) => play::seat(&mut self.world, faction, has_player),
            Prepared::Reload(schema) => {
                self.set_schema(schema);
                self.update_modifiers();
                play::after_reload(&mut self.world);
            }
        }
    }
}
