//! Frontier, with Fogline's command line and a server that can say who is ahead.

use std::path::{Path, PathBuf};

use fogline::GameError;
use fogline::cli::ServerHook;
use fogline::net::Server;
use frontier::Frontier;
use frontier::cities::City;

#[derive(Default)]
struct Standings;

impl ServerHook for Standings {
    fn admin(&mut self, server: &mut Server, words: &[String]) -> Result<String, GameError> {
        if words != ["standings"] {
            return Err("the only order is `standings`".into());
        }
        let world = server.sim().world();
        let line = |it| {
            format!("{}: {} cities", world.faction_name(it), world.owned::<City>().by(it).len())
        };
        Ok(Vec::from_iter(world.factions().map(line)).join("; "))
    }

    fn web_client(&self) -> Result<Option<PathBuf>, GameError> {
        let client = Path::new(env!("CARGO_MANIFEST_DIR")).join("client");
        match client.join("dist") {
            folder if folder.exists() => Ok(Some(folder)),
            _ => Err(format!(
                "the web client is not built; run {}",
                client.join("build-web").display()
            )
            .into()),
        }
    }

    fn metrics(&self, server: &Server) -> Vec<(&'static str, f64)> {
        vec![("empires", server.sim().world().factions().len() as f64)]
    }
}

fn main() -> std::process::ExitCode {
    fogline::cli::main_with::<Frontier, Standings>()
}
