//! Finding where two states differ, by comparing their JSON.

use serde_json::{Value, json};

use super::Sim;
use crate::ecs::{SharedSort, object_of};

/// A place at which two JSON values differ.
pub(crate) struct Difference<'v> {
    pub path: Vec<String>,
    /// The value on each side; `None` for a side that has nothing at this path.
    pub values: [Option<&'v Value>; 2],
}

/// Every place at which two values differ, in order of their keys. Lists are compared whole.
pub(crate) fn differences<'v>(values: [Option<&'v Value>; 2]) -> Vec<Difference<'v>> {
    let mut found = Vec::new();
    descend(values, &mut Vec::new(), &mut found);
    found
}

fn descend<'v>(
    values: [Option<&'v Value>; 2],
    path: &mut Vec<String>,
    found: &mut Vec<Difference<'v>>,
) {
    match values {
        [left, right] if left == right => {}
        [Some(Value::Object(left)), Some(Value::Object(right))] => {
            let mut keys = Vec::from_iter(left.keys().chain(right.keys()));
            keys.shared_sort_by(Ord::cmp);
            keys.dedup();
            for key in keys {
                path.push(key.clone());
                descend([left.get(key), right.get(key)], path, found);
                path.pop();
            }
        }
        _ => found.push(Difference { path: path.clone(), values }),
    }
}

impl Difference<'_> {
    /// The entity that the difference is in, if any, as `unit 7`; and the rest of the path, as `army.men`.
    pub fn entity_and_field(&self) -> (Option<String>, String) {
        match &self.path[..] {
            [section, kind, id, field @ ..] if section == "entities" => {
                (Some(format!("{kind} {id}")), field.join("."))
            }
            path => (None, path.join(".")),
        }
    }

    /// Each side's value, cut short if it is long.
    pub fn texts(&self) -> [String; 2] {
        self.values.map(|value| {
            let text = value.map_or("nothing".into(), Value::to_string);
            text.char_indices()
                .nth(200)
                .map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
        })
    }
}

impl Sim {
    /// The [world's JSON](crate::Settled::to_json), and beside it all else that the hash covers.
    // For tests; it may change in any version.
    #[doc(hidden)]
    pub fn state_to_json(&self) -> Value {
        let (world, schema) = (&self.world, &*self.world.schema);
        let executed =
            |it| (schema.faction_name(it), Some(self.commands.executed(Some(it)).into()));
        let reloaded = self
            .edited_digests()
            .map(|it| blake3::Hash::from(it).to_string())
            .reduce(|a, b| a + &b);
        let mut state = self.world().to_json();
        for (key, value) in [
            ("tick", json!(world.tick.0)),
            ("seed", json!(format!("a seed whose mark is {:016x}", world.seed.hash([0; 4])))),
            ("reloads", json!(reloaded)),
            ("rolls_and_spawns", json!(Vec::from_iter(world.causes()))),
            ("revealed", self.world().revealed_to_json()),
            ("timers", world.bus.to_json(schema)),
            ("knowledge", self.knowledge.to_json(world)),
            ("sequence_numbers", object_of(schema.all_factions().map(executed))),
        ] {
            state[key] = value;
        }
        state
    }
}
