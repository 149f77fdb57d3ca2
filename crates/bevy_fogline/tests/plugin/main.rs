//! The plugin in a headless app. After every frame, the rig compares Bevy's entities with the view.

mod entities;
mod rig;
#[path = "../../examples/ships/rules.rs"]
mod rules;
mod sessions;

#[test]
fn the_guide_shows_the_example_in_thirty_lines() {
    let example = include_str!("../../examples/ships/main.rs");
    assert!(include_str!("../../../../docs/bevy.md").contains(example));
    assert!(example.lines().filter(|it| !it.is_empty()).count() <= 30);
}
