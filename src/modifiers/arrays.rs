//! `Modifier`, which names a modifier, and the per-entity arrays that hold modifiers' values.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use super::Totals;
use crate::ecs::{FastMap, Id, Kind, Settled};
use crate::num::{Decimal, name_hash};
use crate::systems::{Access, Need, QueryData};

/// A kind whose entities carry an array of [`Modifiers`].
pub trait Modified: Kind {
    /// The array, such as `[i32; 128]`. Its length is the most modifiers that the kind can have.
    type Slots: Slots;
}

/// The array type that holds a kind's modifiers. It is implemented for every `[i32; N]`.
pub trait Slots: AsRef<[i32]> + AsMut<[i32]> + Clone + Send + Sync + 'static {
    /// All zeros.
    const EMPTY: Self;
}

impl<const N: usize> Slots for [i32; N] {
    const EMPTY: Self = [0; N];
}

/// A named number on each entity of kind `K`.
///
/// Its value is `(base + additions) × (1 + multipliers)`, from the effects on the entity, on its
/// owner and on the whole match. It has four decimal places, and saturates at about ±214,748.
///
/// ```
/// use fogline::{Decimal, Effect, EffectTemplate, Kind, Modified, Modifier, PublicId, Sim};
///
/// #[derive(Kind)]
/// struct Town;
/// impl Modified for Town {
///     type Slots = [i32; 16];
/// }
/// const HARVEST: Modifier<Town> = Modifier::new("harvest", Decimal::from_int(10));
///
/// let town = PublicId::<Town>::new(0);
/// let mut sim = Sim::builder()
///     .scenario_entities::<Town>(["Ur"])
///     .modifier(HARVEST)
///     .effect(EffectTemplate::new("drought").multiply(HARVEST, Decimal::percent(-30)))
///     .build()?;
/// let in_a_week = sim.now().in_days(7);
/// sim.world_mut().add_effect(town, Effect::new("drought").until(in_a_week))?;
/// sim.run_days(6);
/// assert_eq!(sim.world().explain(town, HARVEST).value, Decimal::from(7));
/// sim.run_days(1);
/// assert_eq!(sim.world().explain(town, HARVEST).value, Decimal::from(10));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Modifier<K> {
    pub(crate) definition: Definition,
    kind: PhantomData<fn() -> K>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Definition {
    pub name: &'static str,
    pub hash: u64,
    pub base: Decimal,
}

impl<K> Modifier<K> {
    /// A modifier that has the value `base` when no effect touches it.
    pub const fn new(name: &'static str, base: Decimal) -> Self {
        Self { definition: Definition { name, hash: name_hash(name), base }, kind: PhantomData }
    }

    /// The key by which scripts set it.
    pub const fn name(self) -> &'static str {
        self.definition.name
    }
}

impl<K> Clone for Modifier<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Modifier<K> {}

/// Which modifier each slot of a kind's arrays holds.
pub(crate) struct Layout<K> {
    pub definitions: Vec<Definition>,
    pub slots: FastMap<u64, usize>,
    kind: PhantomData<fn() -> K>,
}

impl<K> Layout<K> {
    pub fn new(definitions: Vec<Definition>) -> Self {
        let slots = definitions.iter().enumerate().map(|(slot, it)| (it.hash, slot)).collect();
        Self { definitions, slots, kind: PhantomData }
    }
}

#[inline]
#[track_caller]
fn slot_of(slots: &FastMap<u64, usize>, Definition { name, hash, .. }: Definition) -> usize {
    let Some(&slot) = slots.get(&hash) else {
        panic!("`{name}` is not registered; add it with `SimBuilder::modifier`")
    };
    slot
}

/// The values of an entity's modifiers, which a system reads by asking for `&Modifiers<K>`.
///
/// The values are a cache of the entity's effects, as of the start of the tick, and are never sent.
// The fields keep this order so that the layout and the first values share a cache line.
#[repr(C)]
pub struct Modifiers<K: Modified> {
    pub(super) layout: Arc<Layout<K>>,
    pub(super) values: K::Slots,
}

impl<K: Modified> Clone for Modifiers<K> {
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), values: self.values.clone() }
    }
}

impl<K: Modified> Modifiers<K> {
    /// The value of one modifier.
    ///
    /// # Panics
    /// If the modifier is not registered.
    #[inline]
    #[track_caller]
    pub fn get(&self, modifier: Modifier<K>) -> Decimal {
        let slot = slot_of(&self.layout.slots, modifier.definition);
        Decimal::from_raw(self.values.as_ref()[slot].into())
    }
}

impl<K: Modified> QueryData for &Modifiers<K> {
    type Kind = K;
    type Kept = ();

    #[inline]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, ()) {
        (item, ())
    }

    fn declare(access: &mut Access) {
        access.needs.push((Need::Modifiers, std::any::TypeId::of::<Arc<Layout<K>>>(), K::NAME));
    }
}

impl<'w> Settled<'w> {
    /// The value of an entity's modifier; `None` if the entity does not exist or has no modifiers.
    ///
    /// # Panics
    /// If the kind `K` or the modifier is not registered.
    #[track_caller]
    pub fn modifier<K: Modified>(
        &self,
        id: impl Into<Id<K>>,
        modifier: Modifier<K>,
    ) -> Option<Decimal> {
        let id = id.into();
        let base = || {
            let slots = &self.entities.schema.find_content::<Arc<Layout<K>>>()?.slots;
            slot_of(slots, modifier.definition);
            let base = Totals::default().slot_value(modifier.definition.base);
            self.entities.contains(id).then(|| Decimal::from_raw(base.into()))
        };
        // Set-up functions run before any entity has its array.
        self.modifiers::<K, _>(id).map(|all| all.get(modifier)).or_else(base)
    }

    /// All of an entity's modifiers, which is quicker for several than [`modifier`](Self::modifier).
    /// In a set-up function there are none yet.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[inline]
    #[track_caller]
    pub fn modifiers<K: Modified, I: Into<Id<K>>>(
        &self,
        id: I,
    ) -> Option<impl Deref<Target = Modifiers<K>> + use<'w, K, I>> {
        let (_, entity) = self.entities.entity_table::<K>().find(id.into().0)?;
        self.whole().hecs.get::<&Modifiers<K>>(entity).ok()
    }
}
