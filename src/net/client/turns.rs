//! A client's side of a match of turns.

use super::{Client, ClientError, ClientEvent};
use crate::net::protocol::{Request, ToServer};
use crate::num::Tick;

#[derive(Clone, Copy)]
pub(super) struct OwnTurn {
    tick: Tick,
    /// Whether the player has ended the turn or taken that back, and whether this connection has carried it.
    choice: Option<(bool, bool)>,
    /// How many rounds a bot has played of it.
    pub ai_rounds: u32,
}

/// Turns.
impl Client {
    /// The latest turn that has [arrived whole](ClientEvent::TurnArrived), unless part of a later one has.
    pub fn whole_turn(&self) -> Option<Tick> {
        self.turn
            .map(|it| it.tick)
            .filter(|&it| self.view().is_none_or(|view| view.now().tick() <= it))
    }

    /// Ends the player's turn, once every command that was submitted before has run. Later commands still run.
    ///
    /// Returns `false`, and does nothing, unless the client has a seat and a [whole turn](Self::whole_turn).
    pub fn end_turn(&mut self) -> bool {
        self.choose(true)
    }

    /// Takes [`end_turn`](Self::end_turn) back, if the server has not gone on yet. Returns whether it could ask.
    pub fn resume_turn(&mut self) -> bool {
        self.choose(false)
    }

    fn choose(&mut self, has_ended: bool) -> bool {
        let may_choose = self.role.seat().is_some() && self.whole_turn().is_some();
        self.turn
            .iter_mut()
            .filter(|_| may_choose)
            .for_each(|it| it.choice = Some((has_ended, false)));
        may_choose
    }

    /// A turn arrives again after reconnecting. The server may then have missed the player's choice.
    pub(super) fn read_turn(&mut self, tick: Tick) {
        let same = self.turn.filter(|it| it.tick == tick);
        let choice = same.and_then(|it| it.choice).map(|(has_ended, _)| (has_ended, false));
        self.turn = Some(OwnTurn { tick, choice, ai_rounds: same.map_or(0, |it| it.ai_rounds) });
        self.received.tick = self.received.tick.max(Some(tick));
        self.events.push(ClientEvent::TurnArrived(tick));
    }

    /// Whether a bot has a turn to play.
    pub(super) fn is_turn_open(&self) -> bool {
        self.whole_turn().is_some() && self.turn.is_some_and(|it| it.choice.is_none())
    }

    pub(super) fn send_end_of_turn(&mut self) -> Result<(), ClientError> {
        if let Some(OwnTurn { tick, choice: Some((has_ended, false)), ai_rounds }) = self.turn
            && self.membership.is_some()
            && (self.outbox.is_settled() || !has_ended)
            && self.send(&ToServer::request(&Request::EndTurn(tick, has_ended)))?
        {
            self.turn = Some(OwnTurn { tick, choice: Some((has_ended, true)), ai_rounds });
        }
        Ok(())
    }
}
