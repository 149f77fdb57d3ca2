//! The hash tree over a copy of a view, and the exchange in which two copies find where they differ.
//!
//! A node is a range of one kind's handles. The two sides take turns: each says which of the other's
//! digests differ from its own, and sends digests of those nodes' children. An entity is only a few bytes,
//! so a digest is only two. The root hash catches a collision, and the next try uses another salt.

use super::format::{HANDLE_BITS, NetId};
use crate::ecs::{BitReader, BitWriter, DecodeError};
use crate::visibility::ViewCopy;

/// While no more nodes than this differ, they are split sixteen ways to save turns; otherwise four
/// ways, to save bytes.
const FEW_NODES: usize = 6;

pub(in crate::net) type Root = [u8; 32];
/// A short salted hash, or `None` for a node or a component that holds nothing.
pub(super) type Digest = Option<u16>;

pub(super) fn digest(salt: u32, bytes: &[u8]) -> u16 {
    let hash = blake3::Hasher::new().update(&salt.to_le_bytes()).update(bytes).finalize();
    u16::from_le_bytes([hash.as_bytes()[0], hash.as_bytes()[1]])
}

pub(super) fn write_digest(digest: Digest, out: &mut BitWriter) {
    out.flag(digest.is_some());
    digest.into_iter().for_each(|it| out.bits(it.into(), 16));
}

pub(super) fn read_digest(input: &mut BitReader<'_>) -> Result<Digest, DecodeError> {
    input.flag()?.then(|| input.bits(16).map(|it| it as u16)).transpose()
}

/// The range of `1 << bits` handles that starts at `first`.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub first: NetId,
    pub bits: u32,
}

impl Node {
    pub fn whole_kind(kind: usize) -> Self {
        Self { first: NetId::new(kind, 0), bits: HANDLE_BITS }
    }

    pub fn end(self) -> NetId {
        NetId(self.first.0 + (1 << self.bits))
    }
}

fn children(parents: Vec<Node>) -> impl Iterator<Item = Node> {
    let split = if parents.len() <= FEW_NODES { 4 } else { 2 };
    parents.into_iter().flat_map(move |Node { first, bits: all }| {
        let bits = all.saturating_sub(split);
        (0..1 << (all - bits)).map(move |it| Node { first: NetId(first.0 + (it << bits)), bits })
    })
}

/// Every entity of a copy, packed in order, so that a node is one slice to hash.
pub(super) struct Tree {
    net_ids: Vec<NetId>,
    /// Where each entity's bytes start, and then where the last ends.
    starts: Vec<usize>,
    bytes: Vec<u8>,
}

impl Tree {
    pub fn of(copy: &ViewCopy) -> Self {
        let (mut tree, mut out) = (
            Self { net_ids: Vec::new(), starts: vec![0], bytes: Vec::new() },
            BitWriter::default(),
        );
        for (kind, held) in copy.kinds.iter().enumerate() {
            for handle in held.handles() {
                let (net_id, record) = (NetId::new(kind, handle), held.record(handle));
                out.bits(net_id.0, 48);
                record.state.write(&mut out);
                record.rows().into_iter().flatten().for_each(|row| held.rows.write(row, &mut out));
                out.drain_into(&mut tree.bytes);
                tree.net_ids.push(net_id);
                tree.starts.push(tree.bytes.len());
            }
        }
        tree
    }

    fn range(&self, node: Node) -> std::ops::Range<usize> {
        let [start, end] =
            [node.first, node.end()].map(|edge| self.net_ids.partition_point(|&it| it < edge));
        start..end
    }

    pub fn net_ids_in(&self, node: Node) -> &[NetId] {
        &self.net_ids[self.range(node)]
    }

    fn digest(&self, node: Node, salt: u32) -> Digest {
        let range = Some(self.range(node)).filter(|range| !range.is_empty())?;
        Some(digest(salt, &self.bytes[self.starts[range.start]..self.starts[range.end]]))
    }
}

/// One side of the exchange. Neither copy may change until the exchange is over.
pub(super) struct Descent {
    pub tree: Tree,
    pub salt: u32,
    /// By kind, the node that holds all the server's entities.
    pub tops: Vec<Node>,
    /// The nodes whose digests this side has just sent, and whether each is empty here.
    offered: Vec<(Node, bool)>,
    /// Nodes that are empty on one side. Only the others are split, so there are never more nodes
    /// in play than entities.
    pub replaced: Vec<Node>,
    /// Entities that both sides hold, with different contents.
    pub compared: Vec<NetId>,
}

impl Descent {
    fn new(tree: Tree, salt: u32, tops: Vec<Node>) -> Self {
        Self { tree, salt, tops, offered: Vec::new(), replaced: Vec::new(), compared: Vec::new() }
    }

    /// Starts the server's side, and writes its first message.
    pub fn open(copy: &ViewCopy, salt: u32, out: &mut BitWriter) -> Self {
        let tree = Tree::of(copy);
        let tops = Vec::from_iter((0..copy.kinds.len()).map(Node::whole_kind).map(|all| {
            let last = tree.net_ids_in(all).last().map_or(0, |net_id| net_id.handle());
            Node { bits: (last | 1).ilog2() + 1, ..all }
        }));
        out.golomb(salt, 0);
        tops.iter().for_each(|top| out.bits(top.bits.into(), 5));
        let mut descent = Self::new(tree, salt, tops.clone());
        descent.offer(tops, out);
        descent
    }

    /// Starts the client's side, from the header of the server's first message.
    pub fn accept(copy: &ViewCopy, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let salt = input.golomb(0)?;
        let tops = (0..copy.kinds.len()).map(|kind| match input.bits(5)? as u32 {
            bits @ 1..=HANDLE_BITS => Ok(Node { bits, ..Node::whole_kind(kind) }),
            _ => Err(DecodeError::Invalid("node")),
        });
        Ok(Self::new(Tree::of(copy), salt, tops.collect::<Result<_, _>>()?))
    }

    /// Reads the other side's answers, and returns the nodes whose children it has sent digests of.
    pub fn read_answers(&mut self, input: &mut BitReader<'_>) -> Result<Vec<Node>, DecodeError> {
        let mut open = Vec::new();
        for (node, is_empty) in std::mem::take(&mut self.offered) {
            if input.flag()? {
                self.note_difference(node, is_empty || input.flag()?, &mut open);
            }
        }
        Ok(open)
    }

    /// Compares the other side's digests of the children of `parents` with this side's, and writes which
    /// differ and the digests of their own children. Returns whether it wrote any digest.
    pub fn answer(
        &mut self,
        parents: Vec<Node>,
        input: &mut BitReader<'_>,
        out: &mut BitWriter,
    ) -> Result<bool, DecodeError> {
        let mut open = Vec::new();
        for node in children(parents) {
            let (theirs, ours) = (read_digest(input)?, self.tree.digest(node, self.salt));
            if out.flag(theirs != ours) {
                self.note_difference(node, theirs.is_none() || out.flag(ours.is_none()), &mut open);
            }
        }
        self.offer(open, out);
        Ok(!self.offered.is_empty())
    }

    fn note_difference(&mut self, node: Node, is_one_sided: bool, open: &mut Vec<Node>) {
        match (is_one_sided, node.bits) {
            (true, _) => self.replaced.push(node),
            (false, 0) => self.compared.push(node.first),
            (false, _) => open.push(node),
        }
    }

    fn offer(&mut self, parents: Vec<Node>, out: &mut BitWriter) {
        for node in children(parents) {
            let digest = self.tree.digest(node, self.salt);
            write_digest(digest, out);
            self.offered.push((node, digest.is_none()));
        }
    }
}
