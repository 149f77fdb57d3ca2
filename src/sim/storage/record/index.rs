//! Finding a record's parts, and which of their steps make up the match.
//!
//! The file only grows. A rollback or the loading of an earlier save leaves steps in it that no longer happened. The
//! image passes through them all in the order of the file, and the timeline lists those that count.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, Seek};

use super::super::frames::{Ending, FileKind, FramePlace, FrameReader};
use super::super::loading::MAX_COUNTER;
use super::parts::{Head, MOST_STEPS, Segment, SegmentId, StepsHead};
use crate::ecs::SaveProblem;
use crate::num::Tick;

/// The most that a head may unpack to, as a multiple of its size in the file. All heads are kept in memory.
pub(super) const HEAD_RATIO: usize = 64;

/// A keyframe, or some steps.
pub(super) struct Part {
    pub body: FramePlace,
    pub outline: FramePlace,
    /// The index of the keyframe that it builds on, or of itself.
    pub keyframe: usize,
    /// For a keyframe, it has no step.
    pub head: StepsHead,
}

/// All that a record's file has.
pub(super) struct Contents {
    pub parts: Vec<Part>,
    /// Each with the index of its first part.
    pub segments: Vec<(usize, Segment)>,
    /// The end of the last whole part.
    pub end: FramePlace,
    pub is_complete: bool,
}

fn disordered() -> SaveProblem {
    SaveProblem::unusable("its parts", "they are not in order")
}

impl Contents {
    /// Checks every frame, with one in memory at a time, and unpacks only the heads.
    pub fn scan(mut file: &File) -> Result<Self, SaveProblem> {
        file.rewind()?;
        let mut frames = FrameReader::new(BufReader::new(file), FileKind::Record)?;
        if frames.format == 1 {
            return Err(SaveProblem::NeedsUpgrade);
        }
        let (parts, segments, end) = (Vec::new(), Vec::new(), frames.place());
        let (mut contents, mut pending, mut outline) =
            (Self { parts, segments, end, is_complete: false }, None, None);
        let ending = frames.read_appended(|frame, after| {
            let Some((head, body)) = pending.take() else {
                pending = Some((frame.value_within::<Head>(HEAD_RATIO)?, after));
                return Ok(());
            };
            contents.end = after;
            match head {
                Head::Outline => outline = Some(body),
                head => contents.add(head, body, outline.ok_or_else(disordered)?)?,
            }
            Ok(())
        })?;
        contents.is_complete = ending == Ending::Whole;
        match ending {
            Ending::Whole if pending.is_some() || contents.parts.is_empty() => Err(disordered()),
            _ if contents.parts.is_empty() => {
                Err(SaveProblem::Truncated { length: frames.place().offset })
            }
            _ => Ok(contents),
        }
    }

    fn add(
        &mut self,
        head: Head,
        body: FramePlace,
        outline: FramePlace,
    ) -> Result<(), SaveProblem> {
        let (keyframe, head) = match (head, self.parts.last()) {
            (Head::Keyframe(Some(segment)), _) => {
                let (steps, tick) = (segment.header.steps, segment.header.tick);
                self.segments.push((self.parts.len(), *segment));
                (self.parts.len(), StepsHead { steps, tick, ..StepsHead::default() })
            }
            (Head::Keyframe(None), Some(_)) => (self.parts.len(), StepsHead::default()),
            (Head::Steps(head), Some(last)) => (last.keyframe, head),
            _ => return Err(disordered()),
        };
        let is_in_range = head.steps <= MAX_COUNTER && head.tick.0 < u32::MAX - MOST_STEPS as u32;
        if !is_in_range || head.are_ticks.len() > MOST_STEPS {
            return Err(SaveProblem::unusable("its steps", "there are impossibly many"));
        }
        self.parts.push(Part { body, outline, keyframe, head });
        Ok(())
    }

    pub fn has_segment(&self, id: SegmentId) -> bool {
        self.segments.iter().any(|it| it.1.id == id)
    }
}

/// The first steps of a part, or the keyframe that starts a segment.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub segment: usize,
    pub part: usize,
    pub length: usize,
}

/// The match after some of the steps of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub run: usize,
    pub steps: usize,
}

/// The steps that led to the end of the last segment.
pub(super) struct Timeline {
    pub contents: Contents,
    pub runs: Vec<Run>,
    /// By segment and steps, the state hash.
    pub hashes: BTreeMap<(usize, u64), [u8; 32]>,
}

impl Timeline {
    pub fn of(contents: Contents) -> Result<Self, SaveProblem> {
        let ids: HashMap<_, _> =
            contents.segments.iter().enumerate().map(|(index, it)| (it.1.id, index)).collect();
        let mut line = vec![(contents.segments.len() - 1, u64::MAX, u64::MAX)];
        while let Some(&(child, ..)) = line.last()
            && let Some(mark) = &contents.segments[child].1.parent
        {
            let parent = ids.get(&mark.segment).filter(|&&it| it < child).ok_or_else(disordered)?;
            line.push((*parent, mark.steps, mark.rollbacks));
        }
        let mut timeline = Self { contents, runs: Vec::new(), hashes: BTreeMap::new() };
        line.into_iter().rev().for_each(|(segment, steps, rollbacks)| {
            timeline.add_segment(segment, steps, rollbacks)
        });
        let is_in_order = |run| {
            timeline.tick(timeline.end_of_run(run - 1)) <= timeline.tick(Position { run, steps: 0 })
        };
        (1..timeline.runs.len()).all(is_in_order).then_some(timeline).ok_or_else(disordered)
    }

    /// Adds a segment's first steps, as they were after so many rollbacks.
    fn add_segment(&mut self, segment: usize, steps: u64, rollbacks: u64) {
        let (first, segments) = (self.contents.segments[segment].0, &self.contents.segments);
        let end = segments.get(segment + 1).map_or(self.contents.parts.len(), |it| it.0);
        self.runs.push(Run { segment, part: first, length: 0 });
        for part in first + 1..end {
            let Part { keyframe, head, .. } = &self.contents.parts[part];
            if *keyframe == part || head.rollbacks > rollbacks {
                continue;
            }
            let (start, length, hash) = (head.steps, head.are_ticks.len(), head.hash);
            self.cut(start);
            self.runs.extend((length > 0).then_some(Run { segment, part, length }));
            self.hashes.extend(hash.map(|(steps, hash)| ((segment, steps), hash)));
        }
        self.cut(steps);
    }

    /// Drops the last segment's steps beyond a number.
    fn cut(&mut self, steps: u64) {
        let start = |run: &Run| self.contents.parts[run.part].head.steps;
        while self.runs.pop_if(|it| it.length > 0 && start(it) >= steps).is_some() {}
        let last = self.runs.last_mut().expect("a segment's keyframe stays");
        last.length = (last.length as u64).min(steps.saturating_sub(start(last))) as usize;
        self.hashes.split_off(&(last.segment, steps.saturating_add(1)));
    }

    pub fn part(&self, at: Position) -> &Part {
        &self.contents.parts[self.runs[at.run].part]
    }

    pub fn segment(&self, at: Position) -> &Segment {
        &self.contents.segments[self.runs[at.run].segment].1
    }

    pub fn steps(&self, at: Position) -> u64 {
        self.part(at).head.steps + at.steps as u64
    }

    pub fn tick(&self, at: Position) -> Tick {
        let head = &self.part(at).head;
        head.tick + head.are_ticks[..at.steps].iter().filter(|&&it| it).count() as u32
    }

    fn end_of_run(&self, run: usize) -> Position {
        Position { run, steps: self.runs[run].length }
    }

    pub fn end(&self) -> Position {
        self.end_of_run(self.runs.len() - 1)
    }

    /// The last position on a tick, or on the nearest before it. A tick before the first counts as the first.
    pub fn end_of(&self, tick: Tick) -> Position {
        let tick = tick.max(self.tick(Position::default()));
        let is_reached = |run: &Run| {
            let head = &self.contents.parts[run.part].head;
            head.tick + u32::from(run.length > 0 && head.are_ticks[0]) <= tick
        };
        let run = self.runs.partition_point(is_reached).max(1) - 1;
        let (head, mut left) = (&self.part(Position { run, steps: 0 }).head, tick.0);
        left = left.saturating_sub(head.tick.0);
        let is_within =
            |is_tick: &&bool| left.checked_sub(u32::from(**is_tick)).map(|it| left = it).is_some();
        Position {
            run,
            steps: head.are_ticks[..self.runs[run].length].iter().take_while(is_within).count(),
        }
    }

    /// The position after one more step, or at the start of the next segment.
    pub fn after(&self, at: Position) -> Option<Position> {
        if at.steps < self.runs[at.run].length {
            return Some(Position { steps: at.steps + 1, ..at });
        }
        Some(Position { run: at.run + 1, steps: self.runs.get(at.run + 1)?.length.min(1) })
    }
}
