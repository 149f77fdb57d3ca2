//! The commands that a page can give, as JSON names them.

use serde::{Deserialize, Serialize};

use super::window::Window;
use crate::net::Client;
use crate::script::{AnswerEvent, Names, SwitchOff, SwitchOn, TakeDecision};
use crate::strategy::{
    Accept, Aspect, BreakAlliance, Colonise, DeclareWar, Develop, Disband, Move,
};
use crate::strategy::{Objection, Propose, Recruit, Rename, SendEnvoy, Spy, Stabilise, Treaty};
use crate::{Command, PublicId, View};

pub(super) const ASPECTS: [Aspect; 3] = [Aspect::Tax, Aspect::Production, Aspect::Manpower];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Order {
    Recruit {
        province: u32,
        regiments: u8,
    },
    Disband(u64),
    Move {
        army: u64,
        to: u32,
        is_queued: bool,
    },
    Halt(u64),
    /// With a place in [`ASPECTS`].
    Develop {
        province: u32,
        aspect: usize,
    },
    Colonise(u32),
    Rename {
        province: u32,
        name: String,
    },
    /// A building in a province, or a policy of a nation.
    Switch {
        effect: String,
        entity: u32,
        is_on: bool,
    },
    DeclareWar(usize),
    Propose(usize, Treaty),
    Accept(usize, Treaty),
    BreakAlliance(usize),
    SendEnvoy(usize),
    Spy(usize),
    Stabilise,
    Decide(String),
    Answer {
        number: u32,
        option: Option<u16>,
    },
}

/// Checks a command, and submits it if there is a client.
struct Clerk<'a>(View<'a>, Option<&'a mut Client>);

impl Clerk<'_> {
    fn take(self, command: impl Command) -> Result<Option<u64>, String> {
        command.check(&self.0).map_err(|refusal| refusal.to_string())?;
        self.1.map(|client| client.submit(command).map_err(|it| it.to_string())).transpose()
    }
}

impl Order {
    /// Scripts run only on the server, and only the other nation learns of a proposal.
    pub fn is_predicted(&self) -> bool {
        !matches!(
            self,
            Self::Switch { .. } | Self::Decide(_) | Self::Answer { .. } | Self::Propose(..)
        )
    }

    /// Checks it against the view that is drawn. Given a client, it returns a sequence number.
    pub fn give(
        &self,
        window: &Window<'_>,
        client: Option<&mut Client>,
    ) -> Result<Option<u64>, String> {
        let view = window.own_view().ok_or("pick a nation first")?;
        let clerk = Clerk(view, client);
        let province = |&index| window.province(index).ok_or("there is no such province");
        let nation = |&index| window.nation(index).ok_or("there is no such nation");
        let army =
            |&id| window.army(id).map(|it| it.handle()).ok_or(Objection::NotYourArmy.to_string());
        let name = |text| view.content::<Names>().find(text).ok_or("no script has that name");
        match self {
            Self::Recruit { province: at, regiments } => {
                clerk.take(Recruit { province: province(at)?, regiments: *regiments })
            }
            Self::Disband(id) => clerk.take(Disband { army: army(id)? }),
            Self::Move { army: id, to, is_queued } => {
                let plan = if *is_queued { Move::then_to } else { Move::to };
                clerk.take(plan(&view, army(id)?, province(to)?).map_err(|it| it.to_string())?)
            }
            Self::Halt(id) => {
                clerk.take(Move { army: army(id)?, route: Vec::new(), queued: false })
            }
            Self::Develop { province: at, aspect } => {
                let aspect = *ASPECTS.get(*aspect).ok_or("there is no such aspect")?;
                clerk.take(Develop { province: province(at)?, aspect })
            }
            Self::Colonise(at) => clerk.take(Colonise { province: province(at)? }),
            Self::Rename { province: at, name } => {
                clerk.take(Rename { province: province(at)?, name: name.clone() })
            }
            Self::Switch { effect, entity, is_on: true } => {
                clerk.take(SwitchOn::new(name(effect)?, PublicId::<()>::new(*entity)))
            }
            Self::Switch { effect, entity, is_on: false } => {
                clerk.take(SwitchOff::new(name(effect)?, PublicId::<()>::new(*entity)))
            }
            Self::DeclareWar(on) => clerk.take(DeclareWar { on: nation(on)? }),
            Self::Propose(to, treaty) => clerk.take(Propose { to: nation(to)?, treaty: *treaty }),
            Self::Accept(from, treaty) => {
                clerk.take(Accept { from: nation(from)?, treaty: *treaty })
            }
            Self::BreakAlliance(with) => clerk.take(BreakAlliance { with: nation(with)? }),
            Self::SendEnvoy(to) => clerk.take(SendEnvoy { to: nation(to)? }),
            Self::Spy(on) => clerk.take(Spy { on: nation(on)? }),
            Self::Stabilise => clerk.take(Stabilise),
            Self::Decide(decision) => clerk.take(TakeDecision { decision: name(decision)? }),
            &Self::Answer { number, option } => clerk.take(AnswerEvent { number, option }),
        }
    }
}
