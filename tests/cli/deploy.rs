//! The files in `deploy/` name only flags and metrics that the program has.

use std::io::{Read, Write};

use crate::support::{Process, fogline, stdout};

/// The words of `text` that begin with `prefix`, and are not among those of `known`.
fn unknown<'a>(text: &'a str, prefix: &str, known: &str) -> Vec<&'a str> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it))
    }
    assert!(text.contains(prefix), "{text}");
    words(text)
        .filter(|word| word.starts_with(prefix) && words(known).all(|it| it != *word))
        .collect()
}

fn read(name: &str) -> String {
    std::fs::read_to_string(format!("{}/deploy/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn every_flag_is_one_of_serves() {
    let help = stdout(fogline("serve --help").output().unwrap());
    for text in ["Dockerfile", "fleet.yaml", "fogline@.service"].map(read) {
        let command = text.lines().find(|it| it.contains("--listen")).unwrap();
        assert_eq!(unknown(command, "--", &help), [""; 0]);
    }
    assert_eq!(unknown("--listen --metric", "--", &help), ["--metric"]);
}

#[test]
fn every_metric_of_the_dashboard_is_served() {
    let server = Process::start(&mut fogline("serve --listen 0 --metrics 0"));
    let address = server.text("listening", "metrics");
    let scrape = || {
        let (mut stream, mut page) =
            (std::net::TcpStream::connect(&address).unwrap(), String::new());
        stream
            .write_all(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .unwrap();
        stream.read_to_string(&mut page).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        page
    };
    let page = std::iter::repeat_with(scrape)
        .take(1_200)
        .find(|it| it.starts_with("HTTP/1.1 200"))
        .unwrap();
    let dashboard = read("dashboard.json").parse::<serde_json::Value>().unwrap().to_string();
    assert_eq!(unknown(&dashboard, "fogline_", &page), [""; 0]);
    assert_eq!(unknown("fogline_tick fogline_tock", "fogline_", &page), ["fogline_tock"]);
}
