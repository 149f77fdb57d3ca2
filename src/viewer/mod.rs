//! The starter game in a browser: a page on loopback, which polls this process for its state.
//!
//! The page holds no rules. All that it is sent is made from a [`Perspective`], which for a player holds
//! only the faction's view.

mod advice;
mod atlas;
mod closing;
#[cfg(test)]
mod declarations;
mod ledger;
mod live;
mod map_state;
mod news;
mod notifications;
mod orders;
mod page_server;
mod panels;
mod perspective;
mod playback;
mod protocol;
mod saved_matches;
mod summary;
mod text;

use std::any::TypeId;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use atlas::Atlas;
use closing::Closing;
use map_state::ProvinceStates;
use notifications::Notifications;
use page_server::{PageServer, Reply};
use panels::{PanelBuilder, Progress};
use perspective::Perspective;
use protocol::{Action, ApiRequest, PageState, Parting, StateQuery, Status, Truth};
use summary::Summary;

pub(crate) use live::LiveMatch;
pub use news::NewsReader;
pub(crate) use playback::Playback;
pub(crate) use protocol::OpenRequest;
pub(crate) use saved_matches::{FileType, SavedMatches, remove as remove_saved};

use crate::sim::Task;
use crate::strategy::{Map, Strategy};
use crate::{GameError, Ruleset, SaveError, Sim};

/// A page that has not called for this long is taken to be closed. A tab in the background calls once a minute.
const PAGE_TIMEOUT: Duration = Duration::from_secs(90);

/// Supplies the page's state and receives its actions: a live match, a replay, or only the menu.
trait Backend {
    fn perspective(&self) -> Option<Perspective<'_>>;
    fn status(&self) -> Status;
    /// What the player has done in this process.
    fn progress(&self) -> Option<&Progress> {
        None
    }
    /// The whole world, if it is to be shown beside what a nation knew.
    fn truth(&self) -> Option<Perspective<'_>> {
        None
    }
    /// The whole match, if this process has it. It is only written to a file, and never shown.
    fn sim_to_save(&self) -> Option<&Sim> {
        None
    }
    /// Carries out an action. The error is shown to the player.
    fn act(&mut self, act: Action) -> Result<(), String>;
}

/// How the last match has ended for the player, which stays on the page until another is opened.
#[derive(Clone, Default)]
struct Menu {
    closing: Option<Closing>,
    parting: Option<Parting>,
    is_public: bool,
}

impl Backend for Menu {
    fn perspective(&self) -> Option<Perspective<'_>> {
        None
    }

    fn status(&self) -> Status {
        let Self { closing, parting, is_public } = self.clone();
        Status { closing, parting, is_public, ..Status::default() }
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
    true_lands: ProvinceStates,
    notes: Notifications,
    menu: Menu,
    /// The present match, as of its latest day.
    summary: Option<Summary>,
    last_call: Option<Instant>,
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
        let (lands, true_lands, notes, menu) = Default::default();
        Ok(Self {
            page_server: PageServer::open()?,
            saved_matches,
            saving: None,
            check_address,
            atlas: None,
            epoch: 0,
            lands,
            true_lands,
            notes,
            menu,
            summary: None,
            last_call: None,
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
        (self.lands, self.true_lands, self.summary) = Default::default();
        (self.menu.closing, self.menu.parting, self.epoch) = (None, None, self.epoch + 1);
        self.notes.clear();
        Ok(())
    }

    /// Tells the player why a match or a replay could not be opened, or has ended.
    pub fn show_error(&mut self, error: &GameError) {
        let text = text::sentence(&error.to_string());
        self.menu.parting.get_or_insert(Parting { text, needs_password: false });
    }

    /// Forgets why the player was out, before another match is tried.
    pub fn clear_error(&mut self) {
        self.menu.parting = None;
    }

    /// Says whether the closing screen has a replay to offer, once the match is closed.
    pub fn offer_replay(&mut self, is_there: bool) {
        let reason = (!is_there).then(|| "The host has sent no record.".into());
        self.menu.closing.take_if(|it| !it.has_ended);
        self.menu.closing.iter_mut().for_each(|it| it.no_replay.clone_from(&reason));
    }

    /// Whether some page is open.
    pub fn is_watched(&self) -> bool {
        self.last_call.is_some_and(|it| it.elapsed() < PAGE_TIMEOUT)
    }

    /// Keeps the present match's nation, date and map beside one of its files, for the menu. Returns `false` until the
    /// player has a view.
    pub fn describe(&self, path: &Path) -> bool {
        self.summary.as_ref().inspect(|it| saved_matches::write_summary(path, it)).is_some()
    }

    /// Answers the page while no match is open.
    pub fn idle(&mut self) {
        self.answer_calls(&mut self.menu.clone());
    }

    fn answer_calls(&mut self, backend: &mut impl Backend) {
        while self.open_request.is_none()
            && let Some((request, caller)) = self.page_server.next_call()
        {
            self.last_call = Some(Instant::now());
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
        let summary = backend
            .perspective()
            .zip(self.atlas.as_ref())
            .and_then(|(it, atlas)| Summary::of(&it, atlas));
        Ok(move || {
            snapshot.into_save()?.write(&path)?;
            summary.iter().for_each(|it| saved_matches::write_summary(&path, it));
            Ok(())
        })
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
        let truth = backend.truth().map(|it| {
            self.true_lands.refresh_as_of(&it, self.lands.revision());
            Truth { lands: self.true_lands.since(known), armies: map_state::armies(&it) }
        });
        if truth.is_none() {
            // A page that is opened meanwhile will need all of them.
            self.true_lands = ProvinceStates::default();
        }
        let (can_command, progress) = (state.status.can_command, backend.progress());
        let builder =
            PanelBuilder { perspective: &perspective, can_command, progress, notes: &self.notes };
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
            truth,
            ..state
        }
    }
}

/// The reply to an action: `null`, or the reason for a refusal.
fn action_reply(result: Result<(), String>) -> Reply {
    Reply::json(&result.err().as_deref().map(text::sentence))
}
