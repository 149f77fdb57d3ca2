//! How a modifier's value follows from its sources.

use std::fmt;
use std::sync::Arc;

use super::effects::ActiveEffects;
use super::registry::Entry;
use super::{Active, Definition, EffectKey, Effects, Modified, Modifier, Operation, Templates};
use crate::ecs::{Global, Id, Kind, Settled};
use crate::num::{Decimal, Tick};

/// What an effect is attached to, relative to the entity whose modifier it changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// On the whole match.
    Global,
    /// On the faction that owns the entity.
    Owner,
    /// On the entity itself.
    Own,
}

/// What one effect does to one modifier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Contribution {
    /// The effect's template.
    pub effect: Arc<str>,
    /// What caused the effect; empty if nothing was named.
    pub source: Arc<str>,
    /// What the effect is attached to.
    pub scope: Scope,
    /// Whether the amount is added to the base or to the factor.
    pub operation: Operation,
    /// The template's amount, times the effect's strength.
    pub amount: Decimal,
    /// When the effect began; `None` if a save of 0.1.0 had it.
    pub since: Option<Tick>,
    /// When the effect ends; `None` if it is permanent.
    pub until: Option<Tick>,
}

/// A modifier's value, and where it comes from. It prints as a short table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The value with no effects.
    pub base: Decimal,
    /// Each effect that changes the modifier, widest scope first.
    pub contributions: Vec<Contribution>,
    /// The result.
    pub value: Decimal,
}

/// The sums of one modifier's entries, wide enough that their order cannot matter.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Totals {
    added: i128,
    factor: i128,
}

impl Totals {
    /// Counts an entry of an effect, and returns its amount.
    pub fn count(&mut self, entry: &Entry, active: &Active) -> Decimal {
        let amount = entry.amount * active.strength;
        match entry.operation {
            Operation::Add => self.added += i128::from(amount.raw()),
            Operation::Multiply => self.factor += i128::from(amount.raw()),
        }
        amount
    }

    /// The totals that `effects` give the modifier whose name has this hash.
    #[inline]
    pub fn of<'a>(
        modifier: u64,
        templates: &Templates,
        effects: impl Iterator<Item = (Scope, &'a EffectKey, &'a Active)>,
    ) -> Self {
        let mut totals = Self::default();
        effects.for_each(|(_, (template, _), active)| {
            let entries = templates.entries(template).iter();
            entries
                .filter(|it| it.modifier.hash == modifier)
                .for_each(|it| _ = totals.count(it, active));
        });
        totals
    }

    /// The sum of every counted amount, whatever its operation.
    pub fn sum(self) -> Decimal {
        Decimal::from_raw((self.added + self.factor).clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    /// The modifier's value in ten-thousandths, clamped to fit an array slot.
    pub fn slot_value(self, base: Decimal) -> i32 {
        let plus = |start: Decimal, sum: i128| {
            let raw = (i128::from(start.raw()) + sum).clamp(i64::MIN.into(), i64::MAX.into());
            Decimal::from_raw(raw as i64)
        };
        let value = plus(base, self.added) * plus(Decimal::ONE, self.factor);
        value.raw().clamp(i32::MIN.into(), i32::MAX.into()) as i32
    }
}

impl Explanation {
    pub(crate) fn new<'a>(
        modifier: Definition,
        templates: &Templates,
        effects: impl Iterator<Item = (Scope, &'a EffectKey, &'a Active)>,
    ) -> Self {
        let (mut totals, mut contributions) = (Totals::default(), Vec::new());
        for (scope, (effect, source), active) in effects {
            let entries = templates.entries(effect).iter();
            for entry in entries.filter(|entry| entry.modifier.hash == modifier.hash) {
                contributions.push(Contribution {
                    effect: effect.clone().into(),
                    source: source.clone().into(),
                    scope,
                    operation: entry.operation,
                    amount: totals.count(entry, active),
                    since: active.since,
                    until: active.until,
                });
            }
        }
        let base = modifier.base;
        Self { base, contributions, value: Decimal::from_raw(totals.slot_value(base).into()) }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>9}  base", self.base)?;
        for Contribution { effect, source, operation, amount, .. } in &self.contributions {
            match operation {
                Operation::Add => write!(f, "{amount:>+9}  {effect}")?,
                Operation::Multiply => {
                    write!(f, "{:>+8}%  {effect}", *amount * Decimal::from(100))?
                }
            }
            if source.is_empty() { writeln!(f) } else { writeln!(f, " ({source})") }?;
        }
        write!(f, "{:>9}  in all", self.value)
    }
}

/// Every effect that reaches an entity, widest scope first.
pub(super) fn effects_reaching<K: Kind>(
    world: Settled<'_>,
    id: Id<K>,
) -> impl Iterator<Item = (Scope, &EffectKey, &Active)> {
    let inherits = !world.entities.schema.kind::<K>().stands_for_factions;
    let of_faction = world.content::<Templates>().faction_effects.filter(|_| inherits);
    let owners = world.owner(id).zip(of_faction).and_then(|(owner, it)| (it.find)(world, owner));
    let scopes: [(Scope, Option<&ActiveEffects>); 3] = [
        (Scope::Global, world.get::<Effects<Global>>(Global::ID).map(|it| &it.active)),
        (Scope::Owner, owners),
        (Scope::Own, world.get::<Effects<K>>(id).map(|it| &it.active)),
    ];
    let all = scopes.into_iter().flat_map(|(scope, effects)| {
        effects.into_iter().flat_map(ActiveEffects::iter).map(move |(key, it)| (scope, key, it))
    });
    all.filter(move |(.., active)| active.lasts_into(world.now().tick()))
}

impl Settled<'_> {
    /// The value of an entity's modifier, with every source.
    ///
    /// # Panics
    /// If the kind `K` is not registered.
    #[track_caller]
    pub fn explain<K: Modified>(&self, id: impl Into<Id<K>>, modifier: Modifier<K>) -> Explanation {
        Explanation::new(modifier.definition, self.content(), effects_reaching(*self, id.into()))
    }
}
