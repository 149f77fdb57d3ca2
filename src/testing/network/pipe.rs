//! One direction of a simulated TCP connection.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(super) type SharedPipe = Arc<Mutex<Pipe>>;

pub(super) struct Segment {
    pub bytes: VecDeque<u8>,
    /// When it arrives, or as an error when it is next sent, since it was lost.
    pub fate: Result<Duration, Duration>,
}

pub(super) struct Pipe {
    pub from: SocketAddr,
    pub to: SocketAddr,
    pub segments: VecDeque<Segment>,
}
