//! A client's WebSocket outside a browser.

use std::io;
use std::net::{TcpStream, ToSocketAddrs};

use tungstenite::protocol::Role;

use super::framing::Framed;
use super::sockets::{Closed, Socket};
use super::url::ServerUrl;
use crate::net::link_limits::TIMEOUT;
use crate::sim::Task;

enum Dialling {
    /// Another thread looks the name up and upgrades the connection. The link's hellos wait here.
    Opening(Task<io::Result<TcpStream>>, Vec<Vec<u8>>),
    Open(Box<Framed<TcpStream>>),
    Failed,
}

pub(super) fn dial(url: &ServerUrl) -> io::Result<Box<dyn Socket>> {
    if url.is_secure {
        let why = format!("{} needs TLS, which only a browser's link has; join over UDP", url.text);
        return Err(io::Error::new(io::ErrorKind::Unsupported, why));
    }
    let url = url.clone();
    Ok(Box::new(Dialling::Opening(Task::start(false, move || open(&url)), Vec::new())))
}

fn open(url: &ServerUrl) -> io::Result<TcpStream> {
    let mut stream = Err(io::ErrorKind::NotFound.into());
    for address in (&*url.host, url.address.port()).to_socket_addrs()? {
        stream = stream.or_else(|_| TcpStream::connect_timeout(&address, TIMEOUT));
    }
    let stream = stream?;
    stream.set_read_timeout(Some(TIMEOUT))?;
    stream.set_nodelay(true)?;
    // A server says nothing before the first hello, so the upgrade reads nothing beyond itself.
    tungstenite::client(&url.text, &stream).map_err(|error| io::Error::other(error.to_string()))?;
    stream.set_nonblocking(true)?;
    Ok(stream)
}

impl Socket for Dialling {
    fn send(&mut self, message: &[u8]) {
        match self {
            Self::Opening(_, waiting) => waiting.push(message.into()),
            Self::Open(socket) => socket.send(message),
            Self::Failed => {}
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Closed> {
        match self {
            Self::Opening(..) => Ok(None),
            Self::Open(socket) => socket.receive(buffer),
            Self::Failed => Err(Closed),
        }
    }

    fn flush(&mut self) {
        if matches!(self, Self::Opening(task, _) if task.is_finished())
            && let Self::Opening(task, waiting) = std::mem::replace(self, Self::Failed)
        {
            match task.wait().flatten() {
                Ok(stream) => {
                    *self = Self::Open(Box::new(Framed::new(stream, Vec::new(), Role::Client)))
                }
                Err(error) => tracing::info!("the WebSocket was not opened: {error}"),
            }
            waiting.iter().for_each(|message| self.send(message));
        }
        if let Self::Open(socket) = self {
            socket.flush();
        }
    }
}
