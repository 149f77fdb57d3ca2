//! Compiling a large mod's events in parallel. Each share numbers its own new names, and they are then renumbered in the
//! order of the shares. The shares depend only on the files, so no result depends on the threads.

use rayon::prelude::*;

use super::Loader;
use super::events::Found;
use super::renumbering::Renumbering;
use crate::ecs::Schema;
use crate::script::compile::Compiler;
use crate::script::definitions::EventScript;
use crate::script::keywords::Keywords;
use crate::script::lexicon::Lexicon;
use crate::script::limits;
use crate::script::problems::Problems;
use crate::script::report::SwitchedOff;
use crate::script::state::{Name, Names};

/// With fewer events, compiling the macros that they have in common once for each share costs more than it saves.
pub(super) const FEWEST_EVENTS: usize = 2_000;
/// Each share compiles the common macros again, so more shares were slower on two cores.
const SHARES: usize = 2;

pub(super) struct Share {
    events: Vec<EventScript>,
    names: Names,
    problems: Problems,
    switched_off: Vec<SwitchedOff>,
    called_macros: Vec<u32>,
    /// Whether its own part of the limit on expansions may have stopped it.
    is_near_limit: bool,
}

/// Cuts the events into shares with about as much text in each.
fn divide<'e, 'd>(mut events: &'e [Found<'d>]) -> [&'e [Found<'d>]; SHARES] {
    let size = |event: &Found<'_>| event.1.span().len();
    std::array::from_fn(|done| {
        let mut wanted = events.iter().map(size).sum::<usize>() / (SHARES - done);
        let fills = |event| {
            wanted = wanted.saturating_sub(size(event));
            wanted == 0
        };
        let count = events.iter().position(fills).map_or(0, |last| last + 1);
        events.split_off(..count).unwrap_or_default()
    })
}

pub(super) fn compile(
    (lexicon, schema, keywords): (&Lexicon, &Schema, &Keywords),
    names: &Names,
    events: &[Found<'_>],
) -> Vec<Share> {
    let share = |events| {
        let (mut names, mut problems) = (names.clone(), Problems::default());
        let mut compiler = Compiler::new((lexicon, schema), &mut names, &mut problems);
        compiler.limit_expansions(limits::EXPANSION_BYTES / SHARES);
        let mut loader = Loader::new(&mut compiler, keywords);
        loader.load_events(events);
        let (events, switched_off) = (loader.definitions.events.all, loader.findings.switched_off);
        let called_macros = compiler.called_macros().collect();
        let is_near_limit = compiler.is_near_expansion_limit();
        Share { events, names, problems, switched_off, called_macros, is_near_limit }
    };
    divide(events).into_par_iter().with_max_len(1).map(share).collect()
}

impl Loader<'_, '_> {
    /// Puts the shares' events before the rules. The first `common_names` are the same in every share.
    pub(super) fn adopt(
        &mut self,
        mut shares: Vec<Share>,
        common_names: usize,
        events: &[Found<'_>],
    ) {
        let rules = std::mem::take(&mut self.definitions.events).all;
        if shares.iter().any(|it| it.is_near_limit) {
            shares.clear();
            self.load_events(events);
        }
        let (lexicon, names) = (self.compiler.lexicon, &mut *self.compiler.names);
        let numbers = Vec::from_iter(shares.iter().map(|share| {
            let own = share.names.texts()[common_names..].iter().map(|text| names.adopt(text));
            Vec::from_iter((0..common_names as u32).map(Name).chain(own))
        }));
        shares.par_iter_mut().zip(&numbers).with_max_len(1).for_each(|(share, numbers)| {
            let mut renumbering = Renumbering::new(lexicon, numbers);
            share.events.iter_mut().for_each(|event| renumbering.event(event));
            share.names = Names::default();
        });
        let mut all = Vec::new();
        for share in shares {
            all.extend(share.events);
            self.compiler.problems.extend(share.problems);
            self.findings.switched_off.extend(share.switched_off);
            self.called_elsewhere.extend(share.called_macros);
        }
        all.into_iter().chain(rules).for_each(|it| self.definitions.events.add(it.origin.name, it));
    }
}
