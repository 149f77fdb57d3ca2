//! Indexes that follow references backward: what is in this place, what this faction owns.

use std::any::Any;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::{Component, EntityTable, Faction, FastMap, Id, Key, Kind, Schema, Settled};

/// A relation that a component states, such as where a unit is or which systems a star adjoins.
///
/// Once it is registered with [`SimBuilder::relation`](crate::SimBuilder::relation), [`Related`] follows it
/// backward.
///
/// ```
/// # use fogline::{Component, Id, Kind, Relation};
/// # #[derive(Kind)] struct Ship;
/// # #[derive(Kind)] struct Port;
/// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// # #[component(Ship)]
/// # struct Berth { port: Option<Id<Port>> }
/// struct DockedAt;
///
/// impl Relation for DockedAt {
///     type Via = Berth;
///     type To = Port;
///
///     fn targets(berth: &Berth) -> impl IntoIterator<Item = Id<Port>> {
///         berth.port
///     }
/// }
/// ```
pub trait Relation: 'static {
    /// The component that holds the reference.
    type Via: Component;
    /// The kind that it refers to.
    type To: Kind;

    /// The entities that one component refers to.
    fn targets(via: &Self::Via) -> impl IntoIterator<Item = Id<Self::To>>;
}

type Keys = SmallVec<[Key; 2]>;

/// For each target, the entities that refer to it, in order.
#[derive(Clone, PartialEq)]
pub(crate) struct Sources {
    /// By public id.
    of_public: Vec<Keys>,
    /// No list is empty.
    /// For spawned targets, and for the entities of new factions.
    of_spawned: FastMap<Key, Keys>,
}

impl Sources {
    #[inline]
    fn of(&self, target: Key) -> &[Key] {
        let public = target.public_index().and_then(|index| self.of_public.get(index as usize));
        let sources = public.or_else(|| self.of_spawned.get(&target));
        sources.map_or(&[], |sources| sources)
    }

    fn add(&mut self, target: Key, source: Key) {
        self.edit(target, |sources| {
            if let Err(index) = sources.binary_search(&source) {
                sources.insert(index, source);
            }
        });
    }

    fn remove(&mut self, target: Key, source: Key) {
        self.edit(target, |sources| sources.retain(|it| *it != source));
    }

    fn edit(&mut self, target: Key, change: impl FnOnce(&mut Keys)) {
        match target.public_index().and_then(|index| self.of_public.get_mut(index as usize)) {
            Some(sources) => change(sources),
            None => {
                let sources = self.of_spawned.entry(target).or_default();
                change(sources);
                if sources.is_empty() {
                    self.of_spawned.remove(&target);
                }
            }
        }
    }
}

pub(crate) struct RelationIndex<L>(Sources, PhantomData<fn() -> L>);

impl<L: Relation> RelationIndex<L> {
    pub fn new(schema: &Schema) -> Self {
        let of_public = vec![Keys::new(); schema.scenario_names(schema.kind::<L::To>()).len()];
        Self(Sources { of_public, of_spawned: FastMap::default() }, PhantomData)
    }
}

pub(crate) trait AnyRelationIndex: Any + Send + Sync {
    fn update(&mut self, world: Settled<'_>);

    fn sources(&self) -> &Sources;

    fn fork(&self) -> Box<dyn AnyRelationIndex>;
}

impl<L: Relation> AnyRelationIndex for RelationIndex<L> {
    fn update(&mut self, world: Settled<'_>) {
        world.values::<L::Via>().for_each_change(|change| {
            let targets = |via: Option<_>| via.into_iter().flat_map(L::targets).map(|id| id.0);
            if targets(change.before).eq(targets(change.after)) {
                return;
            }
            targets(change.before).for_each(|target| self.0.remove(target, change.id.0));
            targets(change.after).for_each(|target| self.0.add(target, change.id.0));
        });
    }

    fn sources(&self) -> &Sources {
        &self.0
    }

    fn fork(&self) -> Box<dyn AnyRelationIndex> {
        Box::new(Self(self.0.clone(), PhantomData))
    }
}

/// Follows a [`Relation`] backward. As a system's parameter, it is as of the start of the tick.
pub struct Related<'w, L>(pub(crate) &'w Sources, pub(crate) PhantomData<fn() -> L>);

impl<'w, L: Relation> Related<'w, L> {
    /// The entities that refer to `target`, in key order.
    #[inline]
    pub fn to<I: Into<Id<L::To>>>(
        &self,
        target: I,
    ) -> impl ExactSizeIterator<Item = Id<<L::Via as Component>::Kind>> + Clone + use<'w, L, I>
    {
        self.0.of(target.into().0).iter().map(|&key| Id::wrap(key))
    }
}

/// What each faction owns of one kind. As a system's parameter, it is as of the start of the tick.
pub struct Owned<'w, K>(pub(crate) &'w EntityTable, pub(crate) PhantomData<fn() -> K>);

impl<'w, K> Owned<'w, K> {
    /// The faction's entities, in key order.
    pub fn by(
        &self,
        faction: Faction,
    ) -> impl ExactSizeIterator<Item = Id<K>> + Clone + use<'w, K> {
        self.0.owned_by(faction).iter().map(|&key| Id::wrap(key))
    }
}
