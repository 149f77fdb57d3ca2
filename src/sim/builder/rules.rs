//! The builder's methods that add systems, events, commands, modifiers and the AI.

use std::any::TypeId;

use super::SimBuilder;
use crate::commands::{Command, CommandInfo, Orders, Steer, Steering, SteeringInfo};
use crate::ecs::{Global, Kind};
use crate::modifiers::{EffectTemplate, Effects, Expiries, Modified, Modifier};
use crate::sim::ruleset::Ai;
use crate::systems::{Event, EventInfo, IntoSystem, Rate, Trigger};
use crate::visibility::{Filter, View};

/// The rules.
impl SimBuilder {
    /// Runs a system at a rate.
    pub fn system<S>(mut self, rate: Rate, system: impl IntoSystem<S>) -> Self {
        self.parts.systems.push((Trigger::Every(rate), system.into_system()));
        self
    }

    /// Runs a row system on every tick, over a share of its entities, so that it visits each
    /// exactly once in any `period`.
    pub fn bucketed<S>(mut self, period: Rate, system: impl IntoSystem<S>) -> Self {
        self.parts.systems.push((Trigger::Bucketed(period), system.into_system()));
        self
    }

    /// Registers an event. Adding a handler does this too.
    pub fn event<E: Event>(mut self) -> Self {
        self.add_event(TypeId::of::<E>(), EventInfo::of::<E>);
        self
    }

    fn add_event(&mut self, type_id: TypeId, info: fn() -> EventInfo) {
        if !self.parts.events.iter().any(|info| info.type_id == type_id) {
            self.parts.events.push(info());
        }
    }

    /// Runs a system whenever events of type `E` were sent; it reads them as
    /// [`Events<E>`](crate::Events). Handlers run after the command, timers or systems that sent
    /// the events, in the same step. A chain of events is cut, with an error in the log, at 64.
    pub fn on<E: Event, S>(mut self, handler: impl IntoSystem<S>) -> Self {
        self.parts.systems.push((Trigger::On(TypeId::of::<E>()), handler.into_system()));
        self.event::<E>()
    }

    /// Registers a command.
    pub fn command<C: Command>(mut self) -> Self {
        self.add_command(TypeId::of::<C>(), CommandInfo::of::<C>);
        self
    }

    fn add_command(&mut self, type_id: TypeId, info: fn() -> CommandInfo) {
        if !self.parts.commands.iter().any(|(id, _)| *id == type_id) {
            self.parts.commands.push((type_id, info()));
        }
    }

    /// Registers a component as continuous input, with the [`Steer`] command that sets it.
    pub fn steering<I: Steering>(mut self) -> Self {
        self = self.component::<I>().command::<Steer<I>>();
        self.set_steering(TypeId::of::<Steer<I>>(), SteeringInfo::of::<I>());
        self
    }

    fn set_steering(&mut self, command: TypeId, steering: SteeringInfo) {
        let own = self.parts.commands.iter_mut().filter(|it| it.0 == command);
        own.for_each(|it| it.1.steering = Some(steering));
    }

    /// Adds a filter to a component's chain for replication, interpolation or prediction.
    pub fn filter<K: Kind>(mut self, filter: Filter<K>) -> Self {
        self.parts.filters.push(filter.0);
        self
    }

    /// Gives a modifier a slot in the arrays of its kind.
    pub fn modifier<K: Modified>(mut self, modifier: Modifier<K>) -> Self {
        self.parts.modifiers.add_modifier(modifier);
        self.effects_on::<K>().effects_on::<Global>()
    }

    pub(crate) fn effects_on<K: Kind>(mut self) -> Self {
        if !self.has_component(TypeId::of::<Effects<K>>()) {
            self.parts.caches.push(Box::new(Expiries::<K>::default()));
        }
        self.component::<Effects<K>>()
    }

    /// Registers an effect template.
    pub fn effect(mut self, template: EffectTemplate) -> Self {
        self.parts.modifiers.add_template(template);
        self
    }

    /// Says that the game is played in turns, of one tick each. A [`Server`](crate::net::Server) then waits for its
    /// players to end each turn, unless its [options](crate::net::ServerOptions::turns) say otherwise.
    pub fn turn_based(mut self) -> Self {
        self.parts.is_turn_based = true;
        self
    }

    /// Sets the AI, which plays each vacant faction once in `every_ticks` ticks, from that faction's view
    /// alone.
    pub fn ai(
        mut self,
        every_ticks: u32,
        play: impl Fn(&View<'_>, &mut Orders<'_>) + Send + Sync + 'static,
    ) -> Self {
        self.parts.ai = Some(Ai { period: every_ticks.max(1), play: Box::new(play) });
        self
    }
}
