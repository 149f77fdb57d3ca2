//! Turning captured steps into the parts of a file.

use std::io::Write;

use serde::Serialize;

use super::super::frames::{Frame, FrameWriter};
use super::super::save::State;
use super::capture::{CapturedStep, StateRows};
use super::image::{Changes, Image, MOST_WORK};
use super::parts::{Head, MOST_STEPS, Segment, StepsBody, StepsHead};
use crate::ecs::SaveProblem;
use crate::num::Tick;
use crate::sim::directives::edit_in_directive;

/// A part ends once its changes and orders have this many bytes.
const PART_BYTES: usize = 32 << 20;
/// A keyframe is due when the changes since the last have as many writes as the image has rows, which bounds a seek
/// by the size of the world. A small world waits for this many.
const FEWEST_WRITES: usize = 20_000;
/// What a step and a part cost a reader, in writes.
const WRITES_A_STEP: usize = 4;
const WRITES_A_PART: usize = 200;
const ZSTD_LEVEL: i32 = 3;

pub(super) struct PartWriter<W> {
    pub frames: FrameWriter<W>,
    image: Image,
    /// The last outline that was written.
    outline: Vec<u8>,
    head: StepsHead,
    body: StepsBody,
    /// Whether `head` says something though it has no step.
    has_news: bool,
}

impl<W: Write> PartWriter<W> {
    /// Starts a segment with the whole state.
    pub fn start(
        frames: FrameWriter<W>,
        segment: Segment,
        whole: &StateRows,
        rollbacks: u64,
    ) -> Result<Self, SaveProblem> {
        let (steps, tick) = (segment.header.steps, segment.header.tick);
        let head = StepsHead { steps, tick, rollbacks, ..StepsHead::default() };
        let (image, outline, body) = Default::default();
        let mut writer = Self { frames, image, outline, head, body, has_news: false };
        whole.outline.iter().try_for_each(|it| writer.write_outline(it))?;
        writer.image.write_step(&whole.rows, true, &mut Changes::default())?;
        writer.write_keyframe(Some(segment.into()))?;
        Ok(writer)
    }

    /// Goes on with the same file through another writer.
    pub fn continue_in<V>(
        self,
        convert: impl FnOnce(W) -> std::io::Result<V>,
    ) -> std::io::Result<PartWriter<V>> {
        let Self { frames, image, outline, head, body, has_news } = self;
        Ok(PartWriter {
            frames: frames.continue_in(convert)?,
            image,
            outline,
            head,
            body,
            has_news,
        })
    }

    fn write_part(&mut self, head: &Head, body: &impl Serialize) -> Result<(), SaveProblem> {
        let frames = [Frame::compact(head, 1)?, Frame::compact(body, ZSTD_LEVEL)?];
        self.image.writes += WRITES_A_PART;
        frames.iter().try_for_each(|it| self.frames.write(it))
    }

    fn write_outline(&mut self, outline: &State) -> Result<(), SaveProblem> {
        let bytes = rmp_serde::to_vec_named(outline)
            .map_err(|it| SaveProblem::unusable("the match", it))?;
        if bytes != self.outline {
            self.flush()?;
            self.write_part(&Head::Outline, outline)?;
            self.outline = bytes;
        }
        Ok(())
    }

    fn write_keyframe(&mut self, segment: Option<Box<Segment>>) -> Result<(), SaveProblem> {
        let keyframe = self.image.restart()?;
        self.write_part(&Head::Keyframe(segment), &keyframe)
    }

    pub fn add(&mut self, step: &CapturedStep) -> Result<(), SaveProblem> {
        let state = step.state.as_ref().map_err(|it| SaveProblem::unusable("the match", it))?;
        state.outline.iter().try_for_each(|it| self.write_outline(it))?;
        if self.head.steps + self.head.are_ticks.len() as u64 != step.steps - 1 {
            self.flush()?;
        }
        if self.head.are_ticks.is_empty() {
            (self.head.steps, self.head.tick) =
                (step.steps - 1, Tick(step.tick.0 - u32::from(step.is_tick)));
        }
        let Self { image, head, body, .. } = self;
        image.write_step(&state.rows, state.outline.is_some(), &mut body.changes)?;
        image.writes += WRITES_A_STEP;
        head.are_ticks.push(step.is_tick);
        head.has_edits |=
            step.orders.iter().any(|it| it.directive().and_then(edit_in_directive).is_some());
        body.orders.push(step.orders.clone());
        let order_bytes: usize = step.orders.iter().map(|it| it.size()).sum();
        body.order_bytes += order_bytes;
        image.work += order_bytes;

        let is_keyframe_due =
            image.writes >= FEWEST_WRITES.max(image.row_count) || image.work >= MOST_WORK / 8;
        let size = body.changes.size() + body.order_bytes;
        if is_keyframe_due || head.are_ticks.len() == MOST_STEPS || size >= PART_BYTES {
            self.flush()?;
        }
        if is_keyframe_due { self.write_keyframe(None) } else { Ok(()) }
    }

    /// Notes that the match has gone back to so many steps.
    pub fn undo(&mut self, steps: u64, rollbacks: u64) -> Result<(), SaveProblem> {
        self.flush()?;
        (self.head.steps, self.head.rollbacks, self.has_news) = (steps, rollbacks, true);
        Ok(())
    }

    /// Writes the steps so far as a part.
    pub fn flush(&mut self) -> Result<(), SaveProblem> {
        if self.head.are_ticks.is_empty() && !std::mem::take(&mut self.has_news) {
            return Ok(());
        }
        let StepsHead { steps, rollbacks, ref are_ticks, .. } = self.head;
        let next =
            StepsHead { steps: steps + are_ticks.len() as u64, rollbacks, ..StepsHead::default() };
        let (head, body) =
            (std::mem::replace(&mut self.head, next), std::mem::take(&mut self.body));
        self.has_news = false;
        self.write_part(&Head::Steps(head), &body)
    }

    /// Ends the file, with the state hash after so many steps.
    pub fn finish(mut self, hash: Option<(u64, [u8; 32])>) -> Result<W, SaveProblem> {
        self.has_news |= hash.is_some();
        self.head.hash = hash;
        self.flush()?;
        self.frames.finish()
    }
}
