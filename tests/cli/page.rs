//! Calling the page's server.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Process, Sandbox};

pub struct Page {
    pub host: String,
    pub token: String,
}

impl Page {
    pub fn of(process: &Process) -> Self {
        let url = process.text("map", "url");
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/#").unwrap();
        Self { host: host.into(), token: token.into() }
    }

    pub fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let mut response = String::new();
        stream.write_all(request.as_bytes()).unwrap();
        // A request that is refused before it has been read may end with a reset.
        _ = stream.read_to_string(&mut response);
        (response[9..12].parse().unwrap(), response.split_once("\r\n\r\n").unwrap().1.into())
    }

    pub fn post(&self, body: &str) -> (u16, String) {
        let headers = format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.host, self.token);
        self.send("POST /api", &headers, body)
    }

    #[track_caller]
    pub fn ask(&self, ask: Value) -> Value {
        let (status, text) = self.post(&ask.to_string());
        assert_eq!(status, 200, "{text}");
        text.parse().unwrap()
    }

    /// Sends an action to the process's first match.
    #[track_caller]
    pub fn act(&self, act: Value) -> Value {
        self.ask(json!({ "act": [1, act] }))
    }

    #[track_caller]
    pub fn look_until(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let look = |_| {
            std::thread::sleep(Duration::from_millis(50));
            self.ask(json!({ "look": {} }))
        };
        (0..1200).map(look).find(is_wanted).expect("it never came")
    }
}

pub fn host(sandbox: &Sandbox, flags: &str) -> (Process, Page) {
    let line = format!("play world --no-open --listen 0 --as {} {flags}", sandbox.tag());
    let process = Process::start(&mut sandbox.command(&line));
    let page = Page::of(&process);
    let lobby = page.look_until(|it| it["members"][0]["nation"].is_number());
    assert_eq!(
        (&lobby["viewer"], &lobby["armies"]),
        (&Value::Null, &json!([])),
        "the lobby is blind"
    );
    (process, page)
}
