//! Decisions: showing them, and taking one.

use fogline_macros::{Command, Event};
use serde::{Deserialize, Serialize};

use super::{ScriptRefusal, with_scripts};
use crate::commands::{Command, Issuer};
use crate::ecs::{Entries, Faction};
use crate::num::Tick;
use crate::script::definitions::DecisionScript;
use crate::script::evaluate::{Halt, Machine, Run};
use crate::script::state::{Context, Listing, Name, Runtime, Subject};
use crate::script::text::Writer;
use crate::script::{Names, Reader, Scripts, Truth};
use crate::systems::World;
use crate::visibility::View;

/// How long a faction must wait after hidden facts prevent a decision. Each try reveals something, so tries
/// are rationed.
const DAYS_BEFORE_RETRY: u32 = 30;

/// A decision whose potential may hold for a faction, from [`View::decisions`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decision {
    /// The name to give to [`TakeDecision`].
    pub name: Name,
    /// The text `NAME_title`, or that key if there is none.
    pub title: String,
    /// The text `NAME_desc`, or that key if there is none.
    pub description: String,
    /// Its `category`.
    pub category: Option<String>,
    /// Whether its script says `major = yes`.
    pub is_major: bool,
    /// Whether its conditions held when the list was made, which for a faction's own is at most a week ago.
    pub allowed: Truth,
    /// When it may next be tried, if that is still to come.
    pub cooldown: Option<Tick>,
}

/// A faction has taken a decision.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DecisionTaken {
    /// Who took it.
    pub faction: Faction,
    /// Its name.
    pub decision: Name,
    /// Whether its script says `major = yes`.
    pub is_major: bool,
}

impl DecisionScript {
    pub(super) fn describe(
        &self,
        reader: &Reader<'_>,
        context: Context,
        allowed: Truth,
        cooldown: Option<Tick>,
    ) -> Decision {
        let (name, is_major) = (self.origin.name, self.is_major);
        let writer = Writer::new(reader, context);
        let text =
            |suffix| writer.text(&format!("{}_{suffix}", reader.content::<Names>().text(name)));
        let category = self.category.as_deref().map(String::from);
        Decision {
            name,
            allowed,
            title: text("title"),
            description: text("desc"),
            category,
            is_major,
            cooldown,
        }
    }

    /// Takes the decision for the root if it can be taken. Before that, `wait` is told when it may next be tried.
    pub(super) fn try_to_take(
        &self,
        run: &mut Run<'_>,
        faction: Faction,
        wait: impl FnOnce(&mut World, Tick),
    ) -> Result<(), Halt> {
        let is_possible = run.holds(self.potential.as_ref())? && run.holds(self.allow.as_ref())?;
        let now = run.world.now();
        let end =
            if is_possible { now.tick() + self.cooldown } else { now.in_days(DAYS_BEFORE_RETRY) };
        wait(run.world, end);
        if !is_possible {
            return Ok(());
        }
        run.world.emit(DecisionTaken {
            faction,
            decision: self.origin.name,
            is_major: self.is_major,
        });
        run.perform(self.effect.as_ref())
    }

    /// Whether the decision can be taken, or `None` if its potential is known not to hold.
    pub(super) fn allowed(&self, machine: &mut Machine<'_, '_>) -> Option<Truth> {
        let potential =
            Some(machine.holds(self.potential.as_ref())).filter(|&it| it != Truth::No)?;
        Some(potential.min(machine.holds(self.allow.as_ref())))
    }
}

impl<'a> Reader<'a> {
    pub(super) fn listings(&self, owner: Subject) -> Entries<'a, Name, Listing> {
        self.entries(owner, self.schema.top_level(), |it| &it.decisions).unwrap_or(Entries::EMPTY)
    }

    pub(super) fn cooldown(&self, listing: &Listing) -> Option<Tick> {
        listing.cooldown.filter(|&end| end > self.tick())
    }
}

impl View<'_> {
    /// The faction's decisions, in the order of their files. The list is made from the view once a
    /// week, and after the faction takes one.
    pub fn decisions(&self) -> Vec<Decision> {
        let Some(scripts) = self.schema.find_content::<Scripts>() else { return Vec::new() };
        let reader = Reader::from(*self);
        let owner = scripts.lexicon.faction_subject(Some(self.faction()));
        let listings = reader.listings(owner);
        let describe = |decision: &DecisionScript| {
            let listing = listings.get(&decision.origin.name)?;
            Some(decision.describe(
                &reader,
                Context::of(owner),
                listing.allowed?,
                reader.cooldown(listing),
            ))
        };
        scripts.definitions.decisions.all.iter().filter_map(describe).collect()
    }
}

/// Takes a decision. It is refused only if the issuer knows that it cannot be taken. If hidden facts
/// prevent it, nothing happens, and it cannot be tried again for 30 days.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TakeDecision {
    /// The decision's name.
    pub decision: Name,
}

impl Command for TakeDecision {
    type Refusal = ScriptRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), ScriptRefusal> {
        let reader = Reader::from(*view);
        let decision = reader
            .scripts
            .definitions
            .decisions
            .get(self.decision)
            .ok_or(ScriptRefusal::NoSuchThing)?;
        let owner = reader.scripts.lexicon.faction_subject(Some(view.faction()));
        let cooldown =
            reader.listings(owner).get(&self.decision).and_then(|it| reader.cooldown(it));
        ScriptRefusal::TooSoon.unless(cooldown.is_none())?;
        let context = Context::of(owner);
        let allowed = decision.allowed(&mut Machine::new(&reader, &context)).unwrap_or(Truth::No);
        ScriptRefusal::NotAllowed.unless(allowed.min(reader.is_in_play(owner).into()) != Truth::No)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        with_scripts(world, |world, scripts| {
            let owner = scripts.lexicon.faction_subject(Some(issuer.faction()));
            let (decision, scope) = (
                scripts.definitions.decisions.get(self.decision)?,
                scripts.lexicon.scope(owner.kind())?,
            );
            Runtime::of_mut(world).stale_lists.insert(issuer.faction());
            Run::start(world, (scripts, &decision.origin), Context::of(owner), |run| {
                decision.try_to_take(run, issuer.faction(), |world, end| {
                    let (listing, level) =
                        (Listing { allowed: None, cooldown: Some(end) }, world.schema.top_level());
                    scope
                        .stores
                        .decisions
                        .edit(world, owner.index(), |it| it.insert(self.decision, listing, level));
                })
            });
            Some(())
        });
    }
}
