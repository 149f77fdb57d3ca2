//! Commands as saves and records hold them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{CommandId, CommandSet, Order};
use crate::ecs::{BitReader, Faction, SaveProblem, Schema, Translation};

/// A stored order: the issuer and the command id (`None` for an operator's order), then the encoded bytes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredOrder(Option<(Faction, u32)>, ByteBuf);

/// The name and layout of each type of command, by id. Commands are stored packed, so only a game
/// that packs them the same can read them.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CommandLayouts(BTreeMap<u32, (String, u64)>);

impl CommandLayouts {
    pub fn of(commands: &CommandSet) -> Self {
        Self(commands.all().iter().map(|it| (it.id.0, (it.name.into(), it.layouts.0))).collect())
    }
}

impl From<&Order> for StoredOrder {
    fn from(order: &Order) -> Self {
        match order {
            Order::Command(issuer, packed) => {
                Self(Some((*issuer, packed.id.0)), packed.bytes().to_vec().into())
            }
            Order::Directive(bytes) => Self(None, bytes.to_vec().into()),
        }
    }
}

impl StoredOrder {
    /// The bytes of an operator's order.
    pub fn directive(&self) -> Option<&[u8]> {
        self.0.is_none().then_some(&self.1)
    }

    /// About how many bytes it takes to store.
    pub fn size(&self) -> usize {
        self.1.len() + 16
    }

    /// Translates the order for this game. An operator's order is left as it is, for a later layer to
    /// translate.
    pub fn restore(
        &self,
        layouts: &CommandLayouts,
        commands: &CommandSet,
        (schema, translation): (&Schema, &Translation),
    ) -> Result<Order, SaveProblem> {
        let Some((issuer, id)) = self.0 else { return Ok(Order::Directive(self.1[..].into())) };
        let (name, layout) = layouts.0.get(&id).map_or(("?", 0), |(name, layout)| (name, *layout));
        let info =
            commands.info(CommandId(id)).ok_or_else(|| SaveProblem::missing("command", name))?;
        let unusable =
            |cause: String| SaveProblem::unusable(format!("the command `{name}`"), cause);
        if info.layouts.0 != layout {
            return Err(unusable("its fields have changed".into()));
        }
        let packed = (info.read)(&mut BitReader::new(&self.1, schema).through(translation));
        let issuer = translation.apply(&issuer, schema).map_err(unusable)?;
        Ok(Order::Command(issuer, packed.map_err(|it| unusable(it.to_string()))?))
    }
}
