//! Running the binary, and reading what it prints.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

pub fn fogline(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fogline"));
    command.args(arguments.split_whitespace()).env_remove("RUST_LOG");
    command
        .env_remove("FOGLINE_PASSWORD")
        .env_remove("FOGLINE_SERVER_PASSWORD")
        .stdin(Stdio::null());
    command.env("FOGLINE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/home"));
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
pub fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn json_lines(command: &mut Command) -> Vec<Value> {
    stdout(command.output().unwrap()).lines().map(|line| line.parse().unwrap()).collect()
}

#[track_caller]
pub fn assert_fails(command: &mut Command, status: i32, message: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && stderr.contains(message),
        "{}: {stderr}",
        output.status
    );
    assert!(output.stdout.is_empty());
}

/// Starts a server with `--json`, and returns it with the lines that it prints.
pub fn serve(command: &mut Command) -> (Running, impl Iterator<Item = Value> + use<>) {
    let mut server = Running(command.stderr(Stdio::null()).spawn().unwrap());
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    (server, lines.map(|line| line.unwrap().parse().unwrap()))
}

/// Ends the server if its test fails.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// A process that prints JSON. A test that waits a minute for a line fails.
pub struct Process(pub Running, Receiver<Value>);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = Running(command.arg("--json").stdin(Stdio::piped()).spawn().unwrap());
        let (lines, (sender, events)) =
            (BufReader::new(child.0.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|it| sender.send(it.parse().unwrap()))
        });
        Self(child, events)
    }

    #[track_caller]
    pub fn next(&self, event: &str) -> Value {
        let mut seen = Vec::new();
        while let Ok(line) = self.1.recv_timeout(Duration::from_secs(60)) {
            if line["event"] == event {
                return line;
            }
            seen.push(line);
        }
        panic!("no {event} among {seen:?}");
    }

    #[track_caller]
    pub fn text(&self, event: &str, key: &str) -> String {
        self.next(event)[key].as_str().unwrap().into()
    }

    pub fn type_in(&mut self, line: &str) {
        writeln!(self.0.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Kills the process, and returns its log.
    pub fn kill(mut self) -> String {
        let mut log = String::new();
        _ = self.0.0.kill();
        self.0.0.stderr.take().unwrap().read_to_string(&mut log).unwrap();
        log
    }
}

pub fn write(folder: &std::path::Path, name: &str, text: &str) {
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    std::fs::write(folder.join(name), text).unwrap();
}

/// A folder with a small scenario, `world`, in which commands run.
pub struct Sandbox(pub tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.run("generate world --provinces 300 --nations 9 --units 40 --events 30 --decisions 9 --effects 9");
        sandbox
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = fogline(arguments);
        command.current_dir(&self.0).env("FOGLINE_HOME", self.0.path().join("home"));
        command
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> String {
        stdout(self.command(arguments).output().unwrap())
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(arguments).lines().last().unwrap().parse().unwrap()
    }

    pub fn tag(&self) -> String {
        self.run("run world --days 0 --save first");
        self.json("inspect first")["entities"]["nation"]
            .as_object()
            .unwrap()
            .keys()
            .next()
            .unwrap()
            .clone()
    }

    pub fn tags(&self) -> Vec<String> {
        self.tag();
        self.json("inspect first")["entities"]["nation"]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect()
    }

    /// Starts a process of another installation than the sandbox's own.
    pub fn start_as(&self, person: &str, arguments: &str) -> Process {
        Process::start(self.command(arguments).env("FOGLINE_HOME", self.path(person)))
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }
}
