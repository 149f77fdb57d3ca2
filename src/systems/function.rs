//! Turning a plain function into a system.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::time::Instant;

use super::deferred::WriteQueue;
use super::row::for_each_job;
use super::{Access, QueryData, Row, SystemParam, Workers, World};

/// What one run of a system is given.
pub struct Context<'w> {
    pub(super) world: &'w World,
    pub(super) writes: &'w WriteQueue,
    /// A row system visits one of this many buckets.
    pub(super) buckets: u32,
    /// The threads among which a row system's rows are shared, and about how many rows there are.
    pub(super) workers: &'w Workers,
    pub(super) rows: usize,
}

/// If it had helpers, it returns when its own thread ran out of work.
type Run = dyn Fn(&Context<'_>) -> Option<Instant> + Send + Sync;

/// A function that is ready to be scheduled, with its name and order.
pub struct System {
    pub(super) name: String,
    pub(super) access: Access,
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    /// The kind that a row system visits.
    pub(super) rows_of: Option<TypeId>,
    pub(super) run: Box<Run>,
}

impl System {
    fn new<F>(
        access: Access,
        rows_of: Option<TypeId>,
        run: impl Fn(&Context<'_>) -> Option<Instant> + Send + Sync + 'static,
    ) -> Self {
        let (name, run) = (type_name::<F>().to_owned(), Box::new(run));
        Self { name, access, before: Vec::new(), after: Vec::new(), rows_of, run }
    }
}

/// A function that can be a system.
///
/// A whole system takes up to eight [`SystemParam`]s. A row system takes a [`Row`] first. Neither
/// may keep state of its own, which could not be hashed or saved.
///
/// Systems whose parameters do not conflict run side by side. Those that conflict run in the order
/// in which they were added, unless [`before`](Self::before) or [`after`](Self::after) says otherwise.
#[diagnostic::on_unimplemented(
    message = "this is not a system",
    note = "a system takes `SystemParam`s, or `&mut Row<Kind>`, components of that kind, and then \
            references to `SystemParam`s"
)]
pub trait IntoSystem<Signature>: Sized {
    #[doc(hidden)]
    fn into_system(self) -> System;

    /// Gives it a name other than its path, as a closure needs if others are ordered around it.
    fn named(self, name: &str) -> System {
        System { name: name.into(), ..self.into_system() }
    }

    /// Runs it before `other`, on ticks when both are due.
    fn before<S>(self, other: impl IntoSystem<S>) -> System {
        let mut system = self.into_system();
        system.before.push(other.into_system().name);
        system
    }

    /// Runs it after `other`, on ticks when both are due.
    fn after<S>(self, other: impl IntoSystem<S>) -> System {
        let mut system = self.into_system();
        system.after.push(other.into_system().name);
        system
    }
}

impl IntoSystem<()> for System {
    fn into_system(self) -> System {
        self
    }
}

/// Marks the signature of a row system.
pub struct Rows<Q, Params>(PhantomData<(Q, Params)>);

/// Binds each parameter to a variable that has the name of its type.
macro_rules! fetch {
    ($context:ident,) => {};
    ($context:ident, $($param:ident),*) => {
        let ($($param,)*) = &mut ($(<$param::Room>::default(),)*);
        let ($($param,)*) = &mut ($($param::borrow($param, $context),)*);
        $(let $param = $param::fetch($param, $context);)*
    };
}

// Each impl asks for two `Fn` bounds: the first lets the compiler infer the parameters' types, and
// the second lets them be passed with the lifetime of one run. `call` picks the second.
macro_rules! systems {
    ($($param:ident),*) => {
        #[allow(non_snake_case, unused_mut, unused_variables, clippy::too_many_arguments)]
        impl<Function, $($param: SystemParam),*> IntoSystem<fn($($param),*)> for Function
        where
            Function: Fn($($param),*) + for<'w> Fn($($param::Item<'w>),*) + Send + Sync + 'static,
        {
            fn into_system(self) -> System {
                fn call<$($param),*>(function: impl Fn($($param),*), $($param: $param),*) {
                    function($($param),*);
                }
                let mut access = Access::default();
                $($param::declare(&mut access);)*
                System::new::<Self>(access, None, move |context| {
                    fetch!(context, $($param),*);
                    call(&self, $($param),*);
                    None
                })
            }
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl<Function, Q: QueryData, $($param: SystemParam),*> IntoSystem<Rows<Q, ($($param,)*)>>
            for Function
        where
            Function: Fn(&mut Row<'_, Q::Kind>, Q, $(&$param),*) + Send + Sync + 'static,
            Function: for<'a, 'w> Fn(&mut Row<'_, Q::Kind>, Q::Item<'a>, $(&$param::Item<'w>),*),
        {
            fn into_system(self) -> System {
                #[inline(always)]
                fn call<R, I, $($param),*>(
                    function: impl Fn(R, I, $($param),*),
                    row: R,
                    item: I,
                    $($param: $param),*
                ) {
                    function(row, item, $($param),*);
                }
                let mut access = Access::default();
                $($param::declare(&mut access);)*
                access.share();
                Q::declare(&mut access);
                System::new::<Self>(access, Some(TypeId::of::<Q::Kind>()), move |context| {
                    // hecs's borrows cannot cross threads, so each job makes its own.
                    for_each_job::<Q>(context, |job| {
                        fetch!(context, $($param),*);
                        job.visit(|row, item| call(&self, row, item, $(&$param),*));
                    })
                })
            }
        }
    };
}
systems!();
crate::ecs::for_each_tuple!(systems);
