//! The starter game in a browser: a page on loopback, which polls this process for its state.
//!
//! The page holds no rules. All that it is sent is made from a [`Perspective`], which for a player holds
//! only the faction's view.

mod atlas;
#[cfg(test)]
mod declarations;
mod live;
mod map_state;
mod notifications;
mod orders;
mod page_server;
mod panels;
mod perspective;
mod playback;
mod protocol;
mod saved_matches;
mod text;

use std::any::TypeId;
use std::io;

use atlas::Atlas;
use map_state::ProvinceStates;
use notifications::Notifications;
use orders::Order;
use page_server::{PageServer, Reply};
use panels::{PanelBuilder, Tone};
use perspective::Perspective;
use protocol::{Action, ApiRequest, PageState, StateQuery, Status};

pub(crate) use live::LiveMatch;
pub(crate) use playback::Playback;
pub(crate) use protocol::OpenRequest;
pub(crate) use saved_matches::{FileType, SavedMatches};

use crate::sim::Task;
use crate::strategy::{Map, Strategy};
use crate::{GameError, Ruleset, SaveError, Sim};

/// Supplies the page's state and receives its actions: a live match, a replay, or only the menu.
trait Backend {
    fn perspective(&self) -> Option<Perspective<'_>>;
    fn status(&self) -> Status;
    /// The orders that the server has not answered yet, and that no prediction shows.
    fn unanswered(&self) -> Vec<Order> {
        Vec::new()
    }
    /// The whole match, if this process has it. It is only written to a file, and never shown.
    fn sim_to_save(&self) -> Option<&Sim> {
        None
    }
    /// Carries out an action. The error is shown to the player.
    fn act(&mut self, act: Action) -> Result<(), String>;
}

struct Menu;

impl Backend for Menu {
    fn perspective(&self) -> Option<Perspective<'_>> {
        None
    }

    fn status(&self) -> Status {
        Status::default()
    }

    fn act(&mut self, _: Action) -> Result<(), String> {
        Err("no match is open".into())
    }
}

/// Validates a server's address, so that a typing mistake does not end the present match.
type AddressCheck = fn(&str) -> Result<(), String>;

/// Serves the page and answers its calls. One viewer lasts through all the matches that the page opens.
pub(crate) struct Viewer {
    page_server: PageServer,
    saved_matches: SavedMatches,
    /// A save that the page has asked for, which is written on another thread.
    saving: Option<Task<()>>,
    check_address: AddressCheck,
    atlas: Option<Atlas>,
    /// Counts the matches, so that a page knows when to start afresh.
    epoch: u32,
    lands: ProvinceStates,
    notes: Notifications,
    /// What the page has asked to open in place of the present match.
    pub open_request: Option<OpenRequest>,
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.saving.take().into_iter().for_each(|it| _ = it.wait());
    }
}

impl Viewer {
    pub fn open(saved_matches: SavedMatches, check_address: AddressCheck) -> io::Result<Self> {
        let (lands, notes) = Default::default();
        Ok(Self {
            page_server: PageServer::open()?,
            saved_matches,
            saving: None,
            check_address,
            atlas: None,
            epoch: 0,
            lands,
            notes,
            open_request: None,
        })
    }

    /// Returns whether a game is built on the starter game, and its scenario has a province image.
    pub fn can_show(ruleset: &Ruleset) -> bool {
        ruleset.content::<Map>().is_some_and(|map| map.scenario().image_size.is_some())
    }

    /// Returns whether a game is built on the starter game, so that some scenario of it could be shown.
    pub fn supports_game(ruleset: &Ruleset) -> bool {
        ruleset.content::<Map>().is_some()
    }

    /// Returns whether a game's type is the starter game's own, which is known without loading it.
    pub fn is_starter_game(game: TypeId) -> bool {
        game == TypeId::of::<Strategy>()
    }

    /// The page's address, with its token.
    pub fn address(&self) -> String {
        self.page_server.address()
    }

    /// Gets ready to show another match.
    pub fn begin(&mut self, ruleset: &Ruleset) -> Result<(), GameError> {
        let map = ruleset.content::<Map>().ok_or("only the starter game has a map to show")?;
        self.atlas = Some(Atlas::of(map)?);
        (self.lands, self.epoch) = (ProvinceStates::default(), self.epoch + 1);
        self.notes.clear();
        Ok(())
    }

    /// Tells the player why a match or a replay could not be opened, or has ended.
    pub fn show_error(&mut self, error: &GameError) {
        self.notes.notify(text::sentence(&error.to_string()), Tone::Bad);
    }

    /// Answers the page while no match is open.
    pub fn idle(&mut self) {
        self.answer_calls(&mut Menu);
    }

    fn answer_calls(&mut self, backend: &mut impl Backend) {
        while self.open_request.is_none()
            && let Some((request, caller)) = self.page_server.next_call()
        {
            let atlas = self.atlas.as_ref();
            let reply = match request {
                ApiRequest::Atlas => Reply::json(&atlas),
                ApiRequest::Image => {
                    Reply::Binary(atlas.map(|it| it.runs.clone()).unwrap_or_default())
                }
                ApiRequest::Shelf => Reply::json(&self.saved_matches.list()),
                ApiRequest::Look(look) => Reply::json(&self.state(backend, &look)),
                ApiRequest::Act(epoch, _) if epoch != self.epoch => {
                    action_reply(Err("that match is over".into()))
                }
                ApiRequest::Act(_, Action::Save(name)) => match self.prepare_save(backend, &name) {
                    Ok(save) => {
                        let reply =
                            || _ = caller.send(action_reply(save().map_err(|it| it.to_string())));
                        self.saving = Some(Task::start(false, reply));
                        continue;
                    }
                    Err(reason) => action_reply(Err(reason)),
                },
                ApiRequest::Act(_, act) => action_reply(backend.act(act)),
                ApiRequest::Wish(open_request) => {
                    action_reply(self.accept_open_request(open_request))
                }
            };
            _ = caller.send(reply);
        }
    }

    fn prepare_save(
        &self,
        backend: &dyn Backend,
        name: &str,
    ) -> Result<impl FnOnce() -> Result<(), SaveError> + use<>, String> {
        if self.saving.as_ref().is_some_and(|it| !it.is_finished()) {
            return Err("another save is being written".into());
        }
        let path = self.saved_matches.path_for_named(name)?;
        let snapshot = backend.sim_to_save().ok_or("only the host can save")?.snapshot();
        Ok(|| snapshot.into_save()?.write(path))
    }

    fn accept_open_request(&mut self, open_request: OpenRequest) -> Result<(), String> {
        if let OpenRequest::Join { address, .. } = &open_request {
            (self.check_address)(address.trim()).map_err(|it| format!("{address:?}: {it}"))?;
        }
        self.open_request = Some(open_request);
        Ok(())
    }

    fn state(&mut self, backend: &impl Backend, look: &StateQuery) -> PageState {
        let (status, notes) = (backend.status(), self.notes.since(look.note));
        let state = PageState { epoch: self.epoch, status, notes, ..PageState::default() };
        let Some(perspective) = backend.perspective() else { return state };
        self.lands.refresh(&perspective);
        let known = if look.epoch == self.epoch { look.revision } else { 0 };
        let (can_command, unanswered) = (state.status.can_command, backend.unanswered());
        let builder = PanelBuilder { perspective: &perspective, can_command, unanswered };
        PageState {
            revision: self.lands.revision(),
            lands: self.lands.since(known),
            armies: map_state::armies(&perspective),
            date: perspective.now().map(|now| text::date(now.date())),
            viewer: perspective.own_view().map(|view| view.faction().index()),
            aliases: perspective.borrowed_names(),
            gauges: builder.gauges(),
            outline: builder.outline(),
            event: builder.event(),
            panel: look.focus.and_then(|focus| builder.panel(focus)),
            hover: look.hover.and_then(|province| builder.province_tooltip(province)),
            route: builder.route(look),
            ..state
        }
    }
}

/// The reply to an action: `null`, or the reason for a refusal.
fn action_reply(result: Result<(), String>) -> Reply {
    Reply::json(&result.err().as_deref().map(text::sentence))
}
