//! The loop that runs a client to the end of its match.

use std::time::Duration;

use super::screen::Screen;
use crate::cli::support::terminal::{LINGER_TIME, Pacer};
use crate::net::{Client, ClientError, ClientEvent, ClientStatus};

/// Updates a client until its match ends, and tells `watch` what has happened in each update.
pub(crate) fn play_to_end(
    client: &mut Client,
    screen: &mut dyn Screen,
    mut watch: impl FnMut(&mut Client, &[ClientEvent], Duration),
) -> Result<(), ClientError> {
    let mut pacer = Pacer::new();
    let result = loop {
        let now = pacer.next();
        if screen.is_left() {
            client.leave();
        }
        let polled = screen.poll((client, None), now);
        let is_over = polled.is_err() || client.status() == ClientStatus::Finished;
        let (result, events) = match polled {
            Ok(events) => (Ok(()), events),
            Err(error) => (Err(error), client.events().to_vec()),
        };
        if result.is_err() {
            screen.idle();
        }
        watch(client, &events, now);
        if is_over && client.server().is_none_or(|server| server.is_finished()) {
            break result;
        }
    };
    let deadline = pacer.next() + LINGER_TIME;
    while let Some(now) = Some(pacer.next()).filter(|&now| now < deadline && client.is_connected())
    {
        _ = client.update(now);
    }
    result
}
