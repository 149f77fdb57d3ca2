//! The commands by which texts name nations, provinces and the year.

use super::super::{Map, Nation, Province};
use super::faction;
use crate::script::{Keywords, Reader, Scripts};
use crate::{Global, Id};

pub(super) fn add(words: &mut Keywords) {
    words.text("GetName", |reader, nation| nation_text(reader, nation, ""));
    words.text("GetAdjective", |reader, nation| nation_text(reader, nation, "_ADJ"));
    for command in ["GetName", "GetCapitalName"] {
        words.text::<Province>(command, |reader, province| {
            let setup = &reader.content::<Map>().scenario().provinces[province.public()?.index()];
            Some(
                reader
                    .content::<Scripts>()
                    .text(&format!("PROV{}", setup.number))
                    .unwrap_or_else(|| setup.name.clone()),
            )
        });
    }
    words.text::<Global>("GetYear", |reader, _| Some(reader.now().date().year.to_string()));
    words.text::<Global>("GetDate", |reader, _| Some(reader.now().date().to_string()));
}

/// The text for the tag that a nation now bears, or else that tag's name in the scenario.
fn nation_text(reader: &Reader<'_>, nation: Id<Nation>, suffix: &str) -> Option<String> {
    let setup = &reader.content::<Map>().scenario().nations
        [reader.known_as(faction(nation.public()?)).index()];
    Some(
        reader
            .content::<Scripts>()
            .text(&format!("{}{suffix}", setup.tag))
            .unwrap_or_else(|| setup.name.clone()),
    )
}
