//! The `Component` trait, its fog settings, and bundles of components.

use std::any::Any;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Entities, Faction, Field, Kind, Lens, Level, Slot};

/// Simulated state that entities of one [`Kind`] may carry.
///
/// Deriving it, and registering the type with
/// [`SimBuilder::component`](crate::SimBuilder::component), makes it saved, hashed, diffed, fogged
/// and inspectable. Do not implement it by hand. Saves go through serde, so `#[serde(default)]` adds a
/// field and `#[serde(alias = "…")]` renames one, in memories too.
///
/// ```
/// use fogline::{Component, Estimate, Faction, Kind};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Kind)]
/// struct Unit;
///
/// #[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
/// #[component(Unit)]
/// #[know(seen, remember)]
/// struct Army {
///     #[owner] owner: Faction,
///     #[know(estimate = seen, exact = ally)] men: u32,
///     #[know(owner)] #[range(0..=100)] supplies: u8,
///     #[know(never)] will_defect: bool,
/// }
///
/// fn read(army: ArmyView) -> (Faction, Estimate<u32>, Option<u8>) {
///     (army.owner, army.men, army.supplies)
/// }
/// ```
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[component(Kind)]` | struct | The kind that carries it; [`Global`](crate::Global) for a resource. `name = "…"` may follow |
/// | `#[know(LEVEL)]` | struct | Shown from this level up, as a struct named `…View`. Without it, it never leaves the server |
/// | `#[know(LEVEL, remember)]` | struct | Also kept as a dated memory when a faction's level falls |
/// | `#[know(LEVEL)]` | field | Shown from a higher level up; an `Option` in the view |
/// | `#[know(estimate = LEVEL, exact = LEVEL)]` | field | An [`Estimate`](crate::Estimate) in the view |
/// | `#[know(estimate = …, exact = …, error_percent = N)]` | field | The estimate is of a value that is wrong by up to N%, always the same way for one faction and entity. `error = N` is wrong by up to N, in bands that wide. `sure = LEVEL` ends the error |
/// | `#[know(never)]` | field | Not in the view at all |
/// | `#[owner]` | field | This `Faction` or `Option<Faction>` owns the entity |
/// | `#[range(LOW..=HIGH)]` | field | Its numbers usually lie here, and take fewer bits when they do |
///
/// A level is `public`, `detected`, `seen`, `ally`, `owner`, or a [`Level`] constant of the game's.
///
/// A server-only field does not exist in the view:
///
/// ```compile_fail,E0609
/// # use fogline::{Component, Global};
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// #[know(public)]
/// struct Plot { #[know(never)] traitor: u32 }
///
/// fn read(plot: PlotView) -> u32 { plot.traitor }
/// ```
///
/// A float is an error, even in a field that is never sent:
///
/// ```compile_fail,E0277
/// # use fogline::{Component, Global};
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// struct Weather { rain: Vec<f64> }
/// ```
pub trait Component:
    Field<Seen: Serialize + DeserializeOwned> + Serialize + DeserializeOwned
{
    /// The kind of entity that carries the component.
    type Kind: Kind;

    /// Identifies the component among that kind's components.
    const NAME: &'static str;

    #[doc(hidden)]
    const FOG: Fog;

    #[doc(hidden)]
    const OWNER: Option<OwnerField<Self>>;

    /// Each field's name, and the level from which it is shown exactly; unknown if it never is.
    #[doc(hidden)]
    const FIELDS: &'static [(&'static str, Level)];

    /// The exact value of the field at this place, if the view holds it.
    #[doc(hidden)]
    fn seen_field(seen: &Self::Seen, place: usize) -> Option<&dyn Any>;

    /// For the leak check, changes what `lens` does not show, taking values from `donor`.
    #[doc(hidden)]
    fn vary(&mut self, donor: &Self, lens: &Lens<'_>, roll: u64);

    /// For the leak check, whether the field at this place is the same in `other`.
    #[doc(hidden)]
    fn field_equals(&self, other: &Self, place: usize) -> bool;

    /// For the leak check, takes the field at this place from `source`.
    #[doc(hidden)]
    fn copy_field(&mut self, source: &Self, place: usize);
}

/// When a component is shown.
#[derive(Clone, Copy, Debug)]
pub struct Fog {
    /// The lowest level that is shown the component; unknown if it never leaves the server.
    pub(crate) level: Level,
    pub(crate) remember: bool,
    /// A bit for each level that shows more than the one below.
    pub(crate) thresholds: u8,
}

impl Fog {
    /// Never shown.
    pub const SERVER_ONLY: Self = Self { level: Level::UNKNOWN, remember: false, thresholds: 0 };

    /// Whether the component ever leaves the server.
    #[inline]
    pub(crate) const fn is_shown(self) -> bool {
        self.level.0 != Level::UNKNOWN.0
    }

    /// Shown from `level` up.
    ///
    /// # Panics
    /// If `level` is unknown.
    pub const fn from_level(level: Level, remember: bool) -> Self {
        assert!(level.0 > 0, "a component cannot be shown to factions that do not know the entity");
        Self { level, remember, thresholds: 1 << level.0 }
    }

    /// Adds a field that shows more from `level` up.
    ///
    /// # Panics
    /// If `level` is below the component's.
    pub const fn with_field(self, level: Level) -> Self {
        assert!(level.0 >= self.level.0, "a field's level cannot be below its component's");
        Self { thresholds: self.thresholds | 1 << level.0, ..self }
    }
}

/// Reads the `#[owner]` field of a component, and of its view.
pub struct OwnerField<T: Field> {
    #[doc(hidden)]
    pub place: usize,
    #[doc(hidden)]
    pub in_world: fn(&T) -> Option<Faction>,
    #[doc(hidden)]
    pub in_view: fn(&T::Seen) -> Option<Faction>,
}

/// The types of an `#[owner]` field.
#[diagnostic::on_unimplemented(message = "an `#[owner]` field is a `Faction` or `Option<Faction>`")]
pub trait MaybeFaction {
    /// The faction, if there is one.
    fn faction(&self) -> Option<Faction>;
}

impl MaybeFaction for Faction {
    fn faction(&self) -> Option<Faction> {
        Some(*self)
    }
}

impl<T: MaybeFaction> MaybeFaction for Option<T> {
    fn faction(&self) -> Option<Faction> {
        self.as_ref()?.faction()
    }
}

/// A component, or a tuple of up to eight, for an entity of kind `K`.
pub trait Bundle<K>: Send + 'static {
    #[doc(hidden)]
    fn place(self, into: &mut Placement<'_>);
}

/// An entity that is being given components.
pub struct Placement<'w> {
    pub(super) world: &'w mut Entities,
    pub(super) slot: Slot,
    pub(super) entity: hecs::Entity,
}

// One at a time, since hecs allocates to insert any bundle whose type it cannot name.
impl<T: Component> Bundle<T::Kind> for T {
    fn place(self, Placement { world, slot, entity }: &mut Placement<'_>) {
        world.marks.touch(world.schema.component::<T>().index, *slot);
        super::column::set(&mut world.hecs, *entity, Some(self));
    }
}

/// No components.
impl<K> Bundle<K> for () {
    fn place(self, _: &mut Placement<'_>) {}
}

/// Calls a macro with each list of one to eight type names.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!(A);
        $apply!(A, B);
        $apply!(A, B, C);
        $apply!(A, B, C, D);
        $apply!(A, B, C, D, E);
        $apply!(A, B, C, D, E, F);
        $apply!(A, B, C, D, E, F, G);
        $apply!(A, B, C, D, E, F, G, H);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple_bundle {
    ($($part:ident),*) => {
        impl<K, $($part: Bundle<K>),*> Bundle<K> for ($($part,)*) {
            #[allow(non_snake_case)]
            fn place(self, into: &mut Placement<'_>) {
                let ($($part,)*) = self;
                $($part.place(into);)*
            }
        }
    };
}
for_each_tuple!(tuple_bundle);
