//! Effects that an entity's owner pays to switch on, and what follows from any effect's start or end.

use fogline_macros::Command;

use super::{Next, ScriptRefusal, with_scripts};
use crate::commands::{Command, Issuer};
use crate::ecs::{Faction, Handle};
use crate::modifiers::{EffectKey, Label};
use crate::num::Decimal;
use crate::script::definitions::{Control, ControlledEffect};
use crate::script::evaluate::{Halt, Machine, Run};
use crate::script::keywords::{Delay, Family};
use crate::script::state::{Context, Name, Subject};
use crate::script::{Reader, Scripts, Truth};
use crate::systems::World;
use crate::visibility::View;

impl ControlledEffect {
    pub(super) fn key(&self) -> EffectKey {
        (self.template.clone().into(), Label::of(""))
    }
}

impl Reader<'_> {
    /// The scopes for an order about a faction's own entity: that entity, with its owner as `FROM`.
    pub(super) fn own_context(
        &self,
        kind: u8,
        index: u32,
        faction: Faction,
    ) -> Result<Context, ScriptRefusal> {
        ScriptRefusal::NotYours.unless(index < Subject::LIMIT as u32)?;
        let (root, from) =
            (Subject::new(kind, index), self.scripts.lexicon.faction_subject(Some(faction)));
        ScriptRefusal::NotYours.unless(
            self.exists(root) == Some(true) && self.owner_of(root) == Some(Some(faction)),
        )?;
        Ok(Context { from, ..Context::of(root) })
    }
}

/// The slot of the living entity for which a command's issuer has a handle.
pub(super) fn slot_of(world: &World, issuer: &Issuer<'_>, kind: u8, handle: u32) -> Option<u32> {
    let view = issuer.view(world);
    Some(view.entry(kind.into(), handle).filter(|it| it.state.is_live())?.live_at)
}

/// One effect of a family, on one entity.
pub(super) struct Switch<'a> {
    pub effect: &'a ControlledEffect,
    family: &'a Family,
    cost: Decimal,
    time: Decimal,
    faction: Faction,
    /// The entity, with its owner as `FROM`.
    pub context: Context,
}

impl<'a> Switch<'a> {
    pub fn find(
        reader: &Reader<'_>,
        scripts: &'a Scripts,
        (name, index): (Name, u32),
        faction: Faction,
    ) -> Result<Self, ScriptRefusal> {
        let effect = scripts.definitions.effects.get(name).ok_or(ScriptRefusal::NoSuchThing)?;
        let Control::Switched { family, cost, time, .. } = effect.control else {
            return Err(ScriptRefusal::NoSuchThing);
        };
        let (family, context) = (
            &scripts.setup.keywords.families[family],
            reader.own_context(effect.kind, index, faction)?,
        );
        Ok(Self { effect, family, cost, time, faction, context })
    }

    fn delay(&self) -> Option<&Delay> {
        self.family.delay.as_ref().filter(|_| self.time > Decimal::ZERO)
    }

    pub fn is_on(&self, reader: &Reader<'_>) -> Option<bool> {
        let level = reader.scripts.lexicon.effect_level(
            reader.schema,
            self.effect.kind,
            &self.effect.template,
        );
        reader.is_affected(self.context.root, &self.effect.key(), level)
    }

    /// Whether the AI may switch the effect off. It does so only on the faction's own entity, so it keeps
    /// buildings.
    pub fn ai_may_switch_off(&self) -> bool {
        self.context.root == self.context.from
    }

    /// The price, and what the owner has to pay it with.
    pub fn price_and_funds(&self, reader: &Reader<'_>) -> Option<(Decimal, Decimal)> {
        let price = self
            .family
            .price
            .as_ref()
            .map_or(Some(self.cost), |it| it(reader, self.context.root.index(), self.cost));
        price.map(|price| price.max(Decimal::ZERO)).zip((self.family.funds)(reader, self.faction))
    }

    /// Checks an order to switch the effect on, and refuses only what is known to be impossible.
    fn check_on(&self, reader: &Reader<'_>) -> Result<Truth, ScriptRefusal> {
        ScriptRefusal::NoChange.unless(self.is_on(reader) != Some(true))?;
        let is_busy =
            self.delay().map_or(Some(false), |it| (it.is_busy)(reader, self.context.root.index()));
        ScriptRefusal::Busy.unless(is_busy != Some(true))?;
        let mut machine = Machine::new(reader, &self.context);
        let allowed = machine
            .holds(self.effect.potential.as_ref())
            .min(machine.holds(self.effect.trigger.as_ref()));
        let allowed = allowed.min(reader.is_in_play(self.context.root).into());
        ScriptRefusal::NotAllowed.unless(allowed != Truth::No)?;
        let can_pay = Truth::from(
            self.price_and_funds(reader)
                .map(|(price, funds)| price <= funds || price == Decimal::ZERO),
        );
        ScriptRefusal::TooDear.unless(can_pay != Truth::No).map(|()| allowed.min(can_pay))
    }
}

/// Pays for an effect of a folder of [switches](crate::script::Keywords::switches), and switches it
/// on. If hidden facts prevent that, nothing is paid.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchOn {
    pub(super) effect: Name,
    pub(super) entity: u32,
}

/// Switches off an effect of a folder of [switches](crate::script::Keywords::switches). Nothing is paid back.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchOff {
    pub(super) effect: Name,
    pub(super) entity: u32,
}

impl SwitchOn {
    /// The effect of this name, on an entity of its folder's kind.
    pub fn new<K>(effect: Name, entity: impl Into<Handle<K>>) -> Self {
        Self { effect, entity: entity.into().0 }
    }

    /// What this would cost the view's faction, if it could give the order and knows the price.
    ///
    /// # Panics
    /// If the game has no scripts.
    pub fn price(&self, view: &View<'_>) -> Option<Decimal> {
        let reader = Reader::from(*view);
        let switch =
            Switch::find(&reader, reader.scripts, (self.effect, self.entity), view.faction());
        switch.ok()?.price_and_funds(&reader).map(|(price, _)| price)
    }
}

impl SwitchOff {
    /// The effect of this name, on an entity of its folder's kind.
    pub fn new<K>(effect: Name, entity: impl Into<Handle<K>>) -> Self {
        Self { effect, entity: entity.into().0 }
    }
}

impl Command for SwitchOn {
    type Refusal = ScriptRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), ScriptRefusal> {
        let reader = Reader::from(*view);
        Switch::find(&reader, reader.scripts, (self.effect, self.entity), view.faction())?
            .check_on(&reader)
            .map(drop)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        with_scripts(world, |world, scripts| {
            let reader = Reader::of_world(world, scripts);
            let slot = slot_of(
                world,
                issuer,
                scripts.definitions.effects.get(self.effect)?.kind,
                self.entity,
            )?;
            let switch =
                Switch::find(&reader, scripts, (self.effect, slot), issuer.faction()).ok()?;
            let (price, _) = switch
                .price_and_funds(&reader)
                .filter(|_| switch.check_on(&reader) == Ok(Truth::Yes))?;
            (switch.family.pay)(world, issuer.faction(), price);
            match switch.delay() {
                Some(delay) => {
                    (delay.begin)(world, slot, self.effect, switch.time);
                    switch.effect.origin.trace(world, switch.context.root);
                }
                None => switch.effect.start(world, scripts, switch.context),
            }
            Some(())
        });
    }
}

impl Command for SwitchOff {
    type Refusal = ScriptRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), ScriptRefusal> {
        let reader = Reader::from(*view);
        let switch =
            Switch::find(&reader, reader.scripts, (self.effect, self.entity), view.faction())?;
        ScriptRefusal::NoChange.unless(switch.is_on(&reader) != Some(false))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        with_scripts(world, |world, scripts| {
            let effect = scripts.definitions.effects.get(self.effect)?;
            let slot = slot_of(world, issuer, effect.kind, self.entity)?;
            effect.end(world, scripts, Subject::new(effect.kind, slot));
            Some(())
        });
    }
}

impl ControlledEffect {
    pub(super) fn start(&self, world: &mut World, scripts: &Scripts, context: Context) {
        let subject = context.root;
        Run::start(world, (scripts, &self.origin), context, |run| {
            run.add_effect(subject, &self.key(), None)
        });
    }

    pub(super) fn end(&self, world: &mut World, scripts: &Scripts, subject: Subject) {
        Run::start(world, (scripts, &self.origin), Context::of(subject), |run| {
            run.remove_effect(subject, &self.key())
        });
    }
}

impl Run<'_> {
    /// Runs native hooks for an effect that has just started or ended, and queues its script.
    pub(in crate::script) fn run_effect_hooks(
        &mut self,
        subject: Subject,
        template: &str,
        has_started: bool,
    ) -> Result<(), Halt> {
        let (scripts, definitions) = (self.scripts, &self.scripts.definitions);
        for (.., hook) in
            definitions.hooks.iter().filter(|it| *it.0 == *template && it.1 == subject.kind())
        {
            (if has_started { &hook.apply } else { &hook.remove })(self.world, subject.index());
            self.world.refresh_shadows();
        }
        let effect =
            definitions.controlled.get(template).and_then(|&name| definitions.effects.get(name));
        let Some(effect) = effect.filter(|effect| effect.kind == subject.kind()) else {
            return Ok(());
        };
        if let Some(script) = if has_started { &effect.on_start } else { &effect.on_end } {
            let from = scripts.lexicon.faction_subject(self.reader().owner_of(subject).flatten());
            self.spend(super::events::STEPS_TO_SEND)?;
            self.queue(
                Next::Effect(&effect.origin, script),
                Context { from, ..Context::of(subject) },
            );
        }
        Ok(())
    }
}
