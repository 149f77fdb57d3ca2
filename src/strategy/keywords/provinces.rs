//! Keywords of provinces.

use super::super::{Economy, Faith, Holding, Map, Province, ProvinceGroup, ProvinceId, Scenario};
use super::super::{development, territory};
use crate::script::{Keywords, Members, Name};
use crate::{Decimal, Faction, field};

pub(super) fn groups(words: &mut Keywords, scenario: &Scenario) {
    for (name, groups) in [
        ("area", &scenario.areas),
        ("region", &scenario.regions),
        ("superregion", &scenario.superregions),
        ("continent", &scenario.continents),
    ] {
        let members = |group: &ProvinceGroup| {
            Vec::from_iter(group.provinces.iter().map(|&it| ProvinceId::new(it as u32)))
        };
        words
            .groups(name, groups.iter().map(|group| (&group.name, members(group))))
            .about(&format!("The {name} that it is in."));
    }
}

pub(super) fn add(words: &mut Keywords) {
    words
        .value("is_land", |reader, province: ProvinceId| {
            Some(
                reader.get(province, field!(Holding.flags))? & (Holding::SEA | Holding::IMPASSABLE)
                    == 0,
            )
        })
        .about("It is land that can be owned.");
    words.in_play::<Province>("is_land");

    words.field("owner", field!(Holding.owner)).also("owned_by").about("Its owner.");
    words
        .effect("cede_province", |world, province: ProvinceId, to: Option<Faction>| {
            territory::change_owner(world, province, to);
        })
        .about("Gives it to a nation, or with `---` to nobody.");
    words
        .value("is_capital", |reader, province: ProvinceId| {
            Some(reader.get(province, field!(Holding.flags))? & Holding::CAPITAL != 0)
        })
        .about("It is its owner's capital.");
    words
        .list(
            "neighbor_province",
            |reader, province: ProvinceId, members: &mut Members<'_, Province>| {
                members.extend(reader.content::<Map>().neighbours(province));
                Some(())
            },
        )
        .about("The provinces across its borders and straits.");

    words
        .field("development", field!(Holding.development))
        .about("The sum of its base values, rounded up.");
    words.field("base_tax", field!(Economy.tax)).about("Its base tax.");
    words.field("base_production", field!(Economy.production)).about("Its base production.");
    words.field("base_manpower", field!(Economy.manpower)).about("Its base manpower.");
    let parts: [(&str, fn(&mut Economy) -> &mut Decimal); 3] = [
        ("tax", |it| &mut it.tax),
        ("production", |it| &mut it.production),
        ("manpower", |it| &mut it.manpower),
    ];
    for (name, part) in parts {
        words
            .effect(
                &format!("add_base_{name}"),
                move |world, province: ProvinceId, amount: Decimal| {
                    let Some(mut economy) = world.get::<Economy>(province) else { return };
                    *part(&mut economy) += amount;
                    development::set_economy(world, province, economy);
                },
            )
            .about(&format!("Adds to its base {name}."));
    }

    words.field("religion", field!(Faith.religion)).about("Its religion.");
    let convert = |world: &mut crate::World, province: ProvinceId, religion: Name| {
        _ = world.insert(province, Faith { religion })
    };
    words.effect("change_religion", convert).like("religion").about("Converts it.");
    words.effect("religion", convert).only_in_history().about("Its religion.");
}
