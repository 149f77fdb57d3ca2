//! Turning a nation's stability, prestige and war exhaustion into effects.
//!
//! A change of a nation's effects recomputes the modifiers of all that it owns. So strengths move
//! in coarse steps, and an effect is written only when its strength changes.

use serde::{Deserialize, Serialize};

use super::modifiers::{PRESTIGE, STABILITY, WAR_EXHAUSTION};
use super::standing::MAX_PRESTIGE;
use super::{Domestic, Nation, Standing};
use crate::{Component, Decimal, Effect, Row};

const PRESTIGE_PER_STEP: Decimal = Decimal::from_int(10);

/// The strength at which each effect was last written.
#[derive(Component, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[component(Nation)]
pub(super) struct Conditions {
    stability: Decimal,
    prestige: Decimal,
    war_exhaustion: Decimal,
}

/// Rounds toward zero.
fn in_steps(value: Decimal, step: Decimal) -> Decimal {
    Decimal::from_int(value.raw() / step.raw()) * step
}

pub(super) fn refresh(
    row: &mut Row<'_, Nation>,
    (written, standing, domestic): (&mut Conditions, &Standing, &Domestic),
) {
    let nation = row.id();
    let prestige = in_steps(standing.prestige, PRESTIGE_PER_STEP) / MAX_PRESTIGE;
    let war_exhaustion = in_steps(domestic.war_exhaustion, Decimal::ONE);
    for (template, written, strength) in [
        (STABILITY, &mut written.stability, domestic.stability.into()),
        (PRESTIGE, &mut written.prestige, prestige),
        (WAR_EXHAUSTION, &mut written.war_exhaustion, war_exhaustion),
    ] {
        if std::mem::replace(written, strength) == strength {
            continue;
        }
        let effect = Effect::new(template).strength(strength);
        if strength == Decimal::ZERO {
            row.write(move |world| _ = world.remove_effect(nation, effect));
        } else {
            row.write(move |world| _ = world.add_effect(nation, effect));
        }
    }
}
