//! Comparing, copying and varying single fields of components whose types the caller cannot name.
//! Only the leak and determinism checks use this, so it is compiled only with the `testing` feature.

use std::sync::Arc;

use serde_json::Value;

use super::column::{Column, set};
use super::{
    BitReader, BitWriter, Cell, Component, Erased, Lens, Level, Place, Schema, Slot, Span,
};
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

type Write = Box<dyn FnOnce(&mut hecs::World, hecs::Entity)>;

pub(crate) trait FieldAccess {
    /// Packs the value that hecs has, and returns whether there is one.
    fn write_live(&self, world: &hecs::World, entity: hecs::Entity, out: &mut BitWriter) -> bool;

    fn inspect_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        schema: &Schema,
    ) -> Option<Value>;

    /// A write that gives the first slot's entity another value that looks the same through `lens`. The hidden
    /// parts come from the second slot.
    fn vary(&self, slots: [Slot; 2], lens: &Lens<'_>, roll: u64) -> Option<Write>;

    /// Each field's name, and the level from which it is shown exactly.
    fn fields(&self) -> &'static [(&'static str, Level)];

    fn is_held(&self, slot: Slot) -> bool;

    /// A slot's value as of the last refresh of the shadow.
    fn cell(&self, slot: Slot) -> Cell;

    /// The old value and the new, if hecs has another than `known`. Without `known`, the old value is
    /// the one that the world last settled on.
    fn live_change(
        &self,
        row: (&hecs::World, Option<hecs::Entity>),
        shadow: (Slot, bool),
        known: Option<&Cell>,
    ) -> Option<[Cell; 2]>;

    fn differing(&self, cells: [&Cell; 2], schema: &Schema) -> Vec<Place>;

    /// Whether a lens shows that two values differ at a place.
    fn shows(&self, cells: [&Cell; 2], place: Place, lens: &Lens<'_>, schema: &Schema) -> bool;

    /// Makes one place of an entity's component as it is in `source`.
    fn copy_place(
        &self,
        row: (&mut hecs::World, hecs::Entity),
        source: &Cell,
        place: Place,
        schema: &Schema,
    );

    /// A value that differs from a slot's only at one place, and looks the same through a lens.
    fn varied(
        &self,
        at: (Slot, Place),
        donor: Donor,
        lens: &Lens<'_>,
        with: (&Schema, &mut Dice),
    ) -> Option<Cell>;

    fn inspect_place(&self, cell: &Cell, place: Place, schema: &Schema) -> Option<Value>;
}

fn typed<T: Component>(cell: &Cell) -> Option<&T> {
    cell.as_ref().map(|it| it.downcast_ref().expect("a cell is of its column's type"))
}

fn erase<T: Component>(value: Option<T>) -> Cell {
    value.map(|it| Arc::new(it) as Erased)
}

/// For a component of nothing but keyed collections, the value with no entries. Views do not tell
/// that from the lack of the component, so the leak check does not either.
fn without_entries<T: Component>(schema: &Schema) -> Option<T> {
    if !T::SHAPE.has_levels || !T::FOG.is_shown() {
        return None;
    }
    let zeroed = T::read(Span::ANY, &mut BitReader::new(&[0; 64], schema)).ok()?;
    let owner = Lens { level: schema.top_level(), ..Lens::blind() };
    owner.see(Some(&zeroed)).is_none().then_some(zeroed)
}

/// Calls `work` with two values, of which a missing one has no entries if its type allows.
fn with_both<T: Component, R>(
    values: [Option<&T>; 2],
    schema: &Schema,
    work: impl FnOnce([Option<&T>; 2]) -> R,
) -> R {
    let empty = values.contains(&None).then(|| without_entries::<T>(schema)).flatten();
    work(values.map(|it| it.or(empty.as_ref())))
}

fn with_field<T: Component>(value: &T, source: &T, field: usize) -> T {
    let mut mixed = value.clone();
    mixed.copy_field(source, field);
    mixed
}

/// Flips one bit of the packed value. Whatever then unpacks is a value that the type can have.
fn mutate<T: Component>(value: &T, field: usize, schema: &Schema, dice: &mut Dice) -> Option<T> {
    let packed_bits = |value: &T| {
        let mut out = BitWriter::default();
        value.write(Span::ANY, &mut out);
        (out.position(), out.into_bytes())
    };
    let (length, mut bytes) = packed_bits(value);
    bytes.extend([0; 16]);
    let mut found = Vec::from_iter((0..length.min(MUTATED_BITS)).filter_map(|bit| {
        bytes[bit / 8] ^= 1 << (bit % 8);
        let read = T::read(Span::ANY, &mut BitReader::new(&bytes, schema)).ok();
        bytes[bit / 8] ^= 1 << (bit % 8);
        // A flip in the length of an earlier field garbles this one too.
        read.filter(|it| !it.field_equals(value, field))
            .filter(|it| (0..field).all(|earlier| it.field_equals(value, earlier)))
            .map(|it| with_field(value, &it, field))
    }));
    found.sort_by_cached_key(|it| packed_bits(it).0.abs_diff(length));
    dice.pick(&found[..found.len().min(MUTATIONS)]).cloned()
}

impl<T: Component> FieldAccess for Column<T> {
    fn write_live(&self, world: &hecs::World, entity: hecs::Entity, out: &mut BitWriter) -> bool {
        world.get::<&T>(entity).map(|value| T::write(&value, Span::ANY, out)).is_ok()
    }

    fn inspect_live(
        &self,
        world: &hecs::World,
        entity: hecs::Entity,
        schema: &Schema,
    ) -> Option<Value> {
        world.get::<&T>(entity).ok().map(|value| T::inspect(&value, schema))
    }

    fn vary(&self, slots: [Slot; 2], lens: &Lens<'_>, roll: u64) -> Option<Write> {
        let [own, donor] = slots.map(|slot| self.now(slot));
        let mut new = own.or(donor).cloned();
        match (&mut new, own, donor) {
            (Some(new), Some(own), _) => new.vary(donor.unwrap_or(own), lens, roll),
            // That an entity has nothing but hidden entries is hidden too.
            _ if T::SHAPE.has_levels && lens.see(donor).is_none() => {}
            _ => return None,
        }
        (new.as_ref() != own)
            .then(|| Box::new(|world: &mut _, entity| set(world, entity, new)) as _)
    }

    fn fields(&self) -> &'static [(&'static str, Level)] {
        T::FIELDS
    }

    fn is_held(&self, slot: Slot) -> bool {
        self.now(slot).is_some()
    }

    fn cell(&self, slot: Slot) -> Cell {
        erase(self.now(slot).cloned())
    }

    fn live_change(
        &self,
        (world, entity): (&hecs::World, Option<hecs::Entity>),
        (slot, is_fresh): (Slot, bool),
        known: Option<&Cell>,
    ) -> Option<[Cell; 2]> {
        let settled = || if is_fresh { self.before(slot) } else { self.now(slot) };
        let old = known.map_or_else(settled, typed::<T>);
        let live = entity.and_then(|it| world.get::<&T>(it).ok());
        (live.as_deref() != old).then(|| [old, live.as_deref()].map(|it| erase(it.cloned())))
    }

    fn differing(&self, cells: [&Cell; 2], schema: &Schema) -> Vec<Place> {
        with_both(cells.map(typed::<T>), schema, |values| match values {
            [Some(one), Some(other)] => (0..T::FIELDS.len())
                .filter(|&field| !one.field_equals(other, field))
                .map(Place::Field)
                .collect(),
            [None, None] => Vec::new(),
            _ => vec![Place::Presence],
        })
    }

    fn shows(&self, cells: [&Cell; 2], place: Place, lens: &Lens<'_>, schema: &Schema) -> bool {
        with_both(cells.map(typed::<T>), schema, |values| match (values, place) {
            ([Some(one), Some(other)], Place::Field(field)) => {
                lens.see(Some(one)) != lens.see(Some(&with_field(one, other, field)))
            }
            ([Some(only), None] | [None, Some(only)], Place::Presence) => {
                lens.see(Some(only)).is_some()
            }
            _ => false,
        })
    }

    fn copy_place(
        &self,
        (world, entity): (&mut hecs::World, hecs::Entity),
        source: &Cell,
        place: Place,
        schema: &Schema,
    ) {
        let live = world.get::<&T>(entity).ok().map(|it| T::clone(&it));
        let new = with_both([live.as_ref(), typed(source)], schema, |it| match (it, place) {
            ([Some(live), Some(source)], Place::Field(field)) => {
                Some(with_field(live, source, field))
            }
            ([live, _], Place::Field(_)) => live.cloned(),
            (_, Place::Presence) => typed(source).cloned(),
        });
        set(world, entity, new);
    }

    fn varied(
        &self,
        (slot, place): (Slot, Place),
        donor: Donor,
        lens: &Lens<'_>,
        (schema, dice): (&Schema, &mut Dice),
    ) -> Option<Cell> {
        let (own, mutated) = (self.now(slot), &mut None);
        let given = match (donor, place) {
            (Donor::Entity(donor), _) => self.now(donor),
            (Donor::Mutation, Place::Presence) => return None,
            (Donor::Mutation, Place::Field(field)) => {
                let value = without_entries(schema).or_else(|| mutate(own?, field, schema, dice));
                Some(&*mutated.insert(value?))
            }
        };
        let new = with_both([own, given], schema, |values| match (values, place) {
            ([Some(own), Some(given)], Place::Field(field)) => {
                let mut varied = own.clone();
                varied.vary(given, lens, dice.bits());
                (!varied.field_equals(own, field)).then(|| Some(with_field(own, &varied, field)))
            }
            ([Some(_), None] | [None, Some(_)], Place::Presence) => Some(given.cloned()),
            _ => None,
        })?;
        (lens.see(own) == lens.see(new.as_ref())).then(|| erase(new))
    }

    fn inspect_place(&self, cell: &Cell, place: Place, schema: &Schema) -> Option<Value> {
        let whole = typed::<T>(cell)?.inspect(schema);
        match place {
            Place::Presence => Some(whole),
            Place::Field(field) => whole.get(T::FIELDS[field].0.trim_start_matches("r#")).cloned(),
        }
    }
}
