//! The batch evaluator, which tests conditions for up to 64 factions at once, each on its own view.
//!
//! Each faction is a bit of a word, its lane. A value is read once for a lane, however many conditions
//! compare it, and what has no such shortcut goes to the stack machine. What is slow to work out about
//! a faction itself is [kept](KeptAnswers). A lane's answers and its count of steps do not depend on which
//! other lanes there are.

use super::columns::MAX_INLINED_CALL;
use super::machine::Code;
use super::values::Frame;
use super::{KeptAnswers, Machine, Memo};
use crate::ecs::{Level, ones};
use crate::modifiers::EffectKey;
use crate::script::bytecode::{Interval, KeywordId, PropertyId, Target, Test, Trigger, children};
use crate::script::state::{Context, FactKey, Subject, bit_is_set};
use crate::script::{Reader, Truth, limits};

const LANES: usize = u64::BITS as usize;
/// The buckets by which templates are told apart, before an entity's effects are searched.
const EFFECT_BUCKETS: usize = 1024;

/// The lanes in which a condition holds, and those in which it does not. In others it is unknown.
#[derive(Clone, Copy, Default)]
pub(in crate::script) struct Answers {
    pub yes: u64,
    pub no: u64,
}

impl Answers {
    fn of(known: u64, yes: u64) -> Self {
        Self { yes: known & yes, no: known & !yes }
    }

    fn add(&mut self, lane: usize, truth: Truth) {
        self.yes |= u64::from(truth == Truth::Yes) << lane;
        self.no |= u64::from(truth == Truth::No) << lane;
    }

    pub fn in_lane(self, lane: usize) -> Truth {
        (((self.yes | self.no) >> lane & 1) == 1).then_some(self.yes >> lane & 1 == 1).into()
    }
}

impl std::ops::Not for Answers {
    type Output = Self;

    fn not(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }
}

/// One property's value in each lane.
struct Gathered {
    /// The lanes that have been read, and those of them in which the value is known.
    read: u64,
    known: u64,
    raws: [i64; LANES],
}

/// An entity for each lane: the factions' own, or what a keyword such as `capital` gives for those.
struct Scope {
    via: Option<KeywordId>,
    kind: u8,
    frames: [Frame; LANES],
    /// `yes` has the lanes that have an entity, and `no` those that are known to have none.
    present: Answers,
    /// By level, the lanes that know their entity at that level. Each is computed on first use.
    knowing: [Option<u64>; Level::LIMIT + 1],
    /// By property, its index in `gathered` plus one, or zero if it has not been read.
    places: Vec<u32>,
    gathered: Vec<Gathered>,
    /// By bucket, the lanes whose entity has an effect of some template in it; empty until asked for.
    affected: Vec<u64>,
}

/// The buffers of a [`BatchEvaluator`], which are reused between batches.
#[derive(Default)]
pub(in crate::script) struct BatchBuffers {
    memo: Memo,
    scopes: Vec<Scope>,
}

/// Tests conditions on several views of one world, which must not change meanwhile.
pub(in crate::script) struct BatchEvaluator<'p, 'a> {
    readers: &'p [Reader<'a>],
    kept: &'p mut [KeptAnswers],
    buffers: &'p mut BatchBuffers,
    /// How many of the buffers' scopes are in use. The first is the factions' own.
    scopes: usize,
    /// What the stack machine has spent in each lane since the last [restart](Self::restart).
    spent: [u32; LANES],
    has_spent: bool,
}

impl<'p, 'a> BatchEvaluator<'p, 'a> {
    pub const LANES: usize = LANES;

    /// `roots` must have each reader's faction, and `kept` that faction's answers.
    pub fn new(
        readers: &'p [Reader<'a>],
        roots: &[Subject],
        kept: &'p mut [KeptAnswers],
        buffers: &'p mut BatchBuffers,
    ) -> Self {
        buffers.memo.clear();
        kept.iter_mut().for_each(KeptAnswers::sweep);
        let mut evaluator =
            Self { readers, kept, buffers, scopes: 0, spent: [0; LANES], has_spent: false };
        evaluator.add_scope(None, roots[0].kind(), |lane| Some(Frame::of(roots[lane])));
        evaluator
    }

    /// Gives each lane a new allowance of steps, as a new stack machine would have.
    pub fn restart(&mut self) {
        if std::mem::take(&mut self.has_spent) {
            self.spent = [0; LANES];
        }
    }

    /// Whether a condition holds for the roots of some lanes. A missing condition holds.
    pub fn holds(&mut self, trigger: Option<&Trigger>, lanes: u64) -> Answers {
        match trigger {
            Some(_) if lanes == 0 => Answers::default(),
            Some(it) if it.inlined_size <= MAX_INLINED_CALL => self.test(&it.code, 0, lanes),
            Some(it) => self.on_machine(&it.code, 0, lanes),
            None => Answers::of(lanes, lanes),
        }
    }

    fn add_scope(
        &mut self,
        via: Option<KeywordId>,
        kind: u8,
        frame: impl Fn(usize) -> Option<Frame>,
    ) -> usize {
        let (mut frames, mut present) = ([Frame::of(Subject::NOBODY); LANES], Answers::default());
        for (lane, found) in (0..self.readers.len()).filter_map(|it| Some((it, frame(it)?))) {
            frames[lane] = found;
            present.add(lane, (found.this != Subject::NOBODY).into());
        }
        let (knowing, places, gathered, affected) = Default::default();
        let new = Scope { via, kind, frames, present, knowing, places, gathered, affected };
        let scope = match self.buffers.scopes.get_mut(self.scopes) {
            Some(used) => {
                (used.via, used.kind, used.frames, used.present, used.knowing) =
                    (via, kind, frames, present, knowing);
                used
            }
            None => self.buffers.scopes.push_mut(new),
        };
        scope.places.clear();
        scope.places.resize(self.readers[0].scripts.lexicon.properties.len(), 0);
        scope.gathered.clear();
        scope.affected.clear();
        self.scopes += 1;
        self.scopes - 1
    }

    #[inline]
    fn test(&mut self, code: &Code, scope: usize, lanes: u64) -> Answers {
        match self.readers[0].as_interval(&code[0].op) {
            Some((property, interval)) => self.compare(property, interval, scope, lanes),
            None => self.test_slow_path(code, scope, lanes),
        }
    }

    fn test_slow_path(&mut self, code: &Code, scope: usize, lanes: u64) -> Answers {
        let (lexicon, kind) = (&self.readers[0].scripts.lexicon, self.buffers.scopes[scope].kind);
        let shortcut = match code[0].op {
            Test::All => Some(self.all(code, scope, lanes, |it| it)),
            Test::Neither => Some(self.all(code, scope, lanes, |it| !it)),
            Test::Any => Some(!self.all(code, scope, lanes, |it| !it)),
            Test::Call(ref routine) => Some(self.test(&routine.code, scope, lanes)),
            Test::Flag(table, ref key) if lexicon.tables[table as usize].kind == kind => {
                self.flag(key, lexicon.tables[table as usize].level, scope, lanes)
            }
            Test::Affected(of, ref key, level) if of == kind => {
                Some(self.affected(key, level, scope, lanes))
            }
            Test::Within(Target::Keyword(keyword)) if scope == 0 => {
                self.within(code, keyword, lanes)
            }
            _ => None,
        };
        shortcut.unwrap_or_else(|| self.on_machine(code, scope, lanes))
    }

    /// The *and* of the children's answers, after `turn` is applied to each.
    #[inline(always)]
    fn all(
        &mut self,
        code: &Code,
        scope: usize,
        lanes: u64,
        turn: impl Fn(Answers) -> Answers,
    ) -> Answers {
        let mut all = Answers::of(lanes, lanes);
        for child in children(code) {
            if all.no == lanes {
                break;
            }
            let one = turn(self.test(child, scope, lanes & !all.no));
            all = Answers { yes: all.yes & one.yes, no: all.no | one.no };
        }
        all
    }

    fn compare(
        &mut self,
        property: PropertyId,
        interval: Interval,
        scope: usize,
        lanes: u64,
    ) -> Answers {
        let BatchBuffers { memo, scopes } = self.buffers;
        let Scope { frames, places, gathered, .. } = &mut scopes[scope];
        let place = &mut places[property as usize];
        if *place == 0 {
            gathered.push(Gathered { read: 0, known: 0, raws: [0; LANES] });
            *place = gathered.len() as u32;
        }
        let Gathered { read, known, raws } = &mut gathered[*place as usize - 1];
        for lane in ones(lanes & !*read) {
            let (reader, this) = (&self.readers[lane], frames[lane].this);
            let raw =
                if scope == 0 && !reader.scripts.lexicon.properties[property as usize].is_cheap() {
                    let find = |reader: &Reader<'_>| (memo.property(reader, property, this), 0);
                    self.kept[lane].get_or_find((property as usize, u32::MAX), reader, find).0
                } else {
                    memo.property(reader, property, this)
                };
            raws[lane] = raw.unwrap_or_default();
            *known |= u64::from(raw.is_some()) << lane;
        }
        *read |= lanes;
        // Every lane is compared, since the processor would mispredict the end of a loop over only some.
        let mut yes = 0;
        for eight in raws[..self.readers.len().next_multiple_of(8)].as_chunks::<8>().0.iter().rev()
        {
            yes = yes << 8
                | eight
                    .iter()
                    .rev()
                    .fold(0, |byte, &raw| byte * 2 + u64::from(interval.contains(raw)));
        }
        Answers::of(*known & lanes, yes)
    }

    fn knowing(&mut self, scope: usize, level: Level) -> u64 {
        let Scope { frames, present, knowing, .. } = &mut self.buffers.scopes[scope];
        let knows = |&lane: &usize| self.readers[lane].knows(frames[lane].this, level);
        *knowing[usize::from(level.0)]
            .get_or_insert_with(|| ones(present.yes).filter(knows).map(|lane| 1 << lane).sum())
    }

    fn flag(&mut self, key: &FactKey, level: Level, scope: usize, lanes: u64) -> Option<Answers> {
        // The index is by slot, and a view names a spawned entity by handle.
        let kind =
            Some(self.buffers.scopes[scope].kind).filter(|&it| !self.readers[0].has_spawned(it))?;
        let (holders, known) =
            (self.readers[0].runtime()?.holders(kind, key), lanes & self.knowing(scope, level));
        let frames = &self.buffers.scopes[scope].frames;
        let holds = |lane: usize| u64::from(bit_is_set(holders, frames[lane].this.index())) << lane;
        Some(Answers::of(known, if holders.is_empty() { 0 } else { ones(known).map(holds).sum() }))
    }

    fn affected(&mut self, key: &EffectKey, level: Level, scope: usize, lanes: u64) -> Answers {
        let known = lanes & self.knowing(scope, level);
        let Scope { frames, present, affected, .. } = &mut self.buffers.scopes[scope];
        let bucket = |key: &EffectKey| key.0.hash as usize % EFFECT_BUCKETS;
        if affected.is_empty() {
            affected.resize(EFFECT_BUCKETS, 0);
            for lane in ones(present.yes) {
                let effects =
                    self.readers[lane].entries(frames[lane].this, Level::new(1), |it| &it.effects);
                effects
                    .iter()
                    .flat_map(|it| it.from(None))
                    .for_each(|it| affected[bucket(it.0)] |= 1 << lane);
            }
        }
        let has = |&lane: &usize| {
            self.readers[lane].is_affected(frames[lane].this, key, level) == Some(true)
        };
        Answers::of(
            known,
            ones(known & affected[bucket(key)]).filter(has).map(|lane| 1 << lane).sum(),
        )
    }

    /// Tests the children for what a keyword gives for each root.
    fn within(&mut self, code: &Code, keyword: KeywordId, lanes: u64) -> Option<Answers> {
        let scope = match self.buffers.scopes[..self.scopes]
            .iter()
            .position(|it| it.via == Some(keyword))
        {
            Some(scope) => scope,
            None => {
                let (readers, roots) = (self.readers, self.buffers.scopes[0].frames);
                let kind =
                    readers[0].scripts.lexicon.kind_named_by(keyword, roots[0].this.kind())?;
                self.add_scope(Some(keyword), kind, |lane| {
                    let (root, context) = (roots[lane], Context::default());
                    Some(root.entering(readers[lane].target(
                        Target::Keyword(keyword),
                        root,
                        &context,
                    )?))
                })
            }
        };
        let present = self.buffers.scopes[scope].present;
        let inside = self.all(code, scope, lanes & present.yes, |it| it);
        Some(Answers { no: inside.no | lanes & present.no, ..inside })
    }

    fn on_machine(&mut self, code: &Code, scope: usize, lanes: u64) -> Answers {
        let (BatchBuffers { memo, scopes }, mut answers) = (&mut *self.buffers, Answers::default());
        for lane in ones(lanes) {
            let context = Context::of(scopes[0].frames[lane].this);
            let (reader, left) = (&self.readers[lane], limits::CONDITION_STEPS - self.spent[lane]);
            let mut test = |reader: &Reader<'_>| {
                let mut machine = Machine::new(reader, &context).with(memo);
                machine.steps = left;
                let truth = machine.test(code, scopes[scope].frames[lane]);
                let answer = (truth != Truth::Unknown).then_some(i64::from(truth == Truth::Yes));
                (answer, left - machine.steps)
            };
            let (answer, steps) = if scope == 0 {
                self.kept[lane].get_or_find((code.as_ptr().addr(), left), reader, test)
            } else {
                test(reader)
            };
            answers.add(lane, answer.map(|it| it != 0).into());
            self.spent[lane] += steps;
        }
        self.has_spent = true;
        answers
    }
}
