//! The handshake that gives a connection its keys: an address cookie, then Noise NX.
//!
//! NX rather than NK, because a client must be able to learn the server's key on first use and to
//! say which key it found when the pinned one is wrong.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use snow::{Builder, HandshakeState};

use super::cipher::Cipher;
use super::invitation::origin_of;
use super::{PublicKey, ServerKey, limits};

const HELLO: u8 = 1;
const CHALLENGE: u8 = 2;
const WELCOME: u8 = 3;
const VERSION: u8 = 1;

const WELCOME_BYTES: usize = 97;
/// A challenge repeats this many bytes of the client's key, so an off-path attacker cannot forge one.
const ECHO_BYTES: usize = 8;
const RETRY: Duration = Duration::from_millis(250);
/// A cookie is good in the period in which it was made, and in the next.
const COOKIE_PERIOD_SECONDS: u64 = 10;

type Cookie = [u8; 16];
/// The client's ephemeral public key, which identifies one attempt to connect.
pub type Attempt = [u8; 32];

fn noise<'a>() -> Result<Builder<'a>, snow::Error> {
    Builder::new("Noise_NX_25519_ChaChaPoly_BLAKE2s".parse()?).prologue(b"fogline link 1")
}

/// The client's side of the handshake.
pub struct Dialer {
    pub server: SocketAddr,
    noise: HandshakeState,
    attempt: Attempt,
    cookie: Cookie,
    started: Option<Duration>,
    next_hello: Duration,
}

impl Dialer {
    pub fn new(server: SocketAddr) -> io::Result<Self> {
        let mut noise = noise().and_then(Builder::build_initiator).map_err(io::Error::other)?;
        // snow wants room for a tag, although the first message has none.
        let mut message = [0; 64];
        noise.write_message(&[], &mut message).map_err(io::Error::other)?;
        let attempt = std::array::from_fn(|index| message[index]);
        let cookie = Cookie::default();
        Ok(Self { server, noise, attempt, cookie, started: None, next_hello: Duration::ZERO })
    }

    pub fn has_expired(&self, now: Duration) -> bool {
        self.started.is_some_and(|started| now.saturating_sub(started) >= limits::TIMEOUT)
    }

    /// A hello, if one is due.
    pub fn hello(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.started.get_or_insert(now);
        (now >= self.next_hello).then(|| {
            self.next_hello = now + RETRY;
            [&[HELLO, VERSION][..], &self.cookie, &self.attempt].concat()
        })
    }

    /// Reads a datagram from the server. Returns the server's key once the server has proved that it holds
    /// it.
    pub fn read(&mut self, datagram: &[u8]) -> Option<PublicKey> {
        match datagram.split_first()? {
            (&CHALLENGE, rest) => {
                let cookie = rest.strip_prefix(&self.attempt[..ECHO_BYTES])?.try_into().ok()?;
                if self.cookie != cookie {
                    (self.cookie, self.next_hello) = (cookie, Duration::ZERO);
                }
                None
            }
            (&WELCOME, message) if datagram.len() == WELCOME_BYTES => {
                // snow undoes a failed read, so a forgery does not spoil the real answer.
                self.noise.read_message(message, &mut []).ok()?;
                Some(PublicKey::from_bytes(self.noise.get_remote_static()?.try_into().ok()?))
            }
            _ => None,
        }
    }

    /// The keys, once [`read`](Self::read) has succeeded.
    pub fn finish(self) -> Option<Cipher> {
        Cipher::new(self.noise).ok()
    }
}

/// A handshake that the server has answered. It may be a replay until the client uses the keys.
pub struct Unconfirmed {
    pub attempt: Attempt,
    pub cipher: Cipher,
    address: SocketAddr,
    welcome: Vec<u8>,
    answered: Duration,
}

/// The server's side of the handshake.
pub struct Acceptor {
    key: ServerKey,
    cookie_secret: [u8; 32],
    /// Oldest first.
    unconfirmed: VecDeque<Unconfirmed>,
}

impl Acceptor {
    pub fn new(key: &ServerKey) -> io::Result<Self> {
        let mut cookie_secret = [0; 32];
        getrandom::fill(&mut cookie_secret)?;
        Ok(Self { key: key.clone(), cookie_secret, unconfirmed: VecDeque::new() })
    }

    /// Returns the answer to a hello: a challenge if its cookie is not valid, or else a welcome.
    /// `connected` is the attempt that has already succeeded from this address, if any.
    pub fn answer(
        &mut self,
        now: Duration,
        address: SocketAddr,
        datagram: &[u8],
        connected: Option<Attempt>,
    ) -> Option<Vec<u8>> {
        let (cookie, attempt) = datagram.strip_prefix(&[HELLO, VERSION])?.split_first_chunk()?;
        let attempt = Attempt::try_from(attempt).ok().filter(|&it| Some(it) != connected)?;
        let period = now.as_secs() / COOKIE_PERIOD_SECONDS;
        let valid = [period, period.wrapping_sub(1)].map(|it| self.cookie(it, address, &attempt));
        // Cookies are compared as integers, so that the time taken does not tell how many bytes were
        // right.
        if !valid.map(u128::from_le_bytes).contains(&u128::from_le_bytes(*cookie)) {
            return Some([&[CHALLENGE][..], &attempt[..ECHO_BYTES], &valid[0]].concat());
        }

        let earlier = || self.unconfirmed.iter().filter(|it| it.address == address);
        if let Some(repeated) = earlier().find(|it| it.attempt == attempt) {
            return Some(repeated.welcome.clone());
        }
        let is_of_origin = |it: &Unconfirmed| origin_of(it.address) == origin_of(address);
        let of_origin = self.unconfirmed.iter().filter(|it| is_of_origin(it)).count();
        if earlier().count() >= limits::HANDSHAKES_PER_ADDRESS {
            let oldest = self.unconfirmed.iter().position(|it| it.address == address)?;
            self.unconfirmed.remove(oldest);
        } else if of_origin >= limits::HANDSHAKES_PER_ORIGIN {
            let oldest = self.unconfirmed.iter().position(is_of_origin)?;
            self.unconfirmed.remove(oldest);
        } else if self.unconfirmed.len() >= limits::HANDSHAKES {
            self.unconfirmed.pop_front();
        }
        let (welcome, cipher) = self.welcome(&attempt).ok()?;
        let answer = welcome.clone();
        self.unconfirmed.push_back(Unconfirmed {
            attempt,
            cipher,
            address,
            welcome,
            answered: now,
        });
        Some(answer)
    }

    /// Removes and returns the handshake whose keys decrypt this datagram, with the frame inside.
    pub fn confirm(
        &mut self,
        address: SocketAddr,
        datagram: &[u8],
    ) -> Option<(Unconfirmed, Vec<u8>)> {
        let (index, frame) = (self.unconfirmed.iter_mut().enumerate())
            .filter(|(_, it)| it.address == address)
            .find_map(|(index, it)| Some((index, it.cipher.open(datagram)?)))?;
        let handshake = self.unconfirmed.remove(index)?;
        // Drop this address's older handshakes. Otherwise a late datagram from before a client's restart
        // could replace the connection that followed the restart.
        self.unconfirmed.retain(|it| it.address != address || it.answered >= handshake.answered);
        Some((handshake, frame))
    }

    /// Puts back a handshake that was refused, so that a lost refusal can be repeated.
    pub fn keep(&mut self, handshake: Unconfirmed) {
        let place = self.unconfirmed.partition_point(|it| it.answered <= handshake.answered);
        self.unconfirmed.insert(place, handshake);
    }

    pub fn forget_expired(&mut self, now: Duration) {
        let has_expired = |it: &mut Unconfirmed| now >= it.answered + limits::TIMEOUT;
        while self.unconfirmed.pop_front_if(has_expired).is_some() {}
    }

    fn cookie(&self, period: u64, address: SocketAddr, attempt: &Attempt) -> Cookie {
        let ip = match address {
            SocketAddr::V4(address) => address.ip().to_ipv6_mapped(),
            SocketAddr::V6(address) => *address.ip(),
        };
        let mut hasher = blake3::Hasher::new_keyed(&self.cookie_secret);
        hasher.update(&period.to_le_bytes()).update(attempt);
        hasher.update(&ip.octets()).update(&address.port().to_le_bytes());
        let mut cookie = Cookie::default();
        hasher.finalize_xof().fill(&mut cookie);
        cookie
    }

    fn welcome(&self, attempt: &Attempt) -> Result<(Vec<u8>, Cipher), snow::Error> {
        let secret = self.key.to_bytes();
        let mut noise = noise()?.local_private_key(&secret)?.build_responder()?;
        noise.read_message(attempt, &mut [])?;
        let mut welcome = vec![WELCOME; WELCOME_BYTES];
        noise.write_message(&[], &mut welcome[1..])?;
        Ok((welcome, Cipher::new(noise)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;

    fn address(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    fn hello_with_cookie(acceptor: &mut Acceptor, from: SocketAddr) -> Vec<u8> {
        let mut dialer = Dialer::new(address(1)).unwrap();
        let challenge = acceptor.answer(NOW, from, &dialer.hello(NOW).unwrap(), None).unwrap();
        dialer.read(&challenge);
        dialer.hello(NOW).unwrap()
    }

    #[test]
    fn a_cookie_is_good_only_at_its_address_and_for_a_while() {
        let mut acceptor = Acceptor::new(&ServerKey::from_bytes([1; 32])).unwrap();
        let hello = hello_with_cookie(&mut acceptor, address(2));
        assert_eq!(acceptor.answer(NOW, address(3), &hello, None).unwrap()[0], CHALLENGE);
        let late = Duration::from_secs(2 * COOKIE_PERIOD_SECONDS);
        assert_eq!(acceptor.answer(late, address(2), &hello, None).unwrap()[0], CHALLENGE);
        assert!(acceptor.unconfirmed.is_empty());
        assert_eq!(acceptor.answer(NOW, address(2), &hello, None).unwrap()[0], WELCOME);
    }

    #[test]
    fn unconfirmed_handshakes_are_bounded_and_forgotten() {
        let mut acceptor = Acceptor::new(&ServerKey::from_bytes([1; 32])).unwrap();
        let mut held_after = |addresses: Vec<SocketAddr>| {
            for address in addresses {
                let hello = hello_with_cookie(&mut acceptor, address);
                acceptor.answer(NOW, address, &hello, None).unwrap();
            }
            acceptor.unconfirmed.len()
        };
        let machine = |number: u16| ([127, 1, (number >> 8) as u8, number as u8], 1).into();
        assert_eq!(held_after(vec![address(2); 10]), limits::HANDSHAKES_PER_ADDRESS);
        assert_eq!(held_after((3..300).map(address).collect()), limits::HANDSHAKES_PER_ORIGIN);
        assert_eq!(held_after((0..800).map(machine).collect()), limits::HANDSHAKES);
        acceptor.forget_expired(limits::TIMEOUT);
        assert!(acceptor.unconfirmed.is_empty());
    }
}
