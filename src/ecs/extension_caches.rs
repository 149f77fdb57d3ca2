//! The caches that extensions keep in a world, each found by its extension's type.

use std::any::Any;
use std::marker::PhantomData;

/// Two extensions may have caches of one type, so each cache is wrapped with its extension's type.
struct CacheOf<E, T>(T, PhantomData<fn() -> E>);

#[derive(Default)]
pub(crate) struct ExtensionCaches(Vec<Box<dyn Any + Send + Sync>>);

impl ExtensionCaches {
    pub fn add<E: 'static, T: Send + Sync + 'static>(&mut self, cache: T) {
        self.0.push(Box::new(CacheOf::<E, T>(cache, PhantomData)));
    }

    #[inline]
    pub fn find<E: 'static, T: 'static>(&self) -> Option<&T> {
        self.0.iter().find_map(|it| it.downcast_ref::<CacheOf<E, T>>()).map(|it| &it.0)
    }

    #[inline]
    pub fn find_mut<E: 'static, T: 'static>(&mut self) -> Option<&mut T> {
        self.0.iter_mut().find_map(|it| it.downcast_mut::<CacheOf<E, T>>()).map(|it| &mut it.0)
    }
}
