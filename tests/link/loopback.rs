//! Real sockets. The clock is still counted in steps, so a busy machine cannot cause a timeout.

use fogline::net::{
    Delivery, DisconnectReason, Invitation, Link, ParseInvitationError, PublicKey, ServerKey,
    UdpLink,
};

use super::pair::{STEP, Side, message, ms};

struct Sockets {
    server: Side<UdpLink>,
    client: Side<UdpLink>,
    steps: u32,
}

impl Sockets {
    fn new(key: &ServerKey, pinned: Option<PublicKey>) -> Self {
        let server = UdpLink::listen(([127, 0, 0, 1], 0).into(), key).unwrap();
        let client = UdpLink::connect(server.local_address(), pinned).unwrap();
        Self { server: Side::new(server), client: Side::new(client), steps: 0 }
    }

    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        while !is_done(self) {
            self.steps += 1;
            assert!(self.steps < 5000);
            self.server.poll(STEP * self.steps);
            self.client.poll(STEP * self.steps);
            std::thread::sleep(ms(1));
        }
    }
}

#[test]
fn a_burst_of_two_megabytes_arrives_whole() {
    let key = ServerKey::generate().unwrap();
    let mut sockets = Sockets::new(&key, None);
    assert!(sockets.client.link.local_address().ip().is_loopback());
    assert_eq!(sockets.client.link.server_key(), None);
    sockets.run_until(|it| !it.client.connected.is_empty());
    assert_eq!(sockets.client.link.server_key(), Some(key.public()));

    let sent: Vec<_> = (0..2048).map(|number| message(number, 1024)).collect();
    sent.iter().for_each(|message| sockets.server.send(Delivery::Ordered, message));
    sockets.server.close();
    sockets.run_until(|it| !it.client.ended.is_empty());
    assert!(sockets.client.messages == sent);
    assert_eq!(sockets.client.ended, [DisconnectReason::ClosedByPeer]);
}

#[test]
fn an_unspecified_server_address_means_loopback() {
    let mut sockets = Sockets::new(&ServerKey::generate().unwrap(), None);
    let port = sockets.server.link.local_address().port();
    sockets.client.link = UdpLink::connect(([0, 0, 0, 0], port).into(), None).unwrap();
    assert!(sockets.client.link.local_address().ip().is_loopback());
    sockets.run_until(|it| !it.client.connected.is_empty());
}

#[test]
fn a_changed_key_is_refused() {
    let (key, pinned) = (ServerKey::generate().unwrap(), ServerKey::generate().unwrap().public());
    let mut sockets = Sockets::new(&key, Some(pinned));
    sockets.run_until(|it| !it.client.ended.is_empty());
    let found = key.public();
    assert_eq!(sockets.client.ended, [DisconnectReason::KeyChanged { pinned, found }]);
    assert!(sockets.client.connected.is_empty() && sockets.server.connected.is_empty());
}

#[test]
fn keys_can_be_stored_and_print_no_secret() {
    let key = ServerKey::generate().unwrap();
    let public = key.public();
    assert_eq!(ServerKey::from_bytes(key.to_bytes()).public(), public);
    assert_eq!(public.to_string().parse(), Ok(public));
    assert!("12é".parse::<PublicKey>().is_err());
    assert_eq!(format!("{key:?}"), format!("ServerKey {{ public: PublicKey({public}), .. }}"));
}

#[test]
fn invitations_are_read_as_they_are_written_and_may_name_a_public_address() {
    let key = ServerKey::from_bytes([1; 32]);
    let link = UdpLink::listen(([127, 0, 0, 1], 0).into(), &key).unwrap();
    let text = link.with_public_address(([192, 0, 2, 1], 7).into()).invitation_text().unwrap();
    assert_eq!(text, format!("{}@192.0.2.1:7", key.public()));
    for text in
        [&text, "[::1]:7", "ws://127.0.0.1:80", "steam:7", &format!("{0}@iroh:{0}", key.public())]
    {
        assert_eq!(format!(" {text}\r\n").parse::<Invitation>().unwrap().to_string(), text);
    }
    let error = |text: &str| text.parse::<Invitation>().unwrap_err();
    assert_eq!(
        [error("12@127.0.0.1:7"), error("iroh:12")],
        [ParseInvitationError::Key, ParseInvitationError::Address]
    );
}
