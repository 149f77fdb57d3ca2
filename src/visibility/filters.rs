//! Filter chains: a game's own functions, which alter values after fog as they are replicated,
//! interpolated or predicted.

use std::any::{Any, TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use crate::ecs::{
    BuildError, Component, Faction, Field, Handle, Id, Interpolate, Key, Kind, Level, Schema,
    SeenRows,
};

/// A component on its way to a client. The lowest filter returns it as it is; `None` withholds it.
///
/// A filter must be a pure function of this value, since it runs whenever the value may have changed.
#[non_exhaustive]
pub struct Replicated<T: Component> {
    /// The faction whose view the value is from.
    pub faction: Faction,
    /// The entity.
    pub handle: Handle<T::Kind>,
    /// How well the faction knows the entity, or knew it if this is a memory.
    pub level: Level,
    /// Whether the value is remembered, rather than known now.
    pub is_memory: bool,
    /// The value, after fog.
    pub value: T::Seen,
}

/// A component between two keyframes. The lowest filter interpolates its quantities linearly, and takes
/// all else from `to` once `progress` has reached 1.
#[non_exhaustive]
pub struct Interpolated<T: Component> {
    /// The entity.
    pub handle: Handle<T::Kind>,
    /// The earlier value.
    pub from: T::Seen,
    /// The later value.
    pub to: T::Seen,
    /// The position between the two values: from 0 to 1, and beyond 1 when extrapolating.
    pub progress: f64,
}

/// A change that a prediction makes to a component. The lowest filter returns `after`.
#[non_exhaustive]
pub struct Predicted<T: Component> {
    /// The entity.
    pub handle: Handle<T::Kind>,
    /// The value before the change.
    pub before: Option<T::Seen>,
    /// The predicted value.
    pub after: Option<T::Seen>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chain {
    Replication,
    Interpolation,
    Prediction,
}

/// The arguments of one run of a chain, with the types erased.
#[derive(Clone, Copy)]
pub struct FilterContext<'a> {
    pub(crate) faction: Faction,
    pub(crate) handle: u32,
    pub(crate) level: Level,
    /// The entity's key, which is known only on the server.
    pub(crate) key: Option<Key>,
    /// Depends on the chain. For replication it is whether the value is a memory; for interpolation, the
    /// later value; for prediction, the value that is replaced.
    pub(crate) other: &'a dyn Any,
    pub(crate) progress: f64,
}

/// What passes through one of the three chains: [`Replicated`], [`Interpolated`] or [`Predicted`].
pub trait Stage: Sized + 'static {
    /// The component.
    type Of: Component;
    /// What a filter returns.
    type Output: Into<Option<<Self::Of as Field>::Seen>>;

    #[doc(hidden)]
    const CHAIN: Chain;

    #[doc(hidden)]
    fn begin(cell: Option<<Self::Of as Field>::Seen>, context: FilterContext<'_>) -> Option<Self>;

    #[doc(hidden)]
    fn lowest(self) -> Self::Output;
}

impl FilterContext<'_> {
    fn other<T: Component>(&self) -> Option<T::Seen> {
        self.other.downcast_ref::<Option<T::Seen>>()?.clone()
    }
}

impl<T: Component> Stage for Replicated<T> {
    type Of = T;
    type Output = Option<T::Seen>;
    const CHAIN: Chain = Chain::Replication;

    fn begin(
        cell: Option<T::Seen>,
        FilterContext { faction, handle, level, other, .. }: FilterContext<'_>,
    ) -> Option<Self> {
        Some(Self {
            faction,
            handle: Handle::wrap(handle),
            level,
            is_memory: *other.downcast_ref()?,
            value: cell?,
        })
    }

    fn lowest(self) -> Option<T::Seen> {
        Some(self.value)
    }
}

impl<T: Component> Stage for Interpolated<T> {
    type Of = T;
    type Output = T::Seen;
    const CHAIN: Chain = Chain::Interpolation;

    fn begin(cell: Option<T::Seen>, context: FilterContext<'_>) -> Option<Self> {
        let (handle, progress) = (Handle::wrap(context.handle), context.progress);
        Some(Self { handle, from: cell?, to: context.other::<T>()?, progress })
    }

    fn lowest(self) -> T::Seen {
        let (base, share) = if self.progress < 1.0 {
            (&self.from, self.progress)
        } else {
            (&self.to, self.progress - 1.0)
        };
        let mut value = base.clone();
        value.shift(&self.from, &self.to, share);
        value
    }
}

impl<T: Component> Stage for Predicted<T> {
    type Of = T;
    type Output = Option<T::Seen>;
    const CHAIN: Chain = Chain::Prediction;

    fn begin(after: Option<T::Seen>, context: FilterContext<'_>) -> Option<Self> {
        Some(Self { handle: Handle::wrap(context.handle), before: context.other::<T>(), after })
    }

    fn lowest(self) -> Option<T::Seen> {
        self.after
    }
}

type Function<S> = Box<dyn Fn(S, Below<'_, S>) -> <S as Stage>::Output + Send + Sync>;

/// The filters below the one that is running. A filter that does not call them skips them.
pub struct Below<'a, S> {
    filters: &'a [ErasedFilter],
    entity: (u32, Option<Key>),
    stage: PhantomData<fn(S)>,
}

impl<S: Stage> Below<'_, S> {
    /// Passes a value to the filters below, and returns their result.
    #[expect(clippy::missing_panics_doc, reason = "a chain holds only filters of its own type")]
    pub fn pass(self, value: S) -> S::Output {
        let is_for = |filter: &ErasedFilter| match filter.target {
            Target::All => true,
            Target::Handle(handle) => handle == self.entity.0,
            Target::Key(key) => Some(key) == self.entity.1,
        };
        let Some(index) = self.filters.iter().position(is_for) else { return value.lowest() };
        let function: &Function<S> =
            self.filters[index].function.downcast_ref().expect("filed by type");
        function(value, Below { filters: &self.filters[index + 1..], ..self })
    }
}

#[derive(Clone, Copy)]
enum Target {
    All,
    Handle(u32),
    Key(Key),
}

/// A [`Filter`] with its types erased.
#[derive(Clone)]
pub(crate) struct ErasedFilter {
    chain: Chain,
    component: (TypeId, &'static str),
    altitude: i32,
    target: Target,
    function: Arc<dyn Any + Send + Sync>,
    run: fn(&[ErasedFilter], &mut dyn Any, FilterContext<'_>),
}

/// One filter in the chain of a component of kind `K`. The type of its first argument says which chain.
///
/// Filters run from the highest altitude down, the later of two equals first, and end in Fogline's own.
/// Give one to [`SimBuilder::filter`](crate::SimBuilder::filter), or during a match to a
/// [server](crate::net::Server::filter) or a [presenter](crate::present::Presenter::filter).
///
/// ```
/// # use fogline::{Component, Filter, Interpolated, Kind, Replicated, Sim};
/// # #[derive(Kind)] struct Ship;
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Ship)]
/// #[know(seen)]
/// struct Fuel(u32);
///
/// // Sent only when it passes a hundred, and shown with no gliding.
/// let coarse = Filter::new(1, |mut it: Replicated<Fuel>, below| {
///     it.value.0 -= it.value.0 % 100;
///     below.pass(it)
/// });
/// let stepped = Filter::new(1, |it: Interpolated<Fuel>, _| if it.progress < 1.0 { it.from } else { it.to });
/// Sim::builder().component::<Fuel>().filter(coarse).filter(stepped).build()?;
/// # Ok::<(), fogline::BuildError>(())
/// ```
#[must_use]
pub struct Filter<K>(pub(crate) ErasedFilter, PhantomData<fn() -> K>);

impl<K: Kind> Filter<K> {
    /// A filter for every entity that has the component.
    pub fn new<S: Stage<Of: Component<Kind = K>>>(
        altitude: i32,
        filter: impl Fn(S, Below<'_, S>) -> S::Output + Send + Sync + 'static,
    ) -> Self {
        let function: Function<S> = Box::new(filter);
        let component = (TypeId::of::<S::Of>(), type_name::<S::Of>());
        let (target, function) = (Target::All, Arc::new(function));
        Self(
            ErasedFilter { chain: S::CHAIN, component, altitude, target, function, run: run::<S> },
            PhantomData,
        )
    }

    /// Limits the filter to one scenario entity, or on a client to any one entity that it has a handle
    /// for.
    pub fn only(self, entity: impl Into<Handle<K>>) -> Self {
        Self(ErasedFilter { target: Target::Handle(entity.into().0), ..self.0 }, PhantomData)
    }

    /// Limits a replication filter to one entity of the world, whatever handle each faction has for it.
    pub fn only_id(self, entity: Id<K>) -> Self {
        Self(ErasedFilter { target: Target::Key(entity.0), ..self.0 }, PhantomData)
    }
}

fn run<S: Stage>(filters: &[ErasedFilter], cell: &mut dyn Any, context: FilterContext<'_>) {
    let cell: &mut Option<<S::Of as Field>::Seen> = cell.downcast_mut().expect("filed by type");
    if let Some(value) = S::begin(cell.clone(), context) {
        *cell = Below { filters, entity: (context.handle, context.key), stage: PhantomData }
            .pass(value)
            .into();
    }
}

/// A game's filters, by kind, chain and column.
#[derive(Clone, Default)]
pub(crate) struct Filters(Vec<[Chains; 3]>);

/// The filters of one chain and kind, by column.
#[derive(Clone, Default)]
pub(crate) struct Chains {
    /// A bit for each column that has a filter.
    pub columns: u64,
    filters: Vec<Vec<ErasedFilter>>,
}

impl Filters {
    pub fn new(
        filters: impl IntoIterator<Item = ErasedFilter>,
        schema: &Schema,
    ) -> Result<Self, BuildError> {
        let mut all = Self(vec![Default::default(); schema.kinds.len()]);
        filters.into_iter().try_for_each(|filter| all.add(filter, schema)).map(|()| all)
    }

    pub fn add(&mut self, filter: ErasedFilter, schema: &Schema) -> Result<(), BuildError> {
        let (type_id, name) = filter.component;
        let index = schema
            .component_index(type_id)
            .ok_or_else(|| BuildError::unregistered("a filter", "component", name))?;
        let hidden =
            || BuildError::Invalid(format!("`{name}` has a filter, but never leaves the server"));
        let column = schema.components[index].shown_index.ok_or_else(hidden)?;
        let chains = &mut self.0[schema.components[index].kind][filter.chain as usize];
        chains.columns |= 1 << column;
        chains.filters.resize_with(chains.filters.len().max(column + 1), Vec::new);
        let filters = &mut chains.filters[column];
        filters.insert(filters.partition_point(|it| it.altitude > filter.altitude), filter);
        Ok(())
    }

    pub fn has_any(&self, chain: Chain) -> bool {
        self.0.iter().any(|kind| kind[chain as usize].columns != 0)
    }

    #[inline]
    pub fn of(&self, chain: Chain, kind: usize) -> &Chains {
        &self.0[kind][chain as usize]
    }
}

impl Chains {
    /// Passes a cell through its column's filters. Returns whether the column has any.
    pub fn run(
        &self,
        rows: &mut SeenRows,
        (column, row): (usize, u32),
        context: FilterContext<'_>,
    ) -> bool {
        let Some(filters @ [first, ..]) = self.filters.get(column).map(Vec::as_slice) else {
            return false;
        };
        (first.run)(filters, rows.column_mut(column).any_mut(row), context);
        true
    }
}
