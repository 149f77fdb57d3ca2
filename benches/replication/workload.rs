//! The replication workload as plain data, so that every library is given the very same work.
//!
//! Each client sees a different tenth of the provinces and units, and every nation. On each tick
//! 2% of the entities change one value, and each client loses sight of 25 entities and gains 25.

use std::ops::Range;
use std::time::{Duration, Instant};

use fogline::{Dice, Seed, Tick};

pub const PROVINCES: Range<usize> = 0..10_000;
pub const NATIONS: Range<usize> = PROVINCES.end..PROVINCES.end + 256;
pub const UNITS: Range<usize> = NATIONS.end..NATIONS.end + 5_000;
pub const TICKS: usize = 200;
const SWAPS: usize = 25;

/// How much of the world each client sees.
#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    ATenth,
    /// Sight then never changes.
    Everything,
}

/// The bound of each value of an entity.
///
/// A province has an owner, a controller, three of development, unrest and a garrison; a nation a
/// treasury and manpower; a unit a location, strength and morale.
fn bounds(entity: usize) -> &'static [u64] {
    match entity {
        _ if PROVINCES.contains(&entity) => &[256, 256, 30, 30, 30, 100_000, 5_000],
        _ if NATIONS.contains(&entity) => &[1_000_000_000, 500_000],
        _ => &[10_000, 100_000, 100_000],
    }
}

/// A library under test.
pub trait Contender {
    /// A server that holds the workload's first values, with a client for each list of `seen`.
    fn new(workload: &Workload) -> Self;

    /// Writes one of an entity's values.
    fn set(&mut self, entity: usize, field: usize, value: u64);

    /// Shows an entity to a client, or hides it.
    fn set_seen(&mut self, client: usize, entity: usize, is_seen: bool);

    /// The timed part: everything from a changed world to the bytes of every message.
    fn serve(&mut self);

    /// Hands the messages to the clients, and returns their size in all.
    fn deliver(&mut self) -> usize;

    /// Panics unless each client holds what it should.
    fn verify(&mut self, workload: &Workload);
}

pub struct Workload {
    pub values: Vec<Vec<u64>>,
    /// For each client, the provinces and units that it sees.
    pub seen: Vec<Vec<usize>>,
    pub unseen: Vec<Vec<usize>>,
    order: Vec<usize>,
    dice: Dice,
}

fn take_any(dice: &mut Dice, from: &mut Vec<usize>) -> usize {
    from.swap_remove(dice.below(from.len() as u64) as usize)
}

impl Workload {
    fn new(clients: usize, share: Seen) -> Self {
        let mut dice = Seed::from(1).dice(Tick(0), "workload", 0_u64);
        let first_values = |entity| bounds(entity).iter().map(|&it| dice.below(it)).collect();
        let values = (0..UNITS.end).map(first_values).collect();
        let (mut seen, mut unseen) = (vec![Vec::new(); clients], vec![Vec::new(); clients]);
        for (seen, unseen) in seen.iter_mut().zip(&mut unseen) {
            for kind in [PROVINCES, UNITS] {
                let mut pool: Vec<usize> = kind.clone().collect();
                let count = if share == Seen::Everything { kind.len() } else { kind.len() / 10 };
                seen.extend((0..count).map(|_| take_any(&mut dice, &mut pool)));
                unseen.extend(pool);
            }
        }
        Self { values, seen, unseen, order: (0..UNITS.end).collect(), dice }
    }

    fn change(&mut self, contender: &mut impl Contender) {
        for chosen in 0..UNITS.end / 50 {
            self.order.swap(chosen, chosen + self.dice.below((UNITS.end - chosen) as u64) as usize);
            let entity = self.order[chosen];
            // The three values of development are one component, and are picked as one.
            let field = match (PROVINCES.contains(&entity), self.dice.below(5) as usize) {
                (true, 2) => 2 + self.dice.below(3) as usize,
                (true, component) => [0, 1, 2, 5, 6][component],
                (false, _) => self.dice.below(bounds(entity).len() as u64) as usize,
            };
            let (value, bound) = (&mut self.values[entity][field], bounds(entity)[field]);
            *value = (*value + 1 + self.dice.below(bound - 1)) % bound;
            contender.set(entity, field, *value);
        }
        for (client, (seen, unseen)) in self.seen.iter_mut().zip(&mut self.unseen).enumerate() {
            if unseen.is_empty() {
                continue;
            }
            let lost: [usize; SWAPS] = std::array::from_fn(|_| take_any(&mut self.dice, seen));
            let gained: [usize; SWAPS] = std::array::from_fn(|_| take_any(&mut self.dice, unseen));
            lost.iter().for_each(|&entity| contender.set_seen(client, entity, false));
            gained.iter().for_each(|&entity| contender.set_seen(client, entity, true));
            unseen.extend(lost);
            seen.extend(gained);
        }
    }
}

/// One library's pass through the workload.
pub struct Run<C> {
    workload: Workload,
    contender: C,
    /// What each client was sent to join.
    pub join_bytes: usize,
}

impl<C: Contender> Run<C> {
    pub fn new(clients: usize, share: Seen) -> Self {
        let workload = Workload::new(clients, share);
        let mut run = Self { contender: C::new(&workload), workload, join_bytes: 0 };
        run.join_bytes = run.tick(false).1 / clients;
        run
    }

    /// Runs and checks one tick. Returns the server's time, and the bytes that it sent to all clients.
    pub fn tick(&mut self, changes: bool) -> (Duration, usize) {
        if changes {
            self.workload.change(&mut self.contender);
        }
        let start = Instant::now();
        self.contender.serve();
        let time = start.elapsed();
        let bytes = self.contender.deliver();
        self.contender.verify(&self.workload);
        (time, bytes)
    }
}
