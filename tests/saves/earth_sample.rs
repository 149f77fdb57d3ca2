//! Earth in mid-war, as 0.1.0 stored it. France and Poland had players with passwords, and five orders were
//! waiting when the server was closed. `values.json.zst` has all that 0.1.0 itself said of that moment.

use std::fs;
use std::path::Path;
use std::time::Duration;

use fogline::net::*;
use fogline::strategy::Strategy;
use fogline::testing::{Conditions, Network};
use fogline::*;
use serde_json::{Value, json};

const SAMPLE: &str = "saves/samples/format-1/earth";

/// The places of the values that `new` lacks or has otherwise. It may have more, as the game grows.
fn lost(old: &Value, new: &Value, path: &str) -> Vec<String> {
    match old {
        // Earth's scripts have changed, so which decisions are open is worked out again. No cooldown may be lost.
        _ if path.contains("/decisions/listed/")
            && (path.ends_with("/allowed")
                || new.is_null() && old.get("cooldown") == Some(&Value::Null)) =>
        {
            Vec::new()
        }
        Value::Object(all) if new.is_object() => {
            all.iter().flat_map(|(key, it)| lost(it, &new[key], &format!("{path}/{key}"))).collect()
        }
        _ => Vec::from_iter((old != new).then(|| format!("{path}: {old} is now {new}"))),
    }
}

fn values_of(mut sim: Sim) -> Value {
    let view = |tag: &str| (tag.to_owned(), sim.view(sim.faction(tag).unwrap()).to_json());
    let mut values = json!({ "state": sim.state_to_json(), "views": Value::from_iter(["FRA", "ESP", "POL"].map(view)) });
    sim.step();
    let outcome = |it: &Outcome| json!([it.issuer.index(), it.sequence, it.refusal.is_some()]);
    values["outcomes"] = sim.outcomes().iter().map(outcome).collect();
    values
}

fn copy_of_folder() -> tempfile::TempDir {
    let copy = tempfile::tempdir().unwrap();
    for file in Path::new(SAMPLE).join("state").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), copy.path().join(file.file_name())).unwrap();
    }
    copy
}

#[test]
fn every_value_of_the_save_and_of_the_state_folder_is_as_it_was() {
    let packed = fs::read(Path::new(SAMPLE).join("values.json.zst")).unwrap();
    let old: Value = serde_json::from_slice(&zstd::decode_all(&packed[..]).unwrap()).unwrap();
    let (earth, folder) = (Strategy::earth(), copy_of_folder());
    let save = Save::read(Path::new(SAMPLE).join("match.save")).unwrap();
    let loaded = values_of(earth.builder().load(&save).unwrap());
    let resumed = values_of(StateFolder::open(&folder).unwrap().resume(earth.builder()).unwrap());
    for new in [&loaded, &resumed] {
        assert_eq!(lost(&old, new, ""), [""; 0]);
    }

    let mut planted = loaded;
    planted["state"]["knowledge"]["ESP"]["unit"]["next_handle"] = json!(0);
    assert_eq!(lost(&old, &planted, "").len(), 1);
    let text = old["views"]["FRA"].to_string();
    assert!(text.contains("\"memory\"") && old["outcomes"].as_array().unwrap().len() == 4);
}

#[test]
fn its_seats_still_belong_to_their_players() {
    let (earth, folder, network) =
        (Strategy::earth(), copy_of_folder(), Network::new(1, Conditions::default()));
    let mut state = StateFolder::open(&folder).unwrap();
    let (sim, link) = (state.resume(earth.builder()).unwrap(), network.listen());
    let join = |tag, password| {
        Client::new(sim.ruleset().clone(), network.connect(&link), tag).with_password(password)
    };
    let mut clients = [join("FRA", "sesame"), join("POL", "sesame")];
    let mut server = Server::new(sim, link, ServerOptions::default());
    server.keep_in(state).unwrap();
    // One after the other, since a server hashes only one password at a time, on another thread.
    let [accepted, refusal] = clients.each_mut().map(|client| {
        for _ in 0..30_000 {
            std::thread::sleep(Duration::from_millis(1));
            network.advance(Duration::from_millis(1));
            server.update(network.now());
            let error = client.update(network.now()).err();
            if error.is_some() || client.events().contains(&ClientEvent::Synchronised) {
                return error;
            }
        }
        panic!("it was neither let in nor refused");
    });
    assert!(accepted.is_none(), "{accepted:?}");
    assert!(
        matches!(refusal, Some(ClientError::Refused(JoinRefusal::WrongPassword))),
        "{refusal:?}"
    );
    let france = server.sim().faction("FRA").unwrap();
    assert_eq!(clients[0].view().unwrap().hash(), server.sim().view(france).hash());
    assert!(server.clock().is_paused && server.sim().now().tick() == Tick(305));
}
