//! `Vary`: changing the hidden parts of a field, for the leak check.

use super::Lens;

/// Changes what a faction is not shown of a [`Field`](super::Field).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`"
)]
pub trait Vary {
    /// Replaces the entries that `lens` does not show with those of `donor`.
    fn vary_entries(&mut self, _donor: &Self, _lens: &Lens<'_>) {}
}
