//! Parsing MessagePack into a flat list of tokens.
//!
//! rmp-serde's decoder is compiled again for every type that it reads, and is large. Here it reads only
//! tokens, so it is compiled once, and a game's types are read from those.

use std::fmt;

use rmp_serde::decode::{self, ReadRefReader};
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// Far deeper than any field's type, and far less than the stack holds. A game's own type may be recursive.
pub(super) const MAX_DEPTH: usize = 100;

/// One MessagePack value, or the head of one. Each stands for at least one byte of input.
#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// This many values follow.
    Array(usize),
    /// This many keys follow, each with its value.
    Map(usize),
    /// A MessagePack extension, which can only be skipped.
    Extension,
}

impl<'a> Token<'a> {
    /// Describes the token for an error message.
    pub fn unexpected(self) -> Unexpected<'a> {
        match self {
            Self::Nil => Unexpected::Unit,
            Self::Bool(value) => Unexpected::Bool(value),
            Self::Unsigned(value) => Unexpected::Unsigned(value),
            Self::Signed(value) => Unexpected::Signed(value),
            Self::Float(value) => Unexpected::Float(value),
            Self::Text(text) => Unexpected::Str(text),
            Self::Bytes(bytes) => Unexpected::Bytes(bytes),
            Self::Array(_) => Unexpected::Seq,
            Self::Map(_) => Unexpected::Map,
            Self::Extension => Unexpected::Other("a MessagePack extension"),
        }
    }
}

/// Parses values that lie one after another.
pub(super) struct Parser<'a>(rmp_serde::Deserializer<ReadRefReader<'a, [u8]>>);

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = rmp_serde::Deserializer::from_read_ref(bytes);
        decoder.set_max_depth(MAX_DEPTH);
        Self(decoder)
    }

    /// Replaces `tokens` with those of the next value.
    pub fn parse(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<(), String> {
        tokens.clear();
        Collector(tokens).deserialize(&mut self.0).map_err(|error| match error {
            decode::Error::DepthLimitExceeded => format!("it nests more than {MAX_DEPTH} deep"),
            error => error.to_string(),
        })
    }

    /// Whether every byte has been parsed. The decoder does not tell its position, so this reads on.
    pub fn reaches_end(mut self) -> bool {
        matches!(bool::deserialize(&mut self.0), Err(decode::Error::InvalidMarkerRead(_)))
    }
}

/// Appends the tokens of one value. It reserves nothing for a length that the input only claims.
struct Collector<'t, 'a>(&'t mut Vec<Token<'a>>);

impl<'a> DeserializeSeed<'a> for Collector<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, decoder: D) -> Result<(), D::Error> {
        decoder.deserialize_any(self)
    }
}

macro_rules! collect_scalars {
    ($($method:ident($type:ty) => $token:ident,)*) => {$(
        fn $method<E>(self, value: $type) -> Result<(), E> {
            self.0.push(Token::$token(value));
            Ok(())
        }
    )*};
}

impl<'a> Visitor<'a> for Collector<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a MessagePack value")
    }

    collect_scalars! {
        visit_bool(bool) => Bool,
        visit_u64(u64) => Unsigned,
        visit_i64(i64) => Signed,
        visit_f64(f64) => Float,
        visit_borrowed_str(&'a str) => Text,
        visit_borrowed_bytes(&'a [u8]) => Bytes,
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.0.push(Token::Nil);
        Ok(())
    }

    fn visit_newtype_struct<D: Deserializer<'a>>(self, extension: D) -> Result<(), D::Error> {
        self.0.push(Token::Extension);
        IgnoredAny::deserialize(extension).map(drop)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let (head, mut count) = (self.0.len(), 0);
        self.0.push(Token::Nil);
        while items.next_element_seed(Collector(self.0))?.is_some() {
            count += 1;
        }
        self.0[head] = Token::Array(count);
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut entries: A) -> Result<(), A::Error> {
        let (head, mut count) = (self.0.len(), 0);
        self.0.push(Token::Nil);
        while entries.next_key_seed(Collector(self.0))?.is_some() {
            entries.next_value_seed(Collector(self.0))?;
            count += 1;
        }
        self.0[head] = Token::Map(count);
        Ok(())
    }
}
