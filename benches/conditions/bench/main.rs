//! One condition in the poll and on the stack machine, beside native Rust and Lua.

mod lua;
mod workload;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use fogline::script::{Columns, Reader, Truth};
use mlua::Lua;
use workload::{Court, REALMS, Workload, realms};

const POLL: &str = "poll";
const MACHINE: &str = "stack machine";
const NATIVE: [&str; 2] = ["native, ECS", "native, plain slice"];
const LUA: [&str; 2] = ["Lua, functions", "Lua, userdata"];

/// A processor learns the branches of one world that is tested again and again, as it never can
/// in a match. Testing several worlds in turn defeats that branch prediction.
const SETTINGS: [(&str, u64); 2] = [("one world", 1), ("eight worlds", 8)];
const ROUNDS: usize = 25;
const PASSES_A_TURN: usize = 16;

/// Counts the realms of one world that pass.
type Count<'a> = Box<dyn FnMut() -> usize + 'a>;

fn ways_to_count<'a>(workload: &'a Workload, lua: &Lua) -> [(&'static str, Count<'a>); 6] {
    let Workload { sim, condition, courts } = workload;
    let mut columns = Columns::default();
    // This is the poll's own code, and keeps nothing from one call to the next.
    let poll = move || condition.select(black_box(sim.world()), &mut columns).unwrap().count();
    let machine = || {
        let reader = Reader::from(black_box(sim.world()));
        realms().filter(|&realm| condition.test(black_box(&reader), realm) == Truth::Yes).count()
    };
    let in_ecs = || {
        let courts = black_box(sim.world()).values::<Court>();
        courts.iter().filter(|(_, court)| court.passes()).count()
    };
    let in_slice = move || black_box(courts).iter().filter(|court| court.passes()).count();
    [
        (POLL, Box::new(poll)),
        (MACHINE, Box::new(machine)),
        (NATIVE[0], Box::new(in_ecs)),
        (NATIVE[1], Box::new(in_slice)),
        (LUA[0], Box::new(lua::through_functions(lua, courts))),
        (LUA[1], Box::new(lua::through_userdata(lua, courts))),
    ]
}

struct Contender<'a> {
    name: &'static str,
    /// For each world, a way to count and the right answer.
    worlds: Vec<(Count<'a>, usize)>,
    latest: usize,
}

impl Contender<'_> {
    /// Tests every realm of the next world.
    fn pass(&mut self) {
        self.latest = (self.latest + 1) % self.worlds.len();
        let (count, expected) = &mut self.worlds[self.latest];
        assert_eq!(count(), *expected, "{} counts differently", self.name);
    }

    /// The time of its fastest pass, which is the one least disturbed by other programs.
    fn turn(&mut self) -> Duration {
        let timed = |_| {
            let start = Instant::now();
            self.pass();
            start.elapsed()
        };
        (0..PASSES_A_TURN).map(timed).min().unwrap()
    }
}

fn contenders<'a>(workloads: &'a [Workload], lua: &Lua) -> Vec<Contender<'a>> {
    let mut contenders: Vec<Contender> = Vec::new();
    for workload in workloads {
        let expected = workload.courts.iter().filter(|court| court.passes()).count();
        assert!((1_400..1_600).contains(&expected), "{expected} is not 15%");
        for (place, (name, count)) in ways_to_count(workload, lua).into_iter().enumerate() {
            if place == contenders.len() {
                contenders.push(Contender { name, worlds: Vec::new(), latest: 0 });
            }
            contenders[place].worlds.push((count, expected));
        }
    }
    contenders
}

/// Criterion times one contender after another, so the ratios come from short turns instead.
fn print_ratios(setting: &str, contenders: &mut [Contender]) {
    let mut fastest = Vec::from_iter(contenders.iter().map(|it| (it.name, f64::MAX)));
    for _ in 0..ROUNDS {
        for (contender, (_, time)) in contenders.iter_mut().zip(&mut fastest) {
            *time = time.min(contender.turn().as_secs_f64() * 1e9 / f64::from(REALMS));
        }
    }
    println!("{setting}: nanoseconds an entity, in the fastest pass of {ROUNDS} turns");
    fastest.iter().for_each(|(name, time)| println!("  {name:<20}{time:>8.2}"));
    let time = |name| fastest.iter().find(|it| it.0 == name).unwrap().1;
    for (ours, theirs) in [(POLL, NATIVE), (MACHINE, LUA)] {
        for theirs in theirs {
            println!("  {ours} / {theirs} = {:.2}", time(ours) / time(theirs));
        }
    }
}

fn main() {
    let (mut criterion, lua) = (Criterion::default().configure_from_args(), Lua::new());
    for (setting, worlds) in SETTINGS {
        let workloads: Vec<Workload> = (1..=worlds).map(Workload::new).collect();
        let mut contenders = contenders(&workloads, &lua);
        let mut group = criterion.benchmark_group(format!("condition/{setting}"));
        group.sampling_mode(SamplingMode::Flat).sample_size(20);
        group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
        group.throughput(Throughput::Elements(REALMS.into()));
        for contender in &mut contenders {
            group.bench_function(contender.name, |bencher| bencher.iter(|| contender.pass()));
        }
        group.finish();
        print_ratios(setting, &mut contenders);
    }
    criterion.final_summary();
}
