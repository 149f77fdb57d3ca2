//! Empires: where they start, what they learn and share, how rebels found them, and how they lose and win.

use std::collections::BTreeSet;

use fogline::*;
use serde::{Deserialize, Serialize};

use crate::Objection;
use crate::cities::{self, City, SCIENCE, Town};
use crate::map::{Land, Terrain};
use crate::units::{Class, Stack, Troop, Unit};

/// The entity that stands for a faction. An effect on it reaches all its cities and units.
#[derive(Kind)]
pub struct Empire;

impl Empire {
    /// A faction's entity.
    pub fn of(faction: Faction) -> PublicId<Self> {
        PublicId::new(faction.index() as u32)
    }
}

/// Something to learn. Each is also an effect in `data/common/static_modifiers`.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Technology {
    /// It allows libraries.
    Writing,
    /// It allows walls, and makes units stronger.
    Bronze,
    /// It allows rangers.
    Woodcraft,
    /// It allows watchtowers, and units see further.
    Optics,
    /// It makes units much stronger.
    Steel,
    /// It wins the match.
    Flight,
}

impl Technology {
    /// All of them, the cheapest first.
    pub const ALL: [Self; 6] =
        [Self::Writing, Self::Bronze, Self::Woodcraft, Self::Optics, Self::Steel, Self::Flight];

    /// The science that it takes, and the technology that it needs.
    pub fn terms(self) -> (i32, Option<Self>) {
        match self {
            Self::Writing => (60, None),
            Self::Bronze => (150, None),
            Self::Woodcraft => (300, None),
            Self::Optics => (600, Some(Self::Writing)),
            Self::Steel => (1500, Some(Self::Bronze)),
            Self::Flight => (8000, Some(Self::Steel)),
        }
    }
}

/// An empire's state.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Empire)]
#[know(owner)]
pub struct Court {
    /// Gathered, and not yet spent.
    pub science: Decimal,
    /// What it has learnt.
    pub technologies: BTreeSet<Technology>,
    /// Whom it shows what it sees.
    pub shows: BTreeSet<Faction>,
    /// Who shows it what they see.
    pub shown_by: BTreeSet<Faction>,
}

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    game.faction_kind::<Empire>()
        .component::<Court>()
        .generate(settle)
        .system(Rate::Daily, study)
        .system(Rate::Daily, judge)
        .command::<Learn>()
        .command::<ShareSight>()
}

/// Puts each empire on the land that is furthest from those before it.
fn settle(world: &mut World) {
    let lands = world.search::<Land>(|it| it.terrain != Terrain::Water);
    let lands =
        Vec::from_iter(lands.into_iter().filter_map(|it| Some((world.get::<Land>(it)?.at, it))));
    let mut starts = Vec::from_iter(world.dice("start", 0u64).pick(&lands).copied());
    for owner in world.factions() {
        let room = |(at, _): &&(radius::Hex, _)| starts.iter().map(|it| it.0.distance(*at)).min();
        let Some(&start) = lands.iter().max_by_key(room) else { return };
        starts.push(start);
        world.insert(Empire::of(owner), Court::default());
        for class in [Class::Settlers, Class::Scouts, Class::Warriors] {
            world.spawn(owner, "start", Troop::new(owner, class, start));
        }
    }
}

fn study(cities: Query<(&Town, &Modifiers<City>)>, mut courts: Query<&mut Court>) {
    for (_, (town, modifiers)) in cities.iter() {
        if let Some(court) = courts.get_mut(Empire::of(town.owner)) {
            court.science += modifiers.get(SCIENCE) + town.size.into();
        }
    }
}

/// Eliminates each empire that has no city and no settlers. The last one left has won.
fn judge(towns: Query<&Town>, troops: Query<&Troop>, mut deferred: Deferred) {
    let settlers = troops.iter().filter(|it| it.1.class == Class::Settlers).map(|it| it.1.owner);
    let alive = BTreeSet::from_iter(towns.iter().map(|it| it.1.owner).chain(settlers));
    for (unit, _) in troops.iter().filter(|it| !alive.contains(&it.1.owner)) {
        deferred.despawn(unit);
    }
    deferred.write(move |world| {
        for loser in world.factions().filter(|it| !alive.contains(it)) {
            world.set_faction_status(loser, FactionStatus::Eliminated);
        }
        if alive.len() <= 1 {
            world.end_match(alive, "conquest");
        }
    });
}

/// Makes a city, with the units in it, an empire of its own that knows what its old one knew.
pub(crate) fn secede(world: &mut World, city: Id<City>) -> Option<()> {
    let town = world.get::<Town>(city)?;
    let technologies = world.get::<Court>(Empire::of(town.owner))?.technologies;
    // Everyone learns the name, so it must not say where they are.
    let name = format!("Rebels {}", world.factions().len() + 1 - crate::EMPIRES.len());
    let rebels = world.create_faction(&name).ok()?;
    technologies.iter().for_each(|it| cities::give_effect(world, Empire::of(rebels), it, 1));
    world.insert(Empire::of(rebels), Court { technologies, ..Court::default() });
    cities::hand_over(world, city, rebels);
    let garrison: Vec<Id<Unit>> = world.settled().related::<Stack>().to(town.tile).collect();
    for unit in garrison {
        world.get_mut::<Troop>(unit).into_iter().for_each(|it| it.owner = rebels);
    }
    world.spawn(city, "militia", Troop::new(rebels, Class::Warriors, (town.at, town.tile)));
    Some(())
}

/// The viewer's own court.
pub fn court(view: &View<'_>) -> Option<CourtView> {
    view.get::<Court>(Empire::of(view.faction()))
}

/// Whether the viewer has a technology, if one is needed.
pub(crate) fn knows(view: &View<'_>, needed: Option<Technology>) -> bool {
    needed.is_none_or(|needed| court(view).is_some_and(|it| it.technologies.contains(&needed)))
}

/// Spends science on a technology.
#[derive(Command, Clone, Copy, Debug, PartialEq)]
pub struct Learn(pub Technology);

impl Command for Learn {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let (price, needed) = self.0.terms();
        Objection::AlreadyDone.unless(!knows(view, Some(self.0)))?;
        Objection::NeedsTechnology.unless(knows(view, needed))?;
        Objection::TooDear.unless(court(view).is_some_and(|it| it.science >= price.into()))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let empire = Empire::of(issuer.faction());
        let Some(court) = world.get_mut::<Court>(empire) else { return };
        court.science -= self.0.terms().0.into();
        court.technologies.insert(self.0);
        cities::give_effect(world, empire, self.0, 1);
        if self.0 == Technology::Flight {
            world.end_match([issuer.faction()], "science");
        }
    }
}

/// Begins or stops showing a rival all that the issuer sees.
#[derive(Command, Clone, Copy, Debug, PartialEq)]
pub struct ShareSight {
    /// The rival.
    pub with: Faction,
    /// Whether it is to begin.
    pub is_on: bool,
}

impl Command for ShareSight {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::NoSuchRival
            .unless(view.factions().any(|it| it == self.with && it != view.faction()))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let (from, to) = (issuer.faction(), self.with);
        let note = |set: &mut BTreeSet<Faction>, other| {
            if self.is_on { set.insert(other) } else { set.remove(&other) }
        };
        world.share_sight(from, to, if self.is_on { Level::SEEN } else { Level::UNKNOWN });
        world.get_mut::<Court>(Empire::of(from)).map(|it| note(&mut it.shows, to));
        world.get_mut::<Court>(Empire::of(to)).map(|it| note(&mut it.shown_by, from));
    }
}
