//! The processes that the tests start. Each is ended when it is dropped.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::from_script;

const PATIENCE: Duration = Duration::from_secs(90);

/// A process that prints lines of JSON.
pub struct Process {
    child: Child,
    lines: Receiver<Value>,
    pub seen: Vec<Value>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            output
                .map_while(Result::ok)
                .filter_map(|it| it.parse().ok())
                .try_for_each(|it| sender.send(it))
        });
        Self { child, lines, seen: vec![] }
    }

    /// The first event of this name, whenever it came.
    #[track_caller]
    pub fn event(&mut self, name: &str) -> Value {
        while !self.has_said(name) {
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!("no {name} among {:?}", self.seen)
            };
            self.seen.push(line);
        }
        self.seen.iter().find(|it| it["event"] == name).unwrap().clone()
    }

    pub fn has_said(&mut self, name: &str) -> bool {
        self.seen.extend(self.lines.try_iter());
        self.seen.iter().any(|it| it["event"] == name)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

/// iroh's own relay server, set up as the manual says but for its certificate.
pub struct RelayServer {
    _process: Process,
    _folder: TempDir,
}

impl RelayServer {
    pub fn start(command: impl Fn(&str) -> Command, ip: &str) -> Self {
        let (folder, certificate) =
            (tempfile::tempdir().unwrap(), from_script("FOGLINE_RELAY_CERT"));
        let config = format!(
            "http_bind_addr = '{ip}:80'\nenable_quic_addr_discovery = true\nenable_metrics = false\n\
             [tls]\ncert_mode = 'Manual'\nmanual_cert_path = '{certificate}'\nmanual_key_path = '{certificate}.key'\n"
        );
        std::fs::write(folder.path().join("relay.toml"), config).unwrap();
        let _process = Process::start(
            command(&from_script("IROH_RELAY"))
                .arg("--config-path")
                .arg(folder.path().join("relay.toml")),
        );
        let start = Instant::now();
        while command("ss").args(["-Hltn", "sport = 443"]).output().unwrap().stdout.is_empty() {
            assert!(start.elapsed() < PATIENCE, "the relay has not started");
            std::thread::sleep(Duration::from_millis(20));
        }
        Self { _process, _folder: folder }
    }
}
