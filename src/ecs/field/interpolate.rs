//! `Interpolate`: moving a field between two values, for presentation.

/// Blends the numbers in a [`Field`](super::Field). A type that holds none keeps its value.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`"
)]
pub trait Interpolate {
    /// Moves each quantity by `share` of the distance from `from` to `to`.
    #[inline]
    fn shift(&mut self, _from: &Self, _to: &Self, _share: f64) {}
}
