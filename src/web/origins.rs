//! Which pages may open a WebSocket to a server. Otherwise any site that a player visits could join a match on the
//! player's own machine or network.

use std::io;

use http::HeaderMap;
use http::header::{HOST, ORIGIN};

use super::url::ServerUrl;

pub(super) struct AllowedOrigins(Vec<ServerUrl>);

fn is_same_origin(a: &ServerUrl, b: &ServerUrl) -> bool {
    (a.is_secure, a.address.port()) == (b.is_secure, b.address.port())
        && a.host.eq_ignore_ascii_case(&b.host)
}

impl AllowedOrigins {
    pub fn new(named: &[String]) -> io::Result<Self> {
        let wrong = |it| {
            io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("{it:?} is not an origin, such as https://example.org"),
            )
        };
        named
            .iter()
            .map(|it| ServerUrl::parse(it).map_err(|_| wrong(it)))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// A request with no `Origin` is not a page's. The server's own page is allowed only at an IP address or
    /// `localhost`, since any site can point a name of its own at this server.
    pub fn allow(&self, headers: &HeaderMap) -> bool {
        let Some(origin) = headers.get(ORIGIN) else { return true };
        let Some(origin) = origin.to_str().ok().and_then(|it| ServerUrl::parse(it).ok()) else {
            return false;
        };
        let host = headers
            .get(HOST)
            .and_then(|it| ServerUrl::parse(&format!("ws://{}", it.to_str().ok()?)).ok());
        let own = host.filter(|it| {
            it.host.parse::<std::net::IpAddr>().is_ok() || it.host.eq_ignore_ascii_case("localhost")
        });
        self.0.iter().chain(&own).any(|it| is_same_origin(it, &origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_page_and_named_origins_are_allowed() {
        let origins =
            AllowedOrigins::new(&["https://Game.Example.org:443/frontier/".into()]).unwrap();
        for (origin, host, is_allowed) in [
            ("http://127.0.0.1:8080", "127.0.0.1:8080", true),
            ("http://[::1]:8080", "[::1]:8080", true),
            ("http://localhost", "localhost:80", true),
            ("https://game.example.org", "127.0.0.1:8080", true),
            ("http://game.example.org", "game.example.org", false),
            ("https://game.example.org.other.example", "127.0.0.1:8080", false),
            ("http://127.0.0.1:9090", "127.0.0.1:8080", false),
            ("http://other.example:8080", "other.example:8080", false),
            ("null", "127.0.0.1:8080", false),
        ] {
            let headers = HeaderMap::from_iter([
                (ORIGIN, origin.parse().unwrap()),
                (HOST, host.parse().unwrap()),
            ]);
            assert_eq!(origins.allow(&headers), is_allowed, "{origin} to {host}");
        }
        assert!(origins.allow(&HeaderMap::new()));
        assert!(AllowedOrigins::new(&["example.org".into()]).is_err());
    }
}
