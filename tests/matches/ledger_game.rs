//! A game that writes down every command that it runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use fogline::*;
use serde::{Deserialize, Serialize};

pub const RED: Faction = Faction::new(0);
pub const BLUE: Faction = Faction::new(1);
pub const GREEN: Faction = Faction::new(2);
pub const GOLD: Faction = Faction::new(3);
pub const NAMES: [&str; 4] = ["red", "blue", "green", "gold"];

#[derive(Kind)]
pub struct House;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(House)]
#[know(owner)]
pub struct Books {
    #[owner]
    pub owner: Faction,
    pub entries: Vec<u32>,
    pub ai_turns: u32,
    pub luck: u32,
    pub secret: String,
}

/// It is refused if its number ends in 9.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct Note(pub u32);

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Muse(pub String);

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0} is unlucky")]
pub struct Unlucky(pub u32);

fn own_books<'w>(world: &'w mut World, issuer: &Issuer) -> &'w mut Books {
    let house = world.settled().owned::<House>().by(issuer.faction()).next().unwrap();
    world.get_mut::<Books>(house).unwrap()
}

impl Command for Note {
    type Refusal = Unlucky;

    fn check(&self, _: &View) -> Result<(), Unlucky> {
        if self.0 % 10 == 9 { Err(Unlucky(self.0)) } else { Ok(()) }
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        own_books(world, issuer).entries.push(self.0);
    }
}

impl Command for Muse {
    type Refusal = Unlucky;

    fn check(&self, _: &View) -> Result<(), Unlucky> {
        Ok(())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        own_books(world, issuer).ai_turns += 1;
    }
}

pub fn secret_of(faction: Faction) -> String {
    format!("THE SECRET OF {}", NAMES[faction.index()])
}

/// While `glitch` is above zero, each house's tick comes out wrong and takes one from it.
pub fn glitchy(glitch: Arc<AtomicU32>) -> SimBuilder {
    let drift = move |row: &mut Row<House>, books: &mut Books| {
        let take = glitch.try_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1));
        books.luck += row.dice("luck").below(9) as u32 + u32::from(take.is_ok());
    };
    let fill = |world: &mut World| {
        for owner in [RED, BLUE, GREEN, GOLD] {
            let books = Books {
                owner,
                entries: Vec::new(),
                ai_turns: 0,
                luck: 0,
                secret: secret_of(owner),
            };
            world.spawn(owner, "house", books);
        }
    };
    Sim::builder()
        .seed(1)
        .threads(1)
        .factions(NAMES)
        .component::<Books>()
        .command::<Note>()
        .command::<Muse>()
        .system(Rate::Daily, drift)
        .set_up(fill)
        .ai(2, |_, orders| _ = orders.give(Muse(String::new())))
}

pub fn game() -> SimBuilder {
    glitchy(Arc::default())
}

pub fn books(sim: &Sim, faction: Faction) -> Books {
    let house = sim.world().owned::<House>().by(faction).next().unwrap();
    sim.world().get::<Books>(house).unwrap().clone()
}

/// What the books hold after `Note(0)` to `Note(count - 1)` have each run once.
pub fn entries_after(count: u32) -> Vec<u32> {
    (0..count).filter(|it| it % 10 != 9).collect()
}
