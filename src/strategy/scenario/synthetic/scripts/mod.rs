//! Makes up events, decisions and effect templates that have the shape of a real mod's.

mod decisions;
mod effects;
mod events;
mod generator;
mod names;
mod templates;
mod text;
mod triggers;

use super::Synthetic;
use generator::Generator;
use names::{Counts, STORY_LENGTH};

/// Real mods have many small files, and opening them is much of the time that loading takes.
const DECISIONS_PER_FILE: usize = 2;
const TEMPLATES_PER_FILE: usize = 5;
const PHRASES_PER_FILE: usize = 500;

/// The name and text of each file.
pub(super) fn files(plan: &Synthetic) -> Vec<(String, String)> {
    let counts = Counts::new(plan);
    let (mut files, mut phrases) = (Vec::new(), Vec::new());
    let mut folder = |name: &str, count, in_a_file, script: Script, join: JoinScripts| {
        for (part, first) in (0..count).step_by(in_a_file).enumerate() {
            let write =
                |index| script(&mut Generator::new(&counts, name, index, &mut phrases), index);
            let scripts = (first..count.min(first + in_a_file)).map(write).collect();
            files.push((format!("{name}/part_{part:05}.txt"), join(part, scripts) + "\n"));
        }
    };
    let bare: JoinScripts = |_, scripts| scripts.join("\n\n");
    let wrapped: JoinScripts = |_, scripts| text::block("country_decisions", scripts);
    let (modifiers, policies) = (counts.modifiers, plan.effects - counts.modifiers);
    folder("events", plan.events, STORY_LENGTH, events::event, events::story);
    folder("decisions", plan.decisions, DECISIONS_PER_FILE, decisions::decision, wrapped);
    folder("common/event_modifiers", modifiers, TEMPLATES_PER_FILE, templates::modifier, bare);
    folder("common/effects", policies, TEMPLATES_PER_FILE, templates::policy, bare);
    for (part, phrases) in phrases.chunks(PHRASES_PER_FILE).enumerate() {
        let text = format!("l_english:\n{}", phrases.concat());
        files.push((format!("localisation/part_{part:05}_l_english.yml"), text));
    }
    files
}

/// Writes the script that has this index.
type Script = fn(&mut Generator, usize) -> String;
/// Joins scripts into the file that has this index.
type JoinScripts = fn(usize, Vec<String>) -> String;
