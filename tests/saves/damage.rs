//! Files that are not whole, not ours, or not honest.

use fogline::*;

use super::lively::*;

fn guarded(bytes: &[u8]) -> Vec<u8> {
    [bytes, &blake3::hash(bytes).as_bytes()[..4]].concat()
}

pub fn frame_head(packed: usize, unpacked: usize) -> Vec<u8> {
    guarded([packed as u32, unpacked as u32].map(u32::to_le_bytes).as_flattened())
}

/// The format as `docs/saves.md` gives it, with valid checksums around any contents.
fn file_of(format: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    file_of_kind(b"FOGLINES", format, frames)
}

pub fn file_of_kind(magic: &[u8; 8], format: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let mut file = guarded(&[magic, &format.to_le_bytes()[..]].concat());
    let mut checksum = blake3::hash(&file);
    for contents in frames.iter().map(Some).chain([None]) {
        let packed = contents.map(|it| zstd::bulk::compress(it, 1).unwrap()).unwrap_or_default();
        let frame = [frame_head(packed.len(), contents.map_or(0, Vec::len)), packed].concat();
        checksum = blake3::keyed_hash(checksum.as_bytes(), &frame);
        file.extend(frame.iter().chain(checksum.as_bytes()));
    }
    file
}

pub fn frames_of(file: &[u8]) -> Vec<Vec<u8>> {
    let (mut frames, mut rest) = (Vec::new(), &file[16..]);
    while let length @ 1.. = u32::from_le_bytes(*rest.first_chunk().unwrap()) as usize {
        frames.push(zstd::decode_all(&rest[12..][..length]).unwrap());
        rest = &rest[12 + length + 32..];
    }
    frames
}

fn whole() -> Vec<u8> {
    after_days(1, 40).save().unwrap().to_bytes().unwrap()
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused_with_its_cause() {
    let whole = whole();
    let problem = |bytes: &[u8], is_right: fn(&SaveProblem) -> bool| {
        Save::from_bytes(bytes).is_err_and(|it| is_right(it.problem()))
    };
    for length in 0..whole.len() {
        assert!(
            problem(&whole[..length], |it| matches!(it, SaveProblem::Truncated { .. })),
            "{length}"
        );
    }
    for bit in 7 * 8..whole.len() * 8 {
        let mut flipped = whole.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(problem(&flipped, |it| matches!(it, SaveProblem::Damaged { .. })), "{bit}");
    }
    assert_refused(Save::from_bytes(&[&whole[..], b"x"].concat()), &["more bytes follow"]);
}

#[test]
fn a_foreign_file_is_named_for_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("odd.fog");
    assert_refused(Save::read(&path), &["odd.fog", "os error 2"]);
    std::fs::write(&path, "{\"date\": 1}").unwrap();
    assert_refused(Save::read(&path), &["odd.fog", "another program, not a save"]);
    std::fs::write(&path, whole()).unwrap();
    assert_refused(Record::read(&path), &["odd.fog", "a save, not a record"]);
}

#[test]
fn a_newer_format_is_refused_clearly() {
    let frames = frames_of(&whole());
    assert_eq!(file_of(2, &frames), whole());
    assert_refused(Save::from_bytes(&file_of(3, &frames)), &["format 3", "up to 2", "newer"]);
}

#[test]
fn sizes_and_nesting_that_a_file_only_claims_cost_nothing() {
    let preamble = &whole()[..16];
    for (packed, unpacked, cause) in
        [(9, 1 << 30, "512 MiB"), (1 << 30, 9, "512 MiB"), (500 << 20, 9, "cut short")]
    {
        assert_refused(
            Save::from_bytes(&[preamble, &frame_head(packed, unpacked)].concat()),
            &[cause],
        );
    }
    let header = frames_of(&whole()).remove(0);
    let under_unknown_key = |value: &[u8]| [b"\x81\xa1x", value].concat();
    for state in [
        under_unknown_key(&[0x91; 1_000_000]),
        under_unknown_key(b"\xdb\xff\xff\xff\xff"),
        b"\xdd\xff\xff\xff\xff".to_vec(),
    ] {
        let save = Save::from_bytes(&file_of(2, &[header.clone(), state])).unwrap();
        assert_refused(lively(1).load(&save), &["its contents"]);
    }
}

#[test]
fn a_recursive_enum_counts_towards_the_limit_on_nesting() {
    #[derive(serde::Deserialize)]
    #[expect(dead_code)]
    enum Chain {
        End,
        Link(Box<Chain>),
    }
    #[derive(Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    struct Rattle(Opaque);
    let load = |links| {
        let chain = [&b"\x81\xa4Link".repeat(links)[..], b"\xa3End"].concat();
        // The chain takes the place of these bytes and of their three-byte head.
        let filler = Rattle(Opaque(vec![b'#'; chain.len() - 3]));
        let mut sim = Sim::builder().event::<Rattle>().build().unwrap();
        sim.world_mut().schedule(Tick(9), filler);
        let mut frames = frames_of(&sim.save()?.to_bytes()?);
        let place = frames[1].windows(9).position(|it| it == b"#########").unwrap() - 3;
        frames[1][place..][..chain.len()].copy_from_slice(&chain);
        let game = Sim::builder().event::<Rattle>().migration(1, |_: Chain| Rattle(Opaque(vec![])));
        game.load(&Save::from_bytes(&file_of(2, &frames))?)
    };
    assert!(load(50).is_ok());
    assert_refused(load(200), &["nests more than"]);
}

#[test]
fn forged_contents_give_an_error_or_a_match_that_runs() {
    let (frames, mut dice, mut loaded) = (frames_of(&whole()), dice(1), 0);
    // The toy's own rules trust their state, so they are left out.
    let game = || {
        game()
            .component::<super::lively::Orders>()
            .event::<Refuel>()
            .retired("effects")
            .retired("news")
            .forget(forget_after_five_days)
    };
    for _ in 0..6_000 {
        let mut forged = frames.clone();
        let place = dice.below(forged[1].len() as u64) as usize;
        forged[1][place] =
            *dice.pick(&[0, 1, 2, 3, 7, 9, 0x7f, 0xc0, 0xff, forged[1][place] ^ 1]).unwrap();
        if let Ok(mut sim) = game().load(&Save::from_bytes(&file_of(2, &forged)).unwrap()) {
            sim.run_days(7);
            sim.ruleset().factions().for_each(|it| _ = sim.view(it).to_json());
            assert_eq!(sim.check_caches(), Ok(()));
            loaded += 1;
        }
    }
    assert!((500..5_500).contains(&loaded), "{loaded}");
}

#[cfg(unix)]
#[test]
fn saving_through_a_link_keeps_the_link_and_a_failure_names_the_file() {
    let (folder, save) = (tempfile::tempdir().unwrap(), after_days(1, 1).save().unwrap());
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    std::fs::write(&file, "old").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    save.write(&link).unwrap();
    assert!(link.is_symlink() && Save::read(&file).unwrap().hash() == save.hash());
    assert_refused(
        save.write(folder.path().join("nowhere/a.fog")),
        &["a.fog", "folder does not exist"],
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}
