//! The on-actions that the rules run.

use super::super::WarDeclared;
use super::super::{Converted, Nation, PeaceMade, Province, ProvinceChangedHands, SiegeWon};
use super::NationId;
use crate::script::{Keywords, Name, Names};
use crate::{Deferred, Event, Events, SimBuilder, World};

/// Each pulse's name, its period in days, and how many copies it has. Later copies are named `_2`, `_3` and
/// so on.
const PULSES: [(&str, u32, u32); 6] = [
    ("on_monthly_pulse", 30, 1),
    ("on_yearly_pulse", 365, 5),
    ("on_bi_yearly_pulse", 2 * 365, 5),
    ("on_thri_yearly_pulse", 3 * 365, 4),
    ("on_four_year_pulse", 4 * 365, 4),
    ("on_five_year_pulse", 5 * 365, 4),
];

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .keywords(declare)
        .plugin(after(|world, WarDeclared { attacker, defender, .. }| {
            world.run_on_action(
                "on_war_declared",
                Nation::of(attacker),
                Some(Nation::of(defender)),
            );
        }))
        .plugin(after(|world, PeaceMade { between: [a, b], .. }| {
            for (nation, other) in [(a, b), (b, a)] {
                world.run_on_action("on_war_ended", Nation::of(nation), Some(Nation::of(other)));
            }
        }))
        .plugin(after(|world, SiegeWon { province, by, .. }| {
            world.run_on_action("on_siege_won_province", province, Some(Nation::of(by)));
            world.run_on_action("on_siege_won_country", Nation::of(by), Some(province));
        }))
        .plugin(after(|world, ProvinceChangedHands { province, from, .. }| {
            world.run_on_action("on_province_owner_change", province, from.map(Nation::of));
        }))
        .plugin(after(|world, Converted { nation, .. }| {
            world.run_on_action("on_religion_change", Nation::of(nation), None::<NationId>);
        }))
}

/// A plugin that acts on each event of a type.
fn after<E: Event + Copy>(act: fn(&mut World, E)) -> impl FnOnce(SimBuilder) -> SimBuilder {
    move |builder| {
        builder.on::<E, _>(move |events: Events<'_, E>, mut deferred: Deferred<'_>| {
            events.iter().for_each(|&event| deferred.write(move |world| act(world, event)));
        })
    }
}

fn declare(words: &mut Keywords) {
    words
        .effect("run_on_action", |world, nation: NationId, action: Name| {
            let action = world.content::<Names>().text(action).to_owned();
            world.run_on_action(&action, nation, None::<NationId>);
        })
        .about("Runs that on-action for it, once the script has ended.");
    words.on_start::<Nation>("on_startup");
    for (name, days, copies) in PULSES {
        words.pulse::<Nation>(name, days);
        (2..=copies).for_each(|twin| words.pulse::<Nation>(&format!("{name}_{twin}"), days));
    }
    words.on_action::<Nation>("on_war_declared", "The nation has attacked `FROM`.");
    words.on_action::<Nation>("on_war_ended", "The nation has made peace with `FROM`.");
    words.on_action::<Nation>("on_siege_won_country", "The nation has taken the province `FROM`.");
    words.on_action::<Nation>("on_religion_change", "The nation has converted.");
    words.on_action::<Province>("on_siege_won_province", "The province has fallen to `FROM`.");
    words.on_action::<Province>("on_province_owner_change", "`FROM` no longer owns the province.");
}
