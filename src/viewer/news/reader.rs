//! The news without a page, for tests.

use super::NewsWatch;
use crate::viewer::perspective::{Perspective, Viewpoint};
use crate::{Faction, Sim};

/// Finds a nation's news as the viewer does.
#[derive(Default)]
pub struct NewsReader(NewsWatch);

impl NewsReader {
    /// The text of each item since the last call, and whether it has a place on the map.
    pub fn read(&mut self, sim: &Sim, nation: Faction) -> Vec<(String, bool)> {
        let viewpoint = Viewpoint::Faction(sim.view(nation));
        let news = self.0.update(&Perspective { ruleset: sim.ruleset(), viewpoint });
        news.into_iter().map(|it| (it.text, it.focus.is_some())).collect()
    }

    /// How many things wait for the player's answer.
    pub fn questions(&self) -> usize {
        self.0.questions().count()
    }
}
