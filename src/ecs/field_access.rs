//! Comparing, copying and varying single fields of components whose types the caller cannot name.
//! Only the leak and determinism checks use this, so it is compiled only with the `testing` feature.

use std::sync::Arc;

use serde_json::Value;

use super::erased_values::AnyValue;
use super::{AnyColumn, BitReader, BitWriter, Cell, Lens, Place, Schema, Slot};
use crate::num::Dice;

/// How far into a packed component a mutation looks for a field's bits.
const MUTATED_BITS: usize = 512;
/// A mutation picks among so many of a field's lowest bits, so that numbers stay near their values.
const MUTATIONS: usize = 4;

/// Where a varied field gets its new value.
#[derive(Clone, Copy)]
pub(crate) enum Donor {
    /// The entity in this slot.
    Entity(Slot),
    /// Its own value with one bit changed, or for a keyed collection, no entries.
    Mutation,
}

type Both<'v> = [Option<&'v AnyValue>; 2];

impl dyn AnyColumn {
    /// Packs the value that hecs has, and returns whether there is one.
    pub fn write_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        out: &mut BitWriter,
    ) -> bool {
        self.with_live(world, entity, &mut |live| self.pack(live, out))
    }

    pub fn inspect_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        schema: &Schema,
    ) -> Option<Value> {
        self.live(world, entity).map(|live| self.inspect_value(&*live, schema))
    }

    /// Another value for the first slot's entity that looks the same through `lens`. The hidden parts come from
    /// the second slot.
    pub fn vary(&self, slots: [Slot; 2], lens: &Lens<'_>, roll: u64) -> Option<Cell> {
        let [own, donor] = slots.map(|slot| self.value_now(slot));
        let mut new = own.or(donor).map(|it| self.cloned(it));
        match (&mut new, own) {
            (Some(new), Some(own)) => self.vary_value(&mut **new, donor.unwrap_or(own), lens, roll),
            // That an entity has nothing but hidden entries is hidden too.
            _ if self.has_levels() && !self.is_shown(donor, lens) => {}
            _ => return None,
        }
        (!self.are_equal([new.as_deref(), own])).then(|| new.map(Arc::from))
    }

    pub fn is_held(&self, slot: Slot) -> bool {
        self.value_now(slot).is_some()
    }

    /// A slot's value as of the last refresh of the shadow.
    pub fn cell(&self, slot: Slot) -> Cell {
        self.cell_of(self.value_now(slot))
    }

    /// The old value and the new, if hecs has another than `known`. Without `known`, the old value is
    /// the one that the world last settled on.
    pub fn live_change(
        &self,
        (world, entity): (&hecs::World, Option<hecs::Entity>),
        (slot, is_fresh): (Slot, bool),
        known: Option<&Cell>,
    ) -> Option<[Cell; 2]> {
        let settled = || if is_fresh { self.value_before(slot) } else { self.value_now(slot) };
        let old = known.map_or_else(settled, Cell::as_deref);
        let mut new = None;
        let mut compare = |live: &AnyValue| {
            new = (!self.are_equal([Some(live), old])).then(|| self.cell_of(Some(live)));
        };
        if !entity.is_some_and(|it| self.with_live(world, it, &mut compare)) {
            new = old.map(|_| None);
        }
        new.map(|new| [self.cell_of(old), new])
    }

    pub fn differing(&self, cells: [&Cell; 2], schema: &Schema) -> Vec<Place> {
        self.with_both(cells.map(Cell::as_deref), schema, |values| match values {
            [Some(one), Some(other)] => (0..self.fields().len())
                .filter(|&field| !self.field_equals(one, other, field))
                .map(Place::Field)
                .collect(),
            [None, None] => Vec::new(),
            _ => vec![Place::Presence],
        })
    }

    /// Whether a lens shows that two values differ at a place.
    pub fn shows(&self, cells: [&Cell; 2], place: Place, lens: &Lens<'_>, schema: &Schema) -> bool {
        self.with_both(cells.map(Cell::as_deref), schema, |values| match (values, place) {
            ([Some(one), Some(other)], Place::Field(field)) => {
                !self.look_alike(Some(one), Some(&*self.with_field(one, other, field)), lens)
            }
            ([only, None] | [None, only], Place::Presence) => self.is_shown(only, lens),
            _ => false,
        })
    }

    /// Makes one place of an entity's component as it is in `source`.
    pub fn copy_place(
        &self,
        (world, entity): (&mut hecs::World, hecs::Entity),
        source: &Cell,
        place: Place,
        schema: &Schema,
    ) {
        let Place::Field(field) = place else {
            return self.set_live(world, entity, source.as_deref());
        };
        let live = self.live(world, entity);
        self.with_both([live.as_deref(), source.as_deref()], schema, |values| match values {
            [Some(live), Some(source)] => {
                self.set_live(world, entity, Some(&*self.with_field(live, source, field)));
            }
            [live, _] => self.set_live(world, entity, live),
        });
    }

    /// A value that differs from a slot's only at one place, and looks the same through a lens.
    pub fn varied(
        &self,
        (slot, place): (Slot, Place),
        donor: Donor,
        lens: &Lens<'_>,
        (schema, dice): (&Schema, &mut Dice),
    ) -> Option<Cell> {
        let (own, mutated) = (self.value_now(slot), &mut None);
        let given = match (donor, place) {
            (Donor::Entity(donor), _) => self.value_now(donor),
            (Donor::Mutation, Place::Presence) => return None,
            (Donor::Mutation, Place::Field(field)) => {
                let mutation = || self.mutate(own?, field, schema, dice);
                Some(&**mutated.insert(self.without_entries(schema).or_else(mutation)?))
            }
        };
        let new = self.with_both([own, given], schema, |values| match (values, place) {
            ([Some(own), Some(given)], Place::Field(field)) => {
                let mut varied = self.cloned(own);
                self.vary_value(&mut *varied, given, lens, dice.bits());
                let differs = !self.field_equals(&*varied, own, field);
                differs.then(|| Some(self.with_field(own, &*varied, field).into()))
            }
            ([Some(_), None] | [None, Some(_)], Place::Presence) => Some(self.cell_of(given)),
            _ => None,
        })?;
        self.look_alike(own, new.as_deref(), lens).then_some(new)
    }

    pub fn inspect_place(&self, cell: &Cell, place: Place, schema: &Schema) -> Option<Value> {
        let whole = self.inspect_value(cell.as_deref()?, schema);
        let Place::Field(field) = place else { return Some(whole) };
        whole.get(self.fields()[field].0.trim_start_matches("r#")).cloned()
    }

    fn cell_of(&self, value: Option<&AnyValue>) -> Cell {
        value.map(|it| self.cloned(it).into())
    }

    fn live(&self, world: &hecs::World, entity: hecs::Entity) -> Option<Box<AnyValue>> {
        let mut copy = None;
        self.with_live(world, entity, &mut |live| copy = Some(self.cloned(live)));
        copy
    }

    fn are_equal(&self, values: Both<'_>) -> bool {
        match values {
            [Some(one), Some(other)] => self.equals(one, other),
            [one, other] => one.is_none() && other.is_none(),
        }
    }

    fn is_shown(&self, value: Option<&AnyValue>, lens: &Lens<'_>) -> bool {
        !self.look_alike(value, None, lens)
    }

    /// For a component of nothing but keyed collections, the value with no entries. Views do not tell
    /// that from the lack of the component, so the leak check does not either.
    fn without_entries(&self, schema: &Schema) -> Option<Box<AnyValue>> {
        if !self.has_levels() || !self.is_ever_shown() {
            return None;
        }
        let zeroed = self.unpack(&mut BitReader::new(&[0; 64], schema))?;
        let owner = Lens { level: schema.top_level(), ..Lens::blind() };
        (!self.is_shown(Some(&*zeroed), &owner)).then_some(zeroed)
    }

    /// Calls `work` with two values, of which a missing one has no entries if its type allows.
    fn with_both<R>(
        &self,
        values: Both<'_>,
        schema: &Schema,
        work: impl FnOnce(Both<'_>) -> R,
    ) -> R {
        let is_one_missing = values.iter().any(Option::is_none);
        let empty = is_one_missing.then(|| self.without_entries(schema)).flatten();
        work(values.map(|it| it.or(empty.as_deref())))
    }

    fn with_field(&self, value: &AnyValue, source: &AnyValue, field: usize) -> Box<AnyValue> {
        let mut mixed = self.cloned(value);
        self.copy_field(&mut *mixed, source, field);
        mixed
    }

    /// Flips one bit of the packed value. Whatever then unpacks is a value that the type can have.
    fn mutate(
        &self,
        value: &AnyValue,
        field: usize,
        schema: &Schema,
        dice: &mut Dice,
    ) -> Option<Box<AnyValue>> {
        let packed_bits = |value: &AnyValue| {
            let mut out = BitWriter::default();
            self.pack(value, &mut out);
            (out.position(), out.into_bytes())
        };
        let (length, mut bytes) = packed_bits(value);
        bytes.extend([0; 16]);
        let mut found = Vec::from_iter((0..length.min(MUTATED_BITS)).filter_map(|bit| {
            bytes[bit / 8] ^= 1 << (bit % 8);
            let read = self.unpack(&mut BitReader::new(&bytes, schema));
            bytes[bit / 8] ^= 1 << (bit % 8);
            // A flip in the length of an earlier field garbles this one too.
            read.filter(|it| !self.field_equals(&**it, value, field))
                .filter(|it| (0..field).all(|earlier| self.field_equals(&**it, value, earlier)))
                .map(|it| self.with_field(value, &*it, field))
        }));
        found.sort_by_cached_key(|it| packed_bits(&**it).0.abs_diff(length));
        dice.pick(&found[..found.len().min(MUTATIONS)]).map(|it| self.cloned(&**it))
    }
}
