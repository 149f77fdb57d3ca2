//! The declarations of a vocabulary file that make keywords out of others.

use std::sync::Arc;

use super::look_up::LookUp;
use super::vocabulary::Declaration;
use super::{
    Binding, Lexicon, List, ListSource, Macro, Meaning, Property, PropertySource, Role, Special,
    StoredUse, Via, append,
};
use crate::ecs::{FastMap, SharedSort};
use crate::script::bytecode::{ListId, PropertyId};
use crate::script::compile::form_of_macro;
use crate::script::keywords::{ABSENT, Sort};
use crate::script::sources::Parsed;
use crate::script::state::{Name, Names};
use crate::script::{Block, lower_case, named_blocks};

impl Lexicon {
    pub(super) fn declare_macro(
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
        let (mut pattern, only) =
            (Macro { texts: Some(texts), ..declaration.body("is")? }, declaration.words("only"));
        if let Some(parameter) = declaration.word("look_up") {
            pattern.look_up =
                Some(Arc::new(LookUp::new(parameter, &pattern.body, declaration, files)?));
            pattern.takes_word |= parameter == "value";
        }
        pattern.takes_word |= !only.is_empty();
        let mut keywords = declaration.keywords();
        if declaration.entry("from").is_some() && pattern.look_up.is_none() {
            keywords.retain(|it| *it != declaration.name);
            keywords.extend(declaration.definitions(files)?.into_iter().map(|it| it.0));
            keywords.shared_sort_by(Ord::cmp);
            keywords.dedup();
            pattern.body = pattern.body.replace("$key$", "$keyword$").into();
        }
        for keyword in keywords {
            let body = pattern.body.replace("$keyword$", &keyword).into();
            let definition = Macro { name: keyword[..].into(), body, ..pattern.clone() };
            let form = form_of_macro(&definition).into();
            let meaning = Meaning::Macro(append(&mut self.macros, definition));
            let binding = Binding { kind, meaning, form, ..declaration.binding() };
            for &value in &only {
                let binding = Some((role, Binding { form: value.into(), ..binding.clone() }));
                self.word_mut(&keyword)
                    .specials
                    .push(Special { value: lower_case(value).into(), binding });
            }
            if only.is_empty() {
                self.bind(&keyword, role, binding);
            }
        }
        Some(())
    }

    /// Declares values whose meaning the game lacks, so that a script which uses one is switched off.
    pub(super) fn declare_specials(&mut self, declaration: &mut Declaration<'_, '_>) -> Option<()> {
        declaration.required("of")?;
        for (keyword, value) in declaration.words("of").into_iter().flat_map(|keyword| {
            Vec::from_iter(declaration.keywords().into_iter().map(|value| (keyword, value)))
        }) {
            self.word_mut(keyword).specials.push(Special { value: value.into(), binding: None });
        }
        Some(())
    }

    pub(super) fn declare_alias(&mut self, declaration: &mut Declaration<'_, '_>) -> Option<()> {
        let (keywords, about) = (declaration.keywords(), declaration.binding().about);
        let mut bindings = declaration.basis(self, "")?;
        if let Some(entry) = declaration.entry("via") {
            let kind = declaration.scope("scope", self)?;
            let link = declaration
                .parsed(entry, "a keyword that is a scope", |it| self.word(&lower_case(it)))?
                .0;
            let first = match declaration.entry("first") {
                Some(entry) => Some(declaration.parsed(
                    entry,
                    "a simulated effect that takes `yes`",
                    |it| self.plain_effect(it),
                )?),
                None => None,
            };
            bindings.retain_mut(|(role, binding)| {
                self.redirect(*role, binding, kind, Via { link, first }).is_some()
            });
        }
        let of = declaration
            .word("of")
            .and_then(|it| self.word(&lower_case(it)))
            .map(|it| it.0 as usize)?;
        for keyword in keywords {
            for (role, binding) in &bindings {
                self.bind(&keyword, *role, Binding { about: about.clone(), ..binding.clone() });
            }
            // A special value must not turn into a name through another keyword.
            let refused = self.words[of]
                .specials
                .iter()
                .map(|it| Special { value: it.value.clone(), binding: None });
            let refused = Vec::from_iter(refused);
            self.word_mut(&keyword).specials.extend(refused);
        }
        Some(())
    }

    fn plain_effect(&self, name: &str) -> Option<u32> {
        let Meaning::Native(index, _) =
            self.word(&lower_case(name))?.1.bindings(Role::Effect).first()?.meaning
        else {
            return None;
        };
        self.effects[index as usize].parameters.is_empty().then_some(index)
    }

    /// Turns a binding into one for entities of `kind`, which reads or writes the entity that a link leads to.
    fn redirect(&mut self, role: Role, binding: &mut Binding, kind: u8, via: Via) -> Option<()> {
        binding.kind = Some(kind);
        binding.meaning = match &binding.meaning {
            Meaning::Stored(stored) => {
                Meaning::Stored(Arc::new(StoredUse { via: Some(via), ..(**stored).clone() }))
            }
            _ => Meaning::Value(self.property_via(
                self.property_of(binding).filter(|_| role == Role::Trigger)?,
                kind,
                via,
            )),
        };
        Some(())
    }

    fn property_via(&mut self, inner: PropertyId, kind: u8, via: Via) -> PropertyId {
        let Property { sort, ref source, .. } = self.properties[inner as usize];
        let otherwise = match *source {
            // An entity that is made on demand has its defaults until then.
            PropertySource::Stored(table) if via.first.is_some() => {
                self.tables[table as usize].default.to_raw(sort)
            }
            _ if sort == Sort::YesOrNo => 0,
            _ => ABSENT,
        };
        let id = append(
            &mut self.properties,
            Property { kind, sort, source: PropertySource::Via(via.link, inner, otherwise) },
        );
        let like = self.likes.get(&inner).cloned();
        self.likes.extend(like.map(|like| (id, like)));
        id
    }

    /// Declares a narrower or wider list, or a trigger that counts a list's members.
    pub(super) fn declare_on_list(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        is_count: bool,
    ) -> Option<()> {
        let of = declaration.word("of").map(|name| lower_case(&format!("any_{name}")).into_owned());
        let prefix = if of.is_some_and(|it| self.word(&it).is_none()) { "" } else { "any_" };
        let (basis, keywords) = (declaration.basis(self, prefix)?, declaration.keywords());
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
        for (role, other) in basis {
            let (mut list, inherited) = match other.meaning {
                Meaning::Iterator(_, list, filter) => (list, filter),
                Meaning::Grouping(list) if role == Role::Trigger => (list, None),
                _ => continue,
            };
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
    pub(super) fn declare_class(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
        names: &mut Names,
    ) -> Option<()> {
        let mut classes = FastMap::<u64, Name>::default();
        for (class, _, members) in declaration.definitions(files)? {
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

    pub(super) fn declare_groups(
        &mut self,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
        names: &mut Names,
    ) -> Option<()> {
        let (kind, key) = (declaration.scope("scope", self)?, declaration.word("members"));
        let members = |block: Block<'_>| {
            let list = key.map_or(Some(block), |key| block.get(key)?.value().block());
            let words = list.into_iter().flatten().filter(|entry| entry.key().is_none());
            let subjects =
                words.filter_map(|it| self.subject(&lower_case(it.value().scalar()?.raw())));
            subjects.filter(|it| it.kind() == kind).map(|it| it.index()).collect()
        };
        let groups = declaration.definitions(files)?.into_iter();
        let groups: Vec<_> = groups.map(|(name, _, block)| (name.into(), members(block))).collect();
        self.add_groups(&declaration.keywords(), kind, &groups, names, declaration.binding());
        Some(())
    }
}
