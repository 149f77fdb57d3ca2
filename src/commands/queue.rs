//! Commands waiting for the next step, each seat's sequence numbers, and the log.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use super::prediction::provisional_handle;
use super::{CommandId, CommandSet, Issuer, MatchRefusal, Packed, Refusal};
use crate::ecs::{BitWriter, Carrier, Faction, FactionStatus, Handle, Key, Kind, KindId, Observer};
use crate::num::Tick;
use crate::systems::World;
use crate::visibility::{Knowledge, View};

/// What became of a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Who gave it.
    pub issuer: Faction,
    /// The number that submitting it returned.
    pub sequence: u64,
    /// Why it was refused; empty if it was applied.
    pub refusal: Option<Refusal>,
    pub(crate) created: Vec<(TypeId, u32)>,
}

impl Outcome {
    /// The entities of a kind that it [created](Issuer::spawn) and its issuer knows of, in order.
    pub fn created<K: Kind>(&self) -> impl Iterator<Item = Handle<K>> {
        self.created.iter().filter(|it| it.0 == TypeId::of::<K>()).map(|it| Handle::wrap(it.1))
    }

    /// The kind and provisional handle of each, and its true one.
    pub(crate) fn renamings(&self) -> impl Iterator<Item = ((TypeId, u32), u32)> {
        self.created.iter().enumerate().filter_map(|(place, &(kind, handle))| {
            let index = self.created[..place].iter().filter(|it| it.0 == kind).count();
            Some(((kind, provisional_handle(self.sequence, index as u32)?), handle))
        })
    }
}

/// A command in the log. Refused ones are there too, since they use up a sequence number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logged {
    /// The step that ran it, from 1.
    pub step: u64,
    /// The tick on which it was checked.
    pub tick: Tick,
    /// Who gave it; empty for the operator, who seats players and reloads scripts.
    pub issuer: Option<Faction>,
    /// Its number among the issuer's commands, from zero.
    pub sequence: u64,
    /// Whether its check let it through.
    pub was_applied: bool,
    pub(crate) order: Order,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    Command(Faction, Packed),
    /// The operator's, in a form that only a later layer reads.
    Directive(Arc<[u8]>),
}

impl Order {
    pub fn issuer(&self) -> Option<Faction> {
        match self {
            Self::Command(issuer, _) => Some(*issuer),
            Self::Directive(_) => None,
        }
    }
}

/// What became of the order that was next.
pub(crate) enum Executed {
    /// With the kind and key of what it created.
    Applied(Vec<(TypeId, Key)>),
    Refused,
    /// It is for the caller to carry out.
    Directive,
}

impl Logged {
    /// The command's type, unless it is the operator's.
    pub fn command(&self) -> Option<CommandId> {
        match &self.order {
            Order::Command(_, packed) => Some(packed.id),
            Order::Directive(_) => None,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Seat {
    /// How many of its commands have run. This is simulation state.
    executed: u64,
    submitted: u64,
}

impl Seat {
    /// Uses up a sequence number.
    fn execute(&mut self) -> u64 {
        self.executed += 1;
        self.executed - 1
    }
}

pub(crate) struct CommandQueue {
    seats: Vec<Seat>,
    operator: Seat,
    waiting: VecDeque<Order>,
    pub log: Vec<Logged>,
    pub outcomes: Vec<Outcome>,
}

impl CommandQueue {
    pub fn new(factions: usize) -> Self {
        let seats = vec![Seat::default(); factions];
        let (operator, waiting) = (Seat::default(), VecDeque::new());
        Self { seats, operator, waiting, log: Vec::new(), outcomes: Vec::new() }
    }

    /// Follows a change in the number of factions. No command of one that goes may be waiting.
    pub fn resize(&mut self, factions: usize) {
        self.seats.resize(factions, Seat::default());
    }

    /// A copy with an empty log.
    pub fn fork(&self) -> Self {
        let (seats, waiting, outcomes) =
            (self.seats.clone(), self.waiting.clone(), self.outcomes.clone());
        Self { seats, operator: self.operator, waiting, log: Vec::new(), outcomes }
    }

    /// The number that the faction's next command will get.
    pub fn next_sequence(&self, faction: Faction) -> u64 {
        self.seats[faction.index()].submitted
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Order> {
        self.waiting.iter()
    }

    /// Takes the waiting orders back, with their numbers.
    pub fn take_waiting(&mut self) -> VecDeque<Order> {
        self.seats.iter_mut().chain([&mut self.operator]).for_each(|it| it.submitted = it.executed);
        std::mem::take(&mut self.waiting)
    }

    fn seat(&mut self, issuer: Option<Faction>) -> &mut Seat {
        issuer.map_or(&mut self.operator, |it| &mut self.seats[it.index()])
    }

    /// How many orders of a faction, or of the operator, have run.
    pub fn executed(&self, issuer: Option<Faction>) -> u64 {
        issuer.map_or(self.operator, |it| self.seats[it.index()]).executed
    }

    /// Nothing may be waiting.
    pub fn set_executed(&mut self, issuer: Option<Faction>, count: u64) {
        *self.seat(issuer) = Seat { executed: count, submitted: count };
    }

    pub fn push(&mut self, faction: Faction, command: Packed) -> u64 {
        let sequence = self.next_sequence(faction);
        self.seats[faction.index()].submitted += 1;
        self.waiting.push_back(Order::Command(faction, command));
        sequence
    }

    pub fn push_directive(&mut self, directive: Arc<[u8]>) -> u64 {
        self.waiting.push_back(Order::Directive(directive));
        self.operator.submitted += 1;
        self.operator.submitted - 1
    }

    /// Checks and applies the oldest waiting command, if any.
    pub fn execute_next(
        &mut self,
        step: u64,
        commands: &CommandSet,
        world: &mut World,
        knowledge: &Knowledge,
    ) -> Option<Executed> {
        let (order, tick) = (self.waiting.pop_front()?, world.tick);
        let Order::Command(issuer, packed) = &order else {
            let sequence = self.operator.execute();
            self.log.push(Logged { step, tick, issuer: None, sequence, was_applied: true, order });
            return Some(Executed::Directive);
        };
        let (issuer, sequence) = (*issuer, self.seats[issuer.index()].execute());
        let info = commands.info(packed.id).expect("only registered commands are packed");
        let _lap = world.stopwatch.lap(crate::ecs::Work::Command, info.name);
        let spawned = RefCell::default();
        let refusal = if world.result().is_some() {
            Some(Refusal::by_match(info.id, MatchRefusal::Over))
        } else if world.faction_status(issuer) == FactionStatus::Eliminated {
            Some(Refusal::by_match(info.id, MatchRefusal::Eliminated))
        } else {
            (info.execute)(packed, world, &Issuer { faction: issuer, knowledge, spawned: &spawned })
                .err()
        };
        world.probe(|| format!("the command `{}`", info.name), &[]);
        let was_applied = refusal.is_none();
        if was_applied {
            world.trace(|| (Carrier::Command(info.name), issuer.into()));
        }
        self.log.push(Logged { step, tick, issuer: Some(issuer), sequence, was_applied, order });
        self.outcomes.push(Outcome { issuer, sequence, refusal, created: Vec::new() });
        Some(if was_applied { Executed::Applied(spawned.take()) } else { Executed::Refused })
    }

    /// Tells the last command's issuer what it has created, once sight has been settled.
    pub fn name_created(
        &mut self,
        spawned: Vec<(TypeId, Key)>,
        world: &World,
        knowledge: &Knowledge,
    ) {
        let Some(Outcome { issuer, created, .. }) = self.outcomes.last_mut() else { return };
        let view = View::on_server(world, knowledge, *issuer);
        created.extend(spawned.into_iter().filter_map(|(kind, key)| {
            Some((kind, view.handle_of(*issuer, KindId::Type(kind), key)?))
        }));
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.seats.iter().for_each(|seat| out.number(seat.executed, 64));
    }
}
