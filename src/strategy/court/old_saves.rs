//! Saves of format 1 keep rulers, heirs and consorts as stored state of their nations.

use super::super::Nation;
use super::super::state::faction;
use super::keywords::set_birth;
use super::{DAYS_PER_YEAR, Office, USUAL_AGE, remove};
use crate::{Id, World};

const TRAITS: [&str; 9] =
    ["name", "culture", "religion", "adm", "dip", "mil", "claim", "personality", "flag"];

/// Each declaration that a nation had for an office, and the one that a character has for it.
fn moves(office: Office) -> Vec<(String, String)> {
    let name = office.name();
    let mut all =
        Vec::from_iter(TRAITS.map(|it| (format!("{name}_{it}"), format!("character_{it}"))));
    let dynasty =
        if office == Office::Ruler { "dynasty".into() } else { format!("{name}_dynasty") };
    all.extend([(format!("female_{name}"), "woman".into()), (dynasty, "character_dynasty".into())]);
    all
}

pub(super) fn make_characters(world: &mut World) {
    for nation in Vec::from_iter(world.all::<Nation>().filter_map(Id::public)) {
        let mut take = |office: Office| {
            let traits = Vec::from_iter(
                moves(office).into_iter().map(|(old, new)| (new, world.take_stored(nation, &old))),
            );
            let age = world.take_stored(nation, &format!("{}_age", office.name()));
            let is_filled = match office {
                Office::Ruler => !age.is_empty() || traits.iter().any(|it| !it.1.is_empty()),
                _ => !world.take_stored(nation, office.name()).is_empty(),
            };
            (office, is_filled, age, traits)
        };
        let saved = [Office::Ruler, Office::Heir, Office::Consort].map(&mut take);
        if saved.iter().all(|it| !it.1) {
            continue;
        }
        for ((office, is_filled, age, traits), usual_age) in
            saved.into_iter().zip([USUAL_AGE, 0, 25])
        {
            // Setting up gave the nation the court of its history. Its effects are the save's, and must stay.
            let former = office.holder(world, faction(nation));
            world.get_mut(nation).into_iter().for_each(|court| *office.in_court(court) = None);
            former.into_iter().for_each(|it| remove(world, it));
            if is_filled {
                let (character, years) = (
                    office.fill(world, faction(nation)),
                    age.number().map_or(usual_age, |it| it.floor()),
                );
                set_birth(
                    world,
                    character,
                    i64::from(world.now().tick().0) - years * DAYS_PER_YEAR,
                );
                traits
                    .into_iter()
                    .for_each(|(name, state)| world.put_stored(character, &name, state));
            }
        }
    }
}
