//! The page's requests and their replies. `page/generated.d.ts` is generated from these types.
//!
//! Provinces and nations are identified by their index in the atlas.

use serde::{Deserialize, Serialize};

use super::map_state::{ArmyMarker, ProvinceState};
use super::notifications::Notification;
use super::orders::Order;
use super::panels::{Line, Panel};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) enum ApiRequest {
    Atlas,
    Image,
    Shelf,
    Look(StateQuery),
    /// An action, with the epoch of the match that it is meant for.
    Act(u32, Action),
    Wish(OpenRequest),
}

/// What the page already has, and what it is looking at.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub(super) struct StateQuery {
    pub epoch: u32,
    pub revision: u64,
    pub note: u64,
    pub focus: Option<Focus>,
    pub hover: Option<u32>,
    /// Whether the previewed route starts at the end of the army's present one.
    pub is_queued: bool,
}

/// What a panel is about.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) enum Focus {
    Province(u32),
    Nation(usize),
    Army(u64),
    Decisions(()),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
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
    /// In a replay, shows what one nation knew, or with `None` the whole world.
    Watch(Option<usize>),
}

/// Something to open in place of the present match. A file is named as in the list of saved matches.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum OpenRequest {
    Host { save: Option<String>, is_public: bool },
    Join { address: String, name: String, password: String },
    Replay(String),
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct PageState {
    pub epoch: u32,
    pub revision: u64,
    #[serde(flatten)]
    pub status: Status,
    pub notes: Vec<Notification>,
    /// The provinces that have changed since the page's revision.
    pub lands: Vec<ProvinceState>,
    pub armies: Vec<ArmyMarker>,
    pub date: Option<String>,
    /// The nation whose knowledge this is.
    pub viewer: Option<usize>,
    /// Each nation that bears the name and colour of another in the atlas, and that other.
    pub aliases: Vec<(usize, usize)>,
    pub gauges: Vec<Line>,
    pub outline: Option<Panel>,
    pub event: Option<Panel>,
    pub panel: Option<Panel>,
    pub hover: Option<Panel>,
    pub route: Option<RoutePreview>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct RoutePreview {
    /// The route, from the province where it would start. It has no provinces if there is no way.
    pub provinces: Vec<usize>,
    pub text: String,
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) enum Phase {
    #[default]
    Menu,
    Lobby,
    Playing,
    Replay,
}

/// The state of the clock, the connection and the lobby.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    pub stage: Phase,
    pub can_command: bool,
    pub can_save: bool,
    /// Whether this process hosts the match, and so sets the speed.
    pub is_host: bool,
    pub tick: u32,
    /// Zero while the clock is stopped.
    pub ticks_per_second: f64,
    pub days_per_second: f64,
    pub is_paused: bool,
    /// A banner, such as "Reconnecting".
    pub notice: Option<String>,
    /// Whether this process waits for the player to confirm that no other process hosts the match.
    pub can_take_over: bool,
    /// The round trip in milliseconds, and the bytes received in a second.
    pub link: Option<(u128, u64)>,
    pub invitation: Option<String>,
    pub members: Vec<MemberInfo>,
    /// Predicted armies that the server has named: each old id, and its new one.
    pub renamed: Vec<(u64, u64)>,
    /// A replay's first tick, the one that is sought, and its last.
    pub span: Option<[u32; 3]>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct MemberInfo {
    pub id: u64,
    pub name: String,
    pub nation: Option<usize>,
    pub role: String,
    pub is_ready: bool,
    pub is_self: bool,
    /// Whether the member waits for the host's consent.
    pub is_waiting: bool,
}
