//! Fervor, a worked example of a mechanic: state, a modifier, a system, handlers and keywords in
//! one plugin, with its effects in `common/fervor`.
//!
//! A reformed nation gains fervor monthly, up to 100, and has 10 as it converts. It pays an effect's
//! `cost` to switch that on, and loses its effects in any month that leaves it with less than 8.

use serde::{Deserialize, Serialize};

use super::{Converted, Nation, StateFaith};
use crate::script::{Keywords, Name, Names, Reader, Scripts, ScriptsReloaded};
use crate::{Component, Content, Decimal, Deferred, Events, Faction, Global, Modifier, Modifiers};
use crate::{PublicId, Rate, Res, ResMut, Row, SimBuilder, World, field};

const RELIGION: &str = "reformed";
const FOLDER: &str = "common/fervor";
const MOST: Decimal = Decimal::from_int(100);
const ON_CONVERSION: Decimal = Decimal::from_int(10);
const LEAST_FOR_EFFECTS: Decimal = Decimal::from_int(8);

/// The fervor that a reformed nation gains in a month.
pub const MONTHLY_FERVOR: Modifier<Nation> = Modifier::new("monthly_fervor_increase", Decimal::ONE);

/// A nation's fervor.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Fervor {
    /// From 0 to 100, and always 0 unless the nation is reformed.
    pub points: Decimal,
}

/// The reformed religion, once some script has named it.
#[derive(Component, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
struct FerventReligion(Option<Name>);

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .component::<Fervor>()
        .resource(FerventReligion::default())
        .modifier(MONTHLY_FERVOR)
        .keywords(keywords)
        .set_up(start)
        .system(Rate::Monthly, grow)
        .on::<Converted, _>(convert)
        .on::<ScriptsReloaded, _>(find_religion)
}

fn keywords(words: &mut Keywords) {
    let funds = |reader: &Reader<'_>, nation| {
        reader.get(Nation::of(nation), field!(Fervor.points)).copied()
    };
    words.switches::<Nation>(FOLDER, funds, |world, nation, cost| {
        add(world, Nation::of(nation), -cost)
    });
    words.field("fervor", field!(Fervor.points)).about("Its fervor.");
    words.effect("add_fervor", add).about("Adds to the fervor of a reformed nation.");
    words
        .value("has_active_fervor", |reader, nation: PublicId<Nation>| {
            let mut effects = reader.content::<Scripts>().switches_in(FOLDER);
            effects
                .try_fold(false, |found, effect| Some(found || reader.has_effect(nation, effect)?))
        })
        .about("It has switched on an effect of fervor.");
}

fn start(world: &mut World) {
    world.resource_mut::<FerventReligion>().0 = world.content::<Names>().find(RELIGION);
    for nation in world.all::<Nation>().collect::<Vec<_>>() {
        world.insert(nation, Fervor::default());
    }
}

/// Looks the religion up again after a reload, because an edited script may be the first to name it.
fn find_religion(mut fervent: ResMut<'_, FerventReligion>, names: Content<'_, Names>) {
    fervent.0 = names.find(RELIGION);
}

fn add(world: &mut World, nation: PublicId<Nation>, amount: Decimal) {
    let religion = world.get::<StateFaith>(nation).and_then(|faith| faith.religion);
    if religion.is_some() && religion == world.content::<Names>().find(RELIGION) {
        let fervor = world.get_mut::<Fervor>(nation).into_iter();
        fervor.for_each(|it| it.points = (it.points + amount).clamp(Decimal::ZERO, MOST));
    }
}

fn grow(
    row: &mut Row<'_, Nation>,
    (fervor, faith, modifiers): (&mut Fervor, &StateFaith, &Modifiers<Nation>),
    fervent: &Res<'_, FerventReligion>,
) {
    if faith.religion.is_none() || faith.religion != fervent.0 {
        return;
    }
    fervor.points = (fervor.points + modifiers.get(MONTHLY_FERVOR)).clamp(Decimal::ZERO, MOST);
    if let Some(nation) = row.id().public().filter(|_| fervor.points < LEAST_FOR_EFFECTS) {
        row.write(move |world| lose_effects(world, nation));
    }
}

fn convert(conversions: Events<'_, Converted>, mut deferred: Deferred<'_>) {
    conversions.iter().for_each(|&it| {
        deferred.write(move |world| restart(world, it.nation, [it.from, Some(it.to)]))
    });
}

fn restart(world: &mut World, nation: Faction, [from, to]: [Option<Name>; 2]) {
    let (Some(reformed), nation) = (world.content::<Names>().find(RELIGION), Nation::of(nation))
    else {
        return;
    };
    if to == Some(reformed) {
        add(world, nation, ON_CONVERSION);
    } else if from == Some(reformed) {
        world.insert(nation, Fervor::default());
        lose_effects(world, nation);
    }
}

fn lose_effects(world: &mut World, nation: PublicId<Nation>) {
    let effects: Vec<String> =
        world.content::<Scripts>().switches_in(FOLDER).map(String::from).collect();
    effects.iter().for_each(|effect| world.switch_off(nation, effect));
}
