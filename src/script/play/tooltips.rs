//! Why a decision, an option or a switch is allowed or not, as far as a faction knows.

use super::switches::Switch;
use crate::ecs::{Handle, Kind};
use crate::script::bytecode::Trigger;
use crate::script::evaluate::Machine;
use crate::script::state::{Context, Name};
use crate::script::{Reader, Scripts, Verdict};
use crate::visibility::View;

fn explain<'t>(
    reader: &Reader<'_>,
    context: &Context,
    triggers: impl IntoIterator<Item = &'t Option<Trigger>>,
) -> Vec<Verdict> {
    triggers
        .into_iter()
        .flatten()
        .map(|trigger| Machine::new(reader, context).explain(trigger))
        .collect()
}

/// Tooltips. Each is made from the view, so a clause on hidden facts is unknown and shows no value.
impl<'a> View<'a> {
    fn reader(&self) -> Option<Reader<'a>> {
        self.schema.find_content::<Scripts>().map(|_| Reader::from(*self))
    }

    /// Explains a decision's `potential` and `allow`. Returns `None` if there is no such decision.
    pub fn explain_decision(&self, name: Name) -> Option<Vec<Verdict>> {
        let reader = self.reader()?;
        let decision = reader.scripts.definitions.decisions.get(name)?;
        let context = Context::of(reader.scripts.lexicon.faction_subject(Some(self.faction())));
        Some(explain(&reader, &context, [&decision.potential, &decision.allow]))
    }

    /// Explains the `potential` and `allow` of a decision for one of the faction's entities.
    pub fn explain_decision_for<K: Kind>(
        &self,
        name: Name,
        entity: impl Into<Handle<K>>,
    ) -> Option<Vec<Verdict>> {
        let reader = self.reader()?;
        let decision = reader.scripts.definitions.entity_decisions.get(name)?;
        let is_of_kind = self.schema.find_kind::<K>()?.index == usize::from(decision.kind);
        let context = reader
            .own_context(decision.kind, entity.into().0, self.faction())
            .ok()
            .filter(|_| is_of_kind)?;
        Some(explain(&reader, &context, [&decision.potential, &decision.allow]))
    }

    /// Explains the condition of an open event's option, given the event's number and the option's place.
    pub fn explain_option(&self, number: u32, place: u16) -> Option<Vec<Verdict>> {
        let reader = self.reader()?;
        let open = reader.open_events_of(self.faction()).get(&number)?;
        let option = reader.script_to_answer(open)?.options.get(usize::from(place))?;
        Some(explain(&reader, &reader.find_context(&open.context), [&option.trigger]))
    }

    /// Explains the conditions of a switched effect for one of the faction's entities.
    pub fn explain_switch<K>(
        &self,
        name: Name,
        entity: impl Into<Handle<K>>,
    ) -> Option<Vec<Verdict>> {
        let reader = self.reader()?;
        let switch =
            Switch::find(&reader, reader.scripts, (name, entity.into().0), self.faction()).ok()?;
        Some(explain(&reader, &switch.context, [&switch.effect.potential, &switch.effect.trigger]))
    }
}
