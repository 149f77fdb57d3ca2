//! Rulers, heirs and consorts. This plugin keeps who they are, their ages and their offices. What they are like, and
//! when they die and succeed, is in `data/base/common/vocabulary`, where a mod can change it.

mod keywords;
mod old_saves;

use serde::{Deserialize, Serialize};

use super::Nation;
use crate::{Component, Faction, Id, Kind, Level, SimBuilder, Tick, World};

const DAYS_PER_YEAR: i64 = 365;
/// The age of a character who is given none.
const USUAL_AGE: i64 = 30;
/// The source of the effects that end with a reign.
const OF_RULER: &str = "ruler";

/// A person whom scripts know. Every nation knows of every one.
#[derive(Kind, Debug)]
pub struct Character;

/// What the rules keep of a character.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Character)]
#[know(public)]
#[non_exhaustive]
pub struct Person {
    /// The nation at whose court the character is.
    #[owner]
    pub nation: Faction,
    /// The day of birth, counted from the match's first day.
    pub born: i32,
    /// Chooses among the nation's usual names, for a character whom no script has named.
    pub lot: u16,
}

/// Who holds a nation's offices. A nation has none until history or a script gives it a government or a ruler.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Court {
    /// The ruler, or the regent.
    pub ruler: Option<Id<Character>>,
    /// Who succeeds.
    pub heir: Option<Id<Character>>,
    /// The ruler's spouse.
    pub consort: Option<Id<Character>>,
    /// The character whom a script is still describing.
    pub newcomer: Option<Id<Character>>,
    /// When the reign began.
    pub since: Tick,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Office {
    Ruler,
    Heir,
    Consort,
    Newcomer,
}

impl Office {
    const ALL: [Self; 4] = [Self::Ruler, Self::Heir, Self::Consort, Self::Newcomer];

    fn name(self) -> &'static str {
        ["ruler", "heir", "consort", "newcomer"][self as usize]
    }

    fn in_court(self, court: &mut Court) -> &mut Option<Id<Character>> {
        match self {
            Self::Ruler => &mut court.ruler,
            Self::Heir => &mut court.heir,
            Self::Consort => &mut court.consort,
            Self::Newcomer => &mut court.newcomer,
        }
    }

    fn holder(self, world: &World, nation: Faction) -> Option<Id<Character>> {
        *self.in_court(&mut world.get(Nation::of(nation))?)
    }

    /// Gives the office to a character, who leaves any other. Whoever held it is gone for good.
    fn give(self, world: &mut World, nation: Faction, character: Id<Character>) {
        leave_office(world, character);
        self.holder(world, nation).into_iter().for_each(|former| remove(world, former));
        let today = world.now().tick();
        world.get_mut::<Person>(character).into_iter().for_each(|it| it.nation = nation);
        if let Some(court) = world.get_mut::<Court>(Nation::of(nation)) {
            *self.in_court(court) = Some(character);
            court.since = if self == Self::Ruler { today } else { court.since };
        }
    }

    /// Gives the office to a new character.
    fn fill(self, world: &mut World, nation: Faction) -> Id<Character> {
        let born = (i64::from(world.now().tick().0) - USUAL_AGE * DAYS_PER_YEAR) as i32;
        let character = world.spawn(nation, "character", Person { nation, born, lot: 0 });
        let lot = world.dice("name", character).bits() as u16;
        world.insert(character, Person { nation, born, lot });
        self.give(world, nation, character);
        character
    }
}

fn leave_office(world: &mut World, character: Id<Character>) {
    let Some(Person { nation, .. }) = world.get(character) else { return };
    for office in Office::ALL {
        if office.holder(world, nation) == Some(character) {
            world
                .get_mut(Nation::of(nation))
                .into_iter()
                .for_each(|it| *office.in_court(it) = None);
            if office == Office::Ruler {
                world.remove_effects_from(Nation::of(nation), OF_RULER);
            }
        }
    }
}

fn remove(world: &mut World, character: Id<Character>) {
    leave_office(world, character);
    world.despawn(character);
}

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .component::<Person>()
        .component::<Court>()
        .known_to_all::<Character>(Level::PUBLIC)
        .script_scope::<Character>("character")
        .keywords(keywords::add)
        .set_up(|world| {
            Vec::from_iter(world.all::<Nation>())
                .into_iter()
                .for_each(|it| _ = world.insert(it, Court::default()))
        })
        .after_upgrade(old_saves::make_characters)
}
