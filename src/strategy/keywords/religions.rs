//! Keywords for the faiths of nations and provinces.

use super::super::{Faith, Holding, Nation, ProvinceId, StateFaith, religion};
use super::{NationId, of_nation, ratio, sum_over_provinces};
use crate::script::{Keywords, Name, Reader};
use crate::{Decimal, World, field};

pub(super) fn add(words: &mut Keywords) {
    words.field("religion", field!(StateFaith.religion)).about("Its religion.");
    words
        .effect("change_religion", of_nation(religion::convert))
        .like("religion")
        .about("Converts it.");
    words
        .effect("religion", |world, nation: NationId, religion: Name| {
            world.insert(nation, StateFaith { religion: Some(religion) });
        })
        .only_in_history()
        .about("Its religion.");
    words
        .value("religious_unity", |reader, nation: NationId| {
            let development =
                |it| Some(Decimal::from(u32::from(*reader.get(it, field!(Holding.development))?)));
            let faithful =
                |it| Some(development(it)? * u32::from(has_owner_religion(reader, it)?).into());
            Some(ratio(
                sum_over_provinces(reader, nation, faithful)?,
                sum_over_provinces(reader, nation, development)?,
            ))
        })
        .about("The share of its development that has its religion, from 0 to 1.");

    words.field("religion", field!(Faith.religion)).about("Its religion.");
    let convert = |world: &mut World, province: ProvinceId, religion: Name| {
        world.insert(province, Faith { religion });
    };
    words.effect("change_religion", convert).like("religion").about("Converts it.");
    words.effect("religion", convert).only_in_history().about("Its religion.");
    words.value("has_owner_religion", has_owner_religion).about("It has its owner's religion.");
}

/// A province's religion and its owner's. Both are public, so one that cannot be read is absent.
pub(super) fn faiths(reader: &Reader<'_>, province: ProvinceId) -> Option<[Option<Name>; 2]> {
    let official = |owner| *reader.get(Nation::of(owner), field!(StateFaith.religion))?;
    let own = reader.get(province, field!(Faith.religion)).copied();
    Some([own, reader.owner(province)?.and_then(official)])
}

fn has_owner_religion(reader: &Reader<'_>, province: ProvinceId) -> Option<bool> {
    faiths(reader, province).map(|[own, official]| own.is_some() && own == official)
}
