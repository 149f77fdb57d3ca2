//! The rules of `docs/architecture.md` that a machine can check.

use std::path::Path;

const LAYERS: [&str; 14] = [
    "num",
    "ecs",
    "systems",
    "modifiers",
    "visibility",
    "commands",
    "sim",
    "net",
    "present",
    "script",
    "strategy",
    "testing",
    "viewer",
    "cli",
];

/// The later layers that a file of this layer names in its code.
fn later_layers_named(layer: usize, source: &str) -> Vec<&'static str> {
    let code: String = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    LAYERS[layer + 1..]
        .iter()
        .copied()
        .filter(|it| code.contains(&format!("crate::{it}")))
        .collect()
}

fn for_each_source(folder: &Path, visit: &mut dyn FnMut(&Path, &str)) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            for_each_source(&path, visit);
        } else {
            visit(&path, &std::fs::read_to_string(&path).unwrap());
        }
    }
}

#[test]
fn no_layer_uses_a_later_one() {
    for (index, layer) in LAYERS.iter().enumerate() {
        for_each_source(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer),
            &mut |path, source| {
                assert_eq!(later_layers_named(index, source), [""; 0], "{}", path.display());
            },
        );
    }
}

#[test]
fn a_use_of_a_later_layer_is_noticed() {
    assert_eq!(
        later_layers_named(1, "use crate::num::Tick;\nuse crate::sim::Sim;\n/// crate::net"),
        ["sim"]
    );
}
