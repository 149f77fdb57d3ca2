//! The HTTP side of a server's link: it serves a client's files, and hands each upgraded connection to the link.

use std::io;
use std::net::{IpAddr, SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};

use http::header::{self, HeaderValue};
use http_body_util::BodyExt;
use hyper::upgrade::{OnUpgrade, Parts};
use hyper_util::rt::TokioIo;
use tower_http::services::ServeDir;
use tungstenite::handshake::server::create_response_with_body;
use tungstenite::protocol::Role;

use super::framing::Framed;
use super::link::WebSocketLink;
use super::origins::AllowedOrigins;
use super::sockets::STRANGERS;
use crate::http::{HttpServer, MAX_CONNECTIONS, Request, Response, StatusCode, respond};

use crate::net::link_limits::PEERS;
use crate::net::{ServerKey, reachable};

/// Open files that peers may not have: those of strangers, of HTTP with a file each, of upgrades that wait for
/// the link, and some for the match's own saves.
const RESERVED_FILES: usize = STRANGERS + 3 * MAX_CONNECTIONS + 256;

/// What a [`WebSocketLink`] serves, and whom it believes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WebOptions {
    /// A folder with an `index.html`, all of which anyone may download. `NAME.gz` is sent for `NAME` if it is there.
    pub client_folder: Option<PathBuf>,
    /// The origins of pages that may connect, such as `https://example.org`. The server's own page needs no entry
    /// while it is opened at an IP address or `localhost`.
    pub origins: Vec<String>,
    /// A reverse proxy, whose `X-Forwarded-For` says where its clients are. Without this they all count as one
    /// address in limits and bans.
    pub proxy: Option<IpAddr>,
}

struct Site {
    files: Option<ServeDir>,
    origins: AllowedOrigins,
    proxy: Option<IpAddr>,
    upgraded: SyncSender<(SocketAddr, Framed<TcpStream>)>,
}

impl WebSocketLink {
    /// Starts a server on `address`. With port zero, the system picks a port. One thread answers HTTP.
    ///
    /// Each client takes a file descriptor, so this raises the process's limit on them to about 2,000.
    ///
    /// # Errors
    /// If the socket cannot be bound, the client's folder has no `index.html`, an origin is malformed, or the system
    /// allows too few open files.
    pub fn listen(address: SocketAddr, key: &ServerKey, options: WebOptions) -> io::Result<Self> {
        if let Some(index) = options
            .client_folder
            .as_ref()
            .map(|it| it.join("index.html"))
            .filter(|it| !it.is_file())
        {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("there is no {}", index.display()),
            ));
        }
        let files = rlimit::increase_nofile_limit((PEERS + RESERVED_FILES) as u64)?;
        let peer_limit = usize::try_from(files).unwrap_or(usize::MAX).checked_sub(RESERVED_FILES);
        let peer_limit = peer_limit.ok_or_else(|| {
            io::Error::other(format!("{files} open files are too few; raise `ulimit -n`"))
        })?;
        let (upgraded, waiting) = sync_channel(MAX_CONNECTIONS);
        let site = Arc::new(Site {
            files: options.client_folder.map(|it| ServeDir::new(it).precompressed_gzip()),
            origins: AllowedOrigins::new(&options.origins)?,
            proxy: options.proxy,
            upgraded,
        });
        let listener = bind(address)?;
        let address = reachable(listener.local_addr()?);
        let http = HttpServer::start(listener, move |request| site.clone().answer(request))?;
        Self::server((address, key), peer_limit, move || {
            let _lives_as_long_as_the_link = &http;
            waiting.try_recv().ok().map(|(address, socket)| (address, Box::new(socket) as _))
        })
    }
}

/// As `TcpListener::bind`, but `[::]` takes IPv4 too on every system.
fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket =
        socket2::Socket::new(socket2::Domain::for_address(address), socket2::Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // On Windows this would let another program take the port.
    socket.set_reuse_address(!cfg!(windows))?;
    socket.bind(&address.into())?;
    socket.listen(128)?;
    Ok(socket.into())
}

fn refusal(status: StatusCode, why: &'static str) -> Response {
    respond(status, "text/plain; charset=utf-8", why)
}

impl Site {
    async fn answer(self: Arc<Self>, request: Request) -> Response {
        if request.headers().contains_key(header::SEC_WEBSOCKET_KEY) {
            return self.upgrade(request);
        }
        let Some(mut files) = self.files.clone() else {
            return refusal(
                StatusCode::NOT_FOUND,
                "This server has no page, and takes only WebSockets.",
            );
        };
        let Ok(mut response) = files.try_call(request).await else {
            return refusal(StatusCode::NOT_FOUND, "That file cannot be read.");
        };
        for (name, value) in [
            // A client from before an update would be refused by the match.
            (header::CACHE_CONTROL, "no-cache"),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
        ] {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response.map(BodyExt::boxed_unsync)
    }

    fn upgrade(self: Arc<Self>, mut request: Request) -> Response {
        if !self.origins.allow(request.headers()) {
            tracing::debug!(origin = ?request.headers().get(header::ORIGIN), "a page from another origin was refused");
            return refusal(
                StatusCode::FORBIDDEN,
                "The server's operator has not allowed pages from this origin.",
            );
        }
        let response = create_response_with_body(&request, Default::default).ok();
        let Some((response, peer)) = response.zip(self.peer(&request)) else {
            return refusal(StatusCode::BAD_REQUEST, "That is not a request for a WebSocket.");
        };
        let upgrade = hyper::upgrade::on(&mut request);
        tokio::spawn(async move {
            if let Some(socket) = take_stream(upgrade).await {
                _ = self.upgraded.try_send((peer, socket));
            }
        });
        response
    }

    /// Where a request is from. A proxy adds that to the end of whatever its client has claimed.
    fn peer(&self, request: &Request) -> Option<SocketAddr> {
        let peer: SocketAddr = *request.extensions().get()?;
        let header = request.headers().get_all("x-forwarded-for").iter().next_back();
        let forwarded =
            header.and_then(|it| it.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        let is_proxy = self.proxy.is_some_and(|it| it.to_canonical() == peer.ip().to_canonical());
        Some(SocketAddr::new(
            forwarded.filter(|_| is_proxy).unwrap_or(peer.ip()).to_canonical(),
            peer.port(),
        ))
    }
}

async fn take_stream(upgrade: OnUpgrade) -> Option<Framed<TcpStream>> {
    let Parts { io, read_buf, .. } =
        upgrade.await.ok()?.downcast::<TokioIo<tokio::net::TcpStream>>().ok()?;
    Some(Framed::new(io.into_inner().into_std().ok()?, read_buf.into(), Role::Server))
}
