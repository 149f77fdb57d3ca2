//! One trial from start to end: running it, and deciding which of its flows are undeclared.

use std::collections::HashSet;

use super::changes::{TrialChange, holds_own_scheduled_events};
use super::declarations::Declarations;
use super::findings::{Findings, Reach};
use super::flows::{self, Evidence, Flow};
use super::names::AuditedField;
use super::trial::{TracedTick, Trial};
use crate::ecs::{Override, Timer};

/// What a trial found, apart from what it added to the findings.
pub(super) struct TrialResult {
    /// How many declared routes to the view it took.
    pub disclosures: u64,
    /// The timers that only the trial (`true`) or only its control set.
    pub timers: Vec<(Timer, bool)>,
}

/// Tries changes to one hidden field. Returns `None` if the trial could not be compared with its control.
pub(super) fn judge(
    trial: &mut Trial<'_>,
    control: &TracedTick,
    (hidden, mut changes): (AuditedField, Vec<TrialChange>),
    (declared, findings): (&Declarations, &mut Findings),
) -> Option<TrialResult> {
    let (outcome, flows) = compare(trial, control, &mut changes, Vec::new())?;
    let own_agendas = HashSet::<_>::from_iter(flows.iter().filter_map(|flow| {
        let (AuditedField::Value(component, _), (_, key)) = (flow.field, flow.entity?) else {
            return None;
        };
        holds_own_scheduled_events(trial.sim, trial.faction, (component, key))
            .then_some((flow.field, flow.entity))
    }));
    let reach = |flow: &Flow| match flow.is_shown {
        true => Reach::View,
        false if declared.disclose(flow.field) => Reach::DisclosedField,
        false if own_agendas.contains(&(flow.field, flow.entity)) => Reach::DisclosedField,
        false => Reach::HiddenField,
    };
    let (mut judged, mut disclosures) = (HashSet::new(), 0);
    for flow in flows.iter().filter(|it| it.is_shown || it.field != hidden) {
        let route = (hidden, flow.carrier.clone(), flow.field);
        if findings.has(&route, reach(flow)) || !judged.insert((route.clone(), reach(flow))) {
            continue;
        } else if declared.allow(hidden, &flow.carrier, flow.field) {
            disclosures += u64::from(flow.is_shown);
            continue;
        }
        // The carrier may only have read what an earlier one wrote, which is judged by itself.
        let is_same = |it: &&Flow| {
            (&it.carrier, it.field) == (&flow.carrier, flow.field) && reach(it) <= reach(flow)
        };
        let same = Vec::from_iter(flows.iter().filter(is_same));
        let last = same.last().map_or(0, |it| it.order);
        let earlier = flows.iter().filter(|it| it.order < last && it.carrier != flow.carrier);
        if earlier.clone().any(|it| declared.allow(it.field, &flow.carrier, flow.field)) {
            continue;
        }
        // The flow is also no leak if it vanishes once those earlier differences are undone. A difference
        // that follows the carrier's in the same field of the same entity is kept, since undoing it would
        // undo the carrier's too.
        let follows = |it: &Flow| {
            it.field == flow.field
                && same.iter().any(|own| own.entity == it.entity && own.order < it.order)
        };
        let judged_apart = earlier.filter(|it| reach(it) < Reach::HiddenField && !follows(it));
        let overrides = Vec::from_iter(judged_apart.filter_map(|it| undoing(it, &outcome)));
        if !overrides.is_empty() {
            let again = compare(trial, control, &mut changes, overrides);
            if again.is_none_or(|(_, flows)| !flows.iter().any(|it| is_same(&it))) {
                continue;
            }
        }
        findings.add(trial.sim, route, reach(flow), flow);
    }
    let timers = flows.into_iter().filter_map(|flow| match flow.evidence {
        Evidence::Timer(timer, in_trial) => Some((timer, in_trial)),
        _ => None,
    });
    Some(TrialResult { disclosures, timers: timers.collect() })
}

fn compare(
    trial: &mut Trial<'_>,
    control: &TracedTick,
    changes: &mut Vec<TrialChange>,
    overrides: Vec<Override>,
) -> Option<(TracedTick, Vec<Flow>)> {
    let outcome = trial.run(changes, overrides)?;
    // A check reads only its issuer's view, and the issuer was free not to give the command. So a
    // refusal is no leak, and the trial is compared with a tick that lacks the refused commands.
    let fewer =
        (outcome.applied.len() < control.applied.len()).then(|| trial.control(&outcome.applied));
    let control = fewer.as_ref().unwrap_or(control);
    let is_comparable = control.applied.len() == outcome.applied.len();
    let flows = is_comparable
        .then(|| flows::find(trial.sim, trial.faction, changes, [control, &outcome]))?;
    Some((outcome, flows))
}

/// Gives a field the control's value as soon as a flow has made it differ.
fn undoing(flow: &Flow, trial: &TracedTick) -> Option<Override> {
    let (AuditedField::Value(component, place), Some((_, key)), Evidence::Cells([value, _])) =
        (flow.field, flow.entity, &flow.evidence)
    else {
        return None;
    };
    let after = flow.trial_run.map(|it| trial.runs[it].id.clone());
    Some(Override { after, cell: (component, key), place, value: value.clone() })
}
