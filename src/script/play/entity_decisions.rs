//! Decisions that a faction takes for one of its entities. They are listed on demand, since entities are many.

use fogline_macros::Command;

use super::switches::slot_of;
use super::{Decision, ScriptRefusal, with_scripts};
use crate::commands::{Command, Issuer};
use crate::ecs::{Faction, Handle, Kind};
use crate::num::Tick;
use crate::script::definitions::DecisionScript;
use crate::script::evaluate::{Machine, Run};
use crate::script::lexicon::Table;
use crate::script::state::{Context, Datum, Fact, FactKey, Name, Subject};
use crate::script::{Reader, Scripts, Truth};
use crate::systems::World;
use crate::visibility::View;

impl DecisionScript {
    /// The table and the key of the fact that an entity has until it may try the decision again.
    fn cooldown_fact<'s>(&self, scripts: &'s Scripts) -> Option<(&'s Table, FactKey)> {
        let table = &scripts.lexicon.tables[scripts.lexicon.scope(self.kind)?.cooldowns? as usize];
        Some((table, FactKey { name: self.origin.name, ..FactKey::of(table.name) }))
    }

    fn cooldown_of(&self, reader: &Reader<'_>, subject: Subject) -> Option<Tick> {
        let (table, key) = self.cooldown_fact(reader.scripts)?;
        reader.entries(subject, table.level, |it| &it.facts)?.get(&key)?.until
    }
}

impl View<'_> {
    /// The decisions for one of the faction's own entities, in the order of their files. Give each to [`TakeDecisionFor`].
    pub fn decisions_for<K: Kind>(&self, entity: impl Into<Handle<K>>) -> Vec<Decision> {
        let kind = self.schema.find_content::<Scripts>().and(self.schema.find_kind::<K>());
        kind.and_then(|it| self.list_for(it.index as u8, entity.into().0)).unwrap_or_default()
    }

    fn list_for(&self, kind: u8, handle: u32) -> Option<Vec<Decision>> {
        let reader = Reader::from(*self);
        let context = reader.own_context(kind, handle, self.faction()).ok()?;
        let describe = |decision: &DecisionScript| {
            let allowed = decision.allowed(&mut Machine::new(&reader, &context))?;
            Some(decision.describe(
                &reader,
                context.clone(),
                allowed,
                decision.cooldown_of(&reader, context.root),
            ))
        };
        let all =
            reader.scripts.definitions.entity_decisions.all.iter().filter(|it| it.kind == kind);
        (reader.is_in_play(context.root) != Some(false)).then(|| all.filter_map(describe).collect())
    }
}

/// Takes a decision for one of the issuer's entities, as [`TakeDecision`](super::TakeDecision) does for the issuer itself.
/// Each entity has its own cooldown.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct TakeDecisionFor {
    pub(super) decision: Name,
    pub(super) entity: u32,
}

impl TakeDecisionFor {
    /// The decision of this name, for an entity of its kind.
    pub fn new<K>(decision: Name, entity: impl Into<Handle<K>>) -> Self {
        Self { decision, entity: entity.into().0 }
    }

    /// Checks the command, and returns the decision's scopes.
    pub(super) fn check_with(
        &self,
        reader: &Reader<'_>,
        faction: Faction,
    ) -> Result<Context, ScriptRefusal> {
        let decision = reader.scripts.definitions.entity_decisions.get(self.decision);
        let decision = decision.ok_or(ScriptRefusal::NoSuchThing)?;
        let context = reader.own_context(decision.kind, self.entity, faction)?;
        ScriptRefusal::TooSoon.unless(decision.cooldown_of(reader, context.root).is_none())?;
        let allowed = decision.allowed(&mut Machine::new(reader, &context)).unwrap_or(Truth::No);
        ScriptRefusal::NotAllowed
            .unless(allowed.min(reader.is_in_play(context.root).into()) != Truth::No)?;
        Ok(context)
    }
}

impl Command for TakeDecisionFor {
    type Refusal = ScriptRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), ScriptRefusal> {
        self.check_with(&Reader::from(*view), view.faction()).map(drop)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        with_scripts(world, |world, scripts| {
            let decision = scripts.definitions.entity_decisions.get(self.decision)?;
            let slot = slot_of(world, issuer, decision.kind, self.entity)?;
            let context = Reader::of_world(world, scripts)
                .own_context(decision.kind, slot, issuer.faction())
                .ok()?;
            let ((table, key), root) = (decision.cooldown_fact(scripts)?, context.root);
            Run::start(world, (scripts, &decision.origin), context, |run| {
                decision.try_to_take(run, issuer.faction(), |world, end| {
                    let fact = (end > world.tick)
                        .then_some(Fact { value: Datum::Since(world.tick), until: Some(end) });
                    scripts.write_fact(world, table, root, key, fact);
                })
            });
            Some(())
        });
    }
}
