//! Both ends of a repair: the exchange of digests down the hash tree, and the patch that ends it.

use super::patch::{read_entity, read_node, write_digests, write_entity, write_node};
use super::tree::{Descent, Node, Root, Tree};
use super::{FeedId, Mirror, Replicator};
use crate::ecs::{BitReader, BitWriter, DecodeError};
use crate::visibility::{KnowledgeState, ViewCopy};

/// A repair in progress, at either end.
pub(in crate::net) struct RepairExchange(Descent);

/// The server's next message in a repair.
pub(in crate::net) enum Turn {
    Digests(Vec<u8>),
    /// The patch, which ends the repair.
    Patch(Vec<u8>),
}

/// How much a patch has changed.
#[derive(Clone, Copy, Default)]
pub(in crate::net) struct PatchCounts {
    pub entities: usize,
    pub components: usize,
}

impl Replicator {
    /// Begins a repair, and returns its first message. The feed must write no diff until the repair is
    /// over.
    pub(in crate::net) fn begin_repair(
        &self,
        feed: FeedId,
        salt: u32,
    ) -> (RepairExchange, Vec<u8>) {
        let mut out = BitWriter::default();
        (RepairExchange(Descent::open(self.held(feed), salt, &mut out)), out.into_bytes())
    }

    pub(in crate::net) fn take_turn(
        &self,
        feed: FeedId,
        RepairExchange(descent): &mut RepairExchange,
        turn: &[u8],
    ) -> Result<Turn, DecodeError> {
        let (held, mut out) = (self.held(feed), BitWriter::default());
        let mut input = BitReader::new(turn, &held.schema);
        let open = descent.read_answers(&mut input)?;
        if !open.is_empty() {
            descent.answer(open, &mut input, &mut out)?;
            return input.finish().map(|()| Turn::Digests(out.into_bytes()));
        }
        for &net_id in &descent.compared {
            write_entity(held, net_id, Some((&mut input, descent.salt)), &mut out)?;
        }
        descent
            .replaced
            .iter()
            .for_each(|&node| write_node(held, node, descent.tree.net_ids_in(node), &mut out));
        input.finish().map(|()| Turn::Patch(out.into_bytes()))
    }
}

impl Mirror {
    pub(in crate::net) fn root(&self) -> Root {
        super::digests::fresh_root(&self.copy)
    }

    /// Answers one of the server's messages. If `repair` is `None`, the message is the first of a new
    /// repair.
    pub(in crate::net) fn take_turn(
        &self,
        repair: &mut Option<RepairExchange>,
        turn: &[u8],
    ) -> Result<Vec<u8>, DecodeError> {
        let (mut input, mut out) = (BitReader::new(turn, &self.copy.schema), BitWriter::default());
        let (open, descent) = match repair {
            Some(RepairExchange(descent)) => (descent.read_answers(&mut input)?, descent),
            None => {
                let RepairExchange(descent) =
                    repair.insert(RepairExchange(Descent::accept(&self.copy, &mut input)?));
                (descent.tops.clone(), descent)
            }
        };
        if !descent.answer(open, &mut input, &mut out)? {
            descent
                .compared
                .iter()
                .for_each(|&net_id| write_digests(&self.copy, net_id, descent.salt, &mut out));
        }
        input.finish().map(|()| out.into_bytes())
    }

    pub(in crate::net) fn apply_patch(
        &mut self,
        RepairExchange(descent): RepairExchange,
        patch: &[u8],
    ) -> Result<PatchCounts, DecodeError> {
        let (kinds, mut input) = (&mut self.copy.kinds, BitReader::new(patch, &self.copy.schema));
        let beyond_server_range = descent.tops.iter().flat_map(|top| {
            let all = descent.tree.net_ids_in(Node::whole_kind(top.first.kind()));
            all.iter().filter(|&&net_id| net_id >= top.end())
        });
        let mut counts = PatchCounts { entities: descent.compared.len(), components: 0 };
        for net_id in descent
            .replaced
            .iter()
            .flat_map(|&it| descent.tree.net_ids_in(it))
            .chain(beyond_server_range)
        {
            kinds[net_id.kind()].set_state(net_id.handle(), KnowledgeState::default());
            counts.entities += 1;
        }
        for net_id in &descent.compared {
            counts.components +=
                read_entity(&mut kinds[net_id.kind()], net_id.handle(), &mut input)?;
        }
        for &node in &descent.replaced {
            let [entities, components] =
                read_node(&mut kinds[node.first.kind()], node, &mut input)?;
            counts = PatchCounts {
                entities: counts.entities + entities,
                components: counts.components + components,
            };
        }
        input.finish().map(|()| counts)
    }

    /// Serialises the whole copy, for the client's cache.
    pub(in crate::net) fn pack(&self) -> Vec<u8> {
        let (tree, mut out) = (Tree::of(&self.copy), BitWriter::default());
        for node in (0..self.copy.kinds.len()).map(Node::whole_kind) {
            write_node(&self.copy, node, tree.net_ids_in(node), &mut out);
        }
        out.into_bytes()
    }

    /// Replaces the copy with one from a cache.
    pub(in crate::net) fn unpack(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        let (mut copy, mut input) =
            (ViewCopy::new(self.copy.schema.clone()), BitReader::new(bytes, &self.copy.schema));
        for (kind, held) in copy.kinds.iter_mut().enumerate() {
            read_node(held, Node::whole_kind(kind), &mut input)?;
        }
        input.finish()?;
        self.copy = copy;
        Ok(())
    }
}
