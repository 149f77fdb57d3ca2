//! The latest changes of the figures in the top bar, each with its cause as far as the player can tell.

use std::collections::VecDeque;

use crate::strategy::{Domestic, Nation, Standing, Treasury};
use crate::{Decimal, Faction, Tick, View};

const KEPT: usize = 5;

#[derive(Clone, Copy)]
pub(super) enum Figure {
    Treasury,
    Manpower,
    Stability,
    Prestige,
    WarExhaustion,
}

const FIGURES: usize = 5;

pub(super) struct Change {
    pub tick: Tick,
    pub amount: Decimal,
    pub cause: String,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Whose figures were last seen, and their values.
    last: Option<(Faction, [Decimal; FIGURES])>,
    /// The year and month whose accounts have been seen.
    month: Option<(i32, u8)>,
    changes: [VecDeque<Change>; FIGURES],
}

fn figures(view: &View<'_>) -> Option<[Decimal; FIGURES]> {
    let nation = view.entity(Nation::of(view.faction()))?;
    let (means, home, prestige) =
        (nation.get::<Treasury>()?, nation.get::<Domestic>()?, nation.get::<Standing>()?.prestige);
    Some([
        means.treasury,
        means.manpower.into(),
        home.stability.into(),
        prestige,
        home.war_exhaustion,
    ])
}

impl Ledger {
    /// Notes what has changed. `order` names any order of the player's that has just taken effect.
    pub fn update(&mut self, view: &View<'_>, order: Option<&str>) {
        let Some(now) = figures(view) else { return };
        let (date, tick) = (view.now().date(), view.now().tick());
        let month = Some((date.year, date.month));
        let Some((_, before)) =
            self.last.replace((view.faction(), now)).filter(|it| it.0 == view.faction())
        else {
            (self.month, self.changes) = (month, Default::default());
            return;
        };
        if before == now {
            return;
        }
        // Every month's accounts move the treasury.
        let is_accounts = order.is_none()
            && before[0] != now[0]
            && std::mem::replace(&mut self.month, month) != month;
        let cause =
            order.unwrap_or(if is_accounts { "The month's accounts" } else { "An event or a war" });
        for (changes, amount) in
            self.changes.iter_mut().zip(now.into_iter().zip(before).map(|(a, b)| a - b))
        {
            if amount != Decimal::ZERO {
                changes.truncate(KEPT - 1);
                changes.push_front(Change { tick, amount, cause: cause.into() });
            }
        }
    }

    /// A figure's changes, latest first.
    pub fn of(&self, figure: Figure) -> impl Iterator<Item = &Change> {
        self.changes[figure as usize].iter()
    }
}
