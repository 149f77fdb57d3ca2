//! What a player is shown in advance is what then happens.

use std::time::Duration;

use fogline::net::{Client, Server, ServerOptions};
use fogline::present::{Presenter, Smoothing};
use fogline::strategy::*;
use fogline::testing::{Conditions, Network};
use fogline::*;

use super::strip::*;

struct Table {
    network: Network,
    server: Server,
    client: Client,
    presenter: Presenter,
}

/// All that the starter game predicts.
fn shown(view: View<'_>) -> String {
    let (nation, land) = (view.entity(Nation::of(A)).unwrap(), view.entity(province(1)).unwrap());
    let armies =
        Vec::from_iter(view.owned::<Unit>().map(|it| (it.get::<Army>(), it.get::<March>())));
    let relations = [A, B].map(|it| view.get::<Diplomacy>(Nation::of(it)));
    let own = (
        nation.get::<Treasury>(),
        nation.get::<Domestic>(),
        nation.get::<Spies>(),
        nation.get::<Colony>(),
    );
    let name = land.get::<PrivateName>().and_then(|it| it.name);
    format!(
        "{armies:?} {relations:?} {own:?} {:?}",
        (land.get::<Economy>(), land.get::<Holding>(), name)
    )
}

impl Table {
    fn after(&mut self, frames: u32) -> String {
        let mut frame = || {
            self.network.advance(Duration::from_millis(10));
            self.server.update(self.network.now());
            self.presenter.poll(&mut self.client, self.network.now()).unwrap().view().map(shown)
        };
        (0..frames).map(|_| frame()).last().flatten().unwrap()
    }

    #[track_caller]
    fn assert_foretells(&mut self, command: impl Command) {
        let before = self.after(1);
        self.client.submit(command).unwrap();
        let at_once = self.after(1);
        assert_ne!(at_once, before);
        assert_eq!(at_once, self.after(300));
        assert_eq!(at_once, shown(self.server.sim().view(A)));
    }
}

#[test]
fn each_order_shows_at_once_as_it_will_turn_out() {
    let (mut strip, mut options) = (Strip::new(), ServerOptions::default());
    strip.run("add_treasury = 500");
    let network = Network::new(1, Conditions::default().delay(Duration::from_millis(50)));
    let (link, mut smoothing) = (network.listen(), Smoothing::default());
    (options.wait_for, smoothing.interpolates) = (1, false);
    let client = Client::new(strip.0.ruleset().clone(), network.connect(&link), "AAA");
    let (server, presenter) = (Server::new(strip.0, link, options), Presenter::new(smoothing));
    let mut table = Table { network, server, client, presenter };
    table.server.set_paused(true);
    table.after(300);

    table.assert_foretells(Recruit { province: province(1), regiments: 2 });
    let view = table.client.view().unwrap();
    let army = view.owned::<Unit>().last().unwrap().handle();
    table.assert_foretells(Move::to(&view, army, province(3)).unwrap());
    table.assert_foretells(Disband { army });
    table.assert_foretells(Develop { province: province(1), aspect: Aspect::Production });
    table.assert_foretells(Colonise { province: province(9) });
    table.assert_foretells(Rename { province: province(1), name: " Home ".into() });
    table.assert_foretells(Stabilise);
    table.assert_foretells(SendEnvoy { to: B });
    table.assert_foretells(Spy { on: B });
    table.server.sim_mut().submit(B, Propose { to: A, treaty: Treaty::Alliance }).unwrap();
    table.after(100);
    table.assert_foretells(Accept { from: B, treaty: Treaty::Alliance });
    table.assert_foretells(BreakAlliance { with: B });
    table.assert_foretells(DeclareWar { on: B });
}

#[test]
fn a_budget_is_what_the_next_month_brings() {
    let mut strip = Strip::modified(A, modifiers::TAX, 30);
    strip.0.submit(A, Recruit { province: province(1), regiments: 3 }).unwrap();
    strip.run("2 = { add_base_production = 5 add_unrest = 7 }");
    strip.run_months(1);
    let (budget, before) = (Budget::of(&strip.0.view(A)), strip.means(A).treasury);
    strip.run_months(1);
    assert!(budget.trade > Decimal::ZERO && budget.armies > Decimal::ZERO);
    assert_eq!(strip.means(A).treasury - before, budget.balance());
}
