//! Scripts that native code asks for: history, on-actions and events by name.

use smallvec::SmallVec;

use super::{Next, draw, subjects, with_scripts};
use crate::ecs::{Id, Kind, PublicId};
use crate::modifiers::Label;
use crate::num::Decimal;
use crate::script::definitions::{OnActionScript, Origin};
use crate::script::evaluate::{Columns, Halt, Machine, Run};
use crate::script::keywords::Schedule;
use crate::script::load::History;
use crate::script::state::{
    Context, Job, Name, Runtime, StoredContext, StoredSubject, Subject, bit_is_set,
};
use crate::script::{Names, Reader, Scripts, Truth, limits};
use crate::systems::World;

impl Scripts {
    /// Fires an event now, or after so many ticks, if its trigger then holds.
    pub(super) fn fire(&self, world: &mut World, event: Name, context: Context, ticks: u32) {
        if let Some(script) = self.definitions.events.get(event) {
            Run::start(world, (self, &script.origin), Context::of(context.root), |run| {
                run.send(event, context, ticks)
            });
        }
    }
}

impl Run<'_> {
    /// The scopes for an event of a list. A faction's event, in the list of an entity that it owns, goes to the faction.
    fn context_for(&self, event: Name, subject: Subject) -> Option<Context> {
        let root =
            self.reader().as_kind(subject, self.scripts.definitions.events.get(event)?.kind)?;
        Some(Context { root, ..self.context.clone() })
    }

    fn queue_for(&mut self, event: Name, subject: Subject) {
        if let Some(context) = self.context_for(event, subject) {
            self.queue(Next::Event(event), context);
        }
    }

    /// Fires one of the events whose triggers hold, by weight.
    pub(in crate::script) fn fire_one_of(
        &mut self,
        events: &[(Name, Decimal)],
        subject: Subject,
    ) -> Result<(), Halt> {
        self.spend(super::events::STEPS_TO_SEND)?;
        let (scripts, mut cases) = (self.scripts, SmallVec::<[_; 32]>::new());
        for &(name, weight) in events {
            // An event that is switched off keeps its share, or the others would come too often.
            let is_possible =
                match scripts.definitions.events.get(name).zip(self.context_for(name, subject)) {
                    Some((event, context)) => {
                        let own = std::mem::replace(&mut self.context, context);
                        let is_possible = self.may_fire(event);
                        self.context = own;
                        is_possible?
                    }
                    None => true,
                };
            cases.extend(is_possible.then_some((name, weight)));
        }
        draw(self.dice(subject), cases.into_iter())
            .into_iter()
            .for_each(|it| self.queue_for(it, subject));
        Ok(())
    }
}

impl OnActionScript {
    pub(super) fn run(&self, world: &mut World, scripts: &Scripts, context: Context) {
        // An action may be about an entity's death.
        let reader = Reader::of_world(world, scripts);
        let is_gone = reader.has_spawned(self.kind) && reader.exists(context.root) == Some(false);
        if context.root.kind() != self.kind
            || !is_gone && reader.is_in_play(context.root) != Some(true)
        {
            return;
        }
        Run::start(world, (scripts, &self.origin), context, |run| {
            run.perform(Some(&self.effect))?;
            let root = run.context.root;
            for &event in &self.events {
                run.queue_for(event, root);
            }
            self.random_lists.iter().try_for_each(|list| run.fire_one_of(list, root))
        });
    }
}

impl World {
    #[track_caller]
    fn subject_with<K: Kind>(&self, id: Id<K>) -> StoredSubject {
        self.stored_subject(self.schema.kind::<K>().index, id.0)
    }

    fn add_job(&mut self, name: &str, job: impl FnOnce(Name) -> Job) {
        if let Some(name) = self.schema.find_content::<Names>().and_then(|names| names.find(name)) {
            Runtime::of_mut(self).jobs.push_back(job(name));
        }
    }

    /// Fires a scripted event for an entity before the world next settles, if its trigger then
    /// holds. Nothing happens if no such event is active.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn fire_event<K: Kind>(&mut self, id: impl Into<Id<K>>, event: &str) {
        let context = StoredContext {
            root: self.subject_with(id.into()),
            from: StoredSubject::default(),
            targets: Vec::new(),
        };
        self.add_job(event, |event| Job::Event(event, context));
    }

    /// Runs an [on-action](crate::script::Keywords::on_action) for an entity before the world next
    /// settles, if scripts define it. `from` is its `FROM`. It runs even if the entity has been despawned by then.
    ///
    /// # Panics
    /// If the kind `K`, or the kind of a given `from`, is not registered.
    #[track_caller]
    pub fn run_on_action<K: Kind, From: Kind>(
        &mut self,
        action: &str,
        id: impl Into<Id<K>>,
        from: Option<PublicId<From>>,
    ) {
        let from = from.map(|it| self.subject_with(it.into())).unwrap_or_default();
        self.add_on_action(action, self.subject_with(id.into()), from);
    }

    /// Like [`run_on_action`](Self::run_on_action), with a `FROM` that may be spawned.
    ///
    /// # Panics
    /// If either kind is not registered.
    #[track_caller]
    pub fn run_on_action_from<K: Kind, From: Kind>(
        &mut self,
        action: &str,
        id: impl Into<Id<K>>,
        from: impl Into<Id<From>>,
    ) {
        self.add_on_action(action, self.subject_with(id.into()), self.subject_with(from.into()));
    }

    fn add_on_action(&mut self, action: &str, root: StoredSubject, from: StoredSubject) {
        self.add_job(action, |action| {
            Job::OnAction(action, StoredContext { root, from, targets: Vec::new() })
        });
    }

    /// Starts a [switched](crate::script::Keywords::switches) effect before the world next settles,
    /// with no price, wait or test of its conditions.
    ///
    /// # Panics
    /// If the kind `K` is not registered, or the game has no scripts.
    #[track_caller]
    pub fn switch_on<K: Kind>(&mut self, id: impl Into<Id<K>>, effect: Name) {
        let subject = self.subject_with(id.into());
        Runtime::of_mut(self).jobs.push_back(Job::Start(effect, subject));
    }

    /// Ends a [switched](crate::script::Keywords::switches) effect before the world next settles,
    /// with all that [`SwitchOff`](crate::script::SwitchOff) would do.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn switch_off<K: Kind>(&mut self, id: impl Into<Id<K>>, effect: &str) {
        let subject = self.subject_with(id.into());
        self.add_job(effect, |effect| Job::End(effect, subject));
    }
}

/// Runs the queued jobs, and returns whether any ran. `rounds` counts the calls in a row that had jobs, which
/// is limited because handlers and scripts can trigger each other without end.
pub(crate) fn run_jobs(world: &mut World, rounds: u32) -> bool {
    if Runtime::find(world).is_none_or(|runtime| runtime.jobs.is_empty()) {
        return false;
    }
    with_scripts(world, |world, scripts| {
        let (definitions, count) = (&scripts.definitions, Runtime::of(world).jobs.len());
        let is_endless = rounds >= limits::CHAIN_LENGTH || count > limits::JOBS;
        world.refresh_shadows();
        for done in 1..=count {
            let job = Runtime::of_mut(world).jobs.pop_front().expect("they were counted");
            let origin = match job {
                Job::Event(name, _) => definitions.events.get(name).map(|it| &it.origin),
                Job::OnAction(name, _) => definitions.on_actions.get(name).map(|it| &it.origin),
                Job::Start(name, _) | Job::End(name, _) => {
                    definitions.effects.get(name).map(|it| &it.origin)
                }
            };
            let reader = Reader::of_world(world, scripts);
            match (origin, job) {
                // An effect that is switched off for a fault can still be had, without its scripts.
                (None, Job::Start(name, subject)) => {
                    let (subject, text) =
                        (reader.find(subject), reader.content::<Names>().text(name));
                    let Some((template, _)) = scripts.lexicon.templates.get(text) else { continue };
                    let origin = Origin::new(name, format!("the effect `{text}`"), "", (1, 1));
                    Run::start(world, (scripts, &origin), Context::of(subject), |run| {
                        run.add_effect(subject, &(template.clone().into(), Label::of("")), None)
                    });
                }
                (None, _) => {}
                (Some(origin), _) if is_endless => {
                    origin.report(
                        world,
                        Subject::NOBODY,
                        "and the game's rules set each other off without end, and were stopped",
                    );
                    Runtime::of_mut(world).jobs.drain(..count - done);
                    return false;
                }
                (_, Job::Event(name, context)) => {
                    let context = reader.find_context(&context);
                    scripts.fire(world, name, context, 0);
                }
                (_, Job::OnAction(name, context)) => {
                    let context = reader.find_context(&context);
                    definitions
                        .on_actions
                        .get(name)
                        .into_iter()
                        .for_each(|it| it.run(world, scripts, context.clone()));
                }
                (_, Job::Start(name, subject)) => {
                    let subject = reader.find(subject);
                    let effect =
                        definitions.effects.get(name).filter(|it| it.kind == subject.kind());
                    effect
                        .into_iter()
                        .for_each(|it| it.start(world, scripts, Context::of(subject)));
                }
                (_, Job::End(name, subject)) => {
                    let subject = reader.find(subject);
                    definitions
                        .effects
                        .get(name)
                        .into_iter()
                        .for_each(|it| it.end(world, scripts, subject));
                }
            }
        }
        true
    })
}

/// Runs history.
pub(crate) fn start(world: &mut World, history: History) {
    with_scripts(world, |world, scripts| {
        for (subject, origin, script) in &history.compiled {
            Run::start(world, (scripts, origin), Context::of(*subject), |run| {
                run.perform(Some(script))
            });
        }
    });
}

/// Runs the rules and then the on-actions of a match's start.
pub(crate) fn begin_match(world: &mut World) {
    with_scripts(world, |world, scripts| {
        world.refresh_shadows();
        let mut columns = Columns::default();
        for rule in
            scripts.definitions.at_start.iter().filter_map(|&it| scripts.definitions.events.get(it))
        {
            let (reader, question) =
                (Reader::of_world(world, scripts), (rule.kind, rule.trigger.as_ref()));
            let (candidates, _) = columns.candidates((&reader, world), question, None);
            let has_any = candidates.iter().any(|&it| it != 0);
            let all =
                scripts.lexicon.scope(rule.kind).filter(|_| has_any).map(|it| subjects(world, it));
            for subject in all.into_iter().flatten().filter(|it| bit_is_set(candidates, it.index()))
            {
                let (reader, context) = (Reader::of_world(world, scripts), Context::of(subject));
                if Machine::new(&reader, &context).holds(rule.trigger.as_ref()) == Truth::Yes {
                    scripts.fire(world, rule.origin.name, context, 0);
                }
            }
        }
        for action in
            scripts.definitions.on_actions.all.iter().filter(|it| it.schedule == Schedule::AtStart)
        {
            let all = scripts.lexicon.scope(action.kind).map(|scope| subjects(world, scope));
            all.into_iter().flatten().for_each(|it| action.run(world, scripts, Context::of(it)));
        }
        super::maintenance::mark_lists_stale(world);
    });
}
