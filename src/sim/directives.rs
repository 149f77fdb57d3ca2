//! Directives, which are the operator's commands: seating a player, editing an extension's rules, changing a
//! setting and generating the world. All change the world, so all are queued and logged like a faction's commands.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Extension, GameError, Ruleset, Sim};
use crate::ecs::{Faction, Schema, SettingError, Translation, from_message_pack};

/// The name of the only extension in format 1, whose saves and logs do not store that name.
pub(super) const FORMAT_1_EXTENSION: &str = "scripts";

#[derive(Serialize, Deserialize)]
pub(super) enum Directive {
    Seat(Faction, bool),
    /// An extension's name, and an edit in that extension's own form.
    Extension(String, ByteBuf),
    /// A key and its value.
    Setting(String, String),
    Generate,
}

impl Directive {
    /// Decodes a directive. Format 1 stores an edit without a wrapper, so bytes that do not decode are such
    /// an edit.
    fn read(bytes: &[u8]) -> Self {
        let bare = |_| Self::Extension(FORMAT_1_EXTENSION.into(), bytes.to_vec().into());
        from_message_pack(bytes).unwrap_or_else(bare)
    }

    fn bytes(&self) -> Arc<[u8]> {
        rmp_serde::to_vec(self).expect("a directive can always be serialized").into()
    }
}

/// Renumbers the faction in a stored directive for the present game.
pub(super) fn translate_directive(bytes: Arc<[u8]>, translation: &Translation) -> Arc<[u8]> {
    let Directive::Seat(old, has_player) = Directive::read(&bytes) else { return bytes };
    let seat = |new| Directive::Seat(Faction::new(new as u16), has_player).bytes();
    translation.faction(old.index()).map_or(bytes, seat)
}

/// The extension's name and the edit, if a stored directive is an edit.
pub(super) fn edit_in_directive(bytes: &[u8]) -> Option<(String, Arc<[u8]>)> {
    let Directive::Extension(name, edit) = Directive::read(bytes) else { return None };
    Some((name, edit.into_vec().into()))
}

/// A queued directive that has been checked, and so cannot fail.
#[derive(Clone)]
pub(super) enum Prepared {
    Seat(Faction, bool),
    Edit(Arc<Schema>),
    Setting(String, String),
    Generate,
}

impl Sim {
    /// Records whether a person or a bot has a faction's seat, from the next step on. Scripted events
    /// then wait for that player's answer, and `ai = yes` does not hold for the faction.
    ///
    /// This does not stop the [AI](Self::set_ai). In a game with no [`Extension`] it does nothing.
    pub fn set_player(&mut self, faction: Faction, has_player: bool) {
        _ = self.queue_directive(&Directive::Seat(faction, has_player));
    }

    /// The factions that have [players](Self::set_player), as far as an extension records that.
    pub fn seated(&self) -> impl Iterator<Item = Faction> {
        let has_player = |&faction: &Faction| {
            self.ruleset.extensions().any(|it| it.has_player(&self.world, faction))
        };
        self.ruleset.factions().filter(has_player)
    }

    /// The number of the latest question to a player for which a server may stop its clock.
    pub(crate) fn awaited_answer(&self, faction: Faction) -> Option<u32> {
        self.ruleset.extensions().find_map(|it| it.awaited_answer(&self.world, faction))
    }

    /// Queues an edit to an extension's rules for the next step. It is logged, recorded and sent to replicas.
    ///
    /// # Errors
    /// If the game does not have the extension, or [`Extension::edited`] refuses the edit. Nothing is then queued.
    pub fn edit_extension<E: Extension>(&mut self, edit: Vec<u8>) -> Result<(), GameError> {
        self.queue_directive(&Directive::Extension(E::name().into(), edit.into())).map(drop)
    }

    /// An extension's rules as they will be once the queued edits have run, or `None` if the game has none.
    pub fn latest_extension<E: Extension>(&self) -> Option<&E> {
        self.latest_schema().find_content()
    }

    /// Applies any edits that were made on disk. This runs after a journal has been played with the old
    /// rules.
    pub(super) fn apply_edits_after_recovery(&mut self) {
        let ruleset = self.ruleset.clone();
        for (name, extension) in ruleset.named_extensions() {
            let queue = |edit: Vec<u8>| {
                self.queue_directive(&Directive::Extension(name.into(), edit.into()))
            };
            if let Err(error) =
                extension.edit_after_recovery().and_then(|it| it.map(queue).transpose())
            {
                tracing::error!("the match goes on with its {name} as they were: {error}");
            }
        }
        if self.has_only_edits_waiting() {
            self.step();
        }
    }

    /// Whether something waits for the next step, and all of it is edits.
    pub(crate) fn has_only_edits_waiting(&self) -> bool {
        let edits = self.directives.iter().filter(|it| matches!(it, Prepared::Edit(_))).count();
        edits > 0 && edits == self.commands.waiting().count()
    }

    /// The schema that there will be once the queued edits have run.
    fn latest_schema(&self) -> &Arc<Schema> {
        let queued = self.directives.iter().rev().find_map(|directive| match directive {
            Prepared::Edit(schema) => Some(schema),
            _ => None,
        });
        queued.unwrap_or(&self.world.schema)
    }

    pub(super) fn queue_directive(&mut self, directive: &Directive) -> Result<u64, GameError> {
        let is_generated = || {
            !self.is_in_lobby() || self.directives.iter().any(|it| matches!(it, Prepared::Generate))
        };
        let prepared = match directive {
            Directive::Setting(..) | Directive::Generate if is_generated() => {
                return Err(SettingError::Fixed.into());
            }
            Directive::Setting(key, value) => {
                let (key, value) = self.ruleset.settings().normalise(key, value)?;
                Prepared::Setting(key, value)
            }
            Directive::Generate => Prepared::Generate,
            _ if self.ruleset.extensions().next().is_none() => {
                return Err("the game has no scripts".into());
            }
            &Directive::Seat(faction, has_player) => {
                let exists = faction.index() < self.ruleset.factions().len();
                exists
                    .then_some(Prepared::Seat(faction, has_player))
                    .ok_or("there is no such faction")?
            }
            Directive::Extension(name, edit) => {
                let mut next =
                    Ruleset { schema: self.latest_schema().clone(), ..self.ruleset.clone() };
                next.edit_extension(name, edit)?;
                Prepared::Edit(next.schema)
            }
        };
        self.directives.push_back(prepared);
        Ok(self.commands.push_directive(directive.bytes()))
    }

    pub(super) fn resubmit_directive(&mut self, bytes: &[u8]) -> Result<u64, String> {
        self.queue_directive(&Directive::read(bytes)).map_err(|error| error.to_string())
    }

    pub(super) fn carry_out_directive(&mut self) {
        match self.directives.pop_front().expect("each was prepared as it was queued") {
            Prepared::Seat(faction, has_player) => {
                self.ruleset
                    .extensions()
                    .for_each(|it| it.set_player(&mut self.world, faction, has_player));
            }
            Prepared::Setting(key, value) => {
                self.world.change_status(|it| _ = it.settings.insert(key, value))
            }
            Prepared::Generate => self.leave_lobby(),
            Prepared::Edit(schema) => {
                self.set_schema(schema);
                self.update_modifiers();
                self.call_extensions(|it, world| it.after_edit(world));
            }
        }
    }
}
