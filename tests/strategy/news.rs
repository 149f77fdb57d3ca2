//! Matches on Earth, as France's news tells them.

use fogline::__tests::NewsReader;
use fogline::script::{Names, SwitchOn};
use fogline::strategy::*;
use fogline::{Command, Faction, Game, Sim};

struct Match {
    sim: Sim,
    news: NewsReader,
    france: Faction,
    spain: Faction,
}

impl Match {
    /// Only Spain has an AI.
    fn new() -> Self {
        let mut sim = Strategy::earth().builder().seed(1).build().unwrap();
        let [france, spain] = ["FRA", "ESP"].map(|it| sim.faction(it).unwrap());
        sim.ruleset().factions().for_each(|it| _ = sim.set_ai(it, false));
        let mut new = Self { sim, news: NewsReader::default(), france, spain };
        assert_eq!(new.play(0), "");
        new
    }

    fn province(&self, name: &str) -> ProvinceId {
        let provinces = &self.sim.world().content::<Map>().scenario().provinces;
        ProvinceId::new(provinces.iter().position(|it| it.name == name).unwrap() as u32)
    }

    fn order(&mut self, nation: Faction, command: impl Command) {
        self.sim.submit(nation, command).unwrap();
        self.sim.step();
        assert!(self.sim.outcomes()[0].refusal.is_none());
    }

    fn raise(&mut self, nation: Faction, place: &str, men: u32) {
        let army = Army::raise(nation, self.province(place), men);
        self.sim.world_mut().spawn(nation, "test", army);
        self.sim.step();
    }

    /// The news of today and of so many more days, a line each.
    fn play(&mut self, days: u32) -> String {
        let mut told = String::new();
        for day in 0..=days {
            self.sim.run_days(day.min(1));
            for (text, has_place) in self.news.read(&self.sim, self.france) {
                assert!(has_place, "{text}");
                told += &(text + "\n");
            }
        }
        told
    }
}

#[track_caller]
fn assert_tells(told: &str, wanted: &[&str]) {
    let mut lines = told.lines();
    wanted.iter().for_each(|it| {
        assert!(lines.any(|line| line.contains(it)), "no {it:?} in its place in:\n{told}")
    });
}

#[test]
fn a_war_is_told_from_its_first_battle_to_its_peace() {
    let mut game = Match::new();
    let (france, spain) = (game.france, game.spain);
    game.raise(france, "Gironde", 1_000);
    game.order(spain, DeclareWar { on: france });
    game.raise(spain, "Gironde", 9_000);
    let told = game.play(120);
    let defeat = "Defeat in Gironde: your army is destroyed. You lost 1,000 men; Spain lost ";
    assert_tells(&told, &["War with Spain", defeat]);
    assert_tells(&told, &["Spain besieges Gironde", "Spain has occupied Gironde"]);
    game.order(spain, Propose { to: france, treaty: Treaty::Peace });
    assert_eq!((game.play(0), game.news.questions()), ("Spain proposes peace\n".into(), 1));
    game.order(france, Accept { from: spain, treaty: Treaty::Peace });
    assert_eq!(game.play(0), "Peace with Spain\nYou have lost 1 province to Spain: Gironde\n");
}

#[test]
fn a_victory_is_told_and_a_strangers_battle_is_not() {
    let mut game = Match::new();
    let (france, spain, italy) = (game.france, game.spain, game.sim.faction("ITA").unwrap());
    game.order(spain, DeclareWar { on: italy });
    [spain, italy].into_iter().for_each(|it| game.raise(it, "Paris", 500));
    assert_eq!(game.play(60), "");
    game.raise(france, "Gironde", 9_000);
    game.order(france, DeclareWar { on: spain });
    game.raise(spain, "Gironde", 4_000);
    assert_tells(&game.play(30), &["A battle has begun", "Victory in Gironde"]);
}

#[test]
fn every_proposal_gets_its_answer() {
    let mut game = Match::new();
    let (france, spain) = (game.france, game.spain);
    game.order(spain, Propose { to: france, treaty: Treaty::Alliance });
    game.order(france, Propose { to: spain, treaty: Treaty::Alliance });
    let told = game.play(61);
    assert_tells(
        &told,
        &["The offer of an alliance from Spain has lapsed", "Spain has not answered"],
    );
    game.order(france, DeclareWar { on: spain });
    game.order(france, Propose { to: spain, treaty: Treaty::Peace });
    game.sim.set_ai(spain, true);
    assert_tells(&game.play(10), &["Spain declines peace. They will not end so young a war"]);
}

#[test]
fn a_building_and_a_lapsed_event_are_told() {
    let mut game = Match::new();
    let building = game.sim.world().content::<Names>().find("tax_office").unwrap();
    game.order(game.france, SwitchOn::new(building, game.province("Aisne")));
    game.sim.set_player(game.france, true);
    assert_tells(&game.play(900), &["finished in Aisne", "” has lapsed, with the answer “"]);
}

#[test]
fn being_annexed_is_no_peace() {
    let mut game = Match::new();
    game.order(game.spain, DeclareWar { on: game.france });
    game.play(0);
    game.sim.run_effect(Nation::of(game.spain), "inherit = FRA").unwrap();
    let told = game.play(0);
    assert!(told.starts_with("You have lost") && !told.contains("Peace"), "{told}");
}
