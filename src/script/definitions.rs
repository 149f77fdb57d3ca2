//! Events, decisions, on-actions and effects, as they are once compiled.

use std::sync::Arc;

use super::bytecode::{Script, Trigger, Weight};
use super::keywords::Schedule;
use super::state::{Name, Runtime, Subject};
use super::{Diagnostic, Severity};
use crate::ecs::Entities;
use crate::num::{Decimal, name_hash, scramble};

/// The most faults that one step keeps.
const MAX_FAULTS_PER_STEP: usize = 100;

/// What a script is called, and where it is.
pub(super) struct Origin {
    pub name: Name,
    /// Such as "the event `comet.1`".
    pub title: Box<str>,
    pub file: Arc<str>,
    pub position: (u32, u32),
    /// A hash of the title, which chooses the ticks on which the script is polled, and keys its dice.
    pub bucket: u64,
}

impl Origin {
    pub fn new(name: Name, title: String, file: &str, position: (u32, u32)) -> Self {
        let bucket = scramble(name_hash(&title));
        Self { name, title: title.into(), file: file.into(), position, bucket }
    }

    /// Records that the script reached a limit. Only each script's first fault is logged.
    pub fn report(&self, world: &mut Entities, root: Subject, what: impl std::fmt::Display) {
        let subject =
            root.name(&world.schema).map(|name| format!(", for {name},")).unwrap_or_default();
        let fault = Diagnostic::new(
            Severity::Error,
            &*self.file,
            format!("{}{subject} {what}", self.title),
        );
        let (fault, runtime) = (fault.at(self.position.0, self.position.1), Runtime::of_mut(world));
        if runtime.logged.insert(self.bucket) {
            tracing::warn!("{fault}");
        }
        if runtime.faults.len() < MAX_FAULTS_PER_STEP {
            runtime.faults.push(fault);
        }
    }
}

pub(super) struct OptionScript {
    pub text: Box<str>,
    pub trigger: Option<Trigger>,
    pub weight: Weight,
    pub effect: Script,
}

/// How an event that no script fires comes to happen.
pub(super) struct Polling {
    /// The ticks between checks.
    pub period: u32,
    /// In ticks. Without one, the event fires at the first check that it passes.
    pub half_life: Option<Weight>,
    /// The least that [`mean_time`](Self::mean_time) can be.
    pub min_mean_time: Decimal,
}

impl Polling {
    /// The mean wait with which half of the subjects have had the event after `half_life`. That is `half_life / ln 2`,
    /// corrected for checking only once a period.
    pub fn mean_time(period: u32, half_life: Decimal) -> Decimal {
        let correction = Decimal::percent(72) - Decimal::percent(22) * period.into();
        half_life * Decimal::from_raw(14_427) + correction
    }
}

pub(super) struct EventScript {
    pub origin: Origin,
    pub kind: u8,
    /// The localisation keys of the titles. The first whose condition holds is shown.
    pub titles: Vec<(Option<Trigger>, Box<str>)>,
    pub descriptions: Vec<(Option<Trigger>, Box<str>)>,
    pub trigger: Option<Trigger>,
    pub polling: Option<Polling>,
    pub immediate: Option<Script>,
    pub options: Vec<OptionScript>,
    pub after: Option<Script>,
    pub fires_once: bool,
    pub is_hidden: bool,
    pub is_major: bool,
    /// Whether a vocabulary file declares it. It then counts as part of the game, and not as an event.
    pub is_rule: bool,
}

impl EventScript {
    /// Whether the AI's choice depends on what its faction knows.
    pub fn needs_view(&self) -> bool {
        let is_weighed =
            |option: &OptionScript| self.options.len() > 1 && !option.weight.factors.is_empty();
        self.options.iter().any(|option| option.trigger.is_some() || is_weighed(option))
    }
}

pub(super) struct DecisionScript {
    pub origin: Origin,
    pub kind: u8,
    pub potential: Option<Trigger>,
    pub allow: Option<Trigger>,
    pub effect: Option<Script>,
    /// The cooldown in ticks.
    pub cooldown: u32,
    pub is_major: bool,
    pub category: Option<Box<str>>,
    pub weight: Weight,
    pub importance: Decimal,
}

/// What makes an effect template go on and off.
pub(super) enum Control {
    /// Commands switch the effect. `family` is the index of its folder.
    Switched { family: usize, cost: Decimal, time: Decimal, weight: Weight },
    /// The effect follows its `trigger`, which includes its potential.
    Triggered,
}

pub(super) struct ControlledEffect {
    pub origin: Origin,
    pub template: Arc<str>,
    pub kind: u8,
    pub control: Control,
    pub potential: Option<Trigger>,
    pub trigger: Option<Trigger>,
    pub on_start: Option<Script>,
    pub on_end: Option<Script>,
}

pub(super) struct OnActionScript {
    pub origin: Origin,
    pub kind: u8,
    pub schedule: Schedule,
    pub effect: Script,
    /// Events that are all fired, with the action's `FROM`.
    pub events: Vec<Name>,
    /// Weighted lists of events. From each list, one event whose trigger holds is fired. An empty name fires
    /// nothing.
    pub random_lists: Vec<Vec<(Name, Decimal)>>,
}

/// An event or an effect that polls test, by its place in its catalogue.
#[derive(Clone, Copy)]
pub(super) enum Polled {
    Event(u32),
    Effect(u32),
}

/// An entry of the polling schedule, which is tested on each tick where `tick % period == phase`.
pub(super) struct PollEntry {
    pub polled: Polled,
    pub period: u32,
    pub phase: u32,
}

/// Definitions of one sort, in the order of their files, and by name.
pub(super) struct Catalogue<T> {
    pub all: Vec<T>,
    places: crate::ecs::FastMap<u64, usize>,
}

impl<T> Default for Catalogue<T> {
    fn default() -> Self {
        Self { all: Vec::new(), places: Default::default() }
    }
}

impl<T> Catalogue<T> {
    pub fn add(&mut self, name: Name, definition: T) {
        self.places.insert(name.0.into(), self.all.len());
        self.all.push(definition);
    }

    #[inline]
    pub fn get(&self, name: Name) -> Option<&T> {
        Some(&self.all[*self.places.get(&name.0.into())?])
    }
}

/// Every definition that is not switched off.
#[derive(Default)]
pub(super) struct Definitions {
    pub events: Catalogue<EventScript>,
    /// The decisions of factions, and those of what they own.
    pub decisions: Catalogue<DecisionScript>,
    pub entity_decisions: Catalogue<DecisionScript>,
    pub effects: Catalogue<ControlledEffect>,
    pub on_actions: Catalogue<OnActionScript>,
    /// When each event and effect is polled, so that a poll need not read every definition to find what is
    /// due.
    pub poll_schedule: Vec<PollEntry>,
    /// The switched and triggered effects, by the name of their template.
    pub controlled: foldhash::HashMap<Arc<str>, Name>,
    /// The templates that each one ends as it starts.
    pub obsoletes: foldhash::HashMap<Arc<str>, Vec<Arc<str>>>,
    /// The hashes of the static templates, which the game's rules may give.
    pub given_by_rules: foldhash::HashSet<u64>,
    /// The rules that are tried as the match is set up.
    pub at_start: Vec<Name>,
    /// For each family of switches, its kind and its effects.
    pub families: Vec<(u8, Vec<Name>)>,
    /// The native hooks, each with its template and its kind.
    pub hooks: Vec<(Arc<str>, u8, super::keywords::Hook)>,
}

impl Definitions {
    pub fn origin_of(&self, polled: Polled) -> &Origin {
        match polled {
            Polled::Event(place) => &self.events.all[place as usize].origin,
            Polled::Effect(place) => &self.effects.all[place as usize].origin,
        }
    }
}
