//! A digest of any serializable value, which is the same on every platform and in every process.

use std::any::type_name;

use serde::ser::{self, Serialize, Serializer};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Error(String);

impl ser::Error for Error {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

pub(super) fn digest_of(value: &impl Serialize) -> Result<[u8; 32], Error> {
    Ok(blake3::hash(&encode(value)?).into())
}

/// Encodes a value canonically: integers alike whatever their type, and maps and hash sets in sorted order.
fn encode(value: &(impl Serialize + ?Sized)) -> Result<Vec<u8>, Error> {
    let mut out = Encoder(Vec::new());
    value.serialize(&mut out).map(|()| out.0)
}

struct Encoder(Vec<u8>);

/// The first byte of each sort of value. The tags ensure that no value's encoding is a prefix of another's.
enum Tag {
    Natural,
    Negative,
    Float,
    Bytes,
    Nothing,
    Some,
    Variant,
    List,
    End,
}

impl Encoder {
    fn number(&mut self, tag: Tag, mut value: u128) -> Result<(), Error> {
        self.0.push(tag as u8);
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
        Ok(())
    }

    fn tagged(&mut self, tag: Tag) -> &mut Self {
        self.0.push(tag as u8);
        self
    }

    fn variant(&mut self, name: &str) -> Result<&mut Self, Error> {
        self.tagged(Tag::Variant).serialize_str(name).map(|()| self)
    }

    fn sorted(&mut self, mut items: Vec<Vec<u8>>) -> Result<(), Error> {
        items.sort_unstable();
        self.tagged(Tag::List).0.extend(items.into_iter().flatten());
        ser::SerializeSeq::end(self)
    }
}

macro_rules! widened {
    ($($wide:ident: $($method:ident($type:ty))*;)*) => {$($(
        fn $method(self, value: $type) -> Result<(), Error> {
            self.$wide(value.into())
        }
    )*)*};
}

impl<'e> Serializer for &'e mut Encoder {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Entries<'e>;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    widened! {
        serialize_u128: serialize_bool(bool) serialize_char(char) serialize_u8(u8) serialize_u16(u16)
            serialize_u32(u32) serialize_u64(u64);
        serialize_i128: serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64);
        serialize_f64: serialize_f32(f32);
    }

    fn serialize_u128(self, value: u128) -> Result<(), Error> {
        self.number(Tag::Natural, value)
    }

    fn serialize_i128(self, value: i128) -> Result<(), Error> {
        self.number(if value < 0 { Tag::Negative } else { Tag::Natural }, value.unsigned_abs())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        // Processors differ in the bits of a NaN.
        self.number(Tag::Float, if value.is_nan() { u64::MAX } else { value.to_bits() }.into())
    }

    fn serialize_str(self, value: &str) -> Result<(), Error> {
        self.serialize_bytes(value.as_bytes())
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<(), Error> {
        self.number(Tag::Bytes, value.len() as u128).map(|()| self.0.extend_from_slice(value))
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(self.tagged(Tag::Some))
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.tagged(Tag::Nothing);
        Ok(())
    }

    fn serialize_unit_struct(self, _: &str) -> Result<(), Error> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, name: &str) -> Result<(), Error> {
        self.variant(name)?.serialize_unit()
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &str,
        _: u32,
        name: &str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.variant(name)?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        Ok(self.tagged(Tag::List))
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, name: &str, _: usize) -> Result<Self, Error> {
        self.variant(name)?.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Entries<'e>, Error> {
        Ok(Entries { out: self, entries: Vec::new() })
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Error> {
        self.serialize_seq(None)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        name: &str,
        _: usize,
    ) -> Result<Self, Error> {
        self.variant(name)?.serialize_seq(None)
    }

    /// Serde presents a hash set as a list, in an order that differs between processes. Only the type's name
    /// reveals that it is a set, which must be sorted.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<(), Error> {
        if type_name::<I>().split('<').next().is_some_and(|outer| outer.ends_with("HashSet")) {
            return self.sorted(items.into_iter().map(|it| encode(&it)).collect::<Result<_, _>>()?);
        }
        let list = self.tagged(Tag::List);
        items.into_iter().try_for_each(|it| it.serialize(&mut *list))?;
        ser::SerializeSeq::end(list)
    }
}

macro_rules! lists {
    ($($list:ident::$method:ident($($name:ty)?))*) => {$(
        impl ser::$list for &mut Encoder {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? value: &T) -> Result<(), Error> {
                value.serialize(&mut **self)
            }

            fn end(self) -> Result<(), Error> {
                self.tagged(Tag::End);
                Ok(())
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element() SerializeTuple::serialize_element()
    SerializeTupleStruct::serialize_field() SerializeTupleVariant::serialize_field()
    SerializeStruct::serialize_field(&'static str) SerializeStructVariant::serialize_field(&'static str)
}

struct Entries<'e> {
    out: &'e mut Encoder,
    entries: Vec<Vec<u8>>,
}

impl ser::SerializeMap for Entries<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Error> {
        encode(key).map(|key| self.entries.push(key))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        encode(value)
            .map(|value| self.entries.last_mut().into_iter().for_each(|it| it.extend(&value)))
    }

    fn end(self) -> Result<(), Error> {
        self.out.sorted(self.entries)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, HashMap, HashSet};

    use super::*;

    fn of(value: impl Serialize) -> [u8; 32] {
        digest_of(&value).unwrap()
    }

    #[test]
    fn neither_hashing_order_nor_the_width_of_an_integer_counts() {
        let pairs = || (0..99_u32).map(|it| ((it, 1_u8), HashSet::<u32>::from_iter(0..it)));
        assert_eq!(of(HashMap::<_, _>::from_iter(pairs())), of(BTreeMap::from_iter(pairs())));
        assert_eq!(of((300_usize, -1_isize)), of((300_u16, -1_i8)));
        assert_eq!(of(f32::NAN), of(-f64::NAN));
    }

    #[test]
    fn order_shape_and_sign_do() {
        let all = [
            of([1, 2]),
            of([2, 1]),
            of([-1, 2]),
            of([[1], [2]]),
            of(vec![vec![1, 2], vec![]]),
            of(vec![HashSet::from([1]), HashSet::from([2]), HashSet::new()]),
            of(vec![HashSet::from([2]), HashSet::from([1]), HashSet::new()]),
            of(Some(None::<u8>)),
            of(None::<u8>),
            of(("a", "b")),
            of(("ab", "")),
        ];
        assert_eq!(HashSet::from(all).len(), all.len());
    }

    /// Saves hold these digests, so the encoding must never change.
    #[test]
    fn the_bytes_are_fixed() {
        let bytes = encode(&(300_u16, -2_i64, "é", Some(()), Ok::<u8, u8>(1))).unwrap();
        assert_eq!(
            bytes,
            b"\x07\0\xac\x02\x01\x02\x03\x02\xc3\xa9\x05\x04\x06\x03\x02Ok\0\x01\x08"
        );
    }
}
