//! Reading `common/on_actions`. An on-action gathers unrelated things, so a fault in one of its
//! statements switches off only that statement.

use super::{Loader, report_faults};
use crate::ecs::BuildError;
use crate::script::compile::{Body, Clause, Scopes};
use crate::script::definitions::OnActionScript;
use crate::script::lexicon::Role;
use crate::script::problems::{Candidates, ProblemKind, excerpt, warning_at};
use crate::script::report::SwitchedOff;
use crate::script::sources::Parsed;

pub(super) const FOLDER: &str = "common/on_actions";
const LEFT_OUT: &str = "; this statement is left out";

impl Loader<'_, '_> {
    pub(super) fn load_on_actions(&mut self, files: &Parsed) -> Result<(), BuildError> {
        let (lexicon, schema) = (self.compiler.lexicon, self.compiler.schema);
        let blocks = self.compiler.problems.blocks_of(files.within(FOLDER));
        for (name, entry, block) in self.compiler.problems.keep_last("on-action", blocks) {
            let known =
                self.keywords.on_actions.iter().find(|it| it.name.eq_ignore_ascii_case(&name));
            let Some(action) = known else {
                if block.entries().next().is_some() {
                    let warning =
                        warning_at(entry, format!("the game never runs `{}`", excerpt(&name)));
                    self.compiler.problems.add(
                        warning,
                        ProblemKind::Mistake,
                        Some((&name, Candidates::OnActions)),
                    );
                }
                continue;
            };
            let kind = lexicon.kind_of(schema, action.kind, &action.name)?;
            let body = Body::of(block, &["events", "random_events"]);
            let switched_off = &mut self.findings.switched_off;
            let effect = self.compiler.script_of_statements(
                (&body, Role::Effect),
                Scopes::rooted_in(kind),
                |compiler, _, faults| {
                    report_faults(compiler.problems, &faults, LEFT_OUT);
                    switched_off.push(SwitchedOff::new("statement", &name, &faults));
                },
            );
            let mut lists = |key| {
                let lists = block.entries().filter(|it| it.has_key(key)).filter_map(Clause::of);
                let compiler = &mut *self.compiler;
                let read = |list| {
                    let events = compiler.event_list(&list);
                    events
                        .map_err(|fault| report_faults(compiler.problems, &[*fault], LEFT_OUT))
                        .ok()
                };
                lists.filter_map(read).collect::<Vec<_>>()
            };
            let events = lists("events").into_iter().flatten().map(|(event, _)| event).collect();
            let (random_lists, origin) =
                (lists("random_events"), self.origin("on-action", &name, entry));
            let action = OnActionScript {
                origin,
                kind,
                schedule: action.schedule,
                effect,
                events,
                random_lists,
            };
            self.definitions.on_actions.add(action.origin.name, action);
        }
        Ok(())
    }
}
