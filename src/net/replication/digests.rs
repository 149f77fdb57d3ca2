//! A digest of each entity that a client holds, and the root hash over them that server and client
//! compare.

use std::collections::BTreeMap;

use super::format::NetId;
use super::tree::Root;
use crate::ecs::BitWriter;
use crate::visibility::ViewCopy;

/// With more writes than this since the last root, it is quicker to start afresh.
const MOST_WRITES: usize = 1 << 16;

/// The digests of one copy. The server keeps them between checks, and so rehashes only what it has sent. A
/// client starts afresh each time, since it is looking for changes that it did not make.
#[derive(Default)]
pub(super) struct Digests {
    /// `None` until a root is asked for, and after too many writes.
    kept: Option<BTreeMap<NetId, u64>>,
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
        let mut digest = |it: NetId| copy.kinds[it.kind()].digest(it.handle(), &mut bits);
        let kept = self.kept.get_or_insert_with(|| {
            let kinds = copy.kinds.iter().enumerate();
            let all =
                kinds.flat_map(|(kind, held)| held.handles().map(move |it| NetId::new(kind, it)));
            all.filter_map(|net_id| Some((net_id, digest(net_id)?))).collect()
        });
        self.written.sort_unstable();
        self.written.dedup();
        for net_id in self.written.drain(..) {
            match digest(net_id) {
                Some(digest) => kept.insert(net_id, digest),
                None => kept.remove(&net_id),
            };
        }
        let leaves =
            Vec::from_iter(kept.iter().map(|(net_id, it)| [net_id.0, *it].map(u64::to_le_bytes)));
        *self.root.insert(blake3::hash(leaves.as_flattened().as_flattened()).into())
    }
}
