//! The stack machine, which tests one entity and short-circuits. Its stack holds the scopes.

use std::ops::ControlFlow;

use super::Memo;
use super::values::Frame;
use crate::ecs::Level;
use crate::modifiers::EffectKey;
use crate::num::Decimal;
use crate::script::bytecode::{Comparison, Instruction, KeywordId, ListId, MAX_LOCALS, Operand};
use crate::script::bytecode::{Interval, Test, Trigger, Weight, children, first_to_run};
use crate::script::lexicon::ListSource;
use crate::script::state::{Context, Datum, Subject};
use crate::script::{Reader, Truth, limits};

pub(super) type Code = [Instruction<Test>];

pub(in crate::script) struct Machine<'r, 'a> {
    pub(super) reader: &'r Reader<'a>,
    pub(super) context: &'r Context,
    /// The steps that are left. Once they run out, every answer is unknown. On the world, that is the only
    /// cause of an unknown answer.
    pub(super) steps: u32,
    memo: Option<&'r mut Memo>,
}

impl<'r, 'a> Machine<'r, 'a> {
    #[inline]
    pub fn new(reader: &'r Reader<'a>, context: &'r Context) -> Self {
        Self { reader, context, steps: limits::CONDITION_STEPS, memo: None }
    }

    /// Makes the machine share the values that it reads with other machines, through `memo`.
    #[inline]
    pub fn with(self, memo: &'r mut Memo) -> Self {
        Self { memo: Some(memo), ..self }
    }

    /// Whether a condition holds for the root. A missing condition holds.
    #[inline]
    pub fn holds(&mut self, trigger: Option<&Trigger>) -> Truth {
        trigger.map_or(Truth::Yes, |it| self.test(&it.code, Frame::of(self.context.root)))
    }

    /// A weight for the root. A factor counts only if its condition is known to hold.
    pub fn weigh(&mut self, weight: &Weight) -> Decimal {
        self.weigh_in(weight, Frame::of(self.context.root))
    }

    pub(in crate::script) fn weigh_in(&mut self, weight: &Weight, frame: Frame) -> Decimal {
        let counting =
            weight.factors.iter().filter(|(_, it)| self.test(&it.code, frame) == Truth::Yes);
        counting.fold(weight.base, |product, &(factor, _)| product * factor).max(Decimal::ZERO)
    }

    /// Whether the first instruction holds.
    #[inline]
    pub(in crate::script) fn test(&mut self, code: &Code, frame: Frame) -> Truth {
        self.run(code, (0, code[0].exits[1] as usize), frame)
    }

    /// Whether all the children of a scope or an iterator hold.
    #[inline]
    pub(super) fn all(&mut self, code: &Code, frame: Frame) -> Truth {
        self.run(code, (1, code.len()), frame)
    }

    /// Follows exits from `start` until one leaves the code, and returns whether it led to `success`.
    #[inline]
    fn run(&mut self, code: &Code, ends: (usize, usize), frame: Frame) -> Truth {
        // There is one loop with a memo and one without, since a loop that did both would not fit in the
        // registers.
        if self.memo.is_some() {
            self.follow_exits::<true>(code, ends, frame)
        } else {
            self.follow_exits::<false>(code, ends, frame)
        }
    }

    #[inline(never)]
    fn follow_exits<const HAS_MEMO: bool>(
        &mut self,
        code: &Code,
        (start, success): (usize, usize),
        frame: Frame,
    ) -> Truth {
        let mut place = first_to_run(code, start);
        while let Some(Instruction { op, length, exits }) = code.get(place) {
            let Some(steps) = self.steps.checked_sub(1) else { return Truth::Unknown };
            self.steps = steps;
            // A match with so few arms compiles to branches, which are predicted better than a jump table.
            let truth = match *op {
                Test::Inside(property, interval) => {
                    let raw = match &mut self.memo {
                        Some(memo) if HAS_MEMO => memo.property(self.reader, property, frame.this),
                        _ => self.reader.property(property, frame.this),
                    };
                    raw.map(|raw| interval.contains(raw)).into()
                }
                Test::Flag(table, ref key) => self.reader.has_flag(table, key, frame.this).into(),
                _ => {
                    let clause = &code[place..][..*length as usize];
                    self.test_slow_path(clause, frame).unwrap_or(Truth::Unknown)
                }
            };
            place += match truth {
                Truth::No => exits[0] as usize,
                Truth::Yes => exits[1] as usize,
                Truth::Unknown => return self.finish_after_unknown(place, code, frame),
            };
        }
        (place == success).into()
    }

    /// Finishes a run in which the instruction at `unknown` had no answer, and so no exit. No earlier clause
    /// has decided the connectives around it, but a later one still may.
    #[inline(never)]
    fn finish_after_unknown(&mut self, unknown: usize, code: &Code, frame: Frame) -> Truth {
        if unknown == 0 {
            return Truth::Unknown;
        }
        let decisive = Truth::from(matches!(code[0].op, Test::Any | Test::Neither));
        let (mut start, mut answer) = (1, !decisive);
        for child in children(code) {
            let truth = match unknown.checked_sub(start) {
                Some(place) if place >= child.len() => !decisive,
                Some(place) => self.finish_after_unknown(place, child, frame),
                None => self.test(child, frame),
            };
            start += child.len();
            if truth != !decisive {
                answer = truth;
            }
            if answer == decisive {
                break;
            }
        }
        if matches!(code[0].op, Test::Neither) { !answer } else { answer }
    }

    #[inline(never)]
    fn test_slow_path(&mut self, code: &Code, frame: Frame) -> Option<Truth> {
        let (reader, context) = (self.reader, self.context);
        let operand = |operand| reader.operand(operand, frame, context);
        Some(match code[0].op {
            Test::Always(holds) => holds.into(),
            Test::IsKind(kind) => (frame.this.kind() == kind).into(),
            Test::Branch => self.branch(code, frame),
            Test::Bears(property, named) => Interval::of_subject(reader.bearer(named))
                .contains(reader.property(property, frame.this)?)
                .into(),
            Test::Call(ref routine) => self.test(&routine.code, frame),
            Test::Within(_) | Test::As(_) => match self.enter(&code[0].op, frame)? {
                Frame { this: Subject::NOBODY, .. } => Truth::No,
                inner => self.all(code, inner),
            },
            Test::Some(list) => self.some(list, frame, |machine, inner| machine.all(code, inner)),
            Test::Every(list) => {
                !self.some(list, frame, |machine, inner| !machine.all(code, inner))
            }
            Test::Tally(comparison, ref amount) => {
                self.tally(code, (comparison, operand(amount)?), frame)
            }
            Test::Compare(ref parts) => {
                parts.1.holds(operand(&parts.0)?, operand(&parts.2)?).into()
            }
            Test::Holds(ref query, age) => {
                let Some(selection) = reader.select(query, frame, context)? else {
                    return Some(Truth::No);
                };
                let is_old_enough = |value| !matches!(value, Datum::Since(it) if age > 0 && reader.tick() - it < age);
                reader.facts(selection)?.any(|(_, fact)| is_old_enough(fact.value)).into()
            }
            Test::InGroup(list) => {
                let list = &reader.scripts.lexicon.lists[list as usize];
                let is_member = |it: &[u32]| it.binary_search(&frame.this.index()).is_ok();
                (frame.this.kind() == list.of
                    && matches!(&list.source, ListSource::Group(it) if is_member(it)))
                .into()
            }
            Test::Affected(kind, ref key, level) => {
                reader.is_affected(reader.as_kind(frame.this, kind)?, key, level)?.into()
            }
            Test::Native(test, ref operands) => {
                let test = &reader.scripts.lexicon.tests[test as usize];
                let subject = reader.if_exists(reader.as_kind(frame.this, test.kind)?)?;
                match reader.arguments((operands, &test.parameters), frame, context)? {
                    Some(raws) if subject != Subject::NOBODY => {
                        (test.call)(reader, subject.index(), raws)
                            .or(reader.absent().map(|_| false))?
                            .into()
                    }
                    _ => Truth::No,
                }
            }
            Test::IsSomebody(target) => {
                reader.exists(reader.target(target, frame, context)?)?.into()
            }
            Test::Scratch => self.scratch(code, frame),
            // Only an empty connective gets here, since one with children is jumped over.
            Test::All | Test::Neither => Truth::Yes,
            Test::Any => Truth::No,
            Test::Inside(..) | Test::Flag(..) | Test::Count(..) | Test::Calculate(..) => {
                unreachable!("the loop or their parents run them")
            }
        })
    }

    /// The frame of the children of `Within` or `As`.
    pub(in crate::script) fn enter(&self, test: &Test, frame: Frame) -> Option<Frame> {
        Some(match *test {
            Test::Within(target) => {
                frame.entering(self.reader.target(target, frame, self.context)?)
            }
            Test::As(kind) => Frame { this: self.reader.as_kind(frame.this, kind)?, ..frame },
            _ => frame,
        })
    }

    /// Tests an `if` chain. Where a limit is unknown, the answer is known only if every possible branch
    /// agrees.
    fn branch(&mut self, code: &Code, frame: Frame) -> Truth {
        let (mut parts, mut so_far) = (children(code), None);
        let agree = |so_far: Option<Truth>, truth| match so_far {
            Some(other) if other != truth => Truth::Unknown,
            _ => truth,
        };
        while let Some(first) = parts.next() {
            let truth = self.test(first, frame);
            let Some(body) = parts.next() else { return agree(so_far, truth) };
            match truth {
                Truth::No => {}
                Truth::Yes => return agree(so_far, self.test(body, frame)),
                Truth::Unknown => so_far = Some(agree(so_far, self.test(body, frame))),
            }
        }
        agree(so_far, Truth::Yes)
    }

    /// Visits a list's members, for one step each. Returns `None` if there may be others, or if the steps ran
    /// out.
    fn members(
        &mut self,
        list: ListId,
        subject: Subject,
        mut visit: impl FnMut(&mut Self, Subject) -> ControlFlow<()>,
    ) -> Option<()> {
        let reader = self.reader;
        let mut visit = |machine: &mut Self, member| {
            machine.steps = machine.steps.saturating_sub(1);
            if machine.steps == 0 { ControlFlow::Break(()) } else { visit(machine, member) }
        };
        // Only a native list is built in full however early the loop ends, so only native lists are memoised.
        let source = &reader.scripts.lexicon.lists[list as usize].source;
        let memo = self.memo.as_mut().filter(|_| matches!(source, ListSource::Native(_)));
        let is_whole = match memo.and_then(|memo| memo.list(reader, list, subject)) {
            None => reader.members(list, subject, &mut |member| visit(self, member)).is_some(),
            Some((mut places, is_whole)) => {
                _ = places.try_for_each(|place| {
                    let member = self.memo.as_ref().map_or(Subject::NOBODY, |it| it.member(place));
                    visit(self, member)
                });
                is_whole
            }
        };
        (is_whole && self.steps > 0).then_some(())
    }

    /// Whether some member of a list passes.
    fn some(
        &mut self,
        list: ListId,
        frame: Frame,
        passes: impl Fn(&mut Self, Frame) -> Truth,
    ) -> Truth {
        let mut some = Truth::No;
        let is_whole = self.members(list, frame.this, |machine, member| {
            some = some.max(passes(machine, frame.entering(member)));
            if some == Truth::Yes { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        if is_whole.is_some() { some } else { some.max(Truth::Unknown) }
    }

    /// The least and the most that the children of a tally can come to.
    pub(in crate::script) fn count(&mut self, code: &Code, frame: Frame) -> (Decimal, Decimal) {
        let (mut least, mut most) = (Decimal::ZERO, Decimal::ZERO);
        let mut add = |truth: Truth, worth: Option<Decimal>| match (truth, worth) {
            (Truth::No, _) => {}
            (Truth::Yes, Some(worth)) => (least, most) = (least + worth, most + worth),
            (_, Some(worth)) => {
                (least, most) = (least + worth.min(Decimal::ZERO), most + worth.max(Decimal::ZERO))
            }
            (_, None) => (least, most) = (Decimal::MIN, Decimal::MAX),
        };
        for child in children(code) {
            match child[0].op {
                Test::Count(list, weight) => {
                    self.count_members(child, (list, weight), frame, &mut add)
                }
                _ => add(self.test(child, frame), Some(Decimal::ONE)),
            }
        }
        (least, most)
    }

    fn count_members(
        &mut self,
        code: &Code,
        (list, weight): (ListId, Option<KeywordId>),
        frame: Frame,
        add: &mut impl FnMut(Truth, Option<Decimal>),
    ) {
        let reader = self.reader;
        let is_whole = self.members(list, frame.this, |machine, member| {
            let worth =
                weight.map_or(Some(Decimal::ONE), |it| Some(reader.keyword(it, member)?.number()));
            add(machine.all(code, frame.entering(member)), worth);
            ControlFlow::Continue(())
        });
        if is_whole.is_none() {
            add(Truth::Unknown, weight.is_none().then_some(Decimal::from(u32::MAX)));
        }
    }

    fn tally(
        &mut self,
        code: &Code,
        (comparison, amount): (Comparison, Datum),
        frame: Frame,
    ) -> Truth {
        let (least, most) = self.count(code, frame);
        let [low, high] = [least, most].map(|count| comparison.holds(Datum::Number(count), amount));
        let is_point = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let straddles = is_point && least < amount.number() && amount.number() < most;
        if low == high && !straddles { low.into() } else { Truth::Unknown }
    }

    fn scratch(&mut self, code: &Code, frame: Frame) -> Truth {
        let (mut locals, mut all) = ([Some(Datum::Nothing); MAX_LOCALS], Truth::Yes);
        for child in children(code) {
            self.steps = self.steps.saturating_sub(1);
            let value = |operand: &Operand| match *operand {
                Operand::Local(local) => locals[usize::from(local)],
                _ => self.reader.operand(operand, frame, self.context),
            };
            match &child[0].op {
                &Test::Calculate(local, operation, ref operand) => {
                    let is_set = operation == crate::script::bytecode::Arithmetic::Set;
                    let old = locals[usize::from(local)].or(is_set.then_some(Datum::Nothing));
                    locals[usize::from(local)] =
                        old.zip(value(operand)).map(|(old, new)| operation.apply(old, new));
                }
                Test::Compare(parts) => {
                    let both = value(&parts.0).zip(value(&parts.2));
                    all = all.min(both.map(|(left, right)| parts.1.holds(left, right)).into());
                }
                _ => unreachable!("nothing else is compiled here"),
            }
        }
        all
    }
}

impl Reader<'_> {
    /// Whether a subject has an effect that is known from `level` up. An empty source matches any source.
    pub(in crate::script) fn is_affected(
        &self,
        subject: Subject,
        key: &EffectKey,
        level: Level,
    ) -> Option<bool> {
        let mut effects = self.entries(subject, level, |stores| &stores.effects)?.from(None);
        Some(effects.any(|(found, _)| found.0 == key.0 && (key.1.is_empty() || found.1 == key.1)))
    }
}
