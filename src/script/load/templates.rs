//! Reading effect templates: static and event modifiers, and those that go on and off.

use std::sync::Arc;

use super::Loader;
use crate::ecs::{BuildError, Level, Schema, SharedSort};
use crate::modifiers::{self, Definition, EffectTemplate, Operation, Templates};
use crate::num::{Decimal, name_hash};
use crate::script::bytecode::Weight;
use crate::script::compile::{Clause, Scopes};
use crate::script::definitions::{Control, ControlledEffect};
use crate::script::keywords::Keywords;
use crate::script::lexicon::Lexicon;
use crate::script::problems::{self, Candidates, Problems, excerpt, warning_at};
use crate::script::sources::Parsed;
use crate::script::{Block, Document, Entry, lower_case, yes_or_no};

pub(super) const FOLDERS: [&str; 2] = ["common/static_modifiers", "common/event_modifiers"];

const POTENTIAL: &[&str] = &["potential", "keep_trigger"];
const TRIGGER: &[&str] = &["trigger", "build_trigger"];
const ON_START: &[&str] = &["on_activation", "on_built"];
const ON_END: &[&str] = &["on_deactivation", "on_destroyed"];
#[rustfmt::skip]
const KEYS: &[&str] = &[
    "potential", "keep_trigger", "trigger", "build_trigger", "on_activation", "on_built",
    "on_deactivation", "on_destroyed", "cost", "time", "ai_will_do", "known",
    "effect", "modifier", "add", "multiply", "make_obsolete",
];

/// What sort of folder a template is in.
#[derive(Clone, Copy)]
pub(super) enum Folder {
    Plain,
    /// A folder of switches, with its index among the families, and its kind.
    Switched(usize, u8),
    Triggered(usize, u8),
}

pub(super) type Found<'d> = (String, Entry<'d>, (Block<'d>, Folder));

/// Finds every template, so that any script can name any.
pub(super) fn find<'d>(
    (schema, keywords): (&Schema, &Keywords),
    files: &'d Parsed,
    lexicon: &mut Lexicon,
    problems: &mut Problems,
) -> Result<Vec<Found<'d>>, BuildError> {
    let mut folders: Vec<_> = FOLDERS.iter().map(|&it| (it, Folder::Plain, None)).collect();
    for (index, it) in keywords.triggered_folders.iter().enumerate() {
        folders.push((
            &it.folder,
            Folder::Triggered(index, lexicon.kind_of(schema, it.kind, &it.folder)?),
            None,
        ));
    }
    for (index, it) in keywords.families.iter().enumerate() {
        folders.push((
            &it.folder,
            Folder::Switched(index, lexicon.kind_of(schema, it.kind, &it.folder)?),
            it.level,
        ));
    }
    let mut found = Vec::new();
    for document in files.all() {
        let Some(&(_, folder, level)) = folders.iter().find(|it| Parsed::is_in(document, it.0))
        else {
            continue;
        };
        let blocks = problems.blocks_of([document]).into_iter();
        found.extend(blocks.map(|(name, entry, block)| (name, entry, (block, folder, level))));
    }
    let mut natives = Vec::from_iter(schema.content::<Templates>().all());
    natives.shared_sort_by_key(|template| &template.name);
    for template in natives {
        lexicon
            .templates
            .insert(lower_case(&template.name).into(), (template.name.clone(), template.level));
    }
    let found = problems.keep_last("modifier", found).into_iter();
    let register =
        |(name, entry, (block, folder, level)): (String, _, (Block<'d>, _, Option<Level>))| {
            let stated = block.get("known").and_then(|known| {
                let level = known.value().scalar().and_then(|word| schema.level_named(word.raw()));
                if level.is_none() {
                    problems.mistake(
                        known,
                        format!("expected never, {}; ignored", schema.levels.join(", ")),
                    );
                }
                level
            });
            let template =
                lexicon.templates.entry(name[..].into()).or_insert((name[..].into(), None));
            template.1 = stated.or(level).or(template.1);
            (name, entry, (block, folder))
        };
    Ok(found.map(register).collect())
}

impl Loader<'_, '_> {
    pub(super) fn load_templates(
        &mut self,
        found: Vec<Found<'_>>,
        mut templates: Templates,
    ) -> Result<Templates, BuildError> {
        let (lexicon, schema) = (self.compiler.lexicon, self.compiler.schema);
        for family in &self.keywords.families {
            self.definitions
                .families
                .push((lexicon.kind_of(schema, family.kind, &family.folder)?, Vec::new()));
        }
        for hook in &self.keywords.hooks {
            let kind = lexicon.kind_of(schema, hook.kind, &hook.template)?;
            let template = lexicon.templates.get(&*lower_case(&hook.template));
            self.definitions
                .hooks
                .extend(template.map(|(template, _)| (template.clone(), kind, hook.clone())));
        }
        self.definitions.given_by_rules = templates.all().map(|it| name_hash(&it.name)).collect();
        self.findings.effects = found.len();
        for (name, entry, (block, folder)) in found {
            let (template, level) = lexicon.templates[&name[..]].clone();
            let mut entries = Vec::new();
            self.read_amounts(block, None, !matches!(folder, Folder::Plain), &mut entries);
            for hook in &self.keywords.modifier_hooks {
                if entries.iter().any(|it| it.modifier.name == hook.template) {
                    let kind = lexicon.kind_of(schema, hook.kind, &hook.template)?;
                    self.definitions.hooks.push((template.clone(), kind, hook.clone()));
                }
            }
            if Parsed::is_in(entry.document(), FOLDERS[0]) {
                self.definitions.given_by_rules.insert(name_hash(&template));
            }
            templates.insert(EffectTemplate { name: template.clone(), entries, level });
            self.load_control((&name, template), (entry, block), folder);
        }
        Ok(templates)
    }

    /// Reads `KEY = NUMBER`, in a template and in the blocks that it has for that.
    fn read_amounts(
        &mut self,
        block: Block<'_>,
        operation: Option<Operation>,
        is_controlled: bool,
        into: &mut Vec<modifiers::Entry>,
    ) {
        for entry in block {
            let key = lower_case(entry.key().map_or("", |key| key.raw()));
            let known = self.compiler.lexicon.modifier_keys.get(&*key);
            let word = entry.value().scalar().map(|word| word.raw());
            let amount = word
                .and_then(|it| it.parse().ok().or(yes_or_no(it).map(|yes| i32::from(yes).into())));
            match (&*key, entry.value().block(), amount) {
                ("effect" | "modifier", Some(inner), _) => {
                    self.read_amounts(inner, operation, false, into)
                }
                ("add", Some(inner), _) => {
                    self.read_amounts(inner, Some(Operation::Add), false, into)
                }
                ("multiply", Some(inner), _) => {
                    self.read_amounts(inner, Some(Operation::Multiply), false, into)
                }
                (key, ..) if key == "known" || is_controlled && KEYS.contains(&key) => {}
                ("", ..) | (_, Some(_), _) => {
                    self.compiler.problems.unknown_key(entry, "this modifier", KEYS)
                }
                (_, _, Some(amount)) => {
                    let (modifier, usual) =
                        known.copied().unwrap_or_else(|| self.unread(&key, entry));
                    into.push(modifiers::Entry {
                        modifier,
                        operation: operation.unwrap_or(usual),
                        amount,
                    });
                }
                _ if known.is_some() => {
                    let message = format!(
                        "expected a number, found `{}`; ignored",
                        excerpt(word.unwrap_or(""))
                    );
                    self.compiler.problems.mistake(entry, message);
                }
                // Any other entry, such as a picture, is ignored.
                _ => {}
            }
        }
    }

    /// Counts a modifier key that no rule reads. Such a key has no slot, but is kept for explanations and
    /// scripts.
    fn unread(&mut self, key: &str, entry: Entry<'_>) -> (Definition, Operation) {
        if let Some(count) = self.findings.unread_modifiers.get_mut(key) {
            *count += 1;
        } else {
            self.findings.unread_modifiers.insert(key.into(), 1);
            let doubt = warning_at(entry, format!("no rule reads the modifier `{}`", excerpt(key)));
            self.compiler.problems.add(
                doubt,
                problems::ProblemKind::PossibleTypo,
                Some((key, Candidates::ModifierKeys)),
            );
        }
        (Definition { name: "", hash: name_hash(key), base: Decimal::ZERO }, Operation::Add)
    }

    fn load_control(
        &mut self,
        (name, template): (&str, Arc<str>),
        (entry, block): (Entry<'_>, Block<'_>),
        folder: Folder,
    ) {
        let (Folder::Switched(index, kind) | Folder::Triggered(index, kind)) = folder else {
            return;
        };
        let with_keys = |keys: &[&str]| {
            Vec::from_iter(block.entries().filter(|it| keys.iter().any(|key| it.has_key(key))))
        };
        let (origin, scopes) = (self.origin("effect", name, entry), Scopes::rooted_in(kind));
        let compiler = &mut *self.compiler;
        let may_wait = matches!(folder, Folder::Switched(family, _)
            if self.keywords.families[family].delay.is_some());
        if let Some(time) = block.get("time").filter(|_| !may_wait) {
            compiler.problems.mistake(time, "the effects of this folder take no time; ignored");
        }
        let (control, potential, trigger) = if let Folder::Switched(family, _) = folder {
            let last = |key| block.get(key).and_then(Clause::of);
            let [cost, time] = ["cost", "time"].map(|key| {
                last(key).and_then(|it| compiler.note(compiler.number(&it))).unwrap_or_default()
            });
            let weight = last("ai_will_do")
                .map_or(Weight::constant(Decimal::ONE), |it| compiler.weight(&it, scopes));
            let [potential, trigger] = [POTENTIAL, TRIGGER]
                .map(|keys| compiler.trigger_of_blocks(&with_keys(keys), scopes));
            (Control::Switched { family, cost, time, weight }, potential, trigger)
        } else {
            let only_where = self.keywords.triggered_folders[index].only_where.as_ref();
            let text =
                only_where.map(|keyword| format!("{keyword} = \"{name}\"")).unwrap_or_default();
            let (enabled, _) = Document::parse_text(entry.document().file(), text);
            let blocks = with_keys(&[POTENTIAL, TRIGGER].concat());
            let conditions = compiler.contents(&blocks);
            (
                Control::Triggered,
                None,
                Some(compiler.trigger(enabled.root().entries().chain(conditions), scopes)),
            )
        };
        let [on_start, on_end] =
            [ON_START, ON_END].map(|keys| compiler.script_of_blocks(&with_keys(keys), scopes));
        let obsolete =
            with_keys(&["make_obsolete"]).into_iter().filter_map(|it| it.value().scalar());
        let obsolete =
            obsolete.filter_map(|it| compiler.lexicon.templates.get(&*lower_case(it.raw())));
        let replaced = Vec::from_iter(obsolete.map(|it| it.0.clone()).filter(|it| *it != template));
        self.definitions
            .obsoletes
            .extend((!replaced.is_empty()).then(|| (template.clone(), replaced)));
        if !self.finish("effect", name) {
            return;
        }
        if let Folder::Switched(family, _) = folder {
            self.definitions.families[family].1.push(origin.name);
        }
        self.definitions.controlled.insert(template.clone(), origin.name);
        let effect = ControlledEffect {
            origin,
            template,
            kind,
            control,
            potential,
            trigger,
            on_start,
            on_end,
        };
        self.definitions.effects.add(effect.origin.name, effect);
    }
}
