//! What the leak check needs to know of scripts: their names, and the files that declare what they
//! disclose.

use std::any::TypeId;

use super::with_scripts;
use crate::ecs::{Carrier, Entities};
use crate::script::definitions::Origin;
use crate::script::state::{Datum, Name, Subject};
use crate::script::{File, Reader, Scripts};
use crate::systems::World;

impl Origin {
    fn carrier_name(&self) -> String {
        self.title.trim_start_matches("the ").replace('`', "")
    }

    /// If a trace is on, attributes the latest changes to this script.
    #[inline]
    pub(in crate::script) fn trace(&self, world: &mut Entities, root: Subject) {
        let table = world.entity_tables.get(usize::from(root.kind()));
        let key = table
            .and_then(|it| it.slot_entries.get(root.index() as usize))
            .map(|it| it.key)
            .unwrap_or_default();
        world.trace(|| {
            // The only nameless script in a tick is the one that ends expired effects.
            let carrier = match self.name {
                Name::NONE => Carrier::EXPIRY,
                _ => Carrier::Script(self.carrier_name().into()),
            };
            (carrier, key.0)
        });
    }
}

impl Scripts {
    /// The folder of a game, scenario or mod whose `.txt` files hold lines for
    /// [`SimBuilder::discloses`](crate::SimBuilder::discloses). Only the audit reads them.
    pub const DISCLOSURES_FOLDER: &'static str = "common/disclosures";

    /// Every active event, decision, on-action and effect with conditions, as a
    /// [disclosure](crate::SimBuilder::discloses) names it.
    ///
    /// ```
    /// use fogline::Game;
    ///
    /// let rules = fogline::strategy::Strategy::earth().builder().ruleset()?;
    /// assert!(rules.scripts().unwrap().carriers().contains(&"event economy.1".into()));
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn carriers(&self) -> Vec<String> {
        let all = &self.definitions;
        (all.events.all.iter().map(|it| &it.origin))
            .chain(all.decisions.all.iter().chain(&all.entity_decisions.all).map(|it| &it.origin))
            .chain(all.on_actions.all.iter().map(|it| &it.origin))
            .chain(all.effects.all.iter().map(|it| &it.origin))
            .map(Origin::carrier_name)
            .collect()
    }

    /// Each file of disclosures, and whether a later layer may have replaced the scripts that it names.
    pub(crate) fn disclosure_files(&self) -> impl Iterator<Item = (&File, bool)> {
        let top = self.files().all().map(|file| file.layer).max();
        let files = self.files().scripts_in(Self::DISCLOSURES_FOLDER);
        files.into_iter().map(move |file| (file, Some(file.layer) < top))
    }

    /// Whether a component holds factions' open events or lists of decisions. The leak check cannot give one
    /// faction's value to another, for whom it would make no sense.
    pub(crate) fn holds_open_events_or_decisions(&self, component: TypeId) -> bool {
        let mut stores = self.lexicon.scopes().map(|it| &it.stores);
        stores.any(|it| [it.events.component(), it.decisions.component()].contains(&component))
    }

    /// Whether a component holds events that wait for a date.
    pub(crate) fn holds_scheduled_events(&self, component: TypeId) -> bool {
        self.lexicon.scopes().any(|it| it.stores.agenda.component() == component)
    }
}

/// Lets the leak check replace facts, and then restores which factions have players and how many events each
/// has been shown. Neither is secret, and every event depends on them.
pub(crate) fn preserving_seat_state(world: &mut World, replace: impl FnOnce(&mut World)) {
    let kept = with_scripts(world, |world, scripts| {
        let reader = Reader::of_world(world, scripts);
        let tables = scripts.lexicon.own.seats.into_iter().flat_map(<[_; 2]>::from);
        let of_table = |table| {
            let owners =
                world.schema.all_factions().map(|it| scripts.lexicon.faction_subject(Some(it)));
            Vec::from_iter(owners.map(|owner| (table, owner, reader.own_number(table, owner))))
        };
        Vec::from_iter(tables.flat_map(of_table))
    });
    replace(world);
    world.refresh_shadows();
    with_scripts(world, |world, scripts| {
        for (table, owner, value) in kept {
            if Reader::of_world(world, scripts).own_number(table, owner) != value {
                scripts.write_own(world, table, owner, Name::NONE, value.map(Datum::Number));
            }
        }
    });
}
