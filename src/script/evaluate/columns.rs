//! The column evaluator, which tests every entity of a kind at once into a bit mask.
//!
//! Clauses narrow the mask in order of cost, and each looks only at the entities that are still in
//! question. What has no column is left to the stack machine, and so is tested last.

use super::machine::Code;
use super::values::Frame;
use super::{Machine, Memo};
use crate::ecs::{Entities, ones};
use crate::script::bytecode::{Interval, ReadingId, Test, Trigger, children};
use crate::script::lexicon::{ListSource, ReadingSource};
use crate::script::state::{Context, Runtime, Subject};
use crate::script::{Reader, Truth, limits};

/// A call to more instructions than this is left to the stack machine, which counts its steps.
pub(super) const LARGEST_CALL: u64 = 4096;
/// The raw values of a keyword that says `yes`.
const YES: Interval = Interval { low: 1, span: i64::MAX as u64 - 1 };

/// Room for [`Condition::select`](crate::script::Condition::select) to work in. Once it has grown,
/// selecting allocates nothing.
#[derive(Default)]
pub struct Columns {
    memo: Memo,
    spare_masks: Vec<Vec<u64>>,
    selected: Vec<u64>,
}

/// How a clause is tested, the cheapest way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// 64 entities to an operation.
    Bits,
    /// Straight from a component's rows.
    Field,
    /// Worked out for each entity, but only once in a poll.
    Gathered,
    Machine,
}

impl Cost {
    const ALL: [Self; 4] = [Self::Bits, Self::Field, Self::Gathered, Self::Machine];
}

/// A way to clear the bits of entities that the caller has no use for.
pub(in crate::script) struct Thinning<'a> {
    /// If so it comes before the columns, and otherwise it spares only the stack machine.
    pub is_cheap: bool,
    pub thin_out: &'a dyn Fn(&mut [u64]),
}

/// One condition's pass over one kind.
struct Pass<'c, 'a> {
    columns: &'c mut Columns,
    reader: &'c Reader<'a>,
    world: &'a Entities,
    kind: u8,
    steps: u32,
}

/// The pass took more steps than it may.
struct OutOfSteps;

type Outcome<T = ()> = Result<T, OutOfSteps>;

impl Columns {
    /// Forgets what was gathered, which must be done whenever the world has changed.
    pub(in crate::script) fn begin_poll(&mut self) {
        self.memo.clear();
    }

    /// A bit for each entity of a kind that is in play, and for which the condition holds.
    /// Empty if that took too many steps.
    pub(in crate::script) fn select<'a>(
        &mut self,
        (reader, world): (&Reader<'a>, &'a Entities),
        (kind, trigger): (u8, Option<&Trigger>),
        thinning: Option<Thinning<'_>>,
    ) -> Option<&[u64]> {
        let scope = reader.scripts.lexicon.scope(kind);
        let (count, in_play) = scope.map_or((0, None), |it| (it.count, it.in_play));
        let mut mask = std::mem::take(&mut self.selected);
        mask.clear();
        mask.resize(count as usize / 64, u64::MAX);
        mask.extend((count % 64 > 0).then(|| (1 << (count % 64)) - 1));
        let mut pass = Pass { columns: self, reader, world, kind, steps: limits::RUN_STEPS };
        let outcome = Cost::ALL.into_iter().try_for_each(|cost| {
            if let Some(Thinning { is_cheap, thin_out }) = thinning
                && cost == (if is_cheap { Cost::Field } else { Cost::Machine })
                && !is_empty(&mask)
            {
                thin_out(&mut mask);
            }
            if let (Cost::Gathered, Some(reading)) = (cost, in_play) {
                pass.narrow_to(reading, YES, &mut mask);
            }
            trigger.map_or(Ok(()), |it| pass.narrow_by_clauses_of(cost, &it.code, &mut mask))
        });
        self.selected = mask;
        outcome.ok().map(|()| &self.selected[..])
    }
}

/// The indexes of a mask's set bits.
#[inline]
pub(in crate::script) fn indexes(mask: &[u64]) -> impl Iterator<Item = u32> {
    let in_word = |(word, &bits)| ones(bits).map(move |bit| (word * 64_usize + bit) as u32);
    mask.iter().enumerate().flat_map(in_word)
}

/// Clears the bit of each entity that is not to be kept.
#[inline]
pub(in crate::script) fn retain(mask: &mut [u64], mut keeps: impl FnMut(u32) -> bool) {
    for (first, word) in (0..).step_by(64).zip(mask) {
        let mut kept = 0;
        for bit in ones(*word) {
            kept |= u64::from(keeps(first + bit as u32)) << bit;
        }
        *word = kept;
    }
}

fn is_empty(mask: &[u64]) -> bool {
    mask.iter().all(|&word| word == 0)
}

fn keep_only(mask: &mut [u64], others: &[u64]) {
    let (shared, beyond) = mask.split_at_mut(others.len().min(mask.len()));
    shared.iter_mut().zip(others).for_each(|(word, other)| *word &= other);
    beyond.fill(0);
}

fn keep_members(mask: &mut [u64], group: &ListSource) {
    let ListSource::Group(members) = group else { return };
    let mut members = members.iter().copied().peekable();
    for (word, bits) in (0..).zip(mask) {
        let in_word = std::iter::from_fn(|| members.next_if(|member| member / 64 == word));
        *bits &= in_word.fold(0, |group, member| group | 1 << (member % 64));
    }
}

impl Pass<'_, '_> {
    fn spend(&mut self, steps: u32) -> Outcome {
        self.steps = self.steps.checked_sub(steps).ok_or(OutOfSteps)?;
        Ok(())
    }

    /// The cost of the code's dearest clause.
    fn cost(&mut self, code: &Code) -> Outcome<Cost> {
        self.spend(1)?;
        let lexicon = &self.reader.scripts.lexicon;
        Ok(match code[0].op {
            Test::All | Test::Any | Test::Neither => {
                let mut dearest = Cost::Bits;
                for child in children(code) {
                    dearest = dearest.max(self.cost(child)?);
                    if dearest == Cost::Machine {
                        break;
                    }
                }
                dearest
            }
            Test::Call(ref routine) if routine.unfolded <= LARGEST_CALL => {
                self.cost(&routine.code)?
            }
            ref test if self.is_same_for_all(test) => Cost::Bits,
            Test::Inside(reading, _) => match &lexicon.readings[reading as usize] {
                reading if reading.kind != self.kind => Cost::Machine,
                reading if reading.is_cheap() => Cost::Field,
                _ => Cost::Gathered,
            },
            Test::Flag(table, _) if lexicon.tables[table as usize].kind == self.kind => Cost::Bits,
            Test::InGroup(list) if lexicon.lists[list as usize].of == self.kind => Cost::Bits,
            _ => Cost::Machine,
        })
    }

    /// Of the clauses that must all hold for the code to, narrows by those of one cost.
    fn narrow_by_clauses_of(&mut self, cost: Cost, code: &Code, mask: &mut [u64]) -> Outcome {
        match code[0].op {
            _ if is_empty(mask) => Ok(()),
            Test::All => {
                self.spend(1)?;
                children(code).try_for_each(|child| self.narrow_by_clauses_of(cost, child, mask))
            }
            Test::Neither => self.drop_by_children_of(cost, code, mask),
            Test::Call(ref routine) if routine.unfolded <= LARGEST_CALL => {
                self.narrow_by_clauses_of(cost, &routine.code, mask)
            }
            _ if self.cost(code)? == cost => self.narrow_by_clause(code, mask),
            _ => Ok(()),
        }
    }

    /// Clears the bit of each entity for which a child of this cost holds.
    fn drop_by_children_of(&mut self, cost: Cost, code: &Code, mask: &mut [u64]) -> Outcome {
        for child in children(code) {
            if !is_empty(mask) && self.cost(child)? == cost {
                self.drop_those(mask, |pass, holding| pass.narrow(child, holding))?;
            }
        }
        Ok(())
    }

    /// Clears the bits that `narrow` leaves set in a copy of the mask.
    fn drop_those(
        &mut self,
        mask: &mut [u64],
        narrow: impl FnOnce(&mut Self, &mut [u64]) -> Outcome,
    ) -> Outcome {
        let mut copy = self.columns.spare_masks.pop().unwrap_or_default();
        copy.clear();
        copy.extend_from_slice(mask);
        let outcome = narrow(self, &mut copy);
        mask.iter_mut().zip(&copy).for_each(|(word, dropped)| *word &= !dropped);
        self.columns.spare_masks.push(copy);
        outcome
    }

    /// Clears the bit of each entity for which the code does not hold.
    fn narrow(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        Cost::ALL.into_iter().try_for_each(|cost| self.narrow_by_clauses_of(cost, code, mask))
    }

    /// As [`Self::narrow`], for code that cannot be taken apart into clauses that must all hold.
    fn narrow_by_clause(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        self.spend(mask.len() as u32)?;
        let lexicon = &self.reader.scripts.lexicon;
        match code[0].op {
            Test::Any => self.drop_those(mask, |pass, failing| {
                Cost::ALL.into_iter().try_for_each(|it| pass.drop_by_children_of(it, code, failing))
            })?,
            ref test if self.is_same_for_all(test) => {
                if !self.holds_for(code, 0)? {
                    mask.fill(0);
                }
            }
            Test::Inside(reading, interval) => self.narrow_to(reading, interval, mask),
            Test::Flag(table, ref key) if lexicon.tables[table as usize].kind == self.kind => {
                keep_only(mask, Runtime::of(self.world).holders(key));
            }
            Test::InGroup(list) if lexicon.lists[list as usize].of == self.kind => {
                keep_members(mask, &lexicon.lists[list as usize].source);
            }
            _ => {
                for (first, word) in (0..).step_by(64).zip(mask) {
                    for bit in ones(*word) {
                        *word ^= u64::from(!self.holds_for(code, first + bit as u32)?) << bit;
                    }
                }
            }
        }
        Ok(())
    }

    fn is_same_for_all(&self, test: &Test) -> bool {
        let lexicon = &self.reader.scripts.lexicon;
        match *test {
            Test::Always(_) | Test::IsKind(_) => true,
            Test::Inside(reading, _) => {
                lexicon.readings[reading as usize].kind == lexicon.global_kind
            }
            Test::Flag(table, _) => lexicon.tables[table as usize].kind == lexicon.global_kind,
            _ => false,
        }
    }

    fn holds_for(&mut self, code: &Code, index: u32) -> Outcome<bool> {
        let context = Context::of(Subject::new(self.kind, index));
        let mut machine = Machine::new(self.reader, &context).with(&mut self.columns.memo);
        let truth = machine.test(code, Frame::of(context.root));
        let steps = limits::CONDITION_STEPS - machine.steps;
        self.spend(steps)?;
        if truth == Truth::Unknown { Err(OutOfSteps) } else { Ok(truth == Truth::Yes) }
    }

    fn narrow_to(&mut self, id: ReadingId, interval: Interval, mask: &mut [u64]) {
        let (reader, memo) = (self.reader, &mut self.columns.memo);
        let reading = &reader.scripts.lexicon.readings[id as usize];
        if let ReadingSource::Field(read, at) = &reading.source
            && reading.kind == self.kind
            && read.narrow(self.world, *at, interval, mask)
        {
            return;
        }
        retain(mask, |index| {
            let raw = memo.reading(reader, id, Subject::new(self.kind, index));
            raw.is_some_and(|raw| interval.contains(raw))
        });
    }
}
