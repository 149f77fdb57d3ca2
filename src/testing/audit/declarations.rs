//! Reading the lines in which a game and its mods declare their disclosures.

use std::collections::{BTreeSet, HashMap};

use super::names::{AuditedField, NameTable};
use super::{AuditError, scripts};
use crate::ecs::Carrier;
use crate::sim::Ruleset;

const SCRIPT_SORTS: [&str; 4] = ["event", "decision", "on-action", "effect"];

#[derive(Default)]
pub(super) struct Declarations {
    /// For each carrier, the hidden fields and the shown ones of each of its lines.
    lines: HashMap<Carrier, Vec<[Vec<AuditedField>; 2]>>,
    /// Every field that some line has on its left.
    disclosed: BTreeSet<AuditedField>,
}

impl Declarations {
    /// Reads the builder's texts, and then the files among the scripts.
    pub fn read(
        texts: &[String],
        ruleset: &Ruleset,
        names: &NameTable,
    ) -> Result<Self, AuditError> {
        let mut all = Self::default();
        for text in texts {
            all.add_text(text, None, false, names)?;
        }
        scripts::read_disclosure_files(ruleset, &mut |file, text, is_overlaid| {
            all.add_text(text, Some(file), is_overlaid, names)
        })?;
        Ok(all)
    }

    fn add_text(
        &mut self,
        text: &str,
        file: Option<&str>,
        is_overlaid: bool,
        names: &NameTable,
    ) -> Result<(), AuditError> {
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')) {
            self.add_line(line, is_overlaid, names).map_err(|problem| {
                let place = match file {
                    Some(file) => format!("{file}:{number}"),
                    None => format!("the disclosure `{}`", line.escape_debug()),
                };
                AuditError::Declaration { place, problem: problem.replace(char::is_control, " ") }
            })?;
        }
        Ok(())
    }

    fn add_line(&mut self, line: &str, is_overlaid: bool, names: &NameTable) -> Result<(), String> {
        let parts = line
            .split_once("->")
            .and_then(|(hidden, rest)| Some((hidden, rest.rsplit_once("->")?)));
        let (hidden, (carrier, shown)) =
            parts.ok_or("a line has the form `HIDDEN FIELDS -> CARRIER -> SHOWN FIELDS`")?;
        let fields = |list: &str| {
            list.split(',').map(|it| names.find_field(it.trim())).collect::<Result<Vec<_>, _>>()
        };
        let (hidden, shown) = (fields(hidden)?, fields(shown)?);
        let is_script =
            carrier.split_whitespace().next().is_some_and(|it| SCRIPT_SORTS.contains(&it));
        let carrier = match names.find_carrier(carrier.trim()) {
            // A mod may take a script away without editing the lines of the layer below it.
            Err(_) if is_overlaid && is_script => return Ok(()),
            found => found?,
        };
        self.disclosed.extend(&hidden);
        self.lines.entry(carrier).or_default().push([hidden, shown]);
        Ok(())
    }

    pub fn allow(&self, hidden: AuditedField, carrier: &Carrier, shown: AuditedField) -> bool {
        let mut lines = self.lines.get(carrier).into_iter().flatten();
        lines.any(|[from, to]| from.contains(&hidden) && to.contains(&shown))
    }

    /// Whether some line discloses a field. Whatever is written to such a field is disclosed too.
    pub fn disclose(&self, field: AuditedField) -> bool {
        self.disclosed.contains(&field)
    }

    /// The kinds for which some line discloses which entities exist.
    pub fn counted_kinds(&self) -> Vec<usize> {
        let kind = |field: &AuditedField| match *field {
            AuditedField::Existence(kind) => Some(kind),
            _ => None,
        };
        self.disclosed.iter().filter_map(kind).collect()
    }
}
