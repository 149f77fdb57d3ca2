//! Turns a frame's events into notifications for the player.

use crate::Faction;
use crate::ecs::Escaped;
use crate::net::{ClientEvent, Lobby, Member};
use crate::present::{Correction, Frame};
use crate::strategy::{Diplomacy, DiplomacyView, Nation};
use crate::viewer::notifications::Notifications;
use crate::viewer::panels::Tone;
use crate::viewer::perspective::Perspective;
use crate::viewer::text::sentence;

#[derive(Default)]
pub(super) struct Notifier {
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
fn name_of(member: &Member, perspective: &Perspective<'_>) -> String {
    let role = member.role.seat().map_or_else(
        || format!("{} #{}", member.role.describe(perspective.ruleset), member.id.0),
        |seat| perspective.nation_name(seat).into(),
    );
    if member.name.is_empty() {
        sentence(&role)
    } else {
        format!("{} ({role})", Escaped(&member.name))
    }
}

impl Notifier {
    pub fn notify(
        &mut self,
        frame: &Frame<'_>,
        perspective: &Perspective<'_>,
        notes: &mut Notifications,
    ) {
        for correction in frame.corrections() {
            if let Correction::Withdrawn { refusal, .. } = correction {
                notes.notify(format!("An order was refused: {refusal}"), Tone::Bad);
            }
        }
        for event in frame.events() {
            match event {
                ClientEvent::Chat(chat) => {
                    let speaker = chat.from.as_ref().map(|it| name_of(it, perspective));
                    notes.chat(
                        speaker.unwrap_or("The operator".into()),
                        Escaped(&chat.text).to_string(),
                    );
                }
                ClientEvent::Left(it) => {
                    notes.notify(name_of(it, perspective) + " has gone", Tone::Plain)
                }
                ClientEvent::RoleRefused(why) => {
                    notes.notify(sentence(&why.to_string()), Tone::Bad)
                }
                ClientEvent::Throttled => notes.notify("That came too soon".into(), Tone::Bad),
                ClientEvent::Migrated(_) => {
                    notes.notify("The match has a new host".into(), Tone::Plain)
                }
                ClientEvent::Waiting(_) => {
                    notes.notify("That needs the host's consent".into(), Tone::Plain)
                }
                ClientEvent::SuccessorDropped => {
                    notes.notify("The host has lost its successor".into(), Tone::Bad)
                }
                ClientEvent::Hosting => notes.notify("You are now the host".into(), Tone::Plain),
                _ => {}
            }
        }
        if self.relations.is_none() || frame.changed::<Diplomacy>().next().is_some() {
            self.notify_of_relations(perspective, notes);
        }
    }

    fn notify_of_relations(
        &mut self,
        perspective: &Perspective<'_>,
        notes: &mut Notifications,
    ) -> Option<()> {
        let own = perspective.own_view()?.faction();
        let now = perspective.latest::<Diplomacy>(Nation::of(own))?;
        let (_, before) = self.relations.replace((own, now.clone())).filter(|it| it.0 == own)?;
        for (has, lacks, [war, alliance]) in [
            (&now, &before, [("War with", Tone::Bad), ("Alliance with", Tone::Good)]),
            (&before, &now, [("Peace with", Tone::Good), ("No more alliance with", Tone::Bad)]),
        ] {
            let wars =
                has.wars.keys().filter(|it| !lacks.wars.contains_key(it)).map(|it| (it, war));
            let allies = has.allies.difference(&lacks.allies).map(|it| (it, alliance));
            for (&other, (text, tone)) in wars.chain(allies) {
                notes.notify(format!("{text} {}", perspective.nation_name(other)), tone);
            }
        }
        Some(())
    }
}
