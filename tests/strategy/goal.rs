//! Scores, and the ends of a match.

use fogline::strategy::*;
use fogline::*;

use super::strip::*;

/// Each of A's three provinces has 64 development, so it starts from 192 + 50.
fn strip(goal: u16, years: u16, players: &[Faction]) -> Strip {
    let mut sim =
        Strip::builder(&[], |it| it.set("goal", goal).set("years", years).build().unwrap());
    [A, B, C, D].into_iter().for_each(|it| _ = sim.set_ai(it, false));
    players.iter().for_each(|&it| sim.set_player(it, true));
    Strip(sim)
}

fn ending(strip: &mut Strip, days: u32) -> Option<(Vec<Faction>, String)> {
    strip.0.run_days(days);
    strip.0.result().map(|it| (it.winners.to_vec(), it.reason.to_string()))
}

#[test]
fn a_player_who_reaches_the_goal_wins_and_the_ai_cannot() {
    let mut strip = strip(150, 0, &[A]);
    strip.run("DDD = { inherit = CCC }");
    strip.run("4 = { cede_province = AAA }");
    assert_eq!(ending(&mut strip, 40), None);
    strip.run("5 = { cede_province = AAA }");
    assert_eq!(ending(&mut strip, 40), Some((vec![A], "goal".into())));
    let scores = strip.0.view(D).get::<Scores>(Nation::of(A)).unwrap().history;
    assert_eq!(Vec::from_iter(scores.iter().map(|it| it.1)), [126, 152]);
}

#[test]
fn when_time_runs_out_the_best_player_wins_but_one_alone_has_missed_the_goal() {
    for (goal, players, winners) in
        [(150, &[A, C][..], vec![C]), (150, &[A], vec![]), (0, &[A], vec![A])]
    {
        let mut strip = strip(goal, 2, players);
        strip.run("4 = { cede_province = CCC }");
        assert_eq!(ending(&mut strip, 720), None);
        assert_eq!(ending(&mut strip, 40), Some((winners, "time".into())));
    }
}

#[test]
fn by_default_a_match_never_ends() {
    let mut strip = Strip::new();
    strip.0.set_player(A, true);
    strip.run("inherit = BBB inherit = CCC inherit = DDD");
    assert_eq!(ending(&mut strip, 400), None);
}
