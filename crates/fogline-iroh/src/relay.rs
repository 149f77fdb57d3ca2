//! [`Relay`]: where peers meet, and how their endpoints are set up.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use fogline::net::{DatagramLink, Invitation, ServerKey};
use iroh::dns::{DnsResolver, FallbackMode};
use iroh::endpoint::{Builder, QuicTransportConfig, presets};
use iroh::tls::CaTlsConfig;
use iroh::{Endpoint, NetReportConfig, RelayMode, RelayUrl};
use rustls_pki_types::CertificateDer;
use rustls_pki_types::pem::PemObject;

use crate::IrohLink;
use crate::socket::IrohSocket;

/// A dead path must give way to the relay before a client gives its host up, which it does after 4 s.
const PATH_TIMEOUT: Duration = Duration::from_millis(2_500);
const PATH_KEEP_ALIVE: Duration = Duration::from_secs(1);
/// Twice a link's largest window.
const BUFFER_BYTES: usize = 128 << 10;

/// An iroh relay. Nothing is contacted until a link is made.
#[derive(Clone)]
pub struct Relay {
    pub(crate) url: RelayUrl,
    certificates: Vec<CertificateDer<'static>>,
    customise: Arc<dyn Fn(Builder) -> Builder + Send + Sync>,
}

fn invalid(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, why)
}

impl Relay {
    /// The relay at `url`.
    ///
    /// # Errors
    /// If that is not an `https:` or `http:` URL. A relay without TLS cannot help to punch holes.
    pub fn new(url: &str) -> io::Result<Self> {
        let parsed = url
            .trim()
            .parse::<RelayUrl>()
            .ok()
            .filter(|it| matches!(it.scheme(), "https" | "http"));
        let url = parsed.ok_or_else(|| {
            invalid(format!("{url:?} is not a relay's URL, such as https://relay.example.org"))
        })?;
        Ok(Self { url, certificates: Vec::new(), customise: Arc::new(|builder| builder) })
    }

    /// Reads a host's [invitation](fogline::net::Server::invitation_text), which names its relay.
    ///
    /// # Errors
    /// If the text is not such an invitation.
    pub fn from_invitation(text: &str) -> io::Result<(Self, Invitation)> {
        let (server, url) = text
            .split_once("?relay=")
            .ok_or_else(|| invalid("the invitation names no relay".into()))?;
        Ok((
            Self::new(url)?,
            server.parse().map_err(|error| invalid(format!("the invitation is wrong: {error}")))?,
        ))
    }

    /// Also trusts the certificates in a PEM file, for a relay whose own is self-signed.
    ///
    /// # Errors
    /// If the file cannot be read, or holds no certificate.
    pub fn trusting(mut self, file: impl AsRef<Path>) -> io::Result<Self> {
        let wrong = |why: &dyn fmt::Display| invalid(format!("{}: {why}", file.as_ref().display()));
        let read: Vec<_> = CertificateDer::pem_file_iter(&file)
            .and_then(Iterator::collect)
            .map_err(|it| wrong(&it))?;
        if read.is_empty() {
            return Err(wrong(&"it holds no certificate in PEM"));
        }
        self.certificates.extend(read);
        Ok(self)
    }

    /// Changes each endpoint before it is bound. `|it| it.preset(presets::N0)` asks for iroh's own relays and address lookup.
    #[must_use]
    pub fn customised(
        self,
        customise: impl Fn(Builder) -> Builder + Send + Sync + 'static,
    ) -> Self {
        Self { customise: Arc::new(customise), ..self }
    }

    /// Starts a server. Its address follows from the key and the number, so it outlasts a restart; servers that share a key
    /// need different numbers.
    ///
    /// # Errors
    /// If no thread can be started. A relay that cannot be reached is logged, and tried again.
    pub fn listen(&self, key: &ServerKey, number: u16) -> io::Result<IrohLink> {
        DatagramLink::listen(IrohSocket::server(self, key, number)?, key)
    }

    /// Creates a client of a server on this relay.
    ///
    /// # Errors
    /// If the address is not iroh's, or no thread can be started.
    pub fn connect(&self, server: Invitation) -> io::Result<IrohLink> {
        DatagramLink::connect(IrohSocket::client(self)?, server)
    }

    pub(crate) fn endpoint(&self) -> Builder {
        let transport = QuicTransportConfig::builder()
            .max_concurrent_bidi_streams(0_u8.into())
            .max_concurrent_uni_streams(0_u8.into())
            .datagram_receive_buffer_size(Some(BUFFER_BYTES))
            .datagram_send_buffer_size(BUFFER_BYTES)
            .default_path_max_idle_timeout(PATH_TIMEOUT)
            .default_path_keep_alive_interval(PATH_KEEP_ALIVE)
            // No datagram is large enough to gain from it.
            .mtu_discovery_config(None);
        let mut reports = NetReportConfig::default();
        reports.captive_portal_check = false;
        let builder = Endpoint::builder(presets::Minimal)
            .relay_mode(RelayMode::custom([self.url.clone()]))
            // iroh would otherwise ask public name servers when the system's do not answer.
            .dns_resolver(
                DnsResolver::builder()
                    .with_system_defaults()
                    .with_fallback_mode(FallbackMode::Never)
                    .build(),
            )
            .ca_tls_config(CaTlsConfig::embedded().with_extra_roots(self.certificates.clone()))
            .net_report_config(reports)
            .transport_config(transport.build());
        (self.customise)(builder)
    }
}

impl fmt::Debug for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Relay").field("url", &self.url).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invitation_names_its_relay_and_a_wrong_one_says_why() {
        let host = format!("{0}@iroh:{0}", "ab".repeat(32));
        let (relay, server) =
            Relay::from_invitation(&format!(" {host}?relay=https://relay.example.org/\r\n"))
                .unwrap();
        assert_eq!(
            (relay.url.as_str(), server.to_string()),
            ("https://relay.example.org/", host.clone())
        );
        for (text, why) in [
            (host.clone(), "names no relay"),
            (format!("{host}?relay=relay.example.org:443"), "not a relay's URL"),
            (format!("{}?relay=https://relay.example.org", &host[1..]), "64 hexadecimal digits"),
        ] {
            assert!(Relay::from_invitation(&text).unwrap_err().to_string().contains(why), "{text}");
        }
        assert!(
            relay
                .trusting("Cargo.toml")
                .unwrap_err()
                .to_string()
                .contains("Cargo.toml: it holds no certificate")
        );
    }
}
