//! A match's settings, from the lobby to its saves.

use fogline::net::*;
use fogline::*;

use super::growing_game::*;
use super::ledger_game::*;

#[test]
fn a_wrong_key_or_value_lists_the_right_ones() {
    let error = |key, value| growing().set(key, value).build().err().unwrap().to_string();
    assert_eq!(
        error("huts", "1"),
        r#"there is no setting "huts"; the game has `houses` (0 to 9), `lucky` (yes or no)"#
    );
    assert_eq!(error("houses", "10"), r#"the setting `houses` cannot be "10"; it takes 0 to 9"#);
    assert_eq!(error("lucky", ""), r#"the setting `lucky` cannot be ""; it takes yes or no"#);
    let hash = |key, value| growing().set(key, value).build().unwrap().hash();
    assert_eq!(hash(" Lucky", "TRUE "), hash("lucky", "yes"));
    assert_ne!(hash("lucky", "no"), hash("lucky", "yes"));
}

#[test]
fn a_save_keeps_its_settings_and_is_not_generated_again() {
    let sim = growing().set("houses", 3).build().unwrap();
    let loaded = reloaded(&sim, growing().set("houses", 5));
    assert_eq!((loaded.world().setting(HOUSES), loaded.world().count::<House>()), (3, 7));
    assert_eq!(loaded.hash(), sim.hash());
}

#[test]
fn the_host_edits_settings_in_the_lobby_and_members_learn_them() {
    for lockstep in [false, true] {
        let sim = growing().build_for_lobby().unwrap();
        let mut harness = hosted(sim, |it| (it.wait_for, it.lockstep) = (2, lockstep));
        harness.dial(Role::Player(RED), |it| it.replicating(growing));
        harness.run(2.0);
        harness.server().set_setting("houses", "4").unwrap();
        harness.run(1.0);
        assert_eq!(harness.guests[0].ruleset().settings().get(HOUSES), 4);
        assert!(harness.guests[0].heard.contains(&ClientEvent::SettingsChanged));
        assert_eq!(harness.sim().world().count::<House>(), 4);
        assert!(reloaded(harness.sim(), growing()).is_in_lobby());

        harness.ask(Role::Player(BLUE), |it| it.replicating(growing));
        harness.run(2.0);
        assert_eq!(harness.server().set_setting("houses", "5"), Err(SettingError::Fixed));
        harness.finish();
        let [red, blue] = [0, 1].map(|it| harness.guests[it].view().unwrap());
        assert_eq!((red.all::<House>().count(), blue.setting(HOUSES)), (5, 4));
        assert!(harness.guests.iter().all(|it| it.traffic().repairs == 0));
    }
}

#[test]
#[should_panic = "read it in `SimBuilder::generate`"]
fn a_set_up_function_cannot_read_a_setting_that_may_change() {
    _ = growing().set_up(|world| _ = world.setting(IS_LUCKY)).build();
}
