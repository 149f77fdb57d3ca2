//! Added to the source of 0.1.0, whose saves lack the levels that sight has granted. It changes no rule.

impl super::Sim {
    /// For each kind, each living entity's key with the level of every faction, as MessagePack: the level that
    /// all have at least, and the factions that have more.
    pub fn packed_levels(&self) -> Vec<u8> {
        let kinds = self.world.schema.kinds.iter().map(|kind| {
            let entities = self.world.rosters[kind.index].in_key_order().map(|(slot, key, _)| {
                let level = |faction| (faction, self.knowledge.level(kind.index, slot, faction));
                let listed = self.ruleset.factions().map(level).filter(|it| it.1 > kind.floor);
                (key, (kind.floor, Vec::from_iter(listed)))
            });
            Vec::from_iter(entities)
        });
        rmp_serde::to_vec(&Vec::from_iter(kinds)).expect("numbers always serialize")
    }
}
