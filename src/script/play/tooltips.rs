//! What a decision, an option or a switch requires and does, as far as a faction knows.

use super::switches::Switch;
use crate::ecs::{Handle, Kind};
use crate::script::bytecode::{Script, Trigger};
use crate::script::definitions::DecisionScript;
use crate::script::evaluate::Machine;
use crate::script::state::{Context, Name};
use crate::script::text::Writer;
use crate::script::{Reader, Scripts, Sentence, Verdict};
use crate::visibility::View;

/// What a choice requires and what it would do, in sentences for a player.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tooltip {
    /// Each of these must be met.
    pub requirements: Vec<Sentence>,
    /// In the order in which they would happen.
    pub effects: Vec<Sentence>,
}

/// The code behind something that a faction may choose.
struct Choice<'a> {
    reader: Reader<'a>,
    context: Context,
    conditions: [Option<&'a Trigger>; 2],
    effects: [Option<&'a Script>; 2],
    /// The effect template that it gives.
    template: Option<&'a str>,
}

impl<'a> Choice<'a> {
    fn of_decision(reader: Reader<'a>, context: Context, it: &'a DecisionScript) -> Self {
        let (conditions, effects) =
            ([it.potential.as_ref(), it.allow.as_ref()], [it.effect.as_ref(), None]);
        Self { reader, context, conditions, effects, template: None }
    }

    fn explain(self) -> Vec<Verdict> {
        let explain =
            |trigger: &Trigger| Machine::new(&self.reader, &self.context).explain(trigger);
        self.conditions.into_iter().flatten().map(explain).collect()
    }

    fn describe(self) -> Tooltip {
        let mut writer = Writer::new(&self.reader, self.context);
        let [potential, allow] =
            self.conditions.map(|it| it.map(|it| writer.requirements(it)).unwrap_or_default());
        // What only decides whether a choice is listed matters to a player once it fails.
        let unmet = potential.into_iter().filter(|it| it.truth != Some(crate::script::Truth::Yes));
        let mut effects = self.template.map(|it| writer.modifiers(it)).unwrap_or_default();
        effects.extend(self.effects.into_iter().flatten().flat_map(|it| writer.consequences(it)));
        Tooltip { requirements: unmet.chain(allow).collect(), effects }
    }
}

/// Tooltips. Each is made from the view, so a clause on hidden facts is unknown and shows no value. `describe_` gives
/// sentences for players, and `explain_` the script's own clauses for its author.
impl<'a> View<'a> {
    fn reader(&self) -> Option<Reader<'a>> {
        self.schema.find_content::<Scripts>().map(|_| Reader::from(*self))
    }

    fn own_context(&self, reader: &Reader<'_>) -> Context {
        Context::of(reader.scripts.lexicon.faction_subject(Some(self.faction())))
    }

    fn decision(&self, name: Name) -> Option<Choice<'a>> {
        let reader = self.reader()?;
        Some(Choice::of_decision(
            reader,
            self.own_context(&reader),
            reader.scripts.definitions.decisions.get(name)?,
        ))
    }

    fn decision_for<K: Kind>(&self, name: Name, entity: Handle<K>) -> Option<Choice<'a>> {
        let reader = self.reader()?;
        let decision = reader.scripts.definitions.entity_decisions.get(name)?;
        let is_of_kind = self.schema.find_kind::<K>()?.index == usize::from(decision.kind);
        let context = reader
            .own_context(decision.kind, entity.0, self.faction())
            .ok()
            .filter(|_| is_of_kind)?;
        Some(Choice::of_decision(reader, context, decision))
    }

    fn option(&self, number: u32, place: u16) -> Option<Choice<'a>> {
        let reader = self.reader()?;
        let open = reader.open_events_of(self.faction()).get(&number)?;
        let event = reader.script_to_answer(open)?;
        let option = event.options.get(usize::from(place))?;
        let (conditions, effects) =
            ([None, option.trigger.as_ref()], [Some(&option.effect), event.after.as_ref()]);
        Some(Choice {
            reader,
            context: reader.find_context(&open.context),
            conditions,
            effects,
            template: None,
        })
    }

    fn switch(&self, name: Name, entity: u32) -> Option<Choice<'a>> {
        let reader = self.reader()?;
        let Switch { effect, context, .. } =
            Switch::find(&reader, reader.scripts, (name, entity), self.faction()).ok()?;
        let (conditions, effects) = (
            [effect.potential.as_ref(), effect.trigger.as_ref()],
            [effect.on_start.as_ref(), None],
        );
        Some(Choice { reader, context, conditions, effects, template: Some(&effect.template) })
    }

    /// The text for a key of `localisation`, filled in with the faction as `Root`. `None` if there is no such text.
    pub fn text(&self, key: &str) -> Option<String> {
        let reader = self.reader().filter(|it| it.scripts.text(key).is_some())?;
        Some(Writer::new(&reader, self.own_context(&reader)).text(key))
    }

    /// Describes a decision. Returns `None` if there is no such decision.
    ///
    /// ```
    /// use fogline::{Game, strategy::Strategy};
    ///
    /// let mut sim = Strategy::earth().builder().seed(1).build()?;
    /// sim.step();
    /// let view = sim.view(sim.faction("FRA").unwrap());
    /// for decision in view.decisions() {
    ///     let tooltip = view.describe_decision(decision.name).unwrap();
    ///     tooltip.requirements.iter().chain(&tooltip.effects).for_each(|line| print!("{line}"));
    /// }
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn describe_decision(&self, name: Name) -> Option<Tooltip> {
        self.decision(name).map(Choice::describe)
    }

    /// Describes a decision for one of the faction's entities.
    pub fn describe_decision_for<K: Kind>(
        &self,
        name: Name,
        entity: impl Into<Handle<K>>,
    ) -> Option<Tooltip> {
        self.decision_for(name, entity.into()).map(Choice::describe)
    }

    /// Describes an open event's option, given the event's number and the option's place.
    pub fn describe_option(&self, number: u32, place: u16) -> Option<Tooltip> {
        self.option(number, place).map(Choice::describe)
    }

    /// Describes a switched effect for one of the faction's entities.
    pub fn describe_switch<K>(&self, name: Name, entity: impl Into<Handle<K>>) -> Option<Tooltip> {
        self.switch(name, entity.into().0).map(Choice::describe)
    }

    /// Explains a decision's `potential` and `allow`. Returns `None` if there is no such decision.
    pub fn explain_decision(&self, name: Name) -> Option<Vec<Verdict>> {
        self.decision(name).map(Choice::explain)
    }

    /// Explains the `potential` and `allow` of a decision for one of the faction's entities.
    pub fn explain_decision_for<K: Kind>(
        &self,
        name: Name,
        entity: impl Into<Handle<K>>,
    ) -> Option<Vec<Verdict>> {
        self.decision_for(name, entity.into()).map(Choice::explain)
    }

    /// Explains the condition of an open event's option, given the event's number and the option's place.
    pub fn explain_option(&self, number: u32, place: u16) -> Option<Vec<Verdict>> {
        self.option(number, place).map(Choice::explain)
    }

    /// Explains the conditions of a switched effect for one of the faction's entities.
    pub fn explain_switch<K>(
        &self,
        name: Name,
        entity: impl Into<Handle<K>>,
    ) -> Option<Vec<Verdict>> {
        self.switch(name, entity.into().0).map(Choice::explain)
    }
}
