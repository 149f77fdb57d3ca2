//! What a session tells the app, as Bevy messages.

use bevy_ecs::prelude::*;
use fogline::net::{ClientEvent, ServerEvent};
use fogline::{Outcome, SubmitError};

/// A command has been applied, or refused. Its result is in the entities by now.
#[derive(Message, Clone, Debug)]
pub struct Answered(pub Outcome);

/// A command given to [`submit`](crate::CommandsExt::submit) was never sent.
#[derive(Message, Clone, Debug)]
pub struct NotSubmitted(pub SubmitError);

/// Something has happened to the client: chat, a new turn, a reconnection, the end of the match.
#[derive(Message, Clone, Debug)]
pub struct ClientMessage(pub ClientEvent);

/// Something has happened to the server that the app hosts.
#[derive(Message, Clone, Debug)]
pub struct ServerMessage(pub ServerEvent);
