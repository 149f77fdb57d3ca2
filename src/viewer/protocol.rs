//! The page's requests and their replies. `page/generated.d.ts` is generated from these types.
//!
//! Provinces and nations are identified by their index in the atlas.

use serde::{Deserialize, Serialize};

use super::closing::Closing;
use super::map_state::{ArmyMarker, ProvinceState};
use super::notifications::Notification;
use super::orders::Order;
use super::panels::{Line, Panel};
use crate::Faction;
use crate::strategy::ProvinceId;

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
    News(()),
}

impl Focus {
    pub fn of_province(province: ProvinceId) -> Self {
        Self::Province(province.index() as u32)
    }

    pub fn of_nation(nation: Faction) -> Self {
        Self::Nation(nation.index())
    }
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
    /// Asks to watch one nation's view, or with `None` the whole world.
    Observe(Option<usize>),
    /// Takes back a request that waits for the host.
    Withdraw(()),
    Name(String),
    Ready(bool),
    Set(String, String),
    HideHints(()),
    Start(()),
    /// Hosts the match here, although another process may.
    TakeOver(()),
    Pause(bool),
    Speed(f64),
    Say(String),
    Admit(u64),
    /// Sends a member or an applicant away.
    Remove(u64),
    /// Forgets the owner of a nation's seat.
    ResetSeat(usize),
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
    Host {
        save: Option<String>,
        is_public: bool,
    },
    Join {
        address: String,
        name: String,
        password: String,
    },
    Replay(String),
    /// The record of the match that is open or has just ended, as the player knew it.
    LastReplay(()),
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
    /// In a replay of what a nation knew, the map as it really was.
    pub truth: Option<Truth>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct Truth {
    pub lands: Vec<ProvinceState>,
    pub armies: Vec<ArmyMarker>,
}

/// Why the player is out of a match.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Parting {
    pub text: String,
    /// Whether joining again with the server's password would help.
    pub needs_password: bool,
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
    /// Whether the player has a seat or watches.
    pub has_role: bool,
    pub has_started: bool,
    pub can_save: bool,
    /// Whether this process hosts the match, and so sets the speed.
    pub is_host: bool,
    pub tick: u32,
    /// Zero while the clock is stopped.
    pub ticks_per_second: f64,
    pub days_per_second: f64,
    pub is_paused: bool,
    /// Who has stopped the clock, and why.
    pub pause: Option<String>,
    /// Why the player cannot stop or restart the clock.
    pub no_pause: Option<String>,
    /// A banner, such as "Reconnecting".
    pub notice: Option<String>,
    /// Whether a request for a role waits for the host, and can be withdrawn.
    pub is_waiting: bool,
    /// The nation whose seat has just asked for its password.
    pub needs_password: Option<usize>,
    /// Whether this process could be sent the whole world.
    pub can_oversee: bool,
    /// Whether other computers can reach this host.
    pub is_public: bool,
    /// In the lobby of a match that has been played before, its date.
    pub resumes_on: Option<String>,
    pub settings: Vec<SettingInfo>,
    /// Whether this process can still change the settings.
    pub can_set: bool,
    /// For the host, the seats whose owners are away.
    pub absent: Vec<SeatInfo>,
    pub closing: Option<Closing>,
    pub parting: Option<Parting>,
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
    pub is_host: bool,
    /// For the host, what keeps the member from playing, such as "Joining".
    pub trouble: Option<String>,
    /// For the host, the member's round trip in milliseconds, the share of its datagrams that are lost, and the bytes
    /// that it is sent in a second.
    pub link: Option<(u128, f64, u64)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct SeatInfo {
    pub nation: usize,
    pub name: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct SettingInfo {
    pub key: String,
    pub value: String,
    pub about: String,
}
