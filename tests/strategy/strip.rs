//! A small scenario: ten provinces in a row, and a way round through the sea.
//!
//! ```text
//! province   1   2   3   4   5   6   7   8   9   10
//! owner      AAA AAA AAA BBB BBB CCC CCC DDD --- ---     11 is a sea beside 1 and 9
//! ```

use fogline::script::{Names, Reader, Report, ScriptRefusal, SwitchOn, Truth};
use fogline::strategy::*;
use fogline::*;

pub const A: Faction = Faction::new(0);
pub const B: Faction = Faction::new(1);
pub const C: Faction = Faction::new(2);
pub const D: Faction = Faction::new(3);

pub fn province(number: u32) -> ProvinceId {
    ProvinceId::new(number - 1)
}

pub struct Strip(pub Sim);

impl Strip {
    pub fn new() -> Self {
        Self::with_files(&[])
    }

    /// The strip, where a script has given `nation` an effect that adds to one modifier.
    pub fn modified<K>(nation: Faction, modifier: Modifier<K>, percent: i64) -> Self {
        let template = format!("test = {{ {} = {} }}", modifier.name(), Decimal::percent(percent));
        let mut strip = Self::with_files(&[("common/event_modifiers/test.txt", &template)]);
        strip.0.run_effect(Nation::of(nation), "add_country_modifier = test").unwrap();
        strip
    }

    /// The strip with further files, each a name and a text.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let mut sim = Self::builder(files, |builder| builder.seed(1).build().unwrap());
        [A, B, C, D].into_iter().for_each(|nation| _ = sim.set_ai(nation, false));
        Self(sim)
    }

    /// What `check` says of the strip with further files.
    pub fn report(files: &[(&str, &str)]) -> Report {
        Self::builder(files, |builder| builder.check_scripts().unwrap())
    }

    /// The files last only while `finish` runs.
    pub fn builder<T>(files: &[(&str, &str)], finish: impl FnOnce(SimBuilder) -> T) -> T {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        let owners = ["AAA", "AAA", "AAA", "BBB", "BBB", "CCC", "CCC", "DDD"];
        let history =
            |(n, tag)| format!("{n} = {{ owner = {tag} base_tax = 24 base_manpower = 40 }}\n");
        let borders = (1..10).map(|n| (n, n + 1)).chain([(1, 11), (9, 11)]);
        write("map/default.map", "sea_starts = { 11 }".into());
        write("map/definition.csv", (1..=11).map(|n| format!("{n};{n};0;0;P{n}\n")).collect());
        write("map/adjacencies.csv", borders.map(|(a, b)| format!("{a};{b}\n")).collect());
        write("common/country_tags/tags.txt", "AAA = {} BBB = {} CCC = {} DDD = {}".into());
        write("history/countries/all.txt", "AAA = { treasury = 100 } DDD = { capital = 7 }".into());
        write("history/provinces/all.txt", (1..).zip(owners).map(history).collect());
        files.iter().for_each(|&(name, text)| write(name, text.into()));
        let game = Strategy::new(ScenarioSource::folder(folder.path()).load().unwrap()).unwrap();
        finish(game.builder())
    }

    /// Runs an effect for A.
    #[track_caller]
    pub fn run(&mut self, effect: &str) {
        self.0
            .run_effect(Nation::of(A), effect)
            .unwrap_or_else(|error| panic!("{effect}: {error}"));
        assert_eq!((self.0.check_caches(), self.0.script_faults()), (Ok(()), &[][..]), "{effect}");
    }

    /// Whether a trigger holds for A, in the world or as far as some nation knows.
    #[track_caller]
    pub fn truth(&mut self, trigger: &str, viewer: Option<Faction>) -> Truth {
        let condition = self.0.condition(trigger).unwrap_or_else(|it| panic!("{trigger}: {it}"));
        let reader = viewer.map_or(self.0.world().into(), |it| Reader::from(self.0.view(it)));
        condition.test(&reader, Nation::of(A))
    }

    #[track_caller]
    pub fn holds(&mut self, trigger: &str) -> bool {
        self.truth(trigger, None) == Truth::Yes
    }

    /// Runs each effect in turn, and checks that it is what makes its trigger hold.
    #[track_caller]
    pub fn assert_causes(&mut self, steps: &[(&str, &str)]) {
        for (effect, trigger) in steps {
            assert!(!self.holds(trigger), "`{trigger}` holds before `{effect}`");
            self.run(effect);
            assert!(self.holds(trigger), "`{trigger}` fails after `{effect}`");
        }
    }

    /// Orders A to switch an effect on.
    pub fn switch_on<K>(&mut self, effect: &str, entity: PublicId<K>) -> Result<(), ScriptRefusal> {
        let effect = self.0.world().content::<Names>().find(effect).unwrap();
        self.0.submit(A, SwitchOn::new(effect, entity)).unwrap();
        self.0.step();
        self.0.outcomes()[0].refusal.as_ref().map_or(Ok(()), |it| Err(*it.reason().unwrap()))
    }

    pub fn order(&mut self, nation: Faction, command: impl Command) -> Result<(), Objection> {
        self.0.submit(nation, command).unwrap();
        self.0.step();
        assert_eq!(self.0.check_caches(), Ok(()));
        self.0.outcomes()[0].refusal.as_ref().map_or(Ok(()), |it| Err(*it.reason().unwrap()))
    }

    /// Runs until the first of a month has begun, this many times.
    pub fn run_months(&mut self, months: u32) {
        for _ in 0..months {
            self.0.tick();
            while self.0.now().date().day != 1 {
                self.0.tick();
            }
        }
    }

    /// A nation's component, to change.
    pub fn edit<T: Component<Kind = Nation>>(&mut self, nation: Faction) -> &mut T {
        self.0.world_mut().get_mut(Nation::of(nation)).unwrap()
    }

    pub fn sign(&mut self, from: Faction, to: Faction, treaty: Treaty) {
        self.order(from, Propose { to, treaty }).unwrap();
        self.order(to, Accept { from, treaty }).unwrap();
    }

    /// Puts a trained army on the map, and returns its owner's handle for it.
    pub fn army(&mut self, owner: Faction, at: u32, men: u32) -> Handle<Unit> {
        self.0.world_mut().spawn(owner, "test", Army::raise(owner, province(at), men));
        self.0.step();
        self.0.view(owner).owned().last().unwrap().handle()
    }

    pub fn send(&mut self, owner: Faction, army: Handle<Unit>, to: u32) {
        let order = Move::to(&self.0.view(owner), army, province(to)).unwrap();
        self.order(owner, order).unwrap();
    }

    pub fn location(&self, owner: Faction, army: Handle<Unit>) -> usize {
        self.0.view(owner).get::<Army>(army).unwrap().location.index() + 1
    }

    pub fn holders(&self, number: u32) -> [Option<Faction>; 2] {
        let holding = self.0.world().get::<Holding>(province(number)).unwrap();
        [holding.owner, holding.controller]
    }

    pub fn means(&self, nation: Faction) -> Treasury {
        *self.0.world().get(Nation::of(nation)).unwrap()
    }

    pub fn diplomacy(&self, nation: Faction) -> &Diplomacy {
        self.0.world().get(Nation::of(nation)).unwrap()
    }

    pub fn standing(&self, nation: Faction) -> Standing {
        *self.0.world().get(Nation::of(nation)).unwrap()
    }

    pub fn domestic(&self, nation: Faction) -> Domestic {
        *self.0.world().get(Nation::of(nation)).unwrap()
    }

    /// The number of a nation's capital, after checking that no other province is marked as that.
    pub fn capital(&self, nation: Faction) -> Option<usize> {
        let (world, capital) = (self.0.world(), self.standing(nation).capital);
        for id in world.owned::<Province>().by(nation) {
            let has_flag = world.get::<Holding>(id).unwrap().flags & Holding::CAPITAL != 0;
            let sources = world.explain(id, fogline::strategy::modifiers::TAX).contributions;
            let has_effect = sources.iter().any(|it| &*it.effect == "capital");
            assert_eq!([has_flag, has_effect], [id.public() == capital; 2]);
        }
        capital.map(|it| it.index() + 1)
    }

    /// The numbers of the provinces in which `nation` sees an army now.
    pub fn armies_seen_by(&self, nation: Faction) -> Vec<usize> {
        let armies = self.0.view(nation).all::<Unit>().filter_map(|unit| unit.get::<Army>());
        let mut places: Vec<_> = armies.map(|army| army.location.index() + 1).collect();
        places.sort_unstable();
        places
    }
}

pub fn unrest(stirred: Decimal) -> Unrest {
    let mut unrest = Unrest::default();
    unrest.stirred = stirred;
    unrest
}
