//! `fogline admin`: sends an order to a running server, and prints its reply.

use clap::Args;
use serde_json::Value;

use crate::cli::hosting::admin_orders::AdminOrder;
use crate::cli::hosting::control::Endpoint;
use crate::cli::support::keys::new_server_password;
use crate::cli::support::members::describe_turn;
use crate::cli::support::terminal::{print_escaped, print_json};
use crate::net::Password;
use crate::sim::GameError;

/// Operate a server that this user runs on this machine
#[derive(Args)]
pub(crate) struct Admin {
    #[command(subcommand)]
    order: AdminOrder,
    /// The port that it listens on, if there are several
    #[arg(long, value_name = "PORT", global = true)]
    server: Option<u16>,
    /// Print the answer as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Admin {
    pub fn execute(mut self) -> Result<(), GameError> {
        if let AdminOrder::Save { file: Some(file) } = &mut self.order {
            *file = std::path::absolute(&*file)?;
        }
        if let AdminOrder::Password { remove: false, password } = &mut self.order {
            *password = Some(new_server_password()?)
                .filter(|it| *it != Password::default())
                .ok_or("the password is empty; to have none, use --remove")?;
        }
        let mut endpoints = Endpoint::all()?;
        endpoints.retain(|endpoint| self.server.is_none_or(|port| port == endpoint.port));
        let reply = match (&endpoints[..], self.server) {
            ([endpoint], _) => endpoint
                .ask(&self.order)
                .map_err(|it| format!("the server does not answer: {it}"))??,
            ([], None) => return Err("no server is running with this user's FOGLINE_HOME".into()),
            ([], Some(port)) => {
                return Err(format!("no server of this user's is on port {port}").into());
            }
            (several, _) => {
                let ports =
                    Vec::from_iter(several.iter().map(|endpoint| endpoint.port.to_string()));
                return Err(
                    format!("servers are on {}; pick one with --server", ports.join(", ")).into()
                );
            }
        };
        match reply["done"].as_str() {
            _ if self.json => print_json(&reply)?,
            Some(done) => print_escaped(done)?,
            None if reply["traffic"].is_array() => {
                traffic_lines(&reply).try_for_each(|line| print_escaped(&line))?
            }
            None => status_lines(&reply).iter().try_for_each(|line| print_escaped(line))?,
        }
        Ok(())
    }
}

fn traffic_lines(reply: &Value) -> impl Iterator<Item = String> {
    let rows = reply["traffic"].as_array().into_iter().flatten();
    let bytes = |row: &Value| row["bytes"].as_u64().unwrap_or_default();
    let all: u64 = rows.clone().map(bytes).sum();
    let lines = rows.filter(move |row| bytes(row) > 0).map(move |row| {
        let name = match ["kind", "component"].map(|key| row[key].as_str().unwrap_or_default()) {
            [_, ""] => "handles, levels and masks".into(),
            names => names.join(" "),
        };
        format!("{:>12} B {:>5.1}%  {name}", bytes(row), bytes(row) as f64 * 100.0 / all as f64)
    });
    lines.chain([format!("{all:>12} B         in all")])
}

fn status_lines(status: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let who = |it: &Value| {
        format!(
            "{:>4}  {:<16} {:<16} {:<22}",
            it["id"].to_string(),
            text(&it["role"]),
            text(&it["name"]),
            text(&it["address"])
        )
    };
    let list = |key| status[key].as_array().into_iter().flatten();
    let clock = format!(
        "{}: {}, at {} days a second",
        text(&status["date"]),
        text(&status["clock"]),
        status["days_per_second"]
    );
    let members = list("members").map(|it| {
        let (state, loss) = (text(&it["state"]), it["loss"].as_f64().unwrap_or_default() * 100.0);
        let (ping, bytes, repairs) = (&it["ping_ms"], &it["bytes_per_second"], &it["repairs"]);
        format!("{} {state:<9} {ping} ms, {loss:.1}% lost, {bytes} B/s, {repairs} repairs", who(it))
    });
    let waiting = list("waiting").map(|it| format!("{} waits to be admitted", who(it)));
    let turn = Some(&status["turn"]).filter(|it| it.is_object()).map(describe_turn);
    [clock].into_iter().chain(turn).chain(members).chain(waiting).collect()
}
