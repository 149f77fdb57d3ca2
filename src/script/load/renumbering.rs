//! Giving the names in compiled events the numbers that they have in another table.

use std::sync::Arc;

use crate::ecs::FastMap;
use crate::script::bytecode::{Act, Change, FactQuery, Operand, Routine, Target, Test, Weight};
use crate::script::definitions::EventScript;
use crate::script::keywords::Sort;
use crate::script::lexicon::Lexicon;
use crate::script::state::{Datum, Name};

/// Routines with several callers, by address: each as it was, which keeps the address taken, and as it is now.
type Shared<Op> = FastMap<u64, [Arc<Routine<Op>>; 2]>;

// No match here has a wildcard, so that a new instruction cannot be overlooked.
pub(super) struct Renumbering<'a> {
    lexicon: &'a Lexicon,
    /// The new name, by the old one's number.
    names: &'a [Name],
    triggers: Shared<Test>,
    scripts: Shared<Act>,
}

trait Op: Clone {
    fn renumber(&mut self, with: &mut Renumbering<'_>);
    fn shared<'r>(with: &'r mut Renumbering<'_>) -> &'r mut Shared<Self>;
}

impl<'a> Renumbering<'a> {
    pub fn new(lexicon: &'a Lexicon, names: &'a [Name]) -> Self {
        Self { lexicon, names, triggers: Shared::default(), scripts: Shared::default() }
    }

    pub fn event(&mut self, event: &mut EventScript) {
        let EventScript {
            origin,
            titles,
            descriptions,
            trigger,
            polling,
            immediate,
            options,
            after,
            ..
        } = event;
        self.name(&mut origin.name);
        titles.iter_mut().chain(descriptions).for_each(|(it, _)| self.optional(it));
        self.optional(trigger);
        polling.iter_mut().flat_map(|it| &mut it.half_life).for_each(|it| self.weight(it));
        [immediate, after].into_iter().for_each(|it| self.optional(it));
        for option in options {
            self.optional(&mut option.trigger);
            self.weight(&mut option.weight);
            self.routine(&mut option.effect);
        }
    }

    fn optional<O: Op>(&mut self, routine: &mut Option<Arc<Routine<O>>>) {
        routine.iter_mut().for_each(|it| self.routine(it));
    }

    fn routine<O: Op>(&mut self, routine: &mut Arc<Routine<O>>) {
        if let Some(own) = Arc::get_mut(routine) {
            return own.code.iter_mut().for_each(|it| it.op.renumber(self));
        }
        let address = Arc::as_ptr(routine).addr() as u64;
        if let Some([_, done]) = O::shared(self).get(&address) {
            return routine.clone_from(done);
        }
        let original = std::mem::replace(routine, Arc::new(Routine::clone(routine)));
        self.routine(routine);
        O::shared(self).insert(address, [original, routine.clone()]);
    }

    fn weight(&mut self, weight: &mut Weight) {
        weight.factors.iter_mut().for_each(|(_, it)| self.routine(it));
    }

    fn name(&self, name: &mut Name) {
        *name = self.names[name.0 as usize];
    }

    fn target(&self, target: &mut Target) {
        match target {
            Target::Saved(name) => self.name(name),
            Target::This
            | Target::Root
            | Target::From
            | Target::Prev
            | Target::Fixed(_)
            | Target::Keyword(_) => {}
        }
    }

    fn query(&self, FactQuery { table: _, holder, about, name }: &mut FactQuery) {
        about.iter_mut().chain([holder]).for_each(|it| self.target(it));
        name.iter_mut().for_each(|it| self.operand(it));
    }

    fn operand(&self, operand: &mut Operand) {
        match operand {
            Operand::Constant(Datum::Name(name)) => self.name(name),
            Operand::Target(it, _) | Operand::Keyword(it, _) | Operand::Modifier(it, _) => {
                self.target(it)
            }
            Operand::Fact(query) => self.query(query),
            Operand::Constant(_) | Operand::Local(_) => {}
        }
    }
}

impl Op for Test {
    fn renumber(&mut self, with: &mut Renumbering<'_>) {
        match self {
            Self::Inside(property, interval) => {
                // Names are only ever compared for equality, so the interval is one name.
                if matches!(with.lexicon.properties[*property as usize].sort, Sort::Name) {
                    interval.low = with.names[interval.low as usize].0.into();
                }
            }
            Self::Tally(_, operand) | Self::Calculate(.., operand) => with.operand(operand),
            Self::Within(target) | Self::IsSomebody(target) => with.target(target),
            Self::Call(routine) => with.routine(routine),
            Self::Compare(parts) => {
                [&mut parts.0, &mut parts.2].into_iter().for_each(|it| with.operand(it))
            }
            Self::Flag(_, key) => with.name(&mut key.name),
            Self::Holds(query, _) => with.query(query),
            Self::Native(_, operands) => operands.iter_mut().for_each(|it| with.operand(it)),
            Self::Always(_)
            | Self::All
            | Self::Any
            | Self::Neither
            | Self::Branch
            | Self::Scratch => {}
            Self::IsKind(_) | Self::As(_) | Self::Some(_) | Self::Every(_) | Self::Count(..) => {}
            Self::Bears(..) | Self::InGroup(_) | Self::Affected(..) => {}
        }
    }

    fn shared<'r>(with: &'r mut Renumbering<'_>) -> &'r mut Shared<Self> {
        &mut with.triggers
    }
}

impl Op for Act {
    fn renumber(&mut self, with: &mut Renumbering<'_>) {
        match self {
            Self::Case(limit) | Self::Each(_, limit, _) => with.optional(limit),
            Self::While(limit) => with.routine(limit),
            Self::Within(target) => with.target(target),
            Self::Chance(operand) | Self::SwapNames(operand) => with.operand(operand),
            Self::WeightedCase(weight) => with.weight(weight),
            Self::Call(routine) => with.routine(routine),
            Self::Native(_, operands) => operands.iter_mut().for_each(|it| with.operand(it)),
            Self::Store(store, _) => {
                with.query(&mut store.0);
                match &mut store.1 {
                    Change::Calculate(_, operand) => with.operand(operand),
                    Change::Insert | Change::Remove => {}
                }
            }
            Self::Fire(_, name, ..) | Self::SaveTarget(name) => with.name(name),
            Self::FireOneOf(events) => events.iter_mut().for_each(|(it, _)| with.name(it)),
            Self::Sequence | Self::Hidden | Self::Text(_) | Self::Shown(_) | Self::Branch => {}
            Self::As(_) | Self::RandomList | Self::AddEffect(..) | Self::RemoveEffect(..) => {}
        }
    }

    fn shared<'r>(with: &'r mut Renumbering<'_>) -> &'r mut Shared<Self> {
        &mut with.scripts
    }
}
