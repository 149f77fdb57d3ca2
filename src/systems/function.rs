//! Turning a plain function into a system.

use std::any::{TypeId, type_name};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use web_time::Instant;

use super::deferred::WriteQueue;
use super::row::for_each_job;
use super::written::WrittenRows;
use super::{Access, QueryData, Row, SystemParam, World};
use crate::ecs::{Kind, Workers};

/// What one run of a system is given.
pub struct Context<'w> {
    pub(super) world: &'w World,
    pub(super) writes: &'w WriteQueue,
    pub(super) written: &'w WrittenRows,
    /// Whether a row system is expected to change so many rows that it need not note which.
    pub(super) writes_most: bool,
    /// A row system visits one of this many buckets.
    pub(super) buckets: u32,
    /// The threads among which a row system's rows are shared, and about how many rows there are.
    pub(super) workers: &'w Workers,
    pub(super) rows: usize,
    /// The nanoseconds for which those threads have worked, if there are several.
    pub(super) busy: AtomicU64,
}

impl Context<'_> {
    pub(super) fn on_each_thread(&self, job: &(dyn Fn() + Sync)) {
        if self.workers.threads() == 1 {
            return job();
        }
        self.workers.for_each(0..self.workers.threads(), |_| {
            let start = Instant::now();
            job();
            self.busy.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
        });
    }
}

type Run = dyn Fn(&Context<'_>) + Send + Sync;

/// A function that is ready to be scheduled, with its name and order.
#[derive(Clone)]
pub struct System {
    pub(super) name: String,
    pub(super) access: Access,
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    /// The kind that a row system visits.
    pub(super) rows_of: Option<TypeId>,
    pub(super) run: Arc<Run>,
}

impl System {
    fn new(name: &str, access: Access, rows_of: Option<TypeId>, run: Box<Run>) -> Self {
        Self {
            name: name.into(),
            access,
            before: Vec::new(),
            after: Vec::new(),
            rows_of,
            run: run.into(),
        }
    }
}

/// A function that can be a system.
///
/// A whole system takes up to eight [`SystemParam`]s. A row system takes a [`Row`] first. Neither
/// may keep state of its own, which could not be hashed or saved.
///
/// Systems whose parameters do not conflict run side by side. Those that conflict run in the order
/// in which they were added, unless [`before`](Self::before) or [`after`](Self::after) says otherwise.
///
/// The compiler names a parameter that a system cannot take. Here it says that `u32` cannot be a parameter
/// of a system:
///
/// ```compile_fail,E0277
/// use fogline::{Now, Rate, Sim};
///
/// fn harvest(now: Now, bushels: u32) {}
///
/// let game = Sim::builder().system(Rate::Daily, harvest);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "a system is a function that returns nothing and changes no state of its own, with up to eight \
            `SystemParam`s"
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

// The compiler explains a failure only when a single impl could apply. So functions have one impl, and it
// takes three steps with one candidate each: infer the parameters, pick the form from the first of them,
// and check each parameter against that form.
impl<Function, Params> IntoSystem<fn(Params)> for Function
where
    Function: Takes<Params>,
    Params: Signature<Form: Build<Params, Function>>,
{
    fn into_system(self) -> System {
        Params::Form::build(self)
    }
}

/// A function whose parameters are this tuple.
pub trait Takes<Params> {}

/// The form of a system that runs once each time that it is due.
pub struct Whole;

/// The form of a system that runs for each entity.
pub struct Rows;

/// A tuple of parameters, whose first decides the system's form.
pub trait Signature {
    type Form;
}

impl Signature for () {
    type Form = Whole;
}

/// The first parameter of a system.
pub trait FirstParam {
    type Form;
}

impl<P: SystemParam> FirstParam for P {
    type Form = Whole;
}

impl<K> FirstParam for &mut Row<'_, K> {
    type Form = Rows;
}

/// A parameter of a row system, after its components.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot follow the components of a row system",
    label = "this system takes `{Self}`",
    note = "a row system takes `&mut Row<Kind>`, its components as one parameter, and then shared \
            references to `SystemParam`s, such as `&Res<T>`"
)]
pub trait RowParam {
    type Param: SystemParam;
}

impl<P: SystemParam> RowParam for &P {
    type Param = P;
}

/// A form of system that can take these parameters.
#[diagnostic::on_unimplemented(
    message = "a system cannot take the parameters `{Params}`",
    note = "a system takes up to eight `SystemParam`s; a row system takes `&mut Row<Kind>`, components of \
            that kind, and then references to up to eight `SystemParam`s"
)]
pub trait Build<Params, Function> {
    fn build(function: Function) -> System;
}

macro_rules! signatures {
    ($first:ident $(, $rest:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<Function: Fn($first, $($rest),*), $first, $($rest),*> Takes<($first, $($rest,)*)> for Function {}

        impl<$first: FirstParam, $($rest),*> Signature for ($first, $($rest,)*) {
            type Form = $first::Form;
        }
    };
}
#[diagnostic::do_not_recommend]
impl<Function: Fn()> Takes<()> for Function {}
crate::ecs::for_each_tuple!(signatures);
signatures!(A, B, C, D, E, F, G, H, I);
signatures!(A, B, C, D, E, F, G, H, I, J);

/// Binds each parameter to a variable.
macro_rules! fetch {
    ($context:ident,) => {};
    ($context:ident, $($name:ident: $param:ty),*) => {
        let ($($name,)*) = &mut ($(<<$param as SystemParam>::Scratch>::default(),)*);
        let ($($name,)*) = &mut ($(<$param>::borrow($name, $context),)*);
        $(let $name = <$param>::fetch($name, $context);)*
    };
}

// The `Fn` bounds let the parameters be passed with the lifetime of one run. Each variable has the name of
// its type.
macro_rules! systems {
    ($($param:ident),*) => {
        #[allow(non_snake_case, unused_mut, unused_variables)]
        impl<Function, $($param: SystemParam),*> Build<($($param,)*), Function> for Whole
        where
            Function: for<'w> Fn($($param::Item<'w>),*) + Send + Sync + 'static,
        {
            fn build(function: Function) -> System {
                let mut access = Access::default();
                $($param::declare(&mut access);)*
                System::new(type_name::<Function>(), access, None, Box::new(move |context| {
                    fetch!(context, $($param: $param),*);
                    function($($param),*);
                }))
            }
        }

        #[allow(non_snake_case)]
        impl<Function, K: Kind, Q: QueryData<Kind = K>, $($param: RowParam),*>
            Build<(&mut Row<'_, K>, Q, $($param,)*), Function> for Rows
        where
            Function: Send + Sync + 'static,
            Function: for<'a, 'w> Fn(
                &mut Row<'_, K>,
                Q::Item<'a>,
                $(&<$param::Param as SystemParam>::Item<'w>),*
            ),
        {
            fn build(function: Function) -> System {
                let mut access = Access::default();
                $($param::Param::declare(&mut access);)*
                access.share();
                Q::declare(&mut access);
                let kind = Some(TypeId::of::<K>());
                System::new(type_name::<Function>(), access, kind, Box::new(move |context| {
                    // hecs's borrows cannot cross threads, so each job makes its own.
                    for_each_job::<Q>(context, |job| {
                        fetch!(context, $($param: $param::Param),*);
                        job.visit(|row, item| function(row, item, $(&$param),*));
                    })
                }))
            }
        }
    };
}
systems!();
crate::ecs::for_each_tuple!(systems);
