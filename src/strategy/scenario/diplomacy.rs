//! The alliances and wars of the first day.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Result;
use super::files::{scripts_in, stem};
use super::report::{Report, keyword};
use super::{NationSetup, WarSetup, history};
use crate::Date;
use crate::script::Files;
use crate::script::{Document, Entry};

const FOLDER: &str = "history/diplomacy";
/// Each relation in which `second` is the subject of `first`, and the subject's usual type.
const DEPENDENCIES: [(&str, &str); 4] = [
    ("vassal", "vassal"),
    ("march", "march"),
    ("union", "personal_union"),
    ("dependency", "vassal"),
];

/// Each other relation that only scripts know of, and the effect by which `first` enters it.
const TIES: [(&str, &str); 2] =
    [("royal_marriage", "create_marriage"), ("guarantee", "create_guarantee")];
/// Each title that one nation holds, and the effect that gives it.
const TITLES: [(&str, &str); 2] =
    [("emperor", "crown_emperor = THIS"), ("celestial_emperor", "set_emperor_of_china = THIS")];

/// Reads diplomatic history, and returns the alliances. Only scripts know of the rest, so that is added to the nations'
/// history as script effects.
pub(super) fn relations(
    files: &Files,
    start: Date,
    nations: &mut [NationSetup],
    report: &mut Report,
) -> Result<Vec<(usize, usize)>> {
    let documents = scripts_in(files, FOLDER, report)?;
    let mut alliances = BTreeSet::new();
    let mut holders = [None; TITLES.len()];
    for relation in history::until(start, documents.iter().flat_map(Document::root), report) {
        if let Some(title) = TITLES.iter().position(|it| relation.has_key(it.0)) {
            let is_vacant = relation.value().scalar().is_some_and(|it| it.is("---"));
            holders[title] = (!is_vacant)
                .then(|| report.nation(relation, nations))
                .flatten()
                .map(|it| (it, relation));
            continue;
        }
        let tie = TIES.iter().find(|(key, _)| relation.has_key(key));
        let dependency = DEPENDENCIES.iter().find(|(key, _)| relation.has_key(key));
        let mut subject_type = dependency.map(|&(_, usual)| usual);
        if !relation.has_key("alliance") && dependency.is_none() && tie.is_none() {
            report.unused(FOLDER, relation);
            continue;
        }
        let (mut first, mut second, mut is_in_force) = (None, None, true);
        for entry in report.block(relation).into_iter().flatten() {
            match keyword(entry).as_str() {
                "first" => first = report.nation(entry, nations),
                "second" => second = report.nation(entry, nations),
                "start_date" => is_in_force &= report.date(entry).is_some_and(|day| day <= start),
                "end_date" => is_in_force &= report.date(entry).is_some_and(|day| day > start),
                "subject_type" if dependency.is_some() => {
                    subject_type = entry.value().scalar().map(|word| word.raw()).or(subject_type);
                }
                _ => report.unused(FOLDER, entry),
            }
        }
        let Some((a, b)) = first.zip(second).filter(|(first, second)| first != second) else {
            let what = if relation.has_key("alliance") {
                "an alliance"
            } else if tie.is_some() {
                "a relation"
            } else {
                "a dependency"
            };
            report.warn(relation, format!("{what} needs two nations, `first` and `second`"));
            continue;
        };
        let tag = &nations[b].tag;
        let subjection = subject_type.map(|sort| {
            format!("create_subject = {{ subject = {tag} subject_type = \"{sort}\" }}")
        });
        match subjection.or(tie.map(|(_, keyword)| format!("{keyword} = {tag}"))) {
            _ if !is_in_force => {}
            None => _ = alliances.insert((a.min(b), a.max(b))),
            Some(effect) => nations[a].history.extend(history::effect(relation, effect)),
        }
    }
    for (holder, (_, effect)) in holders.into_iter().zip(TITLES) {
        holder.into_iter().for_each(|(nation, entry)| {
            nations[nation].history.extend(history::effect(entry, effect.into()))
        });
    }
    Ok(alliances.into_iter().collect())
}

const WARS: &str = "history/wars";

/// Reads the wars in progress. A file is one war, and may hold others as `war = { ... }`.
pub(super) fn wars(
    files: &Files,
    start: Date,
    nations: &[NationSetup],
    report: &mut Report,
) -> Result<Vec<WarSetup>> {
    let mut wars = Vec::new();
    for document in scripts_in(files, WARS, report)? {
        let (others, own): (Vec<_>, Vec<_>) =
            document.root().entries().partition(|entry| entry.has_key("war"));
        let mut histories = vec![own];
        histories
            .extend(others.into_iter().filter_map(|war| report.block(war)).map(Vec::from_iter));
        for history in histories {
            let history = history::until(start, history, report);
            wars.extend(war(stem(document.file()), history, nations, report));
        }
    }
    Ok(wars)
}

fn war(
    name: &str,
    history: Vec<Entry>,
    nations: &[NationSetup],
    report: &mut Report,
) -> Option<WarSetup> {
    let mut war = WarSetup { name: name.to_owned(), attackers: Vec::new(), defenders: Vec::new() };
    // When each nation joined, and whether it attacks. Joining one side leaves the other.
    let mut members = BTreeMap::new();
    for (moment, entry) in history.into_iter().enumerate() {
        let key = keyword(entry);
        let attacks = key.ends_with("attacker");
        match key.as_str() {
            "name" => war.name = report.text(entry).unwrap_or(war.name),
            "add_attacker" | "add_defender" => {
                members.extend(
                    report.nation(entry, nations).map(|nation| (nation, (moment, attacks))),
                );
            }
            "rem_attacker" | "rem_defender" => {
                if let Some(nation) = report.nation(entry, nations)
                    && members.get(&nation).is_some_and(|&(_, side)| side == attacks)
                {
                    members.remove(&nation);
                }
            }
            _ => report.unused(WARS, entry),
        }
    }
    let mut members = Vec::from_iter(members);
    members.sort_unstable_by_key(|&(_, (moment, _))| moment);
    for (nation, (_, attacks)) in members {
        if attacks { &mut war.attackers } else { &mut war.defenders }.push(nation);
    }
    (!war.attackers.is_empty() && !war.defenders.is_empty()).then_some(war)
}
