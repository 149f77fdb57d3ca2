//! The difference between two values of a component, as a value.

/// A component, or its view, whose changes can be held on their own.
///
/// `#[derive(Component)]` writes it, with a struct named `…Delta` that has an `Option` for each field.
/// An optional field thus tells "unchanged", `None`, from "cleared", `Some(None)`. A field that has
/// changed is there whole.
///
/// ```
/// use fogline::{Component, Diffable, Global};
///
/// #[derive(Component, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// struct Throne { heir: Option<String>, gold: u32 }
///
/// let old = Throne { heir: Some("Ada".into()), gold: 5 };
/// let new = old.with(|it| it.heir = None);
/// let changes: ThroneDelta = new.changes_since(&old).unwrap();
/// assert_eq!((&changes.heir, changes.gold), (&Some(None), None));
/// assert_eq!(old.overridden_by(&changes), new);
/// assert!(new.changes_since(&new).is_none());
/// ```
pub trait Diffable: Clone {
    /// The changes to a value. The default changes nothing.
    type Delta: Clone + Default + PartialEq;

    /// How the value differs from an earlier one; `None` if they are equal.
    fn changes_since(&self, earlier: &Self) -> Option<Self::Delta>;

    /// A copy in which these changes are made.
    #[must_use]
    fn overridden_by(&self, changes: &Self::Delta) -> Self;

    /// A copy with some fields changed.
    #[must_use]
    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        change(&mut copy);
        copy
    }
}
