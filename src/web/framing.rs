//! A WebSocket on a stream of bytes that never blocks. tungstenite does the framing.

use std::io::{self, ErrorKind, Read, Write};

use tungstenite::protocol::{Role, WebSocketConfig};
use tungstenite::{Error, Message, WebSocket};

use super::sockets::{BUFFERED_BYTES, Closed, Socket};
use crate::net::link_limits::DATAGRAM_BYTES;

/// The most that one socket is read between two flushes. It is twice a link's largest window.
const BYTES_PER_FLUSH: usize = 128 << 10;

/// A stream that runs dry after so many bytes. A flood of pings or empty fragments yields no message, and
/// would otherwise keep the match's loop reading.
struct Metered<S> {
    stream: S,
    allowance: usize,
}

impl<S: Read> Read for Metered<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let length = self.stream.read(buffer)?;
        self.allowance = self.allowance.saturating_sub(length);
        Ok(length)
    }
}

impl<S: Write> Write for Metered<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

pub(crate) struct Framed<S> {
    socket: WebSocket<Metered<S>>,
    /// Whether a write has failed. What has arrived is still read.
    has_failed: bool,
}

fn is_fatal(error: &Error) -> bool {
    !matches!(error, Error::Io(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted))
}

impl<S: Read + Write> Framed<S> {
    /// Takes over a stream after its HTTP upgrade. `early` is what was read of it beyond the upgrade.
    pub fn new(stream: S, early: Vec<u8>, role: Role) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(4 << 10)
            .write_buffer_size(16 << 10)
            .max_write_buffer_size(BUFFERED_BYTES)
            .max_frame_size(Some(DATAGRAM_BYTES))
            .max_message_size(Some(DATAGRAM_BYTES));
        let stream = Metered { stream, allowance: BYTES_PER_FLUSH };
        Self {
            socket: WebSocket::from_partially_read(stream, early, role, Some(config)),
            has_failed: false,
        }
    }
}

impl<S: Read + Write + Send> Socket for Framed<S> {
    fn send(&mut self, message: &[u8]) {
        if !self.has_failed {
            self.has_failed =
                self.socket.write(Message::binary(message.to_vec())).is_err_and(|it| is_fatal(&it));
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Closed> {
        loop {
            match self.socket.read() {
                Ok(Message::Binary(message)) => {
                    buffer.get_mut(..message.len()).ok_or(Closed)?.copy_from_slice(&message);
                    return Ok(Some(message.len()));
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => {}
                Err(error) if !is_fatal(&error) && !self.has_failed => return Ok(None),
                _ => return Err(Closed),
            }
        }
    }

    fn flush(&mut self) {
        self.socket.get_mut().allowance = BYTES_PER_FLUSH;
        self.has_failed |= self.socket.flush().is_err_and(|it| is_fatal(&it));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Sends these bytes over and over, and reads nothing.
    struct Flood(std::iter::Cycle<std::vec::IntoIter<u8>>, usize);

    impl Read for Flood {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.iter_mut().zip(&mut self.0).for_each(|(place, byte)| *place = byte);
            self.1 += buffer.len();
            Ok(buffer.len())
        }
    }

    impl Write for Flood {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(ErrorKind::WouldBlock.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    fn flooded(first: &[u8], frame: &[u8]) -> Framed<Flood> {
        Framed::new(Flood(Vec::from(frame).into_iter().cycle(), 0), first.into(), Role::Client)
    }

    #[test]
    fn a_flood_of_empty_frames_is_read_only_so_far() {
        let (pong, first_fragment, fragment) = ([0x8a, 0], [0x02, 0], [0x00, 0]);
        for mut socket in [flooded(&[], &pong), flooded(&first_fragment, &fragment)] {
            assert!(matches!(socket.receive(&mut [0; DATAGRAM_BYTES]), Ok(None)));
            assert!(
                (BYTES_PER_FLUSH..BYTES_PER_FLUSH * 2).contains(&socket.socket.get_ref().stream.1)
            );
        }
    }

    #[test]
    fn a_socket_that_is_never_read_or_sends_too_much_is_closed() {
        let is_open = |socket: &mut Framed<_>| socket.receive(&mut [0; DATAGRAM_BYTES]).is_ok();
        let mut unread = flooded(&[], &[0x8a, 0]);
        (0..500).for_each(|_| unread.send(&[0; 1024]));
        assert!(is_open(&mut unread));
        (0..20).for_each(|_| unread.send(&[0; 1024]));
        assert!(!is_open(&mut unread));

        let sized = |length: u16| flooded(&[[0x82, 126], length.to_be_bytes()].concat(), &[0]);
        assert_eq!([1_200, 1_201].map(|it| is_open(&mut sized(it))), [true, false]);
    }
}
