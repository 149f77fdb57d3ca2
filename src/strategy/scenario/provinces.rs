//! The history of provinces.

use super::error::Result;
use super::files::script;
use super::report::{Report, keyword};
use super::setup::{nation_index, province_index};
use super::{NationSetup, ProvinceSetup, history};
use crate::script::{Document, Entry, File, Files};
use crate::{Date, Decimal};

const FOLDER: &str = "history/provinces";
const MEN_PER_REGIMENT: u32 = 1000;
/// The level of each fort, unless `common/buildings` defines it.
pub(in crate::strategy) const FORT_LEVELS: [(&str, u8); 5] =
    [("fort_14th", 1), ("fort_15th", 1), ("fort_16th", 2), ("fort_17th", 3), ("fort_18th", 4)];

pub(super) fn read_history(files: &Files, report: &mut Report) -> Result<Vec<Document>> {
    // These can be hundreds of megabytes, which other threads would keep. They read the image and the nations meanwhile.
    files.scripts_in(FOLDER).into_iter().map(|file| script(file, report)).collect()
}

pub(super) fn apply_history(
    (files, documents): (&Files, Vec<Document>),
    start: Date,
    provinces: &mut [ProvinceSetup],
    nations: &[NationSetup],
    report: &mut Report,
) -> Result<()> {
    let find = |number: &str| province_index(provinces, number.parse().ok()?);
    let histories =
        history::by_subject(&documents, "province", provinces.len(), split_number, find, report);
    let are_buildings = forts_that_are_buildings(files)?;
    for (province, history) in provinces.iter_mut().zip(histories) {
        // Mods recycle rows of the definitions and leave the old names in them.
        if let Some(title) = history.title {
            province.name = title.to_owned();
        }
        let mut forts = [false; FORT_LEVELS.len()];
        for entry in history::until(start, history.entries, report) {
            let key = keyword(entry);
            match FORT_LEVELS.iter().position(|&(name, _)| name == key) {
                Some(fort) => {
                    forts[fort] = report.flag(entry).unwrap_or(forts[fort]);
                    province.history.extend(are_buildings[fort].then(|| entry.into()));
                }
                None => _ = apply(province, &key, entry, nations, report),
            }
        }
        province.fort =
            forts.iter().rposition(|&built| built).map_or(0, |best| FORT_LEVELS[best].1);
        province.armies.shrink_to_fit();
        province.controller = province.owner.and(province.controller.or(province.owner));
    }
    Ok(())
}

/// The scripts report any fault in these files, when they read them in full.
fn forts_that_are_buildings(files: &Files) -> Result<[bool; FORT_LEVELS.len()]> {
    let parse = |file: &File| Ok(Document::parse(file.name(), &file.read(Document::MAX_BYTES)?).0);
    let documents =
        files.scripts_in("common/buildings").into_iter().map(parse).collect::<Result<Vec<_>>>()?;
    Ok(FORT_LEVELS.map(|(name, _)| documents.iter().any(|it| it.root().get(name).is_some())))
}

fn split_number(name: &str) -> (&str, &str) {
    name.split_at(name.bytes().take_while(u8::is_ascii_digit).count())
}

/// Applies one history entry to a province. Returns `None` if the value is wrong, after reporting it.
fn apply(
    province: &mut ProvinceSetup,
    key: &str,
    entry: Entry,
    nations: &[NationSetup],
    report: &mut Report,
) -> Option<()> {
    let development = match key.strip_prefix("add_").unwrap_or(key) {
        "base_tax" => Some(&mut province.base_tax),
        "base_production" => Some(&mut province.base_production),
        "base_manpower" => Some(&mut province.base_manpower),
        _ => None,
    };
    if let Some(development) = development {
        let before = if key.starts_with("add_") { *development } else { Decimal::ZERO };
        *development = (before + report.number(entry)?).max(Decimal::ZERO);
        return Some(());
    }
    match key {
        "owner" => {
            let owner = holder(entry, nations, report)?;
            // Control passes with ownership, unless someone else has taken it.
            province.controller.take_if(|&mut controller| Some(controller) == province.owner);
            province.owner = owner;
        }
        "controller" => province.controller = holder(entry, nations, report)?,
        "infantry" | "cavalry" | "artillery" => {
            province.armies.push((report.nation(entry, nations)?, MEN_PER_REGIMENT));
        }
        // Any other word is a technology group.
        "discovered_by"
            if let Some(nation) =
                entry.value().scalar().and_then(|it| nation_index(nations, it.raw())) =>
        {
            province.history.extend(history::effect(
                entry,
                format!("discover_country = {}", nations[nation].tag),
            ));
        }
        "" => report.unused(FOLDER, entry),
        _ => province.history.push(entry.into()),
    }
    Some(())
}

/// Reads a nation, or `Some(None)` for nobody, which is written `---`.
fn holder(entry: Entry, nations: &[NationSetup], report: &mut Report) -> Option<Option<usize>> {
    if entry.value().scalar().is_some_and(|word| word.is("---")) {
        return Some(None);
    }
    report.nation(entry, nations).map(Some)
}
