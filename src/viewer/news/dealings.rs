//! News of wars, alliances and proposals.

use std::collections::{BTreeMap, BTreeSet};

use super::Findings;
use crate::strategy::{Diplomacy, Grounds, Nation, Offers, Proposal, Proposals, Treaty};
use crate::viewer::panels::Tone;
use crate::viewer::protocol::Focus;
use crate::viewer::text::treaty;
use crate::{Faction, Tick, View};

#[derive(Default)]
pub(super) struct Dealings {
    enemies: BTreeSet<Faction>,
    allies: BTreeSet<Faction>,
    offers: BTreeMap<Faction, (Treaty, Tick)>,
    /// The nation's own proposals that have been declined or have lapsed.
    ended: BTreeMap<Faction, Proposal>,
}

fn proposals(view: &View<'_>) -> BTreeMap<Faction, Proposal> {
    view.get::<Proposals>(Nation::of(view.faction())).map(|it| it.to).unwrap_or_default()
}

fn exists(view: &View<'_>, nation: Faction) -> bool {
    view.get::<Diplomacy>(Nation::of(nation)).is_some_and(|it| it.exists)
}

/// The nation's own proposals that wait for an answer.
pub(in crate::viewer) fn awaited(view: &View<'_>) -> BTreeMap<Faction, Proposal> {
    let mut all = proposals(view);
    all.retain(|&to, it| {
        it.declined.is_none() && it.lapses > view.now().tick() && exists(view, to)
    });
    all
}

/// Why a nation has declined, and what would change its mind.
pub(in crate::viewer) fn grounds(grounds: Grounds) -> &'static str {
    match grounds {
        Grounds::TooSoon => "They will not end so young a war, unless you hold most of their land.",
        Grounds::Hopeful => "They have lost nothing. Occupy some of their land, or outlast them.",
        Grounds::EnoughAllies => "They have allies enough.",
        Grounds::Distrust => "They distrust you. Envoys help, and so does less infamy.",
        Grounds::Unstated => "They give no reason.",
    }
}

impl Dealings {
    pub fn proposers(&self) -> impl Iterator<Item = Faction> {
        self.offers.keys().copied()
    }

    pub fn update(&mut self, findings: &mut Findings<'_>) {
        let (view, perspective) = (findings.view, findings.perspective);
        let own = Nation::of(view.faction());
        let Some((diplomacy, offers)) = view.get::<Diplomacy>(own).zip(view.get::<Offers>(own))
        else {
            return;
        };
        let (enemies, allies) = (diplomacy.wars.into_keys().collect(), diplomacy.allies);
        let (mut ended, awaited) = (proposals(&view), awaited(&view));
        ended.retain(|&to, _| !awaited.contains_key(&to) && exists(&view, to));
        let before = std::mem::replace(self, Self { enemies, allies, offers: offers.from, ended });
        // Wars and alliances end with a nation, which is no peace. The closing screen tells of its defeat.
        if !diplomacy.exists {
            return;
        }
        let mut tell = |other: Faction, tone, text: &dyn Fn(&str) -> String| {
            findings.tell(text(perspective.nation_name(other)), tone, Focus::of_nation(other));
        };
        for &other in self.enemies.difference(&before.enemies) {
            tell(other, Tone::Bad, &|name| format!("War with {name}"));
        }
        for &other in before.enemies.difference(&self.enemies) {
            match exists(&view, other) {
                true => tell(other, Tone::Good, &|name| format!("Peace with {name}")),
                false => tell(other, Tone::Good, &|name| {
                    format!("{name} has fallen, and the war is over")
                }),
            }
        }
        for &other in self.allies.difference(&before.allies) {
            tell(other, Tone::Good, &|name| format!("Alliance with {name}"));
        }
        for &other in before.allies.difference(&self.allies) {
            tell(other, Tone::Bad, &|name| format!("The alliance with {name} has ended"));
        }
        for (&other, &(sort, _)) in
            self.offers.iter().filter(|it| !before.offers.contains_key(it.0))
        {
            tell(other, Tone::Plain, &|name| format!("{name} proposes {}", treaty(sort)));
        }
        for (&other, &(sort, lapses)) in &before.offers {
            if !self.offers.contains_key(&other) && lapses <= view.now().tick() {
                tell(other, Tone::Plain, &|name| {
                    format!("The offer of {} from {name} has lapsed", treaty(sort))
                });
            }
        }
        // A proposal that has been signed is gone, and has been told as a peace or an alliance.
        for (&other, it) in self.ended.iter().filter(|it| before.ended.get(it.0) != Some(it.1)) {
            tell(other, Tone::Bad, &|name| match it.declined {
                Some(why) => format!("{name} declines {}. {}", treaty(it.treaty), grounds(why)),
                None => format!("{name} has not answered your offer of {}", treaty(it.treaty)),
            });
        }
    }
}
