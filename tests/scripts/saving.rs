//! Scripts' state in saves, records and rollbacks.

use fogline::script::*;
use fogline::*;

use super::realms::*;

const BUSY: [(&str, &str); 4] = [
    ("common/event_modifiers/a.txt", "zeal = { morale = 1 }"),
    ("common/policies/a.txt", "drill = { cost = 1 potential = { NOT = { has_country_flag = tired } } morale = 2 }"),
    ("decisions/a.txt", "country_decisions = { feast = { cooldown = 9 effect = { clr_country_flag = tired } } }"),
    (
        "events/a.txt",
        "country_event = { id = omen mean_time_to_happen = { days = 5 } option = {
            random_owned_province = { save_event_target_as = prize }
            random_country = { country_event = { id = bill days = 2 random = 9 } }
            set_country_flag = { flag = tired days = 4 } add_country_modifier = { name = zeal duration = 3 }
         } }
         country_event = { id = bill is_triggered_only = yes
            option = { event_target:prize = { cede_province = ROOT } }
            option = { change_variable = { which = paid value = 1 } } }",
    ),
];

fn busy() -> SimBuilder {
    game(&BUSY).ai(4, play_scripts).check_caches_every_step()
}

/// The busy game with one file more, whose names come before all others.
fn with_file(flag: &str) -> Files {
    let event = format!(
        "country_event = {{ id = {flag} instant = yes immediate = {{ set_country_flag = {flag} }} }}"
    );
    files(&[&BUSY[..], &[("events/0.txt", &event)]].concat())
}

#[test]
fn pending_events_cooldowns_and_flags_have_the_same_future_after_loading() {
    let (mut plain, mut stopped) = (busy().build().unwrap(), busy().build().unwrap());
    for day in 0..120 {
        for sim in [&mut plain, &mut stopped] {
            match day {
                10 | 70 => sim.set_player(AAA, day == 10),
                40 => _ = sim.reload_from(&with_file("edited")).unwrap(),
                _ => {}
            }
        }
        stopped = busy().load(&stopped.save().unwrap()).unwrap();
        plain.tick();
        stopped.tick();
        assert_eq!(stopped.hash(), plain.hash(), "on day {day}");
    }
    stopped.assert("has_country_flag = edited any_country = { check_variable = { paid = 1 } }");
}

#[test]
fn a_province_that_is_ceded_twice_in_one_script_belongs_to_the_last_owner() {
    let mut sim = sim(&[]);
    sim.effect("4 = { cede_province = AAA cede_province = CCC }");
    let owned = |owner| sim.view(owner).owned::<Province>().count();
    assert_eq!([0, 1, 2].map(Faction::new).map(owned), [3, 1, 2]);
}

#[test]
fn a_mod_can_be_added_to_a_running_save() {
    let mut old = busy().build().unwrap();
    old.effect("set_country_flag = kept add_country_modifier = { name = zeal duration = -1 }");
    let mut new = busy().scripts(with_file("modded")).load(&old.save().unwrap()).unwrap();
    assert_eq!(new.events::<ScriptsReloaded>().len(), 1);
    new.tick();
    new.assert("has_country_flag = kept has_country_flag = modded has_country_modifier = zeal");
}

#[test]
fn a_reload_is_in_the_save_unless_its_file_has_been_edited_since() {
    let mut played = busy().scripts(with_file("first")).build().unwrap();
    played.reload_from(&with_file("second")).unwrap();
    played.step();
    for (on_disk, running) in [("first", "second"), ("second", "second"), ("third", "third")] {
        let mut sim = busy().scripts(with_file(on_disk)).load(&played.save().unwrap()).unwrap();
        assert!(on_disk == "third" || sim.hash() == played.hash());
        sim.tick();
        sim.assert(&format!("has_country_flag = {running} NOT = {{ has_country_flag = first }}"));
    }
}

#[test]
fn a_record_and_a_journal_replay_though_the_files_have_been_edited() {
    let folder = tempfile::tempdir().unwrap();
    let (mut state, path) = (StateFolder::open(&folder).unwrap(), folder.path().join("record"));
    let mut played = state.resume(busy().scripts(with_file("first"))).unwrap();
    let recorder = Recorder::start(&mut played, &path).unwrap();
    for flag in ["second", "third"] {
        played.run_days(20);
        played.reload_from(&with_file(flag)).unwrap();
    }
    played.run_days(20);
    recorder.finish(&played).unwrap();
    state.commit(&mut played).unwrap();
    drop(state);

    let edited = || busy().scripts(with_file("third"));
    let mut replay = edited().replay(Record::read(&path).unwrap()).unwrap();
    [60, 10, 60].into_iter().for_each(|tick| replay.seek(Tick(tick)).unwrap());
    assert_eq!(replay.sim().hash(), played.hash());
    replay.verify().unwrap();
    assert_eq!(StateFolder::open(&folder).unwrap().resume(edited()).unwrap().hash(), played.hash());
}

#[test]
fn a_record_shows_its_flags_and_events_after_the_scripts_that_named_them_are_gone() {
    let (mut played, path) = (
        busy().scripts(with_file("first")).build().unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let (recorder, mut days) = (Recorder::start(&mut played, &path).unwrap(), Vec::new());
    let day_of =
        |sim: &Sim| [sim.world().to_json(), sim.view(AAA).to_json(), sim.view(BBB).to_json()];
    for day in 0..60 {
        match day {
            20 => _ = played.reload_from(&with_file("second")).unwrap(),
            40 => played.effect("set_country_flag = named_by_a_tool"),
            _ => {}
        }
        days.push(day_of(&played));
        played.tick();
    }
    recorder.finish(&played).unwrap();
    assert!(days[59][0].to_string().contains("named_by_a_tool"));

    let mut replay = game(&[]).replay(Record::read(&path).unwrap()).unwrap();
    assert!(replay.unverified().is_some());
    for (tick, day) in days.iter().enumerate().rev() {
        replay.seek(Tick(tick as u32)).unwrap();
        assert_eq!(day_of(replay.sim()), *day, "on tick {tick}");
    }
}

#[test]
fn a_rollback_undoes_and_redoes_scripts_and_reloads() {
    let (mut sim, mut hashes) = (busy().undo_log(30).build().unwrap(), Vec::new());
    for day in 0..200 {
        hashes.push(sim.hash());
        match day % 50 {
            10 => sim.set_player(BBB, day % 100 == 10),
            20 => _ = sim.reload_from(&with_file(&format!("edit{day}"))).unwrap(),
            _ => {}
        }
        sim.tick();
        if day % 50 == 35 {
            let before = sim.world().to_json();
            let refused = AnswerEvent { number: u32::MAX, option: None };
            sim.submit_late(Tick(day - 29), AAA, refused).unwrap();
            assert_eq!(sim.world().to_json(), before);
        }
    }
    sim.reload_from(&with_file("last")).unwrap();
    sim.tick();
    sim.rewind(Tick(190)).unwrap();
    assert_eq!((sim.hash(), sim.check_caches()), (hashes[190], Ok(())));
}
