//! Generates events, in chains of five that are called stories.

use super::effects::count;
use super::generator::Generator;
use super::names::{self, STORY_LENGTH, Scope};
use super::text::{block, pair};
use super::triggers::has_flag;
use crate::Decimal;

/// The part that an event plays in its story.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// Sets the story's flag and gives its modifier.
    Opening,
    /// Waits for a tag, or for the flag or modifier of any story.
    Aside,
    /// Waits for the story's flag, and clears it.
    Ending,
    /// Counts, and fires the sequel.
    Incident,
    /// Is triggered only.
    Sequel,
}

impl Role {
    fn of(index: usize, stories: usize) -> Self {
        use Role::{Aside, Ending, Incident, Opening, Sequel};
        let roles: [Self; STORY_LENGTH] = match Scope::of(index / STORY_LENGTH) {
            // A story that is cut short could not clear its flag or fire its sequel.
            _ if index / STORY_LENGTH == stories => return Aside,
            Scope::Nation => [Opening, Aside, Ending, Incident, Sequel],
            Scope::Province => [Opening, Aside, Ending, Incident, Incident],
        };
        roles[index % STORY_LENGTH]
    }
}

pub(super) fn story(story: usize, events: Vec<String>) -> String {
    format!("{}\n\n{}", pair("namespace", names::namespace(story)), events.join("\n\n"))
}

pub(super) fn event(generator: &mut Generator, index: usize) -> String {
    let (story, role) = (index / STORY_LENGTH, Role::of(index, generator.counts.stories));
    let (scope, id) = (Scope::of(story), names::event_id(story, index % STORY_LENGTH));
    let mut body = vec![
        pair("id", &id),
        pair("title", generator.phrase(format!("{id}.t"), "A %")),
        pair("desc", generator.phrase(format!("{id}.d"), "Word of a % has reached the court.")),
    ];
    let is_hidden = generator.percent(5);
    body.extend(is_hidden.then(|| pair("hidden", "yes")));
    body.extend(
        (role == Role::Aside && generator.percent(30)).then(|| pair("fire_only_once", "yes")),
    );
    body.extend(timing(generator, role, story));
    let immediate = plot(generator, role, story);
    body.extend((!immediate.is_empty()).then(|| block("immediate", immediate)));
    let options = if is_hidden { 1 } else { generator.roll(1..=3) as usize };
    body.extend((0..options).map(|place| option(generator, scope, &id, place)));
    body.extend(generator.percent(10).then(|| block("after", [generator.change(scope)])));
    block(&format!("{}_event", scope.word()), body)
}

/// The effect that fires the sequel of a whole story for nations.
pub(super) fn fire_sequel(generator: &mut Generator, story: usize) -> String {
    let (id, days) = (names::event_id(story, STORY_LENGTH - 1), generator.roll(1..=365));
    format!("country_event = {{ id = {id} days = {days} }}")
}

fn timing(generator: &mut Generator, role: Role, story: usize) -> Vec<String> {
    let scope = Scope::of(story);
    let (opening, years) = match (role, scope) {
        (Role::Sequel, _) => return vec![pair("is_triggered_only", "yes")],
        (Role::Aside, _) => (generator.gate(scope), 2..=20),
        (Role::Ending, _) => (has_flag(scope, story), 1..=5),
        (_, Scope::Nation) => (generator.threshold(scope), 5..=30),
        // Provinces far outnumber nations, so each waits longer.
        (_, Scope::Province) => (generator.threshold(scope), 40..=150),
    };
    // A half-life is 0.693 of the mean time.
    let months = pair(
        "months",
        Decimal::from_int(12 * 693 * i64::from(generator.roll(years))) / 1000.into(),
    );
    let trigger = block("trigger", generator.trigger(scope, opening));
    vec![trigger, generator.weighted("mean_time_to_happen", months, scope)]
}

/// The effects that tie a story together, whichever option is chosen.
fn plot(generator: &mut Generator, role: Role, story: usize) -> Vec<String> {
    let scope = Scope::of(story);
    let flags = |verb: &str| {
        let own = pair(&format!("{verb}_{}_flag", scope.word()), names::flag(story));
        let global = names::global_flag(story).map(|it| pair(&format!("{verb}_global_flag"), it));
        [own].into_iter().chain(global)
    };
    match role {
        Role::Opening => {
            let modifier =
                (story < generator.counts.modifiers).then(|| generator.add_modifier(story));
            flags("set").chain(modifier).collect()
        }
        Role::Ending => flags("clr").collect(),
        Role::Incident if scope == Scope::Nation => {
            count(story).into_iter().chain([fire_sequel(generator, story)]).collect()
        }
        Role::Sequel => {
            // A sequel fires only a later story's, so that no chain is a cycle.
            let next = generator.story(scope).filter(|&next| next > story && generator.percent(40));
            Vec::from_iter(next.map(|next| fire_sequel(generator, next)))
        }
        Role::Aside | Role::Incident => Vec::new(),
    }
}

fn option(generator: &mut Generator, scope: Scope, id: &str, place: usize) -> String {
    let answer = ["Accept the %.", "Resist the %.", "Wait out the %."][place];
    let mut body = vec![pair("name", generator.phrase(format!("{id}.o{}", place + 1), answer))];
    // The first option has no condition, so that there is always one to choose.
    body.extend(
        (place > 0 && generator.percent(25)).then(|| block("trigger", [generator.common(scope)])),
    );
    let factor = pair("factor", 10 * generator.roll(1..=9));
    body.push(generator.weighted("ai_chance", factor, scope));
    body.extend(generator.effects(scope));
    block("option", body)
}
