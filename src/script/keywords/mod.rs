//! How a game binds words of the script language to Rust.

mod argument;
mod by_id;
mod families;
mod property;

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use ecow::EcoString;

pub(super) use argument::{ABSENT, KindName, MAX_ARGUMENTS, Parameter, Sort};
pub use argument::{Argument, Word};
pub use by_id::ById;
pub use families::Switches;
pub(super) use families::{Delay, Family, Hook, OnAction, Schedule, TriggeredFolder};
use property::{Computed, Named, Plain};
pub(super) use property::{Location, Read};

use super::lexicon::Role;
use super::state::Stores;
use super::{Name, Reader};
use crate::ecs::{Component, FieldOf, Id, Kind, Level, PublicId};
use crate::modifiers::{Definition, Modifier, Operation};
use crate::systems::World;

type Raws = [i64; MAX_ARGUMENTS];
pub(super) type NativeTest = Arc<dyn Fn(&Reader<'_>, u32, Raws) -> Option<bool> + Send + Sync>;
/// It is given one entity, or all that an iterator has chosen.
pub(super) type NativeEffect = Arc<dyn Fn(&mut World, &[u32], Raws) + Send + Sync>;

/// An effect that is applied to one entity at a time.
fn one_by_one(apply: impl Fn(&mut World, u32, Raws) + Send + Sync + 'static) -> NativeEffect {
    Arc::new(move |world, indexes, raws| {
        for &index in indexes {
            apply(world, index, raws);
            world.refresh_shadows();
        }
    })
}

pub(super) type NativeList =
    Arc<dyn Fn(&Reader<'_>, u32, &mut Vec<u32>) -> Option<()> + Send + Sync>;
pub(super) type NativeText = Arc<dyn Fn(&Reader<'_>, u32) -> Option<String> + Send + Sync>;

pub(super) enum Native {
    Value(Sort<KindName>, Arc<dyn Read>),
    /// Some names, and what makes a property of them once they are interned.
    Named(Vec<String>, Box<dyn Fn(Vec<Name>) -> Arc<dyn Read> + Send + Sync>),
    Identity,
    Test(Vec<Parameter<KindName>>, NativeTest),
    Effect(Vec<Parameter<KindName>>, NativeEffect),
    List(KindName, NativeList),
    /// Each group's name and members.
    Groups(Vec<(EcoString, Arc<[u32]>)>),
}

/// A keyword that has just been added to [`Keywords`]. Its methods configure the keyword.
pub struct Keyword {
    pub(super) names: Vec<String>,
    pub(super) about: String,
    pub(super) kind: KindName,
    pub(super) native: Native,
    pub(super) keys: Vec<String>,
    pub(super) texts: Vec<String>,
    pub(super) like: Option<String>,
    pub(super) only_in: Option<Role>,
    pub(super) spawns: Option<TypeId>,
}

impl Keyword {
    /// Describes the keyword in a sentence, for the keyword reference.
    pub fn about(&mut self, sentence: &str) -> &mut Self {
        self.about = sentence.into();
        self
    }

    /// Gives the keyword another name.
    pub fn also(&mut self, name: &str) -> &mut Self {
        self.names.push(name.into());
        self
    }

    /// Lets scripts write a block, with these keys for its arguments in order. A word alone still
    /// stands for the first.
    pub fn keys<const N: usize>(&mut self, keys: [&str; N]) -> &mut Self {
        self.keys = keys.map(String::from).into();
        self
    }

    /// Allows keys in its block that hold only text or pictures. Any other key is a keyword that
    /// the game lacks.
    pub fn texts<const N: usize>(&mut self, keys: [&str; N]) -> &mut Self {
        self.texts = keys.map(String::from).into();
        self
    }

    /// Lets a scope stand for its number or name, as in `change_religion = ROOT`: the scope's
    /// value of this other keyword is taken.
    pub fn like(&mut self, keyword: &str) -> &mut Self {
        self.like = Some(keyword.into());
        self
    }

    /// Makes an effect one that only [history](crate::SimBuilder::history) can use.
    pub fn only_in_history(&mut self) -> &mut Self {
        self.only_in = Some(Role::History);
        self
    }

    /// Gives a list only the iterators `any_` and `all_`.
    pub fn only_in_triggers(&mut self) -> &mut Self {
        self.only_in = Some(Role::Trigger);
        self
    }

    /// Gives a list only the iterators `every_` and `random_`.
    pub fn only_in_effects(&mut self) -> &mut Self {
        self.only_in = Some(Role::Effect);
        self
    }

    /// Says that an effect spawns entities of a kind. A script that uses it is stopped once there are 100,000.
    pub fn spawns<K: Kind>(&mut self) -> &mut Self {
        self.spawns = Some(TypeId::of::<K>());
        self
    }
}

/// Where a [list](Keywords::list) puts its members. Order and repeats do not matter.
pub struct Members<'a, K> {
    indexes: &'a mut Vec<u32>,
    reader: &'a Reader<'a>,
    kind: PhantomData<fn(K)>,
}

impl<K: Kind> Members<'_, K> {
    /// Adds a member.
    #[inline]
    pub fn push(&mut self, member: impl Into<Id<K>>) {
        let key = member.into().0;
        self.indexes.extend(
            key.public_index()
                .or_else(|| self.reader.index_of(self.reader.schema.kind::<K>().index, key)),
        );
    }
}

impl<K: Kind, I: Into<Id<K>>> Extend<I> for Members<'_, K> {
    fn extend<All: IntoIterator<Item = I>>(&mut self, members: All) {
        members.into_iter().for_each(|member| self.push(member));
    }
}

/// A kind that scripts can be about.
pub(crate) struct ScopeKind {
    pub(super) name: String,
    pub(super) kind: KindName,
    pub(super) stores: Stores,
    /// The level at which its flags and variables are known. `None` means that only the owner knows them.
    pub(super) level: Option<Level>,
}

/// A game's simulated keywords, from [`SimBuilder::keywords`](crate::SimBuilder::keywords).
///
/// A keyword belongs to the kind of its closure's id. For a kind that is spawned, add it through [`by_id`](Self::by_id).
/// Scripts may also use one for a faction's
/// entity on anything that the faction owns, and one for [`Global`](crate::Global) anywhere. One
/// name may be bound for several kinds, and both as a trigger and as an effect.
///
/// A function that reads must depend on nothing but its arguments, since its answers are kept until what it read
/// through its [`Reader`] changes.
///
/// ```
/// use fogline::script::{Keywords, Reader, Truth};
/// use fogline::{Component, Decimal, Kind, PublicId, Sim, field};
///
/// #[derive(Kind)]
/// struct Town;
///
/// #[derive(Component, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Town)]
/// struct Granary { grain: Decimal }
///
/// fn keywords(words: &mut Keywords) {
///     words.field("grain", field!(Granary.grain)).about("The sacks in store.");
///     words.effect("add_grain", |world, town: PublicId<Town>, sacks: Decimal| {
///         world.get_mut::<Granary>(town).into_iter().for_each(|it| it.grain += sacks);
///     });
/// }
///
/// let ur = PublicId::<Town>::new(0);
/// let mut sim = Sim::builder()
///     .scenario_entities::<Town>(["Ur"])
///     .component::<Granary>()
///     .set_up(move |world| _ = world.insert(ur, Granary::default()))
///     .script_scope::<Town>("town")
///     .keywords(keywords)
///     .build()?;
/// sim.run_effect(ur, "add_grain = 5  if = { limit = { grain > 4 } set_town_flag = fed }")?;
/// let is_fed = sim.condition("has_town_flag = fed")?;
/// assert_eq!(is_fed.test(&Reader::from(sim.world()), ur), Truth::Yes);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Keywords {
    pub(super) scopes: Vec<ScopeKind>,
    pub(super) natives: Vec<Keyword>,
    pub(super) in_play: Vec<(KindName, String)>,
    pub(super) modifier_keys: Vec<(String, Definition, Operation)>,
    pub(super) on_actions: Vec<OnAction>,
    pub(super) families: Vec<Family>,
    pub(super) triggered_folders: Vec<TriggeredFolder>,
    pub(super) hooks: Vec<Hook>,
    /// Hooks for every template that has a modifier, which each names in place of a template.
    pub(super) modifier_hooks: Vec<Hook>,
    pub(super) texts: Vec<(String, KindName, NativeText)>,
    /// The kinds whose spawned entities are scopes too.
    pub(super) with_spawned: Vec<KindName>,
    /// The keywords whose functions take a `PublicId`, which a spawned entity lacks.
    pub(super) by_public_id: Vec<(KindName, String)>,
}

impl Keywords {
    fn add<K: Kind>(&mut self, name: &str, native: Native) -> &mut Keyword {
        self.natives.push_mut(Keyword {
            names: vec![name.into()],
            about: String::new(),
            kind: KindName::of::<K>(),
            native,
            keys: Vec::new(),
            texts: Vec::new(),
            like: None,
            only_in: None,
            spawns: None,
        })
    }

    /// Adds a trigger that compares a field with the script's value. This is the quickest sort to poll.
    ///
    /// A number holds if it is at least the value, and takes the other comparisons too. The value
    /// may be a scope, to compare with. A field that names an entity is also a scope.
    pub fn field<F: FieldOf<Value: Word>>(&mut self, name: &str, field: F) -> &mut Keyword {
        let native = Native::Value(F::Value::sort(), Arc::new(Plain(field)));
        self.add::<<F::Component as Component>::Kind>(name, native)
    }

    /// Adds a trigger for a field that holds an index into `names`, such as a terrain. Scripts write the name, and
    /// it is as quick to poll as a [`field`](Self::field).
    pub fn named_field<F: FieldOf<Value: Copy + Into<u32>>>(
        &mut self,
        name: &str,
        field: F,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> &mut Keyword {
        let texts = names.into_iter().map(Into::into).collect();
        let native = Native::Named(texts, Box::new(move |names| Arc::new(Named(field, names))));
        self.add::<<F::Component as Component>::Kind>(name, native)
    }

    /// Adds a trigger that compares a computed value, in the way that [`field`](Self::field) compares a
    /// field.
    pub fn value<K: Kind, W: Word>(
        &mut self,
        name: &str,
        read: impl Fn(&Reader<'_>, PublicId<K>) -> Option<W> + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.note_public_id::<K>(name);
        self.add_value::<K, W>(name, move |reader, index| read(reader, PublicId::new(index)))
    }

    fn note_public_id<K: Kind>(&mut self, name: &str) {
        self.by_public_id.push((KindName::of::<K>(), name.into()));
    }

    fn add_value<K: Kind, W: Word>(
        &mut self,
        name: &str,
        read: impl Fn(&Reader<'_>, u32) -> Option<W> + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.add::<K>(name, Native::Value(W::sort(), Arc::new(Computed(read))))
    }

    /// Adds a trigger that holds only for the entity that it names, as `tag` does. Polls go straight to that
    /// entity.
    pub fn identity<K: Kind>(&mut self, name: &str) -> &mut Keyword {
        self.add::<K>(name, Native::Identity)
    }

    /// Adds a trigger that passes the script's arguments to `test`.
    pub fn test<K: Kind, A: Argument>(
        &mut self,
        name: &str,
        test: impl Fn(&Reader<'_>, PublicId<K>, A) -> Option<bool> + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.note_public_id::<K>(name);
        let test: NativeTest = Arc::new(move |reader, index, raws| {
            test(reader, PublicId::new(index), A::from_raws(raws))
        });
        self.add::<K>(name, Native::Test(A::parameters(), test))
    }

    /// Adds an effect. If a scope among its arguments is nobody, `apply` is not called.
    pub fn effect<K: Kind, A: Argument>(
        &mut self,
        name: &str,
        apply: impl Fn(&mut World, PublicId<K>, A) + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.note_public_id::<K>(name);
        let apply = one_by_one(move |world, index, raws| {
            apply(world, PublicId::new(index), A::from_raws(raws));
        });
        self.add::<K>(name, Native::Effect(A::parameters(), apply))
    }

    /// Adds an effect that is quicker to apply to many entities together. An iterator whose only statement it is may pass
    /// all its members in one call. The result must be that of a call for each.
    pub fn effect_on_many<K: Kind, A: Argument>(
        &mut self,
        name: &str,
        apply: impl Fn(&mut World, &mut dyn Iterator<Item = PublicId<K>>, A) + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.note_public_id::<K>(name);
        let apply: NativeEffect = Arc::new(move |world, indexes, raws| {
            apply(world, &mut indexes.iter().map(|&it| PublicId::new(it)), A::from_raws(raws));
            world.refresh_shadows();
        });
        self.add::<K>(name, Native::Effect(A::parameters(), apply))
    }

    /// Adds the iterators `any_NAME`, `all_NAME`, `every_NAME` and `random_NAME`. On a view, `fill` adds the
    /// entities that are known to be members, and returns `None` if there may be others.
    pub fn list<K: Kind, Of: Kind>(
        &mut self,
        name: &str,
        fill: impl Fn(&Reader<'_>, PublicId<K>, &mut Members<'_, Of>) -> Option<()>
        + Send
        + Sync
        + 'static,
    ) -> &mut Keyword {
        self.note_public_id::<K>(name);
        let fill: NativeList = Arc::new(move |reader, index, indexes| {
            fill(reader, PublicId::new(index), &mut Members { indexes, reader, kind: PhantomData })
        });
        self.add::<K>(name, Native::List(KindName::of::<Of>(), fill))
    }

    /// Adds fixed groups of entities, such as areas. `NAME = GROUP` tests for a member, `GROUP = { … }` is a
    /// scope over the group's members, and `NAME = { … }` is a scope over the current entity's own group.
    pub fn groups<K: Kind, Group: IntoIterator<Item = PublicId<K>>>(
        &mut self,
        name: &str,
        groups: impl IntoIterator<Item = (impl Into<String>, Group)>,
    ) -> &mut Keyword {
        let groups = groups.into_iter().map(|(name, members)| {
            (name.into().into(), members.into_iter().map(|member| member.0).collect())
        });
        self.add::<K>(name, Native::Groups(groups.collect()))
    }

    /// Adds a command for texts, such as `GetName` in `[Root.GetName]`. `None` means that the reader does not know.
    pub fn text<K: Kind>(
        &mut self,
        command: &str,
        write: impl Fn(&Reader<'_>, Id<K>) -> Option<String> + Send + Sync + 'static,
    ) {
        let write = move |reader: &Reader<'_>, index| write(reader, by_id::id_for(reader, index));
        self.texts.push((command.into(), KindName::of::<K>(), Arc::new(write)));
    }

    /// Names the yes-or-no keyword that says which entities of a kind are in play. Only those
    /// have events, decisions and pulses, and are met by iterators over the whole kind.
    pub fn in_play<K: Kind>(&mut self, keyword: &str) {
        self.in_play.push((KindName::of::<K>(), keyword.into()));
    }

    /// Lets effect templates act on a modifier by another key. Its own name always adds to it.
    pub fn modifier<K>(&mut self, key: &str, modifier: Modifier<K>, operation: Operation) {
        self.modifier_keys.push((key.into(), modifier.definition, operation));
    }

    pub(crate) fn add_scope<K: Kind>(&mut self, name: &str, level: Option<Level>) {
        let kind = KindName::of::<K>();
        self.scopes.retain(|scope| scope.kind != kind);
        self.scopes.push(ScopeKind { name: name.into(), kind, stores: Stores::of::<K>(), level });
    }
}
