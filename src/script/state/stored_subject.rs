//! How scripts' state names an entity, in the world and in a view.

use std::fmt::Debug;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Subject;
use crate::ecs::{
    BitReader, BitWriter, Codec, DecodeError, Faction, Field, Fogged, Inspect, Interpolate,
};
use crate::ecs::{KeepReference, Key, KindId, Lens, Schema, Shape, Span, Vary};

/// A subject that outlasts the step. The order is that of keys.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(from = "InSave", into = "InSave")]
pub(in crate::script) struct StoredSubject {
    /// What it is if no entity is found by `spawned`.
    subject: Subject,
    /// A key, or in a view one more than a handle, or zero. It is in halves, so that a fact's key needs no padding.
    spawned: [u32; 2],
}

/// What a [`StoredSubject`] has to find a spawned entity by.
pub(in crate::script) enum Spawned {
    Key(Key),
    Handle(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum InSave {
    Plain(Subject),
    Spawned(Subject, u64),
}

impl From<InSave> for StoredSubject {
    fn from(saved: InSave) -> Self {
        match saved {
            InSave::Plain(subject) => subject.into(),
            InSave::Spawned(subject, number) => Self::of(subject, number),
        }
    }
}

impl From<StoredSubject> for InSave {
    fn from(stored: StoredSubject) -> Self {
        match stored.number() {
            0 => Self::Plain(stored.subject),
            number => Self::Spawned(stored.subject, number),
        }
    }
}

/// The subject must not be a spawned entity that exists.
impl From<Subject> for StoredSubject {
    #[inline]
    fn from(subject: Subject) -> Self {
        Self { subject, spawned: [0; 2] }
    }
}

impl StoredSubject {
    fn of(subject: Subject, number: u64) -> Self {
        Self { subject, spawned: [(number >> 32) as u32, number as u32] }
    }

    /// A spawned entity. Once it is gone, `owner` stands in for its last owner.
    pub fn by_key(kind: u8, key: Key, owner: Option<Faction>) -> Self {
        Self::of(Subject::gone(kind, owner), key.0)
    }

    /// The form in which one entity is always equal to itself.
    #[inline]
    pub fn without_owner(self) -> Self {
        if self.is_spawned() {
            Self { subject: Subject::gone(self.kind(), None), ..self }
        } else {
            self
        }
    }

    #[inline]
    pub fn number(self) -> u64 {
        u64::from(self.spawned[0]) << 32 | u64::from(self.spawned[1])
    }

    #[inline]
    pub fn kind(self) -> u8 {
        self.subject.kind()
    }

    #[inline]
    pub fn is_spawned(self) -> bool {
        self.subject.is_missing()
    }

    /// The scenario entity, or what stands in for a spawned one that cannot be found.
    #[inline]
    pub fn fallback(self) -> Subject {
        self.subject
    }

    pub fn spawned(self) -> Option<Spawned> {
        Some(match Key(self.number()) {
            key if key.public_index().is_none() => Spawned::Key(key),
            Key(number) => Spawned::Handle(u32::try_from(number).ok()?.checked_sub(1)?),
        })
    }

    pub fn name(self, schema: &Schema) -> Option<String> {
        let kind = schema.kinds.get(usize::from(self.kind()))?;
        Some(match self.spawned() {
            Some(Spawned::Key(key)) => kind.key_name(key),
            Some(Spawned::Handle(handle)) => kind.handle_name(handle),
            None => self.subject.name(schema).unwrap_or("unknown").into(),
        })
    }
}

/// The subject, and for a spawned one that is not unknown, its last owner and its number.
type Packed = (Subject, Option<(Option<Faction>, u64)>);

// Only `Shown` turns a key into a handle, so any other entry that holds one must be hidden from every view.
field_packed_as!(
    StoredSubject,
    Packed,
    |it| match it.is_spawned() && !it.subject.is_unknown() {
        true => (Subject::unknown(it.kind()), Some((it.subject.last_owner(), it.number()))),
        false => (it.subject, None),
    },
    |(subject, spawned), _| match spawned {
        None => Some(subject.into()),
        Some((owner, number)) => {
            subject
                .is_unknown()
                .then(|| StoredSubject::of(Subject::gone(subject.kind(), owner), number))
        }
    },
    |it, schema| it.name(schema).into()
);

/// A value that holds subjects.
pub(in crate::script) trait HoldsSubjects: Field + Debug {
    fn for_each_subject(&mut self, visit: &mut dyn FnMut(&mut StoredSubject));
}

impl HoldsSubjects for StoredSubject {
    fn for_each_subject(&mut self, visit: &mut dyn FnMut(&mut StoredSubject)) {
        visit(self);
    }
}

/// A value that a faction may be shown. Its spawned subjects then become handles, as an `Id` becomes a `Reference`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::script) struct Shown<T>(pub T);

impl<T> Deref for Shown<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Shown<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T: HoldsSubjects> Field for Shown<T> {
    type Seen = Self;
}

impl<T: HoldsSubjects> Codec for Shown<T> {
    const SHAPE: Shape = Shape { has_ids: true, ..T::SHAPE };

    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        T::read(span, input).map(Self)
    }
}

impl<T: HoldsSubjects> Fogged<Self> for Shown<T> {
    fn seen(&self, lens: &Lens<'_>) -> Self {
        let mut seen = self.clone();
        seen.for_each_subject(&mut |it| {
            let (kind, unknown) = (it.kind(), Subject::unknown(it.kind()).into());
            match it.spawned() {
                Some(Spawned::Key(key)) => {
                    let handle =
                        lens.observer.handle_of(lens.faction, KindId::Index(kind.into()), key);
                    let by_handle =
                        |it: u32| StoredSubject::of(Subject::gone(kind, None), u64::from(it) + 1);
                    *it = handle.map_or(unknown, by_handle);
                }
                None if it.is_spawned() => *it = unknown,
                _ => {}
            }
        });
        seen
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        self.for_each_subject(&mut |it| {
            let handle =
                if let Some(Spawned::Handle(handle)) = it.spawned() { Some(handle) } else { None };
            if it.is_spawned() && !keep(KindId::Index(it.kind().into()), handle) {
                *it = Subject::unknown(it.kind()).into();
            }
        });
    }
}

impl<T> Interpolate for Shown<T> {}

impl<T> Vary for Shown<T> {}

impl<T: Inspect> Inspect for Shown<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        self.0.inspect(schema)
    }
}
