//! A perfect link between a server and one client at a time, which keeps what the server sends.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::net::{Delivery, DisconnectReason, Link, LinkEvent, LinkStats, PeerId, SendError};

const SERVER: usize = 0;
const CLIENT: usize = 1;

#[derive(Default)]
struct Wires {
    /// What each end has yet to receive.
    arriving: [VecDeque<LinkEvent>; 2],
    connections: u64,
    sent: Vec<Vec<u8>>,
}

/// One end of the link. The default value is the server's end.
#[derive(Clone, Default)]
pub(super) struct Pipe {
    wires: Arc<Mutex<Wires>>,
    end: usize,
}

impl Pipe {
    fn wires(&self) -> MutexGuard<'_, Wires> {
        self.wires.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Cuts off any client, and returns the end for a new one.
    pub fn connect(&self) -> Self {
        let wires = &mut *self.wires();
        let old = LinkEvent::Disconnected(PeerId(wires.connections), DisconnectReason::TimedOut);
        wires.connections += 1;
        let new = LinkEvent::Connected(PeerId(wires.connections));
        wires.arriving[SERVER].extend([old, new.clone()]);
        wires.arriving[CLIENT] = [new].into();
        Self { wires: self.wires.clone(), end: CLIENT }
    }

    /// What the server has sent since the last call.
    pub fn take_sent(&self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.wires().sent)
    }
}

impl Link for Pipe {
    fn send(&mut self, peer: PeerId, _: Delivery, message: &[u8]) -> Result<(), SendError> {
        let mut wires = self.wires();
        wires.sent.extend((self.end == SERVER).then(|| message.to_vec()));
        if peer.0 == wires.connections {
            wires.arriving[1 - self.end].push_back(LinkEvent::Message(peer, message.to_vec()));
        }
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Option<LinkEvent> {
        self.wires().arriving[self.end].pop_front()
    }

    fn flush(&mut self, _: Duration) {}

    fn backlog(&self, _: PeerId) -> usize {
        0
    }

    fn stats(&self, _: PeerId) -> Option<LinkStats> {
        None
    }

    fn close(&mut self, peer: PeerId) {
        let closed = LinkEvent::Disconnected(peer, DisconnectReason::Closed);
        self.wires().arriving.iter_mut().for_each(|it| it.push_back(closed.clone()));
    }
}
