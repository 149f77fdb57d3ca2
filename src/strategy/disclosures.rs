//! What the starter game's rules are meant to give away. `docs/starter-game.md` has the same list.
//! Scripts declare theirs in `common/disclosures`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use super::{ScenarioSource, Strategy};
use crate::script::Scripts;
use crate::{Game, GameError, SimBuilder};

const RULES: &str = include_str!("disclosures.txt");

/// The hidden fields that the generator's triggers and guards can test.
const GENERATED_READS: &str = "treasury.treasury, domestic.stability, economy.tax, \
    economy.production, economy.manpower, nation.effects.active, province.effects.active, \
    nation.facts.known, province.facts.known, global.facts.known, nation.agenda.waiting, \
    province.agenda.waiting";
/// The fields that the generator's effects can change, and those that firing any script changes.
const GENERATED_WRITES: &str = "treasury.treasury, domestic.stability, standing.prestige, \
    economy.tax, economy.production, economy.manpower, holding.development, nation.effects.active, \
    province.effects.active, nation.facts.known, province.facts.known, global.facts.known, \
    nation.agenda.waiting, province.agenda.waiting, events.open, decisions.listed";

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder.discloses(RULES)
}

/// Writes a disclosure for each script of a generated scenario. The scripts are drawn at random from one
/// small vocabulary, so every line has the fields of that vocabulary.
pub(super) fn declare_generated(scenario: &Path) -> Result<(), GameError> {
    let rules = Strategy::new(ScenarioSource::folder(scenario).load()?)?.builder().ruleset()?;
    let mut text = String::new();
    // The effects of fervor are the game's own, and have their lines already.
    let carriers = rules.scripts().into_iter().flat_map(Scripts::carriers);
    for carrier in carriers.filter(|it| !it.starts_with("effect fervor_")) {
        writeln!(text, "{GENERATED_READS} -> {carrier} -> {GENERATED_WRITES}")?;
    }
    if !text.is_empty() {
        let folder = scenario.join(Scripts::DISCLOSURES_FOLDER);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("generated.txt"), text)?;
    }
    Ok(())
}
