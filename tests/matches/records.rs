//! A record holds every secret, so members get it only once the rules have ended the match.

use fogline::net::*;
use fogline::*;

use super::growing_game::*;
use super::harness::*;
use super::ledger_game::*;

/// Red, Blue and a visitor want the record, and Green does not. The file is a finished record of another match.
fn table() -> (Harness, Vec<u8>) {
    let (folder, mut other) = (tempfile::tempdir().unwrap(), growing().build().unwrap());
    let recorder = Recorder::start(&mut other, folder.path().join("a")).unwrap();
    other.run_days(20);
    recorder.finish(&other).unwrap();
    let mut harness = hosted(growing().build().unwrap(), |_| ());
    for role in [Role::Player(RED), Role::Player(BLUE), Role::Visitor] {
        harness.ask(role, Client::wanting_record);
    }
    harness.ask(Role::Player(GREEN), |it| it);
    (harness, std::fs::read(folder.path().join("a")).unwrap())
}

fn receivers(harness: &Harness) -> Vec<bool> {
    harness.guests.iter().map(|it| it.record_progress().is_some()).collect()
}

#[test]
fn neither_a_defeat_nor_a_quit_nor_the_host_s_stop_sends_it() {
    let (mut harness, record) = table();
    let offer = |harness: &mut Harness| {
        for _ in 0..200 {
            assert!(!harness.server().is_record_wanted());
            assert!(!harness.server().share_record(&record).unwrap());
            harness.poll();
        }
    };
    harness.guests[0].submit(Decree::Eliminate(BLUE)).unwrap();
    offer(&mut harness);
    harness.guests[3].leave();
    offer(&mut harness);
    harness.server().finish();
    offer(&mut harness);
    assert_eq!(
        (harness.guests[0].status(), receivers(&harness)),
        (ClientStatus::Finished, vec![false; 4])
    );
}

#[test]
fn the_end_by_the_rules_sends_it_whole_to_the_players_who_want_it() {
    let (mut harness, record) = table();
    harness.guests[0].submit(Decree::Win).unwrap();
    harness.run_until(|it| it.server.as_ref().unwrap().is_record_wanted());
    assert!(harness.server().share_record(&record[..record.len() / 2]).is_err());
    assert!(harness.server().share_record(&vec![0; (256 << 20) + 1]).is_err());
    assert!(harness.server().share_record(&record).unwrap());
    harness.run_until(|it| it.guests.iter().all(|it| it.status() == ClientStatus::Finished));
    assert_eq!(receivers(&harness), [true, true, false, false]);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, harness.guests[1].record().unwrap()).unwrap();
    let mut replay = growing().replay(Record::read(&file).unwrap()).unwrap();
    replay.verify().unwrap();
    assert_eq!(replay.last_tick(), Tick(20));
}
