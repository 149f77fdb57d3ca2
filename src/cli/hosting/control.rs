//! The channel between `fogline admin` and a server: a line of JSON each way, over loopback.
//!
//! Any user of the machine can reach the port, so a request must hold a token from a file that only
//! the server's user can read.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::admin_orders::{AdminOrder, Reply};
use crate::cli::support::home::home;
use crate::sim::write_atomically;

const REQUEST_LIMIT: u64 = 64 << 10;
const REPLY_LIMIT: u64 = 16 << 20;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(2);
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_CONNECTIONS: usize = 32;

/// How to reach a running server's admin channel. The server writes this to a file in the user's home.
#[derive(Serialize, Deserialize)]
pub(crate) struct Endpoint {
    /// The port that players join.
    pub port: u16,
    control_port: u16,
    token: [u8; 32],
}

fn folder() -> io::Result<PathBuf> {
    Ok(home().ok_or(io::Error::other("there is no home folder; set FOGLINE_HOME"))?.join("running"))
}

fn read_line<T: DeserializeOwned>(stream: &TcpStream, limit: u64, time: Duration) -> io::Result<T> {
    let mut line = String::new();
    stream.set_read_timeout(Some(time))?;
    BufReader::new(stream.take(limit)).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn write_line(mut stream: &TcpStream, value: &impl Serialize) -> io::Result<()> {
    stream.set_write_timeout(Some(REQUEST_TIMEOUT))?;
    stream.write_all(format!("{}\n", serde_json::to_string(value)?).as_bytes())
}

impl Endpoint {
    /// The endpoints of all running servers. A killed server does not hold its lock, so its files are removed.
    pub fn all() -> io::Result<Vec<Self>> {
        let paths = fs::read_dir(folder()?).into_iter().flatten().flatten().map(|it| it.path());
        let read = |path: PathBuf| {
            let lock = path.with_extension("lock");
            if File::open(&lock).ok()?.try_lock().is_ok() {
                _ = (fs::remove_file(&path), fs::remove_file(lock));
            }
            serde_json::from_slice(&fs::read(path).ok()?).ok()
        };
        Ok(paths
            .filter(|it| it.extension().is_some_and(|it| it == "json"))
            .filter_map(read)
            .collect())
    }

    pub fn ask(&self, order: &AdminOrder) -> io::Result<Reply> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.control_port))?;
        write_line(&stream, &(self.token, order))?;
        read_line(&stream, REPLY_LIMIT, REPLY_TIMEOUT)
    }
}

/// The server's end of the admin channel.
pub(crate) struct Control {
    pub orders: Receiver<(AdminOrder, Sender<Reply>)>,
    endpoint: PathBuf,
    _lock: File,
}

impl Control {
    pub fn open(port: u16) -> io::Result<Self> {
        let (listener, mut token) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, [0; 32]);
        getrandom::fill(&mut token)?;
        let (control_port, folder) = (listener.local_addr()?.port(), folder()?);
        fs::create_dir_all(&folder)?;
        Endpoint::all()?;
        let endpoint = folder.join(format!("{}-{control_port}.json", std::process::id()));
        let lock = File::create(endpoint.with_extension("lock"))?;
        lock.lock()?;
        write_atomically(&endpoint, &serde_json::to_vec(&Endpoint { port, control_port, token })?)?;
        let (sender, orders) = channel();
        let sender = Arc::new(sender);
        std::thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                // The count has this thread's own sender in it.
                if Arc::strong_count(&sender) <= MAX_CONNECTIONS {
                    let sender = sender.clone();
                    _ = std::thread::Builder::new().spawn(move || answer(&stream, token, &sender));
                }
            }
        })?;
        Ok(Self { orders, endpoint, _lock: lock })
    }
}

fn answer(
    stream: &TcpStream,
    token: [u8; 32],
    orders: &Sender<(AdminOrder, Sender<Reply>)>,
) -> io::Result<()> {
    let (given, order): ([u8; 32], AdminOrder) = read_line(stream, REQUEST_LIMIT, REQUEST_TIMEOUT)?;
    let (sender, reply) = channel();
    // Hashes compare in constant time.
    if blake3::Hash::from(given) != blake3::Hash::from(token) {
        return write_line(stream, &Reply::Err("the token is wrong".into()));
    }
    _ = orders.send((order, sender));
    write_line(stream, &reply.recv().unwrap_or_else(|_| Err("the server has stopped".into())))
}

impl Drop for Control {
    fn drop(&mut self) {
        _ = (
            fs::remove_file(&self.endpoint),
            fs::remove_file(self.endpoint.with_extension("lock")),
        );
    }
}
