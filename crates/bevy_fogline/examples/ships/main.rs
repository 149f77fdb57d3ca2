//! Run this to host, and again with 127.0.0.1:7777 to join.

use bevy::prelude::*;
use bevy_fogline::{AppExt, CommandsExt, FoglinePlugin, Known, Seen, Session};
use fogline::net::{Client, Server, ServerKey, ServerOptions, UdpLink};

mod rules;
use rules::{Hull, Sail, Ship};

fn main() -> Result {
    let session = match std::env::args().nth(1) {
        Some(host) => {
            let link = UdpLink::connect(host.parse()?, None)?;
            Session::join(Client::new(rules::game().ruleset()?, link, "Kish"))
        }
        None => {
            let link = UdpLink::listen("127.0.0.1:7777".parse()?, &ServerKey::generate()?)?;
            let mut options = ServerOptions::default();
            options.wait_for = 2;
            Session::host(Server::new(rules::game().build()?, link, options), "Ur")
        }
    };
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, FoglinePlugin)).show::<Hull>().insert_resource(session);
    app.add_systems(Update, sail).run();
    Ok(())
}

fn sail(ships: Query<(&Known<Ship>, &Seen<Hull>), Changed<Seen<Hull>>>, mut commands: Commands) {
    for (ship, hull) in &ships {
        println!("{:?} is at {}", ship.handle(), hull.at);
        commands.submit(Sail { ship: ship.handle(), to: hull.at + 1 });
    }
}
