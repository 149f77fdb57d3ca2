//! Fields that name a faction, a level or an entity.

use std::any::{TypeId, type_name};

use serde_json::Value;

use super::fog::shown_as_is;
use super::{Codec, Fogged, Inspect, Interpolate, Vary, VisitKind};
use super::{Field, KeepReference, Lens, Shape, Span};
use crate::ecs::{
    BitReader, BitWriter, DecodeError, Faction, Handle, Id, Key, Kind, KindId, Level, PublicId,
    Reference, Schema, Translation,
};

impl Field for Faction {
    type Seen = Self;
}

impl Codec for Faction {
    const SHAPE: Shape = Shape::named("Faction");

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
}

impl Fogged<Self> for Faction {
    shown_as_is!();
}

impl Interpolate for Faction {}

impl Vary for Faction {}

impl Inspect for Faction {
    fn inspect(&self, schema: &Schema) -> Value {
        schema.faction_name(*self).into()
    }
}

impl Field for Level {
    type Seen = Self;
}

impl Codec for Level {
    const SHAPE: Shape = Shape::named("Level");

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.bits(self.0.into(), Self::BITS);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let level = Self(input.bits(Self::BITS)? as u8);
        Ok(input.translation.map_or(level, |it| it.level(level)))
    }
}

impl Fogged<Self> for Level {
    shown_as_is!();
}

impl Interpolate for Level {}

impl Vary for Level {}

impl Inspect for Level {
    fn inspect(&self, schema: &Schema) -> Value {
        schema.level_name(*self).into()
    }
}

impl<K: Kind> Field for PublicId<K> {
    type Seen = Self;
}

impl<K: Kind> Codec for PublicId<K> {
    const SHAPE: Shape = Shape::named(K::NAME);

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let index = u32::read(span, input)?;
        let existing = input.schema.find_kind::<K>().and_then(|kind| input.public_id(kind, index));
        existing.map(Self::new).ok_or(DecodeError::Invalid("public id"))
    }
}

impl<K: Kind> Fogged<Self> for PublicId<K> {
    shown_as_is!();
}

impl<K: Kind> Interpolate for PublicId<K> {}

impl<K: Kind> Vary for PublicId<K> {}

impl<K: Kind> Inspect for PublicId<K> {
    fn inspect(&self, schema: &Schema) -> Value {
        Handle::from(*self).inspect(schema)
    }
}

impl<K: Kind> Field for Handle<K> {
    type Seen = Self;
}

impl<K: Kind> Codec for Handle<K> {
    const SHAPE: Shape = Shape::named(K::NAME);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        visit(TypeId::of::<K>(), type_name::<K>());
    }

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
}

impl<K: Kind> Fogged<Self> for Handle<K> {
    shown_as_is!();
}

impl<K: Kind> Interpolate for Handle<K> {}

impl<K: Kind> Vary for Handle<K> {}

impl<K: Kind> Inspect for Handle<K> {
    fn inspect(&self, schema: &Schema) -> Value {
        schema.find_kind::<K>().map(|kind| kind.handle_name(self.0)).into()
    }
}

impl<K: Kind> Field for Id<K> {
    type Seen = Reference<K>;
}

impl<K: Kind> Codec for Id<K> {
    const SHAPE: Shape = Shape { has_ids: true, has_keys: true, ..Shape::named(K::NAME) };

    fn write(&self, _: Span, out: &mut BitWriter) {
        out.bits(self.0.0, 64);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let key = Key(input.bits(64)?);
        let translate = |it: &Translation| it.key(input.schema.find_kind::<K>()?, key);
        Ok(Self::wrap(input.translation.and_then(translate).unwrap_or(key)))
    }
}

impl<K: Kind> Fogged<Reference<K>> for Id<K> {
    fn seen(&self, lens: &Lens<'_>) -> Reference<K> {
        Reference::wrap(lens.observer.handle_of(
            lens.faction,
            KindId::Type(TypeId::of::<K>()),
            self.0,
        ))
    }
}

impl<K: Kind> Interpolate for Id<K> {}

impl<K: Kind> Vary for Id<K> {}

impl<K: Kind> Inspect for Id<K> {
    fn inspect(&self, schema: &Schema) -> Value {
        schema.find_kind::<K>().map(|kind| kind.key_name(self.0)).into()
    }
}

impl<K: Kind> Field for Reference<K> {
    type Seen = Self;
}

impl<K: Kind> Codec for Reference<K> {
    const SHAPE: Shape = Shape::named(K::NAME);

    fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
        Handle::<K>::visit_handle_kinds(visit);
    }

    fn write(&self, span: Span, out: &mut BitWriter) {
        self.0.write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self::wrap(Option::<Handle<K>>::read(span, input)?.map(Handle::number)))
    }
}

impl<K: Kind> Fogged<Self> for Reference<K> {
    shown_as_is!();

    fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
        if !keep(KindId::Type(TypeId::of::<K>()), self.0) {
            self.0 = None;
        }
    }
}

impl<K: Kind> Interpolate for Reference<K> {}

impl<K: Kind> Vary for Reference<K> {}

impl<K: Kind> Inspect for Reference<K> {
    fn inspect(&self, schema: &Schema) -> Value {
        self.handle().map_or("unknown".into(), |handle| handle.inspect(schema))
    }
}
