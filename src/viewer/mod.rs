//! The starter game in a browser: a page on loopback, which asks this process for frames.
//!
//! The page holds no rules. Whatever it is sent is made from a [`Window`], and a player's is a view.

mod atlas;
mod chart;
mod gate;
mod notes;
mod orders;
mod panels;
mod protocol;
mod rerun;
mod seat;
mod shelf;
mod window;
mod wording;

use std::io;

use atlas::Atlas;
use chart::Lands;
use gate::{Gate, Reply};
use notes::Notes;
use orders::Order;
use panels::{Scribe, Tone};
use protocol::{Act, Ask, Look, Picture, Status};
use window::Window;

pub(crate) use protocol::Wish;
pub(crate) use rerun::Rerun;
pub(crate) use seat::Seat;
pub(crate) use shelf::{Shelf, Stored};

use crate::sim::Task;
use crate::strategy::Map;
use crate::{GameError, Ruleset, SaveError, Sim};

/// What the page is shown, and what its acts go to: a match, a replay, or only the menu.
trait Source {
    fn window(&self) -> Option<Window<'_>>;
    fn status(&self) -> Status;
    /// The orders that are on their way, and that no prediction shows.
    fn unanswered(&self) -> Vec<Order> {
        Vec::new()
    }
    /// It is only ever written to a file, never shown.
    fn sim_to_save(&self) -> Option<&Sim> {
        None
    }
    /// An error is a reason for the player to read.
    fn act(&mut self, act: Act) -> Result<(), String>;
}

struct Menu;

impl Source for Menu {
    fn window(&self) -> Option<Window<'_>> {
        None
    }

    fn status(&self) -> Status {
        Status::default()
    }

    fn act(&mut self, _: Act) -> Result<(), String> {
        Err("no match is open".into())
    }
}

/// Says what is wrong with a server's address, so that a slip does not end the present match.
type AddressCheck = fn(&str) -> Result<(), String>;

/// One page's server. It outlives the matches that it shows.
pub(crate) struct Viewer {
    gate: Gate,
    shelf: Shelf,
    /// A save that the page has asked for, which is written on another thread.
    saving: Option<Task<()>>,
    check_address: AddressCheck,
    atlas: Option<Atlas>,
    /// Counts the matches, so that a page knows when to start afresh.
    epoch: u32,
    lands: Lands,
    notes: Notes,
    /// What the page wants in place of the present match.
    pub wish: Option<Wish>,
}

impl Drop for Viewer {
    fn drop(&mut self) {
        self.saving.take().into_iter().for_each(|it| _ = it.wait());
    }
}

impl Viewer {
    pub fn open(shelf: Shelf, check_address: AddressCheck) -> io::Result<Self> {
        let (lands, notes) = Default::default();
        Ok(Self {
            gate: Gate::open()?,
            shelf,
            saving: None,
            check_address,
            atlas: None,
            epoch: 0,
            lands,
            notes,
            wish: None,
        })
    }

    /// Whether a game is the starter game, on a scenario with an image.
    pub fn can_show(ruleset: &Ruleset) -> bool {
        ruleset.content::<Map>().is_some_and(|map| map.scenario().image_size.is_some())
    }

    /// The page's address, with its token.
    pub fn address(&self) -> String {
        self.gate.address()
    }

    /// Gets ready to show another match.
    pub fn begin(&mut self, ruleset: &Ruleset) -> Result<(), GameError> {
        let map = ruleset.content::<Map>().ok_or("only the starter game has a map to show")?;
        self.atlas = Some(Atlas::of(map)?);
        (self.lands, self.epoch) = (Lands::default(), self.epoch + 1);
        self.notes.clear();
        Ok(())
    }

    /// Tells the player why what was wished for has failed.
    pub fn apologise(&mut self, error: &GameError) {
        self.notes.tell(wording::sentence(&error.to_string()), Tone::Bad);
    }

    /// Answers the page while no match is open.
    pub fn idle(&mut self) {
        self.attend(&mut Menu);
    }

    fn attend(&mut self, source: &mut impl Source) {
        while self.wish.is_none()
            && let Some((ask, caller)) = self.gate.next_call()
        {
            let atlas = self.atlas.as_ref();
            let reply = match ask {
                Ask::Atlas => Reply::json(&atlas.map(|it| &it.description)),
                Ask::Image => Reply::Binary(atlas.map(|it| it.runs.clone()).unwrap_or_default()),
                Ask::Shelf => Reply::json(&self.shelf.list()),
                Ask::Look(look) => Reply::json(&self.picture(source, &look)),
                Ask::Act(epoch, _) if epoch != self.epoch => {
                    verdict(Err("that match is over".into()))
                }
                Ask::Act(_, Act::Save(name)) => match self.prepare_save(source, &name) {
                    Ok(save) => {
                        let reply =
                            || _ = caller.send(verdict(save().map_err(|it| it.to_string())));
                        self.saving = Some(Task::start(false, reply));
                        continue;
                    }
                    Err(reason) => verdict(Err(reason)),
                },
                Ask::Act(_, act) => verdict(source.act(act)),
                Ask::Wish(wish) => verdict(self.take_wish(wish)),
            };
            _ = caller.send(reply);
        }
    }

    fn prepare_save(
        &self,
        source: &dyn Source,
        name: &str,
    ) -> Result<impl FnOnce() -> Result<(), SaveError> + use<>, String> {
        if self.saving.as_ref().is_some_and(|it| !it.is_finished()) {
            return Err("another save is being written".into());
        }
        let path = self.shelf.path_for_named(name)?;
        let snapshot = source.sim_to_save().ok_or("only the host can save")?.snapshot();
        Ok(|| snapshot.into_save()?.write(path))
    }

    fn take_wish(&mut self, wish: Wish) -> Result<(), String> {
        if let Wish::Join { address, .. } = &wish {
            (self.check_address)(address.trim()).map_err(|it| format!("{address:?}: {it}"))?;
        }
        self.wish = Some(wish);
        Ok(())
    }

    fn picture(&mut self, source: &impl Source, look: &Look) -> Picture {
        let (status, notes) = (source.status(), self.notes.since(look.note));
        let picture = Picture { epoch: self.epoch, status, notes, ..Picture::default() };
        let Some(window) = source.window() else { return picture };
        self.lands.refresh(&window);
        let known = if look.epoch == self.epoch { look.revision } else { 0 };
        let (can_command, unanswered) = (picture.status.can_command, source.unanswered());
        let scribe = Scribe { window: &window, can_command, unanswered };
        Picture {
            revision: self.lands.revision(),
            lands: self.lands.since(known),
            armies: chart::armies(&window),
            date: window.now().map(|now| wording::date(now.date())),
            viewer: window.own_view().map(|view| view.faction().index()),
            gauges: scribe.gauges(),
            outline: scribe.outline(),
            event: scribe.event(),
            panel: look.focus.and_then(|focus| scribe.panel(focus)),
            hover: look.hover.and_then(|province| scribe.glance(province)),
            route: scribe.route(look),
            ..picture
        }
    }
}

/// Nothing, or the reason for a refusal.
fn verdict(result: Result<(), String>) -> Reply {
    Reply::json(&result.err().as_deref().map(wording::sentence))
}
