//! Adds the scopes and keywords that a game registered in Rust to the lexicon, resolved against the schema.

use std::sync::Arc;

use ecow::EcoString;

use super::{Binding, Class, Lexicon, List, ListSource, Meaning, NativeCall, Property};
use super::{PropertySource, Role, Scope, Shape, Signature, Table, append};
use crate::ecs::{BuildError, FastMap, Global, Schema};
use crate::modifiers::{Operation, Templates};
use crate::script::keywords::{Keyword, Keywords, KindName, Native, Parameter, Read, Sort};
use crate::script::problems::Problems;
use crate::script::sources::Parsed;
use crate::script::state::{Name, Names, Subject, TargetStore};
use crate::script::{Document, lower_case};

impl Lexicon {
    /// Builds the lexicon from the language's words, the game's keywords, and those that vocabulary files
    /// declare.
    pub fn build(
        (schema, keywords): (&Schema, &Keywords),
        files: &Parsed,
        names: &mut Names,
        problems: &mut Problems,
    ) -> Result<Self, BuildError> {
        BuildError::unless_within("kinds", schema.kinds.len(), Subject::KIND_LIMIT)?;
        let global_kind = schema.kind::<Global>().index as u8;
        let mut lexicon = Self { global_kind, ..Self::default() };
        lexicon.add_language();
        let own_vocabulary = lexicon.add_scopes(schema, keywords, names)?;
        lexicon.add_own_tables(schema, names);
        for keyword in &keywords.natives {
            lexicon.add_native(schema, keyword, names)?;
        }
        for (name, kind, call) in &keywords.texts {
            let kind = lexicon.kind_of(schema, *kind, name)?;
            lexicon.texts.entry(lower_case(name).into()).or_default().push((kind, call.clone()));
        }
        lexicon.add_owned_lists();
        lexicon.spawned_targets =
            Some(TargetStore::of_targets(schema)).filter(|it| it.column().is_some());
        lexicon.add_modifier_keys(schema, keywords)?;
        let (own_vocabulary, _) = Document::parse_text("the language", own_vocabulary);
        lexicon.add_vocabulary(schema, &own_vocabulary, files, names, problems);
        lexicon.index_properties();
        for (kind, keyword) in &keywords.in_play {
            let kind = lexicon.kind_of(schema, *kind, keyword)?;
            let word = lexicon.word(&lower_case(keyword)).map(|(_, word)| &word.properties[..]);
            let property = word.and_then(|properties| *properties.get(usize::from(kind))?);
            let missing = || BuildError::unregistered("in_play", "keyword", keyword);
            let property = Some(property.ok_or_else(missing)?);
            lexicon.scopes[usize::from(kind)].iter_mut().for_each(|it| it.in_play = property);
        }
        Ok(lexicon)
    }

    /// The index of a kind, which must be a script scope. `user` names what needs it, for the error.
    pub fn kind_of(&self, schema: &Schema, kind: KindName, user: &str) -> Result<u8, BuildError> {
        let (index, name) = match kind {
            KindName::Of(type_id, name) => (schema.kind_index(type_id).map(|it| it as u8), name),
            KindName::Faction => (self.faction_kind, "for factions"),
        };
        let index = index.filter(|&index| self.scope(index).is_some());
        index.ok_or_else(|| BuildError::unregistered(user, "script scope", name))
    }

    fn add_scopes(
        &mut self,
        schema: &Schema,
        keywords: &Keywords,
        names: &mut Names,
    ) -> Result<String, BuildError> {
        BuildError::unless_unique("script scope", keywords.scopes.iter().map(|it| &*it.name))?;
        self.scopes.resize_with(schema.kinds.len(), || None);
        let mut vocabulary = String::new();
        for info in &schema.kinds {
            let is_this = |kind| matches!(kind, KindName::Of(id, _) if id == info.type_id);
            let Some(scope) = keywords.scopes.iter().find(|it| is_this(it.kind)) else { continue };
            let (kind, name) = (info.index as u8, lower_case(&scope.name));
            BuildError::unless_within(&name, info.public_names.len(), Subject::LIMIT)?;
            let has_spawned = keywords.has_spawned(info);
            if has_spawned && info.stands_for_factions {
                return Err(BuildError::Invalid(format!(
                    "the script scope `{name}` stands for factions, so its keywords take a `PublicId`"
                )));
            } else if let Some((_, keyword)) =
                keywords.by_public_id.iter().find(|it| has_spawned && is_this(it.0))
            {
                return Err(BuildError::Invalid(format!(
                    "`{keyword}` takes a `PublicId`, which the spawned entities of the script scope `{name}` lack; \
                     add it through `Keywords::by_id`"
                )));
            }
            let level = scope.level.unwrap_or(schema.top_level());
            let variables = Table::new(names.intern("variable"), kind, level, Shape::Number);
            let triggered = names.intern(&format!("{name}_triggered_effect"));
            let triggered = Table::new(triggered, kind, crate::ecs::Level::UNKNOWN, Shape::Set);
            self.scopes[info.index] = Some(Scope {
                name: (*name).into(),
                kind,
                scenario_count: schema.scenario_names(info).len() as u32,
                has_spawned,
                cooldowns: info.owner_component.map(|_| {
                    let cooldowns = names.intern(&format!("{name}_decision_cooldown"));
                    append(
                        &mut self.tables,
                        Table::new(cooldowns, kind, schema.top_level(), Shape::Set),
                    )
                }),
                has_owner: info.owner_component.is_some(),
                stores: scope.stores.clone().resolved(schema, info),
                variables: append(&mut self.tables, variables),
                triggered: append(&mut self.tables, triggered),
                in_play: None,
            });
            if info.stands_for_factions {
                self.faction_kind = Some(kind);
            }
            for (index, name) in (0..).zip(schema.scenario_names(info)) {
                self.add_subject(&lower_case(name), Subject::new(kind, index));
            }
            vocabulary += &self.add_scope_words(kind, &format!("{:?}", schema.level_name(level)));
        }
        Ok(vocabulary)
    }

    /// Adds `any_owned_NAME` and the like for each scope of spawned entities, unless the game has its own.
    fn add_owned_lists(&mut self) {
        let owned = self
            .scopes()
            .filter(|it| it.has_spawned && it.has_owner && self.faction_kind.is_some());
        for (name, of) in Vec::from_iter(owned.map(|it| (format!("owned_{}", it.name), it.kind))) {
            if self.word(&format!("any_{name}")).is_none() {
                let list = append(
                    &mut self.lists,
                    List { from: self.faction_kind, of, source: ListSource::Owned },
                );
                self.bind_list(
                    &name,
                    list,
                    None,
                    &Binding::new(Class::Language, "All that it owns."),
                );
            }
        }
    }

    fn add_native(
        &mut self,
        schema: &Schema,
        keyword: &Keyword,
        names: &mut Names,
    ) -> Result<(), BuildError> {
        let name = &keyword.names[0];
        let kind = self.kind_of(schema, keyword.kind, name)?;
        let binding =
            Binding { kind: Some(kind), ..Binding::new(Class::Simulated, &keyword.about) };
        match &keyword.native {
            Native::Value(sort, read) => self.add_value(
                schema,
                keyword,
                (self.sort_of(schema, *sort, name)?, read),
                &binding,
            )?,
            Native::Named(texts, with_names) => {
                let read = with_names(texts.iter().map(|it| names.intern(it)).collect());
                self.add_value(schema, keyword, (Sort::Name, &read), &binding)?;
            }
            Native::Identity => {
                for name in &keyword.names {
                    let (sort, source) = (Sort::Subject(kind), PropertySource::Identity);
                    self.bind_property(name, Property { kind, sort, source }, &binding);
                }
            }
            Native::Test(parameters, call) => {
                let parameters = self.parameters_of(schema, parameters, keyword)?;
                self.bind_call(keyword, Role::Trigger, self.tests.len(), &parameters, binding);
                self.tests.push(NativeCall { kind, parameters, call: call.clone(), spawns: None });
            }
            Native::Effect(parameters, call) => {
                let parameters = self.parameters_of(schema, parameters, keyword)?;
                let role =
                    keyword.only_in.filter(|&it| it == Role::History).unwrap_or(Role::Effect);
                let spawns = keyword.spawns.and_then(|it| schema.kind_index(it));
                self.bind_call(keyword, role, self.effects.len(), &parameters, binding);
                self.effects.push(NativeCall { kind, parameters, call: call.clone(), spawns });
            }
            Native::List(of, fill) => {
                let (of, source) =
                    (self.kind_of(schema, *of, name)?, ListSource::Native(fill.clone()));
                let list = append(&mut self.lists, List { from: Some(kind), of, source });
                keyword.names.iter().for_each(|name| {
                    self.bind_iterators(name, (list, None), keyword.only_in, &binding)
                });
            }
            Native::Groups(groups) => self.add_groups(&keyword.names, kind, groups, names, binding),
        }
        Ok(())
    }

    fn add_value(
        &mut self,
        schema: &Schema,
        keyword: &Keyword,
        (sort, read): (Sort<u8>, &Arc<dyn Read>),
        binding: &Binding,
    ) -> Result<(), BuildError> {
        let (name, kind) = (&keyword.names[0], binding.kind.unwrap_or_default());
        let component = read.component().map_or(Some(0), |id| schema.component_index(id));
        let missing = || BuildError::unregistered(name, "component", "that it reads");
        let location = (component.ok_or_else(missing)?, kind.into());
        for name in &keyword.names {
            let source = match read.component() {
                Some(_) => PropertySource::Field(read.clone(), location),
                None => PropertySource::Computed(read.clone(), location),
            };
            self.bind_property(name, Property { kind, sort, source }, binding);
        }
        Ok(())
    }

    fn sort_of(
        &self,
        schema: &Schema,
        sort: Sort<KindName>,
        user: &str,
    ) -> Result<Sort<u8>, BuildError> {
        Ok(match sort {
            Sort::YesOrNo => Sort::YesOrNo,
            Sort::Number => Sort::Number,
            Sort::Name => Sort::Name,
            Sort::Subject(kind) => Sort::Subject(self.kind_of(schema, kind, user)?),
        })
    }

    fn parameters_of(
        &self,
        schema: &Schema,
        parameters: &[Parameter<KindName>],
        Keyword { names, keys, .. }: &Keyword,
    ) -> Result<Vec<Parameter<u8>>, BuildError> {
        if keys.len() != parameters.len() && (parameters.len() > 1 || !keys.is_empty()) {
            let problem = format!("the keyword `{}` needs a key for each argument", names[0]);
            return Err(BuildError::Invalid(problem));
        }
        let resolve = |&Parameter { sort, is_optional, is_id }: &Parameter<KindName>| {
            Ok(Parameter { sort: self.sort_of(schema, sort, &names[0])?, is_optional, is_id })
        };
        parameters.iter().map(resolve).collect()
    }

    fn bind_call(
        &mut self,
        keyword: &Keyword,
        role: Role,
        index: usize,
        parameters: &[Parameter<u8>],
        binding: Binding,
    ) {
        let keys = keyword.keys.iter().zip((0..).map(Some));
        let keys = keys.chain(keyword.texts.iter().map(|text| (text, None)));
        let signature = Signature {
            word: Some((!parameters.is_empty()).then_some(0)),
            keys: keys.map(|(key, argument)| (lower_case(key).into(), argument)).collect(),
            like: keyword.like.as_deref().map(|like| lower_case(like).into()),
        };
        let form = signature.form(|slot| self.form_of(parameters[usize::from(slot)].sort)).into();
        let binding = Binding {
            meaning: Meaning::Native(index as u32, Arc::new(signature)),
            form,
            ..binding
        };
        keyword.names.iter().for_each(|name| self.bind(name, role, binding.clone()));
    }

    pub(super) fn add_groups(
        &mut self,
        keywords: &[String],
        kind: u8,
        groups: &[(EcoString, Arc<[u32]>)],
        names: &mut Names,
        binding: Binding,
    ) {
        let count = self.scope(kind).map_or(0, |scope| scope.scenario_count);
        let (mut first, mut by_name) = (vec![Name::NONE; count as usize], FastMap::default());
        for (text, members) in groups {
            let (name, mut members) = (names.intern(text), members.clone());
            // A list that is in order already is shared, since a large map's groups have millions of members.
            if !members.is_sorted_by(u32::lt) || members.last() >= Some(&count) {
                let mut valid = Vec::from_iter(members.iter().copied().filter(|&it| it < count));
                valid.sort_unstable();
                valid.dedup();
                members = valid.into();
            }
            for &member in &*members {
                if first[member as usize] == Name::NONE {
                    first[member as usize] = name;
                }
            }
            let group = List { from: None, of: kind, source: ListSource::Group(members) };
            let list = append(&mut self.lists, group);
            by_name.insert(name.0.into(), list);
            self.groups.entry((&*lower_case(text)).into()).or_insert(list);
        }
        let property =
            Property { kind, sort: Sort::Name, source: PropertySource::Fixed(first.into()) };
        let source = ListSource::SameGroup(append(&mut self.properties, property), by_name.into());
        let meaning =
            Meaning::Grouping(append(&mut self.lists, List { from: Some(kind), of: kind, source }));
        let binding = Binding { kind: Some(kind), meaning, ..binding };
        for keyword in keywords {
            self.bind(keyword, Role::Trigger, Binding { form: "NAME".into(), ..binding.clone() });
            self.bind(keyword, Role::Effect, Binding { form: "{ … }".into(), ..binding.clone() });
        }
    }

    fn add_modifier_keys(
        &mut self,
        schema: &Schema,
        keywords: &Keywords,
    ) -> Result<(), BuildError> {
        let registered = &schema.content::<Templates>().modifiers;
        for modifier in registered {
            self.modifier_keys
                .insert(lower_case(modifier.name).into(), (*modifier, Operation::Add));
        }
        for (key, modifier, operation) in &keywords.modifier_keys {
            if !registered.contains(modifier) {
                return Err(BuildError::unregistered(key, "modifier", modifier.name));
            }
            self.modifier_keys.insert(lower_case(key).into(), (*modifier, *operation));
        }
        Ok(())
    }
}

impl Signature {
    /// How a script writes its value, given how it writes each argument.
    pub(super) fn form(&self, of_slot: impl Fn(u8) -> String) -> String {
        if self.keys.is_empty() {
            return self.word.flatten().map_or("yes".into(), of_slot);
        }
        let pair = |(key, slot): &(Box<str>, Option<u8>)| {
            format!("{key} = {}", slot.map_or("TEXT".into(), &of_slot))
        };
        format!("{{ {} }}", self.keys.iter().map(pair).collect::<Vec<_>>().join(" "))
    }
}
