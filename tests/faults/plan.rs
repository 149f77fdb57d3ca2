//! What a seed picks before its match starts.

use std::time::Duration;

use fogline::testing::Conditions;
use fogline::{Dice, Seed, Tick};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    /// Little but scripts.
    Omens,
    /// Ships that refer to each other, memories, shared sight and maps that change hands.
    Lively,
    /// The starter game, on a small made-up map.
    Starter,
}

/// How a match outlives its host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Survival {
    None,
    StateFolder,
    /// A player in lockstep, and otherwise a standby.
    Successor,
    Both,
}

impl Survival {
    pub fn has_folder(self) -> bool {
        matches!(self, Self::StateFolder | Self::Both)
    }

    pub fn has_successor(self) -> bool {
        matches!(self, Self::Successor | Self::Both)
    }
}

/// Something wrong on purpose, to show that it is caught.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub enum Bug {
    JournalLosesAcknowledgedSteps,
    CommandRunsTwice,
    PlotIsRevealed,
    HostChangesTheWorldUnlogged,
    LinkRepeatsMessages,
    LinkHoardsMessages,
    CopyIsWrongInTheEnd,
    /// This and the next three are how version 0.1.0 behaved.
    SavesForgetOwners,
    LobbyShowsViews,
    SuccessorTakesOverUnsure,
    ReplacedHostGoesOn,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub seed: u64,
    pub scenario: Scenario,
    pub is_lockstep: bool,
    pub survival: Survival,
    /// One more seat is kept for whoever sends nonsense.
    pub players: u16,
    pub has_observer: bool,
    /// The match, and any that is loaded, waits for its players. Someone tries their seats meanwhile.
    pub has_lobby: bool,
    /// How long a turn may take, if the match is paced by turns.
    pub turn_time: Option<Duration>,
    /// Some of the players' notes found factions.
    pub founds_factions: bool,
    /// Some processes connect as browsers do. Those cannot follow a successor.
    pub has_web: bool,
    pub days_per_second: f64,
    pub bytes_per_second: u32,
    pub fault_time: Duration,
    pub fault_conditions: Conditions,
    /// For each sort of fault, how many there are in a hundred seconds.
    pub rates: [u64; super::injector::NAMES.len()],
    pub bug: Option<Bug>,
}

pub fn dice(seed: u64, purpose: &str) -> Dice {
    Seed::from(seed).dice(Tick(0), purpose, 0_u64)
}

pub fn millis(dice: &mut Dice, most: u64) -> Duration {
    Duration::from_millis(dice.below(most + 1))
}

/// The network before and after the faults.
pub fn calm() -> Conditions {
    Conditions::default().delay(Duration::from_millis(20))
}

impl Plan {
    pub fn of(seed: u64) -> Self {
        use Scenario::{Lively, Omens, Starter};
        let dice = &mut dice(seed, "plan");
        let scenario =
            *dice.pick(&[Omens, Omens, Omens, Lively, Lively, Lively, Lively, Starter]).unwrap();
        let survivals =
            [Survival::None, Survival::StateFolder, Survival::Successor, Survival::Both];
        let survival = *dice.pick(&survivals).unwrap();
        // A successor needs most of the seats behind it, and the vandal's is not.
        let fewest = 1 + u64::from(survival.has_successor());
        let most = if scenario == Lively { 2 } else { 4 };
        let mut up_to = |percent: u64| dice.below(percent + 1) as f64 / 100.0;
        let (loss, duplication, reordering) = (up_to(30), up_to(50), up_to(30));
        Self {
            seed,
            scenario,
            survival,
            is_lockstep: dice.below(3) == 0,
            players: (fewest + dice.below(most - fewest + 1)) as u16,
            has_observer: dice.below(4) == 0,
            has_lobby: dice.below(2) == 0,
            days_per_second: *dice.pick(&[2.0, 10.0, 10.0, 25.0]).unwrap(),
            bytes_per_second: *dice.pick(&[1_000, 5_000, 5_000]).unwrap(),
            fault_time: Duration::from_secs(8 + dice.below(22)),
            fault_conditions: Conditions::default()
                .delay(millis(dice, 150))
                .jitter(millis(dice, 60))
                .loss(loss)
                .duplication(duplication)
                .reordering(reordering, millis(dice, 400)),
            rates: super::injector::NAMES.map(|_| *dice.pick(&[0, 0, 5, 10, 25]).unwrap()),
            turn_time: dice
                .pick(&[None, None, None, Some(Duration::from_secs(1))])
                .copied()
                .flatten(),
            // The other games have a fixed list of factions.
            founds_factions: dice.below(3) > 0 && scenario == Omens,
            has_web: dice.below(2) == 0 && !survival.has_successor(),
            bug: None,
        }
    }
}
