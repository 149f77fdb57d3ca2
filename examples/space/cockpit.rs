//! A renderer's loop at 144 frames a second, on a poor connection. It draws with letters.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use fogline::net::{Client, Server, ServerOptions};
use fogline::present::{Frame, Presenter};
use fogline::testing::{Conditions, Network};
use fogline::{Game, GameError, Handle};

use crate::game::*;

const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 144);
const SIZE: [usize; 2] = [100, 36];
/// The width and height of one character on the screen, in units of space.
const SCALE: [f64; 2] = [6.0, 12.0];

/// For how many frames a body is still to be lit, since the ship docked there.
#[derive(Default)]
struct Glow(u32);

/// Flies from planet to planet for half a minute, colonising each.
pub fn fly() -> Result<(), GameError> {
    let poor = Conditions::default()
        .delay(Duration::from_millis(50))
        .jitter(Duration::from_millis(50))
        .loss(0.05);
    let (network, mut options) = (Network::new(1, poor), ServerOptions::default());
    options.wait_for = 1;
    let link = network.listen();
    let mut client = Client::new(Space.builder().ruleset()?, network.connect(&link), "Terra");
    let mut server = Server::new(Space.builder().build()?, link, options);
    let (mut presenter, mut out, mut is_waiting) =
        (Presenter::default(), std::io::stdout().lock(), false);
    for count in 1..=144 * 30 {
        network.advance(FRAME);
        server.update(network.now());
        let frame = presenter.poll(&mut client, network.now())?;
        let Some((view, ship)) = frame.view().and_then(|it| Some((it, it.owned::<Ship>().next()?)))
        else {
            continue;
        };
        let (handle, plan, mut canvas) =
            (ship.handle(), plan(&ship), Canvas::draw(frame, ship.handle()));
        let (ore, date) =
            (view.resource::<Stores>().and_then(|it| it.ore).unwrap_or(0), view.now().date());
        is_waiting &= frame.outcomes().is_empty();
        match plan {
            Plan::Fly(helm) => presenter.steer(&client, handle, helm)?,
            Plan::Dock(body) if !is_waiting => {
                presenter.steer(&client, handle, Helm::default())?;
                client.submit(Dock { ship: handle, body })?;
                (presenter.local::<Glow, _>(body).0, is_waiting) = (144, true);
            }
            Plan::Colonise(_) if !is_waiting => {
                is_waiting = client.submit(Colonise { ship: handle }).is_ok()
            }
            _ => {}
        }
        for (planet, at) in std::mem::take(&mut canvas.planets) {
            let Glow(frames) = presenter.local(planet);
            *frames = frames.saturating_sub(1);
            canvas.put(at, if *frames > 0 { '#' } else { 'O' });
        }
        if out.is_terminal() || count % (144 * 10) == 0 {
            let home = if out.is_terminal() { "\x1b[H\x1b[J" } else { "" };
            let rows =
                String::from_iter(canvas.letters.iter().flat_map(|row| row.iter().chain(&['\n'])));
            writeln!(
                out,
                "{home}{rows}{date}   {ore} ore   shown {} ms late",
                presenter.delay().as_millis()
            )?;
            std::thread::sleep(FRAME);
        }
    }
    Ok(())
}

struct Canvas {
    centre: [f64; 2],
    letters: [[char; SIZE[0]]; SIZE[1]],
    planets: Vec<(Handle<Body>, [f64; 2])>,
}

fn body_at(frame: Frame<'_>, body: Handle<Body>) -> Option<[f64; 2]> {
    let ([before, after], share) = (frame.derived::<Position>(body)?, frame.time().fract());
    Some(
        [0, 1].map(|axis| before.0[axis].to_f64() * (1.0 - share) + after.0[axis].to_f64() * share),
    )
}

fn ship_at(frame: Frame<'_>, ship: Handle<Ship>) -> Option<[f64; 2]> {
    let motion = frame.view()?.get::<Motion>(ship)?;
    let origin = motion.parent.map_or(Some([0.0; 2]), |it| body_at(frame, it.handle()?))?;
    Some([0, 1].map(|axis| origin[axis] + motion.position[axis].to_f64()))
}

impl Canvas {
    fn draw(frame: Frame<'_>, own: Handle<Ship>) -> Self {
        let centre = ship_at(frame, own).unwrap_or_default();
        let mut canvas = Self { centre, letters: [[' '; SIZE[0]]; SIZE[1]], planets: Vec::new() };
        let Some(view) = frame.view() else { return canvas };
        for (body, at) in
            view.all::<Body>().filter_map(|it| Some((it.handle(), body_at(frame, it.handle())?)))
        {
            match view.get::<Surface>(body) {
                Some(surface) if surface.is_planet => canvas.planets.push((body, at)),
                _ => canvas.put(at, '.'),
            }
        }
        for beacon in view.all::<Star>().filter_map(|star| star.get::<Beacon>()) {
            canvas.put(beacon.at.map(|it| it.to_f64()), '*');
        }
        for ship in view.all::<Ship>() {
            if let Some((at, motion)) = ship_at(frame, ship.handle()).zip(ship.get::<Motion>()) {
                canvas.put(
                    at,
                    ['>', 'v', '<', '^'][(motion.heading.to_f64() * 4.0).round() as usize % 4],
                );
            } else if let Some(blip) = ship.latest::<Blip>() {
                canvas.put([blip.x, blip.y].map(|it| it.middle().into()), '?');
            }
        }
        canvas
    }

    fn put(&mut self, at: [f64; 2], letter: char) {
        let [column, row] = [0, 1].map(|axis| {
            ((at[axis] - self.centre[axis]) / SCALE[axis]).round() as isize
                + SIZE[axis] as isize / 2
        });
        if let Some(cell) =
            self.letters.get_mut(row as usize).and_then(|row| row.get_mut(column as usize))
        {
            *cell = letter;
        }
    }
}
