//! A digest of each entity that a client holds, and the root hash over them that server and client
//! compare.

use super::format::NetId;
use super::tree::Root;
use crate::ecs::BitWriter;
use crate::visibility::ViewCopy;

/// With more writes than this since the last root, it is quicker to start afresh.
const MOST_WRITES: usize = 1 << 16;

/// An entity's id and its digest, as the bytes that the root hashes.
type Leaf = [[u8; 8]; 2];

fn net_id_of(leaf: &Leaf) -> NetId {
    NetId(u64::from_le_bytes(leaf[0]))
}

/// The digests of one copy. The server keeps them between checks, and so rehashes only what it has sent. A
/// client starts afresh each time, since it is looking for changes that it did not make.
#[derive(Default)]
pub(super) struct Digests {
    /// In order of entity. `None` until a root is asked for, and after too many writes.
    kept: Option<Vec<Leaf>>,
    written: Vec<NetId>,
    /// The root hash, if nothing has been written since it was worked out.
    root: Option<Root>,
}

impl Digests {
    /// Notes that the copy's entity has changed.
    #[inline]
    pub fn note(&mut self, net_id: NetId) {
        if self.kept.is_some() {
            self.root = None;
            self.written.push(net_id);
            self.kept.take_if(|_| self.written.len() > MOST_WRITES);
        }
    }

    pub fn root(&mut self, copy: &ViewCopy) -> Root {
        if let Some(root) = self.root {
            return root;
        }
        let mut bits = BitWriter::default();
        let mut leaf = |it: NetId| {
            let digest = copy.kinds[it.kind()].digest(it.handle(), &mut bits)?;
            Some([it.0, digest].map(u64::to_le_bytes))
        };
        let Some(old) = self.kept.take() else {
            let kinds = copy.kinds.iter().enumerate();
            let all =
                kinds.flat_map(|(kind, held)| held.handles().map(move |it| NetId::new(kind, it)));
            return self.keep(all.filter_map(leaf).collect());
        };
        self.written.sort_unstable();
        self.written.dedup();
        let (mut leaves, mut rest) = (Vec::with_capacity(old.len() + self.written.len()), &old[..]);
        for &net_id in &self.written {
            let (before, from) = rest.split_at(rest.partition_point(|it| net_id_of(it) < net_id));
            leaves.extend_from_slice(before);
            leaves.extend(leaf(net_id));
            rest = &from[usize::from(from.first().map(net_id_of) == Some(net_id))..];
        }
        leaves.extend_from_slice(rest);
        self.keep(leaves)
    }

    fn keep(&mut self, mut leaves: Vec<Leaf>) -> Root {
        leaves.shrink_to_fit();
        self.written.clear();
        let leaves = self.kept.insert(leaves);
        *self.root.insert(blake3::hash(leaves.as_flattened().as_flattened()).into())
    }
}
