//! All that the leak check knows of Paradox scripts. `no_scripts.rs` replaces it without the `script` feature.

use std::any::TypeId;

use super::AuditError;
use crate::script::{Scripts, decode};
use crate::sim::Ruleset;
use crate::visibility::View;

pub(super) use crate::script::preserving_seat_state;

const MOST_FILE_BYTES: usize = 64 << 20;

/// Gives `read` the name and text of each file of disclosures, and whether a later mod lies over it.
pub(super) fn read_disclosure_files(
    ruleset: &Ruleset,
    read: &mut dyn FnMut(&str, &str, bool) -> Result<(), AuditError>,
) -> Result<(), AuditError> {
    for (file, is_overlaid) in ruleset.scripts().into_iter().flat_map(Scripts::disclosure_files) {
        let bytes = file.read(MOST_FILE_BYTES).map_err(|error| AuditError::Declaration {
            place: file.name().into(),
            problem: error.to_string(),
        })?;
        read(file.name(), &decode(&bytes), is_overlaid)?;
    }
    Ok(())
}

/// The end of the advice on where to declare a disclosure.
pub(super) fn advice_on_files() -> String {
    format!(", or put them in `{}/NAME.txt` of a scenario or mod", Scripts::DISCLOSURES_FOLDER)
}

pub(super) fn carriers(ruleset: &Ruleset) -> Vec<String> {
    ruleset.scripts().into_iter().flat_map(Scripts::carriers).collect()
}

pub(super) fn holds_scheduled_events(ruleset: &Ruleset, component: TypeId) -> bool {
    ruleset.scripts().is_some_and(|it| it.holds_scheduled_events(component))
}

pub(super) fn holds_open_events_or_decisions(ruleset: &Ruleset, component: TypeId) -> bool {
    ruleset.scripts().is_some_and(|it| it.holds_open_events_or_decisions(component))
}

/// What scripts show on a view, as pairs of a label and a text. `decision` picks the tooltip.
pub(super) fn readings(view: &View<'_>, decision: u64) -> Vec<(String, String)> {
    let decisions = view.decisions();
    let tooltip = decisions
        .get(decision as usize % decisions.len().max(1))
        .map(|it| view.explain_decision(it.name));
    vec![
        ("the open events".into(), format!("{:?}", view.open_events())),
        ("the list of decisions".into(), format!("{decisions:?}")),
        ("a decision's tooltip".into(), format!("{tooltip:?}")),
    ]
}
