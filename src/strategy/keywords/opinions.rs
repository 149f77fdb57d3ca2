//! Keywords for opinions and truces.

use super::super::opinions::add_opinion;
use super::super::truces::set_truce;
use super::super::{Diplomacy, Nation, Opinions};
use super::{NationId, faction, of_nation};
use crate::script::{Keywords, Reader};
use crate::{Decimal, Faction, World, field};

const LONGEST_TRUCE_DAYS: i64 = 1_000 * 365;

fn opinion(reader: &Reader<'_>, holder: NationId, of: Faction) -> Option<Decimal> {
    Some(reader.get(holder, field!(Opinions.of))?.get(&of).copied().unwrap_or_default())
}

pub(super) fn add(words: &mut Keywords) {
    opinions(words);
    truces(words);
}

fn opinions(words: &mut Keywords) {
    words
        .test("has_opinion", |reader, nation: NationId, (other, least): (Faction, Decimal)| {
            Some(opinion(reader, nation, other)? >= least)
        })
        .keys(["who", "value"])
        .about("It thinks at least so well of that nation.");
    words
        .test(
            "reverse_has_opinion",
            |reader, nation: NationId, (other, least): (Faction, Decimal)| {
                Some(opinion(reader, Nation::of(other), faction(nation))? >= least)
            },
        )
        .keys(["who", "value"])
        .about("That nation thinks at least so well of it.");
    words
        .effect("change_opinion", of_nation(add_opinion))
        .keys(["who", "value"])
        .about("Adds to what it thinks of that nation.");
    words
        .effect(
            "lower_opinion",
            |world: &mut World, nation: NationId, (other, amount): (Faction, Decimal)| {
                add_opinion(world, faction(nation), (other, -amount));
            },
        )
        .keys(["who", "value"])
        .about("Takes from what it thinks of that nation.");
}

fn truces(words: &mut Keywords) {
    words
        .test("truce_with", |reader, nation: NationId, other: Faction| {
            Some(reader.get(nation, field!(Diplomacy.truces))?.contains_key(&other))
        })
        .about("It has a truce with that nation.");
    words
        .effect(
            "swear_truce",
            |world: &mut World, nation: NationId, (other, years): (Faction, Decimal)| {
                let days = (years * 365.into()).ceil().clamp(0, LONGEST_TRUCE_DAYS);
                set_truce(world, [faction(nation), other], days as u32);
            },
        )
        .keys(["who", "years"])
        .about("Begins a truce with that nation, unless they are at war.");
    words
        .effect("break_truce", |world: &mut World, nation: NationId, other: Faction| {
            set_truce(world, [faction(nation), other], 0);
        })
        .about("Ends its truce with that nation.");
}
