//! Agones's REST API, spoken from a thread of its own. The thread tries again until the sidecar has heard all
//! that the match has to say, since the sidecar may start late or be slow.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::sim::GameError;

const ROUND_TIME: Duration = Duration::from_millis(250);
/// Agones's shortest health period is a second.
const HEALTH_INTERVAL: Duration = Duration::from_millis(500);
const REQUEST_TIME: Duration = Duration::from_secs(2);
/// How long a process that is ending goes on trying to say so.
const SHUTDOWN_TIME: Duration = Duration::from_secs(5);
const ANSWER_BYTES: u64 = 2 << 20;

/// The parts of a `GameServer` that a match reads. The sidecar may leave out or null any of them.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct GameServer {
    pub object_meta: Option<ObjectMeta>,
    pub status: Option<Status>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct ObjectMeta {
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    pub state: String,
    pub address: String,
    pub ports: Vec<Port>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Port {
    pub name: String,
    pub port: u16,
}

impl GameServer {
    pub fn is_allocated(&self) -> bool {
        self.status.as_ref().is_some_and(|it| it.state == "Allocated")
    }
}

/// What the match's loop and the thread tell each other.
#[derive(Default)]
pub(super) struct Exchange {
    /// Whether the match's loop has come round since the last report of health.
    pub is_alive: bool,
    /// Whether the match has loaded, and has published what it makes of `game_server`.
    pub is_ready: bool,
    /// The values to publish, by `label` or `annotation` and then by key.
    pub metadata: BTreeMap<(&'static str, &'static str), String>,
    pub game_server: Option<GameServer>,
    ends_by: Option<Instant>,
}

pub(super) struct Sidecar {
    exchange: Arc<Mutex<Exchange>>,
    thread: Option<JoinHandle<()>>,
}

fn lock(exchange: &Mutex<Exchange>) -> MutexGuard<'_, Exchange> {
    exchange.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sidecar {
    pub fn start(port: u16) -> io::Result<Self> {
        let exchange = Arc::<Mutex<Exchange>>::default();
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .timeout_global(Some(REQUEST_TIME));
        let reporter = Reporter {
            agent: config.build().into(),
            port,
            exchange: exchange.clone(),
            published: BTreeMap::new(),
            has_said_ready: false,
            next_health: Instant::now(),
        };
        Ok(Self { exchange, thread: Some(std::thread::Builder::new().spawn(|| reporter.run())?) })
    }

    pub fn exchange(&self) -> MutexGuard<'_, Exchange> {
        lock(&self.exchange)
    }
}

/// Agones deletes the pod once it is told, so this must come after the match is saved.
impl Drop for Sidecar {
    fn drop(&mut self) {
        self.exchange().ends_by = Some(Instant::now() + SHUTDOWN_TIME);
        self.thread.take().into_iter().for_each(|it| _ = it.join());
    }
}

struct Reporter {
    agent: ureq::Agent,
    port: u16,
    exchange: Arc<Mutex<Exchange>>,
    published: BTreeMap<(&'static str, &'static str), String>,
    has_said_ready: bool,
    next_health: Instant,
}

impl Reporter {
    fn run(mut self) {
        let mut has_warned = false;
        loop {
            let ends_by = lock(&self.exchange).ends_by;
            let result = if ends_by.is_some() { self.shut_down() } else { self.report() };
            if let Err(error) = &result
                && !has_warned
            {
                tracing::warn!("Agones's sidecar on port {} is tried again: {error}", self.port);
            }
            has_warned = result.is_err();
            if ends_by.is_some_and(|it| result.is_ok() || Instant::now() > it) {
                return;
            }
            std::thread::sleep(ROUND_TIME);
        }
    }

    fn report(&mut self) -> Result<(), GameError> {
        if Instant::now() >= self.next_health && std::mem::take(&mut lock(&self.exchange).is_alive)
        {
            self.next_health = Instant::now() + HEALTH_INTERVAL;
            self.send("POST", "health", &json!({}))?;
        }
        if !lock(&self.exchange).game_server.as_ref().is_some_and(GameServer::is_allocated) {
            let mut answer = self.agent.get(self.url("gameserver")).call()?;
            let game_server: GameServer = serde_json::from_slice(
                &answer.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?,
            )?;
            // Saying "ready" would put an allocated server back among the free ones.
            self.has_said_ready |= game_server.is_allocated();
            lock(&self.exchange).game_server = Some(game_server);
        }
        let is_ready = lock(&self.exchange).is_ready;
        self.publish()?;
        if is_ready && !self.has_said_ready {
            self.send("POST", "ready", &json!({}))?;
            self.has_said_ready = true;
        }
        Ok(())
    }

    fn publish(&mut self) -> Result<(), GameError> {
        let wanted = lock(&self.exchange).metadata.clone();
        for (place @ (sort, key), value) in wanted {
            if self.published.get(&place) != Some(&value) {
                self.send(
                    "PUT",
                    &format!("metadata/{sort}"),
                    &json!({ "key": key, "value": value }),
                )?;
                self.published.insert(place, value);
            }
        }
        Ok(())
    }

    fn shut_down(&mut self) -> Result<(), GameError> {
        _ = self.publish();
        self.send("POST", "shutdown", &json!({}))
    }

    fn url(&self, path: &str) -> String {
        format!("http://localhost:{}/{path}", self.port)
    }

    fn send(&self, method: &str, path: &str, body: &Value) -> Result<(), GameError> {
        let request = ureq::http::Request::builder().method(method).uri(self.url(path));
        let mut answer = self
            .agent
            .run(request.header("content-type", "application/json").body(body.to_string())?)?;
        // Reading to the end lets the connection be used again.
        answer.body_mut().with_config().limit(ANSWER_BYTES).read_to_vec()?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::TcpListener;

    use super::*;

    #[test]
    fn an_answer_that_is_too_large_is_asked_for_again() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let sidecar = Sidecar::start(listener.local_addr().unwrap().port()).unwrap();
        let answer = |padding: usize| {
            let (mut stream, mut start) = (listener.accept().unwrap().0, [0; 12]);
            let was_answered = sidecar.exchange().game_server.is_some();
            stream.read_exact(&mut start).unwrap();
            let body = " ".repeat(padding) + "{}";
            let head = format!(
                "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
                body.len()
            );
            _ = stream.write_all((head + &body).as_bytes());
            _ = stream.read_to_end(&mut Vec::new());
            was_answered
        };
        assert_eq!([2 << 20, 1 << 20, 0].map(answer), [false, false, true]);
        sidecar.exchange().ends_by = Some(Instant::now());
        answer(0);
    }

    #[test]
    fn health_is_reported_only_when_the_matchs_loop_has_come_round() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let sidecar = Sidecar::start(listener.local_addr().unwrap().port()).unwrap();
        let mut requests = listener.incoming().map(|stream| {
            let (mut stream, mut start) = (stream.unwrap(), [0; 12]);
            stream.read_exact(&mut start).unwrap();
            stream
                .write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}")
                .unwrap();
            _ = stream.read_to_end(&mut Vec::new());
            start
        });
        let mut health_in_six =
            || requests.by_ref().take(6).filter(|it| it == b"POST /health").count();
        assert_eq!(health_in_six(), 0);
        sidecar.exchange().is_alive = true;
        assert_eq!(health_in_six(), 1);
        let ending = std::thread::spawn(|| drop(sidecar));
        assert!(requests.any(|it| it.starts_with(b"POST /shutd")));
        ending.join().unwrap();
    }
}
