//! Keywords for wars and alliances.

use super::super::relations::{break_alliance, declare_war, make_alliance, make_white_peace};
use super::super::{Diplomacy, Holding, Nation, Spies};
use super::provinces::{development_where, total_development};
use super::{NationId, faction, of_nation, ratio};
use crate::script::{Keywords, Members, Reader};
use crate::{Decimal, Faction, World, field};

pub(super) fn add(words: &mut Keywords) {
    wars(words);
    alliances(words);
    words
        .test("is_spying_on", |reader, nation: NationId, other: Faction| {
            Some(reader.get(nation, field!(Spies.until))?.contains_key(&other))
        })
        .about("It has a spy in that nation.");
}

fn wars(words: &mut Keywords) {
    words
        .value("is_at_war", |reader, nation: NationId| {
            Some(!reader.get(nation, field!(Diplomacy.wars))?.is_empty())
        })
        .about("It is at war.");
    words
        .test("war_with", |reader, nation: NationId, other: Faction| {
            Some(reader.get(nation, field!(Diplomacy.wars))?.contains_key(&other))
        })
        .about("It is at war with that nation.");
    words
        .list("war_enemy_country", |reader, nation: NationId, members: &mut Members<'_, Nation>| {
            let enemies = reader.get(nation, field!(Diplomacy.wars))?.keys();
            members.extend(enemies.copied().map(Nation::of));
            Some(())
        })
        .about("The nations that it is at war with.");
    words
        .test("war_score_against", |reader, nation: NationId, (enemy, least): (Faction, Decimal)| {
            Some(reader.get(nation, field!(Diplomacy.wars))?.contains_key(&enemy) && score(reader, faction(nation), enemy)? >= least)
        })
        .keys(["who", "value"])
        .about("It is at war with that nation, and holds so many percent more of its development than it has lost to it.");
    words
        .value("war_score", |reader, nation: NationId| {
            let mut enemies = reader.get(nation, field!(Diplomacy.wars))?.keys();
            enemies.try_fold(None, |best: Option<Decimal>, &it| {
                Some(best.max(Some(score(reader, faction(nation), it)?)))
            })
        })
        .about("The best of its scores in `war_score_against`. It has none in peace.");
    words
        .effect("declare_war", of_nation(declare_war))
        .about("It attacks that nation, whose allies join the war.");
    words
        .effect("white_peace", between(make_white_peace))
        .about("Ends its war with that nation. Each gives back what it occupies.");
}

fn score(reader: &Reader<'_>, nation: Faction, enemy: Faction) -> Option<Decimal> {
    let share_held = |holder, owner| {
        let is_held = |it| Some(*reader.get(it, field!(Holding.controller))? == Some(holder));
        let held = development_where(reader, Nation::of(owner), is_held)?;
        Some(ratio(held * 100.into(), total_development(reader, Nation::of(owner))?))
    };
    Some(share_held(nation, enemy)? - share_held(enemy, nation)?)
}

fn alliances(words: &mut Keywords) {
    words
        .test("alliance_with", |reader, nation: NationId, other: Faction| {
            Some(reader.get(nation, field!(Diplomacy.allies))?.contains(&other))
        })
        .about("It is allied to that nation.");
    words
        .value("num_of_allies", |reader, nation: NationId| {
            Some(reader.get(nation, field!(Diplomacy.allies))?.len() as u32)
        })
        .about("How many allies it has.");
    words
        .list("ally", |reader, nation: NationId, members: &mut Members<'_, Nation>| {
            let allies = reader.get(nation, field!(Diplomacy.allies))?;
            members.extend(allies.iter().copied().map(Nation::of));
            Some(())
        })
        .about("Its allies.");
    words
        .effect("create_alliance", between(make_alliance))
        .about("Allies it to that nation, unless they are at war.");
    words
        .effect("break_alliance", between(break_alliance))
        .about("Ends its alliance with that nation.");
}

fn between(change: fn(&mut World, [Faction; 2])) -> impl Fn(&mut World, NationId, Faction) {
    move |world, nation, other| change(world, [faction(nation), other])
}
