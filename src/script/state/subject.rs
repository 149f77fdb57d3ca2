//! What a running script is about.

use serde::{Deserialize, Serialize};

use crate::ecs::{Faction, Schema};

/// An entity of any kind as one reader finds it, or nobody. Its index is its slot in the world, and its handle in a view.
///
/// For a scenario entity both are its public id. A spawned one's mean nothing outside the reader and the step, so what
/// is kept is a [`StoredSubject`](super::StoredSubject).
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Subject(u32);

impl Subject {
    pub const NOBODY: Self = Self(0);
    /// The most entities of a kind that scripts can name. Indexes from here on stand for those that are gone or unknown.
    pub const LIMIT: usize = 0xff_0000;
    /// The most kinds in a game that has scripts.
    pub const KIND_LIMIT: usize = 254;

    const UNKNOWN: u32 = 0xff_ffff;

    #[inline]
    pub const fn new(kind: u8, index: u32) -> Self {
        Self((kind as u32 + 1) << 24 | index)
    }

    /// A spawned entity that no longer exists.
    pub fn gone(kind: u8, last_owner: Option<Faction>) -> Self {
        Self::new(kind, Self::LIMIT as u32 + last_owner.map_or(0, |it| it.index() as u32 + 1))
    }

    /// A spawned entity that a view does not show.
    pub const fn unknown(kind: u8) -> Self {
        Self::new(kind, Self::UNKNOWN)
    }

    #[inline]
    pub const fn is_unknown(self) -> bool {
        self.index() == Self::UNKNOWN
    }

    /// Whether it is gone or unknown, and so has no slot or handle.
    #[inline]
    pub const fn is_missing(self) -> bool {
        self.index() >= Self::LIMIT as u32
    }

    /// The owner of one that is [gone](Self::gone).
    pub fn last_owner(self) -> Option<Faction> {
        let index = self.index().checked_sub(Self::LIMIT as u32 + 1)?;
        (index < Faction::LIMIT as u32).then(|| Faction::new(index as u16))
    }

    /// The index of the subject's kind in the schema. For `NOBODY` it matches no kind.
    #[inline]
    pub const fn kind(self) -> u8 {
        ((self.0 >> 24) as u8).wrapping_sub(1)
    }

    #[inline]
    pub const fn index(self) -> u32 {
        self.0 & 0xff_ffff
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    pub fn is_spawned(self, schema: &Schema) -> bool {
        schema
            .kinds
            .get(usize::from(self.kind()))
            .is_some_and(|it| self.index() >= it.public_count())
    }

    /// A scenario entity's name.
    pub fn name(self, schema: &Schema) -> Option<&str> {
        let kind = schema.kinds.get(usize::from(self.kind()))?;
        Some(kind.public_names.get(self.index() as usize)?)
    }
}

field_packed_as!(
    Subject,
    Option<(u8, u32)>,
    |subject| (subject != Subject::NOBODY).then(|| (subject.kind(), subject.index())),
    |packed, input| match packed {
        None => Some(Subject::NOBODY),
        Some((kind, index)) => {
            let kind = input.translation.map_or(Some(kind.into()), |it| it.kind(kind.into()))?;
            let (info, unknown) =
                (input.schema.kinds.get(kind)?, (index == Subject::UNKNOWN).then_some(index));
            Some(Subject::new(kind as u8, unknown.or_else(|| input.public_id(info, index))?))
        }
    },
    |subject, schema| if subject.is_unknown() {
        "spawned".into()
    } else {
        subject.name(schema).into()
    }
);
