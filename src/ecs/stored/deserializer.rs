//! A serde deserializer over MessagePack tokens.
//!
//! It reads what rmp-serde reads. Each generic method is compiled for every type of a game, so it calls only
//! the visitor methods that can apply, and leaves all else to methods that are not generic.

use std::borrow::Cow;

use serde::de::value::Error;
use serde::de::{DeserializeOwned, DeserializeSeed, EnumAccess, Error as _, Expected, MapAccess};
use serde::de::{SeqAccess, Unexpected, VariantAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::tokens::{Parser, Token};

/// Reads exactly one value. Fields that its type lacks are skipped.
pub(crate) fn from_message_pack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    fn parse(bytes: &[u8]) -> Result<Vec<Token<'_>>, String> {
        let (mut parser, mut tokens) = (Parser::new(bytes), Vec::new());
        parser.parse(&mut tokens)?;
        parser.reaches_end().then_some(tokens).ok_or_else(|| "bytes are left over".into())
    }
    Input::lenient(&parse(bytes)?).read()
}

/// The unread tokens of one value.
pub(super) struct Input<'a> {
    tokens: &'a [Token<'a>],
    /// The rest of a byte string that is being read as a list of numbers. These come before `tokens`.
    bytes: &'a [u8],
    /// Whether to refuse a field that the type lacks, which serde would drop silently.
    is_strict: bool,
    /// The name of the field that was read last, for that refusal.
    field: Cow<'a, str>,
}

/// A field or a variant.
enum Identifier<'a> {
    Name(&'a str),
    Index(u64),
}

impl<'a> Input<'a> {
    /// Skips fields that the type lacks.
    pub fn lenient(tokens: &'a [Token<'a>]) -> Self {
        Self { tokens, bytes: &[], is_strict: false, field: Cow::Borrowed("") }
    }

    /// Refuses fields that the type lacks.
    pub fn strict(tokens: &'a [Token<'a>]) -> Self {
        Self { is_strict: true, ..Self::lenient(tokens) }
    }

    pub fn read<T: DeserializeOwned>(&mut self) -> Result<T, String> {
        T::deserialize(self).map_err(describe)
    }

    fn peek(&self) -> Option<Token<'a>> {
        let byte = self.bytes.first().map(|&byte| Token::Unsigned(byte.into()));
        byte.or_else(|| self.tokens.first().copied())
    }

    fn take(&mut self) -> Result<Token<'a>, Error> {
        let token = self.peek().ok_or_else(|| Error::custom("the value ends too early"))?;
        if self.bytes.split_off_first().is_none() {
            self.tokens.split_off_first();
        }
        Ok(token)
    }

    /// Takes the next token if it is nil, and returns whether it was.
    fn take_nil(&mut self) -> bool {
        matches!(self.peek(), Some(Token::Nil)) && self.take().is_ok()
    }

    fn take_unit(&mut self, expected: &dyn Expected) -> Result<(), Error> {
        match self.take()? {
            Token::Nil => Ok(()),
            other => Err(mismatch(other, expected)),
        }
    }

    /// rmp-serde writes a 128-bit integer as 16 bytes, and reads any narrower one too.
    fn take_wide_integer(&mut self, expected: &dyn Expected) -> Result<i128, Error> {
        match self.take()? {
            Token::Unsigned(value) => Ok(value.into()),
            Token::Signed(value) => Ok(value.into()),
            token @ Token::Bytes(bytes) => {
                bytes.try_into().map(i128::from_be_bytes).map_err(|_| mismatch(token, expected))
            }
            other => Err(mismatch(other, expected)),
        }
    }

    fn take_identifier(&mut self, expected: &dyn Expected) -> Result<Identifier<'_>, Error> {
        self.field = match self.take()? {
            Token::Text(name) => name.into(),
            Token::Bytes(name) => String::from_utf8_lossy(name),
            Token::Unsigned(index) if !self.is_strict => return Ok(Identifier::Index(index)),
            other => return Err(mismatch(other, expected)),
        };
        Ok(Identifier::Name(&self.field))
    }

    /// Takes the head of a list, and returns its length.
    fn begin_array(&mut self, expected: &dyn Expected) -> Result<usize, Error> {
        match self.take()? {
            Token::Array(length) => Ok(length),
            Token::Bytes(bytes) if !self.is_strict => {
                self.bytes = bytes;
                Ok(bytes.len())
            }
            other => Err(mismatch(other, expected)),
        }
    }

    /// Takes the head of a map, and returns its length.
    fn begin_map(&mut self, expected: &dyn Expected) -> Result<usize, Error> {
        match self.take()? {
            Token::Map(length) => Ok(length),
            other => Err(mismatch(other, expected)),
        }
    }

    /// Checks that a visitor has left none of a list or map unread. A byte string may have bytes to spare.
    fn end_collection(&mut self, unread: usize) -> Result<(), Error> {
        if std::mem::take(&mut self.bytes).len() == unread {
            return Ok(());
        }
        Err(Error::custom(format_args!("a list or map has {unread} items too many")))
    }

    /// Takes the map around a variant and its contents, and returns whether there is one. A variant without
    /// contents is stored bare.
    fn begin_enum(&mut self) -> Result<bool, Error> {
        match self.peek() {
            Some(Token::Map(1)) => self.take().map(|_| true),
            Some(Token::Map(length)) => Err(Error::invalid_length(length, &"one variant")),
            _ => Ok(false),
        }
    }

    fn skip_value(&mut self) -> Result<(), Error> {
        if self.is_strict {
            return Err(Error::custom(format_args!("the game has no field `{}`", self.field)));
        }
        let mut unread = 1;
        while unread > 0 {
            unread -= 1;
            match self.take()? {
                Token::Array(length) => unread += length,
                Token::Map(length) => unread += 2 * length,
                _ => {}
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn describe(error: Error) -> String {
    error.to_string()
}

#[cold]
fn mismatch(token: Token<'_>, expected: &dyn Expected) -> Error {
    Error::invalid_type(token.unexpected(), expected)
}

/// Defines methods that pass these tokens to the visitor, and refuse any other.
macro_rules! scalars {
    ($($method:ident)* => $accepted:tt) => {$(scalars!(@one $method $accepted);)*};
    (@one $method:ident { $($token:ident: $visit:ident),* }) => {
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            match self.take()? {
                $(Token::$token(value) => visitor.$visit(value),)*
                other => Err(mismatch(other, &visitor)),
            }
        }
    };
}

impl<'de> Deserializer<'de> for &mut Input<'_> {
    type Error = Error;

    fn is_human_readable(&self) -> bool {
        false
    }

    scalars!(deserialize_bool => { Bool: visit_bool });
    scalars! {
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64
        => { Unsigned: visit_u64, Signed: visit_i64 }
    }
    scalars! {
        deserialize_f32 deserialize_f64 => { Float: visit_f64, Unsigned: visit_u64, Signed: visit_i64 }
    }
    scalars! {
        deserialize_char deserialize_str deserialize_string => { Text: visit_str, Bytes: visit_bytes }
    }

    serde::forward_to_deserialize_any!(bytes byte_buf);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.peek() {
            Some(Token::Array(_)) => return self.deserialize_seq(visitor),
            Some(Token::Map(_)) => return self.deserialize_map(visitor),
            _ => {}
        }
        match self.take()? {
            Token::Nil => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(value),
            Token::Unsigned(value) => visitor.visit_u64(value),
            Token::Signed(value) => visitor.visit_i64(value),
            Token::Float(value) => visitor.visit_f64(value),
            Token::Text(text) => visitor.visit_str(text),
            Token::Bytes(bytes) => visitor.visit_bytes(bytes),
            other => Err(mismatch(other, &visitor)),
        }
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.take_wide_integer(&visitor)?;
        visitor.visit_i128(value)
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.take_wide_integer(&visitor)?;
        visitor.visit_u128(value.cast_unsigned())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.take_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.take_unit(&visitor)?;
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.take()? {
            Token::Nil | Token::Array(0) => visitor.visit_unit(),
            other => Err(mismatch(other, &visitor)),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut unread = self.begin_array(&visitor)?;
        let value = visitor.visit_seq(Items { input: self, unread: &mut unread })?;
        self.end_collection(unread)?;
        Ok(value)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let mut unread = self.begin_map(&visitor)?;
        let value = visitor.visit_map(Items { input: self, unread: &mut unread })?;
        self.end_collection(unread)?;
        Ok(value)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.peek() {
            Some(Token::Map(_)) => self.deserialize_map(visitor),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let has_contents = self.begin_enum()?;
        visitor.visit_enum(Variant { input: self, has_contents })
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.take_identifier(&visitor)? {
            Identifier::Name(name) => visitor.visit_str(name),
            Identifier::Index(index) => visitor.visit_u64(index),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.skip_value()?;
        visitor.visit_unit()
    }
}

/// The items of a list, or the entries of a map.
struct Items<'i, 'a> {
    input: &'i mut Input<'a>,
    unread: &'i mut usize,
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if *self.unread == 0 {
            return Ok(None);
        }
        *self.unread -= 1;
        Ok(Some(seed.deserialize(&mut *self.input)?))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(*self.unread)
    }
}

impl<'de> MapAccess<'de> for Items<'_, '_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.input)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(*self.unread)
    }
}

/// One variant of an enum.
struct Variant<'i, 'a> {
    input: &'i mut Input<'a>,
    has_contents: bool,
}

impl<'i, 'a> Variant<'i, 'a> {
    fn contents(self, expected: &str) -> Result<&'i mut Input<'a>, Error> {
        if self.has_contents {
            Ok(self.input)
        } else {
            Err(Error::invalid_type(Unexpected::UnitVariant, &expected))
        }
    }
}

impl<'de> EnumAccess<'de> for Variant<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        // Unlike a field, a variant may be given by index even in strict input.
        let is_strict = std::mem::replace(&mut self.input.is_strict, false);
        let variant = seed.deserialize(&mut *self.input);
        self.input.is_strict = is_strict;
        Ok((variant?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        if self.has_contents { <()>::deserialize(self.input) } else { Ok(()) }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.contents("newtype variant")?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.contents("tuple variant")?.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.contents("struct variant")?.deserialize_struct("", fields, visitor)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::fmt::Debug;

    use serde::Serialize;
    use serde_bytes::ByteBuf;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Unit;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Wrapper(i16);

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Choice {
        Bare,
        One(Wrapper),
        Two(u8, String),
        Named { flag: bool },
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Everything {
        units: ((), Unit),
        choices: Vec<Choice>,
        options: [Option<u64>; 2],
        wide: (i128, u128),
        bytes: ByteBuf,
        map: BTreeMap<(u8, i8), char>,
        ratio: f64,
    }

    fn everything() -> Everything {
        let (one, two) = (Choice::One(Wrapper(-300)), Choice::Two(200, "é".into()));
        Everything {
            units: ((), Unit),
            choices: vec![Choice::Bare, one, two, Choice::Named { flag: true }],
            options: [None, Some(u64::MAX)],
            wide: (i128::MIN, u128::MAX),
            bytes: ByteBuf::from([0, 255]),
            map: BTreeMap::from([((1, -1), 'x')]),
            ratio: 0.25,
        }
    }

    fn assert_read_as_rmp_serde_does<T: DeserializeOwned + Debug + PartialEq>(bytes: &[u8]) {
        assert_eq!(
            from_message_pack::<T>(bytes).ok(),
            rmp_serde::from_slice(bytes).ok(),
            "{bytes:x?}"
        );
    }

    #[test]
    fn every_sort_of_value_reads_back_from_arrays_and_from_maps() {
        for bytes in [rmp_serde::to_vec(&everything()), rmp_serde::to_vec_named(&everything())] {
            let bytes = bytes.unwrap();
            assert_eq!(from_message_pack(&bytes), Ok(everything()));
            assert!(
                (0..bytes.len()).all(|end| from_message_pack::<Everything>(&bytes[..end]).is_err())
            );
            let longer = from_message_pack::<Everything>(&[&bytes[..], &[0xc1]].concat());
            assert_eq!(longer, Err("bytes are left over".into()));
        }
    }

    #[test]
    fn unusual_encodings_are_read_as_rmp_serde_reads_them() {
        for bytes in
            [&b"\x00"[..], b"\x01", b"\x81\x00\xc0", b"\x81\x01\x05", b"\x81\x03\x91\xc3", b"\x80"]
        {
            assert_read_as_rmp_serde_does::<Choice>(bytes);
        }
        for bytes in [
            &b"\xc4\x02\x01\xff"[..],
            b"\xc4\x03\x01\x02\x03",
            b"\x93\x01\x02\x03",
            b"\xdd\xff\xff\xff\xff",
        ] {
            assert_read_as_rmp_serde_does::<Vec<u8>>(bytes);
            assert_read_as_rmp_serde_does::<(u8, u8)>(bytes);
            assert_read_as_rmp_serde_does::<ByteBuf>(bytes);
        }
        for bytes in [&b"\xd3\0\0\0\0\0\0\0\x07"[..], b"\xcd\x01\x00", b"\xff", b"\xc0"] {
            assert_read_as_rmp_serde_does::<u8>(bytes);
            assert_read_as_rmp_serde_does::<i128>(bytes);
        }
    }

    #[test]
    fn only_strict_input_refuses_a_field_that_the_type_lacks() {
        #[derive(Debug, PartialEq, Deserialize)]
        struct Less {
            ratio: f64,
        }
        let (bytes, mut tokens) = (rmp_serde::to_vec_named(&everything()).unwrap(), Vec::new());
        Parser::new(&bytes).parse(&mut tokens).unwrap();
        assert_eq!(Input::lenient(&tokens).read(), Ok(Less { ratio: 0.25 }));
        assert_eq!(Input::strict(&tokens).read(), Ok(everything()));
        assert_eq!(
            Input::strict(&tokens).read::<Less>(),
            Err("the game has no field `units`".into())
        );
    }
}
