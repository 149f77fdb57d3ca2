//! A server, and red's client drawing 144 frames a second.

use std::time::Duration;

use fogline::net::*;
use fogline::present::*;
use fogline::testing::{Conditions, Network, Tap, Transcript};
use fogline::*;

use super::carts::*;

pub const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 144);

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A round trip of 100 ms.
pub fn calm() -> Conditions {
    Conditions::default().delay(ms(50))
}

/// A round trip of 150 ms on average, with 50 ms of jitter each way and 5% loss.
pub fn poor() -> Conditions {
    calm().jitter(ms(50)).loss(0.05)
}

pub struct Rig {
    pub network: Network,
    pub server: Server,
    pub client: Client,
    pub presenter: Presenter,
    pub to_server: Transcript,
    pub outcomes: Vec<Outcome>,
    pub corrections: Vec<Correction>,
}

impl Rig {
    pub fn new() -> Self {
        Self::of(game, calm(), |_| ())
    }

    /// It has joined, and drawn for a while.
    pub fn of(
        game: fn() -> SimBuilder,
        conditions: Conditions,
        change: impl FnOnce(&mut ServerOptions),
    ) -> Self {
        let (network, mut options) = (Network::new(1, conditions), ServerOptions::default());
        (options.open_seats, options.keeps_log) = (true, true);
        change(&mut options);
        let link = network.listen();
        let (far, to_server) = Tap::new(network.connect(&link));
        let client =
            Client::in_role(game().ruleset().unwrap(), far, Role::Player(RED)).replicating(game);
        let server = Server::new(game().build().unwrap(), link, options);
        let (presenter, outcomes, corrections) = Default::default();
        let mut rig = Self { network, server, client, presenter, to_server, outcomes, corrections };
        rig.run(4.0);
        rig
    }

    pub fn frame(&mut self) -> Frame<'_> {
        self.network.advance(FRAME);
        self.server.update(self.network.now());
        let frame = self.presenter.poll(&mut self.client, self.network.now()).unwrap();
        self.outcomes.extend_from_slice(frame.outcomes());
        self.corrections.extend_from_slice(frame.corrections());
        frame
    }

    pub fn run(&mut self, seconds: f64) {
        (0..(seconds * 144.0) as u32).for_each(|_| _ = self.frame());
    }

    pub fn film<T>(&mut self, seconds: f64, read: impl Fn(View) -> T) -> Vec<T> {
        (0..(seconds * 144.0) as u32).map(|_| read(self.frame().view().unwrap())).collect()
    }

    pub fn positions(&mut self, cart: PublicId<Cart>, seconds: f64) -> Vec<f64> {
        self.film(seconds, |view| view.entity(cart).unwrap().latest::<Wheels>().unwrap().x.to_f64())
    }

    pub fn loads(&mut self, cart: PublicId<Cart>, seconds: f64) -> Vec<u32> {
        self.film(seconds, |view| view.get::<Load>(cart).unwrap().0)
    }

    pub fn edit<T: Component<Kind = Cart>>(
        &mut self,
        cart: PublicId<Cart>,
        change: impl FnOnce(&mut T),
    ) {
        change(self.server.sim_mut().world_mut().get_mut::<T>(cart).unwrap());
    }

    pub fn set_speed(&mut self, cart: PublicId<Cart>, speed: i32) {
        self.edit::<Wheels>(cart, |it| it.speed = speed.into());
    }

    pub fn true_x(&self, cart: PublicId<Cart>) -> f64 {
        self.server.sim().world().get::<Wheels>(cart).unwrap().x.to_f64()
    }

    /// Once all has come to rest, the screen shows exactly what the server has for it.
    #[track_caller]
    pub fn assert_settles(&mut self) {
        self.server.set_paused(true);
        self.run(5.0);
        let truth = self.server.sim().view(RED).to_json();
        let frame = self.frame();
        let (shown, changes) =
            (frame.view().unwrap().to_json(), frame.changed_entities::<Cart>().count());
        let carts = |it: &serde_json::Value| {
            Vec::from_iter(it["entities"]["cart"].as_object().unwrap().clone())
        };
        carts(&shown)
            .into_iter()
            .zip(carts(&truth))
            .for_each(|(shown, truth)| assert_eq!(shown, truth));
        assert_eq!((changes, shown), (0, truth));
    }
}

/// The least and the most that a value moves from one frame to the next.
pub fn steps(values: &[f64]) -> (f64, f64) {
    values
        .windows(2)
        .map(|it| it[1] - it[0])
        .fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)))
}

pub fn runs<T: PartialEq>(mut values: Vec<T>) -> Vec<T> {
    values.dedup();
    values
}
