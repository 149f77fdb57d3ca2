//! Tags, the definitions of countries, and their history.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::error::Result;
use super::files::{in_parallel, parse_all, scripts_in, stem};
use super::report::{Report, excerpt, keyword, refuse};
use super::setup::nation_index;
use super::{NationSetup, ProvinceSetup, Scenario, history};
use crate::script::{Block, Document, Entry};
use crate::script::{File, Files};
use crate::{Date, Decimal};

/// Tags that scripts would read as keywords.
const KEYWORDS: [&str; 10] =
    ["AND", "OR", "NOT", "IF", "YES", "NO", "ROOT", "FROM", "PREV", "THIS"];

/// How many landless nations a scenario with colonial regions gets. Their tags come last, so they renumber no other.
const COLONIAL_NATIONS: usize = 75;

/// The nations, as their history leaves them at the start.
pub(super) fn read(
    files: &Files,
    start: Date,
    provinces: &[ProvinceSetup],
    report: &mut Report,
) -> Result<Vec<NationSetup>> {
    let mut nations = define(files, report)?;
    apply_history(files, start, &mut nations, provinces, report)?;
    Ok(nations)
}

fn define(files: &Files, report: &mut Report) -> Result<Vec<NationSetup>> {
    let documents = scripts_in(files, "common/country_tags", report)?;
    let tags = tags(&documents, report)?;

    // Tags may share a file, which is then read once.
    let file_of = |entry: Entry| files.find(&format!("common/{}", entry.value().scalar()?.raw()));
    let named = tags.values().filter_map(|&entry| file_of(entry));
    let named: BTreeMap<&str, &File> = named.map(|file| (file.name(), file)).collect();
    let countries = parse_all(&Vec::from_iter(named.into_values()), report)?;
    let appearances =
        in_parallel(&countries, report, |it, report| Appearance::read(it.root(), report));
    let appearances =
        HashMap::<_, _>::from_iter(countries.iter().map(Document::file).zip(appearances));

    let nation = |(tag, entry): (String, Entry)| {
        let path = entry.value().scalar().map(|path| path.raw());
        let appearance = match (entry.value().block(), file_of(entry)) {
            (Some(block), _) => Appearance::read(block, report),
            (_, Some(file)) => appearances[file.name()].clone(),
            (None, None) => {
                report
                    .warn(entry, format!("the file of {tag} is not found; its colour is made up"));
                Appearance::default()
            }
        };
        let name = path.map_or(tag.as_str(), stem).to_owned();
        appearance.nation(tag, name)
    };
    let has_colonies = !files.scripts_in("common/colonial_regions").is_empty();
    let room =
        if has_colonies { COLONIAL_NATIONS.min(Scenario::MAX_NATIONS - tags.len()) } else { 0 };
    let spare = (1..=room).map(|number| (format!("ZZCOL{number:02}"), format!("Colony {number}")));
    let spare = spare.filter(|(tag, _)| !tags.contains_key(tag)).map(|(tag, name)| NationSetup {
        is_for_colonies: true,
        ..Appearance::default().nation(tag, name)
    });
    let mut nations = Vec::from_iter(spare);
    nations.extend(tags.into_iter().map(nation));
    nations.sort_by(|a, b| a.tag.cmp(&b.tag));
    Ok(nations)
}

fn tags<'a>(documents: &'a [Document], report: &mut Report) -> Result<BTreeMap<String, Entry<'a>>> {
    let mut tags = BTreeMap::new();
    for entry in documents.iter().flat_map(Document::root) {
        let tag = keyword(entry).to_ascii_uppercase();
        let is_well_formed = (2..=8).contains(&tag.len())
            && tag.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && tag.bytes().any(|byte| byte.is_ascii_alphabetic());
        if !is_well_formed {
            let found = excerpt(entry.source());
            report.warn(entry, format!("a tag is 2 to 8 letters and digits; `{found}` is ignored"));
            continue;
        }
        if KEYWORDS.contains(&tag.as_str()) {
            report.warn(entry, format!("scripts read {tag} as a keyword, so they cannot name it"));
        }
        if tags.insert(tag.clone(), entry).is_some() {
            report.warn(entry, format!("{tag} is defined again; this one counts"));
        }
        if tags.len() > Scenario::MAX_NATIONS {
            return Err(refuse(entry, format!("more than {} nations", Scenario::MAX_NATIONS)));
        }
    }
    Ok(tags)
}

/// What a country's definition says of how it is shown.
#[derive(Clone, Default)]
struct Appearance {
    name: Option<String>,
    colour: Option<[u8; 3]>,
    ruler_names: [Arc<str>; 2],
}

impl Appearance {
    fn nation(self, tag: String, usual_name: String) -> NationSetup {
        let [red, green, blue, ..] = *blake3::hash(tag.as_bytes()).as_bytes();
        NationSetup {
            name: self.name.unwrap_or(usual_name),
            colour: self.colour.unwrap_or([red, green, blue]),
            tag,
            ruler_names: self.ruler_names,
            capital: None,
            treasury: None,
            history: Vec::new(),
            is_for_colonies: false,
        }
    }

    fn read(definition: Block, report: &mut Report) -> Self {
        let mut appearance = Self::default();
        for entry in definition {
            match keyword(entry).as_str() {
                "name" => {
                    appearance.name = report.text(entry).map(|name| excerpt(&name).to_owned())
                }
                "color" => appearance.colour = report.colour(entry),
                "monarch_names" => appearance.ruler_names = ruler_names(entry),
                _ => report.unused("common/countries", entry),
            }
        }
        appearance
    }
}

/// Reads entries such as `"Ann #2" = -10` into men's names and women's. A weight below zero marks a woman's.
fn ruler_names(list: Entry) -> [Arc<str>; 2] {
    let mut names = [String::new(), String::new()];
    for entry in list.value().block().into_iter().flatten() {
        let Some((key, weight)) = entry.key().zip(entry.value().scalar()) else { continue };
        let name = key.raw().split_once('#').map_or(key.raw(), |(name, _)| name).trim();
        if weight.raw() != "0" {
            names[usize::from(weight.raw().starts_with('-'))].extend([excerpt(name), "\n"]);
        }
    }
    names.map(Arc::from)
}

fn apply_history(
    files: &Files,
    start: Date,
    nations: &mut [NationSetup],
    provinces: &[ProvinceSetup],
    report: &mut Report,
) -> Result<()> {
    const FOLDER: &str = "history/countries";
    let documents = scripts_in(files, FOLDER, report)?;
    let find = |tag: &str| nation_index(nations, tag);
    let histories =
        history::by_subject(&documents, "nation", nations.len(), split_tag, find, report);
    for (nation, history) in nations.iter_mut().zip(histories) {
        for entry in history::until(start, history.entries, report) {
            match keyword(entry).as_str() {
                "capital" => nation.capital = report.province(entry, provinces).or(nation.capital),
                "treasury" => nation.treasury = report.number(entry).or(nation.treasury),
                "add_treasury" => {
                    if let Some(amount) = report.number(entry) {
                        nation.treasury = Some(nation.treasury.unwrap_or(Decimal::ZERO) + amount);
                    }
                }
                "" => report.unused(FOLDER, entry),
                _ => nation.history.push(entry.into()),
            }
        }
    }
    Ok(())
}

fn split_tag(name: &str) -> (&str, &str) {
    name.split_at(name.bytes().take_while(u8::is_ascii_alphanumeric).count())
}
