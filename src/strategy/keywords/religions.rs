//! Keywords for the faiths of nations and provinces.

use super::super::{Faith, Nation, ProvinceId, StateFaith, religion};
use super::provinces::{development_where, total_development};
use super::{NationId, of_nation, ratio};
use crate::script::{Keywords, Name, Reader};
use crate::{World, field};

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
            let faithful = development_where(reader, nation, |it| has_owner_religion(reader, it))?;
            Some(ratio(faithful, total_development(reader, nation)?))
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
