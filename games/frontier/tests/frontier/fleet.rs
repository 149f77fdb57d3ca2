//! Frontier in an Agones fleet.

use tempfile::tempdir;

use crate::command_line::{frontier, start_command};
use crate::sidecar::Sidecar;

#[test]
fn an_allocation_names_the_settings() {
    let (folder, sidecar) = (tempdir().unwrap(), Sidecar::start(true));
    let mut serve = frontier(&folder, "serve --listen 0 --days 1 --json");
    let (_server, mut events) =
        start_command(serve.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()));
    let address = events.next().unwrap()["address"].as_str().unwrap().to_owned();
    sidecar.allocate(&[("fogline/settings", r#"{"width": 13, "height": "14"}"#.into())]);
    events.find(|it| it["event"] == "allocated").unwrap();
    let settings =
        String::from_utf8(frontier(&folder, "admin set").output().unwrap().stdout).unwrap();
    assert!(settings.contains("13") && settings.contains("14"), "{settings}");
    assert_eq!(sidecar.state().published("labels", "free-seats"), Some("4"));

    assert!(
        frontier(&folder, &format!("join {address} --as Jade --bot"))
            .output()
            .unwrap()
            .status
            .success()
    );
    sidecar.wait_for(|it| it.count("/shutdown") == 1);
}
