//! How a game says what sees and what can be seen, and which entities must be asked again after a change.

use std::any::{Any, TypeId};
use std::sync::Arc;

use super::Space;
use super::coverage::Coverage;
use crate::ecs::{
    ColumnSet, Component, Entities, Faction, Id, Key, Kind, Level, Passing, Reads, Settled, SlotSet,
};
use crate::modifiers::{Modified, Modifier};
use crate::num::Decimal;
use crate::visibility::{Sight, SightSystem};

/// Where an entity can be seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Target<P> {
    pub(super) place: P,
    pub(super) stealth: u32,
}

impl<P> Target<P> {
    /// A target that any eye can see.
    pub fn at(place: P) -> Self {
        Self { place, stealth: 0 }
    }

    /// Hides it from eyes with less [detection](Eye::detection) than this.
    #[must_use]
    pub fn stealth(self, stealth: u32) -> Self {
        Self { stealth, ..self }
    }
}

/// What an entity lets its owner see.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye<P> {
    pub(super) place: P,
    pub(super) radius: Decimal,
    pub(super) level: Level,
    pub(super) detection: u32,
}

impl<P> Eye<P> {
    /// An eye that grants [`Level::SEEN`] within a radius. With a negative radius it sees nothing.
    pub fn at(place: P, radius: impl Into<Decimal>) -> Self {
        Self { place, radius: radius.into(), level: Level::SEEN, detection: 0 }
    }

    /// Grants another level, as a radar that only detects does.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Lets it see targets with up to this much [stealth](Target::stealth).
    #[must_use]
    pub fn detection(self, detection: u32) -> Self {
        Self { detection, ..self }
    }
}

/// The entity that a rule of [`RadiusSight`] is asked about. The rule is asked again whenever something that it has read
/// through this changes.
pub struct Looked<'w, K> {
    world: Settled<'w>,
    id: Id<K>,
}

impl<'w, K: Kind> Looked<'w, K> {
    /// The entity.
    pub fn id(&self) -> Id<K> {
        self.id
    }

    /// One of its components.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn get<T: Component<Kind = K>>(&self) -> Option<&'w T> {
        self.world.get(self.id)
    }

    /// One of its modifiers.
    ///
    /// # Panics
    /// If the modifier is not registered.
    #[track_caller]
    pub fn modifier(&self, modifier: Modifier<K>) -> Decimal
    where
        K: Modified,
    {
        self.world.entities.settled().modifier(self.id, modifier).unwrap_or_default()
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content), or the [`Settings`](crate::Settings).
    ///
    /// # Panics
    /// If no `T` was given.
    #[track_caller]
    pub fn content<T: Any>(&self) -> &'w T {
        self.world.content()
    }
}

type Ask<R> = dyn Fn(Settled<'_>, Key) -> Option<R> + Send + Sync;

/// A kind, and a game's function of its entities.
type Rule<R> = (TypeId, Box<Ask<R>>);

type MakeSpace<S> = dyn Fn(&Settled<'_>) -> Arc<S> + Send + Sync;

/// Sight by radius. Add it to a game with [`plugin`](crate::SimBuilder::plugin).
#[must_use]
pub struct RadiusSight<S: Space> {
    space: Box<MakeSpace<S>>,
    targets: Vec<Rule<Target<S::Place>>>,
    eyes: Vec<Rule<Eye<S::Place>>>,
    pub(crate) kinds: Vec<fn(&mut crate::ecs::Schema)>,
}

/// What the sight system keeps between runs.
struct State<S: Space> {
    /// `None` until the world has been generated.
    coverage: Option<Coverage<S>>,
    /// For each rule, those of targets first, the columns that it has ever read.
    reads: Vec<ColumnSet>,
    changed: SlotSet,
}

impl<S: Space> Default for State<S> {
    fn default() -> Self {
        Self { coverage: None, reads: Vec::new(), changed: SlotSet::default() }
    }
}

impl<S: Space> Clone for State<S> {
    fn clone(&self) -> Self {
        Self {
            coverage: self.coverage.clone(),
            reads: self.reads.clone(),
            changed: SlotSet::default(),
        }
    }
}

impl<S: Space> RadiusSight<S> {
    /// Sight in a space, with no eyes or targets yet.
    pub fn new(space: S) -> Self {
        let space = Arc::new(space);
        Self::of(Box::new(move |_| space.clone()))
    }

    /// Sight in a space that follows from the settings or the generated world, such as a [`Graph`](super::Graph) of
    /// its star lanes. It is made again after a load, so it must follow only from what never changes in the match.
    pub fn from_world(space: impl Fn(&Settled<'_>) -> S + Send + Sync + 'static) -> Self {
        Self::of(Box::new(move |world| space(world).into()))
    }

    fn of(space: Box<MakeSpace<S>>) -> Self {
        Self { space, targets: Vec::new(), eyes: Vec::new(), kinds: Vec::new() }
    }

    /// Says where each entity of a kind can be seen, in place of any earlier rule for the kind.
    pub fn targets<K: Kind>(
        mut self,
        rule: impl Fn(&Looked<'_, K>) -> Option<Target<S::Place>> + Send + Sync + 'static,
    ) -> Self {
        let rule = self.erased(rule);
        self.targets.retain(|it| it.0 != rule.0);
        self.targets.push(rule);
        self
    }

    /// Gives the entities of a kind an eye. A kind may have several, such as one that sees far and one that detects.
    pub fn eyes<K: Kind>(
        mut self,
        rule: impl Fn(&Looked<'_, K>) -> Option<Eye<S::Place>> + Send + Sync + 'static,
    ) -> Self {
        let rule = self.erased(rule);
        self.eyes.push(rule);
        self
    }

    fn erased<K: Kind, R>(
        &mut self,
        rule: impl Fn(&Looked<'_, K>) -> Option<R> + Send + Sync + 'static,
    ) -> Rule<R> {
        self.kinds.push(|schema| _ = schema.declare_kind::<K>());
        (TypeId::of::<K>(), Box::new(move |world, key| rule(&Looked { world, id: Id::wrap(key) })))
    }

    pub(crate) fn into_system(self) -> SightSystem {
        SightSystem::new(move |state, world, sight| self.run(state, world, sight))
    }

    fn run(
        &self,
        State { coverage, reads, changed }: &mut State<S>,
        settled: &Settled<'_>,
        sight: &mut Sight<'_>,
    ) {
        let (world, is_first) = (settled.whole(), coverage.is_none());
        if world.schema.status.stored.is_in_lobby {
            return;
        }
        let coverage = coverage.get_or_insert_with(|| Coverage::new((self.space)(settled)));
        reads.resize(self.targets.len() + self.eyes.len(), ColumnSet::default());
        let (of_targets, of_eyes) = reads.split_at_mut(self.targets.len());
        // Memories are of the world before its latest changes, and so is the coverage until it is updated.
        for Passing { entity: (kind, key), place } in &world.passings {
            let (Some(&place), Some(slot)) =
                (place.downcast_ref(), world.entity_tables[*kind].slot(*key))
            else {
                continue;
            };
            let rules = self
                .eyes
                .iter()
                .enumerate()
                .filter(|it| it.1.0 == world.schema.kinds[*kind].type_id);
            rules.for_each(|(rule, _)| coverage.look_from((rule, slot), place, sight));
        }
        for (index, (rule, reads)) in self.targets.iter().zip(of_targets).enumerate() {
            ask_changed(world, (rule, reads), (is_first, changed), &mut |kind, slot, target| {
                let key = world.entity_tables[kind].slot_entries[slot].key;
                coverage.set_target((index, slot), (kind, key), target);
            });
        }
        for (index, (rule, reads)) in self.eyes.iter().zip(of_eyes).enumerate() {
            ask_changed(world, (rule, reads), (is_first, changed), &mut |kind, slot, eye| {
                let owner: Option<Faction> = world.entity_tables[kind].slot_entries[slot].owner;
                coverage
                    .set_eye((index, slot), owner.zip(eye.filter(|it| it.radius >= Decimal::ZERO)));
            });
        }
        coverage.grant(sight);
    }
}

/// Asks a rule about each entity for which its answer may have changed, and passes on the kind, slot and answer.
fn ask_changed<R>(
    world: &Entities,
    ((kind, rule), read): (&Rule<R>, &mut ColumnSet),
    (is_first, changed): (bool, &mut SlotSet),
    answer: &mut dyn FnMut(usize, usize, Option<R>),
) {
    let kind =
        &world.schema.kinds[world.schema.kind_index(*kind).expect("the rule declares its kind")];
    let (table, reads) = (&world.entity_tables[kind.index], Reads::default());
    changed.clear();
    changed.extend((0..table.slot_entries.len()).take_while(|_| is_first));
    let columns = kind.components.iter().filter(|&&it| read.overlaps(ColumnSet::of([it])));
    let marked = columns.map(|&it| &world.marks[it].fresh).chain([&table.dirty, &table.modified]);
    marked.for_each(|slots| changed.insert_all(slots));
    for slot in changed.iter() {
        let entry = table.slot_entries[slot];
        answer(
            kind.index,
            slot,
            entry.entity.and_then(|_| rule(world.settled().noting(&reads), entry.key)),
        );
    }
    read.add(reads.columns());
}

impl Entities {
    /// Says that an entity has been at a place on its way, within this command or tick. Its owner is left memories of what
    /// its [eyes](RadiusSight::eyes) see from there. Call it for each place between the ends of a move.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn pass_through<K: Kind, Place: Any + Send + Sync>(
        &mut self,
        id: impl Into<Id<K>>,
        place: Place,
    ) {
        let entity = (self.schema.kind::<K>().index, id.into().0);
        self.passings.push(Passing { entity, place: Arc::new(place) });
    }
}
