//! Values that follow from what is known and the date, and so are never sent.

use std::any::{Any, TypeId};
use std::sync::{Mutex, PoisonError};

use super::{Component, Entities, FastMap, Field, Id, Key, Lens, Settled};
use crate::num::{Now, Tick};

type Input<D> = <<D as Derived>::From as Field>::Seen;
type KindOf<D> = <<D as Derived>::From as Component>::Kind;

/// A pure function of a component's known fields and the date, such as a position on an orbit.
///
/// It is never stored or sent: a client works it out. The server does so when it is first asked for
/// on a tick, and keeps the result for its systems and for every faction that sees the same fields.
///
/// ```
/// use fogline::{Component, Derived, Faction, Kind, Level, Now, PublicId, Sim};
///
/// #[derive(Kind)]
/// struct Moon;
///
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Moon)]
/// #[know(public)]
/// struct Orbit { degrees_a_day: u32 }
///
/// #[derive(Clone, Debug, PartialEq)]
/// struct Angle(u32);
///
/// impl Derived for Angle {
///     type From = Orbit;
///
///     fn derive(orbit: &OrbitView, now: Now) -> Self {
///         Self(orbit.degrees_a_day * now.tick().0 % 360)
///     }
/// }
///
/// let io = PublicId::<Moon>::new(0);
/// let mut sim = Sim::builder().factions(["Ur"]).scenario_entities::<Moon>(["Io"])
///     .known_to_all::<Moon>(Level::PUBLIC).component::<Orbit>()
///     .set_up(move |world| _ = world.insert(io, Orbit { degrees_a_day: 200 }))
///     .build()?;
/// sim.run_days(2);
/// assert_eq!(sim.view(Faction::new(0)).entity(io).unwrap().derived(), Some(Angle(40)));
/// # Ok::<(), fogline::BuildError>(())
/// ```
pub trait Derived: Clone + Send + 'static {
    /// The component that the value is computed from.
    type From: Component;

    /// Computes the value.
    fn derive(from: &<Self::From as Field>::Seen, now: Now<'_>) -> Self;
}

/// For each derived type and entity, its inputs and results.
type Results = FastMap<(TypeId, Key), Box<dyn Any + Send>>;

/// This tick's results, in shards so that threads seldom wait. A result is found by its input, so
/// none can be stale, or reach a faction that sees other fields.
#[derive(Default)]
pub(crate) struct Memo([Mutex<(Tick, Results)>; 16]);

impl Settled<'_> {
    /// A [`Derived`] value for the present tick, from all that an owner knows of its component.
    ///
    /// # Panics
    /// If that component is not registered.
    #[track_caller]
    pub fn derived<D: Derived>(&self, id: impl Into<Id<KindOf<D>>>) -> Option<D> {
        let (world, id) = (self.entities, id.into());
        let owner = Lens { level: world.schema.top_level(), ..Lens::blind() };
        Some(world.derive_once(id.0, owner.see(self.get::<D::From>(id))?))
    }
}

impl Entities {
    pub(crate) fn derive_once<D: Derived>(&self, key: Key, input: Input<D>) -> D {
        let shard = &self.memo.0[key.0 as usize % self.memo.0.len()];
        let shard = &mut *shard.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || Box::new(Vec::<(Input<D>, D)>::new()) as _;
        let known = self.results_of((TypeId::of::<D>(), key), shard, new);
        let known: &mut Vec<(Input<D>, D)> = known.downcast_mut().expect("filed by type");
        if let Some((_, result)) = known.iter().find(|(its, _)| *its == input) {
            return result.clone();
        }
        let result = D::derive(&input, self.now());
        known.push_mut((input, result)).1.clone()
    }

    fn results_of<'s>(
        &self,
        of: (TypeId, Key),
        (tick, results): &'s mut (Tick, Results),
        new: fn() -> Box<dyn Any + Send>,
    ) -> &'s mut dyn Any {
        if std::mem::replace(tick, self.tick) != self.tick {
            results.clear();
        }
        &mut **results.entry(of).or_insert_with(new)
    }
}
