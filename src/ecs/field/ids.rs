//! Fields that name a faction, a level or an entity.

use std::any::TypeId;

use serde_json::Value;

use super::scalars::shown_as_is;
use super::{Field, KeepReference, Lens, Shape, Span};
use crate::ecs::{
    BitReader, BitWriter, DecodeError, Faction, Handle, Id, Key, Kind, Level, PublicId, Reference,
    Schema, Translation,
};

impl Field for Faction {
    shown_as_is!("Faction");

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        (self.index() as u16).write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let index = usize::from(u16::read(span, input)?);
        let index = input.translation.map_or(Some(index), |it| it.faction(index));
        let existing = index.filter(|&index| index < input.schema.factions.len());
        existing.map(|index| Self::new(index as u16)).ok_or(DecodeError::Invalid("faction"))
    }

    fn inspect(&self, schema: &Schema) -> Value {
        schema.faction_name(*self).into()
    }
}

impl Field for Level {
    shown_as_is!("Level");

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.bits(self.0.into(), Self::BITS);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let level = Self(input.bits(Self::BITS)? as u8);
        Ok(input.translation.map_or(level, |it| it.level(level)))
    }

    fn inspect(&self, schema: &Schema) -> Value {
        schema.level_name(*self).into()
    }
}

impl<K: Kind> Field for PublicId<K> {
    shown_as_is!(K::NAME);

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let index = u32::read(span, input)?;
        let existing = input.schema.find_kind::<K>().and_then(|kind| input.public_id(kind, index));
        existing.map(Self::new).ok_or(DecodeError::Invalid("public id"))
    }

    fn inspect(&self, schema: &Schema) -> Value {
        Handle::from(*self).inspect(schema)
    }
}

impl<K: Kind> Field for Handle<K> {
    shown_as_is!(K::NAME);

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let handle = u32::read(span, input)?;
        let handle = input.rename.map_or(handle, |rename| rename(TypeId::of::<K>(), handle));
        let translate = |it: &Translation| Some(it.handle(input.schema.find_kind::<K>()?, handle));
        Ok(Self::wrap(input.translation.and_then(translate).unwrap_or(handle)))
    }

    fn inspect(&self, schema: &Schema) -> Value {
        schema.find_kind::<K>().map(|kind| kind.handle_name(self.0)).into()
    }
}

impl<K: Kind> Field for Id<K> {
    type Seen = Reference<K>;
    const SHAPE: Shape = Shape { has_ids: true, ..Shape::named(K::NAME) };

    fn seen(&self, lens: &Lens<'_>) -> Reference<K> {
        Reference::wrap(lens.observer.handle_of(lens.faction, TypeId::of::<K>(), self.0))
    }

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.bits(self.0.0, 64);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let key = Key(input.bits(64)?);
        let translate = |it: &Translation| it.key(input.schema.find_kind::<K>()?, key);
        Ok(Self::wrap(input.translation.and_then(translate).unwrap_or(key)))
    }

    fn inspect(&self, schema: &Schema) -> Value {
        schema.find_kind::<K>().map(|kind| kind.key_name(self.0)).into()
    }
}

impl<K: Kind> Field for Reference<K> {
    shown_as_is!(K::NAME);

    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::wrap(Option::<Handle<K>>::read(span, input)?.map(Handle::number)))
    }

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        if !keep(TypeId::of::<K>(), self.0) {
            self.0 = None;
        }
    }

    fn inspect(&self, schema: &Schema) -> Value {
        self.handle().map_or("unknown".into(), |handle| handle.inspect(schema))
    }
}
