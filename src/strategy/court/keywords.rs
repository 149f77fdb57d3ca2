//! Keywords for characters' ages and offices, and their names in texts.

use super::super::state::faction;
use super::super::{Map, Nation};
use super::{Character, Court, DAYS_PER_YEAR, Office, Person, USUAL_AGE, leave_office, remove};
use crate::script::{Keywords, Name, Names, Reader};
use crate::{Date, Decimal, Faction, Id, PublicId, World, field};

const OLDEST: i64 = 100_000;

const ON_ACTIONS: [(&str, &str); 8] = [
    ("on_monarch_death", "Its ruler has died."),
    ("on_new_monarch", "It has a new ruler."),
    ("on_regent", "A regent rules for its heir."),
    ("on_heir_death", "Its heir has died."),
    ("on_new_heir", "It has a new heir."),
    ("on_heir_needed_theocracy", "It is a theocracy, and has no heir."),
    ("on_queen_death", "Its ruler's consort has died."),
    ("on_new_consort", "Its ruler has a new consort."),
];

pub(super) fn add(words: &mut Keywords) {
    offices(words);
    ages(words);
    ON_ACTIONS.iter().for_each(|(name, about)| words.on_action::<Nation>(name, about));
    words.text::<Character>("GetName", name);
}

fn offices(words: &mut Keywords) {
    words
        .field("owner", field!(Person.nation))
        .about("The nation at whose court the character is.");
    words.field("ruler_scope", field!(Court.ruler)).also("monarch_scope").about("Its ruler.");
    words.field("heir_scope", field!(Court.heir)).about("Its heir.");
    words.field("consort_scope", field!(Court.consort)).about("Its ruler's consort.");
    words
        .field("newcomer_scope", field!(Court.newcomer))
        .about("The character that `create_character` made, until placed.");
    for (keyword, office) in [
        ("has_monarch", Office::Ruler),
        ("has_heir", Office::Heir),
        ("has_consort", Office::Consort),
    ] {
        let (name, is_filled) = (office.name(), move |reader: &Reader<'_>, nation| {
            Some(holder(reader, nation, office)?.is_some())
        });
        words.value(keyword, is_filled).about(&format!("Some character is its {name}."));
        words
            .by_id::<Character>()
            .effect(&format!("become_{name}_of"), move |world, id, nation: Faction| {
                office.give(world, nation, id)
            })
            .about(&format!("Makes the character that nation's {name}. The former one is gone."));
    }
    words
        .effect("create_character", |world, nation: PublicId<Nation>, ()| {
            _ = Office::Newcomer.fill(world, faction(nation))
        })
        .spawns::<Character>()
        .about("Makes a character of 30, who is its `newcomer_scope`.");
    words
        .effect("need_ruler", |world, nation: PublicId<Nation>, ()| {
            if Office::Ruler.holder(world, faction(nation)).is_none() {
                Office::Ruler.fill(world, faction(nation));
            }
        })
        .about("Gives it a ruler of 30, unless it has one.");
    words
        .value("months_of_ruling", |reader, nation: PublicId<Nation>| {
            Some(
                (reader.now().tick().0 - reader.get(nation, field!(Court.since))?.0) * 12
                    / DAYS_PER_YEAR as u32,
            )
        })
        .about("How long the reign has lasted in this match.");
    let mut characters = words.by_id::<Character>();
    characters
        .effect("leave_office", |world, id, ()| leave_office(world, id))
        .about("The character stays at court, with no office.");
    characters
        .effect("remove_character", |world, id, ()| remove(world, id))
        .about("The character is gone, and nobody succeeds.");
}

fn ages(words: &mut Keywords) {
    words
        .by_id::<Character>()
        .value("character_age", age)
        .about("The character's age in whole years.");
    for office in Office::ALL {
        let name = office.name();
        let read = move |reader: &Reader<'_>, nation| match holder(reader, nation, office)? {
            Some(character) => age(reader, character).map(Some),
            None => Some((office == Office::Ruler).then_some(USUAL_AGE as i32)),
        };
        words.value(&format!("{name}_age"), read).about(&format!("The age of its {name}."));
        let change = move |born: fn(i64, i64) -> i64| {
            move |world: &mut World, nation: PublicId<Nation>, years: Decimal| {
                let (nation, today) = (faction(nation), world.now().tick().0.into());
                let found = office
                    .holder(world, nation)
                    .or_else(|| (office == Office::Ruler).then(|| office.fill(world, nation)));
                if let Some((id, person)) =
                    found.and_then(|id| Some((id, world.get::<Person>(id)?)))
                {
                    set_birth(
                        world,
                        id,
                        born(today, person.born.into())
                            - years.floor().clamp(-OLDEST, OLDEST) * DAYS_PER_YEAR,
                    );
                }
            }
        };
        words
            .effect(&format!("set_{name}_age"), change(|today, _| today))
            .about(&format!("Sets the age of its {name}."));
        words
            .effect(&format!("change_{name}_age"), change(|_, born| born))
            .about(&format!("Adds to the age of its {name}."));
    }
    words
        .by_id::<Character>()
        .effect("set_birth_date", |world, id, date: Name| {
            let Ok(date) = world.content::<Names>().text(date).parse::<Date>() else { return };
            let day = |it: Date| {
                i64::from(it.year) * DAYS_PER_YEAR
                    + i64::from(it.month) * DAYS_PER_YEAR / 12
                    + i64::from(it.day)
            };
            set_birth(
                world,
                id,
                i64::from(world.now().tick().0) + day(date) - day(world.now().date()),
            );
        })
        .about("Sets the character's age by a date, such as `1420.5.1`.");
}

pub(super) fn set_birth(world: &mut World, character: Id<Character>, day: i64) {
    let today = i64::from(world.now().tick().0);
    let born = day.clamp(today - OLDEST * DAYS_PER_YEAR, today) as i32;
    world.get_mut::<Person>(character).into_iter().for_each(|it| it.born = born);
}

fn holder(
    reader: &Reader<'_>,
    nation: PublicId<Nation>,
    office: Office,
) -> Option<Option<Id<Character>>> {
    match office {
        Office::Ruler => reader.follow(nation, field!(Court.ruler)),
        Office::Heir => reader.follow(nation, field!(Court.heir)),
        Office::Consort => reader.follow(nation, field!(Court.consort)),
        Office::Newcomer => reader.follow(nation, field!(Court.newcomer)),
    }
}

fn age(reader: &Reader<'_>, character: Id<Character>) -> Option<i32> {
    let born = i64::from(*reader.get(character, field!(Person.born))?);
    Some(((i64::from(reader.now().tick().0) - born) / DAYS_PER_YEAR) as i32)
}

fn name(reader: &Reader<'_>, character: Id<Character>) -> Option<String> {
    if let Some(given) = reader.name(character, "character_name")? {
        return Some(with_capitals(reader.content::<Names>().text(given)));
    }
    let nation = reader.known_as(*reader.get(character, field!(Person.nation))?);
    let is_woman = reader.number(character, "is_woman")? > Decimal::ZERO;
    let usual = &reader.content::<Map>().scenario().nations[nation.index()].ruler_names
        [usize::from(is_woman)];
    let lot = usize::from(*reader.get(character, field!(Person.lot))?);
    Some(
        usual
            .split('\n')
            .nth(lot % usual.lines().count().max(1))
            .filter(|it| !it.is_empty())
            .unwrap_or("Nameless")
            .into(),
    )
}

/// `Ann II` for `ann ii`, since scripts keep names in lower case.
fn with_capitals(name: &str) -> String {
    let word = |(place, word): (usize, &str)| {
        let is_numeral = place > 0 && word.chars().all(|it| "ivx".contains(it));
        let (first, rest) =
            word.split_at(if is_numeral { word.len() } else { word.ceil_char_boundary(1) });
        first.to_uppercase() + rest
    };
    Vec::from_iter(name.split_whitespace().enumerate().map(word)).join(" ")
}
