//! What scripts compile to: flat arrays of instructions, each followed by its operands' code.

use std::sync::Arc;

use super::keywords::Sort;
use super::state::{Datum, FactKey, Name, Subject};
use crate::ecs::Level;
use crate::modifiers::EffectKey;
use crate::num::Decimal;

/// Indexes into the [`Lexicon`](super::lexicon::Lexicon)'s lists.
pub(super) type PropertyId = u32;
pub(super) type ListId = u32;
pub(super) type TableId = u32;
pub(super) type KeywordId = u32;

#[derive(Clone)]
pub(super) struct Instruction<Op> {
    pub op: Op,
    /// How many instructions this one spans, with its children. A short circuit skips that many.
    pub length: u32,
    /// In a condition, how far to jump if the instruction fails, and if it holds; see [`resolve_exits`].
    pub exits: [u32; 2],
}

impl<Op> Instruction<Op> {
    /// The exits of a whole routine, or of a scope's children: just past the code if it holds, and one
    /// further if it fails.
    pub fn last_exits(length: u32) -> [u32; 2] {
        [length + 1, length]
    }
}

impl Instruction<Test> {
    /// Whether this is an `AND`, `OR` or `NOT` that the exits of its children implement in full.
    #[inline]
    fn is_connective(&self) -> bool {
        matches!(self.op, Test::All | Test::Any | Test::Neither) && self.length > 1
    }
}

/// The first instruction from `place` on that is not a connective, and so must be run.
#[inline]
pub(super) fn first_to_run(code: &[Instruction<Test>], mut place: usize) -> usize {
    while code.get(place).is_some_and(Instruction::is_connective) {
        place += 1;
    }
    place
}

/// Turns `AND`, `OR` and `NOT` into jumps: each child's exits lead to the next test that can still
/// change the answer. The two exits of an instruction never coincide, so the place where a run
/// leaves any part of the code tells whether that part holds.
pub(super) fn resolve_exits(code: &mut [Instruction<Test>]) {
    for parent in 0..code.len() {
        let Instruction { ref op, length, exits } = code[parent];
        let (needs_one, [fails, holds]) = match op {
            Test::All => (false, exits),
            Test::Any => (true, exits),
            Test::Neither => (true, [exits[1], exits[0]]),
            _ => (false, Instruction::<Test>::last_exits(length)),
        };
        let mut child = 1;
        while child < length {
            let (next, mut exits) = (child + code[parent + child as usize].length, [fails, holds]);
            if next < length {
                exits[usize::from(!needs_one)] =
                    first_to_run(&code[parent..], next as usize) as u32;
            }
            code[parent + child as usize].exits = exits.map(|exit| exit - child);
            child = next;
        }
    }
}

/// The code of each child of the first instruction.
#[inline]
pub(super) fn children<Op>(code: &[Instruction<Op>]) -> impl Iterator<Item = &[Instruction<Op>]> {
    let mut rest = &code[1..];
    std::iter::from_fn(move || rest.split_off(..rest.first()?.length as usize))
}

/// One instruction and its children. Calls share it, so a scripted trigger is compiled once.
#[derive(Clone)]
pub(super) struct Routine<Op> {
    pub code: Box<[Instruction<Op>]>,
    /// A line of the script for each instruction, for explanations.
    pub labels: Box<str>,
    /// How deep the routine nests, counting the routines that it calls.
    pub depth: u32,
    /// How many instructions the routine would have if every call were inlined.
    pub inlined_size: u64,
    /// Whether a vocabulary file declares it, so that to a mod it is one keyword.
    pub is_keyword: bool,
}

impl<Op> Routine<Op> {
    pub fn lines(&self) -> Vec<&str> {
        self.labels.split('\n').collect()
    }
}

/// The code of each child of the first instruction, with the labels from its own on.
pub(super) fn labelled_children<'c, 'l, Op>(
    code: &'c [Instruction<Op>],
    labels: &'l [&'l str],
) -> impl Iterator<Item = (&'c [Instruction<Op>], &'l [&'l str])> {
    children(code).scan(1, move |place, child| {
        *place += child.len();
        Some((child, &labels[*place - child.len()..]))
    })
}

pub(super) type Trigger = Arc<Routine<Test>>;
pub(super) type Script = Arc<Routine<Act>>;

/// A word that stands for an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    This,
    Root,
    From,
    Prev,
    /// The entity with a name. A faction's may pass to another; see [`Reader::bearer`](super::Reader::bearer).
    Fixed(Subject),
    Saved(Name),
    /// What a keyword such as `owner` gives for the present scope.
    Keyword(KeywordId),
}

/// A query for some of the facts in one table.
#[derive(Clone)]
pub(super) struct FactQuery {
    /// `None` means the table of variables of the holder's kind.
    pub table: Option<TableId>,
    pub holder: Target,
    pub about: Option<Target>,
    pub name: Option<Operand>,
}

#[derive(Clone)]
pub(super) enum Operand {
    Constant(Datum),
    /// The entity, or its owner if the kind that is wanted stands for factions.
    Target(Target, Option<u8>),
    /// A scope's value of a keyword.
    Keyword(Target, KeywordId),
    Fact(Box<FactQuery>),
    /// The sum of what effects give a modifier, by the hash of its name.
    Modifier(Target, u64),
    Local(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Set,
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Arithmetic {
    pub fn apply(self, old: Datum, operand: Datum) -> Datum {
        let (a, b) = (old.number(), operand.number());
        Datum::Number(match self {
            Self::Set => return operand,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide if b == Decimal::ZERO => a,
            Self::Divide => a / b,
        })
    }
}

/// The raw values from `low` to `low + span`, so that any comparison is one subtraction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub low: i64,
    pub span: u64,
}

impl Interval {
    /// The one value that stands for an entity.
    #[inline]
    pub fn of_subject(subject: Subject) -> Self {
        Self { low: subject.index().into(), span: 0 }
    }

    #[inline(always)]
    pub fn contains(self, raw: i64) -> bool {
        raw.wrapping_sub(self.low) as u64 <= self.span
    }

    /// Returns the lower bound if the interval has no upper bound, so that one comparison tests it.
    #[inline]
    pub fn only_low(self) -> Option<i64> {
        let is_bounded_below = self.low > super::keywords::ABSENT + 1;
        (is_bounded_below && self.contains(i64::MAX)).then_some(self.low)
    }
}

/// The most variables inside one `variable_arithmetic_trigger`.
pub(super) const MAX_LOCALS: usize = 16;

/// An instruction of a condition. All of its children must hold, unless the variant says otherwise.
#[derive(Clone)]
pub(super) enum Test {
    Always(bool),
    All,
    Any,
    Neither,
    /// An `if` chain. The children alternate between limits and bodies, and may end with an `else` body.
    Branch,
    /// Compares the number of children that hold. A `Count` child adds its count of members.
    Tally(Comparison, Operand),
    IsKind(u8),
    Within(Target),
    /// Goes to the scope's owner or to the world, without moving `PREV`.
    As(u8),
    Some(ListId),
    Every(ListId),
    /// Only as a child of `Tally`. Each member counts as one, or as its value of the keyword.
    Count(ListId, Option<KeywordId>),
    Call(Trigger),
    Inside(PropertyId, Interval),
    /// Holds if the property is the faction that now bears this one's name.
    Bears(PropertyId, Subject),
    Compare(Box<(Operand, Comparison, Operand)>),
    /// A fact whose key is constant, which the world tests as a bit.
    Flag(TableId, FactKey),
    /// Holds if some fact matches the query, and is at least this many ticks old.
    Holds(Box<FactQuery>, u32),
    /// Holds if the scope is a member of this list, which is a fixed group.
    InGroup(ListId),
    /// Holds if the scope has the effect. An empty source in the key matches any source.
    Affected(u8, Box<EffectKey>, Level),
    Native(u32, Box<[Operand]>),
    IsSomebody(Target),
    /// Holds if all children do, and gives them local variables.
    Scratch,
    /// Changes a local variable, and always holds.
    Calculate(u8, Arithmetic, Operand),
}

/// A number that conditions multiply, as in `ai_will_do`.
#[derive(Clone)]
pub(super) struct Weight {
    pub base: Decimal,
    pub factors: Vec<(Decimal, Trigger)>,
}

impl Weight {
    pub fn constant(base: Decimal) -> Self {
        Self { base, factors: Vec::new() }
    }
}

/// What an effect does to the facts that its query picks out.
#[derive(Clone)]
pub(super) enum Change {
    Insert,
    Remove,
    Calculate(Arithmetic, Operand),
}

/// An instruction of an effect. Children run in order.
#[derive(Clone)]
pub(super) enum Act {
    Sequence,
    /// A sequence that tooltips leave out.
    Hidden,
    /// The key of a text for tooltips.
    Text(Box<str>),
    /// Effects that tooltips describe, and that never run. They are compiled only to be shown.
    Shown(Box<str>),
    /// Runs the first `Case` whose limit holds.
    Branch,
    Case(Option<Trigger>),
    While(Trigger),
    Within(Target),
    As(u8),
    /// Runs for each member that meets the limit, or for a given number of those, chosen at random.
    Each(ListId, Option<Trigger>, Option<u32>),
    /// Runs with this chance in a hundred.
    Chance(Operand),
    /// Runs one `WeightedCase` child, chosen by weight.
    RandomList,
    WeightedCase(Box<Weight>),
    Call(Script),
    Native(u32, Box<[Operand]>),
    /// Changes stored facts, optionally for a limited number of ticks.
    Store(Box<(FactQuery, Change)>, Option<u32>),
    /// Fires an event. The fields are its kind, its id, a delay in ticks, and the most random extra ticks.
    Fire(u8, Name, u32, u32),
    /// Fires one of the events whose triggers hold, by weight. An empty name fires nothing.
    FireOneOf(Box<[(Name, Decimal)]>),
    /// Exchanges the names of two factions.
    SwapNames(Operand),
    SaveTarget(Name),
    AddEffect(u8, Box<EffectKey>, Option<u32>),
    RemoveEffect(u8, Box<EffectKey>),
}

impl Datum {
    /// The value as a number. Anything but a number counts as zero.
    #[inline]
    pub(super) fn number(self) -> Decimal {
        match self {
            Self::Number(number) => number,
            _ => Decimal::ZERO,
        }
    }

    pub(super) fn from_raw(sort: Sort<u8>, raw: i64) -> Self {
        match sort {
            _ if raw == super::keywords::ABSENT => Self::Nothing,
            Sort::YesOrNo | Sort::Number => Self::Number(Decimal::from_raw(raw)),
            Sort::Name => Self::Name(Name(raw as u32)),
            Sort::Subject(kind) => Self::Subject(Subject::new(kind, raw as u32)),
        }
    }

    /// The raw form of the value, or `ABSENT` if the value is not of this sort.
    pub(super) fn to_raw(self, sort: Sort<u8>) -> i64 {
        use super::keywords::{ABSENT, Word};
        match (self, sort) {
            (Self::Number(number), Sort::YesOrNo | Sort::Number) => number.to_raw(),
            (Self::Name(name), Sort::Name) => name.to_raw(),
            (Self::Subject(it), Sort::Subject(kind)) if it.kind() == kind => it.index().into(),
            _ => ABSENT,
        }
    }
}

impl Comparison {
    /// Compares two values. `Nothing` is unequal to everything, even itself, and only numbers have an order.
    pub fn holds(self, left: Datum, right: Datum) -> bool {
        let order = match (left, right) {
            (Datum::Number(left), Datum::Number(right)) => left.cmp(&right),
            _ => {
                let is_equal = left == right && left != Datum::Nothing;
                return if is_equal { self == Self::Equal } else { self == Self::NotEqual };
            }
        };
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }

    /// The raw values that compare in this way with `raw`, or `None` if they do not form one interval.
    pub fn interval(self, raw: i64) -> Option<Interval> {
        let least = super::keywords::ABSENT + 1;
        let (low, high) = match self {
            Self::Equal => (raw, raw),
            Self::NotEqual => return None,
            Self::Less => (least, raw.checked_sub(1)?),
            Self::AtMost => (least, raw),
            Self::Greater => (raw.checked_add(1)?, i64::MAX),
            Self::AtLeast => (raw, i64::MAX),
        };
        (least <= low && low <= high).then_some(Interval { low, span: high.abs_diff(low) })
    }
}
