//! Tables of stored state, and the keywords that a declaration gives one.

use std::sync::Arc;

use super::vocabulary::Declaration;
use super::{Binding, Lexicon, List, ListSource, Meaning, Property, PropertySource, Role};
use super::{Signature, append};
use crate::ecs::{Level, Schema};
use crate::num::Decimal;
use crate::script::bytecode::{KeywordId, TableId};
use crate::script::keywords::Sort;
use crate::script::state::{Datum, Name, Names};
use crate::script::{Entry, Value, lower_case};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::script) enum Shape {
    Number,
    Name,
    YesOrNo,
    /// A set of names.
    Set,
    /// A relation with other entities, each perhaps under several names.
    Relation,
}

impl Shape {
    /// The type of the table's values, or `None` if its facts are only present or absent.
    pub fn sort(self) -> Option<Sort<u8>> {
        match self {
            Self::Number => Some(Sort::Number),
            Self::Name => Some(Sort::Name),
            Self::YesOrNo => Some(Sort::YesOrNo),
            Self::Set | Self::Relation => None,
        }
    }
}

pub(in crate::script) struct Table {
    pub name: Name,
    pub kind: u8,
    pub level: Level,
    pub shape: Shape,
    /// The value that a missing fact counts as. This value is never stored.
    pub default: Datum,
    pub bounds: (Decimal, Decimal),
    /// The kind that its facts are about.
    pub partner: Option<u8>,
    /// Adding a fact removes the entity's others.
    pub is_single: bool,
    /// Each fact has its mirror image on the partner.
    pub is_mutual: bool,
    /// The name `all`, and the set whose members an effect reaches when it names `all`.
    pub all: Option<(Name, TableId)>,
    /// A table whose numbers named `NAME/…` or `all/…` count towards this one's number of that name.
    pub plus: Option<TableId>,
}

impl Table {
    pub fn new(name: Name, kind: u8, level: Level, shape: Shape) -> Self {
        let is_number = matches!(shape, Shape::Number | Shape::YesOrNo);
        Self {
            name,
            kind,
            level,
            shape,
            default: if is_number { Datum::Number(Decimal::ZERO) } else { Datum::Nothing },
            bounds: (Decimal::MIN, Decimal::MAX),
            partner: None,
            is_single: false,
            is_mutual: false,
            all: None,
            plus: None,
        }
    }

    pub fn within_bounds(&self, value: Datum) -> Datum {
        match value {
            Datum::Number(number) => Datum::Number(number.clamp(self.bounds.0, self.bounds.1)),
            other => other,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::script) enum Verb {
    Test,
    Set,
    Add,
    Subtract,
    Remove,
}

/// The arguments of a stored keyword.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::script) enum Slot {
    Name,
    Who,
    Value,
    Days,
    Months,
    Years,
}

impl Slot {
    pub const COUNT: usize = 6;
    pub const WRITTEN: [&str; Self::COUNT] =
        ["$name$", "$who$", "$value$", "$days$", "$months$", "$years$"];
}

/// How a keyword of one entity reaches the state of another.
#[derive(Clone, Copy)]
pub(in crate::script) struct Via {
    pub link: KeywordId,
    /// The native effect that makes the other entity, if there is none to write to.
    pub first: Option<u32>,
}

#[derive(Clone)]
pub(in crate::script) struct StoredUse {
    pub table: TableId,
    pub via: Option<Via>,
    pub verb: Verb,
    /// The keyword is used on the partner, and `$who$` is the holder.
    pub is_reversed: bool,
    pub signature: Signature,
}

const VERBS: [(&str, Role, Verb); 6] = [
    ("test", Role::Trigger, Verb::Test),
    ("set", Role::Effect, Verb::Set),
    ("add", Role::Effect, Verb::Add),
    ("subtract", Role::Effect, Verb::Subtract),
    ("remove", Role::Effect, Verb::Remove),
    ("history", Role::History, Verb::Set),
];

impl Declaration<'_, '_> {
    /// The keywords under a key, each with how its value is written.
    fn patterns(&mut self, key: &str, usual: Slot) -> Vec<(String, Signature)> {
        let usual = Signature { word: Some(Some(usual as u8)), ..Signature::default() };
        let mut patterns = Vec::new();
        for entry in self.items(key) {
            let pattern = match (entry.key().filter(|_| !entry.has_key(key)), entry.value()) {
                (None, Value::Scalar(keyword)) => Some((keyword, usual.clone())),
                (Some(keyword), _) => self.signature(entry).map(|it| (keyword, it)),
                _ => self.wrong(entry, "a keyword, or `KEYWORD = PATTERN`"),
            };
            patterns.extend(pattern.map(|(keyword, it)| (keyword.raw().to_owned(), it)));
        }
        patterns
    }

    fn signature(&mut self, pattern: Entry<'_>) -> Option<Signature> {
        let mut slot = |entry: Entry<'_>, blank: &str| {
            let word = entry.value().scalar().map_or("", |word| word.raw());
            match Slot::WRITTEN.iter().position(|slot| slot.eq_ignore_ascii_case(word)) {
                Some(slot) => Some(Some(slot as u8)),
                None if word.eq_ignore_ascii_case(blank) => Some(None),
                None => self.wrong(entry, &format!("one of {} {blank}", Slot::WRITTEN.join(" "))),
            }
        };
        let Some(block) = pattern.value().block() else {
            return Some(Signature { word: Some(slot(pattern, "yes")?), ..Signature::default() });
        };
        let key = |entry: Entry<'_>| {
            let slot = slot(entry, "$text$")?;
            Some((lower_case(entry.key()?.raw()).into(), slot))
        };
        let keys = block.entries().map(key).collect::<Option<_>>()?;
        Some(Signature { keys, ..Signature::default() })
    }

    fn level(&mut self, schema: &Schema) -> Option<Level> {
        let Some(entry) = self.entry("known") else { return Some(schema.top_level()) };
        let level = entry.value().scalar().and_then(|word| schema.level_named(word.raw()));
        level.or_else(|| self.wrong(entry, &format!("never, {}", schema.levels.join(", "))))
    }

    fn table(&mut self, shape: Shape, at: (&Lexicon, &Schema), names: &mut Names) -> Option<Table> {
        let kind = self.scope("scope", at.0)?;
        let mut table = Table::new(names.intern(&self.name), kind, self.level(at.1)?, shape);
        if shape == Shape::Relation || self.entry("to").is_some() {
            table.partner = Some(self.scope("to", at.0)?);
        }
        (table.is_single, table.is_mutual) = (self.is_yes("single")?, self.is_yes("mutual")?);
        let mut earlier = |key, shape, wanted| {
            let Some(entry) = self.entry(key) else { return Some(None) };
            let name = entry.value().scalar().and_then(|word| names.find(word.raw()));
            let found =
                at.0.tables.iter().position(|it| Some(it.name) == name && it.shape == shape);
            found.or_else(|| self.wrong(entry, wanted)).map(|it| Some(it as TableId))
        };
        table.plus = earlier("plus", Shape::Number, "a number that is already declared")?;
        table.all = earlier("all", Shape::Set, "a set that is already declared")?
            .map(|set| (names.intern("all"), set));
        let low = self.number("min", Decimal::MIN)?;
        table.bounds = (low, self.number("max", Decimal::MAX)?.max(low));
        table.default = match shape {
            Shape::Number => {
                Datum::Number(self.number("default", Decimal::ZERO)?.clamp(low, table.bounds.1))
            }
            Shape::YesOrNo => Datum::Number(i32::from(self.is_yes("default")?).into()),
            _ => self.word("default").map_or(Datum::Nothing, |it| Datum::Name(names.intern(it))),
        };
        Some(table)
    }
}

impl Lexicon {
    pub(super) fn declare_table(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        shape: Shape,
        (schema, names): (&Schema, &mut Names),
    ) -> Option<()> {
        let table = declaration.table(shape, (self, schema), names)?;
        let (kind, partner, binding) = (table.kind, table.partner, declaration.binding());
        let table = append(&mut self.tables, table);
        let usual = match shape {
            Shape::Set => Slot::Name,
            Shape::Relation => Slot::Who,
            _ => Slot::Value,
        };
        let mut like: Option<Box<str>> = declaration.word("like").map(|it| lower_case(it).into());
        let sides = [("", Some(kind), partner), ("reverse_", partner, Some(kind))];
        for (prefix, user, other) in sides {
            let (Some(user), is_reversed) = (user, !prefix.is_empty()) else { continue };
            for (key, role, verb) in VERBS {
                for (keyword, signature) in declaration.patterns(&format!("{prefix}{key}"), usual) {
                    let is_plain = signature.word == Some(Some(Slot::Value as u8)) && !is_reversed;
                    if let Some(sort) = shape.sort().filter(|_| is_plain && verb == Verb::Test) {
                        let source = PropertySource::Stored(table);
                        let id =
                            self.bind_property(&keyword, Property { kind, sort, source }, &binding);
                        self.likes.extend(like.clone().map(|like| (id, like)));
                        like.get_or_insert(lower_case(&keyword).into());
                        continue;
                    }
                    let form = signature.form(|slot| self.form_of_slot(slot, shape, other)).into();
                    let signature = Signature { like: like.clone(), ..signature };
                    let stored =
                        Arc::new(StoredUse { table, via: None, verb, is_reversed, signature });
                    let meaning = Meaning::Stored(stored);
                    self.bind(
                        &keyword,
                        role,
                        Binding { kind: Some(user), meaning, form, ..binding.clone() },
                    );
                }
            }
            self.declare_listings(declaration, prefix, table, (user, other));
        }
        Some(())
    }

    /// Declares the keywords that cover all of an entity's facts, or all entities that have a fact about it.
    fn declare_listings(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        prefix: &str,
        table: TableId,
        (kind, other): (u8, Option<u8>),
    ) {
        let (binding, is_reversed) = (declaration.binding(), !prefix.is_empty());
        let list = other.map(|of| {
            let source = if is_reversed { ListSource::Holders } else { ListSource::Partners };
            append(&mut self.lists, List { from: Some(kind), of, source: source(table) })
        });
        let mut keywords = |key| declaration.words(&format!("{prefix}{key}"));
        for (key, sort) in [("any", Sort::YesOrNo), ("count", Sort::Number)] {
            for keyword in keywords(key) {
                let source = list.map_or(PropertySource::Facts(table), PropertySource::Members);
                self.bind_property(keyword, Property { kind, sort, source }, &binding);
            }
        }
        for (key, sort) in [("total", Sort::Number), ("highest", Sort::Name)] {
            for keyword in keywords(key) {
                let source = if sort == Sort::Name {
                    PropertySource::Highest
                } else {
                    PropertySource::Total
                };
                self.bind_property(
                    keyword,
                    Property { kind, sort, source: source(table) },
                    &binding,
                );
            }
        }
        let Some((list, of)) = list.zip(other) else { return };
        keywords("list").into_iter().for_each(|name| self.bind_list(name, list, None, &binding));
        for keyword in keywords("link") {
            let first =
                Property { kind, sort: Sort::Subject(of), source: PropertySource::First(list) };
            self.bind_property(keyword, first, &binding);
        }
    }

    pub(super) fn declare_modifier(&mut self, declaration: &mut Declaration<'_, '_>) -> Option<()> {
        let kind = Some(declaration.scope("scope", self)?);
        let source: Arc<str> = declaration.word("source").unwrap_or_default().into();
        for (key, role, verb) in VERBS.into_iter().filter(|it| !["set", "subtract"].contains(&it.0))
        {
            for (keyword, signature) in declaration.patterns(key, Slot::Name) {
                let form = signature.form(|slot| self.form_of_slot(slot, Shape::Set, None)).into();
                let meaning = Meaning::Effects(verb, source.clone(), Arc::new(signature));
                self.bind(&keyword, role, Binding { kind, meaning, form, ..declaration.binding() });
            }
        }
        Some(())
    }

    fn form_of_slot(&self, slot: u8, shape: Shape, other: Option<u8>) -> String {
        self.form_of(match (slot, other) {
            (0, _) => Sort::Name,
            (1, Some(kind)) => Sort::Subject(kind),
            (2, _) => shape.sort().unwrap_or(Sort::Number),
            _ => Sort::Number,
        })
    }
}

impl Table {
    /// Whether the index of holders has a bit mask for each of the table's facts.
    pub fn is_indexed(&self) -> bool {
        self.shape != Shape::Relation && (self.partner.is_none() || self.shape == Shape::Set)
    }
}
