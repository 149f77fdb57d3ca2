//! `Shape`: what is known of a field's type at compile time.

use crate::num::{name_hash, scramble};

/// What is known of a field's type at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Differs between types that pack differently, so that mismatched builds notice.
    pub(crate) layout: u64,
    /// It refers to entities, which a view names by handle.
    pub(crate) has_ids: bool,
    /// It holds an `Id`, which must not leave the server.
    pub(crate) has_keys: bool,
    /// It holds entries that are shown or hidden one by one.
    pub(crate) has_levels: bool,
    /// It holds entries that are for one faction alone.
    pub(crate) is_personal: bool,
    /// It holds an `Estimate`, whose band differs from faction to faction.
    pub(crate) has_estimates: bool,
    /// Some value of it is nil in MessagePack.
    pub(crate) may_be_nil: bool,
    /// It holds an option of such a type, so a save could not tell two of its values apart.
    pub(crate) is_ambiguous: bool,
}

impl Shape {
    /// The shape of a type with no parts, or the start of one with parts.
    pub const fn named(name: &str) -> Self {
        Self {
            layout: name_hash(name),
            has_ids: false,
            has_keys: false,
            has_levels: false,
            is_personal: false,
            has_estimates: false,
            may_be_nil: false,
            is_ambiguous: false,
        }
    }

    /// Adds a part.
    pub const fn with(self, part: Self) -> Self {
        Self {
            layout: scramble(self.layout) ^ part.layout,
            has_ids: self.has_ids | part.has_ids,
            has_keys: self.has_keys | part.has_keys,
            has_levels: self.has_levels | part.has_levels,
            is_personal: self.is_personal | part.is_personal,
            has_estimates: self.has_estimates | part.has_estimates,
            may_be_nil: false,
            is_ambiguous: self.is_ambiguous | part.is_ambiguous,
        }
    }

    /// Makes it a wrapper, which serde stores as what it wraps.
    pub const fn stored_as(self, inner: Self) -> Self {
        Self { may_be_nil: inner.may_be_nil, ..self }
    }

    pub(super) const fn nil(self) -> Self {
        Self { may_be_nil: true, ..self }
    }

    pub(super) const fn optional(self) -> Self {
        let option = Self::named("Option").with(self).nil();
        Self { is_ambiguous: self.is_ambiguous | self.may_be_nil, ..option }
    }

    pub(super) const fn with_number(self, number: u64) -> Self {
        Self { layout: scramble(self.layout) ^ number, may_be_nil: false, ..self }
    }

    /// Whether it holds entries that are shown or hidden one by one.
    pub const fn has_entries(self) -> bool {
        self.has_levels
    }

    /// Whether a value can be shown to a faction as it is.
    pub const fn is_plain(self) -> bool {
        !self.has_keys && !self.has_levels
    }
}
