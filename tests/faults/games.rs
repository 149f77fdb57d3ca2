//! The games that are played. Each also keeps a ledger of commands, and secrets that can be searched for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use fogline::script::Files;
use fogline::strategy::{ScenarioSource, Strategy, Synthetic};
use fogline::*;
use serde::{Deserialize, Serialize};

use super::plan::{Bug, Plan, Scenario};

pub const SECRET: &str = "SECRET/";

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
pub struct Ledger {
    pub notes: PerFaction<Vec<Note>>,
    pub mottos: PerFaction<String>,
    #[know(never)]
    pub truth: String,
    pub luck: u32,
}

#[derive(Serialize)]
struct FoundsFactions(bool);

#[derive(Kind)]
struct Cabal;

/// One has no owner, and is never seen.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Cabal)]
#[know(public, remember)]
struct Plot {
    #[owner]
    owner: Option<Faction>,
    name: String,
    #[know(owner)]
    text: String,
}

/// The command with this number from one life of a player's process.
#[derive(Command, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub life: u32,
    pub number: u32,
}

impl Note {
    pub fn is_refused(self) -> bool {
        self.number % 10 == 9
    }
}

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
#[error("it is unlucky")]
pub struct Unlucky;

impl Command for Note {
    type Refusal = Unlucky;

    fn check(&self, _: &View) -> Result<(), Unlucky> {
        if self.is_refused() { Err(Unlucky) } else { Ok(()) }
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let is_doubled =
            *world.content::<Option<Bug>>() == Some(Bug::CommandRunsTwice) && self.number == 7;
        let notes = world.resource_mut::<Ledger>().notes.get_mut(issuer.faction()).unwrap();
        notes.extend(std::iter::repeat_n(*self, 1 + usize::from(is_doubled)));
        if world.content::<FoundsFactions>().0 && self.number % 20 == 3 {
            let name = format!("band {} {} {}", issuer.faction().index(), self.life, self.number);
            // A vandal's garbled note may repeat another. The ledger shows any honest one that is doubled.
            let Ok(owner) = world.create_faction(&name) else { return };
            world.spawn(owner, "plot", Plot { owner: Some(owner), name, text: String::new() });
        }
    }
}

/// The byte after [`SECRET`] says whose it is.
pub fn secret_mark(faction: Faction) -> u8 {
    b'a' + faction.index().min(25) as u8
}

fn secret(owner: Faction, now: Now) -> String {
    format!("{SECRET}{}{}", char::from(secret_mark(owner)), now.tick().0 / 20)
}

fn keep_books(world: &mut World, factions: u16) {
    let mut ledger = Ledger { truth: format!("{SECRET}!"), ..Ledger::default() };
    for owner in (0..factions).map(Faction::new) {
        ledger.notes.insert(owner, Vec::new());
        ledger.mottos.insert(owner, secret(owner, world.now()));
        world.spawn(
            owner,
            "plot",
            Plot { owner: Some(owner), name: "a plot".into(), text: String::new() },
        );
    }
    let unseen = world.spawn(
        0_u64,
        "unseen",
        Plot { owner: None, name: ledger.truth.clone(), text: String::new() },
    );
    if *world.content::<Option<Bug>>() == Some(Bug::PlotIsRevealed) {
        world.reveal(unseen, Faction::new(0), Level::PUBLIC);
    }
    world.insert(Global::ID, ledger);
}

/// Edition 0 is what every process starts with.
pub fn omens(edition: u64) -> String {
    format!(
        "namespace = omen
        global_event = {{
            id = omen.{edition}
            trigger = {{ NOT = {{ has_global_flag = portent_{edition} }} }}
            mean_time_to_happen = {{ days = 5 }}
            option = {{ set_global_flag = portent_{edition} global_event = {{ id = omen.9999 days = 7 }} }}
        }}
        global_event = {{ id = omen.9999 is_triggered_only = yes option = {{ clr_global_flag = portent_{edition} }} }}"
    )
}

pub fn with_omens(mut files: Files, edition: u64) -> Files {
    files.add_texts("omens", [("events/omens.txt", omens(edition))]);
    files
}

static STARTER: LazyLock<Strategy> = LazyLock::new(|| {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("faults-{}", std::process::id()));
    Synthetic::new(60, 5).units(15).events(20).decisions(6).effects(10).write(&folder).unwrap();
    Strategy::new(ScenarioSource::folder(folder).load().unwrap()).unwrap()
});

/// If `glitch` is set, the next tick comes out wrong and clears it.
pub fn game(plan: &Plan, glitch: Arc<AtomicBool>) -> SimBuilder {
    let (base, factions) = match plan.scenario {
        Scenario::Omens => (
            Sim::builder()
                .factions(["a", "b", "c", "d", "e"])
                .scripts(with_omens(Files::default(), 0)),
            5,
        ),
        Scenario::Lively => (super::lively::lively(plan.seed), 3),
        Scenario::Starter => (STARTER.builder(), 5),
    };
    let drift = move |mut ledger: ResMut<Ledger>, now: Now| {
        ledger.luck += now.tick().0 % 2 + u32::from(glitch.swap(false, Ordering::Relaxed));
        (0..factions)
            .map(Faction::new)
            .for_each(|it| _ = ledger.mottos.insert(it, secret(it, now)));
    };
    base.seed(plan.seed)
        .threads(1)
        .content(plan.bug)
        .content(FoundsFactions(plan.founds_factions))
        .resource(Ledger::default())
        .component::<Plot>()
        .command::<Note>()
        .set_up(move |world| keep_books(world, factions))
        .system(Rate::Daily, drift)
        .system(Rate::Daily, |row: &mut Row<Cabal>, plot: &mut Plot| {
            plot.text = plot.owner.map(|it| secret(it, row.now())).unwrap_or_default()
        })
}
