//! What loading found, for `check` and for a game's own tools.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;

use super::lexicon::{Class, Role};
use super::liveness::Writes;
use super::problems::{Candidates, Problem, ProblemKind, Problems, closest};
use super::{Diagnostic, Scripts, Severity};
use crate::ecs::SharedSort;

/// What the loader notes as it goes.
#[derive(Default)]
pub(super) struct Findings {
    pub problems: Problems,
    pub files: usize,
    pub events: usize,
    pub decisions: usize,
    pub effects: usize,
    pub switched_off: Vec<SwitchedOff>,
    pub unread_modifiers: BTreeMap<String, usize>,
    pub unused_history: BTreeMap<String, usize>,
    pub history_writes: Arc<Writes>,
    /// The files that look meant to be read, and are not.
    pub unread_files: Vec<Diagnostic>,
}

/// How many definitions of a sort there are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Count {
    /// The definitions with distinct names.
    pub defined: usize,
    /// The definitions that are not switched off.
    pub active: usize,
    /// Those of the active ones that are [`Dormant`].
    pub dormant: usize,
}

/// An active event or decision that tests state which no history, rule or loaded effect can set.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Dormant {
    /// `event` or `decision`.
    pub sort: &'static str,
    /// Its name, in lower case.
    pub name: String,
    /// `FILE:LINE` of its definition.
    pub place: String,
    /// Up to eight of the clauses, each of which always has the same answer.
    pub clauses: BTreeSet<String>,
    /// False if those answers keep it from ever firing or being taken.
    pub can_run: bool,
}

/// How many keywords there are, apart from the language's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeywordCounts {
    /// Bound in Rust, to state that the game's rules act on.
    pub simulated: usize,
    /// Declared in vocabulary files, for state that only scripts read and write.
    pub stored: usize,
    /// Text and pictures.
    pub cosmetic: usize,
    /// Used by the scripts, but not provided by the game.
    pub unknown: usize,
}

/// A definition that never runs, and why.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SwitchedOff {
    /// `event`, `decision`, `effect`, `rule`, or a `statement` of an on-action.
    pub sort: &'static str,
    /// Its name, in lower case.
    pub name: String,
    /// The keywords that it needs, or uses of them, which the game lacks.
    pub keywords: BTreeSet<String>,
    /// What it names that is not defined.
    pub definitions: BTreeSet<String>,
    /// Whether some of it is not written as the language requires.
    pub is_malformed: bool,
}

/// All that is known of a game's scripts before they run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How many script files were read.
    pub files: usize,
    /// The events.
    pub events: Count,
    /// The decisions.
    pub decisions: Count,
    /// The effect templates in files. One that is not active can still be given by a script.
    pub effects: Count,
    /// The keywords.
    pub keywords: KeywordCounts,
    /// What is switched off.
    pub switched_off: Vec<SwitchedOff>,
    /// What is active, and tests state that nothing sets.
    pub dormant: Vec<Dormant>,
    /// How often templates use each modifier key that no rule reads.
    pub unread_modifiers: BTreeMap<String, usize>,
    /// How often history uses each key that has no meaning here, as `province: extra_cost`.
    pub unused_history: BTreeMap<String, usize>,
    /// Every problem, by file and position.
    pub diagnostics: Vec<Diagnostic>,
}

impl Scripts {
    /// What loading found.
    pub fn report(&self) -> Report {
        let (findings, definitions) = (&self.findings, &self.definitions);
        let mut diagnostics = self.render(findings.problems.all.iter());
        diagnostics
            .extend(self.setup.files.replacements().chain(findings.unread_files.iter().cloned()));
        diagnostics.shared_sort_by(Ord::cmp);
        if findings.problems.omitted > 0 {
            let message = format!("{} more warnings are not shown", findings.problems.omitted);
            diagnostics.push(Diagnostic::new(Severity::Warning, ".", message));
        }
        let effects_off = findings.switched_off.iter().filter(|it| it.sort == "effect").count();
        let dormant = self.dormant();
        let count = |sort, defined, active| Count {
            defined,
            active,
            dormant: dormant.iter().filter(|it| it.sort == sort).count(),
        };
        Report {
            files: findings.files,
            events: count(
                "event",
                findings.events,
                definitions.events.all.iter().filter(|it| !it.is_rule).count(),
            ),
            decisions: count(
                "decision",
                findings.decisions,
                definitions.decisions.all.len() + definitions.entity_decisions.all.len(),
            ),
            effects: count("effect", findings.effects, findings.effects - effects_off),
            dormant,
            keywords: self.keyword_counts(),
            switched_off: findings.switched_off.clone(),
            unread_modifiers: findings.unread_modifiers.clone(),
            unused_history: findings.unused_history.clone(),
            diagnostics,
        }
    }

    /// Logs a warning if anything will not work as written.
    pub(crate) fn log_summary(&self) {
        let Findings { problems, switched_off, unread_files, .. } = &self.findings;
        unread_files.iter().take(5).for_each(|warning| tracing::warn!("{warning}"));
        let mistakes = problems.all.iter().filter(|it| it.kind == ProblemKind::Mistake);
        if let Some(first) = self.render(mistakes.clone().take(1)).first() {
            let (count, off) = (mistakes.count() + problems.omitted, switched_off.len());
            tracing::warn!("{first}");
            tracing::warn!(
                "the scripts have {count} such warnings, which switch off {off} items; `check` lists them"
            );
        }
    }

    fn keyword_counts(&self) -> KeywordCounts {
        let classes = self.lexicon.words.iter().filter_map(|word| {
            let bindings = [Role::Trigger, Role::Effect, Role::History].map(|it| word.bindings(it));
            bindings.into_iter().flatten().map(|binding| binding.class).min()
        });
        let count = |class| classes.clone().filter(|&it| it == class).count();
        let unknown: HashSet<_> =
            self.findings.switched_off.iter().flat_map(|it| &it.keywords).collect();
        KeywordCounts {
            simulated: count(Class::Simulated),
            stored: count(Class::Stored),
            cosmetic: count(Class::Cosmetic),
            unknown: unknown.len(),
        }
    }

    /// The problems' diagnostics in order, each once, with what may have been meant.
    pub(super) fn render<'p>(
        &self,
        problems: impl Iterator<Item = &'p Problem>,
    ) -> Vec<Diagnostic> {
        let mut suggestions = HashMap::new();
        let mut diagnostics: Vec<Diagnostic> = problems
            .filter_map(|Problem { diagnostic, misspelt, kind }| {
                let suggest = |(word, candidates): &'p (Box<str>, Candidates)| {
                    *suggestions
                        .entry((word, *candidates))
                        .or_insert_with(|| self.suggest(word, *candidates))
                };
                let mut diagnostic = diagnostic.clone();
                match misspelt.as_ref().and_then(suggest) {
                    Some(meant) => diagnostic.message += &format!("; did you mean `{meant}`?"),
                    None if *kind == ProblemKind::PossibleTypo => return None,
                    None => {}
                }
                Some(diagnostic)
            })
            .collect();
        diagnostics.shared_sort_by(Ord::cmp);
        diagnostics.dedup();
        diagnostics
    }

    fn suggest(&self, word: &str, candidates: Candidates) -> Option<&str> {
        let lexicon = &self.lexicon;
        fn keys<V>(
            map: &foldhash::HashMap<impl Deref<Target = str>, V>,
        ) -> impl Iterator<Item = &str> {
            map.keys().map(|key| &**key)
        }
        let in_role = |role| {
            let words = lexicon.words.iter().filter(move |word| !word.bindings(role).is_empty());
            words.map(|word| &*word.name).chain(keys(&lexicon.groups))
        };
        match candidates {
            Candidates::Triggers => {
                closest(word, in_role(Role::Trigger).chain(["limit", "else", "else_if"]))
            }
            Candidates::Effects => {
                closest(word, in_role(Role::Effect).chain(["limit", "else", "else_if"]))
            }
            Candidates::Events => closest(word, keys(&lexicon.events)),
            Candidates::Templates => closest(word, keys(&lexicon.templates)),
            // Every short tag is one edit from many others, so none is suggested.
            Candidates::Subjects => closest(
                word,
                keys(&lexicon.subjects).chain(["root", "from", "prev", "this", "owner"]),
            )
            .filter(|it| it.len() > 3),
            Candidates::Groups => closest(word, keys(&lexicon.groups)),
            Candidates::ModifierKeys => closest(word, keys(&lexicon.modifier_keys)),
            Candidates::OnActions => {
                closest(word, self.setup.keywords.on_actions.iter().map(|it| &*it.name))
            }
            Candidates::Words(words) => closest(word, words.iter().copied()),
        }
    }
}
