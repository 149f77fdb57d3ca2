//! A pool of buffers that a thread keeps between uses, so that a warm tick does not allocate.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::FastMap;

thread_local! {
    static POOL: RefCell<FastMap<TypeId, Vec<Box<dyn Any>>>> = RefCell::default();
}

/// A value from this thread's pool, as its last user left it. It goes back when it is dropped.
///
/// It is scratch space for a system or an AI that is not to allocate. What it held before must never reach a
/// result, so clear it first. Collecting into one does that.
///
/// ```
/// let mut prices: fogline::Pooled<Vec<u32>> = [30, 10, 20].into_iter().collect();
/// prices.sort_unstable();
/// assert_eq!(prices[1], 20);
/// ```
pub struct Pooled<T: Any>(Option<Box<T>>);

fn take(type_id: TypeId, new: fn() -> Box<dyn Any>) -> Box<dyn Any> {
    POOL.with_borrow_mut(|all| all.get_mut(&type_id)?.pop()).unwrap_or_else(new)
}

fn put_back(type_id: TypeId, value: Option<Box<dyn Any>>) {
    // The store is gone if the thread is ending.
    _ = POOL.try_with(|it| it.borrow_mut().entry(type_id).or_default().extend(value));
}

/// Frees this thread's buffers. Setting a match up makes them far larger than its ticks need.
pub(crate) fn empty_pool() {
    drop(POOL.take());
}

impl<T: Any + Default> Default for Pooled<T> {
    fn default() -> Self {
        Self(take(TypeId::of::<T>(), || Box::<T>::default()).downcast().ok())
    }
}

impl<T: Any> FromIterator<T> for Pooled<Vec<T>> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::default();
        list.clear();
        list.extend(items);
        list
    }
}

impl<T: Any> Drop for Pooled<T> {
    fn drop(&mut self) {
        put_back(TypeId::of::<T>(), self.0.take().map(|it| it as Box<dyn Any>));
    }
}

impl<T: Any> Deref for Pooled<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is held until the drop")
    }
}

impl<T: Any> DerefMut for Pooled<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.as_mut().expect("it is held until the drop")
    }
}
