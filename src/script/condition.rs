//! Conditions and effects that are compiled from text, for tools and tests.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::bytecode::{Script, Trigger};
use super::compile::{Compiler, Scopes};
use super::definitions::Origin;
use super::evaluate::{Machine, Run, indexes};
use super::problems::{ProblemKind, Problems};
use super::state::{Context, Name};
use super::text::Writer;
use super::{Block, Columns, Diagnostic, Document, Names, Reader, Scripts, Severity, Subject};
use super::{Sentence, Truth, Verdict};
use crate::ecs::{Id, Key, Kind, Schema, Settled};
use crate::modifiers::{Definition, Explanation, Templates};
use crate::num::{Decimal, name_hash};
use crate::sim::Extension;
use crate::systems::World;

/// Why some script was not accepted. It prints each problem on a line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ScriptError(pub(super) Vec<Diagnostic>);

impl ScriptError {
    pub(crate) fn of(file: &str, message: impl Into<String>) -> Self {
        Self(vec![Diagnostic::new(Severity::Error, file, message)])
    }

    /// The problems, by file and position.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0
    }
}

impl fmt::Display for ScriptError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n"))
    }
}

/// A piece of script that comes from a string and not from a file.
pub(crate) struct Snippet<'t> {
    /// The file name that diagnostics give the snippet.
    pub label: &'t str,
    pub text: &'t str,
    pub kind: usize,
}

impl Snippet<'_> {
    /// Compiles the snippet, and adds any new names to the schema.
    fn compile<T>(
        &self,
        schema: &mut Arc<Schema>,
        compile: impl FnOnce(&mut Compiler<'_>, Block<'_>, Scopes) -> T,
    ) -> Result<T, ScriptError> {
        let scripts = schema
            .find_content::<Scripts>()
            .filter(|it| it.lexicon.scope(self.kind as u8).is_some());
        let scripts = scripts
            .ok_or_else(|| ScriptError::of(self.label, "this kind is not a script scope"))?;
        let (mut names, mut problems) = (schema.content::<Names>().clone(), Problems::default());
        let (document, syntax) = Document::parse_text(self.label, self.text.into());
        syntax.into_iter().for_each(|fault| problems.add(fault, ProblemKind::Mistake, None));
        let mut compiler = Compiler::new((&scripts.lexicon, schema), &mut names, &mut problems);
        let compiled = compile(&mut compiler, document.root(), Scopes::rooted_in(self.kind as u8));
        let faults = compiler.take_faults();
        if faults.is_empty()
            && !problems.all.iter().any(|it| it.diagnostic.severity == Severity::Error)
        {
            scripts
                .render(problems.all.iter())
                .iter()
                .for_each(|warning| tracing::warn!("{warning}"));
        } else {
            super::load::report_faults(&mut problems, &faults, "");
            problems.all.iter_mut().for_each(|it| it.diagnostic.severity = Severity::Error);
            return Err(ScriptError(scripts.render(problems.all.iter())));
        }
        if names.len() > schema.content::<Names>().len() {
            Arc::make_mut(schema).set_content(names);
        }
        Ok(compiled)
    }

    pub fn condition(&self, schema: &mut Arc<Schema>) -> Result<UntypedCondition, ScriptError> {
        let trigger =
            self.compile(schema, |compiler, block, scopes| compiler.trigger(block, scopes))?;
        Ok(UntypedCondition { trigger, digest: schema.content::<Scripts>().digest() })
    }

    /// Runs the snippet as an effect. New names replace the world's schema, so the caller must update its own
    /// copy.
    pub fn run(&self, world: &mut World, key: Key) -> Result<(), ScriptError> {
        let script: Script = self
            .compile(&mut world.schema, |compiler, block, scopes| compiler.script(block, scopes))?;
        let origin = Origin::new(Name::NONE, "the effect".into(), self.label, (1, 1));
        let schema = world.schema.clone();
        let reader = Reader::of_world(world, schema.content());
        let root = reader.find(world.stored_subject(self.kind, key));
        if reader.exists(root) == Some(true) {
            Run::start(world, (schema.content(), &origin), Context::of(root), |run| {
                run.perform(Some(&script))
            });
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(crate) struct UntypedCondition {
    trigger: Trigger,
    /// The digest of the scripts that the trigger was compiled for. Its instructions index their lists.
    digest: [u8; 32],
}

impl UntypedCondition {
    #[inline]
    #[track_caller]
    fn trigger(&self, reader: &Reader<'_>) -> &Trigger {
        assert!(
            reader.scripts.digest() == self.digest,
            "the scripts have changed; compile the condition again"
        );
        &self.trigger
    }

    #[inline]
    #[track_caller]
    pub fn test(&self, reader: &Reader<'_>, subject: Subject) -> Truth {
        Machine::new(reader, &Context::of(subject)).holds(Some(self.trigger(reader)))
    }

    #[track_caller]
    pub fn explain(&self, reader: &Reader<'_>, subject: Subject) -> Verdict {
        Machine::new(reader, &Context::of(subject)).explain(self.trigger(reader))
    }
}

/// A compiled trigger for entities of kind `K`, from [`Sim::condition`](crate::Sim::condition).
///
/// Its methods panic if the scripts have been reloaded since it was compiled.
pub struct Condition<K> {
    untyped: UntypedCondition,

    marker: PhantomData<fn(K)>,
}

impl<K: Kind> Condition<K> {
    pub(crate) fn new(untyped: UntypedCondition) -> Self {
        Self { untyped, marker: PhantomData }
    }

    #[track_caller]
    pub(crate) fn of_polled_events(schema: &Schema) -> Vec<(String, Self)> {
        let (Some(scripts), kind) = (schema.find_content::<Scripts>(), schema.kind::<K>().index)
        else {
            return Vec::new();
        };
        let events = scripts.definitions.events.all.iter();
        let polled =
            events.filter(|it| it.polling.is_some() && !it.is_rule && usize::from(it.kind) == kind);
        let with_trigger = polled.filter_map(|event| {
            let untyped =
                UntypedCondition { trigger: event.trigger.clone()?, digest: scripts.digest() };
            Some((schema.content::<Names>().text(event.origin.name).into(), Self::new(untyped)))
        });
        with_trigger.collect()
    }

    #[inline]
    fn subject(reader: &Reader<'_>, id: Id<K>) -> Subject {
        Some(reader.subject(id)).filter(|&it| reader.exists(it) != Some(false)).unwrap_or_default()
    }

    /// Tests one entity on the stack machine. On a view, [`Reader::id`] gives the id for a handle.
    /// It allocates nothing, except to grow the buffers
    /// that a thread keeps for the members of [lists](super::Keywords::list).
    ///
    /// # Panics
    /// If the scripts have been reloaded since the condition was compiled.
    #[inline]
    #[track_caller]
    pub fn test(&self, reader: &Reader<'_>, id: impl Into<Id<K>>) -> Truth {
        self.untyped.test(reader, Self::subject(reader, id.into()))
    }

    /// Tests one entity, and says how each clause came out.
    ///
    /// # Panics
    /// If the scripts have been reloaded since the condition was compiled.
    #[track_caller]
    pub fn explain(&self, reader: &Reader<'_>, id: impl Into<Id<K>>) -> Verdict {
        self.untyped.explain(reader, Self::subject(reader, id.into()))
    }

    /// What the condition requires of one entity, in sentences for a player.
    ///
    /// # Panics
    /// If the scripts have been reloaded since the condition was compiled.
    #[track_caller]
    pub fn describe(&self, reader: &Reader<'_>, id: impl Into<Id<K>>) -> Vec<Sentence> {
        Writer::new(reader, Context::of(Self::subject(reader, id.into())))
            .requirements(self.untyped.trigger(reader))
    }

    /// The entities in play for which the condition holds, found all at once by the column evaluator, as in a
    /// poll. Returns `None` if that took more steps than a poll may.
    ///
    /// # Panics
    /// If the scripts have been reloaded since the condition was compiled.
    #[track_caller]
    // For benchmarks and tests; it may change in any version.
    #[doc(hidden)]
    pub fn select<'c>(
        &self,
        world: Settled<'c>,
        columns: &'c mut Columns,
    ) -> Option<impl Iterator<Item = Id<K>> + use<'c, K>> {
        let reader = Reader::from(world);
        columns.begin_poll();
        let kind = reader.schema.kind::<K>().index;
        let wanted = (kind as u8, Some(self.untyped.trigger(&reader)));
        let mask = columns.select((&reader, world.whole()), wanted, None);
        Some(indexes(mask?).map(move |index| reader.id_at(kind, index)))
    }
}

impl Reader<'_> {
    /// Each modifier that some effect on a subject touches, with its sources. Keys that no rule
    /// reads are among them.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn explain_modifiers(&self, subject: Subject) -> BTreeMap<String, Explanation> {
        let (templates, effects) =
            (self.content::<Templates>(), || self.effects_reaching(subject).into_iter().flatten());
        let read = templates.modifiers.iter().map(|it| (it.name.to_owned(), *it));
        let unread = self.scripts.findings.unread_modifiers.keys().map(|key| {
            (
                format!("{key} (no rule reads it)"),
                Definition { name: "", hash: name_hash(key), base: Decimal::ZERO },
            )
        });
        let explained =
            read.chain(unread).map(|(name, it)| (name, Explanation::new(it, templates, effects())));
        let mut by_name = BTreeMap::new();
        by_name.extend(explained.filter(|(_, it)| !it.contributions.is_empty()));
        by_name
    }
}
