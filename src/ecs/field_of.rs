//! Naming one field of a component, so that it can be borrowed from the world or from a view.

use std::marker::PhantomData;

use super::{Component, Field};

/// One field of a component, as [`field!`](crate::field) names it.
pub trait FieldOf: Copy + Send + Sync + 'static {
    /// The component.
    type Component: Component;
    /// The field's type.
    type Value: Field;

    /// Its place among the component's fields.
    #[doc(hidden)]
    const PLACE: usize;

    #[doc(hidden)]
    fn of(self, component: &Self::Component) -> &Self::Value;
}

/// Names a field of a component, for a [`Reader`](crate::script::Reader) or a keyword.
///
/// ```
/// # use fogline::{Component, Global};
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// struct Weather { rain: u32 }
///
/// let rain = fogline::field!(Weather.rain);
/// ```
#[macro_export]
macro_rules! field {
    ($component:ident . $field:tt) => {
        $crate::__derive::projection::<
            $component,
            _,
            { $crate::__derive::place_of_field::<$component>(stringify!($field)) },
        >(|component| &component.$field)
    };
}

struct Projection<T, F, Read, const PLACE: usize>(Read, PhantomData<fn(&T) -> &F>);

impl<T, F, Read: Copy, const PLACE: usize> Clone for Projection<T, F, Read, PLACE> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F, Read: Copy, const PLACE: usize> Copy for Projection<T, F, Read, PLACE> {}

impl<T, F, Read, const PLACE: usize> FieldOf for Projection<T, F, Read, PLACE>
where
    T: Component,
    F: Field,
    Read: Fn(&T) -> &F + Copy + Send + Sync + 'static,
{
    type Component = T;
    type Value = F;
    const PLACE: usize = PLACE;

    #[inline(always)]
    fn of(self, component: &T) -> &F {
        self.0(component)
    }
}

/// What [`field!`](crate::field) expands to.
pub fn projection<T: Component, F: Field, const PLACE: usize>(
    read: impl Fn(&T) -> &F + Copy + Send + Sync + 'static,
) -> impl FieldOf<Component = T, Value = F> {
    Projection::<T, F, _, PLACE>(read, PhantomData)
}

/// The index of the field with this name.
///
/// # Panics
/// If the component has no such field.
pub const fn place_of_field<T: Component>(name: &str) -> usize {
    let mut place = 0;
    while place < T::FIELDS.len() {
        if crate::num::name_hash(T::FIELDS[place].0) == crate::num::name_hash(name) {
            return place;
        }
        place += 1;
    }
    panic!("the component has no such field")
}
