//! What each technique is worth on a poor connection. With `--nocapture` it prints the manual's table.

use std::time::Duration;

use fogline::net::{Address, Client, Role};
use fogline::present::{Presenter, Smoothing};
use fogline::*;

use super::rig::*;
use super::space::space;
use super::space_game::*;

type Spot = [f64; 2];

#[derive(Debug)]
struct Figures {
    /// The mean and the greatest distance from the ship's true path.
    off_path: [f64; 2],
    /// The mean distance from where the server has it at that moment.
    from_present: f64,
    largest_jump: f64,
}

fn distance(a: Spot, b: Spot) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn distance_to_segment(spot: Spot, [a, b]: [Spot; 2]) -> f64 {
    let along = ((spot[0] - a[0]) * (b[0] - a[0]) + (spot[1] - a[1]) * (b[1] - a[1]))
        / distance(a, b).powi(2).max(1e-12);
    distance(spot, [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * along.clamp(0.0, 1.0)))
}

fn figures(shown: &[Spot], truth: &[Spot]) -> Figures {
    let frames = 144..shown.len() - 144;
    let off = frames.clone().map(|frame| {
        let path = truth[frame - 144..frame + 144].windows(2).filter(|it| it[0] != it[1]);
        path.map(|it| distance_to_segment(shown[frame], [it[0], it[1]]))
            .fold(distance(shown[frame], truth[frame]), f64::min)
    });
    let (off, count) = (Vec::from_iter(off), frames.len() as f64);
    Figures {
        off_path: [off.iter().sum::<f64>() / count, off.iter().copied().fold(0.0, f64::max)],
        from_present: frames.clone().map(|it| distance(shown[it], truth[it])).sum::<f64>() / count,
        largest_jump: frames.map(|it| distance(shown[it], shown[it - 1])).fold(0.0, f64::max),
    }
}

/// A pilot flies for a minute at full thrust, turning at random. Returns the figures of its own screen
/// and of an observer's, and the mean time in which a turn shows on its own.
fn fly(pilot: Smoothing, watchers: &[Smoothing]) -> (Vec<Figures>, Duration) {
    let mut rig = Rig::of(space, poor(), |_| ());
    rig.server.sim().ruleset().factions().for_each(|it| _ = rig.server.sim_mut().set_ai(it, false));
    rig.presenter = Presenter::new(pilot);
    let (terra, Address::Udp(address)) =
        (Faction::new(0), rig.server.invitation().unwrap().address)
    else {
        panic!()
    };
    let watcher = |&smoothing: &Smoothing| {
        let client = Client::in_role(
            space().ruleset().unwrap(),
            rig.network.connect_to(address),
            Role::Observer(terra),
        );
        (client, Presenter::new(smoothing))
    };
    let mut watchers = Vec::from_iter(watchers.iter().map(watcher));
    let ship = rig.frame().view().unwrap().owned::<Ship>().next().unwrap().handle();

    let (mut films, mut dice) =
        (vec![Vec::new(); watchers.len() + 2], Seed::from(1).dice(Tick(0), "", 0_u64));
    let (mut helm, mut asked, mut waits) = (Helm { thrust: true, turn: 0 }, None, Vec::new());
    for frame in 0..144 * 70 {
        Vec::from_iter(rig.server.applicants().map(|it| it.0.id))
            .into_iter()
            .for_each(|it| _ = rig.server.admit(it));
        let shown = rig.frame().view().unwrap().get::<Motion>(ship).unwrap();
        let (own, heading) = (shown.position.map(Fixed::to_f64), shown.heading.to_f64());
        if let Some((since, _)) =
            asked.take_if(|(_, old): &mut (u32, f64)| (heading - *old).abs() > 1e-3)
        {
            waits.push(FRAME * (frame - since));
        }
        // A straight stretch, in which the heading settles, and then a turn.
        match frame % 215 {
            0 => (helm.turn, asked) = (dice.roll(0..=1) as i8 * 2 - 1, Some((frame, heading))),
            70 => helm.turn = 0,
            _ => {}
        }
        rig.presenter.steer(&rig.client, ship, helm).unwrap();
        let truth =
            rig.server.sim().view(terra).get::<Motion>(ship).unwrap().position.map(Fixed::to_f64);
        let watched = watchers.iter_mut().map(|(client, it)| {
            let view = it.poll(client, rig.network.now()).unwrap().view();
            view.and_then(|it| it.get::<Motion>(ship))
                .map_or([0.0; 2], |it| it.position.map(Fixed::to_f64))
        });
        let spots = [truth, own].into_iter().chain(watched);
        films
            .iter_mut()
            .zip(spots)
            .filter(|_| frame >= 144 * 8)
            .for_each(|(film, spot)| film.push(spot));
    }
    let all = films[1..].iter().map(|shown| figures(shown, &films[0])).collect();
    (all, waits.iter().sum::<Duration>() / waits.len() as u32)
}

#[test]
fn each_technique_earns_its_place() {
    let with = |change: fn(&mut Smoothing)| {
        let mut smoothing = Smoothing::default();
        change(&mut smoothing);
        smoothing
    };
    let watching: [(&str, Smoothing); 6] = [
        ("Watched, with all", with(|_| ())),
        ("No interpolation", with(|it| it.interpolates = false)),
        ("No adapting", with(|it| it.adapts = false)),
        ("No extrapolation", with(|it| it.extrapolation = ms(0))),
        ("No blending", with(|it| it.blend = ms(0))),
        (
            "With none",
            with(|it| (it.interpolates, it.extrapolation, it.blend) = (false, ms(0), ms(0))),
        ),
    ];
    let (mut all, quick) = fly(Smoothing::default(), &watching.map(|it| it.1));
    let (unpredicted, slow) = fly(with(|it| it.predicts = false), &[]);
    all.rotate_left(1);
    all.extend(unpredicted);
    for (name, it) in
        watching.map(|it| it.0).into_iter().chain(["Steered, with all", "No prediction"]).zip(&all)
    {
        let Figures { off_path: [mean, most], from_present, largest_jump } = it;
        println!("| {name} | {mean:.3} | {most:.2} | {from_present:.1} | {largest_jump:.2} |");
    }
    println!("A turn shows after {quick:.0?}, and with no prediction after {slow:.0?}.");

    let [full, uninterpolated, rigid, unextrapolated, unblended, none, steered, _] = &all[..]
    else {
        panic!()
    };
    assert!(full.largest_jump < 1.5 && steered.largest_jump < 1.5 && none.largest_jump > 20.0);
    assert!(full.off_path[0] < uninterpolated.off_path[0] && full.off_path[0] < rigid.off_path[0]);
    assert!(
        full.largest_jump < unextrapolated.largest_jump
            && full.largest_jump < unblended.largest_jump
    );
    assert!(quick < ms(25) && slow > ms(250));
}
