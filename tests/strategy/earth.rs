use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use fogline::net::{Client, ClientStatus, Server, ServerOptions};
use fogline::strategy::*;
use fogline::testing::{Conditions, Network, Tap, Transcript, shuffle_storage};
use fogline::*;

static EARTH: LazyLock<Strategy> = LazyLock::new(Strategy::earth);

fn earth() -> SimBuilder {
    EARTH.builder().seed(1)
}

fn owners(sim: &Sim) -> Vec<Option<Faction>> {
    sim.world().values::<Holding>().iter().map(|(_, holding)| holding.owner).collect()
}

/// All nations' monthly income and money, and all provinces' development.
fn wealth(sim: &Sim) -> [i64; 3] {
    let (nations, provinces) = (sim.world().values::<Treasury>(), sim.world().values::<Economy>());
    let sums: [Decimal; 3] = [
        nations.iter().map(|(_, it)| it.income).sum(),
        nations.iter().map(|(_, it)| it.treasury).sum(),
        provinces.iter().map(|(_, it)| it.tax + it.production + it.manpower).sum(),
    ];
    sums.map(Decimal::floor)
}

#[test]
fn in_ten_years_there_are_wars_and_borders_move() {
    let mut sim = earth().build().unwrap();
    let (first_owners, mut wars, mut fallen) = (owners(&sim), 0, 0);
    let [first_income, _, first_development] = wealth(&sim);
    for day in 0..3_650 {
        sim.tick();
        wars += sim.events::<WarDeclared>().len();
        fallen += sim.events::<ArmyDestroyed>().len();
        if day % 365 == 364 {
            assert_eq!(sim.check_caches(), Ok(()));
        }
    }
    let moved = owners(&sim).iter().zip(&first_owners).filter(|(now, then)| now != then).count();
    let nations = owners(&sim).into_iter().flatten().collect::<BTreeSet<_>>().len();
    println!(
        "{wars} wars, {fallen} armies destroyed, {moved} provinces moved, {nations} nations left"
    );
    assert!(wars > 50 && fallen > 100 && moved > 100 && nations > 100);
    assert!(sim.world().values::<Diplomacy>().iter().any(|(_, it)| !it.allies.is_empty()));

    let [income, money, development] = wealth(&sim);
    println!(
        "income {first_income} to {income}, development {first_development} to {development}, money {money}"
    );
    assert!((first_income * 3 / 4..first_income * 3 / 2).contains(&income));
    assert!((first_development + 1..first_development * 3 / 2).contains(&development));
    assert!((0..income * 120).contains(&money));
    for (id, holding) in sim.world().values::<Holding>().iter() {
        let standing = holding.owner.and_then(|it| sim.world().get::<Standing>(Nation::of(it)));
        let is_capital = standing.is_some_and(|it| it.capital == id.public());
        assert_eq!(holding.flags & Holding::CAPITAL != 0, is_capital);
    }
    let capitals = sim
        .world()
        .values::<Holding>()
        .iter()
        .filter(|(_, it)| it.flags & Holding::CAPITAL != 0)
        .count();
    assert_eq!(capitals, nations);
}

#[test]
fn threads_and_storage_order_change_no_hash() {
    let hashes = |threads, shuffles| {
        let mut sim = earth().threads(threads).build().unwrap();
        [0, 1, 2, 3, 4, 5, 6, 7].map(|round| {
            if shuffles {
                shuffle_storage(&mut sim, round);
            }
            sim.run_days(50);
            sim.hash()
        })
    };
    let plain = hashes(1, false);
    assert_eq!([hashes(2, false), hashes(8, true)], [plain; 2]);
}

#[test]
fn a_star_finds_what_a_search_with_no_estimate_finds() {
    let sim = earth().build().unwrap();
    let view = sim.view(sim.faction("FRA").unwrap());
    let map = view.content::<Map>();
    let is_open = |it| {
        view.get::<Holding>(it).is_some_and(|it| {
            it.flags & Holding::IMPASSABLE == 0
                && it.controller.is_none_or(|it| it == view.faction())
        })
    };
    let start =
        ProvinceId::new(map.scenario().nations[view.faction().index()].capital.unwrap() as u32);
    let (mut days, mut open) =
        (vec![u32::MAX; map.provinces().len()], BTreeSet::from([(0, start)]));
    while let Some((so_far, here)) = open.pop_first() {
        if so_far < days[here.index()] {
            days[here.index()] = so_far;
            let onward = map.neighbours(here).filter(|&next| is_open(next));
            open.extend(onward.map(|next| (so_far + map.days_between(here, next).unwrap(), next)));
        }
    }
    let reachable: Vec<_> = map.provinces().filter(|it| days[it.index()] != u32::MAX).collect();
    assert!(reachable.len() > 700);
    for &goal in reachable.iter().step_by(9) {
        assert_eq!(Route::find(&view, start, goal).unwrap().days, days[goal.index()]);
    }
}

/// A server with Germany's client, on a network that carries a tick and a send in each round.
struct Hosted {
    network: Network,
    server: Server,
    client: Client,
    to_client: Transcript,
    to_server: Transcript,
}

impl Hosted {
    fn new(mut sim: Sim) -> Self {
        sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, false));
        let network = Network::new(1, Conditions::default());
        let link = network.listen();
        let (client_link, to_server) = Tap::new(network.connect(&link));
        let (link, to_client) = Tap::new(link);
        let mut options = ServerOptions::default();
        options.wait_for = 1;
        let client = Client::new(sim.ruleset().clone(), client_link, "DEU");
        Self { server: Server::new(sim, link, options), network, client, to_client, to_server }
    }

    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            self.network.advance(Duration::from_millis(10));
            self.server.update(self.network.now());
            self.client.update(self.network.now()).unwrap();
        }
    }
}

fn at_war() -> Sim {
    let mut sim = earth().build().unwrap();
    for [attacker, on] in [["DEU", "POL"], ["CZE", "DEU"], ["FRA", "ESP"], ["CHN", "IND"]] {
        sim.submit(sim.faction(attacker).unwrap(), DeclareWar { on: sim.faction(on).unwrap() })
            .unwrap();
    }
    // Whether a seat has a player is state, so every run must agree on it.
    sim.set_player(sim.faction("DEU").unwrap(), true);
    sim.step();
    sim.take_log();
    sim
}

/// All that Germany is sent in a year in which `log` is replayed, and `meddle` acts each day.
fn plaintext(log: &[Logged], mut meddle: impl FnMut(&mut World)) -> (Vec<Vec<u8>>, StateHash) {
    let mut hosted = Hosted::new(at_war());
    hosted.run_until(|hosted| hosted.server.clock().has_started);
    for day in (0..365).map(Tick) {
        // Commands that came any sooner might run in a step of their own, and not with the tick.
        let eve = hosted.network.now() + Duration::from_millis(90);
        hosted.run_until(|hosted| hosted.network.now() >= eve);
        meddle(hosted.server.sim_mut().world_mut());
        for logged in log.iter().filter(|logged| logged.tick == day) {
            hosted.server.sim_mut().resubmit(logged).unwrap();
        }
        hosted.run_until(|hosted| hosted.server.sim().now().tick() > day);
    }
    hosted.server.finish();
    hosted.run_until(|hosted| hosted.client.status() == ClientStatus::Finished);
    let messages = hosted.to_client.take().into_iter().map(|(_, message)| message);
    (messages.collect(), hosted.server.sim().hash())
}

#[test]
fn unseen_units_change_no_byte_in_a_year_of_war() {
    let mut played = at_war();
    let mut unwatched: BTreeSet<ProvinceId> = played.world().content::<Map>().provinces().collect();
    for _ in 0..365 {
        played.tick();
        let (world, map) = (played.world(), played.world().content::<Map>());
        let owned =
            world.values::<Holding>().iter().filter_map(|(id, it)| it.owner.and(id.public()));
        for watcher in world.values::<Army>().iter().map(|(_, army)| army.location).chain(owned) {
            map.neighbours(watcher).chain([watcher]).for_each(|near| _ = unwatched.remove(&near));
        }
    }
    let (log, unwatched) = (played.log(), Vec::from_iter(unwatched));
    let (plain, plain_hash) = plaintext(log, |_| ());
    assert_eq!(plain_hash, played.hash());
    let diffs = plain.iter().filter(|message| message.len() > 5).count();
    assert!(diffs > 100, "Germany had a quiet year, with {diffs} diffs");

    // The ghosts belong to a nation with no land, whose orders and sight affect nobody.
    let ghostly = played.faction("ATA").unwrap();
    let (mut ghosts, mut spawned) = (Vec::new(), 0);
    let (haunted, haunted_hash) = plaintext(log, |world| {
        let mut dice = world.dice("haunting", 0_u64);
        for _ in 0..dice.roll(0..=4) {
            let army = Army::raise(ghostly, *dice.pick(&unwatched).unwrap(), 5_000);
            ghosts.push(world.spawn(ghostly, "ghost", army));
            spawned += 1;
        }
        ghosts.retain(|&ghost| dice.below(40) > 0 || !world.despawn(ghost));
    });
    assert!(spawned > 500 && ghosts.len() < spawned / 2 && haunted_hash != plain_hash);
    assert!(haunted == plain, "unseen units changed what Germany was sent");

    // The same comparison fails for one ghost that Germany can see.
    let german = played.world().owned::<Province>().by(played.faction("DEU").unwrap()).next();
    let german = german.expect("Germany survives the year").public().unwrap();
    let (seen, _) = plaintext(log, |world| {
        if world.now().tick() == Tick(360) {
            world.spawn(ghostly, "ghost", Army::raise(ghostly, german, 5_000));
        }
    });
    assert!(seen != plain);
}

#[test]
fn a_change_of_owner_takes_at_most_five_bytes_of_its_batch() {
    let mut hosted = Hosted::new(earth().build().unwrap());
    hosted.run_until(|hosted| hosted.client.status() == ClientStatus::Playing);
    let last_province = hosted.server.sim().world().content::<Map>().provinces().last().unwrap();
    let command = CedeProvince { province: last_province, to: Faction::new(250) };
    let [one, nine] = [1, 9].map(|count| {
        hosted.to_server.take();
        (0..count).for_each(|_| _ = hosted.client.submit(command).unwrap());
        hosted.client.update(hosted.network.now()).unwrap();
        hosted.to_server.take()[0].1.len()
    });
    assert!(nine - one <= 8 * 5 && one <= 8, "{one} and {nine} bytes");
}
