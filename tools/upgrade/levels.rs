//! Added to the source of 0.1.0, whose saves lack the levels that sight has granted. It changes no rule.

impl super::Sim {
    /// For each kind, each living entity's key and levels, as MessagePack. The levels are bytes: the one that every
    /// faction has, and then for each faction that has more, its index in two bytes and its level.
    pub fn packed_levels(&self) -> Vec<u8> {
        let kinds = self.world.schema.kinds.iter().map(|kind| {
            let entities = self.world.rosters[kind.index].in_key_order().map(|(slot, key, _)| {
                let mut bytes = vec![kind.floor.0];
                for faction in self.ruleset.factions() {
                    let level = self.knowledge.level(kind.index, slot, faction);
                    if level > kind.floor {
                        bytes.extend((faction.index() as u16).to_le_bytes());
                        bytes.push(level.0);
                    }
                }
                (key, serde_bytes::ByteBuf::from(bytes))
            });
            Vec::from_iter(entities)
        });
        rmp_serde::to_vec(&Vec::from_iter(kinds)).expect("numbers always serialize")
    }
}
