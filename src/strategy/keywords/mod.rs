//! The starter game's simulated keywords. The stored ones are in `data/base/common/vocabulary`.

mod actions;
mod effects;
mod nations;
mod provinces;

use super::{Nation, Province, ProvinceId, Scenario};
use crate::script::Keywords;
use crate::{Faction, Global, PublicId, SimBuilder};

type NationId = PublicId<Nation>;

fn faction(nation: NationId) -> Faction {
    Faction::new(nation.index() as u16)
}

pub(super) fn install(builder: SimBuilder, scenario: &Scenario) -> SimBuilder {
    let builder = builder
        .script_scope::<Nation>("country")
        .script_scope::<Province>("province")
        .scripts(scenario.files.clone())
        .keywords(|words| provinces::groups(words, scenario))
        .keywords(provinces::add)
        .keywords(nations::add)
        .keywords(effects::add)
        .keywords(calendar)
        .plugin(actions::install);
    // A nation's history may speak of its provinces, so theirs comes first.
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
}
