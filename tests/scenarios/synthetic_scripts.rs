//! The shape of generated scripts, found by parsing them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fogline::Game;
use fogline::script::{Block, Document, Entry, EventFired, Scripts};
use fogline::strategy::{Strategy, Synthetic};

use super::support::{Folder, assert_warnings, files_below};

struct Generated {
    folder: Folder,
    documents: Vec<Document>,
}

impl Generated {
    fn new(plan: Synthetic) -> Self {
        let folder = Folder::empty();
        plan.write(folder.path()).unwrap();
        let mut documents = Vec::new();
        for path in files_below(folder.path(), &["txt"]) {
            let name = path.strip_prefix(folder.path()).unwrap().to_string_lossy();
            let (document, faults) =
                Document::parse(name.replace('\\', "/"), &fs::read(&path).unwrap());
            assert_eq!(faults, []);
            documents.push(document);
        }
        Self { folder, documents }
    }

    fn reference() -> Self {
        let world = Synthetic::new(10_000, 256).units(5_000);
        Self::new(world.events(1_000).decisions(500).effects(2_000))
    }

    /// The blocks at the top of the files in a folder.
    fn defined_in(&self, folder: &str) -> Vec<Entry<'_>> {
        let files = self.documents.iter().filter(|document| document.file().starts_with(folder));
        files.flat_map(Document::root).filter(|entry| entry.value().block().is_some()).collect()
    }

    fn decisions(&self) -> Vec<Entry<'_>> {
        self.defined_in("decisions/").into_iter().flat_map(body).collect()
    }

    fn counts(&self) -> [usize; 3] {
        let templates = ["common/event_modifiers/", "common/effects/"];
        let effects = templates.map(|folder| self.defined_in(folder).len()).iter().sum();
        [self.defined_in("events/").len(), self.decisions().len(), effects]
    }

    fn assert_nothing_dangles(&self) {
        let all = Vec::from_iter(self.documents.iter().flat_map(Document::root).flat_map(within));
        // A keyword's value, or the first value in its block.
        let named = |keyword: &str| -> BTreeSet<&str> {
            let uses = all.iter().filter(|entry| entry.has_key(keyword));
            uses.filter_map(|&entry| within(entry).into_iter().find_map(word)).collect()
        };
        let keys = |folder| BTreeSet::from_iter(self.defined_in(folder).into_iter().map(key));
        for kind in ["country", "province", "global"] {
            let [tested, set, cleared] =
                ["has", "set", "clr"].map(|verb| named(&format!("{verb}_{kind}_flag")));
            assert!(tested.is_subset(&set) && set == cleared, "{kind} flags");
            let [tested, given] =
                ["has", "add"].map(|verb| named(&format!("{verb}_{kind}_modifier")));
            assert!(tested.is_subset(&given) && given.is_subset(&keys("common/event_modifiers/")));
        }
        assert!(named("check_variable").is_subset(&named("change_variable")));
        assert!(named("area").is_subset(&keys("map/area")));
        assert!(named("region").is_subset(&keys("map/region")));
        for keyword in ["tag", "exists", "owned_by"] {
            assert!(named(keyword).is_subset(&keys("common/country_tags/")));
        }
    }

    fn assert_chains_start_and_end(&self) {
        let events = self.defined_in("events/");
        let mut waiting: BTreeMap<_, _> =
            events.iter().map(|&event| (field(event, "id").unwrap(), fired_by(event))).collect();
        let fired = events.iter().copied().chain(self.decisions()).flat_map(fired_by);
        let triggered = events.iter().filter(|&&it| field(it, "is_triggered_only").is_some());
        let triggered = triggered.filter_map(|&event| field(event, "id"));
        assert_eq!(BTreeSet::from_iter(fired), BTreeSet::from_iter(triggered));
        while !waiting.is_empty() {
            let before = waiting.clone();
            waiting.retain(|_, fired| fired.iter().any(|id| before.contains_key(id)));
            assert!(waiting.len() < before.len(), "a cycle among {waiting:?}");
        }
    }

    fn assert_localised(&self) {
        let mut texts = BTreeSet::new();
        for path in files_below(self.folder.path(), &["yml"]) {
            for line in
                fs::read_to_string(path).unwrap().strip_prefix("l_english:\n").unwrap().lines()
            {
                assert!(texts.insert(line.split_once(":0 \"").unwrap().0.trim().to_owned()));
            }
        }
        for event in self.defined_in("events/") {
            let options = body(event).entries().filter(|entry| entry.has_key("option"));
            let names = options.map(|option| field(option, "name"));
            for name in names.chain([field(event, "title"), field(event, "desc")]) {
                assert!(texts.contains(name.unwrap()));
            }
        }
        for name in self.decisions().into_iter().map(key) {
            assert!(["title", "desc"].iter().all(|end| texts.contains(&format!("{name}_{end}"))));
        }
    }
}

fn key(entry: Entry<'_>) -> &str {
    entry.key().unwrap().raw()
}

fn word(entry: Entry<'_>) -> Option<&str> {
    Some(entry.value().scalar()?.raw())
}

fn body(entry: Entry<'_>) -> Block<'_> {
    entry.value().block().unwrap()
}

fn field<'a>(entry: Entry<'a>, key: &str) -> Option<&'a str> {
    word(body(entry).get(key)?)
}

/// An entry and all that it holds, in the order written.
fn within(entry: Entry<'_>) -> Vec<Entry<'_>> {
    let inside = entry.value().block().into_iter().flatten().flat_map(within);
    [entry].into_iter().chain(inside).collect()
}

fn fired_by(script: Entry<'_>) -> Vec<&str> {
    let calls = body(script).entries().flat_map(within).filter(|it| it.has_key("country_event"));
    calls.map(|call| field(call, "id").unwrap()).collect()
}

#[test]
fn the_reference_scenario_has_its_size() {
    let generated = Generated::reference();
    assert_warnings(&generated.folder.load(), &[]);
    assert!(generated.documents.len() >= 750);
    assert_eq!(generated.counts(), [1_000, 500, 2_000]);
    assert_eq!(generated.defined_in("common/effects/").len(), 500);
    let events = generated.defined_in("events/");
    assert_eq!(events.iter().filter(|event| event.has_key("province_event")).count(), 100);
    assert_eq!(events.iter().filter_map(|&event| field(event, "is_triggered_only")).count(), 180);
}

#[test]
fn triggers_have_the_shape_of_a_real_mods() {
    let generated = Generated::reference();
    let templates = generated.defined_in("common/effects/");
    for scripts in [generated.defined_in("events/"), generated.decisions(), templates] {
        let (mut triggers, mut clauses, mut looping, mut gated) = (0, 0, 0, 0);
        for script in scripts {
            let parts = ["potential", "allow", "trigger"].map(|part| body(script).get(part));
            let entries = parts.into_iter().flatten().flat_map(body).flat_map(within);
            let entries = Vec::from_iter(entries);
            let Some(first) = entries.first().copied().map(key) else { continue };
            triggers += 1;
            // `check_variable` has two values, and is one clause.
            clauses +=
                entries.iter().filter(|&&it| word(it).is_some() && key(it) != "which").count();
            looping += usize::from(entries.iter().any(|&entry| key(entry).starts_with("any_")));
            gated += usize::from(matches!(first, "tag" | "owned_by") || first.starts_with("has_"));
        }
        let per_hundred = [clauses, looping, gated].map(|count| 100 * count / triggers);
        assert!(matches!(per_hundred, [750..=850, 25..=35, 40..=60]), "{per_hundred:?}");
    }
}

#[test]
fn scripts_of_any_size_are_complete() {
    let sizes =
        [[1, 0, 0], [0, 3, 0], [0, 0, 7], [7, 9, 1], [53, 20, 0], [104, 31, 11], [5, 5, 99]];
    let small = sizes.into_iter().zip([1, 2, 60].into_iter().cycle()).map(|(size, provinces)| {
        let [events, decisions, effects] = size;
        let world = Synthetic::new(provinces, provinces.min(4));
        let generated = Generated::new(world.events(events).decisions(decisions).effects(effects));
        assert_eq!(generated.counts(), size);
        generated
    });
    for generated in small.chain([Generated::reference()]) {
        generated.assert_nothing_dangles();
        generated.assert_chains_start_and_end();
        generated.assert_localised();
    }
}

#[test]
fn the_seed_fixes_the_scripts() {
    let [a, b, c] = [1, 1, 2].map(|seed| {
        let plan = Synthetic::new(60, 4).events(50).decisions(10).effects(20).seed(seed);
        let folder = Generated::new(plan).folder;
        ["events", "decisions", "common", "localisation"].map(|part| {
            let files = files_below(&folder.path().join(part), &["txt", "yml"]);
            Vec::from_iter(files.iter().map(|path| fs::read(path).unwrap()))
        })
    });
    assert!(a == b && a.iter().zip(&c).all(|(a, c)| a != c));
}

#[test]
fn all_of_the_reference_scenario_is_active_and_its_events_fire() {
    let generated = Generated::reference();
    let game = Strategy::new(generated.folder.load()).unwrap();
    let [mut sim, mut alone] = [3, 1].map(|it| game.builder().seed(1).threads(it).build().unwrap());
    let report = sim.world().content::<Scripts>().report();
    assert_eq!((report.diagnostics, report.switched_off), (vec![], vec![]));
    assert_eq!([report.events.active, report.decisions.active], [1_000, 500]);
    let fired: usize = (0..40).map(|_| (sim.tick(), sim.events::<EventFired>().len()).1).sum();
    assert!(fired > 30, "{fired}");
    // No smaller game shares its polls, modifiers and sight among threads.
    alone.run_days(40);
    assert_eq!(sim.hash(), alone.hash());
}
