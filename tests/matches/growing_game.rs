//! The ledger game, with settings, and commands that change who is in it.

use fogline::net::ServerOptions;
use fogline::testing::Network;
use fogline::*;

use super::harness::*;
use super::ledger_game::*;

pub const REBELS: Faction = Faction::new(4);
pub const HOUSES: Setting<u32> = Setting::number("houses", 0, 0..=9);
pub const IS_LUCKY: Setting<bool> = Setting::switch("lucky", false);

#[derive(Command, Clone, Debug, PartialEq)]
pub enum Decree {
    Found(String),
    Eliminate(Faction),
    Reserve(Faction),
    Win,
}

pub fn rebellion() -> Decree {
    Decree::Found("Rebels".into())
}

fn new_books(owner: Faction) -> Books {
    Books { owner, entries: Vec::new(), ai_turns: 0, luck: 0, secret: "A NEW SECRET".into() }
}

impl Command for Decree {
    type Refusal = Unlucky;

    fn check(&self, _: &View) -> Result<(), Unlucky> {
        Ok(())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        match self {
            Self::Found(name) => {
                let owner = world.create_faction(name).unwrap();
                world.spawn(owner, "house", new_books(owner));
            }
            Self::Eliminate(it) => world.set_faction_status(*it, FactionStatus::Eliminated),
            Self::Reserve(it) => world.set_faction_status(*it, FactionStatus::NotPlayable),
            Self::Win => world.end_match([issuer.faction()], "decree"),
        }
    }
}

pub fn growing() -> SimBuilder {
    let generate = |world: &mut World| {
        for index in 0..world.setting(HOUSES) {
            world.spawn(index, "more", new_books(RED));
        }
    };
    game()
        .check_caches_every_step()
        .command::<Decree>()
        .setting(HOUSES)
        .setting(IS_LUCKY)
        .generate(generate)
}

pub fn decree(sim: &mut Sim, decree: Decree) {
    sim.submit(RED, decree).unwrap();
    sim.step();
    assert!(sim.outcomes().last().unwrap().refusal.is_none());
}

/// Its clients start from the rules alone, as another process would.
pub fn hosted(sim: Sim, change: impl FnOnce(&mut ServerOptions)) -> Harness {
    let mut harness = Harness::hosting(sim, Network::new(1, internet()), |it| {
        it.open_seats = true;
        change(it);
    });
    harness.ruleset = growing().ruleset().unwrap();
    harness
}

pub fn reloaded(sim: &Sim, game: SimBuilder) -> Sim {
    game.load(&Save::from_bytes(&sim.save().unwrap().to_bytes().unwrap()).unwrap()).unwrap()
}
