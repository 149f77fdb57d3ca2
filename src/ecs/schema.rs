//! The kinds, components, factions and content of a game: all that server and client share.

use std::any::{Any, TypeId, type_name};
use std::collections::HashSet;
use std::sync::Arc;

use ecow::EcoString;

use super::column::{AnyColumn, Column};
use super::relations::{AnyRelationIndex, RelationIndex};
use super::seen_column::{AnySeenColumn, SeenColumn};
use super::status::StatusCache;
use super::{
    BitWriter, Codec, Component, Faction, FastMap, Fog, Identity, Key, Kind, Level, Relation,
    SharedSort,
};
use super::{Copier, SettingError, Settings, Shape, Slot, Source, Span};
use crate::num::Calendar;

/// A mistake in how a game is put together, found before the match begins.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Two things of one sort share a name.
    #[error("two {sort}s are named `{name}`")]
    Duplicate {
        /// Their sort, such as `component`.
        sort: &'static str,
        /// The name.
        name: String,
    },
    /// Something is used, but was never registered.
    #[error("`{user}` needs the {sort} `{name}`, which is not registered{}", advice(.sort))]
    Unregistered {
        /// What needs it.
        user: String,
        /// Its sort, such as `component`.
        sort: &'static str,
        /// Its name.
        name: String,
    },
    /// A system's own parameters conflict.
    #[error("the system `{system}` writes `{data}`, and borrows it a second time")]
    Conflict {
        /// The system.
        system: String,
        /// What it borrows twice.
        data: &'static str,
    },
    /// These systems are each ordered after another of them.
    #[error("the order of these systems is circular: {}", .0.join(", "))]
    Cycle(Vec<String>),
    /// There are more of something than Fogline can hold.
    #[error("there are {count} {what}, and the limit is {limit}")]
    TooMany {
        /// What there are too many of.
        what: String,
        /// How many there are.
        count: usize,
        /// How many there may be.
        limit: usize,
    },
    /// A [setting](crate::SimBuilder::set) has a wrong key or value.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// Any other mistake, explained.
    #[error("{0}")]
    Invalid(String),
}

/// Names the builder method that registers something of this sort.
fn advice(sort: &str) -> String {
    let method = match sort {
        "modifier array" => "modifier",
        "component" | "content" | "effect" | "kind" | "modifier" | "relation" | "resource"
        | "system" => sort,
        _ => return String::new(),
    };
    format!("; add it with `SimBuilder::{method}`")
}

impl BuildError {
    pub(crate) fn unless_unique<'a>(
        sort: &'static str,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), Self> {
        let mut seen = HashSet::new();
        let repeated = names.into_iter().find(|name| !seen.insert(*name));
        repeated.map_or(Ok(()), |name| Err(Self::Duplicate { sort, name: name.into() }))
    }

    pub(crate) fn unless_within(what: &str, count: usize, limit: usize) -> Result<(), Self> {
        if count <= limit { Ok(()) } else { Err(Self::TooMany { what: what.into(), count, limit }) }
    }

    pub(crate) fn unless_storable(name: &str, shape: Shape) -> Result<(), Self> {
        let problem =
            "holds an `Option` of an `Option`, which saves cannot tell from `None`; use an enum";
        if shape.is_ambiguous { Err(Self::Invalid(format!("`{name}` {problem}"))) } else { Ok(()) }
    }

    pub(crate) fn unregistered(user: &str, sort: &'static str, name: &str) -> Self {
        Self::Unregistered { user: user.into(), sort, name: name.into() }
    }
}

type AddExtra = Arc<dyn Fn(&mut hecs::EntityBuilder) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct KindInfo {
    pub name: &'static str,
    pub index: usize,
    pub type_id: TypeId,
    /// The names of the scenario's entities, in order of their public ids. Short ones need no allocation.
    pub public_names: Arc<[EcoString]>,
    /// The key of scenario entity zero; the others follow it.
    first_key: Key,
    /// The level at which every faction knows every entity of the kind.
    pub floor: Level,
    /// Scenario entity `n` stands for faction `n`, which owns it.
    pub stands_for_factions: bool,
    pub components: Vec<usize>,
    /// The components that can leave the server. Rows of a view have them in this order.
    pub shown: Vec<usize>,
    pub owner_component: Option<usize>,
    /// A bit for each level that shows more of some remembered component.
    pub memory_thresholds: u8,
    pub identify: fn(&mut hecs::EntityBuilder, Key, Slot),
    /// Functions that add what entities of the kind carry besides components, such as a modifier array.
    pub extra_components: Vec<AddExtra>,
    /// For what its entities carry in hecs besides components.
    pub copiers: Vec<Copier>,
}

impl KindInfo {
    pub fn of<K: Kind>() -> Self {
        Self {
            name: K::NAME,
            index: 0,
            type_id: TypeId::of::<K>(),
            public_names: Arc::default(),
            first_key: Key::public(K::NAME, 0),
            floor: Level::UNKNOWN,
            stands_for_factions: false,
            components: Vec::new(),
            shown: Vec::new(),
            owner_component: None,
            memory_thresholds: 0,
            identify: Identity::<K>::add_to,
            extra_components: Vec::new(),
            copiers: vec![Copier::of::<Identity<K>>()],
        }
    }

    #[inline]
    pub fn public_count(&self) -> u32 {
        self.public_names.len() as u32
    }

    #[inline]
    pub fn public_key(&self, index: u32) -> Option<Key> {
        (index < self.public_count()).then_some(Key(self.first_key.0 | u64::from(index)))
    }

    pub fn handle_name(&self, handle: u32) -> String {
        self.public_names.get(handle as usize).map_or_else(|| handle.to_string(), String::from)
    }

    pub fn key_name(&self, key: Key) -> String {
        key.public_index()
            .map_or_else(|| format!("{:016x}", key.0), |index| self.handle_name(index))
    }
}

#[derive(Clone)]
pub(crate) struct ComponentInfo {
    pub name: &'static str,
    pub index: usize,
    pub kind: usize,
    /// The component's index in its kind's `shown`.
    pub shown_index: Option<usize>,
    pub fog: Fog,
    pub shape: Shape,
    pub new_column: fn() -> Box<dyn AnyColumn>,
    pub copier: Copier,
    pub new_seen_column: fn() -> Box<dyn AnySeenColumn>,
    pub shown_owner: fn(Source<'_>, &Self) -> Option<Faction>,
    /// The level from which its `#[owner]` field is shown; unknown if it never is.
    pub owner_level: Level,
    /// Whether something reads its old values even without an undo log.
    pub is_followed: bool,
    pub type_id: TypeId,
    kind_name: &'static str,
    has_owner: bool,
}

impl ComponentInfo {
    pub fn of<T: Component>() -> Self {
        Self {
            name: T::NAME,
            index: 0,
            kind: 0,
            shown_index: None,
            fog: T::FOG,
            shape: T::SHAPE,
            new_column: || Column::<T>::boxed(),
            copier: Copier::of::<T>(),
            // Chosen in a constant, so that no seen column is compiled for a server-only component.
            new_seen_column: const {
                if T::FOG.is_shown() {
                    || Box::new(SeenColumn::<T>::default())
                } else {
                    || unreachable!("only a shown component has a seen column")
                }
            },
            shown_owner: |source, info| (T::OWNER?.in_view)(&source.get::<T>(info)?),
            owner_level: T::OWNER.map_or(Level::UNKNOWN, |owner| T::FIELDS[owner.place].1),
            is_followed: T::FOG.remember,
            type_id: TypeId::of::<T>(),
            kind_name: <T::Kind as Kind>::NAME,
            has_owner: T::OWNER.is_some(),
        }
    }

    /// Moves the component to another kind than its type names.
    pub fn on_kind(self, kind: &KindInfo) -> Self {
        Self { kind_name: kind.name, ..self }
    }
}

#[derive(Clone)]
pub(crate) struct RelationInfo {
    pub type_id: TypeId,
    pub new_index: fn(&Schema) -> Box<dyn AnyRelationIndex>,
    pub name: &'static str,
    via: (TypeId, &'static str),
    /// The index of the component that holds the references, once the schema is sealed.
    pub via_index: usize,
}

impl RelationInfo {
    pub fn of<L: Relation>() -> Self {
        Self {
            type_id: TypeId::of::<L>(),
            new_index: |schema| Box::new(RelationIndex::<L>::new(schema)),
            name: type_name::<L>(),
            via: (TypeId::of::<L::Via>(), type_name::<L::Via>()),
            via_index: 0,
        }
    }
}

/// A kind, by its type or by its index in the schema.
#[derive(Clone, Copy)]
pub enum KindId {
    /// By its type.
    Type(TypeId),
    /// By its index.
    Index(usize),
}

/// What a game consists of, and a copy of the match's public status. It holds nothing secret.
#[derive(Clone, Default)]
pub struct Schema {
    pub(crate) kinds: Vec<KindInfo>,
    pub(crate) components: Vec<ComponentInfo>,
    pub(crate) relations: Vec<RelationInfo>,
    pub(crate) factions: Vec<String>,
    pub(crate) levels: Vec<String>,
    pub(crate) calendar: Calendar,
    pub(crate) status: StatusCache,
    pub(crate) content: FastMap<TypeId, Arc<dyn Any + Send + Sync>>,
    kind_indexes: FastMap<TypeId, usize>,
    component_indexes: FastMap<TypeId, usize>,
}

impl Schema {
    /// A row's changed components are marked in one word.
    const SHOWN_LIMIT: usize = u64::BITS as usize;

    /// The kind's entry, made on first mention. Only for use before [`Self::seal`].
    pub(crate) fn declare_kind<K: Kind>(&mut self) -> &mut KindInfo {
        self.declare_erased_kind(TypeId::of::<K>(), KindInfo::of::<K>)
    }

    fn declare_erased_kind(&mut self, type_id: TypeId, new: fn() -> KindInfo) -> &mut KindInfo {
        let known = self.kinds.iter().position(|kind| kind.type_id == type_id);
        let index = known.unwrap_or_else(|| {
            self.kinds.push(new());
            self.kinds.len() - 1
        });
        &mut self.kinds[index]
    }

    /// Checks what was declared, and numbers it by name so that the order of registration does not matter.
    pub(crate) fn seal(&mut self) -> Result<(), BuildError> {
        BuildError::unless_within("factions", self.factions.len(), Faction::LIMIT)?;
        BuildError::unless_within("knowledge levels", self.levels.len(), Level::LIMIT)?;
        if self.levels.len() < 2 {
            let problem = "a game needs two knowledge levels at least; the last is the owner's";
            return Err(BuildError::Invalid(problem.into()));
        }
        BuildError::unless_unique("faction", self.factions.iter().map(String::as_str))?;
        BuildError::unless_unique("kind", self.kinds.iter().map(|kind| kind.name))?;
        self.status.scenario_factions = self.factions.len();
        self.kinds.shared_sort_by_key(|kind| kind.name);
        self.components.shared_sort_by_key(|component| (component.kind_name, component.name));
        for (index, kind) in self.kinds.iter_mut().enumerate() {
            kind.index = index;
            self.kind_indexes.insert(kind.type_id, index);
            if kind.stands_for_factions {
                kind.public_names = self.factions.iter().map(|it| it.as_str().into()).collect();
            }
        }
        (0..self.components.len()).try_for_each(|index| self.attach_component(index))?;
        self.kinds.iter().try_for_each(|kind| self.check_kind(kind))?;
        for RelationInfo { name, via, via_index, .. } in &mut self.relations {
            let found = self.component_indexes.get(&via.0);
            *via_index =
                *found.ok_or_else(|| BuildError::unregistered(name, "component", via.1))?;
            self.components[*via_index].is_followed = true;
        }
        Ok(())
    }

    fn attach_component(&mut self, index: usize) -> Result<(), BuildError> {
        let top = self.top_level();
        let component = &mut self.components[index];
        component.index = index;
        component.kind = self.kinds.partition_point(|kind| kind.name < component.kind_name);
        self.component_indexes.insert(component.type_id, index);
        let (kind, name, fog) =
            (&mut self.kinds[component.kind], component.name, &mut component.fog);
        kind.components.push(index);
        if component.has_owner
            && (kind.owner_component.replace(index).is_some() || kind.stands_for_factions)
        {
            return Err(BuildError::Invalid(format!(
                "`{name}` gives `{}` a second owner",
                kind.name
            )));
        }
        if fog.thresholds & !Level::UNKNOWN.steps_to(top) != 0 {
            let problem = format!("`{name}` names a level above the game's last, {}", top.0);
            return Err(BuildError::Invalid(problem));
        }
        BuildError::unless_storable(name, component.shape)?;
        if fog.is_shown() {
            component.shown_index = Some(kind.shown.len());
            kind.shown.push(index);
        }
        if fog.remember {
            let by_entry = if component.shape.has_levels { fog.level.steps_to(top) } else { 0 };
            kind.memory_thresholds |= fog.thresholds | by_entry;
        }
        Ok(())
    }

    fn check_kind(&self, kind: &KindInfo) -> Result<(), BuildError> {
        let names = kind.components.iter().map(|&index| self.components[index].name);
        // Dumps list these two beside the components.
        BuildError::unless_unique("component", names.chain(["knowledge", "memory"]))?;
        BuildError::unless_unique(
            "scenario name",
            kind.public_names.iter().map(EcoString::as_str),
        )?;
        let what = format!("components of `{}` that leave the server", kind.name);
        BuildError::unless_within(&what, kind.shown.len(), Self::SHOWN_LIMIT)?;
        if kind.floor >= self.top_level() {
            let problem = format!("`{}` cannot be known to all at the owner's level", kind.name);
            return Err(BuildError::Invalid(problem));
        }
        Ok(())
    }

    /// The level of an entity's owner.
    #[inline]
    pub(crate) fn top_level(&self) -> Level {
        Level(self.levels.len() as u8)
    }

    /// The highest level of a faction that does not own the entity.
    #[inline]
    pub(crate) fn highest_grant(&self) -> Level {
        Level(self.top_level().0 - 1)
    }

    pub(crate) fn level_name(&self, level: Level) -> &str {
        level
            .0
            .checked_sub(1)
            .and_then(|index| self.levels.get(index as usize))
            .map_or("unknown", |name| name)
    }

    /// The level with this name; unknown for `never`.
    pub(crate) fn level_named(&self, name: &str) -> Option<Level> {
        let names = std::iter::once("never").chain(self.levels.iter().map(String::as_str));
        (0..).map(Level).zip(names).find(|it| it.1.eq_ignore_ascii_case(name)).map(|it| it.0)
    }

    pub(crate) fn faction_name(&self, faction: Faction) -> &str {
        self.factions.get(faction.index()).map_or("?", |name| name)
    }

    pub(crate) fn all_factions(&self) -> impl ExactSizeIterator<Item = Faction> + use<> {
        (0..self.factions.len() as u16).map(Faction::new)
    }

    /// The factions that the game has named, without those that its rules have created.
    pub(crate) fn scenario_factions(&self) -> &[String] {
        &self.factions[..self.status.scenario_factions]
    }

    /// The names of a kind's public entities, without those of factions that the rules have created.
    pub(crate) fn scenario_names<'k>(&self, kind: &'k KindInfo) -> &'k [EcoString] {
        let count =
            if kind.stands_for_factions { self.status.scenario_factions } else { usize::MAX };
        &kind.public_names[..count.min(kind.public_names.len())]
    }

    #[inline]
    pub(crate) fn index_of(&self, kind: KindId) -> Option<usize> {
        match kind {
            KindId::Type(type_id) => self.kind_index(type_id),
            KindId::Index(index) => (index < self.kinds.len()).then_some(index),
        }
    }

    pub(crate) fn faction_kind(&self) -> Option<&KindInfo> {
        self.kinds.iter().find(|kind| kind.stands_for_factions)
    }

    #[inline]
    pub(crate) fn kind_index(&self, type_id: TypeId) -> Option<usize> {
        self.kind_indexes.get(&type_id).copied()
    }

    #[inline]
    pub(crate) fn component_index(&self, type_id: TypeId) -> Option<usize> {
        self.component_indexes.get(&type_id).copied()
    }

    #[inline]
    pub(crate) fn find_kind<K: Kind>(&self) -> Option<&KindInfo> {
        Some(&self.kinds[self.kind_index(TypeId::of::<K>())?])
    }

    #[inline]
    #[track_caller]
    pub(crate) fn kind<K: Kind>(&self) -> &KindInfo {
        registered::<K, _>(self.find_kind::<K>(), "kind")
    }

    #[inline]
    #[track_caller]
    pub(crate) fn component<T: Component>(&self) -> &ComponentInfo {
        &self.components[registered::<T, _>(self.component_index(TypeId::of::<T>()), "component")]
    }

    #[inline]
    #[track_caller]
    pub(crate) fn content<T: Any>(&self) -> &T {
        registered::<T, _>(self.find_content(), "content")
    }

    #[inline]
    pub(crate) fn find_content<T: Any>(&self) -> Option<&T> {
        self.content.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub(crate) fn set_content<T: Any + Send + Sync>(&mut self, content: T) {
        self.set_erased_content(TypeId::of::<T>(), Arc::new(content));
    }

    fn set_erased_content(&mut self, type_id: TypeId, content: Arc<dyn Any + Send + Sync>) {
        self.content.insert(type_id, content);
    }

    /// Writes all that two builds must agree on to read each other's messages.
    pub(crate) fn describe(&self, out: &mut BitWriter) {
        self.scenario_factions().to_vec().write(Span::ANY, out);
        for setting in self.content::<Settings>().iter() {
            (setting.key.to_owned(), setting.allowed.to_owned()).write(Span::ANY, out);
        }
        self.levels.write(Span::ANY, out);
        for kind in &self.kinds {
            out.bytes(kind.name.as_bytes());
            (self.scenario_names(kind).len() as u32, kind.floor.0).write(Span::ANY, out);
            for component in kind.shown.iter().map(|&index| &self.components[index]) {
                out.bytes(component.name.as_bytes());
                (component.shape.layout, component.fog.thresholds).write(Span::ANY, out);
            }
        }
    }
}

/// Unwraps a look-up of the type `T`, or panics with the builder method that registers it. Using an
/// unregistered type is a bug in the game, not bad input.
#[inline]
#[track_caller]
pub(crate) fn registered<T, Found>(found: Option<Found>, method: &str) -> Found {
    #[cold]
    #[track_caller]
    fn fail(name: &str, method: &str) -> ! {
        panic!("`{name}` is not registered; add it with `SimBuilder::{method}`")
    }
    let Some(found) = found else { fail(type_name::<T>(), method) };
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(crate::Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    #[component(crate::Global)]
    #[know(public)]
    struct Shown;

    #[test]
    fn a_kind_shows_only_so_many_components() {
        let seal = |count: usize| {
            let named = |it: usize| ComponentInfo {
                name: it.to_string().leak(),
                ..ComponentInfo::of::<Shown>()
            };
            let (levels, components) = (vec![String::new(); 2], (0..count).map(named).collect());
            let mut schema = Schema { levels, components, ..Schema::default() };
            schema.declare_kind::<crate::Global>();
            schema.seal().map_err(|error| error.to_string())
        };
        assert_eq!(seal(64), Ok(()));
        assert!(seal(65).unwrap_err().contains("the limit is 64"));
    }
}
