//! Serving HTTP from one background thread, for metrics, the viewer and browsers' clients.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, oneshot};

use crate::net::origin_of;

pub(crate) use hyper::StatusCode;
/// Its extensions hold the `SocketAddr` that it came from.
pub(crate) type Request = hyper::Request<Incoming>;
pub(crate) type Response = hyper::Response<UnsyncBoxBody<Bytes, io::Error>>;

/// Further connections wait until an open one has closed.
pub(crate) const MAX_CONNECTIONS: usize = 64;
/// Further connections from the same address are closed, unless that is loopback.
const CONNECTIONS_PER_ORIGIN: usize = 16;
/// A connection that sends no whole request for this long is closed.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// No connection from another machine lasts longer, or one that never read its answer would last for ever.
const REMOTE_LIFETIME: Duration = Duration::from_secs(600);

pub(crate) fn respond(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response {
    let mut response =
        Response::new(Full::new(body.into()).map_err(|never| match never {}).boxed_unsync());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

/// An HTTP/1 server, which answers until it is dropped. Dropping it frees its port.
pub(crate) struct HttpServer(Option<(oneshot::Sender<()>, JoinHandle<()>)>);

impl HttpServer {
    pub fn start<F: Future<Output = Response> + Send + 'static>(
        listener: std::net::TcpListener,
        answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        listener.set_nonblocking(true)?;
        runtime.spawn(accept(runtime.block_on(async { TcpListener::from_std(listener) })?, answer));
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        Ok(Self(Some((stop, thread))))
    }
}

/// Counts the open connections of each origin, by the clones of its token.
#[derive(Default)]
struct Origins(HashMap<IpAddr, Arc<()>>);

impl Origins {
    /// A token to hold while the connection lasts, or `None` if its origin has too many.
    fn admit(&mut self, peer: SocketAddr) -> Option<Arc<()>> {
        self.0.retain(|_, token| Arc::strong_count(token) > 1);
        let origin = origin_of(peer);
        let token = self.0.entry(origin).or_default();
        (origin.is_loopback() || Arc::strong_count(token) <= CONNECTIONS_PER_ORIGIN)
            .then(|| token.clone())
    }
}

async fn accept<F: Future<Output = Response> + Send + 'static>(
    listener: TcpListener,
    answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static,
) {
    let (permits, mut origins) = (Arc::new(Semaphore::new(MAX_CONNECTIONS)), Origins::default());
    while let Ok(permit) = permits.clone().acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            // The process may be out of files for a while.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let Some(token) = origins.admit(peer) else { continue };
        _ = stream.set_nodelay(true);
        let answer = answer.clone();
        let service = service_fn(move |mut request: Request| {
            request.extensions_mut().insert(peer);
            let response = answer(request);
            async { Ok::<_, Infallible>(response.await) }
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(REQUEST_TIMEOUT)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        let lifetime = if origin_of(peer).is_loopback() { Duration::MAX } else { REMOTE_LIFETIME };
        tokio::spawn(async move {
            drop((tokio::time::timeout(lifetime, connection).await, permit, token))
        });
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_address_has_only_a_share_of_the_http_connections() {
        let mut origins = Origins::default();
        let mut open = |ip: [u8; 4]| {
            Vec::from_iter((0..40).filter_map(|port| origins.admit((ip, port).into())))
        };
        let held = [[192, 0, 2, 1], [192, 0, 2, 1], [192, 0, 2, 2], [127, 0, 0, 1]].map(&mut open);
        assert_eq!(held.each_ref().map(Vec::len), [16, 0, 16, 40]);
        drop(held);
        assert_eq!(open([192, 0, 2, 1]).len(), 16);
    }
}
