//! The viewer on the command line: its address, and the matches that its page asks for.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::arguments::invitation;
use super::home::home;
use super::join::Join;
use super::play::Play;
use super::replay::Replay;
use super::screen::{Screen, Terminal};
use super::signals::Interruption;
use super::terminal::{Pacer, Reporter};
use crate::net::{Client, ClientError, ClientEvent, Password, Server};
use crate::sim::{Game, GameError, Ruleset, Task};
use crate::viewer::{Rerun, Seat, Shelf, Stored, Viewer, Wish};

const TIME_BETWEEN_SAVES: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Browser {
    shelf: Shelf,
    /// From the first match that it draws.
    viewer: Option<Viewer>,
    seat: Option<Seat>,
    reporter: Reporter,
    opens: bool,
    is_announced: bool,
    keepsakes: Option<[PathBuf; 2]>,
    /// When the match is next saved. Until its clock has run, it is not worth keeping.
    next_save: Option<Duration>,
    saving: Option<Task<()>>,
    interruption: Option<Interruption>,
}

impl Browser {
    /// Runs `first`, and then whatever the page asks for. It hosts as `host` would.
    pub fn run<G: Game>(
        host: &Play,
        (reporter, opens): (Reporter, bool),
        first: impl FnOnce(&mut Self) -> Result<(), GameError>,
    ) -> Result<(), GameError> {
        let shelf = Shelf(home().map(|home| home.join("matches")));
        let mut browser = Self { shelf, reporter, opens, ..Self::default() };
        let mut result = first(&mut browser);
        browser.drop_unplayed();
        if browser.has_wish() {
            browser.apologise(std::mem::replace(&mut result, Ok(())));
            while let Some(wish) = browser.next_wish() {
                let result = browser.grant::<G>(wish, host);
                browser.drop_unplayed();
                browser.apologise(result);
            }
        }
        // Not sooner, or it could remove the very file that is wished for.
        browser.shelf.tidy();
        result
    }

    fn has_wish(&self) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.wish.is_some())
    }

    fn is_interrupted(&self) -> bool {
        self.interruption.as_ref().is_some_and(Interruption::has_come)
    }

    fn next_wish(&mut self) -> Option<Wish> {
        let mut pacer = Pacer::new();
        while !self.is_left() {
            pacer.next();
            self.viewer.as_mut()?.idle();
        }
        self.viewer.as_mut()?.wish.take().filter(|_| !self.is_interrupted())
    }

    fn grant<G: Game>(&mut self, wish: Wish, host: &Play) -> Result<(), GameError> {
        match wish {
            Wish::Host { save, is_public } => {
                let save = save.map(|name| self.shelf.path(Stored::Save, &name)).transpose()?;
                host.again(save, is_public).host::<G>(self)
            }
            Wish::Join { address, name, password } => {
                let join = Join::from_page(&address, host.source(), name, self.reporter)?;
                join.take_part::<G>(
                    self,
                    Some(password).filter(|it| !it.is_empty()).map(Password::from),
                )
            }
            Wish::Replay(name) => {
                Replay::of(self.shelf.path(Stored::Replay, &name)?).show::<G>(self)
            }
        }
    }

    fn apologise(&mut self, result: Result<(), GameError>) {
        if let (Err(error), Some(viewer)) = (result, &mut self.viewer) {
            tracing::error!("{error}");
            viewer.apologise(&error);
        }
    }

    fn drop_unplayed(&mut self) {
        let is_unplayed = self.next_save.take().is_none();
        let paths = self.keepsakes.take().filter(|_| is_unplayed).into_iter().flatten();
        paths.for_each(|path| _ = std::fs::remove_file(path));
    }

    /// So that little is lost if the process is killed.
    fn keep(&mut self, server: &Server, now: Duration) {
        let due = self.next_save.get_or_insert(now + TIME_BETWEEN_SAVES);
        let Some([path, _]) = self.keepsakes.as_ref().filter(|_| now >= *due) else { return };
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
        let viewer = self
            .viewer
            .take()
            .map_or_else(|| Viewer::open(self.shelf.clone(), |it| invitation(it).map(drop)), Ok);
        let viewer =
            self.viewer.insert(viewer.map_err(|it| format!("cannot serve the map: {it}"))?);
        viewer.begin(ruleset)?;
        Ok(viewer)
    }

    /// It comes after a server's `listening`, which scripts expect first.
    fn announce(&mut self) {
        let Some(viewer) = self.viewer.as_ref().filter(|_| !self.is_announced) else { return };
        let address = viewer.address();
        self.is_announced = true;
        self.reporter.report("map", format!("the map is at {address}"), json!({ "url": address }));
        if self.opens {
            // A browser that is started for it may not return until it is closed.
            std::thread::spawn(move || {
                if open::that(address).is_err() {
                    tracing::warn!("no browser could be started; open the map's address in one");
                }
            });
        }
    }

    /// Shows a replay until the page leaves it.
    pub fn rerun(&mut self, ruleset: &Ruleset, mut rerun: Rerun) -> Result<(), GameError> {
        self.viewer_for(ruleset)?;
        self.announce();
        let mut pacer = Pacer::new();
        while !self.is_left() {
            self.viewer.iter_mut().for_each(|viewer| rerun.poll(viewer, pacer.next()));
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
        self.seat = Some(Seat::new(password.clone()));
        Ok(())
    }

    fn keepsakes(&mut self) -> Option<[PathBuf; 2]> {
        let paths = self.shelf.automatic();
        self.keepsakes =
            paths.inspect_err(|it| tracing::warn!("the match will not be kept: {it}")).ok();
        self.keepsakes.clone()
    }

    fn poll(
        &mut self,
        table: (&mut Client, Option<&mut Server>),
        now: Duration,
    ) -> Result<Vec<ClientEvent>, ClientError> {
        self.announce();
        let server = table.1.as_deref().or(table.0.server());
        server.filter(|it| it.clock().has_started).into_iter().for_each(|it| self.keep(it, now));
        match (&mut self.seat, &mut self.viewer) {
            (Some(seat), Some(viewer)) => seat.poll(viewer, table, now),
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
        self.has_wish() || self.is_interrupted()
    }
}
