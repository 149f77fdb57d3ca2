//! What a process needs to take part in a match as a client.

pub(super) mod client_loop;
pub(super) mod console;
pub(super) mod event_printer;
pub(super) mod player;
pub(super) mod screen;
