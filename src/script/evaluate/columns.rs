//! The column evaluator, which tests every entity of a kind at once into a bit mask.
//!
//! Operands are gathered into dense columns, 64 entities at a time and only where some entity is
//! still in question. What has no column is left to the stack machine, and is tested last.

use super::Machine;
use super::machine::Code;
use super::values::Frame;
use crate::ecs::{Entities, ones};
use crate::script::bytecode::{Interval, ReadingId, Test, Trigger, children};
use crate::script::keywords::ABSENT;
use crate::script::lexicon::{ListSource, ReadingSource};
use crate::script::state::{Context, Runtime, Subject};
use crate::script::{Reader, Truth, limits};

/// A call to more instructions than this is left to the stack machine, which counts its steps.
const LARGEST_CALL: u64 = 4096;
/// With fewer entities than this in question, a word's are tested one by one.
const FEWEST_FOR_A_SWEEP: u32 = 24;

#[derive(Default)]
struct Gathered {
    /// The poll that gathered it.
    poll: u64,
    values: Vec<[i64; 64]>,
    /// A bit for each value that has been read.
    present: Vec<u64>,
}

/// Room for [`Condition::select`](crate::script::Condition::select) to work in. Once it has grown,
/// selecting allocates nothing.
#[derive(Default)]
pub struct Columns {
    /// By reading.
    gathered: Vec<Gathered>,
    poll: u64,
    spare_masks: Vec<Vec<u64>>,
    selected: Vec<u64>,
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
pub(in crate::script) struct OutOfSteps;

impl Columns {
    /// Forgets what was gathered, which must be done whenever the world has changed.
    pub(in crate::script) fn begin_poll(&mut self) {
        self.poll += 1;
    }

    /// A bit for each entity of a kind that is in play, and for which the condition holds.
    pub(in crate::script) fn select<'a>(
        &mut self,
        (reader, world): (&Reader<'a>, &'a Entities),
        kind: u8,
        trigger: Option<&Trigger>,
    ) -> Result<&[u64], OutOfSteps> {
        let (lexicon, mut mask) = (&reader.scripts.lexicon, std::mem::take(&mut self.selected));
        let (count, in_play) = lexicon.scope(kind).map_or((0, None), |it| (it.count, it.in_play));
        self.gathered
            .resize_with(self.gathered.len().max(lexicon.readings.len()), Gathered::default);
        mask.clear();
        mask.extend(
            (0..count).step_by(64).map(|first| u64::MAX >> 64_u32.saturating_sub(count - first)),
        );
        let mut pass = Pass { columns: self, reader, world, kind, steps: limits::RUN_STEPS };
        // Flags are cheaper than even this, so they go first.
        if let Some(trigger) = trigger {
            pass.narrow_by_flags(&trigger.code, &mut mask);
        }
        if let Some(reading) = in_play {
            pass.narrow_to(reading, Interval { low: 1, span: i64::MAX as u64 - 1 }, &mut mask);
        }
        let result = trigger.map_or(Ok(()), |trigger| pass.narrow(&trigger.code, &mut mask));
        self.selected = mask;
        result.map(|()| &self.selected[..])
    }
}

/// The indexes of a mask's set bits.
pub(in crate::script) fn indexes(mask: &[u64]) -> impl Iterator<Item = u32> {
    (0..)
        .step_by(64)
        .zip(mask)
        .flat_map(|(first, &bits)| ones(bits).map(move |bit| first + bit as u32))
}

fn keep_only(mask: &mut [u64], others: &[u64]) {
    let (shared, beyond) = mask.split_at_mut(others.len().min(mask.len()));
    shared.iter_mut().zip(others).for_each(|(word, other)| *word &= other);
    beyond.fill(0);
}

#[inline]
fn sweep(values: &[i64; 64], interval: Interval) -> u64 {
    // A byte for each answer, and then a multiplication that packs eight of them.
    let answers = values.map(|value| u8::from(interval.contains(value)));
    let bytes = answers.as_chunks::<8>().0.iter().map(|&eight| u64::from_le_bytes(eight));
    let packed = bytes.map(|eight| eight.wrapping_mul(0x0102_0408_1020_4080) >> 56);
    packed.rev().fold(0, |bits, byte| bits << 8 | byte)
}

impl Pass<'_, '_> {
    fn narrow_by_flags(&mut self, code: &Code, mask: &mut [u64]) {
        let lexicon = &self.reader.scripts.lexicon;
        match &code[0].op {
            Test::All => children(code).for_each(|child| self.narrow_by_flags(child, mask)),
            Test::Flag(table, key) if lexicon.tables[*table as usize].kind == self.kind => {
                keep_only(mask, Runtime::of(self.world).holders(key));
            }
            _ => {}
        }
    }

    /// Whether the first instruction is tested a word at a time, as far as one can tell from it.
    fn is_cheap(&self, code: &Code) -> bool {
        match code[0].op {
            Test::Inside(reading, _) => {
                self.reader.scripts.lexicon.readings[reading as usize].is_cheap()
            }
            Test::Always(_) | Test::IsKind(_) | Test::Flag(..) | Test::InGroup(_) => true,
            Test::All | Test::Any | Test::Neither => {
                children(code).all(|child| self.is_cheap(child))
            }
            _ => false,
        }
    }

    /// Clears the bits that `narrow` leaves set in a copy of the mask.
    fn drop_those(
        &mut self,
        mask: &mut [u64],
        narrow: impl FnOnce(&mut Self, &mut [u64]) -> Result<(), OutOfSteps>,
    ) -> Result<(), OutOfSteps> {
        let mut copy = self.columns.spare_masks.pop().unwrap_or_default();
        copy.clear();
        copy.extend_from_slice(mask);
        let result = narrow(self, &mut copy);
        mask.iter_mut().zip(&copy).for_each(|(word, dropped)| *word &= !dropped);
        self.columns.spare_masks.push(copy);
        result
    }

    /// Each child, the cheap ones first.
    fn for_each_child(
        &mut self,
        code: &Code,
        mut visit: impl FnMut(&mut Self, &Code) -> Result<(), OutOfSteps>,
    ) -> Result<(), OutOfSteps> {
        for wanted in [true, false] {
            for child in children(code) {
                if self.is_cheap(child) == wanted {
                    visit(self, child)?;
                }
            }
        }
        Ok(())
    }

    /// Clears the bit of each entity for which the code does not hold.
    fn narrow(&mut self, code: &Code, mask: &mut [u64]) -> Result<(), OutOfSteps> {
        if mask.iter().all(|&word| word == 0) {
            return Ok(());
        }
        self.steps = self.steps.checked_sub(mask.len() as u32).ok_or(OutOfSteps)?;
        let lexicon = &self.reader.scripts.lexicon;
        match code[0].op {
            Test::All => self.for_each_child(code, |pass, child| pass.narrow(child, mask))?,
            Test::Neither => self.drop_any(code, mask)?,
            Test::Any => self.drop_those(mask, |pass, failing| pass.drop_any(code, failing))?,
            Test::Call(ref routine) if routine.unfolded <= LARGEST_CALL => {
                self.narrow(&routine.code, mask)?
            }
            Test::Inside(reading, interval)
                if lexicon.readings[reading as usize].kind == self.kind =>
            {
                self.narrow_to(reading, interval, mask);
            }
            Test::Flag(table, ref key) if lexicon.tables[table as usize].kind == self.kind => {
                keep_only(mask, Runtime::of(self.world).holders(key));
            }
            Test::InGroup(list) if lexicon.lists[list as usize].of == self.kind => {
                self.narrow_to_group(&lexicon.lists[list as usize].source, mask);
            }
            _ if self.is_same_for_all(&code[0].op) => {
                if !self.holds_for(code, 0)? {
                    mask.fill(0);
                }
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

    /// Clears the bit of each entity for which any child holds.
    fn drop_any(&mut self, code: &Code, mask: &mut [u64]) -> Result<(), OutOfSteps> {
        self.for_each_child(code, |pass, child| {
            pass.drop_those(mask, |pass, it| pass.narrow(child, it))
        })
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

    fn holds_for(&mut self, code: &Code, index: u32) -> Result<bool, OutOfSteps> {
        let context = Context::of(Subject::new(self.kind, index));
        let mut machine = Machine::new(self.reader, &context);
        let truth = machine.test(code, Frame::of(context.root));
        self.steps =
            self.steps.checked_sub(limits::CONDITION_STEPS - machine.steps).ok_or(OutOfSteps)?;
        if truth == Truth::Unknown { Err(OutOfSteps) } else { Ok(truth == Truth::Yes) }
    }

    fn narrow_to_group(&mut self, group: &ListSource, mask: &mut [u64]) {
        let ListSource::Group(members) = group else { return };
        let mut members = members.iter().copied().peekable();
        for (word, bits) in (0..).zip(mask) {
            let in_word = std::iter::from_fn(|| members.next_if(|member| member / 64 == word));
            *bits &= in_word.fold(0, |group, member| group | 1 << (member % 64));
        }
    }

    fn narrow_to(&mut self, reading: ReadingId, interval: Interval, mask: &mut [u64]) {
        let (reader, kind, column) =
            (self.reader, self.kind, &mut self.columns.gathered[reading as usize]);
        if column.poll != self.columns.poll || column.present.len() != mask.len() {
            column.poll = self.columns.poll;
            column.values.resize(mask.len(), [ABSENT; 64]);
            column.present.clear();
            column.present.resize(mask.len(), 0);
        }
        let source = &reader.scripts.lexicon.readings[reading as usize];
        let words = mask.iter_mut().zip(column.values.iter_mut().zip(&mut column.present));
        for (first, (word, (values, present))) in
            (0..).step_by(64).zip(words).filter(|it| *it.1.0 != 0)
        {
            let lanes = *word & !*present;
            *present |= match &source.source {
                _ if lanes == 0 => 0,
                ReadingSource::Native(read, at) if source.kind == kind => {
                    read.many((reader, self.world), *at, (first, lanes), values)
                }
                _ => {
                    for lane in ones(lanes) {
                        let subject = Subject::new(kind, first + lane as u32);
                        values[lane] = reader.reading(reading, subject).unwrap_or(ABSENT);
                    }
                    lanes
                }
            };
            *word &= match word.count_ones() {
                FEWEST_FOR_A_SWEEP.. => sweep(values, interval),
                _ => ones(*word)
                    .fold(0, |bits, it| bits | u64::from(interval.contains(values[it])) << it),
            };
        }
    }
}
