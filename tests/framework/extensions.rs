//! A second scripting language, which has only the public interface and runs beside Paradox scripts.

use std::time::Duration;

use fogline::net::*;
use fogline::script::Files;
use fogline::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Counter(u32);

/// Adds a number to the counter every day. Its cache is twice the counter.
struct Adder {
    amount: u8,
    revision: u8,
}

impl Adder {
    fn read(bytes: &[u8]) -> Option<Self> {
        let &[amount, revision] = bytes else { return None };
        Some(Self { amount, revision })
    }
}

impl Extension for Adder {
    type Source = u8;
    type Cache = u32;

    fn name() -> &'static str {
        "adder"
    }

    fn register(_: &u8, builder: SimBuilder) -> SimBuilder {
        builder.resource(Counter::default())
    }

    fn load(
        amount: &mut u8,
        _: &mut Ruleset,
        saved: Option<SavedExtension>,
    ) -> Result<Self, BuildError> {
        let edited = saved.and_then(|it| Self::read(it.state)).filter(|it| it.revision > 0);
        Ok(edited.unwrap_or(Self { amount: *amount, revision: 0 }))
    }

    fn digest(&self) -> [u8; 32] {
        [self.amount; 32]
    }

    fn after_systems(&self, world: &mut World) {
        world.resource_mut::<Counter>().0 += u32::from(self.amount);
        *world.extension_cache_mut::<Self>().unwrap() += 2 * u32::from(self.amount);
    }

    fn rebuild_cache(&self, world: &mut World) {
        *world.extension_cache_mut::<Self>().unwrap() =
            2 * world.get::<Counter>(Global::ID).unwrap().0;
    }

    fn find_stale_cache(&self, world: &Entities) -> Option<String> {
        let is_right = world.extension_cache::<Self>()
            == Some(&(2 * world.get::<Counter>(Global::ID).unwrap().0));
        (!is_right).then(|| "the adder's cache".into())
    }

    fn revision(&self) -> usize {
        self.revision.into()
    }

    fn edited(&self, _: &mut Ruleset, edit: &[u8]) -> Result<Self, GameError> {
        let &[amount] = edit else { return Err("an edit is one byte".into()) };
        Ok(Self { amount, revision: self.revision + 1 })
    }

    fn save(&self, _: &Ruleset) -> Vec<u8> {
        vec![self.amount, self.revision]
    }

    fn update_for(&self, ruleset: &Ruleset, position: &mut u64) -> Option<Vec<u8>> {
        (std::mem::replace(position, self.revision.into()) != *position).then(|| self.save(ruleset))
    }

    fn updated(&self, _: &mut Ruleset, update: &[u8]) -> Result<Option<Self>, GameError> {
        Ok(Some(Self::read(update).ok_or("an update is two bytes")?))
    }
}

fn game(amount: u8) -> SimBuilder {
    let mut files = Files::default();
    let event = "global_event = { id = dawn instant = yes fire_only_once = yes immediate = { set_global_flag = early } }";
    files.add_texts("game", [("events/a.txt", event)]);
    Sim::builder().seed(1).factions(["red"]).scripts(files).extension::<Adder>(|it| *it = amount)
}

fn count(sim: &Sim) -> u32 {
    sim.world().resource::<Counter>().0
}

#[test]
fn its_edits_are_saved_recorded_and_rolled_back() {
    let (mut sim, folder) = (game(1).undo_log(30).build().unwrap(), tempfile::tempdir().unwrap());
    let recorder = Recorder::start(&mut sim, folder.path().join("record")).unwrap();
    sim.run_days(5);
    assert!(sim.edit_extension::<Adder>(vec![]).is_err());
    sim.edit_extension::<Adder>(vec![100]).unwrap();
    sim.run_days(2);
    sim.rewind(Tick(4)).unwrap();
    sim.run_days(1);
    assert_eq!((count(&sim), sim.check_caches()), (5, Ok(())));
    sim.edit_extension::<Adder>(vec![10]).unwrap();
    sim.run_days(2);
    recorder.finish(&sim).unwrap();
    assert!(sim.world().to_json().to_string().contains("early"), "the Paradox scripts ran too");

    let mut replay = game(1).replay(Record::read(folder.path().join("record")).unwrap()).unwrap();
    replay.verify().unwrap();
    assert_eq!(replay.sim().hash(), sim.hash());
    let mut loaded = game(1).load(&sim.save().unwrap()).unwrap();
    loaded.run_days(1);
    assert_eq!((count(&loaded), loaded.check_caches()), (35, Ok(())));
    *loaded.world_mut().extension_cache_mut::<Adder>().unwrap() += 1;
    assert!(loaded.check_caches().unwrap_err().to_string().contains("the adder's cache"));
}

#[test]
fn a_client_needs_the_same_rules_and_is_sent_an_edit() {
    let link = testing::Network::new(1, Default::default()).listen();
    let mut server = Server::new(game(1).build().unwrap(), link, ServerOptions::default());
    let mut clients =
        [1, 2].map(|it| Client::new(game(it).ruleset().unwrap(), server.local_link(), "red"));
    for step in 0..40 {
        let now = Duration::from_millis(step * 50);
        if step == 20 {
            server.sim_mut().edit_extension::<Adder>(vec![7]).unwrap();
        }
        server.update(now);
        clients.iter_mut().for_each(|it| _ = it.update(now));
    }
    assert_eq!(clients[0].ruleset().content::<Adder>().unwrap().amount, 7);
    let refusal = clients[1].update(Duration::from_secs(2)).unwrap_err();
    assert_eq!(refusal, JoinRefusal::Scripts(vec!["adder".into()]).into());
}
