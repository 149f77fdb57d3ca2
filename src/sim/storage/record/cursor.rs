//! Reading the image at any position of a record, from the nearest keyframe or from the last position.

use std::fs::File;

use serde::de::DeserializeOwned;

use super::super::frames::{Frame, FramePlace};
use super::super::save::State;
use super::image::{Changes, Image};
use super::index::{Position, Timeline};
use super::parts::StepsBody;
use crate::commands::StoredOrder;
use crate::ecs::{SaveProblem, Section};
use crate::systems::StoredTimers;
use crate::visibility::StoredKnowledge;

pub(super) struct Cursor {
    file: File,
    pub timeline: Timeline,
    pub image: Image,
    /// The part that the image is in and how many of its steps have been read, unless reading has failed.
    read: Option<(usize, usize)>,
    body: StepsBody,
}

impl Cursor {
    pub fn new(file: File, timeline: Timeline) -> Self {
        Self { file, timeline, image: Image::default(), read: None, body: StepsBody::default() }
    }

    pub fn body_at<T: DeserializeOwned>(&self, place: FramePlace) -> Result<T, SaveProblem> {
        Frame::of_record_at(&self.file, place)?.value()
    }

    /// Brings the image to a position.
    pub fn move_to(&mut self, at: Position) -> Result<(), SaveProblem> {
        let (wanted, keyframe) =
            ((self.timeline.runs[at.run].part, at.steps), self.timeline.part(at).keyframe);
        let (mut part, mut steps) =
            match self.read.take().filter(|it| ((keyframe, 0)..=wanted).contains(it)) {
                Some(read) => read,
                None => {
                    let mut changes: Changes =
                        self.body_at(self.timeline.contents.parts[keyframe].body)?;
                    self.image = Image::compared();
                    self.image.begin_reading(&mut changes)?;
                    self.image.read_step(&mut changes)?;
                    (keyframe, 0)
                }
            };
        while (part, steps) < wanted {
            if steps < self.timeline.contents.parts[part].head.are_ticks.len() {
                self.image.read_step(&mut self.body.changes)?;
                steps += 1;
            } else {
                (part, steps) = (part + 1, 0);
                let frame =
                    Frame::of_record_at(&self.file, self.timeline.contents.parts[part].body)?;
                self.image.work = self.image.work.saturating_add(frame.cost());
                self.image.check_work()?;
                self.body = frame.value()?;
                self.image.begin_reading(&mut self.body.changes)?;
            }
        }
        self.read = Some(wanted);
        Ok(())
    }

    /// The orders of the step that leads to a position.
    pub fn orders_to(&self, at: Position) -> Result<Vec<StoredOrder>, SaveProblem> {
        let of_step = |body: &StepsBody| body.orders.get(at.steps - 1).cloned().unwrap_or_default();
        Ok(match self.read {
            Some((part, _)) if part == self.timeline.runs[at.run].part => of_step(&self.body),
            _ => of_step(&self.body_at(self.timeline.part(at).body)?),
        })
    }

    /// The match at a position as a save would hold it, with its levels.
    pub fn state_at(&mut self, at: Position) -> Result<State, SaveProblem> {
        self.move_to(at)?;
        let (mut state, tables) =
            (self.body_at::<State>(self.timeline.part(at).outline)?, self.image.tables());
        let kinds = state.world.kind_count();
        state.world.put_rows(&tables, self.timeline.tick(at))?;
        state.knowledge = StoredKnowledge::from_rows(&tables, kinds)?;
        state.timers = tables.of(Section::Timers, 0).iter().map(StoredTimers::from_rows).collect();
        state.executed = tables.read(Section::Executed, 0)?.into_iter().map(|it| it.1).collect();
        state.waiting = tables.single(Section::Waiting)?;
        // Receipts are not followed from step to step, since no client outlives its match's record.
        if at.steps > 0 {
            state.receipts = Default::default();
        }
        let levels = (0..kinds).map(|kind| tables.read(Section::Levels, kind));
        state.levels = Some(levels.collect::<Result<_, _>>()?);
        Ok(state)
    }
}
