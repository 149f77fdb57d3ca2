//! Keywords for a nation's tag, existence, prestige, infamy, reputation, stability and war exhaustion.

use super::super::{Diplomacy, Domestic, Map, Nation, Standing, domestic, standing};
use super::{NationId, of_nation};
use crate::script::{Keywords, Members};
use crate::{Global, PublicId, field};

pub(super) fn add(words: &mut Keywords) {
    words.identity::<Nation>("tag").about("It is this nation.");
    words.field("exists", field!(Diplomacy.exists)).about("It owns land.");
    words
        .test("exists", |reader, _: PublicId<Global>, nation: NationId| {
            reader.get(nation, field!(Diplomacy.exists)).copied()
        })
        .about("That nation owns land.");
    words.in_play::<Nation>("exists");
    words
        .list("unused_colony", |reader, _: PublicId<Global>, members: &mut Members<'_, Nation>| {
            let nations = (0..).map(NationId::new).zip(&reader.content::<Map>().scenario().nations);
            for (id, _) in nations.filter(|(_, it)| it.is_for_colonies) {
                members.extend((!reader.get(id, field!(Diplomacy.exists))?).then_some(id));
            }
            Some(())
        })
        .about("The landless nations that are kept for colonial nations.");
    words
        .value("num_of_colonists", |reader, nation: NationId| {
            Some(u32::from(*reader.get(nation, field!(Diplomacy.exists))?))
        })
        .about("How many colonies it can settle at once: one, if it has land.");

    words.field("prestige", field!(Standing.prestige)).about("Its prestige, from -100 to 100.");
    words.effect("add_prestige", of_nation(standing::add_prestige)).about("Adds to its prestige.");
    words.field("infamy", field!(Standing.infamy)).about("Its infamy, from 0 to 100.");
    words.effect("add_infamy", of_nation(standing::add_infamy)).about("Adds to its infamy.");
    words
        .field("diplomatic_reputation", field!(Standing.reputation))
        .about("Its diplomatic reputation as the month began.");

    words.field("stability", field!(Domestic.stability)).about("Its stability, from -3 to 3.");
    words
        .effect("add_stability", of_nation(domestic::add_stability))
        .about("Adds to its stability.");
    words
        .field("war_exhaustion", field!(Domestic.war_exhaustion))
        .about("Its war exhaustion, from 0 to 20.");
    words
        .effect("add_war_exhaustion", of_nation(domestic::add_war_exhaustion))
        .about("Adds to its war exhaustion.");
}
