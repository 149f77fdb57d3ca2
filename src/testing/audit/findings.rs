//! The flows that no declaration allows, and the report that is made of them.

use std::collections::{BTreeMap, BTreeSet};

use super::Leak;
use super::flows::{Evidence, Flow};
use super::names::{AuditedField, NameTable};
use crate::ecs::{Carrier, Global, SharedSort};
use crate::num::Tick;
use crate::sim::{Difference, Sim};

/// A hidden field, a carrier, and a field that the carrier made depend on it.
pub(super) type FlowRoute = (AuditedField, Carrier, AuditedField);

/// How far a flow went. The variants are in order, with the worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Reach {
    View,
    /// A hidden field that some declaration discloses, or an event that waits for the faction.
    DisclosedField,
    /// Any other hidden field. That is a leak only if the field leaks in turn.
    HiddenField,
}

struct Finding {
    reach: Reach,
    tick: Tick,
    entity: Option<String>,
    values: [String; 2],
}

/// The first flow along each route, among those that went furthest.
#[derive(Default)]
pub(super) struct Findings(BTreeMap<FlowRoute, Finding>);

fn describe(sim: &Sim, flow: &Flow) -> [String; 2] {
    let (world, schema) = (&sim.world, &*sim.world.schema);
    let either =
        |holds: [bool; 2], text: &str| holds.map(|it| if it { text } else { "nothing" }.into());
    match (&flow.evidence, flow.field) {
        (Evidence::Cells(cells), AuditedField::Value(component, place)) => {
            let values = cells
                .each_ref()
                .map(|it| world.columns[component].inspect_place(it, place, schema));
            Difference { path: Vec::new(), values: values.each_ref().map(Option::as_ref) }.texts()
        }
        (Evidence::Cells(cells), _) => either(cells.each_ref().map(Option::is_some), "there"),
        (&Evidence::Exists(exists), _) => either(exists, "there"),
        (Evidence::Levels(levels), _) => levels.map(|it| schema.level_name(it).into()),
        (&Evidence::Timer(_, in_trial), _) => either([!in_trial, in_trial], "a timer"),
        (&Evidence::Map(in_trial), _) => either([!in_trial, in_trial], "a map given or lost"),
    }
}

impl Findings {
    pub fn has(&self, route: &FlowRoute, reach: Reach) -> bool {
        self.0.get(route).is_some_and(|it| it.reach <= reach)
    }

    /// Records a flow of the tick that the match is about to run.
    pub fn add(&mut self, sim: &Sim, route: FlowRoute, reach: Reach, flow: &Flow) {
        let global = sim.world.schema.kind::<Global>().index;
        let entity = flow.entity.filter(|it| it.0 != global).map(|(kind, key)| {
            let kind = &sim.world.schema.kinds[kind];
            format!("{} {}", kind.name, kind.key_name(key))
        });
        let (tick, values) = (sim.now().tick() + 1, describe(sim, flow));
        self.0.insert(route, Finding { reach, tick, entity, values });
    }

    /// Each leak, with those that reached a view first, and after them the flows that feed a leak.
    pub fn leaks(&self, names: &NameTable) -> Vec<Leak> {
        let (mut leaks, mut rest): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|(_, it)| it.reach < Reach::HiddenField);
        leaks.shared_sort_by_key(|(_, it)| (it.reach, it.tick));
        let mut next = 0;
        while let Some(&(&(hidden, ..), _)) = leaks.get(next) {
            leaks.extend(rest.extract_if(.., |(route, _)| route.2 == hidden));
            next += 1;
        }
        let leak = |((hidden, carrier, field), finding): (&FlowRoute, &Finding)| {
            let message = match finding.reach {
                Reach::View => "the view",
                _ => "a hidden field that is disclosed in turn",
            };
            let place = (finding.entity.clone(), names.field(*field).into());
            Leak {
                hidden: Some(names.field(*hidden).into()),
                carrier: Some(names.carrier(carrier)),
                ..Leak::new(finding.tick, message.into(), place, finding.values.clone())
            }
        };
        leaks.into_iter().map(leak).collect()
    }
}

/// The lines that declare exactly these leaks. Hidden fields share a line if they have the same
/// carrier and the same shown fields.
pub(super) fn declarations(leaks: &[Leak]) -> Vec<String> {
    let mut shown = BTreeMap::<_, BTreeSet<&str>>::new();
    for leak in leaks {
        if let (Some(carrier), Some(hidden)) = (&leak.carrier, &leak.hidden) {
            shown.entry((carrier, hidden)).or_default().insert(&leak.field);
        }
    }
    let mut lines = BTreeMap::<_, Vec<&str>>::new();
    for ((carrier, hidden), fields) in shown {
        lines.entry((carrier, Vec::from_iter(fields).join(", "))).or_default().push(hidden);
    }
    let line = |((carrier, shown), hidden): ((&String, String), Vec<&str>)| {
        format!("{} -> {carrier} -> {shown}", hidden.join(", "))
    };
    lines.into_iter().map(line).collect()
}
