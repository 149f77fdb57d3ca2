//! The names of entities: in the world, in the shared scenario, and in one faction's view.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::convert::identity;
use std::fmt;
use std::hash::{BuildHasherDefault, Hash, Hasher};
use std::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::num::{Tick, name_hash};

/// A sort of entity, such as a province or a fleet. Derive it on a unit struct.
///
/// ```
/// #[derive(fogline::Kind)]
/// struct StarSystem;
///
/// assert_eq!(<StarSystem as fogline::Kind>::NAME, "star_system");
/// ```
pub trait Kind: Send + Sync + 'static {
    /// Identifies the kind in hashes, dumps and errors.
    const NAME: &'static str;
}

/// The kind of the one entity that holds a match's resources. Every faction knows of it.
#[derive(Clone, Copy, Debug)]
pub struct Global;

impl Global {
    /// The entity itself.
    pub const ID: PublicId<Self> = PublicId::new(0);
}

impl Kind for Global {
    const NAME: &'static str = "global";
}

/// An entity's lasting identity, whatever its kind. Scenario entities come first, in their order.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Key(pub(crate) u64);

impl Key {
    const SPAWNED: u64 = 1 << 63;

    /// A scenario entity's key. The kind is part of it, so that province 5 and nation 5 do not roll the same dice.
    #[inline]
    pub(crate) const fn public(kind_name: &str, index: u32) -> Self {
        Self((name_hash(kind_name) << 32 | index as u64) & !Self::SPAWNED)
    }

    pub(crate) const fn spawned(hashed_cause: u64) -> Self {
        Self(hashed_cause | Self::SPAWNED)
    }

    #[inline]
    pub(crate) const fn public_index(self) -> Option<u32> {
        if self.0 & Self::SPAWNED == 0 { Some(self.0 as u32) } else { None }
    }

    /// Of `count` scenario entities from this one on, the indexes of those that are [due](Self::is_due).
    #[inline]
    pub(crate) fn due_among(
        self,
        count: u32,
        tick: Tick,
        period: u32,
    ) -> impl Iterator<Item = u32> {
        // The bounds of the bucket, so that each entity costs an addition and a comparison.
        let edge = |bucket: u32| (u64::from(bucket) << 32).div_ceil(period.into());
        let low = edge(tick.0 % period);
        let width = edge(tick.0 % period + 1) - low;
        (0..count).filter(move |&index| {
            let place = (self.0 + u64::from(index)).wrapping_mul(GOLDEN_RATIO) >> 32;
            place.wrapping_sub(low) < width
        })
    }

    /// Whether the entity's turn falls on `tick`, as it does once in any `period` ticks. Consecutive keys
    /// spread evenly.
    #[inline]
    pub(crate) const fn is_due(self, tick: Tick, period: u32) -> bool {
        self.bucket(period) == tick.0 % period
    }

    #[inline]
    pub(crate) const fn bucket(self, period: u32) -> u32 {
        (((self.0.wrapping_mul(GOLDEN_RATIO) >> 32) * period as u64) >> 32) as u32
    }
}

const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// A map for lookups only, never iterated. Players cannot choose keys, so a multiply is enough.
pub(crate) type FastMap<K, V> = HashMap<K, V, BuildHasherDefault<KeyHasher>>;

#[derive(Default)]
pub(crate) struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(GOLDEN_RATIO);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

/// An entity in the world. It never names another entity, even after this one is gone.
///
/// Ids stay on the server: in a view, one becomes a [`Reference`].
pub struct Id<K>(pub(crate) Key, PhantomData<fn() -> K>);

/// An entity of the shared scenario, by its place in the list. It is the same in the world and in
/// every view, and converts to an [`Id`] or a [`Handle`].
pub struct PublicId<K>(pub(crate) u32, PhantomData<fn() -> K>);

/// An entity as one faction knows it. Spawned entities are numbered in order of first sight.
pub struct Handle<K>(pub(crate) u32, PhantomData<fn() -> K>);

/// What an [`Id`] field looks like in a view.
pub struct Reference<K>(pub(crate) Option<u32>, PhantomData<fn() -> K>);

// Derives would demand each trait of `K`, which is only a label.
macro_rules! typed_wrappers {
    ($($name:ident($inner:ty)),*) => {$(
        impl<K> $name<K> {
            #[inline]
            pub(crate) const fn wrap(inner: $inner) -> Self {
                Self(inner, PhantomData)
            }
        }
        impl<K> Clone for $name<K> {
            fn clone(&self) -> Self {
                *self
            }
        }
        impl<K> Copy for $name<K> {}
        impl<K> PartialEq for $name<K> {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }
        impl<K> Eq for $name<K> {}
        impl<K> PartialOrd for $name<K> {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
        impl<K> Ord for $name<K> {
            #[inline]
            fn cmp(&self, other: &Self) -> Ordering {
                self.0.cmp(&other.0)
            }
        }
        impl<K> Hash for $name<K> {
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.0.hash(state);
            }
        }
        impl<K: Kind> fmt::Debug for $name<K> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>({:?})", stringify!($name), K::NAME, self.0)
            }
        }
    )*};
}
typed_wrappers!(Id(Key), PublicId(u32), Handle(u32), Reference(Option<u32>));

macro_rules! stored_as_numbers {
    ($($name:ident: $write:expr, $read:expr;)*) => {$(
        impl<K> Serialize for $name<K> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $write(self.0).serialize(serializer)
            }
        }
        impl<'de, K> Deserialize<'de> for $name<K> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(deserializer).map($read).map(Self::wrap)
            }
        }
    )*};
}
stored_as_numbers! {
    Id: identity, identity;
    PublicId: identity, identity;
    Handle: identity, identity;
    // Not nil for unknown, which inside an `Option` would come back as `None`.
    Reference: |it: Option<u32>| it.map_or(-1, i64::from), |it: i64| u32::try_from(it).ok();
}

impl<K> Id<K> {
    /// Its public id, if it belongs to the shared scenario.
    pub fn public(self) -> Option<PublicId<K>> {
        self.0.public_index().map(PublicId::new)
    }
}

impl<K> PublicId<K> {
    /// The scenario's entity of this kind at `index`, from zero.
    pub const fn new(index: u32) -> Self {
        Self::wrap(index)
    }

    /// Its place in the scenario's list.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl<K> Handle<K> {
    pub(crate) const FIRST_PROVISIONAL: u32 = 1 << 31;

    /// Whether the handle names an entity that a client has only [predicted](crate::Prediction::spawn).
    pub const fn is_provisional(self) -> bool {
        self.0 >= Self::FIRST_PROVISIONAL
    }

    /// The number by which dumps list it.
    pub const fn number(self) -> u32 {
        self.0
    }
}

impl<K> Reference<K> {
    /// The entity referred to, unless the faction does not know it.
    pub fn handle(self) -> Option<Handle<K>> {
        self.0.map(Handle::wrap)
    }
}

impl<K: Kind> From<PublicId<K>> for Id<K> {
    #[inline]
    fn from(id: PublicId<K>) -> Self {
        Self::wrap(Key(const { Key::public(K::NAME, 0).0 } | u64::from(id.0)))
    }
}

impl<K> From<PublicId<K>> for Handle<K> {
    fn from(id: PublicId<K>) -> Self {
        Self::wrap(id.0)
    }
}

impl<K> From<Handle<K>> for Reference<K> {
    fn from(handle: Handle<K>) -> Self {
        Self::wrap(Some(handle.0))
    }
}

/// The entity's key, as the subject of dice or the cause of a spawn.
impl<K> From<Id<K>> for u64 {
    fn from(id: Id<K>) -> Self {
        id.0.0
    }
}

/// The entity's key, as the subject of dice or the cause of a spawn.
impl<K: Kind> From<PublicId<K>> for u64 {
    fn from(id: PublicId<K>) -> Self {
        Id::from(id).into()
    }
}

#[test]
fn a_run_of_keys_is_due_when_each_of_them_is() {
    for (period, tick) in
        [1, 7, 30, 365].into_iter().flat_map(|it| (0..400).map(move |tick| (it, Tick(tick))))
    {
        let each = (0..500).filter(|&it| Key::public("town", it).is_due(tick, period));
        assert!(Key::public("town", 0).due_among(500, tick, period).eq(each), "{period} {tick:?}");
    }
}
