//! Reports, which tell players that something has happened. A report is an entity, so it passes through
//! the same fog as any state, and is sent, saved and repaired in the same way.

use fogline_macros::Event;
use serde::{Deserialize, Serialize};

use super::Knowledge;
use crate::ecs::{Bundle, Disclosure, Entities, Id, Key, Kind};
use crate::systems::{Deferred, Events, World};

/// The timer that despawns a report. It holds the report's key.
#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReportLapses(u64);

impl World {
    /// Spawns a report: an entity that tells of something that has happened to `about`, and lasts for
    /// `days`.
    ///
    /// Each faction knows the report at the level that it had for the subject before the present command
    /// or tick began. A faction whose level shows none of the report's components never learns of it.
    /// Handles only grow, so a client finds new reports after the last that it has shown.
    ///
    /// # Panics
    /// If either kind, or one of the components, was never registered.
    ///
    /// ```
    /// use fogline::{Component, Faction, Kind, Level, Sim};
    ///
    /// #[derive(Kind)] struct Ship;
    /// #[derive(Kind)] struct Notice;
    ///
    /// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// #[component(Notice)]
    /// #[know(seen)]
    /// struct Wreck { #[know(estimate = seen, exact = ally)] drowned: u32 }
    ///
    /// let mut sim = Sim::builder().factions(["Ur", "Kish"]).kind::<Ship>().component::<Wreck>().build()?;
    /// let (ur, kish) = (Faction::new(0), Faction::new(1));
    /// let ship = sim.world_mut().spawn::<Ship>(kish, "launch", ());
    /// sim.world_mut().reveal(ship, ur, Level::SEEN);
    /// sim.step();
    ///
    /// sim.world_mut().despawn(ship);
    /// sim.world_mut().report(ship, 30, Wreck { drowned: 120 });
    /// sim.step();
    /// assert_eq!([ur, kish].map(|it| sim.view(it).all::<Notice>().count()), [1, 0]);
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    #[track_caller]
    pub fn report<Subject: Kind, K: Kind>(
        &mut self,
        about: impl Into<Id<Subject>>,
        days: u32,
        components: impl Bundle<K>,
    ) -> Id<K> {
        let about = about.into();
        let (report, end) = (self.spawn(about, "report", components), self.now().in_days(days));
        self.schedule(end, ReportLapses(report.into()));
        let kinds = [self.schema.kind::<K>().index, self.schema.kind::<Subject>().index];
        self.disclosures
            .push(Disclosure::Report { report: (kinds[0], report.0), about: (kinds[1], about.0) });
        report
    }
}

pub(crate) fn end_reports(timers: Events<'_, ReportLapses>, mut deferred: Deferred<'_>) {
    for &ReportLapses(key) in timers.iter() {
        // The kind is not in the timer, since its index may differ in a later version of the game.
        deferred.write(move |world| {
            (0..world.entity_tables.len()).for_each(|kind| _ = world.remove_entity(kind, Key(key)))
        });
    }
}

impl Knowledge {
    /// Reveals a report to each faction at its level for the subject, if that level shows any of its
    /// components.
    pub(super) fn deliver(
        &self,
        world: &mut Entities,
        (kind, report): (usize, Key),
        about: (usize, Key),
    ) {
        let (Some((_, entity)), Some(slot)) =
            (world.entity_tables[kind].find(report), world.entity_tables[about.0].slot(about.1))
        else {
            return;
        };
        let held = world.hecs.entity(entity).expect("entity tables hold living entities");
        let shown = world.schema.kinds[kind].shown.iter().map(|&it| &world.schema.components[it]);
        let lowest = shown
            .filter(|it| held.component_types().any(|id| id == it.type_id))
            .map(|it| it.fog.level)
            .min();
        for (faction, level) in self.levels[about.0].row(slot).known_to(world.schema.factions.len())
        {
            if lowest.is_some_and(|lowest| level.min(world.schema.highest_grant()) >= lowest) {
                world.set_revealed(kind, report, faction, level);
            }
        }
    }
}
