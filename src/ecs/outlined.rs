//! `Outlined`: keeps the destructors of large types out of users' crates.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

/// A value whose destructor is compiled once, in this crate.
///
/// Every crate that drops a type compiles the destructors of all that the type holds. For a game that holds
/// a server and a client, that would be a sixth of its code. A function that is never inlined is shared.
pub(crate) struct Outlined<T>(ManuallyDrop<Option<T>>);

impl<T> Outlined<T> {
    pub fn into_inner(mut self) -> T {
        self.0.take().expect("it is held until the drop")
    }
}

impl<T> Drop for Outlined<T> {
    #[inline(never)]
    fn drop(&mut self) {
        *self.0 = None;
    }
}

impl<T> From<T> for Outlined<T> {
    fn from(value: T) -> Self {
        Self(ManuallyDrop::new(Some(value)))
    }
}

impl<T: Default> Default for Outlined<T> {
    #[inline(never)]
    fn default() -> Self {
        T::default().into()
    }
}

impl<T> Deref for Outlined<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is held until the drop")
    }
}

impl<T> DerefMut for Outlined<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is held until the drop")
    }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::Outlined;

    #[test]
    fn its_value_is_dropped_once() {
        let shared = Rc::new(());
        let [dropped, opened] = [shared.clone(), shared.clone()].map(Outlined::from);
        drop(dropped);
        let inner = opened.into_inner();
        assert_eq!(Rc::strong_count(&shared), 2);
        drop(inner);
        assert_eq!(Rc::strong_count(&shared), 1);
    }
}
