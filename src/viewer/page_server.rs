//! The page's HTTP server: its static files, and the one API route.
//!
//! Any site that the player has open can send requests to loopback. So a call needs the token, which
//! only the page's address holds; its `Origin` must be ours; and so must its `Host`, which stops a
//! site whose name has been pointed at loopback.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};

use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, Method};
use include_dir::{Dir, include_dir};
use serde::Serialize;
use tokio::sync::oneshot;

use super::protocol::ApiRequest;
use crate::http::{HttpServer, REQUEST_TIMEOUT, Request, Response, StatusCode, respond};

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/viewer/page");

const MAX_CALL_BYTES: usize = 64 << 10;
const MAX_QUEUED_CALLS: usize = 64;
/// Nothing is loaded from elsewhere, nothing may frame the page, and no string can become markup.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'";

pub(super) enum Reply {
    Json(Vec<u8>),
    Binary(Bytes),
}

impl Reply {
    pub fn json(value: &impl Serialize) -> Self {
        Self::Json(serde_json::to_vec(value).expect("the protocol's maps have only text as keys"))
    }
}

type Call = (ApiRequest, oneshot::Sender<Reply>);
type Rejection = (StatusCode, String);

struct Router {
    port: u16,
    token: String,
    calls: SyncSender<Call>,
}

/// Queues the page's API calls for the match's own loop, so that no other thread touches the match.
pub(super) struct PageServer {
    router: Arc<Router>,
    calls: Receiver<Call>,
    _http: HttpServer,
}

impl PageServer {
    pub fn open() -> io::Result<Self> {
        let (listener, mut secret) = (TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?, [0; 16]);
        getrandom::fill(&mut secret)?;
        let (port, token) =
            (listener.local_addr()?.port(), format!("{:032x}", u128::from_le_bytes(secret)));
        let (sender, calls) = sync_channel(MAX_QUEUED_CALLS);
        let router = Arc::new(Router { port, token, calls: sender });
        let shared = router.clone();
        let _http = HttpServer::start(listener, move |request| shared.clone().answer(request))?;
        Ok(Self { router, calls, _http })
    }

    /// A browser sends no fragment to any server, so the token reaches no log and no referrer.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/#{}", self.router.port, self.router.token)
    }

    pub fn next_call(&self) -> Option<Call> {
        self.calls.try_recv().ok()
    }
}

impl Router {
    async fn answer(self: Arc<Self>, request: Request) -> Response {
        let mut response = self.route(request).await.unwrap_or_else(|(status, reason)| {
            respond(status, "text/plain; charset=utf-8", reason)
        });
        for (name, value) in [
            ("content-security-policy", POLICY),
            ("cross-origin-resource-policy", "same-origin"),
            ("x-content-type-options", "nosniff"),
            ("cache-control", "no-store"),
        ] {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response
    }

    async fn route(&self, request: Request) -> Result<Response, Rejection> {
        if !self.is_own_site(request.headers()) {
            return Err((StatusCode::FORBIDDEN, "only Fogline's own page may ask".into()));
        }
        match (request.method(), request.uri().path()) {
            (&Method::POST, "/api") if self.has_token(request.headers()) => {
                self.call(request).await
            }
            (_, "/api") => {
                Err((StatusCode::FORBIDDEN, "open the address that Fogline printed".into()))
            }
            (&Method::GET, path) => {
                file(path).ok_or((StatusCode::NOT_FOUND, "no such file".into()))
            }
            _ => Err((StatusCode::METHOD_NOT_ALLOWED, "files can only be read".into())),
        }
    }

    fn is_own_site(&self, headers: &HeaderMap) -> bool {
        ["127.0.0.1", "localhost"].into_iter().any(|name| {
            let host = format!("{name}:{}", self.port);
            headers.get(header::HOST).is_some_and(|it| *it == host)
                && headers.get(header::ORIGIN).is_none_or(|it| *it == format!("http://{host}"))
        })
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        // Hashes compare in constant time.
        let expected = blake3::hash(format!("Bearer {}", self.token).as_bytes());
        headers.get(header::AUTHORIZATION).is_some_and(|it| blake3::hash(it.as_bytes()) == expected)
    }

    async fn call(&self, request: Request) -> Result<Response, Rejection> {
        let body = Limited::new(request.into_body(), MAX_CALL_BYTES).collect();
        let Ok(Ok(body)) = tokio::time::timeout(REQUEST_TIMEOUT, body).await else {
            let reason = format!("a call must come promptly, and within {MAX_CALL_BYTES} bytes");
            return Err((StatusCode::PAYLOAD_TOO_LARGE, reason));
        };
        let api_request = serde_json::from_slice(&body.to_bytes())
            .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?;
        let (caller, reply) = oneshot::channel();
        if let Err(TrySendError::Full(_)) = self.calls.try_send((api_request, caller)) {
            return Err((StatusCode::SERVICE_UNAVAILABLE, "the match is busy".into()));
        }
        match reply.await {
            Ok(Reply::Json(json)) => Ok(respond(StatusCode::OK, "application/json", json)),
            Ok(Reply::Binary(bytes)) => {
                Ok(respond(StatusCode::OK, "application/octet-stream", bytes))
            }
            Err(_) => Err((StatusCode::GONE, "the process is stopping".into())),
        }
    }
}

fn file(path: &str) -> Option<Response> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => return None,
    };
    Some(respond(StatusCode::OK, content_type, PAGE.get_file(name)?.contents()))
}

#[test]
fn only_so_many_calls_wait_for_the_match() {
    let server = PageServer::open().unwrap();
    let Router { port, token, calls } = &*server.router;
    let call = || (ApiRequest::Atlas, oneshot::channel().0);
    assert_eq!((0..1_000).take_while(|_| calls.try_send(call()).is_ok()).count(), 64);
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let request = agent.post(format!("http://127.0.0.1:{port}/api"));
    let answer = request.header("authorization", format!("Bearer {token}")).send(r#""atlas""#);
    assert!(matches!(answer, Err(ureq::Error::StatusCode(503))), "{answer:?}");
}
