//! The commands of a game, with their types erased.

use std::any::TypeId;

use smallvec::SmallVec;

use super::{Command, CommandId, Issuer, MatchRefusal, Prediction, Refusal, SteeringInfo};
use crate::ecs::Pooled;
use crate::ecs::{
    BitReader, BitWriter, BuildError, Codec, DecodeError, Schema, SharedSort, Span, VisitKind,
    width_of,
};
use crate::systems::World;
use crate::visibility::View;

/// Why a command could not be queued. A queued command that fails its check gives a [`Refusal`] instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SubmitError {
    /// The command's type was never given to the builder.
    #[error("the command `{0}` is not registered")]
    Unregistered(&'static str),
    /// The issuer, or a faction or public id in the command, is not in the game.
    #[error("the command names a faction or scenario entity that does not exist")]
    Malformed,
    /// The command is too large to send.
    #[error("a command may take {} bytes, and a continuous input 64", Packed::BYTE_LIMIT)]
    TooLarge,
    /// The client has not joined, or has left.
    #[error("the client is not in a match")]
    NotPlaying,
    /// The client already steers as many entities as it may.
    #[error("a client can steer 16 entities; let go of one first")]
    TooManySteered,
    /// The entity to be steered has a [provisional](crate::Handle::is_provisional) handle.
    #[error("an entity cannot be steered until the server has named it")]
    Provisional,
}

/// An encoded command. Its bits are known to decode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Packed {
    pub id: CommandId,
    bit_count: u32,
    bytes: SmallVec<[u8; 16]>,
}

impl Packed {
    pub const BYTE_LIMIT: usize = 16 * 1024;

    fn of<C: Command>(command: &C) -> Self {
        Self::written(C::ID, &|out| command.write(Span::ANY, out))
    }

    #[inline(never)]
    fn written(id: CommandId, write: &dyn Fn(&mut BitWriter)) -> Self {
        let (out, bytes) = &mut *Pooled::<(BitWriter, Vec<u8>)>::default();
        out.rewind(0);
        write(out);
        let bit_count = out.position() as u32;
        bytes.clear();
        out.drain_into(bytes);
        Self { id, bit_count, bytes: SmallVec::from_slice(bytes) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(never)]
    pub fn unpack<C: Command>(&self, schema: &Schema) -> Option<C> {
        let mut input = BitReader::new(&self.bytes, schema);
        (self.id == C::ID).then(|| C::read(Span::ANY, &mut input).ok())?
    }
}

pub(crate) struct CommandInfo {
    pub name: &'static str,
    pub id: CommandId,
    pub layouts: (u64, u64),
    pub read: fn(&mut BitReader<'_>) -> Result<Packed, DecodeError>,
    read_refusal: fn(&mut BitReader<'_>) -> Result<Refusal, DecodeError>,
    visit_handle_kinds: fn(&mut VisitKind<'_>),
    pub check: fn(&Packed, &View<'_>) -> Result<(), Refusal>,
    pub execute: fn(&Packed, &mut World, &Issuer<'_>) -> Result<(), Refusal>,
    pub predict: fn(&Packed, &mut Prediction<'_>),
    /// Set if the command is a [`Steer`](super::Steer).
    pub steering: Option<SteeringInfo>,
}

impl CommandInfo {
    pub fn of<C: Command>() -> Self {
        Self {
            name: C::NAME,
            id: C::ID,
            layouts: (C::SHAPE.layout, C::Refusal::SHAPE.layout),
            read: |input| Ok(Packed::of(&C::read(Span::ANY, input)?)),
            read_refusal: |input| C::Refusal::read(Span::ANY, input).map(Refusal::of::<C>),
            visit_handle_kinds: C::visit_handle_kinds,
            check: |packed, view| {
                let command: C = packed.unpack(view.schema).expect("it decoded when it was packed");
                check(&command, view)
            },
            execute: |packed, world, issuer| {
                let command: C =
                    packed.unpack(&world.schema).expect("it decoded when it was packed");
                let view = View::on_server(world, issuer.knowledge, issuer.faction);
                check(&command, &view)?;
                command.apply(world, issuer);
                Ok(())
            },
            predict: |packed, prediction| {
                let command = packed.unpack::<C>(&prediction.copy.schema);
                if let Some(command) = command.filter(|it| check(it, &prediction.view()).is_ok()) {
                    command.predict(prediction);
                }
            },
            steering: None,
        }
    }

    /// Refuses a command that holds a handle of an unregistered kind. Any player could send that command,
    /// and looking its handle up would panic.
    fn check_kinds(&self, schema: &Schema) -> Result<(), BuildError> {
        let mut missing = None;
        (self.visit_handle_kinds)(&mut |kind, name| {
            missing = missing.or(schema.kind_index(kind).is_none().then_some(name));
        });
        missing.map_or(Ok(()), |name| Err(BuildError::unregistered(self.name, "kind", name)))
    }
}

/// One compiled copy of a command's check.
#[inline(never)]
fn check<C: Command>(command: &C, view: &View<'_>) -> Result<(), Refusal> {
    command.check(view).map_err(Refusal::of::<C>)
}

/// Every command, in order of id. On the wire a command is named by its place in this list.
pub(crate) struct CommandSet(Vec<CommandInfo>);

impl CommandSet {
    pub fn new(schema: &Schema, mut commands: Vec<CommandInfo>) -> Result<Self, BuildError> {
        BuildError::unless_unique("command", commands.iter().map(|info| info.name))?;
        commands.iter().try_for_each(|info| info.check_kinds(schema))?;
        commands.shared_sort_by_key(|info| info.id);
        if let Some([a, b]) = commands.array_windows().find(|[a, b]| a.id == b.id) {
            let problem = format!("`{}` and `{}` have the same id; rename one", a.name, b.name);
            return Err(BuildError::Invalid(problem));
        }
        Ok(Self(commands))
    }

    fn position(&self, id: CommandId) -> Option<usize> {
        self.0.binary_search_by_key(&id, |info| info.id).ok()
    }

    pub fn all(&self) -> &[CommandInfo] {
        &self.0
    }

    pub fn info(&self, id: CommandId) -> Option<&CommandInfo> {
        Some(&self.0[self.position(id)?])
    }

    pub fn pack<C: Command>(&self, command: &C, schema: &Schema) -> Result<Packed, SubmitError> {
        self.position(C::ID).ok_or(SubmitError::Unregistered(C::NAME))?;
        self.validate(Packed::of(command), schema)
    }

    /// Checks that a command can be read by this game.
    pub fn validate(&self, packed: Packed, schema: &Schema) -> Result<Packed, SubmitError> {
        if packed.bytes.len() > Packed::BYTE_LIMIT {
            return Err(SubmitError::TooLarge);
        }
        let read = self.info(packed.id).ok_or(SubmitError::Malformed)?.read;
        read(&mut BitReader::new(&packed.bytes, schema)).map_err(|_| SubmitError::Malformed)
    }

    /// Returns the command with each of its handles passed through `rename`.
    pub fn renamed(
        &self,
        packed: &Packed,
        schema: &Schema,
        rename: &dyn Fn(TypeId, u32) -> u32,
    ) -> Option<Packed> {
        let mut input = BitReader::new(&packed.bytes, schema);
        input.rename = Some(rename);
        (self.info(packed.id)?.read)(&mut input).ok()
    }

    pub fn write_id(&self, id: CommandId, out: &mut BitWriter) {
        let position = self.position(id).expect("only registered commands are packed");
        out.bits(position as u64, width_of(self.0.len()));
    }

    pub fn read_id(&self, input: &mut BitReader<'_>) -> Result<&CommandInfo, DecodeError> {
        let position = input.bits(width_of(self.0.len()))? as usize;
        self.0.get(position).ok_or(DecodeError::Invalid("command type"))
    }

    pub fn write(&self, packed: &Packed, out: &mut BitWriter) {
        self.write_id(packed.id, out);
        for (&byte, written) in packed.bytes.iter().zip((0..).step_by(8)) {
            out.bits(byte.into(), (packed.bit_count - written).min(8));
        }
    }

    pub fn read(&self, input: &mut BitReader<'_>) -> Result<Packed, DecodeError> {
        let packed = (self.read_id(input)?.read)(input)?;
        let fits = packed.bytes.len() <= Packed::BYTE_LIMIT;
        fits.then_some(packed).ok_or(DecodeError::Invalid("command size"))
    }

    pub fn write_refusal(&self, refusal: &Refusal, out: &mut BitWriter) {
        self.write_id(refusal.command, out);
        out.flag(refusal.reason::<MatchRefusal>().is_some());
        refusal.reason.pack(out);
    }

    pub fn read_refusal(&self, input: &mut BitReader<'_>) -> Result<Refusal, DecodeError> {
        let info = self.read_id(input)?;
        match input.flag()? {
            true => Ok(Refusal::by_match(info.id, MatchRefusal::read(Span::ANY, input)?)),
            false => (info.read_refusal)(input),
        }
    }

    /// Writes all that two builds must agree on to read each other's commands.
    pub fn describe(&self, out: &mut BitWriter) {
        for info in &self.0 {
            out.bytes(info.name.as_bytes());
            info.layouts.write(Span::ANY, out);
        }
    }
}
