//! The part of an AI that scripts' own weights drive.

use std::fmt::{self, Write};

use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::switches::Switch;
use super::{AnswerEvent, SwitchOff, SwitchOn, TakeDecision, TakeDecisionFor, draw};
use crate::commands::Orders;
use crate::ecs::{Faction, Pooled};
use crate::num::{Decimal, Dice};
use crate::script::definitions::Control;
use crate::script::evaluate::Machine;
use crate::script::state::{Context, Subject};
use crate::script::{Reader, Scripts, Truth};
use crate::visibility::View;

/// The most effects of one folder that are weighed in a turn, which bounds its cost.
const SWITCHES_PER_TURN: usize = 4;

/// Plays one turn of the AI for scripts, for a game's own AI to call. It answers open events, takes a
/// decision, and switches effects on and off, by `ai_chance` and `ai_will_do` on the view.
///
/// A weight below 1 is the chance of acting. The AI pays for an effect only if it has twice the price.
pub fn play_scripts(view: &View<'_>, orders: &mut Orders<'_>) {
    if view.schema.find_content::<Scripts>().is_none() {
        return;
    }
    let reader = Reader::from(*view);
    for (&number, open) in reader.open_events_of(view.faction()).from(None) {
        let option = reader.ai_choice(open, dice_for(orders, format_args!("event {number}")));
        orders.give(AnswerEvent { number, option });
    }
    decide(&reader, reader.scripts.lexicon.faction_subject(Some(view.faction())), orders);
    decide_for_entities(&reader, view.faction(), orders);
    (0..reader.scripts.definitions.families.len()).for_each(|it| _ = switch(view, it, orders));
}

fn dice_for(orders: &Orders<'_>, purpose: fmt::Arguments<'_>) -> Dice {
    let mut text = Pooled::<String>::default();
    text.clear();
    _ = text.write_fmt(purpose);
    orders.dice(&text)
}

/// The handles of a faction's entities that scripts are about, in order.
fn owned(reader: &Reader<'_>, kind: u8, faction: Faction) -> Pooled<Vec<u32>> {
    let mut owned = Pooled::from_iter([]);
    if reader.has_spawned(kind) {
        reader.all_owned_of_kind(kind.into(), faction, &mut |index| owned.push(index));
        reader.sort(kind, &mut owned);
    } else {
        reader.owned_of_kind(kind.into(), faction, |index| owned.push(index));
    }
    owned
}

/// Weighs the decisions of one entity of each kind that has any, and may take one for it.
fn decide_for_entities(reader: &Reader<'_>, faction: Faction, orders: &mut Orders<'_>) {
    let all = &reader.scripts.definitions.entity_decisions.all;
    for scope in
        reader.scripts.lexicon.scopes().filter(|scope| all.iter().any(|it| it.kind == scope.kind))
    {
        let mut dice = dice_for(orders, format_args!("{} decisions", scope.name));
        let Some(&entity) = dice.pick(&owned(reader, scope.kind, faction)) else { continue };
        let wanted = all.iter().filter(|it| it.kind == scope.kind).filter_map(|decision| {
            let command = TakeDecisionFor { decision: decision.origin.name, entity };
            let weight = Machine::new(reader, &command.check_with(reader, faction).ok()?)
                .weigh(&decision.weight);
            dice.chance(weight).then(|| (command, weight * decision.importance))
        });
        if let Some(command) =
            draw(dice_for(orders, format_args!("{} decision", scope.name)), wanted)
        {
            orders.give(command);
        }
    }
}

fn decide(reader: &Reader<'_>, owner: Subject, orders: &mut Orders<'_>) {
    let (context, mut dice) = (Context::of(owner), orders.dice("decisions"));
    let listings = reader.listings(owner).from(None);
    let open =
        listings.filter(|(_, it)| it.allowed > Some(Truth::No) && reader.cooldown(it).is_none());
    let open = Pooled::from_iter(open.map(|it| *it.0));
    let open = || open.iter().filter_map(|&it| reader.scripts.definitions.decisions.get(it));
    // Each weight is three reads from memory away. In passes, those of different decisions overlap.
    open().for_each(|it| prefetch_index(&it.weight.factors, 0));
    open().flat_map(|it| &it.weight.factors).for_each(|it| prefetch_index(&it.1.code, 0));
    let wanted = open().filter_map(|decision| {
        let weight = Machine::new(reader, &context).weigh(&decision.weight);
        dice.chance(weight).then(|| (decision.origin.name, weight * decision.importance))
    });
    if let Some(decision) = draw(orders.dice("decision"), wanted) {
        orders.give(TakeDecision { decision });
    }
}

fn switch(view: &View<'_>, family: usize, orders: &mut Orders<'_>) -> Option<()> {
    let reader = Reader::from(*view);
    let (kind, effects) = &reader.scripts.definitions.families[family];
    let mut dice = orders.dice(&reader.scripts.setup.keywords.families[family].folder);
    let first = effects.len().checked_sub(1).map(|last| dice.below(last as u64 + 1) as usize)?;
    let &entity = dice.pick(&owned(&reader, *kind, view.faction()))?;
    let mut wanted = SmallVec::<[_; SWITCHES_PER_TURN]>::new();
    for &effect in effects.iter().cycle().skip(first).take(effects.len().min(SWITCHES_PER_TURN)) {
        let switch =
            Switch::find(&reader, reader.scripts, (effect, entity), view.faction()).ok()?;
        let Control::Switched { weight, .. } = &switch.effect.control else { continue };
        let weight = Machine::new(&reader, &switch.context).weigh(weight);
        let is_cheap = |(price, funds)| price + price <= funds || price == Decimal::ZERO;
        match switch.is_on(&reader) {
            Some(true) if weight == Decimal::ZERO && switch.ai_may_switch_off() => {
                _ = orders.give(SwitchOff { effect, entity })
            }
            Some(false)
                if switch.price_and_funds(&reader).is_some_and(is_cheap) && dice.chance(weight) =>
            {
                let command = SwitchOn { effect, entity };
                wanted.extend(
                    crate::commands::Command::check(&command, view)
                        .ok()
                        .map(|()| (command, weight)),
                );
            }
            _ => {}
        }
    }
    orders.give(draw(dice, wanted.into_iter())?).then_some(())
}
