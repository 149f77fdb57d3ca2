//! Reading `common/vocabulary`, where a game or a mod declares keywords without any Rust.

use std::sync::Arc;

use super::look_up::LookUp;
use super::{
    Binding, Class, Lexicon, Macro, Meaning, Property, PropertySource, Role, Shape, append,
};
use super::{List, ListSource};
use crate::ecs::{FastMap, Schema};
use crate::num::Decimal;
use crate::script::bytecode::ListId;
use crate::script::keywords::Sort;
use crate::script::problems::{Problems, excerpt};
use crate::script::sources::Parsed;
use crate::script::state::{Name, Names};
use crate::script::{Block, Document, Entry, lower_case, named_blocks};

pub(in crate::script) const VOCABULARY: &str = "common/vocabulary";

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "type", "about", "scope", "known", "min", "max", "default", "to", "single", "mutual", "like",
    "test", "set", "add", "subtract", "remove", "history", "any", "count", "list", "link",
    "reverse_test", "reverse_set", "reverse_add", "reverse_subtract", "reverse_remove",
    "reverse_history", "reverse_any", "reverse_count", "reverse_list", "reverse_link",
    "source", "is", "text", "from", "of", "where", "weight", "members", "called", "look_up", "all",
    "pooled_with",
];

/// The further files and folders that a vocabulary file reads.
pub(in crate::script) fn paths_named_in(vocabulary: &Document) -> impl Iterator<Item = String> {
    let declarations = vocabulary.root().entries().filter_map(|entry| entry.value().block());
    declarations.filter_map(|it| Some(it.get("from")?.value().scalar()?.raw().to_lowercase()))
}

/// One block of a vocabulary file. Its methods return `None` once they have reported a mistake.
pub(super) struct Declaration<'d, 'p> {
    pub name: String,
    at: Entry<'d>,
    block: Block<'d>,
    /// The keys that have been asked for, so that the others can be reported.
    used: Vec<Entry<'d>>,
    problems: &'p mut Problems,
}

impl<'d> Declaration<'d, '_> {
    pub fn wrong<T>(&mut self, entry: Entry<'_>, wanted: &str) -> Option<T> {
        let found = excerpt(entry.source());
        self.problems.mistake(entry, format!("expected {wanted}, found `{found}`; ignored"));
        None
    }

    pub fn entry(&mut self, key: &str) -> Option<Entry<'d>> {
        self.used.extend(self.block.entries().filter(|entry| entry.has_key(key)));
        self.block.get(key)
    }

    fn required(&mut self, key: &str) -> Option<Entry<'d>> {
        self.entry(key).or_else(|| {
            let name = excerpt(&self.name);
            self.problems.mistake(self.at, format!("`{name}` needs `{key}`; ignored"));
            None
        })
    }

    /// Each entry with this key, or if it is a block, what is in it.
    pub fn items(&mut self, key: &str) -> Vec<Entry<'d>> {
        self.entry(key);
        let entries = self.block.entries().filter(|entry| entry.has_key(key));
        let inside = |entry: Entry<'d>| entry.value().block().map_or(vec![entry], Vec::from_iter);
        entries.flat_map(inside).collect()
    }

    pub fn words(&mut self, key: &str) -> Vec<&'d str> {
        let items = self.items(key).into_iter();
        let word = |it: Entry<'d>| it.value().scalar().or_else(|| self.wrong(it, "a word"));
        items.filter_map(word).map(|word| word.raw()).collect()
    }

    pub fn word(&mut self, key: &str) -> Option<&'d str> {
        self.words(key).pop()
    }

    /// The keywords to bind: those under `called`, or else the declaration's name. `called` exists because
    /// two declarations cannot share a name.
    fn keywords(&mut self) -> Vec<String> {
        let called: Vec<_> = self.words("called").into_iter().map(str::to_lowercase).collect();
        if called.is_empty() { vec![self.name.clone()] } else { called }
    }

    fn parsed<T>(
        &mut self,
        entry: Entry<'_>,
        wanted: &str,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let value = entry.value().scalar().and_then(|word| read(word.raw()));
        value.or_else(|| self.wrong(entry, wanted))
    }

    pub fn number(&mut self, key: &str, default: Decimal) -> Option<Decimal> {
        self.entry(key)
            .map_or(Some(default), |it| self.parsed(it, "a number", |it| it.parse().ok()))
    }

    pub fn is_yes(&mut self, key: &str) -> Option<bool> {
        let read = crate::script::yes_or_no;
        self.entry(key).map_or(Some(false), |entry| self.parsed(entry, "`yes` or `no`", read))
    }

    pub fn scope(&mut self, key: &str, lexicon: &Lexicon) -> Option<u8> {
        let (entry, all) =
            (self.required(key)?, Vec::from_iter(lexicon.scopes().map(|it| &*it.name)));
        self.parsed(entry, &all.join(" or "), |name| Some(lexicon.scope_named(name)?.kind))
    }

    pub fn binding(&mut self) -> Binding {
        let about = self.entry("about").and_then(|entry| entry.value().scalar());
        Binding::new(Class::Stored, &about.map(|about| about.text()).unwrap_or_default())
    }

    fn body(&mut self, key: &str) -> Option<Macro> {
        let entry = self.required(key)?;
        let body = entry.value().block().or_else(|| self.wrong(entry, "`{ … }`"))?;
        Some(Macro::new(&self.name, entry, body))
    }

    /// The definitions in the file or folder that `from` names.
    fn definitions<'f>(&mut self, files: &'f Parsed) -> Option<Vec<(String, Block<'f>)>> {
        let path = self.required("from").and_then(|_| self.word("from"))?.to_lowercase();
        let blocks = files.within(&path).flat_map(|document| named_blocks(document.root()));
        Some(blocks.map(|(name, _, block)| (name, block)).collect())
    }

    /// The bindings of the keyword that `of` names, with `prefix` put before the name.
    fn basis(&mut self, lexicon: &Lexicon, prefix: &str) -> Option<Vec<(Role, Binding)>> {
        let entry = self.required("of")?;
        let find = |name: &str| lexicon.word(&lower_case(&format!("{prefix}{name}")));
        let (_, word) = self.parsed(entry, "a keyword that is already declared", find)?;
        let of_role = |role| word.bindings(role).iter().map(move |it| (role, it.clone()));
        Some([Role::Trigger, Role::Effect, Role::History].into_iter().flat_map(of_role).collect())
    }
}

impl Lexicon {
    pub(super) fn add_vocabulary(
        &mut self,
        schema: &Schema,
        own: &Document,
        files: &Parsed,
        names: &mut Names,
        problems: &mut Problems,
    ) {
        let documents = std::iter::once(own).chain(files.within(VOCABULARY));
        let blocks = problems.blocks_of(documents);
        for (name, at, block) in problems.keep_last("declaration", blocks) {
            let mut declaration = Declaration { name, at, block, used: Vec::new(), problems };
            self.hidden_words.clear();
            if self.declare(&mut declaration, (schema, names), files).is_some() {
                let is_used =
                    |entry: &Entry<'_>| declaration.used.iter().any(|it| it.span() == entry.span());
                for entry in block.entries().filter(|entry| !is_used(entry)) {
                    declaration.problems.unknown_key(entry, "this type of declaration", KEYS);
                }
                for word in &self.hidden_words {
                    let message = format!(
                        "`{}` is already a keyword here, and keeps its meaning; only a \
                         declaration of the same name replaces another",
                        excerpt(word)
                    );
                    declaration.problems.mistake(at, message);
                }
            }
        }
    }

    fn declare(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        (schema, names): (&Schema, &mut Names),
        files: &Parsed,
    ) -> Option<()> {
        let (entry, binding) = (declaration.required("type")?, declaration.binding());
        let sort = entry.value().scalar().map(|word| word.raw().to_lowercase()).unwrap_or_default();
        let mut table = |shape| self.declare_table(declaration, shape, (schema, names));
        match sort.as_str() {
            "number" => table(Shape::Number),
            "name" => table(Shape::Name),
            "yes_or_no" => table(Shape::YesOrNo),
            "set" => table(Shape::Set),
            "relation" => table(Shape::Relation),
            "modifier" => self.declare_modifier(declaration),
            "trigger" => self.declare_macro(declaration, Role::Trigger, files),
            "effect" => self.declare_macro(declaration, Role::Effect, files),
            "history" => self.declare_macro(declaration, Role::History, files),
            "list" | "count" => self.declare_on_list(declaration, sort == "count"),
            "class" => self.declare_class(declaration, files, names),
            "groups" => self.declare_groups(declaration, files, names),
            "alias" => {
                let keywords = declaration.keywords();
                for (role, other) in declaration.basis(self, "")? {
                    let alias = Binding { about: binding.about.clone(), ..other };
                    keywords.iter().for_each(|keyword| self.bind(keyword, role, alias.clone()));
                }
                Some(())
            }
            "cosmetic" => {
                let binding = Binding { class: Class::Cosmetic, form: "TEXT".into(), ..binding };
                for keyword in declaration.keywords() {
                    self.bind(&keyword, Role::Effect, binding.clone());
                }
                Some(())
            }
            _ => declaration.wrong(
                entry,
                "number, name, yes_or_no, set, relation, modifier, trigger, effect, history, \
                 list, count, class, groups, alias or cosmetic",
            ),
        }
    }

    fn declare_macro(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        role: Role,
        files: &Parsed,
    ) -> Option<()> {
        let kind = match declaration.entry("scope") {
            Some(_) => Some(declaration.scope("scope", self)?),
            None => None,
        };
        let texts = declaration.words("text").into_iter().map(|it| lower_case(it).into()).collect();
        let look_up = match declaration.word("look_up") {
            Some(parameter) => {
                Some(Arc::new(LookUp::new(parameter, declaration.definitions(files)?)))
            }
            None => None,
        };
        let pattern = Macro { texts: Some(texts), look_up, ..declaration.body("is")? };
        let is_family = declaration.entry("from").is_some() && pattern.look_up.is_none();
        let keywords = match is_family {
            true => declaration.definitions(files)?.into_iter().map(|it| it.0).collect(),
            false => declaration.keywords(),
        };
        for keyword in keywords {
            let body: Box<str> = match is_family {
                true => pattern.body.replace("$key$", &keyword).into(),
                false => pattern.body.clone(),
            };
            let definition = Macro { name: keyword[..].into(), body, ..pattern.clone() };
            let form = crate::script::compile::form_of_macro(&definition).into();
            let meaning = Meaning::Macro(append(&mut self.macros, definition));
            self.bind(&keyword, role, Binding { kind, meaning, form, ..declaration.binding() });
        }
        Some(())
    }

    /// Declares a narrower or wider list, or a trigger that counts a list's members.
    fn declare_on_list(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        is_count: bool,
    ) -> Option<()> {
        let (basis, keywords) = (declaration.basis(self, "any_")?, declaration.keywords());
        let filter = match declaration.entry("where") {
            Some(_) => Some(append(&mut self.macros, declaration.body("where")?)),
            None => None,
        };
        let weight = match declaration.entry("weight").filter(|_| is_count) {
            Some(entry) => {
                Some(declaration.parsed(entry, "a keyword", |it| self.word(&lower_case(it)))?.0)
            }
            None => None,
        };
        let pool = match declaration.entry("pooled_with") {
            Some(entry) => Some(
                declaration.parsed(entry, "a list with no `where`", |it| self.plain_list(it))?,
            ),
            None => None,
        };
        for (_, other) in basis {
            let Meaning::Iterator(_, mut list, inherited) = other.meaning else { continue };
            if let Some(pool) = pool {
                let List { from, of, .. } = self.lists[list as usize];
                list = append(
                    &mut self.lists,
                    List { from, of, source: ListSource::Pooled(list, pool) },
                );
            }
            if inherited.and(filter).is_some() {
                return declaration.wrong(declaration.at, "a list that has no `where` of its own");
            }
            let (filter, binding) = (filter.or(inherited), declaration.binding());
            if is_count {
                let (meaning, form) =
                    (Meaning::Tally(list, filter, weight), "{ value = NUMBER … }".into());
                let binding = Binding { kind: other.kind, meaning, form, ..binding };
                keywords.iter().for_each(|it| self.bind(it, Role::Trigger, binding.clone()));
            } else {
                keywords.iter().for_each(|it| self.bind_list(it, list, filter, &binding));
            }
        }
        Some(())
    }

    fn plain_list(&self, name: &str) -> Option<ListId> {
        let (_, word) = self.word(&lower_case(&format!("any_{name}")))?;
        match word.bindings(Role::Trigger).first()?.meaning {
            Meaning::Iterator(_, list, None) => Some(list),
            _ => None,
        }
    }

    /// Declares a trigger for the class of a name, from files that list each class's members.
    fn declare_class(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
        names: &mut Names,
    ) -> Option<()> {
        let mut classes = FastMap::<u64, Name>::default();
        for (class, members) in declaration.definitions(files)? {
            let class = names.intern(&class);
            for (member, ..) in named_blocks(members) {
                classes.insert(names.intern(&member).0.into(), class);
            }
        }
        let classes = Arc::new(classes);
        for (_, other) in declaration.basis(self, "")? {
            let Meaning::Value(of) = other.meaning else { continue };
            let (kind, source) =
                (self.properties[of as usize].kind, PropertySource::Class(of, classes.clone()));
            let binding = declaration.binding();
            self.bind_property(
                &declaration.name,
                Property { kind, sort: Sort::Name, source },
                &binding,
            );
        }
        Some(())
    }

    fn declare_groups(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
        names: &mut Names,
    ) -> Option<()> {
        let (kind, key) = (declaration.scope("scope", self)?, declaration.word("members"));
        let members = |block: Block<'_>| -> Vec<u32> {
            let list = key.map_or(Some(block), |key| block.get(key)?.value().block());
            let words = list.into_iter().flatten().filter(|entry| entry.key().is_none());
            let subjects =
                words.filter_map(|it| self.subject(&lower_case(it.value().scalar()?.raw())));
            subjects.filter(|it| it.kind() == kind).map(|it| it.index()).collect()
        };
        let groups = declaration.definitions(files)?.into_iter();
        let groups: Vec<_> = groups.map(|(name, block)| (name, members(block))).collect();
        self.add_groups(&declaration.keywords(), kind, &groups, names, declaration.binding());
        Some(())
    }
}
