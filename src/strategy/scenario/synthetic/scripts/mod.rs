//! Makes up events, decisions and effect templates that have the shape of a real mod's.

mod actions;
mod author;
mod cast;
mod conditions;
mod decisions;
mod events;
mod templates;
mod text;

use super::Synthetic;
use author::Author;
use cast::{Cast, STORY_LENGTH};

/// Real mods have many small files, and opening them is much of the time that loading takes.
const DECISIONS_IN_A_FILE: usize = 2;
const TEMPLATES_IN_A_FILE: usize = 5;
const PHRASES_IN_A_FILE: usize = 500;

/// The name and text of each file.
pub(super) fn files(plan: &Synthetic) -> Vec<(String, String)> {
    let cast = Cast::new(plan);
    let (mut files, mut phrases) = (Vec::new(), Vec::new());
    let mut folder = |name: &str, count, in_a_file, script: Script, frame: Frame| {
        for (part, first) in (0..count).step_by(in_a_file).enumerate() {
            let write = |index| script(&mut Author::new(&cast, name, index, &mut phrases), index);
            let scripts = (first..count.min(first + in_a_file)).map(write).collect();
            files.push((format!("{name}/part_{part:05}.txt"), frame(part, scripts) + "\n"));
        }
    };
    let bare: Frame = |_, scripts| scripts.join("\n\n");
    let wrapped: Frame = |_, scripts| text::block("country_decisions", scripts);
    let (modifiers, policies) = (cast.modifiers, plan.effects - cast.modifiers);
    folder("events", plan.events, STORY_LENGTH, events::event, events::story);
    folder("decisions", plan.decisions, DECISIONS_IN_A_FILE, decisions::decision, wrapped);
    folder("common/event_modifiers", modifiers, TEMPLATES_IN_A_FILE, templates::modifier, bare);
    folder("common/effects", policies, TEMPLATES_IN_A_FILE, templates::policy, bare);
    for (part, phrases) in phrases.chunks(PHRASES_IN_A_FILE).enumerate() {
        let text = format!("l_english:\n{}", phrases.concat());
        files.push((format!("localisation/part_{part:05}_l_english.yml"), text));
    }
    files
}

/// Writes the script that has this index.
type Script = fn(&mut Author, usize) -> String;
/// Joins scripts into the file that has this index.
type Frame = fn(usize, Vec<String>) -> String;
