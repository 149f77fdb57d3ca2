//! The determinism check: running a game twice under different conditions, and naming the cause of a desync.

use std::fmt;

use super::shuffle_storage;
use crate::num::Tick;
use crate::sim::{Difference, Sim, SimBuilder, differences};

/// The first way in which two runs of one game differed.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Desync {
    /// The tick at whose end the runs first differed.
    pub tick: Tick,
    /// What caused the difference, such as "the system `my_game::trade`", "the AI" or "saving and loading".
    pub culprit: String,
    /// The entity, as its kind and its name or key, unless the difference is outside every entity.
    pub entity: Option<String>,
    /// The field, as `COMPONENT.FIELD`, or what else differs.
    pub field: String,
    /// The field's value in each run.
    pub values: [String; 2],
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, culprit, entity, field, values: [plain, varied] } = self;
        let entity = entity.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        write!(
            f,
            "on tick {}, after {culprit}, {field}{entity} is {plain} in one run and {varied} in the other",
            tick.0
        )
    }
}

/// Prints the same sentence as `Display`, since a test's `unwrap` shows the `Debug` form.
impl fmt::Debug for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Plays a game twice for `days` days, and compares the runs after every tick.
///
/// One run is plain. The other has other thread counts, has its storage shuffled and its caches
/// checked on every tick, and on ticks 1, 2, 4, 8 and so on is saved, and loaded into a new
/// `game()`. Commands come from the game's [AI](SimBuilder::ai), so give it one that tries them all.
///
/// ```
/// use std::collections::HashSet;
/// use fogline::testing::check_determinism;
/// use fogline::{Component, Global, Rate, ResMut, Sim};
///
/// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// #[component(Global)]
/// struct Throne { heir: u32 }
///
/// fn elect(mut throne: ResMut<Throne>) {
///     throne.heir = HashSet::<u32>::from_iter(0..99).into_iter().next().unwrap();
/// }
///
/// let game = || Sim::builder().resource(Throne { heir: 0 }).system(Rate::Daily, elect);
/// let desync = check_determinism(30, game).unwrap_err();
/// assert!(desync.culprit.contains("elect") && desync.field == "throne.heir");
/// ```
///
/// # Errors
/// Returns the first difference between the two runs, if there is one.
///
/// # Panics
/// If the game cannot be built.
pub fn check_determinism(days: u32, game: impl Fn() -> SimBuilder) -> Result<(), Box<Desync>> {
    play_twice(days, &game)
}

fn play_twice(days: u32, game: &dyn Fn() -> SimBuilder) -> Result<(), Box<Desync>> {
    let build = |threads| match game().seed_unless_given(1).threads(threads).build() {
        Ok(sim) => sim,
        Err(error) => panic!("the game cannot be built: {error}"),
    };
    let (mut runs, mut thread_counts) = ([build(1), build(2)], [8, 3, 2].into_iter().cycle());
    compare_states(&runs, |_| "setting up")?;
    runs.iter_mut().for_each(|sim| sim.world.attach_probe());
    for tick in 1..=runs[0].now().calendar().ticks_in(days) {
        shuffle_storage(&mut runs[1], tick.into());
        runs.iter_mut().for_each(Sim::tick);
        compare_tick(&mut runs)?;
        let failed = |culprit: &str, field: &str, error: String| Desync {
            tick: Tick(tick),
            culprit: culprit.into(),
            entity: None,
            field: field.into(),
            values: ["fine".into(), format!("not ({error})")],
        };
        runs[1]
            .check_caches()
            .map_err(|stale| failed("updating caches", "a cache", stale.to_string()))?;
        if tick.is_power_of_two() {
            let fresh = game().threads(thread_counts.next().unwrap_or(2));
            let loaded = runs[1].save().and_then(|save| fresh.load(&save));
            runs[1] = loaded
                .map_err(|error| failed("saving and loading", "the match", error.to_string()))?;
            compare_states(&runs, |_| "saving and loading")?;
            runs[1].world.attach_probe();
        }
    }
    Ok(())
}

fn desync(sim: &Sim, culprit: &str, difference: &Difference<'_>) -> Desync {
    let (tick, (entity, field)) = (sim.now().tick(), difference.entity_and_field());
    Desync { tick, culprit: culprit.into(), entity, field, values: difference.texts() }
}

fn compare_states(
    runs: &[Sim; 2],
    culprit: fn(&Difference<'_>) -> &'static str,
) -> Result<(), Box<Desync>> {
    let hashes = runs.each_ref().map(Sim::hash);
    if hashes[0] == hashes[1] {
        return Ok(());
    }
    let states = runs.each_ref().map(Sim::state_to_json);
    let hashes = hashes.map(|hash| hash.to_string().into());
    let first = differences(states.each_ref().map(Some)).into_iter().next();
    let first = first.unwrap_or(Difference {
        path: vec!["the hash".into()],
        values: hashes.each_ref().map(Some),
    });
    Err(desync(&runs[0], culprit(&first), &first).into())
}

fn compare_tick(runs: &mut [Sim; 2]) -> Result<(), Box<Desync>> {
    let [plain, varied] = runs.each_mut().map(|sim| sim.world.take_probed_parts());
    let orders =
        runs.each_mut().map(|sim| Vec::from_iter(sim.take_log().into_iter().map(|it| it.order)));
    let culprit = |it: &Difference<'_>| {
        if it.path[0] == "knowledge" { "sight and forgetting" } else { "the tick" }
    };
    let Err(at_end) = compare_states(runs, culprit) else { return Ok(()) };
    if orders[0] != orders[1] {
        return Err(Desync { culprit: "the AI".into(), ..*at_end }.into());
    }
    let Some((plain, varied)) = plain.iter().zip(&varied).find(|(a, b)| a != b) else {
        return Err(at_end);
    };
    let Some((entity, values)) = runs[0].world.first_difference([plain, varied]) else {
        return Err(Desync { culprit: plain.name.clone(), ..*at_end }.into());
    };
    let mut first = differences(values.each_ref().map(Option::as_ref)).into_iter().next();
    first.iter_mut().for_each(|it| _ = it.path.splice(..0, entity.clone()));
    Err(first
        .map_or(Desync { culprit: plain.name.clone(), ..*at_end }, |it| {
            desync(&runs[0], &plain.name, &it)
        })
        .into())
}
