//! Carries out what the page asks of a live match.

use super::{LiveBackend, perspective_of};
use crate::Faction;
use crate::net::{Chat, Member, MemberId, Password, Role};
use crate::viewer::orders::Order;
use crate::viewer::perspective::{Perspective, Viewpoint};
use crate::viewer::protocol::Action;

fn unless(is_done: bool, reason: &str) -> Result<(), String> {
    is_done.then_some(()).ok_or(reason.to_owned())
}

fn check_length(sort: &str, text: &str, limit: usize) -> Result<(), String> {
    unless(
        text.len() <= limit,
        &format!("{sort} may have {limit} bytes, and this has {}", text.len()),
    )
}

impl LiveBackend<'_> {
    pub(super) fn carry_out(&mut self, act: Action) -> Result<(), String> {
        match act {
            Action::Order(order) => self.give(order)?,
            Action::Sit { nation, password } => {
                let seat = self.nation(nation)?;
                let password = if password.is_empty() {
                    self.memory.password.clone()
                } else {
                    password.into()
                };
                self.ask_for(Role::Player(seat), password)?;
                self.memory.asked_seat = Some((seat, false));
            }
            Action::Observe(nation) => {
                let role =
                    nation.map_or(Ok(Role::Overseer), |it| self.nation(it).map(Role::Observer))?;
                self.ask_for(role, Password::default())?;
            }
            Action::Withdraw(()) => {
                self.memory.asked_seat = None;
                self.client.withdraw_request();
            }
            Action::Name(name) => {
                check_length("a name", name.trim(), Member::NAME_LIMIT)?;
                self.client.rename(name.trim());
            }
            Action::Ready(is_ready) => self.client.set_ready(is_ready),
            Action::Set(key, value) => {
                self.server_mut()?.set_setting(&key, &value).map_err(|it| it.to_string())?
            }
            Action::HideHints(()) => self.memory.progress.hide_hints(),
            Action::Start(()) => self.server_mut()?.start(),
            Action::TakeOver(()) => {
                let has_stayed = self.server_mut().is_ok_and(|it| it.stay_host());
                unless(has_stayed || self.client.take_over(), "the match has a host")?;
            }
            Action::Pause(is_paused) => self.set_paused(is_paused)?,
            Action::Speed(speed) => {
                unless(self.server_mut()?.set_speed(speed), "that is no speed")?
            }
            Action::Say(text) => {
                check_length("a line of chat", &text, Chat::TEXT_LIMIT)?;
                self.client.say(&text);
            }
            Action::Admit(id) => {
                let (server, id) = (self.server_mut()?, MemberId(id));
                let is_waiting = server.applicants().any(|it| it.0.id == id);
                unless(!is_waiting || server.admit(id), "that seat has been taken meanwhile")?;
            }
            Action::Remove(id) => {
                unless(self.client.id() != Some(MemberId(id)), "the host cannot be removed")?;
                self.server_mut()?.kick(MemberId(id));
            }
            Action::ResetSeat(nation) => {
                let seat = self.nation(nation)?;
                unless(self.client.role().seat() != Some(seat), "that is your own seat")?;
                self.server_mut()?.reset_seat(seat);
            }
            Action::Save(_) | Action::Seek(_) | Action::Watch(_) => {
                return Err("that is only for a replay".into());
            }
        }
        Ok(())
    }

    fn nation(&self, index: usize) -> Result<Faction, &'static str> {
        self.client.ruleset().factions().nth(index).ok_or("there is no such nation")
    }

    fn give(&mut self, order: Order) -> Result<(), String> {
        let cause = order.cause(&perspective_of(&self.frame, self.client));
        let ruleset = self.client.ruleset().clone();
        let viewpoint = self.frame.view().map_or(Viewpoint::Files, Viewpoint::Faction);
        let sequence = order
            .check_and_submit(&Perspective { ruleset: &ruleset, viewpoint }, Some(self.client))?;
        if let Order::Answer { number, .. } = order {
            self.memory.news.note_answer(number);
        }
        sequence
            .into_iter()
            .for_each(|it| self.memory.progress.note_order(it, order.clone(), cause.clone()));
        Ok(())
    }

    fn ask_for(&mut self, role: Role, password: Password) -> Result<(), String> {
        unless(self.client.ask_for_role(role, password), "that cannot be asked for now")?;
        self.memory.asked_seat = None;
        self.memory.progress.forget_orders();
        Ok(())
    }

    fn set_paused(&mut self, is_paused: bool) -> Result<(), String> {
        self.no_pause().map_or(Ok(()), Err)?;
        self.memory.waiting.has_paused = false;
        match self.server_mut() {
            Ok(server) => server.set_paused(is_paused),
            Err(_) => self.client.ask_for_pause(is_paused),
        }
        Ok(())
    }
}
