//! Stubs that replace `scripts.rs` in a build without the `script` feature.

use std::any::TypeId;

use super::AuditError;
use crate::sim::Ruleset;
use crate::systems::World;
use crate::visibility::View;

pub(super) fn preserving_seat_state(world: &mut World, replace: impl FnOnce(&mut World)) {
    replace(world);
    world.refresh_shadows();
}

pub(super) fn read_disclosure_files(
    _: &Ruleset,
    _: &mut dyn FnMut(&str, &str, bool) -> Result<(), AuditError>,
) -> Result<(), AuditError> {
    Ok(())
}

pub(super) fn advice_on_files() -> String {
    String::new()
}

pub(super) fn carriers(_: &Ruleset) -> Vec<String> {
    Vec::new()
}

pub(super) fn holds_scheduled_events(_: &Ruleset, _: TypeId) -> bool {
    false
}

pub(super) fn holds_open_events_or_decisions(_: &Ruleset, _: TypeId) -> bool {
    false
}

pub(super) fn readings(_: &View<'_>, _: u64) -> Vec<(String, String)> {
    Vec::new()
}
