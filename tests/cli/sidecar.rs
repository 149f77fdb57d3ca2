//! A stand-in for Agones's sidecar. It checks each request by the published REST API: `sdk.swagger.json`, and
//! Kubernetes's rules for the keys and values of metadata.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub struct State {
    /// Until this is set, every request gets a 503.
    pub is_up: bool,
    pub game_server: Value,
    /// The path of each request that was served.
    pub calls: Vec<String>,
    pub refused: usize,
    pub faults: Vec<String>,
}

impl State {
    pub fn count(&self, path: &str) -> usize {
        self.calls.iter().filter(|it| *it == path).count()
    }

    pub fn published(&self, sort: &str, key: &str) -> Option<&str> {
        self.game_server["object_meta"][sort][format!("agones.dev/sdk-{key}")].as_str()
    }
}

fn is_name(text: &str) -> bool {
    let is_edge = |it: Option<char>| it.is_some_and(|it| it.is_ascii_alphanumeric());
    text.len() <= 63
        && is_edge(text.chars().next())
        && is_edge(text.chars().last())
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
}

/// What is wrong with a request, if anything is.
pub fn fault(method: &str, path: &str, content_type: &str, body: &str) -> Option<&'static str> {
    let fields: &[&str] = match (method, path) {
        ("GET", "/gameserver") => return (!body.is_empty()).then_some("a body where none belongs"),
        ("POST", "/ready" | "/health" | "/shutdown" | "/allocate") => &[],
        ("PUT", "/metadata/label" | "/metadata/annotation") => &["key", "value"],
        _ => return Some("no such operation"),
    };
    let Ok(Value::Object(body)) = body.parse::<Value>() else {
        return Some("the body is not a JSON object");
    };
    let text = |name| body.get(name).and_then(Value::as_str).unwrap_or_default();
    [
        (content_type != "application/json", "the content is not marked as JSON"),
        (
            !body.keys().eq(fields) || !body.values().all(Value::is_string),
            "the body has the wrong fields",
        ),
        (!fields.is_empty() && !is_name(&format!("sdk-{}", text("key"))), "the key is not a name"),
        (
            path.ends_with("label") && !text("value").is_empty() && !is_name(text("value")),
            "the value cannot be a label's",
        ),
    ]
    .into_iter()
    .find_map(|(is_wrong, why)| is_wrong.then_some(why))
}

pub struct Sidecar {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

impl Sidecar {
    pub fn start(is_up: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let game_server = json!({
            "object_meta": { "name": "match", "generation": "1", "annotations": {}, "labels": {} },
            "spec": null,
            "status": {
                "state": "Scheduled", "address": "192.0.2.7", "players": null,
                "ports": [{ "name": "metrics", "port": 7001 }, { "name": "game", "port": 7002 }],
            },
        });
        let state = Arc::new(Mutex::new(State {
            is_up,
            game_server,
            calls: vec![],
            refused: 0,
            faults: vec![],
        }));
        let sidecar = Self { port: listener.local_addr().unwrap().port(), state: state.clone() };
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|it| _ = answer(&it, &state))
        });
        sidecar
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    #[track_caller]
    pub fn wait_for(&self, is_done: impl Fn(&State) -> bool) {
        let start = Instant::now();
        while !is_done(&self.state()) {
            assert!(start.elapsed() < Duration::from_secs(60), "{}", self.state().game_server);
            std::thread::sleep(Duration::from_millis(20));
        }
        assert_eq!(self.state().faults, [""; 0]);
    }

    #[track_caller]
    pub fn allocate(&self, annotations: &[(&str, String)]) {
        self.wait_for(|it| it.game_server["status"]["state"] == "Ready");
        let game_server = &mut self.state().game_server;
        annotations
            .iter()
            .for_each(|(key, value)| game_server["object_meta"]["annotations"][key] = json!(value));
        game_server["status"]["state"] = json!("Allocated");
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(
        reader.by_ref().lines().map_while(Result::ok).take_while(|it| !it.is_empty()),
    );
    let header = |name: &str| {
        head.iter()
            .filter_map(|it| it.split_once(": "))
            .find(|it| it.0.eq_ignore_ascii_case(name))
            .map_or("", |it| it.1)
    };
    let [method, path, _] = Vec::from_iter(head.first()?.split(' '))[..] else { return None };
    let mut body = String::new();
    reader.take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut body).ok()?;

    let mut state = state.lock().unwrap();
    let (status, answer) = if let Some(why) = fault(method, path, header("content-type"), &body) {
        state.faults.push(format!("{method} {path} {body}: {why}"));
        (400, json!({}))
    } else if !state.is_up {
        state.refused += 1;
        (503, json!({}))
    } else {
        state.calls.push(path.into());
        let (game_server, body) = (&mut state.game_server, body.parse().unwrap_or(Value::Null));
        match (path, path.strip_prefix("/metadata/")) {
            ("/ready", _) => game_server["status"]["state"] = json!("Ready"),
            ("/shutdown", _) => game_server["status"]["state"] = json!("Shutdown"),
            (_, Some(sort)) => {
                game_server["object_meta"][format!("{sort}s")]
                    [format!("agones.dev/sdk-{}", body["key"].as_str()?)] = body["value"].clone()
            }
            _ => {}
        }
        (200, if method == "GET" { game_server.clone() } else { json!({}) })
    };
    let answer = answer.to_string();
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{answer}",
        answer.len()
    )
    .ok()
}
