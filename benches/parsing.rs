//! Our script reader beside jomini's, on the same bytes: the reference scenario's scripts, and
//! Anbennar's if `FOGLINE_MODS` names a folder that holds it unpacked as `anbennar`.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode, Throughput};
use fogline::script::Document;
use fogline::strategy::Synthetic;
use jomini::TextTape;

type Reader = fn(&[u8]);

/// Fogline's reader also decodes the text and keeps a copy, which jomini leaves to its caller.
const READERS: [(&str, Reader); 2] = [
    ("fogline", |bytes| drop(black_box(Document::parse("script.txt", bytes)))),
    ("jomini", |bytes| drop(black_box(TextTape::from_slice(bytes)))),
];

fn scripts_below(folder: &Path) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap_or_else(|why| panic!("{}: {why}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let mut scripts = Vec::new();
    for path in paths {
        if path.is_dir() {
            scripts.extend(scripts_below(&path));
        } else if path.extension().is_some_and(|it| it == "txt" || it == "map") {
            scripts.push(fs::read(path).unwrap());
        }
    }
    scripts
}

fn measure(criterion: &mut Criterion, name: &str, folder: &Path) {
    let scripts = scripts_below(folder);
    let bytes = scripts.iter().map(Vec::len).sum::<usize>() as u64;
    let mut group = criterion.benchmark_group(format!("parsing/{name}"));
    group.sampling_mode(SamplingMode::Flat).sample_size(20).throughput(Throughput::Bytes(bytes));
    let fastest = READERS.map(|(reader, read)| {
        let mut fastest: Option<Duration> = None;
        let mut pass = || {
            let start = Instant::now();
            scripts.iter().for_each(|script| read(script));
            let time = start.elapsed();
            fastest = Some(fastest.unwrap_or(time).min(time));
            time
        };
        group.bench_function(reader, |bencher| {
            bencher.iter_custom(|passes| (0..passes).map(|_| pass()).sum());
        });
        fastest
    });
    group.finish();
    // The fastest passes, since those are the least disturbed by other programs.
    if let [Some(ours), Some(theirs)] = fastest {
        let (files, ratio) = (scripts.len(), ours.div_duration_f64(theirs));
        println!("{name}: {files} files, {bytes} bytes; {ours:.1?} / {theirs:.1?} = {ratio:.2}");
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let folder = tempfile::tempdir().unwrap();
    let world = Synthetic::new(10_000, 256).units(5_000);
    world.events(1_000).decisions(500).effects(2_000).write(folder.path()).unwrap();
    measure(&mut criterion, "generated", folder.path());
    if let Some(mods) = std::env::var_os("FOGLINE_MODS") {
        measure(&mut criterion, "anbennar", &Path::new(&mods).join("anbennar"));
    }
    criterion.final_summary();
}
