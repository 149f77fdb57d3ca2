//! Walking over a view's entities of one kind, by handle.
//!
//! These iterators are written out. Chains of adapters would be compiled anew for each loop of a game.

use std::collections::btree_map::Keys;
use std::ops::Range;

use super::contacts::Contact;
use super::paged_map::Iter;
use super::{EntityRecord, Entry, Lookup, View};

/// The handles that a copy holds, from `first` on.
pub(crate) struct HeldHandles<'a> {
    pub(super) first: u32,
    pub(super) public: &'a [EntityRecord],
    pub(super) spawned: Iter<'a, EntityRecord>,
    pub(super) provisional: Keys<'a, u32, EntityRecord>,
}

impl Iterator for HeldHandles<'_> {
    type Item = u32;

    #[inline(never)]
    fn next(&mut self) -> Option<u32> {
        while let Some(record) = self.public.get(self.first as usize) {
            self.first += 1;
            if record.state.is_known() {
                return Some(self.first - 1);
            }
        }
        let spawned = self.spawned.by_ref().map(|it| it.0);
        spawned.chain(self.provisional.by_ref().copied()).find(|&it| it >= self.first)
    }
}

/// Each entity that a faction knows or remembers, with its handle.
pub(crate) struct KnownEntries<'a>(pub(super) EntrySource<'a>);

pub(super) enum EntrySource<'a> {
    Server { lookup: Lookup<'a>, public: Range<u32>, contacts: Iter<'a, Contact> },
    Copy { view: View<'a>, kind: usize, handles: HeldHandles<'a> },
}

impl KnownEntries<'_> {
    /// The next entity, once the server's scenario entities are done.
    #[inline(never)]
    fn next_other(&mut self) -> Option<(u32, Entry)> {
        match &mut self.0 {
            EntrySource::Server { lookup, public, contacts } => {
                let (handle, contact) =
                    contacts.find(|it| it.0 >= public.end && it.1.state.is_known())?;
                Some((handle, lookup.entry_of(contact)))
            }
            EntrySource::Copy { view, kind, handles } => {
                handles.find_map(|it| Some((it, view.entry(*kind, it)?)))
            }
        }
    }
}

impl Iterator for KnownEntries<'_> {
    type Item = (u32, Entry);

    #[inline]
    fn next(&mut self) -> Option<(u32, Entry)> {
        // An AI may walk over a whole map, so this loop is inlined into its own.
        if let EntrySource::Server { lookup, public, .. } = &mut self.0 {
            for handle in public {
                let entry = lookup.entry(handle);
                if entry.state.is_known() {
                    return Some((handle, entry));
                }
            }
        }
        self.next_other()
    }
}
