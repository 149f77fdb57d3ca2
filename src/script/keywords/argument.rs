//! The Rust types that keywords take and give.

use std::any::{Any, TypeId};

use crate::ecs::{Faction, Id, Key, Kind, PublicId, Reference};
use crate::num::Decimal;
use crate::script::Name;

/// Stands for no value, whatever the type.
pub(in crate::script) const ABSENT: i64 = i64::MIN;

/// A kind, before the schema has numbered them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KindName {
    Of(TypeId, &'static str),
    /// Whichever kind stands for factions.
    Faction,
}

impl KindName {
    pub(in crate::script) fn of<K: Kind>() -> Self {
        Self::Of(TypeId::of::<K>(), K::NAME)
    }
}

/// The type of a value in a script. `K` names a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort<K> {
    YesOrNo,
    Number,
    Name,
    Subject(K),
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter<K> {
    pub(in crate::script) sort: Sort<K>,
    pub(in crate::script) is_optional: bool,
    /// Whether it takes an `Id`, and so a spawned entity too.
    pub(in crate::script) is_id: bool,
}

/// A type that a script writes as one word.
///
/// | Type | In a script |
/// |---|---|
/// | `bool` | `yes` or `no` |
/// | [`Decimal`], `u8`, `u16`, `u32`, `i8`, `i16`, `i32` | A number. An integer is rounded down and saturates |
/// | [`Name`] | Any word |
/// | [`PublicId`], [`Faction`] | A scope, such as `ROOT`, a tag or a province's number |
/// | [`Id`] | Any scope of its kind, spawned or not |
/// | `Option` of one | As a result, it may be nothing. As an argument, it may be left out |
pub trait Word: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const IS_OPTIONAL: bool = false;

    /// Whether the raw form is a key, which a reader turns into a slot or a handle.
    #[doc(hidden)]
    const IS_ID: bool = false;

    /// For an id, the handle in what a view shows of it; `Some(None)` if it is known to be none.
    #[doc(hidden)]
    fn handle_in(_seen: &dyn Any) -> Option<Option<u32>> {
        None
    }

    #[doc(hidden)]
    fn sort() -> Sort<KindName>;
    #[doc(hidden)]
    fn to_raw(self) -> i64;
    #[doc(hidden)]
    fn from_raw(raw: i64) -> Self;

    /// Whether the raw value is at least `low`, which must be above the least raw value that is not absent.
    #[doc(hidden)]
    #[inline]
    fn is_at_least(self, low: i64) -> bool {
        self.to_raw() >= low
    }
}

macro_rules! words {
    ($([$($generics:tt)*] $type:ty: $sort:expr, $to_raw:expr, $from_raw:expr;)*) => {$(
        impl<$($generics)*> Word for $type {
            fn sort() -> Sort<KindName> {
                $sort
            }

            #[inline]
            fn to_raw(self) -> i64 {
                let convert: fn(Self) -> i64 = $to_raw;
                convert(self)
            }

            #[inline]
            fn from_raw(raw: i64) -> Self {
                let convert: fn(i64) -> Self = $from_raw;
                convert(raw)
            }
        }
    )*};
    ($($integer:ty),*) => {$(
        words! {
            [] $integer: Sort::Number, |it| i64::from(it) * Decimal::ONE.raw(),
                |raw| Decimal::from_raw(raw).floor().clamp(Self::MIN.into(), Self::MAX.into()) as _;
        }
    )*};
}

words!(u8, u16, u32, i8, i16, i32);
words! {
    [] bool: Sort::YesOrNo, |it| i64::from(it) * Decimal::ONE.raw(), |raw| raw != 0;
    [] Name: Sort::Name, |it| it.0.into(), |raw| Name(raw as u32);
    [] Faction: Sort::Subject(KindName::Faction), |it| it.index() as i64,
        |raw| Faction::new(raw as u16);
    [K: Kind] PublicId<K>: Sort::Subject(KindName::of::<K>()), |it| it.0.into(),
        |raw| PublicId::new(raw as u32);
}

impl Word for Decimal {
    fn sort() -> Sort<KindName> {
        Sort::Number
    }

    #[inline]
    fn to_raw(self) -> i64 {
        self.raw().max(ABSENT + 1)
    }

    #[inline]
    fn from_raw(raw: i64) -> Self {
        Self::from_raw(raw)
    }

    #[inline]
    fn is_at_least(self, low: i64) -> bool {
        self.raw() >= low
    }
}

impl<K: Kind> Word for Id<K> {
    const IS_ID: bool = true;

    fn handle_in(seen: &dyn Any) -> Option<Option<u32>> {
        let optional = || seen.downcast_ref::<Option<Reference<K>>>().copied();
        let reference = seen.downcast_ref().copied().map(Some).or_else(optional)?;
        reference.map_or(Some(None), |it| it.0.map(Some))
    }

    fn sort() -> Sort<KindName> {
        Sort::Subject(KindName::of::<K>())
    }

    fn to_raw(self) -> i64 {
        self.0.0 as i64
    }

    fn from_raw(raw: i64) -> Self {
        Self::wrap(Key(raw as u64))
    }
}

impl<W: Word> Word for Option<W> {
    const IS_OPTIONAL: bool = true;
    const IS_ID: bool = W::IS_ID;

    fn handle_in(seen: &dyn Any) -> Option<Option<u32>> {
        W::handle_in(seen)
    }

    fn sort() -> Sort<KindName> {
        W::sort()
    }

    #[inline]
    fn to_raw(self) -> i64 {
        self.map_or(ABSENT, W::to_raw)
    }

    fn from_raw(raw: i64) -> Self {
        (raw != ABSENT).then(|| W::from_raw(raw))
    }
}

/// The most arguments of a keyword.
pub(in crate::script) const MAX_ARGUMENTS: usize = 4;

/// What a keyword takes: a [`Word`]; `()`, which scripts write `yes`; or a tuple of up to four
/// words, which they write as a block with the [keys](super::Keyword::keys) that it is given.
pub trait Argument: 'static {
    #[doc(hidden)]
    fn parameters() -> Vec<Parameter<KindName>>;
    #[doc(hidden)]
    fn from_raws(raws: [i64; MAX_ARGUMENTS]) -> Self;
}

fn parameter<W: Word>() -> Parameter<KindName> {
    Parameter { sort: W::sort(), is_optional: W::IS_OPTIONAL, is_id: W::IS_ID }
}

impl<W: Word> Argument for W {
    fn parameters() -> Vec<Parameter<KindName>> {
        vec![parameter::<W>()]
    }

    #[inline]
    fn from_raws(raws: [i64; MAX_ARGUMENTS]) -> Self {
        W::from_raw(raws[0])
    }
}

macro_rules! tuples {
    ($(($($part:ident $place:tt),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($part: Word),*> Argument for ($($part,)*) {
            fn parameters() -> Vec<Parameter<KindName>> {
                vec![$(parameter::<$part>()),*]
            }

            fn from_raws(raws: [i64; MAX_ARGUMENTS]) -> Self {
                ($($part::from_raw(raws[$place]),)*)
            }
        }
    )*};
}
tuples!(() (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
