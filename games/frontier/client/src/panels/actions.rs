//! What the buttons do.

use bevy::prelude::*;
use bevy_fogline::{CommandsExt, Session};
use fogline::net::{MemberId, Role};
use fogline::script::{AnswerEvent, TakeDecisionFor};
use fogline::{Faction, Handle, View};
use frontier::cities::{City, Found, Project, SetQueue, Works};
use frontier::empires::{Learn, ShareSight};

use crate::selection::SelectNext;

#[derive(Component, Clone, Copy, PartialEq)]
pub enum Action {
    Sit(Faction),
    Ready(bool),
    Set(&'static str, i16),
    Start,
    Admit(MemberId),
    Found(Found),
    Enqueue(Handle<City>, Project),
    Dequeue(Handle<City>, usize),
    Learn(Learn),
    ShareSight(ShareSight),
    Answer(AnswerEvent),
    Decide(TakeDecisionFor),
    SelectNext,
    EndTurn,
    ResumeTurn,
}

/// The command that changes a city's queue in this way.
pub fn requeue(
    view: &View<'_>,
    city: Handle<City>,
    change: impl FnOnce(&mut Vec<Project>),
) -> SetQueue {
    let mut queue = view.get::<Works>(city).map(|it| it.queue).unwrap_or_default();
    change(&mut queue);
    SetQueue { city, queue }
}

pub fn press(
    on: On<Pointer<Press>>,
    buttons: Query<&Action>,
    mut session: ResMut<Session>,
    mut commands: Commands,
) {
    let (Ok(&action), PointerButton::Primary) = (buttons.get(on.entity), on.button) else { return };
    match action {
        Action::Sit(seat) => _ = session.client_mut().ask_for_role(Role::Player(seat), ""),
        Action::Ready(is_ready) => session.client_mut().set_ready(is_ready),
        Action::Set(key, value) => {
            _ = session.server_mut().map(|it| it.set_setting(key, &value.to_string()))
        }
        Action::Start => _ = session.server_mut().map(|it| it.start()),
        Action::Admit(member) => _ = session.server_mut().map(|it| it.admit(member)),
        Action::Enqueue(city, project) => {
            _ = session
                .view()
                .map(|it| commands.submit(requeue(&it, city, |queue| queue.push(project))))
        }
        Action::Dequeue(city, place) => {
            let remove =
                |queue: &mut Vec<Project>| _ = (place < queue.len()).then(|| queue.remove(place));
            session.view().inspect(|it| commands.submit(requeue(it, city, remove)));
        }
        Action::Found(command) => commands.submit(command),
        Action::Learn(command) => commands.submit(command),
        Action::ShareSight(command) => commands.submit(command),
        Action::Answer(command) => commands.submit(command),
        Action::Decide(command) => commands.submit(command),
        Action::SelectNext => commands.trigger(SelectNext),
        Action::EndTurn => commands.end_turn(),
        Action::ResumeTurn => _ = session.client_mut().resume_turn(),
    }
}
