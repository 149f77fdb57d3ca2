//! Telling a player what has just happened.

use crate::Faction;
use crate::ecs::Escaped;
use crate::net::{ClientEvent, Lobby, Member};
use crate::present::{Correction, Frame};
use crate::strategy::{Diplomacy, DiplomacyView, Nation};
use crate::viewer::notes::Notes;
use crate::viewer::panels::Tone;
use crate::viewer::window::Window;
use crate::viewer::wording::sentence;

#[derive(Default)]
pub(super) struct News {
    /// Whose relations were last looked at, and how they stood.
    relations: Option<(Faction, DiplomacyView)>,
}

/// A member's name, with its number if another member has the same one.
pub(super) fn shown_name(member: &Member, lobby: &Lobby) -> String {
    let is_shared = lobby.members().any(|it| it.id != member.id && it.name == member.name);
    match Escaped(&member.name).to_string() {
        name if is_shared && !name.is_empty() => format!("{name} #{}", member.id.0),
        name => name,
    }
}

/// Each seat has one player, so only other members need their numbers.
fn name_of(member: &Member, window: &Window<'_>) -> String {
    let role = member.role.seat().map_or_else(
        || format!("{} #{}", member.role.describe(window.ruleset), member.id.0),
        |seat| window.nation_name(seat).into(),
    );
    if member.name.is_empty() {
        sentence(&role)
    } else {
        format!("{} ({role})", Escaped(&member.name))
    }
}

impl News {
    pub fn tell(&mut self, frame: &Frame<'_>, window: &Window<'_>, notes: &mut Notes) {
        for correction in frame.corrections() {
            if let Correction::Withdrawn { refusal, .. } = correction {
                notes.tell(format!("An order was refused: {refusal}"), Tone::Bad);
            }
        }
        for event in frame.events() {
            match event {
                ClientEvent::Chat(chat) => {
                    let speaker = chat.from.as_ref().map(|it| name_of(it, window));
                    notes.chat(
                        speaker.unwrap_or("The operator".into()),
                        Escaped(&chat.text).to_string(),
                    );
                }
                ClientEvent::Left(it) => notes.tell(name_of(it, window) + " has gone", Tone::Plain),
                ClientEvent::RoleRefused(why) => notes.tell(sentence(&why.to_string()), Tone::Bad),
                ClientEvent::Throttled => notes.tell("That came too soon".into(), Tone::Bad),
                ClientEvent::Migrated(_) => {
                    notes.tell("The match has a new host".into(), Tone::Plain)
                }
                ClientEvent::Waiting(_) => {
                    notes.tell("That needs the host's consent".into(), Tone::Plain)
                }
                ClientEvent::SuccessorDropped => {
                    notes.tell("The host has lost its successor".into(), Tone::Bad)
                }
                ClientEvent::Hosting => notes.tell("You are now the host".into(), Tone::Plain),
                _ => {}
            }
        }
        if self.relations.is_none() || frame.changed::<Diplomacy>().next().is_some() {
            self.tell_of_relations(window, notes);
        }
    }

    fn tell_of_relations(&mut self, window: &Window<'_>, notes: &mut Notes) -> Option<()> {
        let own = window.own_view()?.faction();
        let now = window.latest::<Diplomacy>(Nation::of(own))?;
        let (_, before) = self.relations.replace((own, now.clone())).filter(|it| it.0 == own)?;
        for (has, lacks, [war, alliance]) in [
            (&now, &before, [("War with", Tone::Bad), ("Alliance with", Tone::Good)]),
            (&before, &now, [("Peace with", Tone::Good), ("No more alliance with", Tone::Bad)]),
        ] {
            let wars =
                has.wars.keys().filter(|it| !lacks.wars.contains_key(it)).map(|it| (it, war));
            let allies = has.allies.difference(&lacks.allies).map(|it| (it, alliance));
            for (&other, (text, tone)) in wars.chain(allies) {
                notes.tell(format!("{text} {}", window.nation_name(other)), tone);
            }
        }
        Some(())
    }
}
