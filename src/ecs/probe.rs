//! Recording what each part of a step changes, to find the part that made two runs differ.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{BitWriter, Entities, FastMap, Key, SlotSet};

/// A component's value, and the digest of its bits; `None` if the entity lacks it.
type Probed = Option<(blake3::Hash, Value)>;

/// One part of a step, such as a system, and what it did.
#[derive(PartialEq)]
pub(crate) struct Part {
    pub name: String,
    /// By component and entity, the old value and the new.
    writes: BTreeMap<(usize, Key), [Probed; 2]>,
    /// A digest of the events and timers after the part.
    events: blake3::Hash,
}

/// The recorder. It reads hecs and not the shadows, since refreshing those early would change what systems see.
pub(crate) struct Probe {
    /// By component, each value as it was last looked at.
    values: Vec<FastMap<Key, (blake3::Hash, Value)>>,
    parts: Vec<Part>,
}

impl Entities {
    pub(crate) fn attach_probe(&mut self) {
        let values = vec![FastMap::default(); self.columns.len()];
        self.probe = Some(Box::new(Probe { values, parts: Vec::new() }));
        self.record_part(String::new(), &Vec::from_iter(0..self.columns.len()), blake3::hash(&[]));
        self.take_probed_parts();
    }

    pub(crate) fn take_probed_parts(&mut self) -> Vec<Part> {
        self.probe.as_mut().map(|probe| std::mem::take(&mut probe.parts)).unwrap_or_default()
    }

    /// Attributes to a part any change to these whole columns, or to a row that was written alone.
    pub(crate) fn record_part(&mut self, name: String, columns: &[usize], events: blake3::Hash) {
        let Some(probe) = &mut self.probe else { return };
        let (mut writes, mut slots) = (BTreeMap::new(), SlotSet::default());
        for (info, marks) in self.schema.components.iter().zip(self.marks.iter()) {
            let (slot_entries, column) =
                (&self.entity_tables[info.kind].slot_entries, &self.columns[info.index]);
            slots.clear();
            [&marks.touched, &marks.fresh].iter().for_each(|it| slots.insert_all(it));
            slots.extend((0..slot_entries.len()).take_while(|_| columns.contains(&info.index)));
            for slot_entry in slots.iter().map(|slot| slot_entries[slot]) {
                let (values, mut bits) = (&mut probe.values[info.index], BitWriter::default());
                let holder =
                    slot_entry.entity.filter(|&it| column.write_live(&self.hecs, it, &mut bits));
                let digest = holder.map(|_| bits.digest());
                if digest != values.get(&slot_entry.key).map(|it| it.0) {
                    let new = digest.zip(
                        holder.and_then(|it| column.inspect_live(&self.hecs, it, &self.schema)),
                    );
                    let old = values.remove(&slot_entry.key);
                    values.extend(new.clone().map(|it| (slot_entry.key, it)));
                    writes.insert((info.index, slot_entry.key), [old, new]);
                }
            }
        }
        probe.parts.push(Part { name, writes, events });
    }

    /// The first component that one part left differently in two runs which agreed until then: its
    /// path in a dump, and its two values.
    pub(crate) fn first_difference(
        &self,
        parts: [&Part; 2],
    ) -> Option<([String; 4], [Option<Value>; 2])> {
        let written = parts.iter().flat_map(|part| part.writes.iter());
        let (&(component, key), [old, _]) = written
            .filter(|(place, _)| parts[0].writes.get(place) != parts[1].writes.get(place))
            .min_by_key(|(place, _)| **place)?;
        let values =
            parts.map(|part| part.writes.get(&(component, key)).map_or(old, |[_, new]| new));
        let info = &self.schema.components[component];
        let kind = &self.schema.kinds[info.kind];
        let path = ["entities".into(), kind.name.into(), kind.key_name(key), info.name.into()];
        Some((path, values.map(|it| it.as_ref().map(|it| it.1.clone()))))
    }
}
