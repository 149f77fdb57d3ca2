//! The commands that a page can give, as JSON names them.

use serde::{Deserialize, Serialize};

use super::perspective::Perspective;
use crate::net::Client;
use crate::script::{AnswerEvent, Names, SwitchOff, SwitchOn, TakeDecision};
use crate::strategy::{
    Accept, Aspect, BreakAlliance, Colonise, DeclareWar, Develop, Disband, Move,
};
use crate::strategy::{Objection, Propose, Recruit, Rename, SendEnvoy, Spy, Stabilise, Treaty};
use crate::{Command, PublicId, View};

pub(super) const ASPECTS: [Aspect; 3] = [Aspect::Tax, Aspect::Production, Aspect::Manpower];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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
    /// `aspect` is an index into `ASPECTS`.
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
    Propose(usize, #[cfg_attr(test, ts(type = "string"))] Treaty),
    Accept(usize, #[cfg_attr(test, ts(type = "string"))] Treaty),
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
struct Submitter<'a>(View<'a>, Option<&'a mut Client>);

impl Submitter<'_> {
    fn submit(self, command: impl Command) -> Result<Option<u64>, String> {
        command.check(&self.0).map_err(|refusal| refusal.to_string())?;
        self.1.map(|client| client.submit(command).map_err(|it| it.to_string())).transpose()
    }
}

impl Order {
    /// Returns whether the client can predict the order's result. It cannot for scripts, which run only on
    /// the server, or for a proposal, of which only the other nation learns.
    pub fn is_predicted(&self) -> bool {
        !matches!(
            self,
            Self::Switch { .. } | Self::Decide(_) | Self::Answer { .. } | Self::Propose(..)
        )
    }

    /// Checks the order against the view that is drawn. Given a client, it also submits the command, and
    /// returns its sequence number.
    pub fn check_and_submit(
        &self,
        perspective: &Perspective<'_>,
        client: Option<&mut Client>,
    ) -> Result<Option<u64>, String> {
        let view = perspective.own_view().ok_or("pick a nation first")?;
        let submitter = Submitter(view, client);
        let province = |&index| perspective.province(index).ok_or("there is no such province");
        let nation = |&index| perspective.nation(index).ok_or("there is no such nation");
        let army = |&id| {
            perspective.army(id).map(|it| it.handle()).ok_or(Objection::NotYourArmy.to_string())
        };
        let name = |text| view.content::<Names>().find(text).ok_or("no script has that name");
        match self {
            Self::Recruit { province: at, regiments } => {
                submitter.submit(Recruit { province: province(at)?, regiments: *regiments })
            }
            Self::Disband(id) => submitter.submit(Disband { army: army(id)? }),
            Self::Move { army: id, to, is_queued } => {
                let plan = if *is_queued { Move::then_to } else { Move::to };
                submitter
                    .submit(plan(&view, army(id)?, province(to)?).map_err(|it| it.to_string())?)
            }
            Self::Halt(id) => {
                submitter.submit(Move { army: army(id)?, route: Vec::new(), queued: false })
            }
            Self::Develop { province: at, aspect } => {
                let aspect = *ASPECTS.get(*aspect).ok_or("there is no such aspect")?;
                submitter.submit(Develop { province: province(at)?, aspect })
            }
            Self::Colonise(at) => submitter.submit(Colonise { province: province(at)? }),
            Self::Rename { province: at, name } => {
                submitter.submit(Rename { province: province(at)?, name: name.clone() })
            }
            Self::Switch { effect, entity, is_on: true } => {
                submitter.submit(SwitchOn::new(name(effect)?, PublicId::<()>::new(*entity)))
            }
            Self::Switch { effect, entity, is_on: false } => {
                submitter.submit(SwitchOff::new(name(effect)?, PublicId::<()>::new(*entity)))
            }
            Self::DeclareWar(on) => submitter.submit(DeclareWar { on: nation(on)? }),
            Self::Propose(to, treaty) => {
                submitter.submit(Propose { to: nation(to)?, treaty: *treaty })
            }
            Self::Accept(from, treaty) => {
                submitter.submit(Accept { from: nation(from)?, treaty: *treaty })
            }
            Self::BreakAlliance(with) => submitter.submit(BreakAlliance { with: nation(with)? }),
            Self::SendEnvoy(to) => submitter.submit(SendEnvoy { to: nation(to)? }),
            Self::Spy(on) => submitter.submit(Spy { on: nation(on)? }),
            Self::Stabilise => submitter.submit(Stabilise),
            Self::Decide(decision) => submitter.submit(TakeDecision { decision: name(decision)? }),
            &Self::Answer { number, option } => submitter.submit(AnswerEvent { number, option }),
        }
    }
}
