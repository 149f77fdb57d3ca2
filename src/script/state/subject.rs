//! What a script is about: one of the scenario's entities.

use serde::{Deserialize, Serialize};

use crate::ecs::{Key, Kind, PublicId, Schema};

/// A scenario entity of any kind, or nobody. It is the same in the world and in every view.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Subject(u32);

impl Subject {
    pub const NOBODY: Self = Self(0);
    /// The most entities of a kind that scripts can name.
    pub const LIMIT: usize = 1 << 24;
    /// The most kinds in a game that has scripts.
    pub const KIND_LIMIT: usize = 254;

    #[inline]
    pub const fn new(kind: u8, index: u32) -> Self {
        Self((kind as u32 + 1) << 24 | index)
    }

    /// The subject with this id, or `NOBODY` if the scenario has no such entity.
    #[track_caller]
    pub fn of<K: Kind>(schema: &Schema, id: PublicId<K>) -> Self {
        let kind = schema.kind::<K>();
        kind.public_key(id.0).map_or(Self::NOBODY, |_| Self::new(kind.index as u8, id.0))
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

    /// Its public id, if it is of this kind.
    pub fn id<K: Kind>(self, schema: &Schema) -> Option<PublicId<K>> {
        let is_of_kind = schema.find_kind::<K>()?.index == usize::from(self.kind());
        is_of_kind.then(|| PublicId::new(self.index()))
    }

    pub fn key(self, schema: &Schema) -> Option<Key> {
        schema.kinds.get(usize::from(self.kind()))?.public_key(self.index())
    }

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
            Some(Subject::new(kind as u8, input.public_id(input.schema.kinds.get(kind)?, index)?))
        }
    },
    |subject, schema| subject.name(schema).into()
);
