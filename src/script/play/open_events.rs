//! Open events, which wait for a faction's answer. The options and the AI's choice come from the faction's
//! view.

use fogline_macros::Command;
use smallvec::SmallVec;

use super::{ScriptRefusal, with_scripts};
use crate::commands::{Command, Issuer};
use crate::ecs::{Entities, Entries, Faction, Handle, Kind, PublicId};
use crate::num::{Decimal, Dice, Tick, scramble};
use crate::script::bytecode::Trigger;
use crate::script::definitions::EventScript;
use crate::script::evaluate::{Machine, Run};
use crate::script::state::{Context, Datum, Name, Open, Runtime, Shown, Subject};
use crate::script::text::Writer;
use crate::script::{Reader, Scripts, Truth, limits};
use crate::systems::World;
use crate::visibility::{Knowledge, View};

/// How long a player has to answer.
const DAYS_TO_ANSWER: u32 = 90;

/// An event that a faction has yet to answer, from [`View::open_events`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenEvent {
    /// The number to give to [`AnswerEvent`].
    pub number: u32,
    /// Its id.
    pub event: Name,
    /// The event's title, or the title's key if there is no such text.
    pub title: String,
    /// The event's description, or the description's key if there is no such text.
    pub description: String,
    /// The options whose conditions are not known to fail. A global event has none.
    pub options: Vec<EventOption>,
    /// When the AI's choice applies.
    pub deadline: Tick,
    /// Whether its script says `major = yes`.
    pub is_major: bool,
    subject: Subject,
}

impl OpenEvent {
    /// The scenario entity that the event is about, if it is of kind `K`.
    pub fn subject<K: Kind>(&self, view: &View<'_>) -> Option<PublicId<K>> {
        Some(PublicId::new(self.handle::<K>(view)?.0))
            .filter(|_| !self.subject.is_spawned(view.schema))
    }

    /// The entity that the event is about, spawned or not, if it is of kind `K` and the faction knows that it exists.
    pub fn handle<K: Kind>(&self, view: &View<'_>) -> Option<Handle<K>> {
        let is_of_kind = view.schema.find_kind::<K>()?.index == usize::from(self.subject.kind());
        (is_of_kind && !self.subject.is_missing()).then(|| Handle::wrap(self.subject.index()))
    }
}

/// One option of an [`OpenEvent`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventOption {
    /// Its place among all of the event's options, from zero.
    pub place: u16,
    /// The option's text, or the text's key if there is no such text.
    pub text: String,
    /// Whether its condition holds: yes, or unknown.
    pub allowed: Truth,
}

impl<'a> Reader<'a> {
    pub(super) fn open_events_of(&self, faction: Faction) -> Entries<'a, u32, Shown<Open>> {
        let owner = self.scripts.lexicon.faction_subject(Some(faction));
        self.entries(owner, self.schema.top_level(), |it| &it.events).unwrap_or(Entries::EMPTY)
    }

    /// The script of an open event. Returns `None` for a global event, which has been decided already, and
    /// for an event that a reload has removed.
    pub(super) fn script_to_answer(&self, open: &Open) -> Option<&'a EventScript> {
        let event = self.scripts.definitions.events.get(open.event)?;
        Some(event).filter(|it| {
            it.kind == open.context.root.kind() && it.kind != self.scripts.lexicon.global_kind
        })
    }

    pub(super) fn ai_choice(&self, open: &Open, dice: Dice) -> Option<u16> {
        self.script_to_answer(open)?.choose(
            &mut Machine::new(self, &self.find_context(&open.context)),
            &open.barred,
            dice,
        )
    }

    fn available(&self, open: &Open) -> super::events::Options {
        let available = |event: &EventScript| {
            event
                .available(&mut Machine::new(self, &self.find_context(&open.context)), &open.barred)
        };
        self.script_to_answer(open).map(available).unwrap_or_default()
    }

    fn has_player(&self, owner: Subject) -> bool {
        self.scripts
            .lexicon
            .own
            .seats
            .is_some_and(|(ai, _)| self.own_number(ai, owner) == Some(Decimal::ZERO))
    }
}

impl Scripts {
    pub(in crate::script) fn text_or_key(&self, key: &str) -> String {
        self.text(key).unwrap_or_else(|| key.into())
    }
}

impl View<'_> {
    /// The events that the faction has yet to answer, oldest first. Only a faction with a
    /// [player](crate::Sim::set_player) has any between steps.
    pub fn open_events(&self) -> Vec<OpenEvent> {
        let Some(scripts) = self.schema.find_content::<Scripts>() else { return Vec::new() };
        let reader = Reader::from(*self);
        let describe = |(&number, open): (&u32, &Shown<Open>)| {
            let context = reader.find_context(&open.context);
            let event = scripts.definitions.events.get(open.event)?;
            let writer = Writer::new(&reader, context.clone());
            let first_fitting = |texts: &[(Option<Trigger>, Box<str>)]| {
                let fits = |it: &&(Option<Trigger>, _)| {
                    Machine::new(&reader, &context).holds(it.0.as_ref()) == Truth::Yes
                };
                texts.iter().find(fits).map(|(_, key)| writer.text(key)).unwrap_or_default()
            };
            let option = |(place, allowed): (u16, Truth)| EventOption {
                place,
                text: writer.text(&event.options[usize::from(place)].text),
                allowed,
            };
            Some(OpenEvent {
                number,
                event: open.event,
                title: first_fitting(&event.titles),
                description: first_fitting(&event.descriptions),
                options: reader.available(open).into_iter().map(option).collect(),
                deadline: open.deadline,
                is_major: event.is_major,
                subject: context.root,
            })
        };
        reader.open_events_of(self.faction()).from(None).filter_map(describe).collect()
    }

    /// The [place](EventOption::place) of the option that was taken when the faction's player last let this event lapse.
    pub fn lapsed_answer(&self, event: Name) -> Option<u16> {
        let lexicon = &self.schema.find_content::<Scripts>()?.lexicon;
        let owner = lexicon.own.seats.map(|_| lexicon.faction_subject(Some(self.faction())))?;
        let noted = Reader::from(*self).own_value(lexicon.own.lapsed_answers, owner, event)?;
        u16::try_from(noted.number().floor() - 1).ok()
    }
}

/// Answers an [`OpenEvent`]. If hidden facts prevent the option, the event stays open without it.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnswerEvent {
    /// The event's [number](OpenEvent::number).
    pub number: u32,
    /// The option's [place](EventOption::place). `None` closes an event that has no option to offer.
    pub option: Option<u16>,
}

impl Command for AnswerEvent {
    type Refusal = ScriptRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), ScriptRefusal> {
        let reader = Reader::from(*view);
        let open = reader
            .open_events_of(view.faction())
            .get(&self.number)
            .ok_or(ScriptRefusal::NoSuchThing)?;
        let available = reader.available(open);
        let is_offered = |option| available.iter().any(|&(place, _)| place == option);
        ScriptRefusal::NotAllowed.unless(self.option.map_or(available.is_empty(), is_offered))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        with_scripts(world, |world, scripts| self.apply_for(world, scripts, issuer.faction()));
    }
}

impl AnswerEvent {
    fn apply_for(self, world: &mut World, scripts: &Scripts, faction: Faction) {
        let (reader, owner) =
            (Reader::of_world(world, scripts), scripts.lexicon.faction_subject(Some(faction)));
        let (Some(open), Some(scope)) =
            (reader.open_events_of(faction).get(&self.number), scripts.lexicon.scope(owner.kind()))
        else {
            return;
        };
        let event = reader.script_to_answer(open).and(scripts.definitions.events.get(open.event));
        let is_possible = |option| reader.available(open).contains(&(option, Truth::Yes));
        let (barred, context) = (
            self.option.filter(|&option| !is_possible(option)),
            reader.find_context(&open.context),
        );
        let is_clear = scope.stores.events.edit(world, owner.index(), |open_events| {
            match barred {
                Some(option) => open_events
                    .get_mut(&self.number)
                    .into_iter()
                    .for_each(|it| it.barred.push(option)),
                None => _ = open_events.remove(&self.number),
            }
            open_events.iter().len() == 0
        });
        if is_clear == Some(true) {
            Runtime::of_mut(world).with_open_events.remove(&owner);
        }
        match (event, barred) {
            (Some(event), None) => Run::start(world, (scripts, &event.origin), context, |run| {
                run.run_option(event, self.option)
            }),
            (Some(event), Some(_)) => event.origin.trace(world, context.root),
            (None, _) => {}
        }
    }
}

impl Run<'_> {
    pub(super) fn is_open(&self, event: Name, root: Subject) -> bool {
        let reader = self.reader();
        let Some(faction) = reader.owner_of(root).flatten() else { return false };
        reader
            .open_events_of(faction)
            .from(None)
            .any(|(_, open)| open.event == event && reader.find(open.context.root) == root)
    }

    /// Opens the running event for the factions that should see it. Returns whether it must wait for an
    /// answer.
    pub(super) fn present(&mut self, event: &EventScript, owner: Subject) -> bool {
        let lexicon = &self.scripts.lexicon;
        if event.kind != lexicon.global_kind {
            let is_asked =
                owner != Subject::NOBODY && (event.needs_view() || self.reader().has_player(owner));
            return is_asked && self.open(event, owner, self.context.clone());
        }
        for owner in self.world.factions().map(|it| lexicon.faction_subject(Some(it))) {
            if self.reader().has_player(owner) {
                self.open(event, owner, Context::of(self.context.root));
            }
        }
        false
    }

    fn open(&mut self, event: &EventScript, owner: Subject, context: Context) -> bool {
        let lexicon = &self.scripts.lexicon;
        let (Some((_, counter)), Some(scope)) = (lexicon.own.seats, lexicon.scope(owner.kind()))
        else {
            return false;
        };
        let number = self.reader().own_number(counter, owner).unwrap_or_default().floor() as u32;
        let (deadline, level) =
            (self.world.now().in_days(DAYS_TO_ANSWER), self.world.schema.top_level());
        let context = self.reader().store_context(&context);
        let open = Shown(Open { event: event.origin.name, context, deadline, barred: Vec::new() });
        let is_added = scope.stores.events.edit(self.world, owner.index(), |open_events| {
            let has_room = open_events.iter().len() < limits::PENDING_EVENTS;
            has_room.then(|| open_events.insert(number, open, level))
        });
        if is_added.flatten().is_some() {
            self.scripts.write_own(
                self.world,
                counter,
                owner,
                Name::NONE,
                Some(Datum::Number(number.wrapping_add(1).into())),
            );
            Runtime::of_mut(self.world).with_open_events.insert(owner);
        } else if is_added.is_some() {
            let limit = limits::PENDING_EVENTS;
            self.fault(format_args!("was not shown to a faction that has {limit} events open"));
        }
        is_added.flatten().is_some()
    }
}

/// Applies the AI's choice to each open event that has no player, or whose deadline has come. The world must
/// be settled. Returns whether any event was answered.
pub(crate) fn answer_due(world: &mut World, knowledge: &Knowledge) -> bool {
    with_scripts(world, |world, scripts| {
        let mut answers = SmallVec::<[_; 32]>::new();
        for &owner in &Runtime::of(world).with_open_events {
            let faction = Faction::new(owner.index() as u16);
            let reader = Reader::from(View::on_server(world, knowledge, faction));
            let has_no_player = !reader.has_player(owner) || reader.is_eliminated(owner);
            for (&number, open) in reader
                .open_events_of(faction)
                .from(None)
                .filter(|it| has_no_player || it.1.deadline <= world.tick)
            {
                let subject = u64::from(faction)
                    ^ scramble(u64::from(number) << 16 | open.barred.len() as u64);
                let option = reader.ai_choice(open, world.dice("answer", subject));
                let lapsed = (!has_no_player).then_some(open.event);
                answers.push((faction, AnswerEvent { number, option }, lapsed));
            }
        }
        for &(faction, answer, lapsed) in &answers {
            if let Some(event) = lapsed {
                let (owner, place) =
                    (scripts.lexicon.faction_subject(Some(faction)), answer.option);
                let noted = place.map(|it| Datum::Number((u32::from(it) + 1).into()));
                scripts.write_own(world, scripts.lexicon.own.lapsed_answers, owner, event, noted);
            }
            answer.apply_for(world, scripts, faction);
        }
        !answers.is_empty()
    })
}

/// Records whether a faction has a player.
pub(crate) fn set_player(world: &mut World, faction: Faction, has_player: bool) {
    with_scripts(world, |world, scripts| {
        let Some((ai, _)) = scripts.lexicon.own.seats else { return };
        let (owner, is_ai) =
            (scripts.lexicon.faction_subject(Some(faction)), i32::from(!has_player));
        scripts.write_own(world, ai, owner, Name::NONE, Some(Datum::Number(is_ai.into())));
    });
}

pub(crate) fn has_player(world: &Entities, faction: Faction) -> bool {
    world.schema.find_content::<Scripts>().is_some_and(|scripts| {
        Reader::of_world(world, scripts).has_player(scripts.lexicon.faction_subject(Some(faction)))
    })
}

/// The number of the latest major event that a faction has open.
pub(crate) fn major_event_of(world: &Entities, faction: Faction) -> Option<u32> {
    let scripts = world.schema.find_content::<Scripts>()?;
    let is_major =
        |open: &Open| scripts.definitions.events.get(open.event).is_some_and(|it| it.is_major);
    let open_events = Reader::of_world(world, scripts).open_events_of(faction);
    open_events.from(None).filter(|(_, open)| is_major(open)).map(|(&number, _)| number).last()
}
