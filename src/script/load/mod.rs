//! The loader, which turns files into [`Scripts`]. It parses in parallel, resolves names, and then compiles.
//! No id depends on which thread finished first.

mod actions;
mod decisions;
mod events;
mod history;
mod renumbering;
mod shares;
mod templates;

use std::sync::Arc;

pub(crate) use history::History;

use super::compile::{Cause, Clause, Compiler, Entries, Fault};
use super::definitions::{Definitions, Origin};
use super::keywords::Keywords;
use super::lexicon::{Lexicon, Macro, Role, VOCABULARY};
use super::problems::{Candidates, ProblemKind, Problems, excerpt};
use super::report::{Findings, SwitchedOff};
use super::revisions::StoredScripts;
use super::sources::{DEFINED_TEXTS, LOCALISATION, Parsed, Sources};
use super::state::Names;
use super::text::Localisation;
use super::{Diagnostic, Entry, Files, Scripts};
use crate::ecs::{BuildError, ComponentInfo, Schema};
use crate::modifiers::Templates;
use crate::sim::Extension;

const MACROS: [(&str, Role, &str); 2] = [
    ("common/scripted_triggers", Role::Trigger, "scripted trigger"),
    ("common/scripted_effects", Role::Effect, "scripted effect"),
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum LoadMode {
    /// Compiles only what a match can run.
    #[default]
    Play,
    /// Compiles unused scripted triggers and effects too, to find their faults.
    Check,
}

/// All that a game gives scripts in Rust. It is the same for every reload.
#[derive(Default)]
pub(crate) struct Setup {
    pub keywords: Keywords,
    pub files: Files,
    /// The templates that were registered in Rust.
    templates: Templates,
}

/// The state of loading, besides the compiler's.
struct Loader<'a, 'c> {
    compiler: &'c mut Compiler<'a>,
    keywords: &'a Keywords,
    definitions: Definitions,
    findings: Findings,
    /// The macros that other compilers have called.
    called_elsewhere: Vec<u32>,
}

impl Setup {
    /// The components that scripts keep their state in.
    pub fn components(&self, schema: &Schema) -> Vec<ComponentInfo> {
        let if_faction_kind = |kind| {
            let super::keywords::KindName::Of(id, _) = kind else { return None };
            schema.faction_kind().filter(|it| it.type_id == id)
        };
        self.keywords
            .scopes
            .iter()
            .flat_map(|it| it.stores.components(if_faction_kind(it.kind)))
            .chain(
                schema
                    .kinds
                    .iter()
                    .any(|it| self.keywords.has_spawned(it))
                    .then(super::state::TargetStore::component_info),
            )
            .collect()
    }

    pub(super) fn folders(&self) -> Vec<String> {
        let Keywords { families, triggered_folders, .. } = &self.keywords;
        let own = [
            VOCABULARY,
            LOCALISATION,
            DEFINED_TEXTS,
            events::FOLDER,
            decisions::FOLDER,
            actions::FOLDER,
        ];
        let own = own.into_iter().chain(MACROS.map(|it| it.0)).chain(templates::FOLDERS);
        let games = families
            .iter()
            .map(|it| &*it.folder)
            .chain(triggered_folders.iter().map(|it| &*it.folder));
        own.chain(games).map(str::to_lowercase).collect()
    }

    /// Compiles the files, with the reloads that a save holds, and puts the names and templates in a sealed
    /// schema.
    pub(super) fn load(
        mut self,
        schema: &mut Schema,
        stored: Option<StoredScripts>,
        history: &mut History,
        mode: LoadMode,
    ) -> Result<Scripts, BuildError> {
        self.templates = schema.content::<Templates>().clone();
        let mut errors = Vec::new();
        let sources = Sources::read(&self.files, &self.folders(), &mut errors);
        let first = FirstLoad { history, mode, errors };
        let (patch, names) =
            stored.as_ref().map(|it| (it.patch_for(&sources), it.names())).unwrap_or_default();
        let mut scripts =
            Arc::new(self).compile(schema, sources.patched(&patch), names, Some(first))?;
        if let Some(stored) = stored {
            for file in sources.patch_to(&sources.patched(&patch)).names() {
                tracing::info!(file, "this file is as the match had it, and not as it is on disk");
            }
            scripts.revisions = stored.revisions(&sources, &patch, scripts.digest()).into();
        }
        Ok(scripts)
    }

    /// Compiles the sources, and puts the names and templates in `schema`.
    pub(super) fn compile(
        self: Arc<Self>,
        schema: &mut Schema,
        sources: Sources,
        names: Names,
        first: Option<FirstLoad<'_>>,
    ) -> Result<Scripts, BuildError> {
        let (files, localisation) = (sources.parsed(), Localisation::new(&sources));
        let (lexicon, definitions, findings) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| files.parse_ahead());
            let first = first.map(|first| (first, &sources, &localisation));
            self.compile_files(schema, &files, names, first)
        })?;
        Ok(Scripts::new(self, sources, lexicon, definitions, localisation, findings))
    }

    fn compile_files(
        &self,
        schema: &mut Schema,
        files: &Parsed,
        mut names: Names,
        mut first: Option<(FirstLoad<'_>, &Sources, &Localisation)>,
    ) -> Result<(Lexicon, Definitions, Findings), BuildError> {
        let (keywords, mut problems) = (&self.keywords, Problems::default());
        schema.set_content(self.templates.clone());
        let mut lexicon = Lexicon::build((schema, keywords), files, &mut names, &mut problems)?;
        for (folder, role, sort) in MACROS {
            let blocks = problems.blocks_of(files.within(folder));
            for (name, entry, body) in problems.keep_last(sort, blocks) {
                lexicon.define_macro(role, Macro::new(&name, entry, body));
            }
        }
        let events = events::find(files, &mut lexicon, &mut problems);
        let effects = templates::find((schema, keywords), files, &mut lexicon, &mut problems)?;

        let mut compiler = Compiler::new((&lexicon, schema), &mut names, &mut problems);
        let mut loader = Loader::new(&mut compiler, keywords);
        (loader.findings.files, loader.findings.events) = (files.len(), events.len());
        let (game, mut shares) = ((&lexicon, &*schema, keywords), Vec::new());
        let common_names =
            (events.len() >= shares::FEWEST_EVENTS).then(|| loader.compiler.names.clone());
        let templates = rayon::in_place_scope(|scope| {
            if let Some(names) = &common_names {
                scope.spawn(|_| shares = shares::compile(game, names, &events));
            }
            let templates = loader.load_templates(effects, self.templates.clone())?;
            loader.load_events(if common_names.is_some() { &[] } else { &events });
            loader.load_rules();
            loader.load_decisions(files);
            loader.load_on_actions(files)?;
            if let Some((first, sources, _)) = &mut first {
                let folders =
                    Vec::from_iter(self.folders().into_iter().chain(sources.named_paths()));
                loader.findings.unread_files =
                    self.files.misplaced_layers().chain(self.files.unread_near(&folders)).collect();
                loader.load_first_only(first)?;
            }
            Ok::<_, BuildError>(templates)
        })?;
        if let Some(names) = common_names {
            loader.adopt(shares, names.len(), &events);
        }
        if let Some((FirstLoad { mode: LoadMode::Check, .. }, _, texts)) = first {
            loader.check_unused(texts);
        }
        let Loader { mut definitions, mut findings, .. } = loader;
        definitions.poll_schedule = super::play::poll_schedule(&definitions, &schema.calendar);
        schema.set_content(templates);
        schema.set_content(names);
        findings.problems = files.problems();
        findings.problems.extend(problems);
        Ok((lexicon, definitions, findings))
    }
}

/// The inputs that only a match's first load has, and a reload does not.
pub(super) struct FirstLoad<'h> {
    history: &'h mut History,
    mode: LoadMode,
    /// The files that could not be read.
    errors: Vec<Diagnostic>,
}

/// Turns faults into problems. `outcome` ends each message, and says what was done about the fault.
pub(super) fn report_faults(problems: &mut Problems, faults: &[Fault], outcome: &str) {
    for Fault { diagnostic, misspelt, inside, .. } in faults {
        let inside = inside.as_ref().map(|place| format!(" (in {place})")).unwrap_or_default();
        let mut diagnostic = diagnostic.clone();
        diagnostic.message += &format!("{inside}{outcome}");
        problems.add(diagnostic, ProblemKind::Mistake, misspelt.as_ref().map(|it| (&*it.0, it.1)));
    }
}

impl<'a, 'c> Loader<'a, 'c> {
    fn new(compiler: &'c mut Compiler<'a>, keywords: &'a Keywords) -> Self {
        let (definitions, findings, called_elsewhere) = Default::default();
        Self { compiler, keywords, definitions, findings, called_elsewhere }
    }

    fn load_first_only(&mut self, first: &mut FirstLoad<'_>) -> Result<(), BuildError> {
        for error in first.errors.drain(..) {
            self.compiler.problems.add(error, ProblemKind::Mistake, None);
        }
        self.load_history(first.history)
    }

    /// Finds the faults of what a match does not compile: texts, and macros that nothing calls.
    fn check_unused(&mut self, texts: &Localisation) {
        // Texts must not change how names are numbered.
        let Compiler { lexicon, schema, names, problems, .. } = &mut *self.compiler;
        texts.check(&mut Compiler::new((lexicon, schema), &mut names.clone(), problems));
        self.compiler.check_unused_macros(&self.called_elsewhere, |compiler, called, faults| {
            let outcome =
                format!("; whatever uses `{}` would be switched off", excerpt(&called.name));
            report_faults(compiler.problems, &faults, &outcome);
        });
    }

    fn origin(&mut self, sort: &str, name: &str, entry: Entry<'_>) -> Origin {
        let (title, document) = (format!("the {sort} `{}`", excerpt(name)), entry.document());
        let position = document.position(entry.span().start);
        Origin::new(self.compiler.names.intern(name), title, document.file(), position)
    }

    /// Ends a definition, and returns whether it is active. If it is not, its faults are reported.
    fn finish(&mut self, sort: &'static str, name: &str) -> bool {
        let faults = self.compiler.take_faults();
        if !faults.is_empty() {
            let outcome = format!("; the {sort} `{}` is switched off", excerpt(name));
            report_faults(self.compiler.problems, &faults, &outcome);
            self.findings.switched_off.push(SwitchedOff::new(sort, name, &faults));
        }
        faults.is_empty()
    }

    /// The parts of a definition by key. A key that is not `known` is a fault.
    fn parts<'d>(
        &mut self,
        entry: Entry<'d>,
        sort: &str,
        known: &'static [&'static str],
    ) -> Parts<'d> {
        let mut parts = Parts { known, entries: vec![Entries::new(); known.len()] };
        for entry in entry.value().block().into_iter().flatten() {
            match (known.iter().position(|key| entry.has_key(key)), Clause::of(entry)) {
                (Some(place), _) => parts.entries[place].push(entry),
                (None, Some(part)) => {
                    let fault =
                        self.compiler.unknown_key(&part, sort, Some(Candidates::Words(known)));
                    self.compiler.note::<()>(Err(fault));
                }
                (None, None) => {
                    self.compiler.problems.unknown_key(entry, &format!("`{sort}`"), known)
                }
            }
        }
        parts
    }

    fn is_yes(&mut self, part: Option<Clause<'_>>) -> bool {
        part.and_then(|part| self.compiler.note(self.compiler.yes_or_no(&part))).unwrap_or(false)
    }
}

struct Parts<'d> {
    known: &'static [&'static str],
    /// The entries with each known key.
    entries: Vec<Entries<'d>>,
}

impl<'d> Parts<'d> {
    fn all(&self, key: &str) -> &[Entry<'d>] {
        self.known.iter().position(|it| *it == key).map_or(&[], |place| &self.entries[place])
    }

    fn last(&self, key: &str) -> Option<Clause<'d>> {
        Clause::of(*self.all(key).last()?)
    }
}

impl SwitchedOff {
    fn new(sort: &'static str, name: &str, faults: &[Fault]) -> Self {
        let mut item = Self { sort, name: name.into(), ..Self::default() };
        for fault in faults {
            match &fault.cause {
                Cause::Keyword(word) | Cause::Form(word) => {
                    _ = item.keywords.insert(word.to_string())
                }
                Cause::Definition(word) => _ = item.definitions.insert(word.to_string()),
                Cause::Malformed | Cause::Limit => item.is_malformed = true,
            }
        }
        item
    }
}
