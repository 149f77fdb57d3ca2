//! A frame of a headless app whose player knows 20 or 20,000 entities, beside one that copies its whole view to
//! Bevy in every frame. The app hosts, so the server's work is counted too.

use std::hint::black_box;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_fogline::{AppExt, EntityMap, FoglinePlugin, Seen, Session};
use criterion::Criterion;
use fogline::net::{Server, ServerOptions};
use fogline::{Faction, Kind, Rate, Row, Sim};

#[derive(Kind)]
struct Buoy;

#[derive(fogline::Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[component(Buoy)]
#[know(owner)]
struct Swell {
    #[owner]
    owner: Faction,
    height: u32,
}

/// Marks the buoys that change on every tick.
#[derive(fogline::Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[component(Buoy)]
struct Adrift(bool);

fn app(count: u64, adrift: u64) -> App {
    let moor = move |world: &mut fogline::World| {
        for index in 0..count {
            let buoy = world.spawn(index, "buoy", Swell { owner: Faction::new(0), height: 0 });
            if index < adrift {
                world.insert(buoy, Adrift(true));
            }
        }
    };
    let heave = |_: &mut Row<Buoy>, (swell, _): (&mut Swell, &Adrift)| swell.height += 100;
    let game =
        Sim::builder().factions(["Ur"]).component::<Swell>().component::<Adrift>().set_up(moor);
    let sim = game.system(Rate::Daily, heave).threads(1).build().unwrap();
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, FoglinePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
        .show::<Swell>()
        .insert_resource(Session::host(Server::offline(sim, ServerOptions::default()), "Ur"));
    (0..600).for_each(|_| app.update());
    assert_eq!(app.world_mut().query::<&Seen<Swell>>().iter(app.world()).count() as u64, count);
    app
}

/// What a plugin without a list of changes must do.
fn compare_all(session: Res<Session>, map: Res<EntityMap<Buoy>>, held: Query<&Seen<Swell>>) {
    for buoy in session.view().iter().flat_map(|view| view.all::<Buoy>()) {
        let held = map.get(buoy.handle()).and_then(|it| held.get(it).ok());
        black_box(held.map(|it| &**it) == buoy.get::<Swell>().as_ref());
    }
}

fn main() {
    let mut criterion =
        Criterion::default().measurement_time(Duration::from_secs(3)).configure_from_args();
    let mut scanning = app(20_000, 0);
    scanning.add_systems(Update, compare_all);
    for (name, mut app) in [
        ("20 still", app(20, 0)),
        ("20,000 still", app(20_000, 0)),
        ("20,000 with 200 moving", app(20_000, 200)),
        ("20,000 still, all compared", scanning),
    ] {
        criterion.bench_function(name, |bencher| bencher.iter(|| app.update()));
    }
}
