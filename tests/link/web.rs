//! WebSockets on loopback: the upgrade, who may make it, and the files that are served beside it.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use fogline::net::DisconnectReason::*;
use fogline::net::{Address, Delivery, Link, PublicKey, ServerKey};
use fogline::web::{WebOptions, WebSocketLink};
use tungstenite::client::IntoClientRequest;
use tungstenite::{Error, Message, WebSocket};

use super::pair::{STEP, Side, message, ms};

struct Site {
    server: Side<WebSocketLink>,
    clients: Vec<Side<WebSocketLink>>,
    steps: u32,
}

fn listen(change: impl FnOnce(&mut WebOptions)) -> std::io::Result<WebSocketLink> {
    let mut options = WebOptions::default();
    change(&mut options);
    WebSocketLink::listen(([127, 0, 0, 1], 0).into(), &ServerKey::from_bytes([7; 32]), options)
}

impl Site {
    fn new(change: impl FnOnce(&mut WebOptions)) -> Self {
        Self { server: Side::new(listen(change).unwrap()), clients: vec![], steps: 0 }
    }

    fn address(&self) -> SocketAddr {
        self.server.link.server_address()
    }

    fn dial(&mut self, address: SocketAddr, pinned: Option<PublicKey>) {
        self.clients
            .push(Side::new(WebSocketLink::connect(&format!("ws://{address}"), pinned).unwrap()));
    }

    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        while !is_done(self) {
            self.steps += 1;
            assert!(self.steps < 5000);
            self.clients
                .iter_mut()
                .chain([&mut self.server])
                .for_each(|it| it.poll(STEP * self.steps));
            std::thread::sleep(ms(1));
        }
    }

    /// The socket, or the status with which it was refused.
    fn upgrade(&self, headers: &[(&'static str, &str)]) -> Result<WebSocket<TcpStream>, u16> {
        let mut request = format!("ws://{}", self.address()).into_client_request().unwrap();
        headers.iter().for_each(|it| _ = request.headers_mut().insert(it.0, it.1.parse().unwrap()));
        match tungstenite::client(request, TcpStream::connect(self.address()).unwrap()) {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::HandshakeError::Failure(Error::Http(response))) => {
                Err(response.status().as_u16())
            }
            Err(other) => panic!("{other}"),
        }
    }

    fn get(&self, path: &str, header: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(self.address()).unwrap(), String::new());
        write!(
            stream,
            "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{header}\r\n"
        )
        .unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    /// Where the server sees a client whose messages pass through a proxy that sets this header.
    fn address_behind_proxy(&mut self, forwarded_for: &str) -> Address {
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        self.dial(proxy.local_addr().unwrap(), None);
        let mut sockets = [
            tungstenite::accept(proxy.accept().unwrap().0).unwrap(),
            self.upgrade(&[("x-forwarded-for", forwarded_for)]).unwrap(),
        ];
        sockets.iter().for_each(|it| it.get_ref().set_nonblocking(true).unwrap());
        self.run_until(|it| {
            for from in [0, 1] {
                sockets[from].read().into_iter().for_each(|it| sockets[1 - from].send(it).unwrap());
            }
            !it.server.connected.is_empty()
        });
        self.server.link.address(self.server.peer()).unwrap()
    }
}

#[test]
fn a_burst_arrives_whole_and_then_the_close() {
    let mut site = Site::new(|_| {});
    site.dial(site.address(), None);
    site.run_until(|it| !it.clients[0].connected.is_empty());
    assert_eq!(site.clients[0].link.invitation(), site.server.link.invitation());
    let sent = Vec::from_iter((0..1024).map(|number| message(number, 1024)));
    sent.iter().for_each(|message| site.server.send(Delivery::Ordered, message));
    site.server.close();
    site.run_until(|it| !it.server.ended.is_empty());
    assert!(site.clients[0].messages == sent);
    assert_eq!([site.server.ended[0], site.clients[0].ended[0]], [Closed, ClosedByPeer]);
}

#[test]
fn a_dropped_socket_a_closed_port_and_a_changed_key_are_each_reported_at_once() {
    let mut site = Site::new(|_| {});
    let [pinned, found] = [[1; 32], [7; 32]].map(|it| ServerKey::from_bytes(it).public());
    let gone = listen(|_| {}).unwrap().server_address();
    site.dial(gone, None);
    site.dial(site.address(), Some(pinned));
    site.dial(site.address(), Some(found));
    site.run_until(|it| !it.clients[2].connected.is_empty());
    site.clients.pop();
    site.run_until(|it| it.clients.iter().chain([&it.server]).all(|it| !it.ended.is_empty()));
    assert_eq!(
        [site.clients[0].ended[0], site.clients[1].ended[0]],
        [NoAnswer, KeyChanged { pinned, found }]
    );
    assert_eq!(site.server.ended, [Cut]);
}

#[test]
fn only_pages_from_allowed_origins_get_a_socket() {
    let site = Site::new(|it| it.origins.push("https://example.org".into()));
    let status = |origin: &str| site.upgrade(&[("origin", origin)]).err();
    assert_eq!(
        [status(&format!("http://{}", site.address())), status("https://example.org")],
        [None; 2]
    );
    assert_eq!([status("https://example.net"), status("http://127.0.0.1:1")], [Some(403); 2]);
    let rebound = [("origin", "http://example.net"), ("host", "example.net")];
    assert_eq!(site.upgrade(&rebound).err(), Some(403));
}

#[test]
fn text_or_an_oversized_message_closes_the_socket() {
    let mut site = Site::new(|_| {});
    for message in [Message::text("hello"), Message::binary(vec![0; 1201])] {
        let mut socket = site.upgrade(&[]).unwrap();
        socket.send(message).unwrap();
        socket.get_ref().set_nonblocking(true).unwrap();
        site.run_until(|_| !matches!(socket.read(), Err(Error::Io(it)) if it.kind() == std::io::ErrorKind::WouldBlock));
    }
    assert!(STEP * site.steps < ms(15_000), "they only timed out");
}

#[test]
fn only_the_named_proxy_is_believed_and_only_in_what_it_adds() {
    for (proxy, seen) in [
        (Some([127, 0, 0, 1]), "192.0.2.9"),
        (Some([127, 0, 0, 2]), "127.0.0.1"),
        (None, "127.0.0.1"),
    ] {
        let mut site = Site::new(|it| it.proxy = proxy.map(Into::into));
        let address = site.address_behind_proxy("198.51.100.1, 192.0.2.9");
        assert!(address.to_string().starts_with(&format!("ws://{seen}:")), "{address}");
    }
}

#[test]
fn the_clients_folder_is_served_and_nothing_beside_it() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("dist");
    std::fs::create_dir(&folder).unwrap();
    let error = listen(|it| it.client_folder = Some(folder.clone())).unwrap_err();
    assert!(error.to_string().contains("index.html"), "{error}");
    for (name, text) in [
        ("index.html", "page"),
        ("a.wasm", "plain"),
        ("a.wasm.gz", "packed"),
        ("../server.key", "secret"),
    ] {
        std::fs::write(folder.join(name), text).unwrap();
    }
    let site = Site::new(|it| it.client_folder = Some(folder));
    assert!(site.get("/", "").ends_with("page") && site.get("/a.wasm", "").ends_with("plain"));
    let packed = site.get("/a.wasm", "Accept-Encoding: gzip\r\n");
    assert!(packed.contains("application/wasm") && packed.ends_with("packed"), "{packed}");
    for path in ["/../server.key", "/%2e%2e/server.key", "/..%2fserver.key", "/b.wasm"] {
        assert!(site.get(path, "").starts_with("HTTP/1.1 404"), "{path}");
    }
}
