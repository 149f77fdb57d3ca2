//! Records that are not whole, or not honest.

use std::fs;

use fogline::*;

use super::damage::{file_of_kind, frame_head, frames_of};
use super::lively::*;
use super::records::{day_of, new_path};

fn recorded(days: u32, days_between_syncs: u32) -> Vec<u8> {
    let (mut sim, path) = (lively_unchecked(3).build().unwrap(), new_path());
    let mut recorder = Recorder::start(&mut sim, &path).unwrap();
    for _ in 0..days / days_between_syncs {
        sim.run_days(days_between_syncs);
        recorder.sync().unwrap();
    }
    recorder.finish(&sim).unwrap();
    fs::read(path).unwrap()
}

fn show_all(bytes: &[u8]) -> Result<(), SaveError> {
    let path = new_path();
    fs::write(&path, bytes).unwrap();
    let mut replay = lively_unchecked(0).replay(Record::read(&path)?)?;
    for tick in [replay.last_tick(), Tick(3), replay.first_tick()] {
        replay.seek(tick)?;
        day_of(replay.sim());
    }
    Ok(())
}

#[test]
fn a_flipped_bit_before_the_last_frame_is_refused_with_its_place() {
    let whole = recorded(10, 5);
    for byte in (7..whole.len() - 44).step_by(11) {
        let mut flipped = whole.clone();
        flipped[byte] ^= 1 << (byte % 8);
        assert_refused(show_all(&flipped), &["damaged: the part that starts at byte"]);
    }
}

#[test]
fn a_record_that_changes_under_a_replay_is_an_error_from_which_it_recovers() {
    let (whole, path) = (recorded(10, 5), new_path());
    fs::write(&path, &whole).unwrap();
    let mut replay = lively(0).replay(Record::read(&path).unwrap()).unwrap();
    fs::write(&path, vec![0; whole.len()]).unwrap();
    assert_refused(replay.seek(Tick(9)), &["damaged"]);
    fs::write(&path, &whole).unwrap();
    replay.verify().unwrap();
    assert_eq!(replay.sim().hash(), after_days(3, 10).hash());
}

#[test]
fn forged_parts_give_a_day_or_an_error() {
    let frames = frames_of(&recorded(10, 5));
    let (mut dice, mut shown) = (Seed::from(1).dice(Tick(0), "forgery", 0_u64), 0);
    for _ in 0..1_500 {
        let (mut forged, which) = (frames.clone(), dice.below(frames.len() as u64) as usize);
        let (other, byte) = (
            dice.below(frames.len() as u64) as usize,
            dice.below(frames[which].len() as u64) as usize,
        );
        match dice.below(8) {
            0 => drop(forged.drain(which & !1..(which & !1) + 2)),
            1 => (0..2).for_each(|half| forged.swap(which & !1 | half, other & !1 | half)),
            2 => forged[which][byte] = forged[which][byte].wrapping_add(1),
            _ => forged[which][byte] = dice.bits() as u8,
        }
        shown += usize::from(show_all(&file_of_kind(b"FOGLINER", 2, &forged)).is_ok());
    }
    assert!((100..1_400).contains(&shown), "{shown}");
}

#[test]
fn a_record_s_limit_is_for_each_frame_and_it_is_never_in_memory_whole() {
    let (mut frames, path) = (frames_of(&recorded(10, 5)), new_path());
    // Outlines that no step uses are checked and not unpacked. These would unpack to 600 MiB.
    let (head, first) = (frames[0].clone(), frames.len());
    frames.extend([head, vec![0; 60 << 20]]);
    let mut file = file_of_kind(b"FOGLINER", 2, &frames[..first]);
    let packed = frames.drain(first..).map(|it| (zstd::bulk::compress(&it, 1).unwrap(), it.len()));
    let packed = Vec::from_iter(packed);
    file.truncate(file.len() - 44);
    for (packed, length) in packed.iter().cycle().take(20) {
        let frame = [&frame_head(packed.len(), *length), &packed[..]].concat();
        let checksum = blake3::keyed_hash(file.last_chunk().unwrap(), &frame);
        file.extend(frame.iter().chain(checksum.as_bytes()));
    }
    show_all(&file).unwrap();
    file.extend(frame_head(10, (512 << 20) + 1));
    assert_refused(show_all(&file), &["limit of 512 MiB"]);

    let peaks = [2_000, 8_000].map(|days| {
        fs::write(&path, recorded(days, 250)).unwrap();
        let seek = || {
            let mut replay =
                lively_unchecked(0).threads(1).replay(Record::read(&path).unwrap()).unwrap();
            (0..days).step_by(days as usize / 20).for_each(|it| replay.seek(Tick(it)).unwrap());
        };
        (allocation_counter::measure(seek).bytes_max, path.metadata().unwrap().len())
    });
    let [(short, short_file), (long, long_file)] = peaks;
    assert!(long.saturating_sub(short) < (long_file - short_file) / 10, "{peaks:?}");
}

#[test]
fn a_stream_of_saves_that_is_cut_off_or_out_of_order_leaves_no_record() {
    let (folder, piece) =
        (tempfile::tempdir().unwrap(), |it: &[u8]| [&(it.len() as u32).to_le_bytes(), it].concat());
    let day = |days| {
        [piece(&after_days(3, days).save().unwrap().to_bytes().unwrap()), piece(&[0x90])].concat()
    };
    let (path, end) = (folder.path().join("new"), piece(&[]));
    for (stream, cause) in [
        (vec![day(1), day(2)], "they stop before their end"),
        (vec![day(2), day(1), end.clone()], "not in order"),
        (vec![day(1), piece(b"no save")], "a file of another program"),
        (vec![end], "there are none"),
        (vec![vec![0xff; 4]], "limit of 512 MiB"),
    ] {
        assert_refused(Record::import(&stream.concat()[..], &path), &[cause]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
