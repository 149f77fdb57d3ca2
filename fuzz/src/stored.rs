//! Saves, records, journals and caches. No mutation would get past their checksums, so an input is the
//! contents of a file's frames, which are packed here. Its first byte picks the game.

use std::fs;

use fogline::{Deferred, Faction, Now, Rate, Record, Recorder, Save, Sim, SimBuilder, StateFolder};

use crate::messages::converse;
use crate::{Outcome, joined, parts};

const PREAMBLE: usize = 16;
const HEAD: usize = 12;
const GAMES: [u8; 3] = [0, 1, EVENTFUL];
/// Bits of the first byte: a game that gains a faction and ends, and the game of the samples of format 1.
pub const EVENTFUL: u8 = 4;
const FORMAT_1: u8 = 16;
/// The most ticks that a target plays. A stored match may have any number, and the target tests reading.
const MOST_TICKS: u32 = 40;

pub fn game(choice: u8) -> SimBuilder {
    let game = match choice {
        _ if choice & FORMAT_1 != 0 => crate::sample_game::game().threads(1),
        _ if choice.is_multiple_of(2) => crate::lively::lively_unchecked(1).threads(1),
        _ => crate::scripts::scripted(None),
    };
    if choice & EVENTFUL != 0 { game.system(Rate::Daily, rebel_and_win) } else { game }
}

fn rebel_and_win(now: Now, mut deferred: Deferred<'_>) {
    match now.tick().0 {
        2 => deferred.write(|world| _ = world.create_faction("rebels")),
        10 => deferred.write(|world| world.end_match([Faction::new(0)], "time")),
        _ => {}
    }
}

fn guarded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &blake3::hash(bytes).as_bytes()[..4]].concat()
}

fn pack(sort: u8, frames: &[&[u8]]) -> Vec<u8> {
    pack_as(2, sort, frames)
}

fn pack_as(format: u32, sort: u8, frames: &[&[u8]]) -> Vec<u8> {
    let mut file = guarded(&[b"FOGLINE", &[sort][..], &format.to_le_bytes()].concat());
    let mut checksum = *blake3::hash(&file).as_bytes();
    let packed = frames.iter().map(|it| (zstd::bulk::compress(it, -5).unwrap(), it.len()));
    for (packed, length) in packed.chain((sort != b'J').then(Default::default)) {
        let head =
            guarded([packed.len() as u32, length as u32].map(u32::to_le_bytes).as_flattened());
        checksum = *blake3::Hasher::new_keyed(&checksum)
            .update(&head)
            .update(&packed)
            .finalize()
            .as_bytes();
        file.extend([&head, &packed, &checksum[..]].concat());
    }
    file
}

fn unpack(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut rest, mut frames) = (&file[PREAMBLE..], Vec::new());
    while let Some(length @ 1..) = rest.first_chunk().map(|it| u32::from_le_bytes(*it) as usize) {
        frames.push(zstd::bulk::decompress(&rest[HEAD..][..length], 1 << 24).unwrap());
        rest = &rest[HEAD + length + 32..];
    }
    frames
}

fn split(input: &[u8]) -> Result<(SimBuilder, Vec<&[u8]>), &'static str> {
    let (&choice, rest) = input.split_first().ok_or("it is empty")?;
    Ok((game(choice), parts(rest)))
}

fn seeds(files: impl Fn(u8, Sim) -> Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let seed = |choice| {
        let mut sim = game(choice).build().unwrap();
        sim.run_days(6);
        [vec![choice], joined(files(choice, sim).iter().flat_map(|it| unpack(it)))].concat()
    };
    GAMES.map(seed).into()
}

/// What is loaded must be fit to play, to show and to save.
fn exercise(mut sim: Sim) -> Outcome {
    sim.run_days(3);
    sim.ruleset().factions().for_each(|it| drop(sim.view(it).to_json()));
    drop(sim.world().to_json());
    Ok(sim.save().map(drop)?)
}

pub fn saves() -> Vec<Vec<u8>> {
    let old = unpack(include_bytes!("../../tests/saves/samples/format-1/match.save"));
    let mut all = seeds(|_, sim| vec![sim.save().unwrap().to_bytes().unwrap()]);
    all.push([vec![FORMAT_1], joined(old)].concat());
    all
}

pub fn save(input: &[u8]) -> Outcome {
    _ = Save::from_bytes(input);
    let (game, frames) = split(input)?;
    let format = if input[0] & FORMAT_1 != 0 { 1 } else { 2 };
    exercise(game.load(&Save::from_bytes(&pack_as(format, b'S', &frames))?)?)
}

pub fn records() -> Vec<Vec<u8>> {
    seeds(|_, mut sim| {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let recorder = Recorder::start(&mut sim, &path).unwrap();
        sim.set_player(crate::realms::AAA, true);
        sim.run_days(8);
        recorder.finish(&sim).unwrap();
        vec![fs::read(path).unwrap()]
    })
}

pub fn record(input: &[u8]) -> Outcome {
    let ((game, frames), path) =
        (split(input)?, tempfile::NamedTempFile::new().unwrap().into_temp_path());
    fs::write(&path, pack(b'R', &frames)).unwrap();
    show(game, Record::read(&path)?)
}

fn show(game: SimBuilder, record: Record) -> Outcome {
    let mut replay = game.replay(record)?;
    for tick in [replay.first_tick() + MOST_TICKS / 2, replay.last_tick(), replay.first_tick()] {
        replay.seek(tick)?;
        replay.sim().ruleset().factions().for_each(|it| drop(replay.sim().view(it).to_json()));
    }
    Ok(())
}

/// For each of three ticks, a save's two frames and its levels.
pub fn imports() -> Vec<Vec<u8>> {
    // In MessagePack: one kind, whose entity 1 is known to all, and better to faction 0.
    let levels = b"\x91\x91\x92\x01\xc4\x04\x01\x00\x00\x03".to_vec();
    let seed = |choice| {
        let mut sim = game(choice).build().unwrap();
        let tick = |_| {
            sim.tick();
            unpack(&sim.save().unwrap().to_bytes().unwrap()).into_iter().chain([levels.clone()])
        };
        [vec![choice], joined((0..3).flat_map(tick))].concat()
    };
    GAMES.map(seed).into()
}

pub fn import(input: &[u8]) -> Outcome {
    let ((game, frames), folder) = (split(input)?, tempfile::tempdir().unwrap());
    let (path, mut stream) = (folder.path().join("new"), Vec::new());
    let (ticks, rest) = frames.as_chunks();
    for &[header, state, levels] in ticks {
        for piece in [&pack(b'S', &[header, state]), levels] {
            stream.extend([&(piece.len() as u32).to_le_bytes(), piece].concat());
        }
    }
    stream.extend(rest.first().map_or(&[0; 4][..], |it| it));
    Record::import(&stream[..], &path)?;
    // Importing needs no game, so the game may still refuse the record.
    _ = show(game, Record::read(&path)?);
    Ok(())
}

const AUTOSAVE: &str = "autosave-000000000006.fog";
const JOURNAL: &str = "journal-000000000006.fog";

pub fn journals() -> Vec<Vec<u8>> {
    seeds(|_, mut sim| {
        let path = tempfile::tempdir().unwrap();
        let mut folder = StateFolder::open(&path).unwrap();
        for _ in 0..6 {
            folder.commit(&mut sim).unwrap();
            sim.tick();
        }
        [AUTOSAVE, JOURNAL].map(|name| fs::read(path.path().join(name)).unwrap()).into()
    })
}

pub fn journal(input: &[u8]) -> Outcome {
    let ((game, frames), path) = (split(input)?, tempfile::tempdir().unwrap());
    let (save, steps) = frames.split_at_checked(2).ok_or("it has no autosave")?;
    let mut journal = pack(b'J', steps);
    // The journal's last write may be torn.
    journal.truncate(journal.len() - if input.len() % 4 == 3 { input.len() % 15 } else { 0 });
    fs::write(path.path().join(AUTOSAVE), pack(b'S', save)).unwrap();
    fs::write(path.path().join(JOURNAL), journal).unwrap();
    exercise(StateFolder::open(&path)?.resume(game)?)
}

pub fn caches() -> Vec<Vec<u8>> {
    seeds(|choice, _| vec![converse(choice, None).client.cache().unwrap()])
}

pub fn cache(input: &[u8]) -> Outcome {
    let (choice, file) =
        (*input.first().ok_or("it is empty")? & (EVENTFUL | 1), pack(b'C', &parts(&input[1..])));
    // Whatever cache it is given, a client must end up with its view.
    let talk = converse(choice, Some(&file));
    assert_eq!(talk.error, None);
    Ok(())
}
