//! The disclosures that a game declares. Only the leak check reads them.

use super::{Sim, SimBuilder};

/// The parts of a builder that the leak check needs and that a built match does not keep.
#[derive(Default)]
pub(crate) struct Disclosures {
    /// Each text that was given to [`SimBuilder::discloses`].
    pub texts: Vec<String>,
    /// The path of each sight system, in the order in which they were added.
    pub sight_names: Vec<&'static str>,
}

/// Disclosures.
impl SimBuilder {
    /// Declares that a rule is meant to tell players something about hidden fields, so that the
    /// [audit](crate::testing::audit) lets it pass. It changes nothing in a match.
    ///
    /// Each line of `lines` is `HIDDEN FIELDS -> CARRIER -> SHOWN FIELDS`, with commas between the
    /// fields and no wildcards. A line that starts with `#` is a comment. An audit that fails prints
    /// the lines that are missing, and it refuses one that names something the game does not have.
    /// `docs/fog.md` lists the forms of fields and carriers.
    ///
    /// ```
    /// use fogline::testing::audit;
    /// use fogline::{Component, Global, Rate, ResMut, Sim};
    ///
    /// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// #[component(Global)]
    /// #[know(public)]
    /// struct Volcano {
    ///     #[know(never)]
    ///     pressure: u32,
    ///     smoke: u32,
    /// }
    ///
    /// fn smoulder(mut volcano: ResMut<Volcano>) {
    ///     volcano.smoke = volcano.pressure % 4;
    /// }
    ///
    /// let game = || {
    ///     let volcano = Volcano { pressure: 9, smoke: 0 };
    ///     Sim::builder().factions(["Ur"]).resource(volcano).system(Rate::Daily, smoulder)
    /// };
    /// let line = "volcano.pressure -> system smoulder -> volcano.smoke";
    /// assert!(audit("Ur", 5, game).unwrap_err().to_string().contains(line));
    /// audit("Ur", 5, || game().discloses(line))?;
    /// # Ok::<(), fogline::testing::AuditError>(())
    /// ```
    pub fn discloses(mut self, lines: &str) -> Self {
        self.parts.disclosures.texts.push(lines.into());
        self
    }

    pub(crate) fn take_disclosures(&mut self) -> Disclosures {
        std::mem::take(&mut self.parts.disclosures)
    }
}

impl Sim {
    /// The name of each system and handler, in the order in which they were added.
    pub(crate) fn system_names(&self) -> Vec<&str> {
        self.schedule.names()
    }
}
