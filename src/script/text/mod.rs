//! What players read: a mod's texts, and sentences about its conditions and effects. All of it is made through a
//! [`Reader`], so on a view it cannot show what the faction does not know.

mod conditions;
mod defined;
mod effects;
mod filling;
mod localisation;
mod wording;

use std::fmt;

pub(super) use localisation::Localisation;

use super::compile::Compiler;
use super::evaluate::Frame;
use super::problems::Problems;
use super::state::Context;
use super::{Names, Reader, Truth, limits};

/// One line of a tooltip, with those that belong under it. It prints as an indented list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sentence {
    /// Such as "Be at war (you are not)" or "Lose 287 from the treasury".
    pub text: String,
    /// Whether a requirement is met. `None` for an effect, and for a requirement that is about no particular entity.
    pub truth: Option<Truth>,
    /// The lines under it.
    pub parts: Vec<Sentence>,
}

impl Sentence {
    fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), truth: None, parts: Vec::new() }
    }

    /// A heading over `parts`, or nothing if there are none.
    fn heading(text: impl fmt::Display, truth: Option<Truth>, parts: Vec<Self>) -> Vec<Self> {
        Vec::from_iter((!parts.is_empty()).then(|| Self { text: format!("{text}:"), truth, parts }))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        writeln!(f, "{:indent$}{}", "", crate::ecs::Escaped(&self.text), indent = 2 * depth)?;
        self.parts.iter().try_for_each(|part| part.write(f, depth + 1))
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

/// The scopes at some place in a script. `None` within an iterator whose member is not known.
type Place = Option<Frame>;

/// Writes the texts of one script, for one reader.
pub(super) struct Writer<'r, 'a> {
    reader: &'r Reader<'a>,
    /// Effects add the targets that they would save.
    context: Context,
    /// The instructions that a tooltip may still read.
    steps: u32,
}

impl<'r, 'a> Writer<'r, 'a> {
    pub fn new(reader: &'r Reader<'a>, context: Context) -> Self {
        Self { reader, context, steps: limits::TOOLTIP_STEPS }
    }

    fn top(&self) -> Place {
        Some(Frame::of(self.context.root))
    }

    /// Takes a step, and returns the line that ends the tooltip if that was its last.
    fn spend(&mut self) -> Result<(), Vec<Sentence>> {
        let left = self.steps;
        self.steps = left.saturating_sub(1);
        if left > 1 {
            Ok(())
        } else {
            Err(Vec::from_iter((left == 1).then(|| Sentence::new("…"))))
        }
    }
}

impl Reader<'_> {
    /// Compiles code that only texts use, or returns `None` if it has a fault. A name that no rule uses gets a number
    /// that no state can hold.
    fn compile_for_text<T>(&self, work: impl FnOnce(&mut Compiler<'_>) -> T) -> Option<T> {
        let (mut names, mut problems) = (self.content::<Names>().clone(), Problems::default());
        let mut compiler =
            Compiler::new((&self.scripts.lexicon, self.schema), &mut names, &mut problems);
        let compiled = work(&mut compiler);
        compiler.take_faults().is_empty().then_some(compiled)
    }
}
