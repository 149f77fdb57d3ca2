//! The names of fields and carriers, as declarations and reports write them.

use std::collections::BTreeMap;

use crate::ecs::{Carrier, ComponentInfo, Place, Schema};
use crate::sim::Sim;

/// Something that can hold information, over all entities. Each `usize` is an index in the game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum AuditedField {
    /// A component's field, or its presence.
    Value(usize, Place),
    /// Which entities of a kind exist.
    Existence(usize),
    /// The pending timers of a type of event.
    Timers(usize),
    /// How well the audited faction knows the entities of a kind.
    Knowledge(usize),
}

pub(super) struct NameTable {
    fields: BTreeMap<AuditedField, String>,
    /// Each carrier's sort, and its whole name.
    carriers: BTreeMap<Carrier, (String, String)>,
}

/// A component's name, prefixed with its kind if the name alone would be ambiguous.
fn component_name(info: &ComponentInfo, schema: &Schema) -> String {
    let others = schema.components.iter().filter(|it| it.index != info.index).map(|it| it.name);
    let mut taken = others.chain(schema.kinds.iter().map(|it| it.name)).chain(["timer"]);
    match taken.any(|it| it == info.name) {
        true => format!("{}.{}", schema.kinds[info.kind].name, info.name),
        false => info.name.into(),
    }
}

/// Appends a number to each repeat of a name. Two closures in one function have the same path.
fn numbered(paths: &[&str]) -> Vec<String> {
    let name = |(place, path): (usize, &&str)| match paths[..place]
        .iter()
        .filter(|it| *it == path)
        .count()
    {
        0 => path.to_string(),
        earlier => format!("{path} ({})", earlier + 1),
    };
    paths.iter().enumerate().map(name).collect()
}

/// The suffixes that can stand for a path, the shortest first and the whole path last.
fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    let is_whole =
        |it: &&str| !it.starts_with('{') && it.matches('<').count() == it.matches('>').count();
    path.rmatch_indices("::").map(|(at, _)| &path[at + 2..]).filter(is_whole).chain([path])
}

fn unknown(sort: &str, name: &str, known: impl Iterator<Item = String>) -> String {
    let hint = if name.contains('*') {
        "; there are no wildcards".into()
    } else {
        let nearest = known.min_by_key(|it| strsim::levenshtein(it, name));
        nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default()
    };
    format!("the game has no {sort} `{name}`{hint}")
}

impl NameTable {
    pub fn new(sim: &Sim, sight_names: &[&str]) -> Self {
        let (world, schema, mut fields) = (&sim.world, &*sim.world.schema, BTreeMap::new());
        for info in &schema.components {
            let name = component_name(info, schema);
            for (place, (field, _)) in world.columns[info.index].fields().iter().enumerate() {
                let field = format!("{name}.{}", field.trim_start_matches("r#"));
                fields.insert(AuditedField::Value(info.index, Place::Field(place)), field);
            }
            fields.insert(AuditedField::Value(info.index, Place::Presence), name);
        }
        for kind in &schema.kinds {
            fields.insert(AuditedField::Existence(kind.index), kind.name.into());
            fields.insert(AuditedField::Knowledge(kind.index), format!("{}.knowledge", kind.name));
        }
        let events = world.bus.names().enumerate();
        fields.extend(events.map(|(it, name)| (AuditedField::Timers(it), format!("timer.{name}"))));

        let mut carriers = BTreeMap::new();
        let mut add =
            |carrier, sort: &str, name: &str| carriers.insert(carrier, (sort.into(), name.into()));
        for (index, name) in numbered(&sim.system_names()).iter().enumerate() {
            add(Carrier::System(index), "system", name);
        }
        for (index, name) in numbered(sight_names).iter().enumerate() {
            add(Carrier::Sight(index), "sight", name);
        }
        for info in sim.ruleset().commands.all() {
            add(Carrier::Command(info.name), "command", info.name);
        }
        for script in super::scripts::carriers(sim.ruleset()) {
            let (sort, name) = script.split_once(' ').unwrap_or_default();
            add(Carrier::Script(script.as_str().into()), sort, name);
        }
        for carrier in [Carrier::EXPIRY, Carrier::SCRIPTS, Carrier::SHARED_SIGHT] {
            if let Carrier::Engine(name) = carrier {
                add(carrier, "engine", name);
            }
        }
        Self { fields, carriers }
    }

    pub fn all_fields(&self) -> impl Iterator<Item = AuditedField> {
        self.fields.keys().copied()
    }

    pub fn field(&self, field: AuditedField) -> &str {
        &self.fields[&field]
    }

    /// A carrier's sort, followed by the shortest name that no other carrier has.
    pub fn carrier(&self, carrier: &Carrier) -> String {
        if let Carrier::Script(name) = carrier {
            return name.to_string();
        }
        let (sort, path) = &self.carriers[carrier];
        let name = suffixes(path).find(|it| self.matching(sort, it) == [carrier]);
        format!("{sort} {}", name.unwrap_or(path))
    }

    fn matching(&self, sort: &str, name: &str) -> Vec<&Carrier> {
        let those = |test: &dyn Fn(&str) -> bool| {
            let found = self.carriers.iter().filter(|(_, it)| it.0 == sort && test(&it.1));
            Vec::from_iter(found.map(|(carrier, _)| carrier))
        };
        let exact = those(&|path| path == name);
        if exact.is_empty() { those(&|path| suffixes(path).any(|it| it == name)) } else { exact }
    }

    pub fn find_field(&self, name: &str) -> Result<AuditedField, String> {
        let found = self.fields.iter().find(|(_, it)| *it == name).map(|(&field, _)| field);
        found.ok_or_else(|| unknown("field", name, self.fields.values().cloned()))
    }

    pub fn find_carrier(&self, text: &str) -> Result<Carrier, String> {
        let (sort, name) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        match self.matching(sort, name.trim())[..] {
            [only] => Ok(only.clone()),
            [] => Err(unknown("carrier", text, self.carriers.keys().map(|it| self.carrier(it)))),
            ref several => {
                let names = Vec::from_iter(several.iter().map(|it| self.carrier(it)));
                Err(format!("`{text}` could be `{}`", names.join("` or `")))
            }
        }
    }
}
