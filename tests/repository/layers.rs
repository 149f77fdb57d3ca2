//! The rules of `docs/architecture.md` that a machine can check.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const LAYERS: [&str; 16] = [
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
    "http",
    "web",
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
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("../src").join(layer),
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

/// The entries of `src/` that are neither a layer's folder nor a crate root.
fn outside_layers<'a>(entries: &[&'a str]) -> Vec<&'a str> {
    let is_allowed = |it: &&str| LAYERS.contains(it) || ["lib.rs", "main.rs"].contains(it);
    entries.iter().copied().filter(|it| !is_allowed(it)).collect()
}

#[test]
fn everything_is_in_a_layer() {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR")).join("../src").read_dir().unwrap();
    let names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    assert_eq!(outside_layers(&Vec::from_iter(names.iter().map(String::as_str))), [""; 0]);
}

#[test]
fn a_file_or_folder_outside_the_layers_is_noticed() {
    assert_eq!(outside_layers(&["lib.rs", "net", "http.rs", "utils"]), ["http.rs", "utils"]);
}

/// Every path of two or more segments in a file's code, with `use` trees flattened. A `mod tests` at the
/// end of the file is left out.
fn paths_in(source: &str) -> Vec<Vec<&str>> {
    let lines = source.lines().take_while(|line| !line.starts_with("mod tests {"));
    let (mut paths, mut path, mut prefixes) = (Vec::new(), Vec::new(), Vec::<Vec<&str>>::new());
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_';
    for mut rest in lines.filter(|line| !line.trim_start().starts_with("//")) {
        while let Some(first) = rest.chars().next() {
            let (word, after) =
                rest.split_at(rest.find(|it| !is_in_word(it)).unwrap_or(rest.len()));
            if word.is_empty() {
                match first {
                    '{' => prefixes.push(std::mem::take(&mut path)),
                    '}' => _ = prefixes.pop(),
                    _ => paths.push(std::mem::take(&mut path)),
                }
                rest = &rest[first.len_utf8()..];
                continue;
            }
            if path.is_empty() {
                path = prefixes.last().cloned().unwrap_or_default();
            }
            path.push(word);
            rest = after.strip_prefix("::").unwrap_or_else(|| {
                paths.push(std::mem::take(&mut path));
                after
            });
        }
    }
    paths.retain(|path| path.len() > 1);
    paths
}

/// The source of each module, by its path, such as `cli::support::keys`.
type Modules = BTreeMap<String, String>;

/// The other modules that a module names. A path belongs to the longest module that it starts with.
fn imports<'m>(module: &str, modules: &'m Modules) -> BTreeSet<&'m str> {
    let resolve = |path: Vec<&str>| {
        let mut full = Vec::from_iter(module.split("::"));
        for segment in path {
            match segment {
                "crate" => full.clear(),
                "super" => _ = full.pop(),
                "self" => {}
                name => full.push(name),
            }
        }
        (1..=full.len()).rev().find_map(|end| modules.get_key_value(&full[..end].join("::")))
    };
    let found = paths_in(&modules[module]).into_iter().filter_map(resolve);
    found.map(|(name, _)| name.as_str()).filter(|&name| name != module).collect()
}

/// The modules that import themselves through others.
fn modules_in_cycles(modules: &Modules) -> Vec<&str> {
    let graph = BTreeMap::from_iter(modules.keys().map(|it| (it.as_str(), imports(it, modules))));
    let reaches_itself = |start: &&str| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![*start]);
        while let Some(module) = pending.pop() {
            pending.extend(graph[module].iter().copied().filter(|&it| reached.insert(it)));
        }
        reached.contains(start)
    };
    graph.keys().copied().filter(reaches_itself).collect()
}

fn cli_modules() -> Modules {
    let (src, mut modules) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../src"), Modules::new());
    for_each_source(&src.join("cli"), &mut |path, source| {
        let path = path.strip_prefix(&src).unwrap().with_extension("");
        let segments = path.iter().map(|it| it.to_str().unwrap()).filter(|&it| it != "mod");
        modules.insert(Vec::from_iter(segments).join("::"), source.into());
    });
    modules
}

#[test]
fn no_files_of_the_command_line_import_each_other_in_a_cycle() {
    assert_eq!(modules_in_cycles(&cli_modules()), [""; 0]);
}

#[test]
fn a_planted_cycle_is_noticed() {
    // `terminal` imports `line_queue`, so any import the other way closes a cycle.
    let cycle = ["cli::support::line_queue", "cli::support::terminal"];
    for (planted, expected) in [
        ("use super::terminal::print;", &cycle[..]),
        (
            "use crate::cli::{\n    support::{hook::ServerHook, terminal::{self, Pacer}},\n};",
            &cycle[..],
        ),
        ("fn f() { crate::cli::support::terminal::print(1); }", &cycle[..]),
        ("// use super::terminal::print;", &[]),
    ] {
        let mut modules = cli_modules();
        modules.get_mut(cycle[0]).unwrap().push_str(planted);
        assert_eq!(modules_in_cycles(&modules), expected, "{planted}");
    }
}
