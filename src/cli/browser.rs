//! Runs subcommands in the viewer: prints its address, and opens the matches that its page asks for.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::playing::screen::{Screen, Terminal};
use super::subcommands::Subcommand;
use super::subcommands::join::Join;
use super::subcommands::play::Play;
use super::subcommands::replay::Replay;
use super::support::arguments::invitation;
use super::support::game::GameLoader;
use super::support::home::home;
use super::support::signals::Interruption;
use super::support::terminal::{Pacer, Reporter};
use crate::net::{Client, ClientError, ClientEvent, Password, Server};
use crate::sim::{GameError, Ruleset, Task};
use crate::viewer::{FileType, LiveMatch, OpenRequest, SavedMatches, Viewer};

const TIME_BETWEEN_SAVES: Duration = Duration::from_secs(60);

/// Runs a subcommand: in the browser if it asks for that, and otherwise in the terminal.
pub(super) fn execute(subcommand: Subcommand, loader: GameLoader) -> Result<(), GameError> {
    match subcommand {
        Subcommand::Play(play) if !play.no_view => {
            let opening = (Reporter::new(play.is_json()), !play.no_open);
            Browser::run(loader, &play, opening, |browser| play.clone().host(loader, browser))
        }
        Subcommand::Join(join) if join.viewer_flags.view => {
            let host = Play::of(join.source(), join.json);
            let opening = (Reporter::new(join.json), !join.viewer_flags.no_open);
            Browser::run(loader, &host, opening, |browser| join.take_part(loader, browser, None))
        }
        Subcommand::Replay(replay) if replay.viewer_flags.view => {
            let host = Play::of(Default::default(), replay.json);
            let opening = (Reporter::new(replay.json), !replay.viewer_flags.no_open);
            Browser::run(loader, &host, opening, |browser| browser.show_replay(loader, replay))
        }
        other => other.execute(loader),
    }
}

/// Returns whether the viewer can draw a game. A game that cannot be loaded without a scenario is
/// assumed to be drawable.
pub(super) fn can_draw(loader: GameLoader) -> bool {
    let ruleset = || loader.load(&Default::default()).ok()?.builder().ruleset().ok();
    Viewer::is_starter_game(loader.game_type())
        || ruleset().is_none_or(|it| Viewer::supports_game(&it))
}

/// The [`Screen`] that shows matches in the viewer, and saves the ones that this process hosts.
#[derive(Default)]
struct Browser {
    saved_matches: SavedMatches,
    /// `None` until the first match is shown.
    viewer: Option<Viewer>,
    live: Option<LiveMatch>,
    reporter: Reporter,
    opens: bool,
    is_announced: bool,
    autosave_paths: Option<[PathBuf; 2]>,
    /// When the match is next saved. `None` until its clock starts, before which it is not worth keeping.
    next_save: Option<Duration>,
    saving: Option<Task<()>>,
    interruption: Option<Interruption>,
}

impl Browser {
    /// Runs `first`, and then whatever the page asks for. New matches are hosted with `host`'s flags.
    fn run(
        loader: GameLoader,
        host: &Play,
        (reporter, opens): (Reporter, bool),
        first: impl FnOnce(&mut Self) -> Result<(), GameError>,
    ) -> Result<(), GameError> {
        let saved_matches = SavedMatches(home().map(|home| home.join("matches")));
        let mut browser = Self { saved_matches, reporter, opens, ..Self::default() };
        let mut result = first(&mut browser);
        browser.drop_unplayed();
        if browser.has_open_request() {
            browser.show_error(std::mem::replace(&mut result, Ok(())));
            while let Some(open_request) = browser.next_open_request() {
                let result = browser.open(loader, open_request, host);
                browser.drop_unplayed();
                browser.show_error(result);
            }
        }
        // Pruning comes last, since it could remove a file that the page has asked to open.
        browser.saved_matches.prune();
        result
    }

    fn has_open_request(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.open_request.is_some())
    }

    fn is_interrupted(&self) -> bool {
        self.interruption.as_ref().is_some_and(Interruption::is_requested)
    }

    fn next_open_request(&mut self) -> Option<OpenRequest> {
        let mut pacer = Pacer::new();
        while !self.is_left() {
            pacer.next();
            self.viewer.as_mut()?.idle();
        }
        self.viewer.as_mut()?.open_request.take().filter(|_| !self.is_interrupted())
    }

    fn open(
        &mut self,
        loader: GameLoader,
        open_request: OpenRequest,
        host: &Play,
    ) -> Result<(), GameError> {
        match open_request {
            OpenRequest::Host { save, is_public } => {
                let save =
                    save.map(|name| self.saved_matches.path(FileType::Save, &name)).transpose()?;
                host.again(save, is_public).host(loader, self)
            }
            OpenRequest::Join { address, name, password } => {
                let join = Join::from_page(&address, host.source(), name, self.reporter)?;
                join.take_part(
                    loader,
                    self,
                    Some(password).filter(|it| !it.is_empty()).map(Password::from),
                )
            }
            OpenRequest::Replay(name) => self
                .show_replay(loader, Replay::of(self.saved_matches.path(FileType::Replay, &name)?)),
        }
    }

    fn show_error(&mut self, result: Result<(), GameError>) {
        if let (Err(error), Some(viewer)) = (result, &mut self.viewer) {
            tracing::error!("{error}");
            viewer.show_error(&error);
        }
    }

    fn drop_unplayed(&mut self) {
        let is_unplayed = self.next_save.take().is_none();
        let paths = self.autosave_paths.take().filter(|_| is_unplayed).into_iter().flatten();
        paths.for_each(|path| _ = std::fs::remove_file(path));
    }

    /// Saves the match every minute, so that little is lost if the process is killed.
    fn autosave(&mut self, server: &Server, now: Duration) {
        let due = self.next_save.get_or_insert(now + TIME_BETWEEN_SAVES);
        let Some([path, _]) = self.autosave_paths.as_ref().filter(|_| now >= *due) else { return };
        if self.saving.as_ref().is_none_or(Task::is_finished) && server.replaced_by().is_none() {
            *due = now + TIME_BETWEEN_SAVES;
            let (snapshot, path) = (server.sim().snapshot(), path.clone());
            self.saving = Some(Task::start(false, || {
                if let Err(error) = snapshot.into_save().and_then(|save| save.write(path)) {
                    tracing::warn!("{error}");
                }
            }));
        }
    }

    fn viewer_for(&mut self, ruleset: &Ruleset) -> Result<&mut Viewer, GameError> {
        self.interruption.get_or_insert_with(Interruption::catch);
        let viewer = self.viewer.take().map_or_else(
            || Viewer::open(self.saved_matches.clone(), |it| invitation(it).map(drop)),
            Ok,
        );
        let viewer =
            self.viewer.insert(viewer.map_err(|it| format!("cannot serve the map: {it}"))?);
        viewer.begin(ruleset)?;
        Ok(viewer)
    }

    /// Prints the page's address once, and opens it. This follows a server's `listening` event, which
    /// scripts expect first.
    fn announce(&mut self) {
        let Some(viewer) = self.viewer.as_ref().filter(|_| !self.is_announced) else { return };
        let address = viewer.address();
        self.is_announced = true;
        self.reporter.report("map", format!("the map is at {address}"), json!({ "url": address }));
        if self.opens {
            // If this starts a new browser, the call may not return until the browser is closed.
            std::thread::spawn(move || {
                if open::that(address).is_err() {
                    tracing::warn!("no browser could be started; open the map's address in one");
                }
            });
        }
    }

    /// Shows a replay until the page leaves it.
    fn show_replay(&mut self, loader: GameLoader, replay: Replay) -> Result<(), GameError> {
        let mut playback = replay.playback(loader)?;
        self.viewer_for(playback.ruleset())?;
        self.announce();
        let mut pacer = Pacer::new();
        while !self.is_left() {
            self.viewer.iter_mut().for_each(|viewer| playback.poll(viewer, pacer.next()));
        }
        Ok(())
    }
}

impl Screen for Browser {
    fn draws(&self, ruleset: &Ruleset) -> bool {
        Viewer::can_show(ruleset)
    }

    fn begin(&mut self, ruleset: &Ruleset, password: &Password) -> Result<(), GameError> {
        self.viewer_for(ruleset)?;
        self.live = Some(LiveMatch::new(password.clone()));
        Ok(())
    }

    fn autosave_paths(&mut self) -> Option<[PathBuf; 2]> {
        let paths = self.saved_matches.automatic();
        self.autosave_paths =
            paths.inspect_err(|it| tracing::warn!("the match will not be kept: {it}")).ok();
        self.autosave_paths.clone()
    }

    fn poll(
        &mut self,
        table: (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        self.announce();
        let server = table.1.as_deref().or(table.0.server());
        server
            .filter(|it| it.clock().has_started)
            .into_iter()
            .for_each(|it| self.autosave(it, now));
        match (&mut self.live, &mut self.viewer) {
            (Some(live), Some(viewer)) => live.poll(viewer, table, now),
            _ => Terminal.poll(table, now),
        }
    }

    fn finish_saving(&mut self) {
        self.saving.take().into_iter().for_each(|it| _ = it.wait());
    }

    fn idle(&mut self) {
        self.viewer.iter_mut().for_each(Viewer::idle);
    }

    fn is_left(&self) -> bool {
        self.has_open_request() || self.is_interrupted()
    }
}
