//! The parts of a panel: sections, lines and buttons.

use serde::Serialize;

use crate::viewer::orders::Order;
use crate::viewer::protocol::Focus;
use crate::viewer::text::signed;
use crate::{Decimal, Faction};

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(in crate::viewer) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    /// For a value that is unknown or out of date.
    Faint,
}

impl Tone {
    /// The tone of a number of which more is better.
    pub fn of(value: Decimal) -> Self {
        match value.cmp(&Decimal::ZERO) {
            std::cmp::Ordering::Less => Self::Bad,
            std::cmp::Ordering::Equal => Self::Plain,
            std::cmp::Ordering::Greater => Self::Good,
        }
    }
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(in crate::viewer) struct Panel {
    pub title: String,
    pub text: String,
    /// The nation whose colour the panel has.
    pub flag: Option<usize>,
    /// The province that the panel's rename button applies to.
    pub renames: Option<usize>,
    sections: Vec<Section>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Section {
    title: &'static str,
    lines: Vec<Line>,
}

impl Panel {
    pub fn new(title: impl Into<String>, text: impl Into<String>, flag: Option<Faction>) -> Self {
        let flag = flag.map(Faction::index);
        Self { title: title.into(), text: text.into(), flag, ..Self::default() }
    }

    /// Adds a section, unless it has no lines.
    pub fn section(mut self, title: &'static str, lines: impl IntoIterator<Item = Line>) -> Self {
        let lines = Vec::from_iter(lines);
        self.sections.extend((!lines.is_empty()).then_some(Section { title, lines }));
        self
    }
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(in crate::viewer) struct Line {
    label: String,
    value: String,
    tone: Tone,
    /// Small print beneath the line.
    note: Option<String>,
    flag: Option<usize>,
    /// What a click on the line opens.
    focus: Option<Focus>,
    /// The line's tooltip. For a line inside a tooltip, these are indented beneath it.
    tip: Vec<Line>,
    buttons: Vec<Button>,
}

impl Line {
    pub fn new(label: impl Into<String>, value: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into(), ..Self::default() }
    }

    /// A line that is only a sentence.
    pub fn of(text: impl Into<String>) -> Self {
        Self::new(text, "")
    }

    /// A signed amount, of which more is better.
    pub fn flow(label: impl Into<String>, amount: Decimal) -> Self {
        Self::new(label, signed(amount)).tone(Tone::of(amount))
    }

    pub fn of_buttons(buttons: impl IntoIterator<Item = Button>) -> Self {
        Self::default().buttons(buttons)
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn note(self, note: Option<String>) -> Self {
        Self { note, ..self }
    }

    pub fn flag(self, nation: Faction) -> Self {
        Self { flag: Some(nation.index()), ..self }
    }

    pub fn focus(self, focus: Focus) -> Self {
        Self { focus: Some(focus), ..self }
    }

    pub fn tip(mut self, lines: impl IntoIterator<Item = Self>) -> Self {
        self.tip.extend(lines);
        self
    }

    pub fn buttons(mut self, buttons: impl IntoIterator<Item = Button>) -> Self {
        self.buttons.extend(buttons);
        self
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(in crate::viewer) struct Button {
    pub label: String,
    pub price: Option<String>,
    pub order: Order,
    /// Why the order would be refused.
    pub refusal: Option<String>,
    /// A question to be confirmed first.
    pub warning: Option<String>,
    /// What the order would do.
    pub tip: Vec<Line>,
}

impl Button {
    pub fn warning(self, question: String) -> Self {
        Self { warning: Some(question), ..self }
    }
}
