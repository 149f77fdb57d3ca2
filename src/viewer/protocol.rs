//! What the page asks, and what it is sent. `page/protocol.js` has the same types.
//!
//! Provinces and nations go by their index in the atlas.

use serde::{Deserialize, Serialize};

use super::chart::{Land, Marker};
use super::notes::Note;
use super::orders::Order;
use super::panels::{Line, Panel};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Ask {
    Atlas,
    Image,
    Shelf,
    Look(Look),
    /// With the epoch of the match that it is meant for.
    Act(u32, Act),
    Wish(Wish),
}

/// What the page already has, and what it is looking at.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Look {
    pub epoch: u32,
    pub revision: u64,
    pub note: u64,
    pub focus: Option<Focus>,
    pub hover: Option<u32>,
    /// A previewed route would follow the army's present one.
    pub is_queued: bool,
}

/// What a panel is about.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Focus {
    Province(u32),
    Nation(usize),
    Army(u64),
    Decisions(()),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Act {
    Order(Order),
    Sit {
        nation: usize,
        password: String,
    },
    Ready(bool),
    Start(()),
    /// Hosts the match here, although another process may.
    TakeOver(()),
    Pause(bool),
    Speed(f64),
    Say(String),
    Admit(u64),
    TurnAway(u64),
    Save(String),
    Seek(u32),
    /// In a replay: one nation's knowledge, or else the truth.
    Watch(Option<usize>),
}

/// Something to open in place of the present match. Files go by their names on the shelf.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Wish {
    Host { save: Option<String>, is_public: bool },
    Join { address: String, name: String, password: String },
    Replay(String),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Picture {
    pub epoch: u32,
    pub revision: u64,
    #[serde(flatten)]
    pub status: Status,
    pub notes: Vec<Note>,
    /// Those that have changed since the page's revision.
    pub lands: Vec<Land>,
    pub armies: Vec<Marker>,
    pub date: Option<String>,
    /// The nation whose knowledge this is.
    pub viewer: Option<usize>,
    pub gauges: Vec<Line>,
    pub outline: Option<Panel>,
    pub event: Option<Panel>,
    pub panel: Option<Panel>,
    pub hover: Option<Panel>,
    pub route: Option<RoutePreview>,
}

#[derive(Serialize)]
pub(super) struct RoutePreview {
    /// From where it would start. Empty if there is no way.
    pub provinces: Vec<usize>,
    pub text: String,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Stage {
    #[default]
    Menu,
    Lobby,
    Playing,
    Replay,
}

/// All that is not of the world.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    pub stage: Stage,
    pub can_command: bool,
    pub can_save: bool,
    /// It sets the speed.
    pub is_host: bool,
    pub tick: u32,
    /// Zero while the clock stands.
    pub ticks_per_second: f64,
    pub days_per_second: f64,
    pub is_paused: bool,
    /// Such as "Reconnecting".
    pub notice: Option<String>,
    /// It cannot be sure that no other process hosts the match, and waits for the player's word.
    pub can_take_over: bool,
    /// The round trip in milliseconds, and the bytes received in a second.
    pub link: Option<(u128, u64)>,
    pub invitation: Option<String>,
    pub members: Vec<Attendee>,
    /// Predicted armies that the server has named: each old id, and its new one.
    pub renamed: Vec<(u64, u64)>,
    /// A replay's first tick, the one that is sought, and its last.
    pub span: Option<[u32; 3]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attendee {
    pub id: u64,
    pub name: String,
    pub nation: Option<usize>,
    pub role: String,
    pub is_ready: bool,
    pub is_self: bool,
    /// It waits for the host's consent.
    pub is_waiting: bool,
}
