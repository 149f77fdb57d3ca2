//! The lexicon: the symbol table of every word that scripts may use. The compiler looks words up here, and
//! the evaluators index its lists.

mod definitions;
mod derived;
mod language;
mod look_up;
mod natives;
mod rules;
mod stored;
mod vocabulary;

use std::sync::{Arc, OnceLock};

use ecow::EcoString;
use foldhash::HashMap;

pub(super) use language::Construct;
pub(super) use rules::Rule;
pub(super) use stored::{Shape, Slot, StoredUse, Table, Verb, Via};
pub(super) use vocabulary::{VOCABULARY, paths_named_in};

use super::bytecode::{KeywordId, ListId, PropertyId, TableId};
use super::keywords::{
    Location, NativeEffect, NativeList, NativeTest, NativeText, Parameter, Read, Sort,
};
use super::state::{Name, Stores, Subject, TargetStore};
use super::{Block, Entry};
use crate::ecs::{Faction, FastMap, Level, Schema};
use crate::modifiers::{Definition, Operation};

/// How a keyword is implemented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Simulated,
    Stored,
    Cosmetic,
    /// Part of the language, and so no keyword of the game's.
    Language,
    /// A mod's scripted trigger or effect.
    Scripted,
}

/// Whether a word is used in a condition, in an effect, or in history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Trigger,
    Effect,
    History,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quantifier {
    Any,
    All,
    Every,
    Random,
}

/// Which argument each part of a keyword's value is.
#[derive(Clone, Default)]
pub(super) struct Signature {
    /// `Some` if the value may be a single word. Inside is the argument that the word gives, or `None` if it
    /// is `yes`.
    pub word: Option<Option<u8>>,
    /// The keys of its block. One without an argument holds only text.
    pub keys: Vec<(Box<str>, Option<u8>)>,
    /// The keyword whose value a scope stands for.
    pub like: Option<Box<str>>,
}

#[derive(Clone)]
pub(super) enum Meaning {
    Language(Construct),
    Value(PropertyId),
    /// A keyword bound in Rust, by its index among the lexicon's tests or effects.
    Native(u32, Arc<Signature>),
    Stored(Arc<StoredUse>),
    /// Gives, ends or tests for an effect from this source.
    Effects(Verb, Arc<str>, Arc<Signature>),
    Macro(u32),
    /// An iterator over a list, optionally with a macro that members must pass.
    Iterator(Quantifier, ListId, Option<u32>),
    /// Counts members, or adds up their values of a keyword.
    Tally(ListId, Option<u32>, Option<KeywordId>),
    /// Tests for membership of a group. With a block, it is a scope over the entity's own group.
    Grouping(ListId),
    Fire,
    Cosmetic,
}

#[derive(Clone)]
pub(super) struct Binding {
    /// The kind that the binding applies to, or `None` for any kind.
    pub kind: Option<u8>,
    pub meaning: Meaning,
    pub class: Class,
    /// How its value is written, and what it does, for the reference.
    pub form: Arc<str>,
    pub about: Arc<str>,
}

#[derive(Default)]
pub(super) struct Word {
    pub name: Box<str>,
    /// The word's bindings for each role, in the order in which they are tried.
    bindings: [Vec<Binding>; 3],
    /// By kind, the property that gives the word's value.
    pub properties: Vec<Option<PropertyId>>,
    pub specials: Vec<Special>,
}

/// A value that a keyword never takes as a name, such as `random`.
pub(super) struct Special {
    pub value: Box<str>,
    /// What the keyword means with it, if the game has that meaning.
    pub binding: Option<(Role, Binding)>,
}

impl Word {
    /// Whether it means anything in this role, if only for some values.
    pub fn is_bound(&self, role: Role) -> bool {
        !self.bindings(role).is_empty()
            || self.specials.iter().flat_map(|it| &it.binding).any(|it| it.0 == role)
    }

    pub fn bindings(&self, role: Role) -> &[Binding] {
        &self.bindings[role as usize]
    }
}

/// A value that each entity of a kind has.
pub(super) struct Property {
    pub kind: u8,
    pub sort: Sort<u8>,
    pub source: PropertySource,
}

impl Property {
    /// Whether the property can be read without running native code for each entity.
    #[inline]
    pub fn is_cheap(&self) -> bool {
        matches!(
            self.source,
            PropertySource::Field(..) | PropertySource::Identity | PropertySource::Fixed(_)
        )
    }
}

pub(super) enum PropertySource {
    Field(Arc<dyn Read>, Location),
    Computed(Arc<dyn Read>, Location),
    Identity,
    Stored(TableId),
    /// How many facts of a table an entity has, or as yes or no, whether it has any.
    Facts(TableId),
    /// The sum of an entity's numbers in a table.
    Total(TableId),
    /// The name under which an entity has its highest number in a table.
    Highest(TableId),
    /// A property of the entity that a link leads to, and the raw value where it leads nowhere.
    Via(KeywordId, PropertyId, i64),
    /// How many members a list has, or as yes or no, whether it has any.
    Members(ListId),
    /// The first member of a list.
    First(ListId),
    /// A constant name for each entity.
    Fixed(Box<[Name]>),
    /// The class of the name that another property gives, such as a culture's group.
    Class(PropertyId, Arc<FastMap<u64, Name>>),
}

pub(super) struct List {
    /// The kind that the list starts from, or `None` if the list is the same in every scope.
    pub from: Option<u8>,
    pub of: u8,
    pub source: ListSource,
}

pub(super) enum ListSource {
    Native(NativeList),
    /// Every entity that is in play.
    Everyone,
    /// A fixed group, in ascending order.
    Group(Arc<[u32]>),
    /// The entity's own group, which the property names.
    SameGroup(PropertyId, Box<FastMap<u64, ListId>>),
    /// The entities that an entity's facts are about.
    Partners(TableId),
    /// The entities that have a fact about an entity.
    Holders(TableId),
    /// What the entity's faction owns.
    Owned,
    /// The members of the first list, for an entity and for each member of the second.
    Pooled(ListId, ListId),
}

pub(super) struct NativeCall<F> {
    pub kind: u8,
    pub parameters: Vec<Parameter<u8>>,
    pub call: F,
    /// The kind of entity that an effect may spawn.
    pub spawns: Option<usize>,
}

/// A scripted trigger or effect, or a keyword that a vocabulary file defines as one.
#[derive(Clone)]
pub(super) struct Macro {
    pub name: Box<str>,
    pub body: Box<str>,
    pub file: Arc<str>,
    /// Where its body begins.
    pub position: (u32, u32),
    /// For a declared keyword, the text-only keys that it takes besides its parameters. `None` allows any
    /// key.
    pub texts: Option<Vec<Box<str>>>,
    pub look_up: Option<Arc<look_up::LookUp>>,
    /// Whether its value may be one word, which is then `$value$`.
    pub takes_word: bool,
    /// The parameters that a call may give, found on first use.
    pub keys: OnceLock<Vec<String>>,
}

impl Macro {
    pub fn new(name: &str, entry: Entry<'_>, body: Block<'_>) -> Self {
        Self {
            name: name.into(),
            body: body.source().into(),
            file: entry.document().file().into(),
            position: entry.document().position(body.span().start),
            texts: None,
            look_up: None,
            takes_word: body.source().contains("$value$"),
            keys: OnceLock::new(),
        }
    }

    /// Whether it passes a call's operator on, as `$op$`.
    pub fn takes_operator(&self) -> bool {
        self.texts.is_some() && self.body.contains("$op$")
    }
}

/// A kind that scripts can be about.
pub(super) struct Scope {
    pub name: Box<str>,
    pub kind: u8,
    pub scenario_count: u32,
    /// Whether its spawned entities are scopes too.
    pub has_spawned: bool,
    pub has_owner: bool,
    pub stores: Stores,
    pub variables: TableId,
    /// The triggered effects that each entity has.
    pub triggered: TableId,
    /// The decisions that each entity may not try yet, if it can have an owner.
    pub cooldowns: Option<TableId>,
    pub in_play: Option<PropertyId>,
}

/// The tables in which the language keeps its own state.
#[derive(Default)]
pub(super) struct OwnTables {
    pub saved_targets: TableId,
    pub fired_events: TableId,
    /// For each faction whose name another has taken, that other.
    pub bearers: TableId,
    /// Whether each faction has a player, and how many events it has had to answer.
    pub seats: Option<(TableId, TableId)>,
    /// For each faction and event, one more than the option that was last taken for a player who did not answer.
    pub lapsed_answers: TableId,
}

#[derive(Default)]
pub(super) struct Lexicon {
    /// The scopes, indexed by kind.
    scopes: Vec<Option<Scope>>,
    pub global_kind: u8,
    pub faction_kind: Option<u8>,
    pub words: Vec<Word>,
    /// Words with a binding that an earlier one shadows, which the vocabulary loader reports.
    hidden_words: Vec<Box<str>>,
    word_ids: HashMap<Box<str>, KeywordId>,
    pub properties: Vec<Property>,
    /// For some properties, the keyword whose value a scope stands for when compared with them.
    pub likes: HashMap<PropertyId, Box<str>>,
    pub rules: Vec<Rule>,
    /// The commands of texts, by name in lower case, each for a kind.
    pub texts: HashMap<Box<str>, Vec<(u8, NativeText)>>,
    pub lists: Vec<List>,
    pub tables: Vec<Table>,
    pub own: OwnTables,
    /// `None` unless some scope has spawned entities.
    pub spawned_targets: Option<TargetStore>,
    pub tests: Vec<NativeCall<NativeTest>>,
    pub effects: Vec<NativeCall<NativeEffect>>,
    pub macros: Vec<Macro>,
    /// The scenario's entities, by name in lower case.
    pub subjects: HashMap<EcoString, Subject>,
    /// Those whose names are numbers, of which there may be a million.
    numbered_subjects: HashMap<u32, Subject>,
    pub groups: HashMap<EcoString, ListId>,
    pub modifier_keys: HashMap<Box<str>, (Definition, Operation)>,
    /// What is defined, switched off or not: each event's kind, and each effect template.
    pub events: HashMap<Box<str>, u8>,
    pub templates: HashMap<Box<str>, (Arc<str>, Option<Level>)>,
}

/// Adds an item to a list, and returns its index.
fn append<T>(list: &mut Vec<T>, item: T) -> u32 {
    list.push(item);
    list.len() as u32 - 1
}

impl Lexicon {
    #[inline]
    pub fn scope(&self, kind: u8) -> Option<&Scope> {
        self.scopes.get(usize::from(kind))?.as_ref()
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> + Clone {
        self.scopes.iter().flatten()
    }

    pub fn scope_named(&self, name: &str) -> Option<&Scope> {
        self.scopes().find(|scope| scope.name.eq_ignore_ascii_case(name))
    }

    pub fn scope_name(&self, kind: u8) -> &str {
        self.scope(kind).map_or("?", |scope| &scope.name)
    }

    pub fn global(&self) -> Subject {
        Subject::new(self.global_kind, 0)
    }

    /// The entity that stands for a faction.
    #[inline]
    pub fn faction_subject(&self, faction: Option<Faction>) -> Subject {
        let both = self.faction_kind.zip(faction);
        both.map_or(Subject::NOBODY, |(kind, faction)| Subject::new(kind, faction.index() as u32))
    }

    /// The kind of entity that a keyword such as `owner` gives in a scope of kind `from`.
    pub fn kind_named_by(&self, keyword: KeywordId, from: u8) -> Option<u8> {
        let property = (*self.words[keyword as usize].properties.get(usize::from(from))?)?;
        let Sort::Subject(kind) = self.properties[property as usize].sort else { return None };
        Some(kind)
    }

    /// The level at which an effect that a script gives is known. The world's are public.
    pub fn effect_level(&self, schema: &Schema, kind: u8, template: &str) -> Level {
        let stated = self.templates.get(&*super::lower_case(template)).and_then(|it| it.1);
        if kind == self.global_kind { Level::new(1) } else { stated.unwrap_or(schema.top_level()) }
    }

    /// Looks up a word. `name` must be in lower case.
    #[inline]
    pub fn word(&self, name: &str) -> Option<(KeywordId, &Word)> {
        self.word_ids.get(name).map(|&id| (id, &self.words[id as usize]))
    }

    /// The entity with this tag or number. `name` must be in lower case.
    pub fn subject(&self, name: &str) -> Option<Subject> {
        let find = |name| match plain_number(name) {
            Some(number) => self.numbered_subjects.get(&number),
            None => self.subjects.get(name),
        };
        find(name).or_else(|| find(name.trim_start_matches('0'))).copied()
    }

    fn add_subject(&mut self, name: &str, subject: Subject) {
        match plain_number(name) {
            Some(number) => self.numbered_subjects.insert(number, subject),
            None => self.subjects.insert(name.into(), subject),
        };
    }

    /// The kinds whose keywords an entity of this kind can use, nearest first.
    pub fn reachable_from(&self, kind: u8) -> impl Iterator<Item = u8> + use<> {
        let has_owner = self.scope(kind).is_some_and(|scope| scope.has_owner);
        let global = Some(self.global_kind).filter(|&global| global != kind);
        [Some(kind), self.faction_kind.filter(|_| has_owner), global].into_iter().flatten()
    }

    /// The kind of entity that a keyword gives, if it can be a scope, as `owner` can.
    pub fn scope_kind_of(&self, word: &Word) -> Option<u8> {
        match self.properties[word.properties.iter().find_map(|it| *it)? as usize].sort {
            Sort::Subject(kind) => Some(kind),
            _ => None,
        }
    }

    fn word_mut(&mut self, name: &str) -> &mut Word {
        let name: Box<str> = super::lower_case(name).into();
        let id = *self.word_ids.entry(name.clone()).or_insert(self.words.len() as u32);
        if id as usize == self.words.len() {
            self.words.push(Word { name, ..Word::default() });
        }
        &mut self.words[id as usize]
    }

    fn bind(&mut self, name: &str, role: Role, binding: Binding) {
        let earlier = &mut self.word_mut(name).bindings[role as usize];
        let is_hidden = earlier.iter().any(|it| it.hides(&binding));
        earlier.push(binding);
        if is_hidden {
            self.hidden_words.push(name.into());
        }
    }

    /// Binds the four iterators of a list.
    fn bind_list(&mut self, name: &str, list: ListId, filter: Option<u32>, like: &Binding) {
        self.bind_iterators(name, (list, filter), None, like);
    }

    /// Binds a list's iterators for one role, or for both.
    fn bind_iterators(
        &mut self,
        name: &str,
        (list, filter): (ListId, Option<u32>),
        only: Option<Role>,
        like: &Binding,
    ) {
        let List { from, of, .. } = self.lists[list as usize];
        let form: Arc<str> = format!("{{ {} }}", self.scope_name(of)).into();
        for (prefix, quantifier, role) in [
            ("any", Quantifier::Any, Role::Trigger),
            ("all", Quantifier::All, Role::Trigger),
            ("every", Quantifier::Every, Role::Effect),
            ("random", Quantifier::Random, Role::Effect),
        ] {
            let meaning = Meaning::Iterator(quantifier, list, filter);
            let binding = Binding { kind: from, meaning, form: form.clone(), ..like.clone() };
            if only.is_none_or(|only| only == role) {
                self.bind(&format!("{prefix}_{name}"), role, binding);
            }
        }
    }

    fn bind_property(&mut self, name: &str, property: Property, like: &Binding) -> PropertyId {
        let (kind, form) = (Some(property.kind), self.form_of(property.sort).into());
        let id = append(&mut self.properties, property);
        let binding = Binding { kind, meaning: Meaning::Value(id), form, ..like.clone() };
        self.bind(name, Role::Trigger, binding);
        id
    }

    /// Lets a mod's scripted trigger or effect replace whatever had its name.
    pub fn define_macro(&mut self, role: Role, definition: Macro) {
        let name = definition.name.clone();
        let meaning = Meaning::Macro(append(&mut self.macros, definition));
        let word = self.word_mut(&name);
        word.specials.clear();
        word.bindings[role as usize] =
            vec![Binding { meaning, ..Binding::new(Class::Scripted, "") }];
    }

    fn form_of(&self, sort: Sort<u8>) -> String {
        match sort {
            Sort::YesOrNo => "yes".into(),
            Sort::Number => "NUMBER".into(),
            Sort::Name => "NAME".into(),
            Sort::Subject(kind) => self.scope_name(kind).to_uppercase(),
        }
    }

    /// Finds each word's property for each kind. Call it once all words are bound.
    fn index_properties(&mut self) {
        let mut words = std::mem::take(&mut self.words);
        for word in &mut words {
            let values =
                || word.bindings(Role::Trigger).iter().filter_map(|it| self.property_of(it));
            let for_kind =
                |kind: u8| values().find(|&it| self.properties[it as usize].kind == kind);
            let by_kind = (0..self.scopes.len() as u8)
                .map(|kind| self.reachable_from(kind).find_map(for_kind));
            word.properties =
                if values().next().is_some() { by_kind.collect() } else { Vec::new() };
        }
        self.words = words;
    }

    fn property_of(&self, binding: &Binding) -> Option<PropertyId> {
        match binding.meaning {
            Meaning::Value(property) => Some(property),
            Meaning::Grouping(list) => match self.lists[list as usize].source {
                ListSource::SameGroup(property, _) => Some(property),
                _ => None,
            },
            _ => None,
        }
    }
}

impl Binding {
    /// Whether this binding shadows a later one. Bindings are tried in order, so the first for a given kind
    /// and form of value takes every use.
    fn hides(&self, later: &Self) -> bool {
        let takes_any_word = ["NAME", "VALUE", "TEXT"].contains(&&*self.form);
        let is_taken = match [self, later].map(|it| it.form.starts_with('{')) {
            [false, false] => takes_any_word || self.form == later.form,
            [is_block, other] => is_block == other,
        };
        self.kind == later.kind && is_taken
    }

    /// A binding with placeholder fields, for use with struct update syntax.
    fn new(class: Class, about: &str) -> Self {
        Self { kind: None, meaning: Meaning::Cosmetic, class, form: "".into(), about: about.into() }
    }
}

/// The number that is written just so, with no sign and no leading zero.
fn plain_number(name: &str) -> Option<u32> {
    name.parse().ok().filter(|_| !name.starts_with(['0', '+']))
}
