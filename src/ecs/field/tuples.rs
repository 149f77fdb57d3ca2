//! Tuples of up to eight fields.

use serde_json::Value;

use super::{
    Codec, Field, Fogged, Inspect, Interpolate, KeepReference, Lens, Shape, Span, Vary, VisitKind,
};
use crate::ecs::{BitReader, BitWriter, DecodeError, Schema};

macro_rules! tuples {
    ($($shape:expr => $($part:ident $place:tt),*;)*) => {$(
        impl<$($part: Field),*> Field for ($($part,)*) {
            type Seen = ($($part::Seen,)*);

            #[inline]
            fn assign(&mut self, other: &Self) {
                $(self.$place.assign(&other.$place);)*
            }
        }

        impl<$($part: Field),*> Codec for ($($part,)*) {
            const SHAPE: Shape = $shape;

            fn visit_handle_kinds(visit: &mut VisitKind<'_>) {
                $($part::visit_handle_kinds(visit);)*
            }

            fn write(&self, span: Span, out: &mut BitWriter) {
                $(self.$place.write(span, out);)*
            }

            fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(($($part::read(span, input)?,)*))
            }
        }

        impl<$($part: Field),*> Fogged<($($part::Seen,)*)> for ($($part,)*) {
            fn seen(&self, lens: &Lens<'_>) -> ($($part::Seen,)*) {
                ($(self.$place.seen(lens),)*)
            }

            fn retain_references(&mut self, keep: &mut KeepReference<'_>) {
                $(self.$place.retain_references(keep);)*
            }
        }

        impl<$($part: Field),*> Interpolate for ($($part,)*) {
            fn shift(&mut self, from: &Self, to: &Self, share: f64) {
                $(self.$place.shift(&from.$place, &to.$place, share);)*
            }
        }

        impl<$($part: Field),*> Vary for ($($part,)*) {
            fn vary_entries(&mut self, donor: &Self, lens: &Lens<'_>) {
                $(self.$place.vary_entries(&donor.$place, lens);)*
            }
        }

        impl<$($part: Field),*> Inspect for ($($part,)*) {
            fn inspect(&self, schema: &Schema) -> Value {
                [$(self.$place.inspect(schema)),*].into()
            }
        }
    )*};
}

tuples! {
    A::SHAPE.with_number(1) => A 0;
    A::SHAPE.with(B::SHAPE) => A 0, B 1;
    <(A, B)>::SHAPE.with(C::SHAPE) => A 0, B 1, C 2;
    <(A, B, C)>::SHAPE.with(D::SHAPE) => A 0, B 1, C 2, D 3;
    <(A, B, C, D)>::SHAPE.with(E::SHAPE) => A 0, B 1, C 2, D 3, E 4;
    <(A, B, C, D, E)>::SHAPE.with(F::SHAPE) => A 0, B 1, C 2, D 3, E 4, F 5;
    <(A, B, C, D, E, F)>::SHAPE.with(G::SHAPE) => A 0, B 1, C 2, D 3, E 4, F 5, G 6;
    <(A, B, C, D, E, F, G)>::SHAPE.with(H::SHAPE) => A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7;
}
