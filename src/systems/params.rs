//! What a system may take as a parameter, besides a query.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use super::deferred::WriteBatch;
use super::function::Context;
use super::written::{NoteWrites, WriteLog};
use super::{Access, Deferred, Event, Need};
use crate::ecs::{
    Component, Derived, Entities, Global, Id, Kind, Owned, Related, Relation, registered,
};
use crate::num::{Dice, Now};

/// A parameter of a system: [`Query`](crate::Query), [`Res`], [`ResMut`], [`Content`], [`Now`],
/// [`Rolls`], [`Derivations`], [`Owned`], [`Related`], [`Events`] or [`Deferred`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a parameter of a system",
    label = "this system takes `{Self}`",
    note = "a system takes `Query`, `Res`, `ResMut`, `Content`, `Now`, `Rolls`, `Derivations`, `Owned`, \
            `Related`, `Events` or `Deferred`; a row system takes `&mut Row<Kind>` first"
)]
pub trait SystemParam {
    #[doc(hidden)]
    type Item<'w>;

    /// What is kept from one run to the next, only to reuse its allocations.
    #[doc(hidden)]
    type Scratch: Default;

    /// The borrow that must outlive the item.
    #[doc(hidden)]
    type Guard<'l>;

    #[doc(hidden)]
    fn declare(access: &mut Access);

    #[doc(hidden)]
    fn borrow<'l>(scratch: &'l mut Self::Scratch, context: &Context<'l>) -> Self::Guard<'l>;

    #[doc(hidden)]
    fn fetch<'w>(guard: &'w mut Self::Guard<'_>, context: &Context<'w>) -> Self::Item<'w>;
}

/// A parameter that needs no scratch space and no guard.
pub trait Direct {
    type Item<'w>;

    fn declare(_access: &mut Access) {}

    fn fetch<'w>(context: &Context<'w>) -> Self::Item<'w>;
}

#[diagnostic::do_not_recommend]
impl<P: Direct> SystemParam for P {
    type Item<'w> = P::Item<'w>;
    type Scratch = ();
    type Guard<'l> = ();

    fn declare(access: &mut Access) {
        P::declare(access);
    }

    fn borrow<'l>((): &'l mut (), _: &Context<'l>) -> Self::Guard<'l> {}

    fn fetch<'w>((): &'w mut (), context: &Context<'w>) -> P::Item<'w> {
        P::fetch(context)
    }
}

/// Reads a resource: simulated state of which the match has one.
pub struct Res<'w, T: Component<Kind = Global>>(hecs::Ref<'w, T>);

/// Changes a resource.
pub struct ResMut<'w, T: Component<Kind = Global>>(hecs::RefMut<'w, T>);

fn global_row(world: &Entities) -> Option<hecs::EntityRef<'_>> {
    world.hecs.entity(world.entity_table::<Global>().find(Id::from(Global::ID).0)?.1).ok()
}

impl<T: Component<Kind = Global>> Direct for Res<'_, T> {
    type Item<'w> = Res<'w, T>;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Read);
        access.need::<T>(Need::Resource);
    }

    fn fetch<'w>(context: &Context<'w>) -> Res<'w, T> {
        let resource = global_row(context.world).and_then(|row| row.get::<&T>());
        Res(registered::<T, _>(resource, "resource"))
    }
}

impl<T: Component<Kind = Global>> Direct for ResMut<'_, T> {
    type Item<'w> = ResMut<'w, T>;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Write);
        access.need::<T>(Need::Resource);
    }

    fn fetch<'w>(context: &Context<'w>) -> ResMut<'w, T> {
        WriteLog::new(context.written, context.world.schema.kind::<Global>().index).note_all();
        let resource = global_row(context.world).and_then(|row| row.get::<&mut T>());
        ResMut(registered::<T, _>(resource, "resource"))
    }
}

impl<T: Component<Kind = Global>> Deref for Res<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Component<Kind = Global>> Deref for ResMut<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Component<Kind = Global>> DerefMut for ResMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Reads something fixed and public, such as the map, that was given to
/// [`SimBuilder::content`](crate::SimBuilder::content).
pub struct Content<'w, T>(&'w T);

impl<T: Any> Direct for Content<'_, T> {
    type Item<'w> = Content<'w, T>;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Content);
    }

    fn fetch<'w>(context: &Context<'w>) -> Content<'w, T> {
        Content(context.world.content())
    }
}

impl<T> Deref for Content<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

/// The events that a handler was woken for, in the order in which they were sent.
pub struct Events<'w, E>(&'w [E]);

impl<E: Event> Direct for Events<'_, E> {
    type Item<'w> = Events<'w, E>;

    fn declare(access: &mut Access) {
        access.need::<E>(Need::Event);
    }

    fn fetch<'w>(context: &Context<'w>) -> Events<'w, E> {
        Events(context.world.bus.this_round())
    }
}

impl<E> Deref for Events<'_, E> {
    type Target = [E];

    fn deref(&self) -> &[E] {
        self.0
    }
}

/// Gives a system dice.
pub struct Rolls<'w>(&'w Entities);

impl Rolls<'_> {
    /// The dice of `subject` for one purpose on this tick.
    pub fn dice(&self, purpose: &str, subject: impl Into<u64>) -> Dice {
        self.0.dice(purpose, subject)
    }
}

impl Direct for Rolls<'_> {
    type Item<'w> = Rolls<'w>;

    fn fetch<'w>(context: &Context<'w>) -> Rolls<'w> {
        Rolls(context.world)
    }
}

/// Gives a system [`Derived`] values for this tick, from components as they were when it began.
pub struct Derivations<'w>(&'w Entities);

impl Derivations<'_> {
    /// One entity's value.
    ///
    /// # Panics
    /// If the component that it is derived from is not registered.
    #[track_caller]
    pub fn get<D: Derived>(&self, id: impl Into<Id<<D::From as Component>::Kind>>) -> Option<D> {
        self.0.settled().derived(id)
    }
}

impl Direct for Derivations<'_> {
    type Item<'w> = Derivations<'w>;

    fn fetch<'w>(context: &Context<'w>) -> Derivations<'w> {
        Derivations(context.world)
    }
}

impl Direct for Now<'_> {
    type Item<'w> = Now<'w>;

    fn fetch<'w>(context: &Context<'w>) -> Now<'w> {
        context.world.now()
    }
}

impl SystemParam for Deferred<'_> {
    type Item<'w> = Deferred<'w>;
    type Scratch = ();
    type Guard<'l> = WriteBatch<'l>;

    fn declare(_: &mut Access) {}

    fn borrow<'l>((): &'l mut (), context: &Context<'l>) -> Self::Guard<'l> {
        WriteBatch::new(context.writes)
    }

    fn fetch<'w>(batch: &'w mut Self::Guard<'_>, _: &Context<'w>) -> Deferred<'w> {
        batch.keyed(0)
    }
}

impl<K: Kind> Direct for Owned<'_, K> {
    type Item<'w> = Owned<'w, K>;

    fn declare(access: &mut Access) {
        access.need::<K>(Need::Kind);
    }

    fn fetch<'w>(context: &Context<'w>) -> Owned<'w, K> {
        context.world.settled().owned()
    }
}

impl<L: Relation> Direct for Related<'_, L> {
    type Item<'w> = Related<'w, L>;

    fn declare(access: &mut Access) {
        access.need::<L>(Need::Relation);
    }

    fn fetch<'w>(context: &Context<'w>) -> Related<'w, L> {
        context.world.settled().related()
    }
}
