//! The commands that a page can give, as JSON names them.

use serde::{Deserialize, Serialize};

use super::perspective::Perspective;
use super::{advice, text};
use crate::net::Client;
use crate::script::{AnswerEvent, Names, ScriptRefusal, SwitchOff, SwitchOn, TakeDecision};
use crate::strategy::{
    Accept, Aspect, BreakAlliance, Colonise, DeclareWar, Decline, Develop, Disband, Grounds, Move,
    Nation, Treasury,
};
use crate::strategy::{Objection, Propose, Recruit, Rename, SendEnvoy, Spy, Stabilise, Treaty};
use crate::{Command, Decimal, PublicId, View};

const ASPECTS: [Aspect; 3] = [Aspect::Tax, Aspect::Production, Aspect::Manpower];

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
    Decline(usize),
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

/// Why an order is refused.
pub(super) enum Refused {
    ByRules(Objection),
    ByScripts(ScriptRefusal),
    Otherwise(String),
}

impl From<Objection> for Refused {
    fn from(objection: Objection) -> Self {
        Self::ByRules(objection)
    }
}

impl From<ScriptRefusal> for Refused {
    fn from(refusal: ScriptRefusal) -> Self {
        Self::ByScripts(refusal)
    }
}

impl From<&str> for Refused {
    fn from(reason: &str) -> Self {
        Self::Otherwise(reason.into())
    }
}

/// Checks a command, and submits it if there is a client.
struct Submitter<'a>(View<'a>, Option<&'a mut Client>);

impl Submitter<'_> {
    fn submit(self, command: impl Command<Refusal: Into<Refused>>) -> Result<Option<u64>, Refused> {
        command.check(&self.0).map_err(Into::into)?;
        let submitted = self.1.map(|client| client.submit(command)).transpose();
        submitted.map_err(|it| Refused::Otherwise(it.to_string()))
    }
}

impl Order {
    /// Returns whether the client can predict the order's result. It cannot for scripts, which run only on
    /// the server, and does not for a proposal.
    pub fn is_predicted(&self) -> bool {
        !matches!(
            self,
            Self::Switch { .. } | Self::Decide(_) | Self::Answer { .. } | Self::Propose(..)
        )
    }

    /// The order as the cause of a change in the top bar.
    pub fn cause(&self, perspective: &Perspective<'_>) -> String {
        let view = perspective.own_view();
        let named = match self {
            Self::Recruit { .. } => Some("Recruiting".into()),
            Self::Disband(_) => Some("Disbanding".into()),
            Self::Develop { .. } => Some("Development".into()),
            Self::Colonise(_) => Some("A colony".into()),
            Self::SendEnvoy(_) => Some("An envoy".into()),
            Self::Spy(_) => Some("A spy".into()),
            Self::Stabilise => Some("Raising stability".into()),
            Self::Switch { effect, .. } => Some(text::title(perspective.ruleset, effect)),
            Self::Decide(name) => {
                let mut decisions = view.iter().flat_map(View::decisions);
                decisions.find(|it| perspective.text_of(it.name) == name).map(|it| it.title)
            }
            Self::Answer { number, .. } => view
                .iter()
                .flat_map(View::open_events)
                .find(|it| it.number == *number)
                .map(|it| it.title),
            _ => None,
        };
        named.map_or("Your order".into(), |it| text::plain(&it))
    }

    /// What the order takes from the treasury, if it has a price. A decision's cost is among its effects.
    pub fn price(&self, perspective: &Perspective<'_>) -> Option<Decimal> {
        let view = perspective.own_view()?;
        match *self {
            Self::Recruit { province, regiments } => {
                Some(Recruit { province: perspective.province(province)?, regiments }.price(&view))
            }
            Self::Develop { province, aspect } => {
                Develop { province: perspective.province(province)?, aspect: *ASPECTS.get(aspect)? }
                    .price(&view)
                    .ok()
            }
            Self::Switch { ref effect, entity, is_on: true } => {
                SwitchOn::new(view.content::<Names>().find(effect)?, PublicId::<()>::new(entity))
                    .price(&view)
            }
            Self::Colonise(_) => Some(Colonise::PRICE),
            Self::SendEnvoy(_) => Some(SendEnvoy::PRICE),
            Self::Spy(_) => Some(Spy::price(&view)),
            Self::Stabilise => {
                Some(Stabilise::price(view.get::<Treasury>(Nation::of(view.faction()))?.income))
            }
            _ => None,
        }
    }

    /// Checks the order against the view that is drawn. Given a client, it also submits the command, and
    /// returns its sequence number. A refusal says what would allow the order.
    pub fn check_and_submit(
        &self,
        perspective: &Perspective<'_>,
        client: Option<&mut Client>,
    ) -> Result<Option<u64>, String> {
        self.give(perspective, client)
            .map_err(|refused| advice::explain(perspective, self, refused))
    }

    fn give(
        &self,
        perspective: &Perspective<'_>,
        client: Option<&mut Client>,
    ) -> Result<Option<u64>, Refused> {
        let view = perspective.own_view().ok_or("pick a nation first")?;
        let submitter = Submitter(view, client);
        let province = |&index| perspective.province(index).ok_or("there is no such province");
        let nation = |&index| perspective.nation(index).ok_or("there is no such nation");
        let army = |&id| perspective.army(id).map(|it| it.handle()).ok_or(Objection::NotYourArmy);
        let name = |text| view.content::<Names>().find(text).ok_or("no script has that name");
        match self {
            Self::Recruit { province: at, regiments } => {
                submitter.submit(Recruit { province: province(at)?, regiments: *regiments })
            }
            Self::Disband(id) => submitter.submit(Disband { army: army(id)? }),
            Self::Move { army: id, to, is_queued } => {
                let plan = if *is_queued { Move::then_to } else { Move::to };
                submitter.submit(plan(&view, army(id)?, province(to)?)?)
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
            Self::Decline(from) => {
                submitter.submit(Decline { from: nation(from)?, grounds: Grounds::Unstated })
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
