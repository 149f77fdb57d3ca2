//! The perspective from which the page sees a match, which limits what it may be shown.

use super::text;
use crate::script::{Name, Names};
use crate::strategy::{Holding, Map, PrivateName, Province, ProvinceId, Scenario, Unit};
use crate::{Component, Faction, Known, Level, Now, PublicId, Ruleset, Sim, Tick, View};

#[derive(Clone, Copy)]
pub(super) enum Viewpoint<'a> {
    /// Only the scenario's files, for a player who has yet to pick a nation.
    Files,
    Faction(View<'a>),
    /// For a replay or an overseer. Each thing is shown as its owner knows it.
    World(&'a Sim),
}

pub(super) struct Perspective<'a> {
    pub ruleset: &'a Ruleset,
    pub viewpoint: Viewpoint<'a>,
}

/// How well a province is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Knowledge {
    Unknown,
    Remembered(Tick),
    Seen,
}

/// The page's id for an army. It includes the faction, since handles are unique only within one view,
/// and the whole world is shown through many views.
pub(super) fn army_id(faction: Faction, handle: u32) -> u64 {
    u64::from(faction) << 32 | u64::from(handle)
}

pub(super) fn id_of(army: &Known<'_, Unit>) -> u64 {
    army_id(army.view().faction(), army.handle().number())
}

impl<'a> Perspective<'a> {
    pub fn map(&self) -> &'a Map {
        self.ruleset.content().expect("the viewer begins only with a game that has a map")
    }

    pub fn scenario(&self) -> &'a Scenario {
        self.map().scenario()
    }

    pub fn province(&self, index: u32) -> Option<ProvinceId> {
        ((index as usize) < self.scenario().provinces.len()).then(|| ProvinceId::new(index))
    }

    pub fn nation(&self, index: usize) -> Option<Faction> {
        self.ruleset.factions().nth(index)
    }

    pub fn nation_name(&self, nation: Faction) -> &'a str {
        &self.scenario().nations[self.known_as(nation).index()].name
    }

    /// The nation whose name and colour this one now bears.
    fn known_as(&self, nation: Faction) -> Faction {
        self.view_of(None).map_or(nation, |view| crate::script::Reader::from(view).known_as(nation))
    }

    /// Each nation that bears another's name, and that other.
    pub fn borrowed_names(&self) -> Vec<(usize, usize)> {
        self.ruleset
            .factions()
            .map(|it| (it.index(), self.known_as(it).index()))
            .filter(|it| it.0 != it.1)
            .collect()
    }

    pub fn now(&self) -> Option<Now<'a>> {
        self.view_of(None).map(|view| view.now())
    }

    pub fn own_view(&self) -> Option<View<'a>> {
        let Viewpoint::Faction(view) = self.viewpoint else { return None };
        Some(view)
    }

    /// The view through which to show something with this owner.
    pub fn view_of(&self, owner: Option<Faction>) -> Option<View<'a>> {
        match self.viewpoint {
            Viewpoint::World(sim) => Some(sim.view(owner.or(self.nation(0))?)),
            _ => self.own_view(),
        }
    }

    /// A component as it is known now, or else as it is remembered.
    pub fn latest<T: Component>(&self, id: PublicId<T::Kind>) -> Option<T::Seen> {
        match self.viewpoint {
            Viewpoint::World(sim) => self.view_of(None)?.as_owner(sim.world().get::<T>(id)?),
            _ => self.own_view()?.entity(id)?.latest::<T>(),
        }
    }

    pub fn knowledge(&self, province: PublicId<Province>) -> Knowledge {
        let Some(view) = self.own_view() else { return Knowledge::Seen };
        match view.entity(province) {
            Some(known) if known.level() >= Level::SEEN => Knowledge::Seen,
            known => (known.and_then(|it| it.memory()))
                .map_or(Knowledge::Unknown, |memory| Knowledge::Remembered(memory.tick())),
        }
    }

    pub fn date(&self, tick: Tick) -> String {
        text::date(self.ruleset.schema.calendar.date(tick))
    }

    /// The player's own name for a province, if it has given one.
    pub fn private_name(&self, province: ProvinceId) -> Option<String> {
        self.own_view()?.get::<PrivateName>(province)?.name
    }

    pub fn province_name(&self, province: ProvinceId) -> String {
        self.private_name(province)
            .unwrap_or_else(|| self.scenario().provinces[province.index()].name.clone())
    }

    /// A script's name in words.
    pub fn title(&self, name: Name) -> String {
        text::title(self.ruleset, self.text_of(name))
    }

    pub fn text_of(&self, name: Name) -> &'a str {
        self.ruleset.content::<Names>().map_or("", |names| names.text(name))
    }

    /// The provinces of `owner` that `holder` controls.
    pub fn held_by(&self, owner: Faction, holder: Faction) -> Vec<ProvinceId> {
        let wanted = Some((Some(owner), Some(holder)));
        let is_held =
            |&id: &_| self.latest::<Holding>(id).map(|it| (it.owner, it.controller)) == wanted;
        self.map().provinces().filter(is_held).collect()
    }

    pub fn armies(&self) -> Vec<Known<'a, Unit>> {
        match self.viewpoint {
            Viewpoint::Files => Vec::new(),
            Viewpoint::Faction(view) => view.all().collect(),
            Viewpoint::World(sim) => {
                self.ruleset.factions().flat_map(|it| sim.view(it).owned()).collect()
            }
        }
    }

    pub fn army(&self, id: u64) -> Option<Known<'a, Unit>> {
        self.view_of(self.nation((id >> 32) as usize))?.all().find(|it| id_of(it) == id)
    }
}
