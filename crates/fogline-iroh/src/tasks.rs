//! What runs in the background: binding an endpoint, making its connections, and reading them.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use iroh::endpoint::Connection;
use iroh::{Endpoint, EndpointAddr, EndpointId, SecretKey};
use tokio::runtime::Runtime;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::time::{sleep, timeout};

use crate::relay::Relay;

const ALPN: &[u8] = b"fogline/1";
/// A server's 1,280 peers, and some who are still on their way in.
const CONNECTIONS: usize = 1_536;
/// Datagrams that wait for the link. More are dropped, as a UDP socket would drop them.
const UNREAD_DATAGRAMS: usize = 4096;
/// A link sends something every second, and gives a peer up after 15 s.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(20);
/// QUIC waits ever longer between its tries, so a server that has just come up is found sooner by a new attempt.
const ATTEMPT_TIME: Duration = Duration::from_secs(5);
const RETRY_TIME: Duration = Duration::from_millis(250);
/// How long a server's relay may be out of reach before that is logged.
const RELAY_PATIENCE: Duration = Duration::from_secs(5);
/// How long a dropped socket's last datagrams have to leave.
const LINGER_TIME: Duration = Duration::from_millis(200);

pub fn runtime() -> io::Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()
    });
    RUNTIME.as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))
}

#[derive(Default)]
struct Table {
    connections: BTreeMap<[u8; 32], Connection>,
    /// The last datagram that had no connection. A client's first hello then need not wait for its retry.
    held: Option<([u8; 32], Bytes)>,
    has_connected: bool,
}

/// One endpoint's connections.
pub struct Peers {
    table: Mutex<Table>,
    arrivals: mpsc::Sender<(EndpointId, Bytes)>,
}

impl Peers {
    /// Also returns the queue of what they send.
    pub fn new() -> (Arc<Self>, mpsc::Receiver<(EndpointId, Bytes)>) {
        let (arrivals, unread) = mpsc::channel(UNREAD_DATAGRAMS);
        (Arc::new(Self { table: Mutex::default(), arrivals }), unread)
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_connected(&self) -> bool {
        self.table().has_connected
    }

    pub fn send(&self, to: [u8; 32], datagram: Bytes) {
        let mut table = self.table();
        match table.connections.get(&to) {
            Some(connection) => _ = connection.send_datagram(datagram),
            None => table.held = Some((to, datagram)),
        }
    }

    /// Reads a connection until it ends, or falls silent.
    async fn carry(&self, connection: Connection) {
        let id = connection.remote_id();
        {
            let mut table = self.table();
            table.has_connected = true;
            table
                .connections
                .insert(*id.as_bytes(), connection.clone())
                .inspect(|old| old.close(0_u8.into(), b""));
            table
                .held
                .take_if(|it| it.0 == *id.as_bytes())
                .map(|it| connection.send_datagram(it.1));
        }
        while let Ok(Ok(datagram)) = timeout(SILENCE_TIMEOUT, connection.read_datagram()).await {
            _ = self.arrivals.try_send((id, datagram));
        }
        connection.close(0_u8.into(), b"");
        self.table().connections.retain(|_, it| it.stable_id() != connection.stable_id());
    }
}

/// Runs an endpoint until `stopped`: a client's if it has a server, and otherwise a server's.
pub async fn run(
    relay: Relay,
    (secret, server): (SecretKey, Option<EndpointId>),
    peers: Arc<Peers>,
    stopped: oneshot::Receiver<()>,
) {
    let alpns = if server.is_none() { vec![ALPN.into()] } else { Vec::new() };
    let endpoint = match relay.endpoint().secret_key(secret).alpns(alpns).bind().await {
        Ok(endpoint) => endpoint,
        Err(error) => return tracing::error!("iroh cannot bind its sockets: {error}"),
    };
    let work = async {
        match server {
            Some(server) => {
                dial(&endpoint, EndpointAddr::new(server).with_relay_url(relay.url.clone()), &peers)
                    .await
            }
            None => accept(&endpoint, &peers, CONNECTIONS).await,
        }
    };
    let watch = async {
        if timeout(RELAY_PATIENCE, endpoint.online()).await.is_err() {
            tracing::warn!(
                "the relay at {} cannot be reached, or its certificate is not trusted",
                relay.url
            );
        }
    };
    tokio::select! {
        _ = async { tokio::join!(work, watch) } => {}
        _ = async { (stopped.await, sleep(LINGER_TIME).await) } => {}
    }
    endpoint.close().await;
}

async fn dial(endpoint: &Endpoint, server: EndpointAddr, peers: &Peers) {
    loop {
        match timeout(ATTEMPT_TIME, endpoint.connect(server.clone(), ALPN)).await {
            Ok(Ok(connection)) => peers.carry(connection).await,
            Ok(Err(error)) => tracing::debug!("iroh has not connected: {error}"),
            Err(_) => {}
        }
        sleep(RETRY_TIME).await;
    }
}

async fn accept(endpoint: &Endpoint, peers: &Arc<Peers>, places: usize) {
    let places = Arc::new(Semaphore::new(places));
    while let Some(incoming) = endpoint.accept().await {
        let Ok(place) = places.clone().try_acquire_owned() else {
            incoming.refuse();
            continue;
        };
        let peers = peers.clone();
        tokio::spawn(async move {
            if let Ok(Ok(connection)) = timeout(SILENCE_TIMEOUT, incoming).await {
                peers.carry(connection).await;
            }
            drop(place);
        });
    }
}

#[cfg(test)]
mod tests {
    use iroh::endpoint::presets;

    use super::*;

    /// It has no relay, and no socket but this.
    async fn on_loopback() -> Endpoint {
        let builder = Endpoint::builder(presets::Minimal).clear_ip_transports();
        builder.alpns(vec![ALPN.into()]).bind_addr("127.0.0.1:0").unwrap().bind().await.unwrap()
    }

    async fn serve(peers: Arc<Peers>, places: usize) -> EndpointAddr {
        let server = on_loopback().await;
        let address = EndpointAddr::new(server.id()).with_ip_addr(server.bound_sockets()[0]);
        tokio::spawn(async move { accept(&server, &peers, places).await });
        address
    }

    async fn within_a_minute(work: impl Future<Output = ()>) {
        timeout(Duration::from_secs(60), work).await.unwrap();
    }

    #[tokio::test]
    async fn a_connection_beyond_the_last_place_is_refused_until_one_ends() {
        within_a_minute(async {
            let (server, mut held) = (serve(Peers::new().0, 3).await, Vec::new());
            for _ in 0..3 {
                let client = on_loopback().await;
                held.push((client.connect(server.clone(), ALPN).await.unwrap(), client));
            }
            let late = on_loopback().await;
            assert!(late.connect(server.clone(), ALPN).await.is_err());
            held[0].0.close(0_u8.into(), b"");
            while late.connect(server.clone(), ALPN).await.is_err() {
                sleep(RETRY_TIME).await;
            }
        })
        .await;
    }

    #[tokio::test]
    async fn datagrams_that_nobody_reads_are_dropped_beyond_the_limit() {
        within_a_minute(async {
            let ((peers, unread), client) = (Peers::new(), on_loopback().await);
            let connection = client.connect(serve(peers.clone(), 1).await, ALPN).await.unwrap();
            for _ in 0..120 {
                (0..50).for_each(|_| connection.send_datagram(Bytes::from("x")).unwrap());
                sleep(Duration::from_millis(1)).await;
            }
            while unread.capacity() > 0 {
                sleep(RETRY_TIME).await;
            }
            assert_eq!((unread.len(), connection.close_reason()), (4_096, None));
        })
        .await;
    }
}
