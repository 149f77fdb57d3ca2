//! Joins a match of Earth by its invitation, and gives ten orders a second until `LAST_DAY`. At the end it checks that
//! each order has had one answer.
//!
//! `player INVITATION TAG LAST_DAY [CERTIFICATE]`

use std::time::{Duration, Instant};

use fogline::net::{Client, ClientEvent, ClientStatus};
use fogline::strategy::{Stabilise, Strategy};
use fogline::{Game, GameError, Tick};
use fogline_iroh::Relay;
use serde_json::json;

fn main() -> Result<(), GameError> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [invitation, tag, last_day, certificate @ ..] = &arguments[..] else {
        return Err("give an invitation, a tag and a day".into());
    };
    let (ruleset, last_day) = (Strategy::earth().builder().ruleset()?, Tick(last_day.parse()?));
    let (relay, host) = Relay::from_invitation(invitation)?;
    let start = Instant::now();
    let mut client = Client::new(
        ruleset,
        certificate.iter().try_fold(relay, Relay::trusting)?.connect(host)?,
        tag,
    );

    let (mut ordered_on, mut sent, mut answered, mut reconnections) =
        (None, Vec::new(), Vec::new(), 0);
    while client.status() != ClientStatus::Finished {
        let was_connected = client.is_connected();
        answered.extend(client.update(start.elapsed())?.iter().map(|it| it.sequence));
        reconnections +=
            client.events().iter().filter(|it| **it == ClientEvent::Reconnecting).count();
        if client.is_connected() && !was_connected {
            println!(
                "{}",
                json!({ "event": "connected", "seconds": start.elapsed().as_secs_f64() })
            );
        }
        // Counting by the clock keeps orders coming while the connection is down.
        let tenths = start.elapsed().as_millis() / 100;
        if client.view().is_some_and(|it| it.now().tick() < last_day)
            && ordered_on.replace(tenths) != Some(tenths)
        {
            sent.push(client.submit(Stabilise)?);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    if sent != answered {
        return Err(format!("of {} orders, these were answered: {answered:?}", sent.len()).into());
    }
    println!(
        "{}",
        json!({ "event": "finished", "orders": sent.len(), "reconnections": reconnections })
    );
    client.leave();
    _ = client.update(start.elapsed());
    std::thread::sleep(Duration::from_millis(200));
    Ok(())
}
