//! Runs subcommands in the viewer: prints its address, and opens the matches that its page asks for.

use std::path::{Path, PathBuf};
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
use super::support::outputs::cannot_write;
use super::support::signals::Interruption;
use super::support::terminal::{Pacer, Reporter};
use crate::net::{Client, ClientError, ClientEvent, Password, Server};
use crate::sim::{GameError, Ruleset, Task, write_atomically};
use crate::viewer::{FileType, LiveMatch, OpenRequest, SavedMatches, Viewer, remove_saved};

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
    /// Whether the match's files have their summary.
    is_described: bool,
    saving: Option<Task<()>>,
    /// The record of the latest match, and the tag of the nation that was played in it.
    record: Option<PathBuf>,
    nation: Option<String>,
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
        browser.close_match(&result);
        // The page says how the match has ended, and offers its replay and others, for as long as it is open.
        while let Some(open_request) = browser.next_open_request() {
            browser.viewer.iter_mut().for_each(Viewer::clear_error);
            let opened = browser.open(loader, open_request, host);
            browser.close_match(&opened);
            result = Ok(());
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
        while !self.is_left() && self.viewer.as_ref()?.is_watched() {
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
                self.record = None;
                let join = Join::from_page(&address, host.source(), name, self.reporter)?;
                join.take_part(
                    loader,
                    self,
                    Some(password).filter(|it| !it.is_empty()).map(Password::from),
                )
            }
            OpenRequest::Replay(name) => self.show_replay(
                loader,
                Replay::of(self.saved_matches.path(FileType::Replay, &name)?, None),
            ),
            OpenRequest::LastReplay(()) => {
                let record = self.record.clone().ok_or("the match has no record here")?;
                self.show_replay(loader, Replay::of(record, self.nation.clone()))
            }
        }
    }

    /// Describes or drops the match's files, and tells the page how it has ended.
    fn close_match(&mut self, result: &Result<(), GameError>) {
        let is_played = self.next_save.take().is_some();
        self.is_described = false;
        let paths = self.autosave_paths.take().into_iter().flatten();
        let Some(viewer) = &mut self.viewer else { return paths.for_each(|it| remove_saved(&it)) };
        paths.for_each(
            |path| if is_played { _ = viewer.describe(&path) } else { remove_saved(&path) },
        );
        viewer.offer_replay(self.record.as_ref().is_some_and(|it| it.is_file()));
        if let Err(error) = result {
            viewer.show_error(error);
            // The process goes on, so the error would not be printed soon.
            if viewer.is_watched() {
                tracing::error!("{error}");
            }
        }
    }

    /// Saves the match every minute, so that little is lost if the process is killed.
    fn autosave(&mut self, server: &Server, now: Duration) {
        let due = self.next_save.get_or_insert(now + TIME_BETWEEN_SAVES);
        let Some([path, _]) = &self.autosave_paths else { return };
        // The record is in the menu before the first save.
        if !self.is_described {
            self.is_described = self.viewer.as_ref().is_some_and(|it| it.describe(path));
        }
        let is_free = self.saving.as_ref().is_none_or(Task::is_finished);
        if now >= *due && is_free && server.replaced_by().is_none() {
            *due = now + TIME_BETWEEN_SAVES;
            self.viewer.iter().for_each(|it| _ = it.describe(path));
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

    fn usual_settings(&self) -> &'static [(&'static str, &'static str)] {
        &[("goal", "150"), ("years", "30")]
    }

    fn note_record(&mut self, path: &Path) {
        self.record = Some(path.into());
    }

    fn keep_record(&mut self, record: &[u8]) {
        let kept = self.saved_matches.automatic().and_then(|[_, path]| {
            write_atomically(&path, record).map_err(|it| cannot_write(&path, &it)).map(|()| path)
        });
        self.record = kept.inspect_err(|it| tracing::warn!("the record is not kept: {it}")).ok();
        self.viewer.iter().zip(&self.record).for_each(|(viewer, path)| _ = viewer.describe(path));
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
        let (nation, ruleset) = (table.0.role().faction(), table.0.ruleset());
        if self.nation.as_deref() != nation.map(|it| ruleset.faction_name(it)) {
            self.nation = nation.map(|it| ruleset.faction_name(it).into());
        }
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
