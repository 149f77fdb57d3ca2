//! The starter game's simulated keywords. The stored ones are in `data/base/common/vocabulary`.

mod armies;
mod effects;
mod finances;
mod forts;
mod garrisons;
mod geography;
mod income;
mod names;
mod nations;
mod on_actions;
mod opinions;
mod provinces;
mod relations;
mod religions;
mod territory;

use super::state::faction;
use super::{Nation, Province, ProvinceId, Scenario, Unit};
use crate::script::{Keywords, Name, Names, Reader};
use crate::{Date, Decimal, Faction, Global, PublicId, SimBuilder, World};

type NationId = PublicId<Nation>;

/// Turns a rule that takes a faction into a script effect on a nation.
fn of_nation<A>(rule: fn(&mut World, Faction, A)) -> impl Fn(&mut World, NationId, A) {
    move |world, nation, argument| rule(world, faction(nation), argument)
}

/// `part / whole`, or zero if `whole` is zero.
fn ratio(part: Decimal, whole: Decimal) -> Decimal {
    if whole == Decimal::ZERO { Decimal::ZERO } else { part / whole }
}

/// Sums `term` over a nation's provinces; `None` if the reader does not know one of the terms.
fn sum_over_provinces(
    reader: &Reader<'_>,
    nation: NationId,
    term: impl Fn(ProvinceId) -> Option<Decimal>,
) -> Option<Decimal> {
    let mut sum = Some(Decimal::ZERO);
    reader.owned(faction(nation), |it| sum = sum.and_then(|sum| Some(sum + term(it)?)))?;
    sum
}

pub(super) fn install(builder: SimBuilder, scenario: &Scenario) -> SimBuilder {
    let builder = builder
        .script_scope::<Nation>("country")
        .script_scope::<Province>("province")
        .script_scope::<Unit>("army")
        .scripts(scenario.files.clone())
        .keywords(|words| geography::add_named(words, scenario))
        .keywords(geography::add)
        .keywords(territory::add)
        .keywords(provinces::add)
        .keywords(nations::add)
        .keywords(finances::add)
        .keywords(income::add)
        .keywords(armies::add)
        .keywords(armies::add_for_army_scope)
        .keywords(relations::add)
        .keywords(opinions::add)
        .keywords(religions::add)
        .keywords(effects::add)
        .keywords(effects::add_for_buildings)
        .keywords(forts::add)
        .keywords(garrisons::add)
        .keywords(names::add)
        .keywords(calendar)
        .plugin(on_actions::install);
    // A nation's history may refer to its provinces, so the provinces' history runs first.
    let provinces = (0..).map(ProvinceId::new).zip(&scenario.provinces);
    let builder = provinces.fold(builder, |it, (id, setup)| it.history(id, setup.history.clone()));
    let nations = (0..).map(NationId::new).zip(&scenario.nations);
    nations.fold(builder, |it, (id, setup)| it.history(id, setup.history.clone()))
}

fn calendar(words: &mut Keywords) {
    words
        .value("is_year", |reader, _: PublicId<Global>| Some(reader.now().date().year))
        .about("The year.");
    words
        .value("is_month", |reader, _: PublicId<Global>| Some(reader.now().date().month - 1))
        .about("The month, from 0.");
    words
        .test("is_date", |reader, _: PublicId<Global>, date: Name| {
            Some(
                reader
                    .content::<Names>()
                    .text(date)
                    .parse()
                    .is_ok_and(|it: Date| reader.now().date() >= it),
            )
        })
        .about("That day, such as `1510.1.1`, has come.");
}
