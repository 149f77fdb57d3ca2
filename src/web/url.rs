//! Where a client finds its server.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use http::Uri;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ServerUrl {
    pub text: String,
    pub host: String,
    pub is_secure: bool,
    /// The host's address if it is written as one, or else the unspecified address.
    pub address: SocketAddr,
}

impl ServerUrl {
    /// Reads the address of a WebSocket, or that of the page which the same server serves.
    pub fn parse(text: &str) -> io::Result<Self> {
        let wrong = |why| io::Error::new(io::ErrorKind::InvalidInput, format!("{text:?} {why}"));
        let uri: Uri = text.trim().parse().map_err(|_| wrong("is not a URL"))?;
        let (scheme, is_secure) = match uri.scheme_str().map(str::to_ascii_lowercase).as_deref() {
            Some("ws" | "http") => ("ws", false),
            Some("wss" | "https") => ("wss", true),
            _ => return Err(wrong("must begin with ws:// or wss://")),
        };
        let authority = uri.authority().ok_or_else(|| wrong("names no host"))?;
        let host = authority.host().trim_matches(['[', ']']);
        let port = match &authority.as_str()[authority.host().len()..] {
            "" => Some(if is_secure { 443 } else { 80 }),
            _ => authority.port_u16().filter(|_| !authority.as_str().contains('@')),
        };
        let port =
            port.ok_or_else(|| wrong("must have only a port from 0 to 65535 beside its host"))?;
        let ip = host.parse().unwrap_or(IpAddr::V4(Ipv4Addr::UNSPECIFIED));
        let path = uri.path_and_query().map_or("/", |it| it.as_str());
        Ok(Self {
            text: format!("{scheme}://{authority}{path}"),
            host: host.into(),
            is_secure,
            address: (ip, port).into(),
        })
    }

    pub fn of(address: SocketAddr) -> Self {
        Self {
            text: format!("ws://{address}/"),
            host: address.ip().to_string(),
            is_secure: false,
            address,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_that_of_a_socket_or_of_a_page() {
        for (given, text, address) in [
            ("ws://127.0.0.1:80", "ws://127.0.0.1:80/", "127.0.0.1:80"),
            (" HTTPS://example.org/game/#key\n", "wss://example.org/game/", "0.0.0.0:443"),
            ("http://[::1]:9/?a", "ws://[::1]:9/?a", "[::1]:9"),
        ] {
            let url = ServerUrl::parse(given).unwrap();
            assert_eq!((&*url.text, &*url.address.to_string()), (text, address));
        }
        for wrong in
            ["example.org:80", "ftp://example.org", "ws://", "ws://a:99999", "ws://me@a:1", ""]
        {
            assert!(
                ServerUrl::parse(wrong).unwrap_err().to_string().contains(&format!("{wrong:?}"))
            );
        }
    }
}
