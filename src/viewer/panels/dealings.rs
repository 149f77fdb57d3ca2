//! What the player can do about another nation, and the proposals that wait on either side.

use super::{Button, Line, PanelBuilder, Tone};
use crate::strategy::{Diplomacy, Nation, Offers, Opinions, Proposals, Spies, Treaty};
use crate::viewer::news::{awaited, grounds};
use crate::viewer::orders::Order;
use crate::viewer::text::{sentence, treaty};
use crate::{Faction, View};

impl PanelBuilder<'_> {
    pub(super) fn dealings(&self, other: Faction) -> Option<Vec<Line>> {
        let view = self.commander().filter(|view| view.faction() != other)?;
        let (own, index) = (view.entity(Nation::of(view.faction()))?, other.index());
        let (diplomacy, name) = (own.get::<Diplomacy>()?, self.perspective.nation_name(other));
        let treaties = if diplomacy.wars.contains_key(&other) {
            let terms = format!(
                "At peace, each keeps what it occupies. {}",
                self.land_at_peace(&view, other)
            );
            Line::of_buttons([self.signing(&view, other, Treaty::Peace)]).note(Some(terms))
        } else if diplomacy.allies.contains(&other) {
            let button = self.button("Break alliance", Order::BreakAlliance(index));
            Line::of_buttons([button.warning(format!("Break with {name}?"))])
        } else {
            let war = self
                .button("Declare war", Order::DeclareWar(index))
                .warning(format!("Attack {name}?"));
            Line::of_buttons([war, self.signing(&view, other, Treaty::Alliance)])
        };
        let answer =
            own.get::<Proposals>().and_then(|it| it.to.get(&other).copied()).and_then(|it| {
                let note = grounds(it.declined.filter(|_| it.lapses > view.now().tick())?);
                Some(
                    Line::new(sentence(treaty(it.treaty)), "Declined")
                        .tone(Tone::Bad)
                        .note(Some(note.into())),
                )
            });
        let opinion = own.get::<Opinions>()?.of.get(&other).copied().unwrap_or_default();
        let spying = own
            .get::<Spies>()?
            .until
            .get(&other)
            .map(|&end| format!("At work until {}", self.date(end)));
        let others = [
            Line::flow("Our opinion", opinion),
            Line::of("Envoy").buttons([self.button("Send", Order::SendEnvoy(index))]),
            Line::of("Spy").note(spying).buttons([self.button("Send", Order::Spy(index))]),
        ];
        Some([treaties].into_iter().chain(answer).chain(others).collect())
    }

    /// The button that proposes a treaty, or accepts it if the other nation has proposed it.
    fn signing(&self, view: &View<'_>, other: Faction, sort: Treaty) -> Button {
        let offered = view
            .get::<Offers>(Nation::of(view.faction()))
            .and_then(|it| Some(it.from.get(&other)?.0));
        let word = if sort == Treaty::Peace { "peace" } else { "alliance" };
        if offered == Some(sort) {
            return self.button(format!("Accept {word}"), Order::Accept(other.index(), sort));
        }
        let button = self.button(format!("Propose {word}"), Order::Propose(other.index(), sort));
        let Some(proposal) = awaited(view).remove(&other) else { return button };
        let refusal = format!("They have until {} to answer", self.date(proposal.lapses));
        Button { label: "Awaiting their answer".into(), refusal: Some(refusal), ..button }
    }

    /// The proposals that the player has to answer, and then those that it has made.
    pub(super) fn proposals(&self, view: &View<'_>) -> Vec<Line> {
        let offers =
            view.get::<Offers>(Nation::of(view.faction())).into_iter().flat_map(|it| it.from);
        let offers = offers.map(|(from, (sort, lapses))| {
            let answers = self.commander().map(|_| {
                [
                    self.button("Accept", Order::Accept(from.index(), sort)),
                    self.button("Decline", Order::Decline(from.index())),
                ]
            });
            let land =
                if sort == Treaty::Peace { self.land_at_peace(view, from) } else { String::new() };
            let terms = format!("{}, until {}. {land}", sentence(treaty(sort)), self.date(lapses));
            self.nation_line(from, "").note(Some(terms)).buttons(answers.into_iter().flatten())
        });
        let own = awaited(view).into_iter().map(|(to, it)| {
            self.nation_line(to, "Pending")
                .tone(Tone::Faint)
                .note(Some(format!("Your offer of {}", treaty(it.treaty))))
        });
        offers.chain(own).collect()
    }
}
