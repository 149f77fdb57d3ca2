//! The lasting phase: playing a match, and choosing which hidden fields to try on which ticks.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::changes::{self, TrialChange};
use super::declarations::Declarations;
use super::findings::Findings;
use super::names::{AuditedField, NameTable};
use super::trial::{TracedTick, Trial, trace_tick};
use super::{Audit, probes, verdict};
use crate::commands::{CommandId, Logged};
use crate::ecs::{BuildError, Carrier, Faction, Timer};
use crate::num::{Calendar, Dice, Tick};
use crate::sim::{Sim, SimBuilder};
use crate::systems::Rate;
use crate::visibility::SharedSight;

/// The days from the start of one round to the start of the next.
const DAYS_BETWEEN_ROUNDS: u32 = 60;
const FEWEST_DAYS_OF_A_ROUND: u32 = 31;
/// After the first round, an ordinary tick tries only this many fields, in rotation.
const FIELDS_A_TICK: usize = 6;
/// On one tick in this many, only half of the entities are varied. A field that was varied may show as
/// itself, so a copy from one entity to another shows only if the second was left alone.
const TICKS_BETWEEN_HALVINGS: u32 = 3;
/// A field is left out of the rest of a round once its values have made rules panic this many times.
const MOST_PANICS: u32 = 3;

/// The length of a round, which is enough to include every day of the longest month.
fn days_of_a_round(calendar: &Calendar) -> u32 {
    let days = (0..calendar.year_days()).map(|it| calendar.date(Tick(calendar.ticks_in(it))).day);
    days.map(u32::from).fold(FEWEST_DAYS_OF_A_ROUND, u32::max)
}

pub(super) struct Rounds<'a> {
    game: &'a dyn Fn() -> SimBuilder,
    faction: Faction,
    declared: &'a Declarations,
    sim: Sim,
    /// Each tick's commands, with which the match is rebuilt after a panic.
    history: Vec<Vec<Logged>>,
    dice: Dice,
    /// The fields that can be varied, with the next in the rotation first.
    fields: Vec<AuditedField>,
    /// The carriers that have run on a tick on which every field was tried.
    covered: HashSet<Carrier>,
    /// Timers that depend on something hidden. Each is varied on the tick on which it is due.
    timers: Vec<(Timer, bool)>,
    /// How many made-up commands of each type the faction (`true`) and the others have given.
    made_up: HashMap<(bool, CommandId), u64>,
    /// By field, how many trials of this round have panicked.
    panics: HashMap<AuditedField, u32>,
    findings: Findings,
}

fn start(game: &dyn Fn() -> SimBuilder, faction: Faction) -> Result<Sim, BuildError> {
    let mut sim = game().undo_log(1).build()?;
    sim.set_player(faction, true);
    sim.step();
    sim.take_log();
    Ok(sim)
}

fn can_vary(sim: &Sim, field: AuditedField) -> bool {
    let AuditedField::Value(component, _) = field else {
        return matches!(field, AuditedField::Existence(_));
    };
    let component = sim.world.schema.components[component].type_id;
    component != TypeId::of::<SharedSight>()
        && !super::scripts::holds_open_events_or_decisions(sim.ruleset(), component)
}

impl<'a> Rounds<'a> {
    pub fn new(
        game: &'a dyn Fn() -> SimBuilder,
        faction: Faction,
        (names, declared): (&NameTable, &'a Declarations),
    ) -> Result<Self, BuildError> {
        let sim = start(game, faction)?;
        Ok(Self {
            game,
            faction,
            declared,
            history: Vec::new(),
            dice: sim.world.dice("audit", 1_u32),
            fields: names.all_fields().filter(|&it| can_vary(&sim, it)).collect(),
            covered: HashSet::new(),
            timers: Vec::new(),
            made_up: HashMap::new(),
            panics: HashMap::new(),
            findings: Findings::default(),
            sim,
        })
    }

    /// Plays for `days` days, and on to the end of the last round that starts in them.
    pub fn play(mut self, days: u32, audit: &mut Audit) -> Result<Findings, BuildError> {
        let calendar = self.sim.now().calendar().clone();
        let [period, length] =
            [DAYS_BETWEEN_ROUNDS, days_of_a_round(&calendar)].map(|it| calendar.ticks_in(it));
        let ticks = calendar.ticks_in(days);
        let end = ticks.checked_sub(1).map_or(0, |last| ticks.max(last - last % period + length));
        for tick in 0..end {
            if self.sim.result().is_some() {
                break;
            }
            let (is_first_round, is_in_round) = (tick < length, tick % period < length);
            if tick % period == 0 {
                self.end_round(audit);
            }
            self.make_up_commands();
            let steps = self.sim.steps();
            let control = trace_tick(&mut self.sim, self.faction, None, Vec::new());
            let mut is_new = false;
            control.runs.iter().for_each(|it| is_new |= self.covered.insert(it.id.carrier.clone()));
            let starts_month = Rate::Monthly.is_due(self.sim.now());
            let (wanted, is_halved) = match is_in_round {
                _ if is_new || is_in_round && starts_month => (usize::MAX, false),
                true if is_first_round => (usize::MAX, tick % TICKS_BETWEEN_HALVINGS == 0),
                true => (FIELDS_A_TICK, tick % TICKS_BETWEEN_HALVINGS == 0),
                false => (0, false),
            };
            let now = self.sim.now().tick();
            let due = Vec::from_iter(self.timers.extract_if(.., |(timer, _)| timer.when <= now));
            if wanted > 0 || !due.is_empty() {
                self.sim.undo_trial(steps);
                let before = audit.trials;
                self.try_timers(due, &control, audit)?;
                self.try_fields((wanted, is_halved), &control, audit)?;
                audit.lasting_ticks += u32::from(is_in_round && audit.trials > before);
                replay(&mut self.sim, &control.applied);
            }
            self.history.push(control.applied);
        }
        self.end_round(audit);
        Ok(self.findings)
    }

    fn end_round(&mut self, audit: &mut Audit) {
        let panics = std::mem::take(&mut self.panics);
        audit.rounds_cut_short += u32::from(panics.values().any(|&it| it >= MOST_PANICS));
    }

    /// Has the faction and one other give commands that the AI may never give. Each type grows rarer
    /// as it is used, so that nobody is ruined.
    fn make_up_commands(&mut self) {
        let factions = self.sim.ruleset().factions().len() as u64;
        for issuer in [self.faction, Faction::new(self.dice.below(factions) as u16)] {
            let ruleset = self.sim.ruleset().clone();
            for probe in probes::make(&ruleset, &[], &mut self.dice) {
                let used = self.made_up.entry((issuer == self.faction, probe.id)).or_default();
                let check = ruleset.commands.info(probe.id).map(|it| it.check);
                if self.dice.below(1 + *used) == 0
                    && check.is_some_and(|check| check(&probe, &self.sim.view(issuer)).is_ok())
                {
                    *used += 1;
                    self.sim.commands.push(issuer, probe);
                    break;
                }
            }
        }
    }

    fn try_timers(
        &mut self,
        due: Vec<(Timer, bool)>,
        control: &TracedTick,
        audit: &mut Audit,
    ) -> Result<(), BuildError> {
        let mut by_event = BTreeMap::<_, Vec<_>>::new();
        for (timer, in_trial) in due {
            by_event.entry(timer.event).or_default().push(TrialChange::Timer(timer, in_trial));
        }
        by_event.into_iter().try_for_each(|(event, changes)| {
            self.try_changes((AuditedField::Timers(event), changes), control, audit)
        })
    }

    /// Tries the next fields of the rotation, until `wanted` of them have had something to vary.
    fn try_fields(
        &mut self,
        (mut wanted, is_halved): (usize, bool),
        control: &TracedTick,
        audit: &mut Audit,
    ) -> Result<(), BuildError> {
        for _ in 0..self.fields.len() {
            if wanted == 0 {
                break;
            }
            let field = self.fields[0];
            self.fields.rotate_left(1);
            let panics = self.panics.get(&field).copied().unwrap_or(0);
            if panics >= MOST_PANICS {
                continue;
            }
            let mut changes =
                changes::choose(&self.sim, self.faction, field, panics == 0, &mut self.dice);
            if is_halved && changes.len() > 1 {
                let kept = self.dice.below(changes.len() as u64);
                let mut places = 0..;
                changes.retain(|_| places.next() == Some(kept) || self.dice.below(2) == 0);
            }
            wanted -= usize::from(!changes.is_empty());
            self.try_changes((field, changes), control, audit)?;
        }
        Ok(())
    }

    fn try_changes(
        &mut self,
        variation: (AuditedField, Vec<TrialChange>),
        control: &TracedTick,
        audit: &mut Audit,
    ) -> Result<(), BuildError> {
        let (field, books) = (variation.0, (self.declared, &mut self.findings));
        let mut trial =
            Trial { sim: &mut self.sim, faction: self.faction, commands: &control.applied };
        // A value from one entity may break what a rule takes for granted of another.
        match catch_unwind(AssertUnwindSafe(|| {
            verdict::judge(&mut trial, control, variation, books)
        })) {
            Ok(None) => {}
            Ok(Some(verdict)) => {
                audit.trials += 1;
                audit.disclosures += verdict.disclosures;
                let known = self.timers.len();
                for timer in verdict.timers {
                    if !self.timers[..known].contains(&timer) {
                        self.timers.push(timer);
                    }
                }
            }
            Err(_) => {
                audit.trials_abandoned += 1;
                *self.panics.entry(field).or_default() += 1;
                self.sim = start(self.game, self.faction)?;
                self.history.iter().for_each(|commands| replay(&mut self.sim, commands));
            }
        }
        Ok(())
    }
}

fn replay(sim: &mut Sim, commands: &[Logged]) {
    sim.stand_in_for_ai(commands);
    sim.tick();
    sim.take_log();
}
