//! What all the subcommands share: arguments, output, keys and the user's home folder.

pub(super) mod arguments;
pub(super) mod game;
pub(super) mod home;
pub(crate) mod hook;
pub(super) mod keys;
pub(super) mod line_queue;
pub(super) mod members;
pub(super) mod outputs;
pub(super) mod profile;
pub(super) mod relay;
pub(super) mod reports;
pub(super) mod signals;
pub(super) mod terminal;
