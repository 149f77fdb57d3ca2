//! Compiling history: effects that run once, as the match is set up.

use super::{Loader, report_faults};
use crate::ecs::{BuildError, Kind, PublicId};
use crate::script::bytecode::Script;
use crate::script::compile::{Body, Cause, Scopes, Statement};
use crate::script::definitions::Origin;
use crate::script::keywords::KindName;
use crate::script::lexicon::Role;
use crate::script::liveness::Writes;
use crate::script::problems::excerpt;
use crate::script::state::{Name, Subject};
use crate::script::{OwnedEntry, lower_case};

/// The history of a scenario's entities.
#[derive(Default)]
pub(crate) struct History {
    written: Vec<(KindName, u32, Vec<OwnedEntry>)>,
    pub(in crate::script) compiled: Vec<(Subject, Origin, Script)>,
}

impl History {
    pub fn add<K: Kind>(&mut self, id: PublicId<K>, entries: Vec<OwnedEntry>) {
        self.written.push((KindName::of::<K>(), id.0, entries));
    }
}

impl Loader<'_, '_> {
    pub(super) fn load_history(&mut self, history: &mut History) -> Result<(), BuildError> {
        let (lexicon, schema) = (self.compiler.lexicon, self.compiler.schema);
        for (kind, index, entries) in std::mem::take(&mut history.written) {
            let kind = lexicon.kind_of(schema, kind, "history")?;
            let subject = Subject::new(kind, index);
            let (Some(first), Some(name)) = (entries.first(), subject.name(schema)) else {
                continue;
            };
            let unused = &mut self.findings.unused_history;
            let mut count_unused = |key: &str| {
                let place = format!("{}: {}", lexicon.scope_name(kind), excerpt(key));
                *unused.entry(place).or_default() += 1;
            };
            // Most of a real mod's history is of no use here, and need not be compiled to see that.
            let mut body = Body::of(entries.iter().map(OwnedEntry::entry), &[]);
            body.statements.retain(|statement| {
                let Statement::One(entry) = statement else { return true };
                let key = lower_case(entry.key().map_or("", |key| key.raw()));
                let has_use = |it: &crate::script::lexicon::Word| {
                    [Role::History, Role::Effect].iter().any(|&role| !it.bindings(role).is_empty())
                };
                let is_known = lexicon.word(&key).is_some_and(|(_, word)| has_use(word))
                    || lexicon.subject(&key).is_some();
                is_known || {
                    count_unused(&key);
                    false
                }
            });
            let script = self.compiler.script_of_statements(
                (&body, Role::History),
                Scopes::rooted_in(kind),
                |compiler, entry, faults| {
                    if faults
                        .iter()
                        .any(|fault| matches!(fault.cause, Cause::Keyword(_) | Cause::Form(_)))
                    {
                        count_unused(&lower_case(entry.key().map_or("", |key| key.raw())));
                    } else {
                        report_faults(
                            compiler.problems,
                            &faults,
                            "; this part of history is left out",
                        );
                    }
                },
            );
            if script.code.len() > 1 {
                let (title, file) =
                    (format!("the history of {name}"), first.entry().document().file());
                history.compiled.push((
                    subject,
                    Origin::new(Name::NONE, title, file, (1, 1)),
                    script,
                ));
            }
        }
        self.findings.history_writes =
            Writes::of(lexicon, history.compiled.iter().map(|it| &it.2)).into();
        Ok(())
    }
}
