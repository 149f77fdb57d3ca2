//! The column evaluator, which tests every entity of a kind at once into a bit mask.
//!
//! Clauses narrow the mask in order of cost, and each looks only at the entities that are still in
//! question. What has no column is left to the stack machine, and so is tested last.

use super::dependencies::{DependencyScan, Traversal, is_loop, sole_fact};
use super::machine::Code;
use super::masks::{self, indexes, is_empty, keep_members, keep_only, retain};
use super::values::Frame;
use super::{Machine, Memo};
use crate::ecs::{Entities, Level, ones};
use crate::script::bytecode::{Interval, PropertyId, Test, Trigger, children};
use crate::script::keywords::Sort;
use crate::script::lexicon::{ListSource, PropertySource, Table};
use crate::script::state::{Context, Datum, FactKey, Name, Runtime, Subject, bit_is_set};
use crate::script::{Reader, Truth, limits};

/// With fewer candidate entities than this, ruling some out costs more than testing them on the stack
/// machine.
const MIN_TO_RULE_OUT: u32 = 24;
/// A call to more instructions than this is left to the stack machine, which counts its steps.
pub(super) const MAX_INLINED_CALL: u64 = 4096;
/// The raw values of a keyword that says `yes`.
const YES: Interval = Interval { low: 1, span: i64::MAX as u64 - 1 };

/// Working buffers for [`Condition::select`](crate::script::Condition::select). Once they have grown,
/// selecting allocates nothing.
#[derive(Default)]
// For benchmarks and tests; it may change in any version.
#[doc(hidden)]
pub struct Columns {
    memo: Memo,
    spare_masks: Vec<Vec<u64>>,
    selected: Vec<u64>,
}

/// How a clause is tested, the cheapest way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    /// One bitwise operation tests 64 entities.
    Bits,
    /// The value is read straight from a component's rows.
    Field,
    /// The value is computed for each entity, but only once in a poll.
    Gathered,
    Machine,
    /// The stack machine may go through a list for each entity.
    Loop,
}

impl Cost {
    const ALL: [Self; 5] = [Self::Bits, Self::Field, Self::Gathered, Self::Machine, Self::Loop];
}

/// A way to clear the bits of entities that the caller has no use for.
pub(in crate::script) struct Prefilter<'a> {
    /// A cheap prefilter runs before any field is read. Any other runs only before the stack machine.
    pub is_cheap: bool,
    pub narrow_mask: &'a dyn Fn(&mut [u64]),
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

    /// Returns a bit for each entity of a kind that is in play, and for which the condition holds. Returns
    /// `None` if that took too many steps.
    pub(in crate::script) fn select<'a>(
        &mut self,
        (reader, world): (&Reader<'a>, &'a Entities),
        (kind, trigger): (u8, Option<&Trigger>),
        prefilter: Option<Prefilter<'_>>,
    ) -> Option<&[u64]> {
        let in_play = reader.scripts.lexicon.scope(kind).and_then(|it| it.in_play);
        let mut mask = std::mem::take(&mut self.selected);
        let mut pass = Pass { columns: self, reader, world, kind, steps: limits::RUN_STEPS };
        pass.fill(kind, &mut mask);
        if Some(kind) == reader.scripts.lexicon.faction_kind
            && !world.schema.status.stored.factions.is_empty()
        {
            retain(&mut mask, |it| !reader.is_eliminated(Subject::new(kind, it)));
        }
        let outcome = Cost::ALL.into_iter().try_for_each(|cost| {
            if let Some(Prefilter { is_cheap, narrow_mask }) = prefilter
                && cost == (if is_cheap { Cost::Field } else { Cost::Machine })
                && !is_empty(&mask)
            {
                narrow_mask(&mut mask);
            }
            if let (Cost::Gathered, Some(property)) = (cost, in_play) {
                pass.narrow_to(property, YES, &mut mask);
            }
            trigger.map_or(Ok(()), |it| pass.narrow_by_clauses_of(cost, &it.code, &mut mask))
        });
        self.selected = mask;
        outcome.ok().map(|()| &self.selected[..])
    }

    /// Returns a bit for each entity of a kind that passes a condition's cheap clauses, and the steps that this
    /// took. `in_play` counts as one more clause. None of those clauses reads another scope, so the condition may be part of any script.
    pub(in crate::script) fn candidates<'a>(
        &mut self,
        (reader, world): (&Reader<'a>, &'a Entities),
        (kind, trigger): (u8, Option<&Trigger>),
        in_play: Option<PropertyId>,
    ) -> (&[u64], u32) {
        self.begin_poll();
        let mut mask = std::mem::take(&mut self.selected);
        let mut pass = Pass { columns: self, reader, world, kind, steps: limits::RUN_STEPS };
        pass.fill(kind, &mut mask);
        if let Some(trigger) = trigger {
            // A pass that runs out of steps has cleared only bits that it should.
            let narrow = |cost| pass.narrow_by_clauses_of(cost, &trigger.code, &mut mask);
            _ = [Cost::Bits, Cost::Field].into_iter().try_for_each(narrow);
        }
        let is_cheap = |&it: &PropertyId| reader.scripts.lexicon.properties[it as usize].is_cheap();
        in_play.into_iter().filter(is_cheap).for_each(|it| pass.narrow_to(it, YES, &mut mask));
        let steps = limits::RUN_STEPS - pass.steps;
        self.selected = mask;
        (&self.selected, steps)
    }
}

impl<'a> Pass<'_, 'a> {
    fn spend(&mut self, steps: u32) -> Outcome {
        self.steps = self.steps.checked_sub(steps).ok_or(OutOfSteps)?;
        Ok(())
    }

    /// Sets a mask to every entity of a kind that scripts are about.
    fn fill(&self, kind: u8, mask: &mut Vec<u64>) {
        masks::fill(mask, self.reader.public_count(kind));
        if self.reader.has_spawned(kind) {
            let slots = &self.world.entity_tables[usize::from(kind)].slot_entries;
            mask.resize(slots.len().div_ceil(64), 0);
            for (slot, entry) in slots.iter().enumerate().take(Subject::LIMIT) {
                mask[slot / 64] |= u64::from(entry.entity.is_some()) << (slot % 64);
            }
        }
    }

    /// How many entities of a kind there are. A mask's length would depend on free slots.
    fn size(&self, kind: u8) -> u32 {
        let living = self.world.entity_tables[usize::from(kind)].living() as u32;
        if self.reader.has_spawned(kind) { living } else { self.reader.public_count(kind) }
    }

    /// The cost of the code's most expensive clause.
    fn cost(&mut self, code: &Code) -> Outcome<Cost> {
        self.spend(1)?;
        let lexicon = &self.reader.scripts.lexicon;
        Ok(match code[0].op {
            Test::All | Test::Any | Test::Neither | Test::Branch => {
                let mut costliest = Cost::Bits;
                for child in children(code) {
                    costliest = costliest.max(self.cost(child)?);
                    if costliest == Cost::Loop {
                        break;
                    }
                }
                costliest
            }
            Test::Call(ref routine) if routine.inlined_size <= MAX_INLINED_CALL => {
                self.cost(&routine.code)?
            }
            // A loop is run once, and only if cheaper clauses leave anything.
            _ if self.is_same_for_all(code)? => {
                if code.len() > 1 {
                    Cost::Gathered
                } else {
                    Cost::Bits
                }
            }
            ref test if let Some((id, interval)) = self.reader.as_interval(test) => {
                match &lexicon.properties[id as usize] {
                    property if property.kind != self.kind => Cost::Machine,
                    property if matches!(property.source, PropertySource::Identity) => Cost::Bits,
                    _ if self.key_of_value(id, interval).is_some() => Cost::Bits,
                    property if property.is_cheap() => Cost::Field,
                    _ => Cost::Gathered,
                }
            }
            Test::Flag(table, _) if lexicon.tables[table as usize].kind == self.kind => Cost::Bits,
            Test::InGroup(list) if lexicon.lists[list as usize].of == self.kind => Cost::Bits,
            Test::Affected(kind, ..) if kind == self.kind => Cost::Bits,
            ref test if self.own_fact(test).is_some() => Cost::Field,
            _ => {
                self.spend(code.len() as u32 - 1)?;
                let may_loop = |it: &Test| is_loop(it) || matches!(it, Test::Call(_));
                if code.iter().any(|it| may_loop(&it.op)) { Cost::Loop } else { Cost::Machine }
            }
        })
    }

    fn is_same_for_all(&mut self, code: &Code) -> Outcome<bool> {
        let mut scan = DependencyScan { lexicon: &self.reader.scripts.lexicon, steps: 0 };
        let is_same = scan.is_same_for_all(code, self.kind);
        self.spend(scan.steps).map(|()| is_same)
    }

    fn own_fact(&self, test: &Test) -> Option<FactKey> {
        let (holder, key) = sole_fact(&self.reader.scripts.lexicon, test, self.kind)?;
        (holder == self.kind).then_some(key)
    }

    fn table_of(&self, property: PropertyId) -> Option<&'a Table> {
        let lexicon = &self.reader.scripts.lexicon;
        let PropertySource::Stored(table) = lexicon.properties[property as usize].source else {
            return None;
        };
        Some(&lexicon.tables[table as usize]).filter(|it| it.kind == self.kind && it.is_indexed())
    }

    /// If the test asks for a stored name other than the default, the index key of the entities that have
    /// that name.
    fn key_of_value(
        &self,
        property: PropertyId,
        Interval { low, span }: Interval,
    ) -> Option<FactKey> {
        let (table, name) = (self.table_of(property)?, Name(u32::try_from(low).ok()?));
        let is_name =
            matches!(self.reader.scripts.lexicon.properties[property as usize].sort, Sort::Name);
        let is_indexed =
            is_name && span == 0 && name != Name::NONE && table.default != Datum::Name(name);
        is_indexed.then_some(FactKey { name, ..FactKey::of(table.name) })
    }

    /// Narrows the mask by those of the code's required clauses that have this cost.
    fn narrow_by_clauses_of(&mut self, cost: Cost, code: &Code, mask: &mut [u64]) -> Outcome {
        match code[0].op {
            _ if is_empty(mask) => Ok(()),
            Test::All => {
                self.spend(1)?;
                children(code).try_for_each(|child| self.narrow_by_clauses_of(cost, child, mask))
            }
            Test::Neither => self.drop_by_children_of(cost, code, mask),
            Test::Call(ref routine) if routine.inlined_size <= MAX_INLINED_CALL => {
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
        self.with_spare_mask(|pass, copy| {
            copy.extend_from_slice(mask);
            narrow(pass, copy)?;
            mask.iter_mut().zip(&*copy).for_each(|(word, dropped)| *word &= !dropped);
            Ok(())
        })
    }

    fn with_spare_mask(
        &mut self,
        work: impl FnOnce(&mut Self, &mut Vec<u64>) -> Outcome,
    ) -> Outcome {
        let mut spare = self.columns.spare_masks.pop().unwrap_or_default();
        spare.clear();
        let outcome = work(self, &mut spare);
        self.columns.spare_masks.push(spare);
        outcome
    }

    /// Clears the bit of each entity for which the code does not hold.
    fn narrow(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        Cost::ALL.into_iter().try_for_each(|cost| self.narrow_by_clauses_of(cost, code, mask))
    }

    /// Narrows the mask by one clause, which cannot be split into parts that must all hold.
    fn narrow_by_clause(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        self.spend(self.size(self.kind).div_ceil(64))?;
        let lexicon = &self.reader.scripts.lexicon;
        match code[0].op {
            Test::Any => self.drop_those(mask, |pass, failing| {
                Cost::ALL.into_iter().try_for_each(|it| pass.drop_by_children_of(it, code, failing))
            })?,
            Test::Branch => self.narrow_by_branches(code, mask)?,
            _ if self.is_same_for_all(code)? => {
                if !self.holds_for(code, 0)? {
                    mask.fill(0);
                }
            }
            ref test if let Some((property, interval)) = self.reader.as_interval(test) => {
                self.narrow_to(property, interval, mask)
            }
            Test::Flag(table, ref key) if lexicon.tables[table as usize].kind == self.kind => {
                keep_only(mask, Runtime::of(self.world).holders(self.kind, key));
            }
            Test::InGroup(list) if lexicon.lists[list as usize].of == self.kind => {
                if let ListSource::Group(members) = &lexicon.lists[list as usize].source {
                    keep_members(mask, members.iter().copied());
                }
            }
            Test::Affected(kind, ref key, _) if kind == self.kind => {
                let indexed =
                    Runtime::of(self.world).holders(self.kind, &FactKey::of_effect(kind, key));
                let unsettled =
                    lexicon.scope(kind).and_then(|it| it.stores.effects.unsettled(self.world));
                for (place, word) in mask.iter_mut().enumerate() {
                    *word &=
                        indexed.get(place).unwrap_or(&0) | unsettled.map_or(0, |it| it.word(place));
                }
                let subject = |index| Subject::new(kind, index);
                retain(mask, |it| {
                    self.reader.is_affected(subject(it), key, Level::UNKNOWN) == Some(true)
                });
            }
            ref test => {
                match self.own_fact(test) {
                    Some(key) => self
                        .rule_out_those_without(&key, mask, |pass, it| pass.holds_for(code, it))?,
                    None => self.rule_out_by_others(code, mask)?,
                }
                for (first, word) in (0..).step_by(64).zip(mask) {
                    for bit in ones(*word) {
                        *word ^= u64::from(!self.holds_for(code, first + bit as u32)?) << bit;
                    }
                }
            }
        }
        Ok(())
    }

    /// Each entity takes the first branch whose limit it meets, and passes if it meets none.
    fn narrow_by_branches(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        self.with_spare_mask(|pass, undecided| {
            undecided.extend_from_slice(mask);
            let mut parts = children(code);
            while let Some(first) = parts.next().filter(|_| !is_empty(undecided)) {
                let (limit, body) = parts.next().map_or((None, first), |body| (Some(first), body));
                pass.drop_those(mask, |pass, failing| {
                    failing.copy_from_slice(undecided);
                    limit.map_or(Ok(()), |limit| pass.narrow(limit, failing))?;
                    undecided.iter_mut().zip(&*failing).for_each(|(word, taken)| *word &= !taken);
                    pass.drop_those(failing, |pass, holding| pass.narrow(body, holding))
                })?;
            }
            Ok(())
        })
    }

    /// All entities that lack a fact give the same answer, so one is tested, and if it fails they are all
    /// cleared.
    fn rule_out_those_without(
        &mut self,
        key: &FactKey,
        mask: &mut [u64],
        holds: impl FnOnce(&mut Self, u32) -> Outcome<bool>,
    ) -> Outcome {
        let holders = Runtime::of(self.world).holders(self.kind, key);
        let one = indexes(mask).find(|&it| !bit_is_set(holders, it));
        if let Some(one) = one
            && !holds(self, one)?
        {
            keep_only(mask, holders);
        }
        Ok(())
    }

    /// Narrows by a clause that needs some other entity to pass its children. Those others are narrowed in
    /// columns first, and each entity that reaches none of the survivors is cleared.
    fn rule_out_by_others(&mut self, code: &Code, mask: &mut [u64]) -> Outcome {
        let (reader, kind, count) = (self.reader, self.kind, masks::count(mask));
        let Some((traversal, inner)) = Traversal::of(code).filter(|_| count >= MIN_TO_RULE_OUT)
        else {
            return Ok(());
        };
        let Some(others) =
            traversal.kind(reader, kind).and_then(|it| reader.scripts.lexicon.scope(it))
        else {
            return Ok(());
        };
        self.with_spare_mask(|pass, passing| {
            pass.fill(others.kind, passing);
            let all = masks::count(passing);
            let costliest = if all <= count { Cost::Gathered } else { Cost::Field };
            pass.kind = others.kind;
            let outcome =
                Cost::ALL.into_iter().filter(|&it| it <= costliest).try_for_each(|cost| {
                    children(inner)
                        .try_for_each(|child| pass.narrow_by_clauses_of(cost, child, passing))
                });
            pass.kind = kind;
            match masks::count(passing) {
                0 => mask.fill(0),
                left if left == all => {}
                _ => retain(mask, |it| traversal.reaches(reader, Subject::new(kind, it), passing)),
            }
            outcome
        })
    }

    fn holds_for(&mut self, code: &Code, index: u32) -> Outcome<bool> {
        let context = Context::of(Subject::new(self.kind, index));
        let mut machine = Machine::new(self.reader, &context).with(&mut self.columns.memo);
        let truth = machine.test(code, Frame::of(context.root));
        let steps = limits::CONDITION_STEPS - machine.steps;
        self.spend(steps)?;
        if truth == Truth::Unknown { Err(OutOfSteps) } else { Ok(truth == Truth::Yes) }
    }

    fn narrow_to(&mut self, id: PropertyId, interval: Interval, mask: &mut [u64]) {
        let reader = self.reader;
        let property = &reader.scripts.lexicon.properties[id as usize];
        let is_inside = |pass: &mut Self, index| {
            let raw = pass.columns.memo.property(reader, id, Subject::new(pass.kind, index));
            raw.is_some_and(|raw| interval.contains(raw))
        };
        match &property.source {
            _ if property.kind != self.kind => {}
            PropertySource::Field(read, at) if read.narrow(self.world, *at, interval, mask) => {
                return;
            }
            PropertySource::Identity if interval.span == 0 => {
                return keep_members(mask, u32::try_from(interval.low).into_iter());
            }
            _ => {}
        }
        if let Some(key) = self.key_of_value(id, interval) {
            return keep_only(mask, Runtime::of(self.world).holders(self.kind, &key));
        } else if let Some(table) = self.table_of(id) {
            _ = self.rule_out_those_without(&FactKey::of(table.name), mask, |pass, it| {
                Ok(is_inside(pass, it))
            });
        }
        retain(mask, |index| is_inside(self, index));
    }
}
