//! Running effects on the world.

use std::ops::ControlFlow;

use smallvec::SmallVec;

use super::clauses::Clauses;
use super::lists::with_spare_list;
use super::values::{Frame, Selection};
use super::{Columns, Machine, indexes};
use crate::ecs::{Level, Pooled};
use crate::modifiers::{Active, EffectKey, Label};
use crate::num::{Decimal, Dice, Tick};
use crate::script::bytecode::{
    Act, Change, FactQuery, Instruction, ListId, Operand, Script, Target, Trigger, children,
};
use crate::script::definitions::Origin;
use crate::script::lexicon::Table;
use crate::script::play::Next;
use crate::script::state::{Context, Datum, Fact, FactKey, Name, Runtime, Shown, Subject};
use crate::script::{Reader, Scripts, Truth, limits};
use crate::systems::World;

type Code = [Instruction<Act>];

/// The run has reached a limit, which has been reported.
pub(in crate::script) struct Halt;

/// One effect, and all the events that it fires at once.
pub(in crate::script) struct Run<'a> {
    pub world: &'a mut World,
    pub scripts: &'a Scripts,
    /// The script that is running, and its scopes.
    pub origin: &'a Origin,
    pub context: Context,
    /// How many events in a row led to the running script.
    pub chain: u32,
    /// The events that fire once the script ends, each with the length of its chain.
    pub fired: SmallVec<[Option<(Next<'a>, Context, u32)>; 4]>,
    steps: u32,
}

impl<'a> Run<'a> {
    /// Runs `work` for a script, and then fires the events that the script queued.
    pub fn start(
        world: &'a mut World,
        (scripts, origin): (&'a Scripts, &'a Origin),
        context: Context,
        work: impl FnOnce(&mut Self) -> Result<(), Halt>,
    ) {
        let _lap = world.stopwatch.lap(crate::ecs::Work::Script, &origin.title);
        world.refresh_shadows();
        let (fired, steps) = (SmallVec::new(), limits::RUN_STEPS);
        let mut run = Self { world, scripts, origin, context, chain: 0, fired, steps };
        _ = work(&mut run).and_then(|()| run.fire_queued());
        run.origin.trace(run.world, run.context.root);
    }

    #[inline]
    pub fn reader(&self) -> Reader<'_> {
        Reader::of_world(self.world, self.scripts)
    }

    /// Reports that the running script has reached a limit.
    pub fn fault(&mut self, what: impl std::fmt::Display) -> Halt {
        self.origin.report(self.world, self.context.root, what);
        Halt
    }

    pub fn spend(&mut self, steps: u32) -> Result<(), Halt> {
        let left = self.steps.checked_sub(steps);
        let message = format_args!("took more than {} steps, and was stopped", limits::RUN_STEPS);
        self.steps = left.ok_or_else(|| self.fault(message))?;
        Ok(())
    }

    /// Runs `work` on the stack machine, and charges its steps to this run.
    pub fn evaluate<R>(&mut self, work: impl FnOnce(&mut Machine<'_, '_>) -> R) -> Result<R, Halt> {
        let reader = self.reader();
        let mut machine = Machine::new(&reader, &self.context);
        let (result, left) = (work(&mut machine), machine.steps);
        if left == 0 {
            let limit = limits::CONDITION_STEPS;
            return Err(self.fault(format_args!(
                "has a condition of more than {limit} steps, and was stopped"
            )));
        }
        self.spend(limits::CONDITION_STEPS - left).map(|()| result)
    }

    /// Whether a condition holds for the root.
    pub fn holds(&mut self, trigger: Option<&Trigger>) -> Result<bool, Halt> {
        self.holds_in(trigger, Frame::of(self.context.root))
    }

    fn holds_in(&mut self, trigger: Option<&Trigger>, frame: Frame) -> Result<bool, Halt> {
        let Some(trigger) = trigger else { return Ok(true) };
        self.evaluate(|machine| machine.test(&trigger.code, frame) == Truth::Yes)
    }

    /// Runs an effect for the root.
    pub fn perform(&mut self, script: Option<&Script>) -> Result<(), Halt> {
        script.map_or(Ok(()), |script| self.act(&script.code, Frame::of(self.context.root)))
    }

    /// Dice for this script and subject, which the rolls of other scripts and entities cannot shift.
    pub fn dice(&mut self, subject: Subject) -> Dice {
        let key = self.reader().key_of(subject);
        self.world.fresh_dice(&self.origin.title, key)
    }

    fn in_order(&mut self, code: &Code, frame: Frame) -> Result<(), Halt> {
        if frame.this == Subject::NOBODY {
            return Ok(());
        }
        children(code).try_for_each(|child| self.act(child, frame))
    }

    fn as_kind(&self, subject: Subject, kind: u8) -> Subject {
        let reader = self.reader();
        reader.as_kind(subject, kind).and_then(|it| reader.if_exists(it)).unwrap_or_default()
    }

    fn act(&mut self, code: &Code, frame: Frame) -> Result<(), Halt> {
        self.spend(1)?;
        match code[0].op {
            Act::Sequence | Act::Hidden | Act::Case(_) | Act::WeightedCase(_) => {
                self.in_order(code, frame)?
            }
            Act::Text(_) | Act::Shown(_) => {}
            Act::Call(ref routine) => self.act(&routine.code, frame)?,
            Act::Branch => {
                for case in children(code) {
                    if let Act::Case(limit) = &case[0].op
                        && self.holds_in(limit.as_ref(), frame)?
                    {
                        return self.in_order(case, frame);
                    }
                }
            }
            Act::While(ref limit) => self.repeat(code, limit, frame)?,
            Act::Within(target) => {
                let subject =
                    self.reader().target(target, frame, &self.context).unwrap_or_default();
                self.in_order(code, frame.entering(subject))?;
            }
            Act::As(kind) => {
                self.in_order(code, Frame { this: self.as_kind(frame.this, kind), ..frame })?
            }
            Act::Each(list, ref limit, most) => {
                self.each(code, (list, limit.as_ref(), most), frame)?
            }
            Act::Chance(ref chance) => {
                let chance = self.reader().operand(chance, frame, &self.context).map(Datum::number);
                let roll = self.dice(frame.this).below(100 * Decimal::ONE.raw() as u64) as i64;
                if roll < chance.unwrap_or_default().raw() {
                    self.in_order(code, frame)?;
                }
            }
            Act::RandomList => self.random_list(code, frame)?,
            Act::Native(effect, ref operands) => self.call_native(effect, operands, frame)?,
            _ => self.change(&code[0].op, frame)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn call_native(&mut self, effect: u32, operands: &[Operand], frame: Frame) -> Result<(), Halt> {
        let (effect, reader) = (&self.scripts.lexicon.effects[effect as usize], self.reader());
        let subject = reader.as_kind(frame.this, effect.kind).and_then(|it| reader.if_exists(it));
        let raws = reader.arguments((operands, &effect.parameters), frame, &self.context).flatten();
        let Some((subject, raws)) = subject.filter(|&it| it != Subject::NOBODY).zip(raws) else {
            return Ok(());
        };
        let is_full = |&kind: &usize| self.world.entity_tables[kind].living() >= limits::SPAWNED;
        if let Some(kind) = effect.spawns.filter(is_full) {
            let (limit, kind) = (limits::SPAWNED, self.world.schema.kinds[kind].name);
            return Err(self.fault(format_args!(
                "would make more than {limit} of the kind `{kind}`, and was stopped"
            )));
        }
        (effect.call)(self.world, &[subject.index()], raws);
        Ok(())
    }

    /// Runs any other instruction that has no children.
    #[inline(never)]
    fn change(&mut self, act: &Act, frame: Frame) -> Result<(), Halt> {
        let (scripts, now) = (self.scripts, self.world.tick);
        // A duration of zero ends as the next tick begins.
        let until = |ticks: Option<u32>| ticks.map(|ticks| now + ticks.max(1));
        match *act {
            Act::Store(ref store, ticks) => match self.each_named(&store.0, frame) {
                Some(each) => {
                    each.iter().for_each(|it| self.store(it, &store.1, until(ticks), frame))
                }
                None => self.store(&store.0, &store.1, until(ticks), frame),
            },
            Act::Fire(kind, event, ticks, spread) => {
                let root = self.as_kind(frame.this, kind);
                let extra = if spread > 0 {
                    self.dice(root).below(u64::from(spread) + 1) as u32
                } else {
                    0
                };
                let context = Context {
                    root,
                    from: self.context.root,
                    targets: self.context.targets.clone(),
                };
                self.send(event, context, ticks.saturating_add(extra))?;
            }
            Act::FireOneOf(ref events) => self.fire_one_of(events, frame.this)?,
            Act::SwapNames(ref other) => {
                let own = scripts
                    .lexicon
                    .faction_kind
                    .map_or(Subject::NOBODY, |it| self.as_kind(frame.this, it));
                if let Some(Datum::Subject(other)) =
                    self.reader().operand(other, frame, &self.context)
                    && own != Subject::NOBODY
                {
                    scripts.swap_names(self.world, [own, other]);
                }
            }
            Act::SaveTarget(name) => {
                self.context.targets.retain(|saved| saved.0 != name);
                if self.context.targets.len() == limits::SAVED_TARGETS {
                    let limit = limits::SAVED_TARGETS;
                    self.fault(format_args!(
                        "saved over {limit} event targets, and lost the oldest"
                    ));
                    self.context.targets.remove(0);
                }
                self.context.targets.push((name, frame.this));
            }
            Act::AddEffect(kind, ref key, ticks) => {
                self.add_effect(self.as_kind(frame.this, kind), key, until(ticks))?
            }
            Act::RemoveEffect(kind, ref key) => {
                self.remove_effect(self.as_kind(frame.this, kind), key)?
            }
            _ => unreachable!("the others have children"),
        }
        Ok(())
    }

    fn repeat(&mut self, code: &Code, limit: &Trigger, frame: Frame) -> Result<(), Halt> {
        for _ in 0..limits::LOOP_ROUNDS {
            if !self.holds_in(Some(limit), frame)? {
                return Ok(());
            }
            self.in_order(code, frame)?;
        }
        if self.holds_in(Some(limit), frame)? {
            self.fault(format_args!(
                "has a `while` of more than {} rounds, which was left",
                limits::LOOP_ROUNDS
            ));
        }
        Ok(())
    }

    fn each(
        &mut self,
        code: &Code,
        (list, limit, most): (ListId, Option<&Trigger>, Option<u32>),
        frame: Frame,
    ) -> Result<(), Halt> {
        let kind = self.scripts.lexicon.lists[list as usize].of;
        let inner = |index: u32| frame.entering(Subject::new(kind, index));
        with_spare_list(|members| {
            let reader = self.reader();
            if limit.is_some() && reader.is_whole_kind(list) {
                let mut columns = Pooled::<Columns>::default();
                let in_play = self.scripts.lexicon.scope(kind).and_then(|it| it.in_play);
                let (mask, steps) =
                    columns.candidates((&reader, self.world), (kind, limit), in_play);
                let is_in_play = |&it: &u32| reader.is_in_play(inner(it).this) == Some(true);
                members.extend(indexes(mask).filter(is_in_play));
                self.spend(steps.saturating_add(mask.len() as u32))?;
            } else {
                _ = reader.members(list, frame.this, &mut |member| {
                    members.push(member.index());
                    ControlFlow::Continue(())
                });
            }
            self.spend(members.len() as u32)?;
            // The members are chosen first, so that what is done to one cannot rule another out.
            let (mut chosen, mut clauses) = (0, Clauses::of(limit));
            for place in 0..members.len() {
                let member = inner(members[place]);
                if limit.is_none() || self.evaluate(|it| clauses.hold(it, member))? {
                    members.swap(chosen, place);
                    chosen += 1;
                }
            }
            members.truncate(chosen);
            if let Some(most) = most.filter(|&most| (most as usize) < chosen) {
                let mut dice = self.dice(frame.this);
                for place in 0..most as usize {
                    members.swap(place, place + dice.below((chosen - place) as u64) as usize);
                }
                members.truncate(most as usize);
            }
            if let [_, Instruction { op: Act::Native(effect, operands), .. }] = code
                && self.call_for_all((*effect, operands), (kind, members), frame)?
            {
                return Ok(());
            }
            members.iter().try_for_each(|&member| match self.reader().exists(inner(member).this) {
                Some(true) => self.in_order(code, inner(member)),
                _ => Ok(()),
            })
        })
    }

    /// Calls native code for each of a scenario's entities, if its arguments are the same whatever it does, and returns
    /// whether they are. A large mod's history charts the map in this way.
    fn call_for_all(
        &mut self,
        (effect, operands): (u32, &[Operand]),
        (kind, members): (u8, &[u32]),
        frame: Frame,
    ) -> Result<bool, Halt> {
        let (effect, reader) = (&self.scripts.lexicon.effects[effect as usize], self.reader());
        let frame = frame.entering(Subject::NOBODY);
        let is_fixed = |operand: &Operand| match *operand {
            Operand::Constant(_) => true,
            Operand::Target(target @ (Target::Root | Target::From | Target::Prev), Some(kind)) => {
                !reader.has_spawned(kind)
                    && reader
                        .target(target, frame, &self.context)
                        .is_some_and(|it| it.kind() == kind)
            }
            _ => false,
        };
        let is_plain = effect.kind == kind && effect.spawns.is_none() && !reader.has_spawned(kind);
        let arguments =
            || reader.arguments((operands, &effect.parameters), frame, &self.context)?;
        let Some(raws) = (is_plain && operands.iter().all(is_fixed)).then(arguments).flatten()
        else {
            return Ok(false);
        };
        self.spend(members.len() as u32)?;
        if !members.is_empty() {
            (effect.call)(self.world, members, raws);
        }
        Ok(true)
    }

    fn random_list(&mut self, code: &Code, frame: Frame) -> Result<(), Halt> {
        let dice = self.dice(frame.this);
        let winner = self.evaluate(|machine| {
            let weighed = children(code).map(|case| match &case[0].op {
                Act::WeightedCase(weight) => (case, machine.weigh_in(weight, frame)),
                _ => (case, Decimal::ZERO),
            });
            crate::script::play::draw(dice, weighed)
        })?;
        winner.map_or(Ok(()), |case| self.in_order(case, frame))
    }

    /// If a query names `all` of a table that allows that, a query for each name that it means.
    fn each_named(&self, query: &FactQuery, frame: Frame) -> Option<Vec<FactQuery>> {
        let (all, set) = self.scripts.lexicon.tables[query.table? as usize].all?;
        let reader = self.reader();
        reader.select(query, frame, &self.context)?.filter(|it| it.name == Some(all))?;
        let members = FactQuery { table: Some(set), name: None, about: None, ..*query };
        let members = reader.facts(reader.select(&members, frame, &self.context)??)?;
        let named = |name| Some(Operand::Constant(Datum::Name(name)));
        Some(members.map(|it| FactQuery { name: named(it.0.name), ..*query }).collect())
    }

    fn store(&mut self, query: &FactQuery, change: &Change, until: Option<Tick>, frame: Frame) {
        let (reader, scripts) = (self.reader(), self.scripts);
        let Some(Some(found)) = reader.select(query, frame, &self.context) else { return };
        let (holder, key, found_table) = (found.holder, found.key(), found.table_id);
        let table = &scripts.lexicon.tables[found.table_id as usize];
        let (outgoing, value) = match change {
            Change::Remove => (Some(found), None),
            Change::Insert => {
                let others = Selection { about: None, name: None, ..found };
                (table.is_single.then_some(others), Some(Datum::Since(reader.tick())))
            }
            Change::Calculate(operation, operand) => {
                let operand =
                    reader.operand(operand, frame, &self.context).unwrap_or(Datum::Nothing);
                if operand == Datum::Nothing {
                    return;
                }
                (
                    None,
                    reader
                        .value(found)
                        .map(|old| table.within_bounds(operation.apply(old, operand))),
                )
            }
        };
        let outgoing: SmallVec<[FactKey; 8]> = outgoing
            .and_then(|it| reader.facts(it))
            .into_iter()
            .flatten()
            .map(|it| *it.0)
            .collect();
        outgoing.into_iter().for_each(|key| self.write_both_ways(table, holder, key, None));
        if key.about.is_spawned() {
            self.remove_facts_about_despawned(table, holder);
        }
        let value = if found_table == scripts.lexicon.own.saved_targets {
            self.note_global_target(key.name, value)
        } else {
            value
        };
        if let Some(value) = value {
            self.write_both_ways(
                table,
                holder,
                key,
                (value != table.default).then_some(Fact { value, until }),
            );
        }
    }

    /// Nothing reads such facts. Removing them as others are written keeps them from piling up.
    fn remove_facts_about_despawned(&mut self, table: &Table, holder: Subject) {
        let reader = self.reader();
        let facts = reader.entries(holder, table.level, |it| &it.facts);
        let keys = facts
            .into_iter()
            .flat_map(|it| it.from(Some(&FactKey::of(table.name))))
            .map(|it| *it.0);
        let stale = keys
            .take_while(|it| it.table == table.name)
            .filter(|it| reader.find(it.about).is_missing());
        for key in SmallVec::<[FactKey; 8]>::from_iter(stale) {
            self.scripts.write_fact(self.world, table, holder, key, None);
        }
    }

    /// Keeps the world's spawned targets in line with a change of its saved ones, and returns the value for the fact.
    fn note_global_target(&mut self, name: Name, value: Option<Datum>) -> Option<Datum> {
        let Some(store) = &self.scripts.lexicon.spawned_targets else { return value };
        let spawned = match value {
            Some(Datum::Subject(it)) if it.is_spawned(&self.world.schema) => {
                Some(self.reader().store(it))
            }
            _ => None,
        };
        if spawned.is_some() || store.in_world(self.world, 0, None).from(None).next().is_some() {
            store.edit(self.world, 0, |all| match spawned {
                Some(it) => all.insert(name, Shown(it), Level::new(1)),
                // No name stands for every name.
                None => all.retain(|key, _| ![*key, Name::NONE].contains(&name)),
            });
        }
        spawned.map(|it| Datum::Subject(Subject::unknown(it.kind()))).or(value)
    }

    fn write_both_ways(
        &mut self,
        table: &Table,
        holder: Subject,
        key: FactKey,
        fact: Option<Fact>,
    ) {
        self.scripts.write_fact(self.world, table, holder, key, fact);
        if table.is_mutual && key.about.kind() == table.kind {
            let (other, about) =
                (self.reader().find(key.about), self.reader().store(holder).without_owner());
            self.scripts.write_fact(self.world, table, other, FactKey { about, ..key }, fact);
        }
    }

    pub fn add_effect(
        &mut self,
        subject: Subject,
        key: &EffectKey,
        until: Option<Tick>,
    ) -> Result<(), Halt> {
        let Some(scope) = self.scripts.lexicon.scope(subject.kind()) else { return Ok(()) };
        let level = self.scripts.lexicon.effect_level(&self.world.schema, scope.kind, &key.0);
        for template in self.scripts.definitions.obsoletes.get(&*key.0).into_iter().flatten() {
            self.remove_effect(subject, &(template.clone().into(), Label::of("")))?;
        }
        let now = self.world.tick;
        let is_new = scope.stores.effects.edit(self.world, subject.index(), |effects| {
            let is_new = !effects.iter().any(|((template, _), _)| *template == key.0);
            Active { strength: Decimal::ONE, until, since: None }.put_in(
                effects,
                key.clone(),
                level,
                now,
            );
            is_new
        });
        if self.scripts.has_effect_hooks(&key.0) {
            let stored = self.reader().store(subject).without_owner();
            Runtime::of_mut(self.world).expiry_timers.extend(until.map(|until| (until, stored)));
        }
        if is_new == Some(true) { self.run_effect_hooks(subject, &key.0, true) } else { Ok(()) }
    }

    /// Ends an effect. An empty source in the key matches any source.
    pub fn remove_effect(&mut self, subject: Subject, key: &EffectKey) -> Result<(), Halt> {
        let Some(scope) = self.scripts.lexicon.scope(subject.kind()) else { return Ok(()) };
        if self.reader().is_affected(subject, key, Level::UNKNOWN) != Some(true) {
            return Ok(());
        }
        let is_gone = scope.stores.effects.edit(self.world, subject.index(), |effects| {
            effects.retain(|(template, source), _| {
                *template != key.0 || !key.1.is_empty() && *source != key.1
            });
            !effects.iter().any(|((template, _), _)| *template == key.0)
        });
        if is_gone == Some(true) { self.run_effect_hooks(subject, &key.0, false) } else { Ok(()) }
    }
}
