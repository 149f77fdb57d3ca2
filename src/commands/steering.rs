//! Continuous input, for things that are steered rather than ordered.

use std::fmt::Debug;

use fogline_macros::Field;

use super::{Command, Issuer, Named, Packed, Prediction};
use crate::ecs::{Component, Handle, Opaque};
use crate::num::Fixed;
use crate::systems::World;
use crate::visibility::{Known, View};

/// A component that holds a player's present input for an entity of its own, such as thrust and turn.
///
/// Register it with [`SimBuilder::steering`](crate::SimBuilder::steering), and set it with
/// [`Presenter::steer`](crate::present::Presenter::steer). It keeps its last value, which a system reads on
/// every tick. `examples/space` has a ship that is flown this way.
///
/// A client assumes that an entity has the default value until the client's first input takes effect.
pub trait Steering: Component + Debug + Default {
    /// The ticks between a client's reports of what it has predicted.
    const REPORT_EVERY: u32 = 10;

    /// Predicts one tick: changes a client's view as the game's systems change the world in the view's tick.
    fn advance(&self, entity: Handle<Self::Kind>, prediction: &mut Prediction<'_>);

    /// The pose that a client reports for the entity, and that the server compares with its own.
    fn pose(entity: &Known<'_, Self::Kind>) -> Option<Pose>;

    /// Whether a player may give this input. Check limits here, because `#[range]` does not enforce any.
    fn is_allowed(&self) -> bool {
        true
    }
}

/// Where a steered entity is. A part that a game does not use is zero, and costs a bit.
#[derive(Field, Clone, Debug, Default, PartialEq)]
pub struct Pose {
    /// The [number](Handle::number) of the entity that this one is attached to.
    pub parent: Option<u32>,
    /// The position: absolute, or relative to the parent, as the game chooses.
    pub position: [Fixed; 3],
    /// The velocity, in any unit.
    pub velocity: [Fixed; 3],
    /// The rotation, as angles or as a quaternion.
    pub rotation: [Fixed; 4],
    /// Whatever else should be compared.
    pub extra: Opaque,
}

/// The command that sets an input. The server issues it for a client that steers; an AI issues it directly.
#[derive(Field, Clone, Debug, PartialEq)]
pub struct Steer<I: Steering> {
    /// The entity to steer, which the issuer must own.
    pub entity: Handle<<I as Component>::Kind>,
    /// The entity's input from this tick on.
    pub input: I,
}

/// Why an input was not taken.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SteerRefusal {
    /// The entity is not the issuer's.
    #[error("that is not yours to steer")]
    NotOwned,
    /// The game does not [allow](Steering::is_allowed) the input.
    #[error("that input is not allowed")]
    NotAllowed,
}

impl<I: Steering> Named for Steer<I> {
    const NAME: &'static str = I::NAME;
}

impl<I: Steering> Command for Steer<I> {
    type Refusal = SteerRefusal;

    fn check(&self, view: &View<'_>) -> Result<(), SteerRefusal> {
        let own = view.entity(self.entity).filter(|it| it.level() == view.schema.top_level());
        own.ok_or(SteerRefusal::NotOwned)?;
        self.input.is_allowed().then_some(()).ok_or(SteerRefusal::NotAllowed)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        if let Some(entity) = issuer.resolve(world, self.entity) {
            world.insert(entity, self.input.clone());
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        prediction.insert(self.entity, &self.input);
    }
}

/// The functions of a [`Steering`] type, with the type erased.
#[derive(Clone, Copy)]
pub(crate) struct SteeringInfo {
    pub report_every: u32,
    pub pose: fn(&View<'_>, u32) -> Option<Pose>,
    /// Predicts one tick with this command's input. Nothing is predicted if the command's check fails.
    pub advance: fn(&Packed, &mut Prediction<'_>),
    pub is_known: fn(&View<'_>, u32) -> bool,
    /// Whether this command would pass its check, and would change the input that the view shows.
    pub is_missing: fn(&Packed, &View<'_>) -> bool,
}

impl SteeringInfo {
    pub fn of<I: Steering>() -> Self {
        Self {
            report_every: I::REPORT_EVERY.max(1),
            pose: |view, handle| I::pose(&view.entity(Handle::wrap(handle))?),
            is_known: |view, handle| view.entity(Handle::<I::Kind>::wrap(handle)).is_some(),
            is_missing: |packed, view| {
                packed.unpack::<Steer<I>>(view.schema).is_some_and(|it| {
                    it.check(view).is_ok() && view.get::<I>(it.entity) != view.as_owner(&it.input)
                })
            },
            advance: |packed, prediction| {
                let steer = packed.unpack::<Steer<I>>(&prediction.copy.schema);
                if let Some(steer) = steer.filter(|it| it.check(&prediction.view()).is_ok()) {
                    steer.predict(prediction);
                    steer.input.advance(steer.entity, prediction);
                }
            },
        }
    }
}
