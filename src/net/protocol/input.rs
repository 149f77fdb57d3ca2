//! The messages of continuous input. They are unreliable, and name ticks by their low 11 bits.

use crate::commands::{CommandId, Packed, Pose};
use crate::ecs::{
    BitReader, BitWriter, Codec, DecodeError, Span, read_if_changed, write_if_changed,
};
use crate::num::Tick;
use crate::sim::Ruleset;

const STAMP_BITS: u32 = 11;
/// How many ticks from the present a stamp may be. This is well inside half of the range of its bits.
pub(crate) const STAMP_REACH: u32 = 256;
/// The largest input, in bytes. It is small so that all unacknowledged changes fit in one datagram.
pub(crate) const INPUT_BYTES: usize = 64;
/// The most entities that one client steers.
pub(crate) const MAX_INPUT_STREAMS: usize = 16;
const MAX_BYTES: usize = 1_000;

/// The type of an input, and the handle of its entity.
pub(crate) type Steered = (CommandId, u32);

fn write_stamp(tick: Tick, out: &mut BitWriter) {
    out.bits(u64::from(tick.0) % (1 << STAMP_BITS), STAMP_BITS);
}

/// The nearest tick to `now` that has these low bits.
fn read_stamp(input: &mut BitReader<'_>, now: Tick) -> Result<Tick, DecodeError> {
    let ahead = (input.bits(STAMP_BITS)? as u32).wrapping_sub(now.0) % (1 << STAMP_BITS);
    let behind = if ahead < 1 << (STAMP_BITS - 1) { 0 } else { 1 << STAMP_BITS };
    Ok(Tick(now.0.saturating_add(ahead).saturating_sub(behind)))
}

fn write_optional_stamp(tick: Option<Tick>, out: &mut BitWriter) {
    out.flag(tick.is_some());
    tick.into_iter().for_each(|tick| write_stamp(tick, out));
}

fn read_optional_stamp(input: &mut BitReader<'_>, now: Tick) -> Result<Option<Tick>, DecodeError> {
    input.flag()?.then(|| read_stamp(input, now)).transpose()
}

fn begin((id, handle): Steered, ruleset: &Ruleset) -> BitWriter {
    let mut out = BitWriter::default();
    ruleset.commands.write_id(id, &mut out);
    handle.write(Span::ANY, &mut out);
    out
}

fn read_steered(input: &mut BitReader<'_>, ruleset: &Ruleset) -> Result<Steered, DecodeError> {
    let info = Some(ruleset.commands.read_id(input)?).filter(|it| it.steering.is_some());
    Ok((info.ok_or(DecodeError::Invalid("type of input"))?.id, u32::read(Span::ANY, input)?))
}

/// What a client has predicted for a tick.
pub(crate) struct Report {
    pub tick: Tick,
    pub pose: Pose,
}

/// A client's message about one entity that it steers.
pub(crate) struct Input {
    pub steered: Steered,
    /// Every change that has not been acknowledged, oldest first, with the first tick that it is for.
    pub changes: Vec<(Tick, Packed)>,
    pub report: Option<Report>,
}

impl Input {
    /// Encodes the message. The report is a delta from `base`, a report that the server has acknowledged.
    pub fn write(&self, base: Option<&Report>, ruleset: &Ruleset) -> Vec<u8> {
        let mut out = begin(self.steered, ruleset);
        for (stamp, command) in &self.changes {
            write_optional_stamp(Some(*stamp), &mut out);
            ruleset.commands.write(command, &mut out);
        }
        write_optional_stamp(None, &mut out);
        write_optional_stamp(self.report.as_ref().map(|it| it.tick), &mut out);
        if let Some(report) = &self.report {
            write_optional_stamp(base.map(|it| it.tick), &mut out);
            write_if_changed(
                &report.pose,
                base.map_or(&Pose::default(), |it| &it.pose),
                Span::ANY,
                &mut out,
            );
        }
        out.into_bytes()
    }

    /// Decodes a message. If `find_base` lacks the pose that the report is a delta from, the report is left
    /// out.
    pub fn read(
        body: &[u8],
        (ruleset, now): (&Ruleset, Tick),
        find_base: impl FnOnce(Steered, Tick) -> Option<Pose>,
    ) -> Result<Self, DecodeError> {
        let body = Some(body)
            .filter(|it| it.len() <= MAX_BYTES)
            .ok_or(DecodeError::Invalid("size of input"))?;
        let mut input = BitReader::new(body, &ruleset.schema);
        let mut message =
            Self { steered: read_steered(&mut input, ruleset)?, changes: Vec::new(), report: None };
        while let Some(stamp) = read_optional_stamp(&mut input, now)? {
            let command =
                Some(ruleset.commands.read(&mut input)?).filter(|it| it.id == message.steered.0);
            message.changes.push((stamp, command.ok_or(DecodeError::Invalid("type of input"))?));
        }
        if let Some(tick) = read_optional_stamp(&mut input, now)? {
            let base = read_optional_stamp(&mut input, now)?;
            let Some(mut pose) =
                base.map_or(Some(Pose::default()), |it| find_base(message.steered, it))
            else {
                return Ok(message);
            };
            read_if_changed(&mut pose, Span::ANY, &mut input)?;
            message.report = Some(Report { tick, pose });
        }
        input.finish().map(|()| message)
    }
}

/// The ticks of the latest change and report that the server has received. In a correction, `report` is the
/// tick of the report that was wrong.
#[derive(Clone, Copy)]
pub(crate) struct Acknowledgement {
    pub steered: Steered,
    pub change: Option<Tick>,
    pub report: Option<Tick>,
}

impl Acknowledgement {
    pub fn write(&self, ruleset: &Ruleset) -> Vec<u8> {
        let mut out = begin(self.steered, ruleset);
        [self.change, self.report].into_iter().for_each(|it| write_optional_stamp(it, &mut out));
        out.into_bytes()
    }

    pub fn read(body: &[u8], (ruleset, now): (&Ruleset, Tick)) -> Result<Self, DecodeError> {
        let mut input = BitReader::new(body, &ruleset.schema);
        let steered = read_steered(&mut input, ruleset)?;
        let (change, report) =
            (read_optional_stamp(&mut input, now)?, read_optional_stamp(&mut input, now)?);
        input.finish().map(|()| Self { steered, change, report })
    }
}
