//! Reading `common/vocabulary`, where a game or a mod declares keywords without any Rust.

use super::{Binding, Class, Lexicon, Macro, Role, Shape};
use crate::ecs::Schema;
use crate::num::Decimal;
use crate::script::problems::{Problems, excerpt};
use crate::script::sources::Parsed;
use crate::script::state::Names;
use crate::script::{Block, Document, Entry, lower_case};

pub(in crate::script) const VOCABULARY: &str = "common/vocabulary";

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "type", "about", "scope", "known", "min", "max", "default", "to", "single", "mutual", "like",
    "test", "set", "add", "subtract", "remove", "history", "any", "count", "list", "link",
    "reverse_test", "reverse_set", "reverse_add", "reverse_subtract", "reverse_remove",
    "reverse_history", "reverse_any", "reverse_count", "reverse_list", "reverse_link",
    "source", "is", "text", "from", "of", "where", "weight", "members", "called", "look_up", "all",
    "pooled_with", "via", "first", "only", "depth", "within", "with", "without", "needs", "start", "plus", "total",
    "highest",
];

/// The further files and folders that a vocabulary file reads.
pub(in crate::script) fn paths_named_in(vocabulary: &Document) -> impl Iterator<Item = String> {
    let declarations = vocabulary.root().entries().filter_map(|entry| entry.value().block());
    declarations.filter_map(|it| Some(it.get("from")?.value().scalar()?.raw().to_lowercase()))
}

/// One block of a vocabulary file. Its methods return `None` once they have reported a mistake.
pub(super) struct Declaration<'d, 'p> {
    pub name: String,
    pub at: Entry<'d>,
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

    pub fn required(&mut self, key: &str) -> Option<Entry<'d>> {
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
    pub fn keywords(&mut self) -> Vec<String> {
        let called: Vec<_> = self.words("called").into_iter().map(str::to_lowercase).collect();
        if called.is_empty() { vec![self.name.clone()] } else { called }
    }

    pub fn parsed<T>(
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

    pub fn body(&mut self, key: &str) -> Option<Macro> {
        let entry = self.required(key)?;
        let body = entry.value().block().or_else(|| self.wrong(entry, "`{ … }`"))?;
        Some(Macro::new(&self.name, entry, body))
    }

    /// The bindings of the keyword that `of` names, with `prefix` put before the name.
    pub fn basis(&mut self, lexicon: &Lexicon, prefix: &str) -> Option<Vec<(Role, Binding)>> {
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
        let mut blocks = problems.blocks_of(documents);
        // A game may replace the language's own declarations without a warning.
        let is_own = |entry: &Entry<'_>| std::ptr::eq(entry.document(), own);
        for place in 0..blocks.iter().take_while(|it| is_own(&it.1)).count() {
            if let Some(later) =
                blocks.iter().position(|it| it.0 == blocks[place].0 && !is_own(&it.1))
            {
                blocks[place] = blocks.remove(later);
            }
        }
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
            "alias" => self.declare_alias(declaration),
            "special" => self.declare_specials(declaration),
            "rule" => self.declare_rules(declaration, files),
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
                 list, count, class, groups, alias, special, rule or cosmetic",
            ),
        }
    }
}
