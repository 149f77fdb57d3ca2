//! Units, which move and fight as soon as they are told to.

use fogline::radius::Hex;
use fogline::*;
use serde::{Deserialize, Serialize};

use crate::Objection;
use crate::cities::{self, DEFENCE, Site, Town};
use crate::map::{Terrain, Tile, tile_at};

/// What a unit's class's strength is multiplied by.
pub const PROWESS: Modifier<Unit> = Modifier::new("prowess", Decimal::ONE);
/// How far a unit sees.
pub const SIGHT: Modifier<Unit> = Modifier::new("sight", Decimal::from_int(2));
/// The health of a unit with no wounds.
pub const FULL_HEALTH: u8 = 100;

/// A band of people on the map.
#[derive(Kind)]
pub struct Unit;

impl Modified for Unit {
    type Slots = [i32; 16];
}

/// What a unit is good for.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Class {
    /// They found a city.
    Settlers,
    /// They are quick, and see rangers who are next to them.
    Scouts,
    /// They are strong.
    Warriors,
    /// Only scouts and watchtowers see them.
    Rangers,
}

impl Class {
    /// The steps that it takes in a turn.
    pub fn moves(self) -> u8 {
        if self == Self::Scouts { 4 } else { 2 }
    }

    fn strength(self) -> i64 {
        match self {
            Self::Settlers => 1,
            Self::Scouts => 3,
            Self::Warriors => 10,
            Self::Rangers => 8,
        }
    }
}

/// A unit's state.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Unit)]
#[know(seen, remember)]
pub struct Troop {
    /// Whose it is.
    #[owner]
    pub owner: Faction,
    /// What it is good for.
    pub class: Class,
    /// Where it is.
    pub at: Hex,
    /// The tile there.
    pub tile: Id<Tile>,
    /// It dies at 0.
    pub health: u8,
    /// The steps that it has left in this turn.
    #[know(owner)]
    pub moves: u8,
}

impl Troop {
    /// A fresh unit.
    pub fn new(owner: Faction, class: Class, (at, tile): (Hex, Id<Tile>)) -> Self {
        Self { owner, class, at, tile, health: FULL_HEALTH, moves: class.moves() }
    }
}

/// The units on each tile.
pub(crate) struct Stack;

impl Relation for Stack {
    type Via = Troop;
    type To = Tile;

    fn targets(troop: &Troop) -> impl IntoIterator<Item = Id<Tile>> {
        [troop.tile]
    }
}

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    game.component::<Troop>()
        .relation::<Stack>()
        .modifier(PROWESS)
        .modifier(SIGHT)
        .system(Rate::Daily, rest)
        .command::<March>()
}

fn rest(_: &mut Row<Unit>, troop: &mut Troop) {
    if troop.moves == troop.class.moves() {
        troop.health = troop.health.saturating_add(10).min(FULL_HEALTH);
    }
    troop.moves = troop.class.moves();
}

/// One of the issuer's own units.
pub(crate) fn own(view: &View<'_>, unit: Handle<Unit>) -> Result<TroopView, Objection> {
    view.get::<Troop>(unit).filter(|it| it.owner == view.faction()).ok_or(Objection::NotYours)
}

/// Moves a unit. It stops at water, and attacks the first foreign unit or city in its way.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct March {
    /// The unit.
    pub unit: Handle<Unit>,
    /// Each hex that it enters.
    pub path: Vec<Hex>,
}

impl Command for March {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let troop = own(view, self.unit)?;
        Objection::TooFar.unless(self.path.len() <= usize::from(troop.moves.unwrap_or(0)))?;
        let mut steps = [troop.at].into_iter().chain(self.path.iter().copied()).zip(&self.path);
        Objection::BrokenPath.unless(steps.all(|(from, &to)| from.distance(to) == 1))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        if let Some(unit) = issuer.resolve(world, self.unit) {
            self.path.iter().try_for_each(|&to| step(world, unit, issuer.faction(), to));
        }
    }
}

/// Returns `None` if the unit can go no further.
fn step(world: &mut World, unit: Id<Unit>, owner: Faction, to: Hex) -> Option<()> {
    let (tile, _) = tile_at(world, to).filter(|it| it.1 != Terrain::Water)?;
    let settled = world.settled();
    let rivals = settled.related::<Stack>().to(tile).filter(|&it| settled.owner(it) != Some(owner));
    let defender = rivals.max_by_key(|&it| strength(world, it));
    let city = settled.related::<Site>().to(tile).find(|&it| settled.owner(it) != Some(owner));
    if defender.is_some() || city.is_some() {
        let walls = city.and_then(|it| settled.modifier(it, DEFENCE)).unwrap_or_default();
        let has_won = attack(world, unit, defender, walls);
        if let Some(city) = city.filter(|_| has_won && defender.is_none()) {
            let loser = world.peek::<Town>(city)?.owner;
            cities::hand_over(world, city, owner);
            world.run_on_action("on_city_taken", city, Some(crate::empires::Empire::of(loser)));
        } else {
            return None;
        }
    }
    let troop = world.get_mut::<Troop>(unit)?;
    (troop.at, troop.tile, troop.moves) = (to, tile, troop.moves.saturating_sub(1));
    let has_moves = troop.moves > 0;
    world.pass_through(unit, to);
    has_moves.then_some(())
}

fn strength(world: &World, unit: Id<Unit>) -> Decimal {
    let prowess = world.settled().modifier(unit, PROWESS).unwrap_or(Decimal::ONE);
    let strength = |it: Troop| Decimal::percent(it.class.strength() * i64::from(it.health));
    world.get(unit).map_or(Decimal::ZERO, strength) * prowess
}

/// Fights one round, which ends the attacker's turn, and returns whether the attacker has won it.
fn attack(world: &mut World, unit: Id<Unit>, defender: Option<Id<Unit>>, walls: Decimal) -> bool {
    let own = strength(world, unit);
    let other = walls + defender.map_or(Decimal::ZERO, |it| strength(world, it));
    let has_won = world.dice("battle", unit).chance(own / (own + other).max(Decimal::ONE));
    world.get_mut::<Troop>(unit).into_iter().for_each(|it| it.moves = 0);
    let (winner, loser) = if has_won { (Some(unit), defender) } else { (defender, Some(unit)) };
    if let Some(loser) = loser
        && !change_health(world, loser, -50)
        && let Some(winner) = winner
    {
        world.run_on_action_from("on_unit_victory", winner, loser);
    }
    has_won
}

/// Heals or wounds a unit, and returns whether it is still alive.
pub(crate) fn change_health(world: &mut World, unit: Id<Unit>, change: i8) -> bool {
    let Some(troop) = world.get_mut::<Troop>(unit) else { return false };
    troop.health = troop.health.saturating_add_signed(change).min(FULL_HEALTH);
    troop.health > 0 || !world.despawn(unit)
}
