//! A game's content is compared by what it means to the rules, with a save's and with a client's.

use std::time::Duration;

use fogline::net::*;
use fogline::script::Files;
use fogline::*;

use super::lively::assert_refused;

#[derive(serde::Serialize)]
struct Grid {
    width: u32,
    height: u32,
    #[serde(skip)]
    #[expect(dead_code)]
    caption: &'static str,
}

fn on_grid(width: u32, height: u32, caption: &'static str) -> SimBuilder {
    Sim::builder().factions(["red"]).content(Grid { width, height, caption })
}

fn join(client: SimBuilder, server: SimBuilder) -> Result<(), ClientError> {
    let link = testing::Network::new(1, Default::default()).listen();
    let mut server = Server::new(server.build().unwrap(), link, ServerOptions::default());
    let mut client = Client::new(client.ruleset().unwrap(), server.local_link(), "red");
    for now in (0..10).map(|it| Duration::from_millis(it * 50)) {
        server.update(now);
        client.update(now)?;
    }
    assert_eq!(client.status(), ClientStatus::Playing);
    Ok(())
}

#[test]
fn a_client_or_a_save_of_another_map_is_refused_by_default() {
    assert_eq!(join(on_grid(40, 20, "Karte"), on_grid(40, 20, "map")), Ok(()));
    let refusal = JoinRefusal::Content(vec!["Grid".into()]);
    assert_eq!(join(on_grid(40, 20, ""), on_grid(20, 40, "")), Err(refusal.into()));

    let save = on_grid(40, 20, "").build().unwrap().save().unwrap();
    assert_refused(on_grid(60, 40, "").load(&save), &["another `Grid`", "adapts_to_changed"]);
    assert!(on_grid(60, 40, "").adapts_to_changed::<Grid>().load(&save).is_ok());
}

#[test]
fn content_that_cannot_be_serialized_is_compared_by_its_digest() {
    let game =
        |identity| Sim::builder().factions(["red"]).content_with_digest(u32::abs_diff, identity);
    assert_eq!([b"1", b"2"].map(|it| join(game(it), game(b"1")).is_ok()), [true, false]);
}

const EVENT: &str = "global_event = {\n id = dawn title = \"Café\" instant = yes fire_only_once = yes\n immediate = { set_global_flag = early }\n}\n";

/// A game with a mod in this folder.
fn modded(folder: &std::path::Path, event: &[u8], translation: &str) -> SimBuilder {
    let texts = format!("\u{feff}l_english:\n dawn_title:0 \"{translation}\"");
    for (path, bytes) in
        [("events/a.txt", event), ("localisation/a_l_english.yml", texts.as_bytes())]
    {
        std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        std::fs::write(folder.join(path), bytes).unwrap();
    }
    let mut files = Files::default();
    files.add_folder(folder).unwrap();
    Sim::builder().seed(1).factions(["red"]).scripts(files)
}

#[test]
fn line_ends_encodings_comments_and_translations_keep_nobody_out() {
    let [ours, theirs] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let joins = |event: &[u8], translation| {
        join(
            modded(theirs.path(), event, translation),
            modded(ours.path(), EVENT.as_bytes(), "Dawn"),
        )
    };
    assert_eq!(joins(EVENT.as_bytes(), "Morgenrot"), Ok(()));
    for same in [
        EVENT.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}# By a friend.\n{}", EVENT.replace(" = ", "=")).into_bytes(),
        EVENT.chars().map(|it| it as u8).collect(),
    ] {
        assert_eq!(joins(&same, "Dawn"), Ok(()), "{}", String::from_utf8_lossy(&same));
    }
    let error = joins(EVENT.replace("early", "late").as_bytes(), "Dawn").unwrap_err();
    assert!(error.to_string().contains("events/a.txt"), "{error}");
}

#[test]
fn no_edit_to_a_script_costs_a_journal() {
    for (edited, flag) in [
        (format!("# Why.\n{EVENT}"), None),
        (EVENT.replace("dawn", "dusk").replace("early", "late"), Some("late")),
    ] {
        let [state, files] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let mut folder = StateFolder::open(&state).unwrap();
        let mut sim = folder.resume(modded(files.path(), EVENT.as_bytes(), "")).unwrap();
        sim.run_days(40);
        folder.commit(&mut sim).unwrap();
        drop(folder);

        let game = modded(files.path(), edited.as_bytes(), "");
        let mut resumed = StateFolder::open(&state).unwrap().resume(game).unwrap();
        assert_eq!(resumed.now().tick(), Tick(40));
        resumed.run_days(2);
        let flags = resumed.world().to_json().to_string();
        assert!(flags.contains("early") && flags.contains("late") == flag.is_some(), "{flags}");
    }
}
