//! The inert phase: driving two servers in step, and comparing what they send.

use std::time::Duration;

use super::side::Side;
use super::variation::{self, Decoys};
use super::{Audit, Leak, probes};
use crate::commands::{Logged, Packed};
use crate::ecs::{Faction, FactionStatus};
use crate::net::{ClientEvent, ClientStatus, describe_message};
use crate::num::{Dice, Seed, Tick};
use crate::sim::{Difference, Sim, differences};
use crate::testing::shuffle_storage;

/// In each cycle of this many ticks, the clients' copies are damaged once and the clients reconnect once.
/// Both happen early in the cycle, so that a short audit has them too.
const CYCLE: u32 = 60;
const EARLY: u32 = 1;
const LATER: u32 = 11;
/// Enough sends for a change of the lowest priority to go out.
const SENDS_TO_FLUSH: usize = 25;
/// A probe that would be applied is seldom sent, or the faction would soon have ruined itself.
const ODDS_OF_APPLYING: u64 = 30;
/// How many components of each kind are varied after a tick.
const VALUES_A_KIND: usize = 6;

/// What each server sent at one place in its stream, if anything.
type Pair = [Option<Vec<u8>>; 2];

pub(super) struct Twins {
    sides: [Side; 2],
    faction: Faction,
    dice: Dice,
    decoys: Decoys,
    /// Whether damage is still due. It waits while the copy holds nothing that can be damaged.
    owes_damage: bool,
}

impl Twins {
    pub fn new(sims: [Sim; 2], faction: Faction, decoys: Decoys) -> Self {
        let dice = sims[0].world.dice("audit", 0_u32);
        let sides = sims.map(|sim| Side::new(sim, faction));
        Self { sides, faction, dice, decoys, owes_damage: false }
    }

    fn first(&self) -> &Sim {
        self.sides[0].server.sim()
    }

    pub fn play(&mut self, days: u32, audit: &mut Audit) -> Result<(), Box<Leak>> {
        audit.joins += 1;
        for tick in 0..self.first().now().calendar().ticks_in(days) {
            if self.first().result().is_some() {
                break;
            }
            self.disturb_clients(tick, audit);
            self.sides[0].server.tick_now(Duration::ZERO);
            if self.is_shut_out() {
                break;
            }
            let first = &mut self.sides[0].server;

            let mut others = first.sim_mut().take_log();
            others.retain(|it| it.issuer.is_some_and(|issuer| issuer != self.faction));
            first.sim_mut().begin_step();
            let probes = probes::make(first.sim().ruleset(), &others, &mut self.dice);
            self.follow(&others, audit);
            self.compare(&probes, audit)?;
            variation::put_back(self.sides[1].server.sim_mut());
            audit.inert_ticks += 1;
        }
        Ok(())
    }

    /// Whether the last tick has cost the client its seat, or come too soon for it to join.
    fn is_shut_out(&self) -> bool {
        let status = self.first().ruleset().faction_status(self.faction);
        let is_closed = self.first().result().is_some() || status == FactionStatus::Eliminated;
        status == FactionStatus::NotPlayable || is_closed && self.sides[0].client.id().is_none()
    }

    fn disturb_clients(&mut self, tick: u32, audit: &mut Audit) {
        let turn = tick / CYCLE;
        let [damage, reconnection] =
            if turn.is_multiple_of(2) { [EARLY, LATER] } else { [LATER, EARLY] };
        self.owes_damage |= tick % CYCLE == damage;
        if self.owes_damage && tick % CYCLE != reconnection {
            let dice = Seed::from(self.dice.bits()).dice(Tick(0), "damage", 0_u64);
            for side in &mut self.sides {
                self.owes_damage = !side.client.corrupt(&mut dice.clone());
                side.server.check_soon();
            }
        } else if tick % CYCLE == reconnection
            && self.first().ruleset().faction_status(self.faction) == FactionStatus::Playable
        {
            let with_cache = tick / CYCLE % 3 != 2;
            self.sides.iter_mut().for_each(|side| side.reconnect(with_cache));
            *(if with_cache { &mut audit.reconnections } else { &mut audit.joins }) += 1;
        }
    }

    /// Runs the first server's tick on the twin, and then varies it.
    fn follow(&mut self, commands: &[Logged], audit: &mut Audit) {
        let twin = &mut self.sides[1].server;
        self.decoys.come_and_go(&mut twin.sim_mut().world, &mut self.dice, audit);
        if self.dice.below(10) == 0 {
            shuffle_storage(twin.sim_mut(), self.dice.bits());
        }
        twin.sim_mut().stand_in_for_ai(commands);
        twin.tick_now(Duration::ZERO);
        twin.sim_mut().take_log();
        let sim = twin.sim_mut();
        sim.begin_step();
        variation::vary(sim, self.faction, (VALUES_A_KIND, &self.decoys), &mut self.dice, audit);
    }

    fn views_agree(&self) -> bool {
        self.sides[0].view().hash() == self.sides[1].view().hash()
    }

    fn leak(&self, message: String, difference: &Difference<'_>) -> Box<Leak> {
        let (tick, (entity, field)) = (self.first().now().tick(), difference.entity_and_field());
        Leak::new(tick, message, (entity, field), difference.texts()).into()
    }

    fn compare(&mut self, probes: &[Packed], audit: &mut Audit) -> Result<(), Box<Leak>> {
        if !self.views_agree() {
            let views = self.sides.each_ref().map(|side| side.view().to_json());
            let message =
                (0..SENDS_TO_FLUSH).find_map(|_| self.exchange(audit).err().map(|it| it.0));
            let first = differences(views.each_ref().map(Some)).into_iter().next();
            let first =
                first.unwrap_or(Difference { path: vec!["the view".into()], values: [None; 2] });
            return Err(
                self.leak(message.unwrap_or("a message that is yet to be sent".into()), &first)
            );
        }
        let decision = self.dice.bits();
        let [first, twin] = self.sides.each_ref().map(|side| side.readings(probes, decision));
        if let Some(((what, first), (_, twin))) = first.into_iter().zip(twin).find(|(a, b)| a != b)
        {
            let values = [first.into(), twin.into()];
            return Err(self.leak(
                what,
                &Difference {
                    path: vec!["the result".into()],
                    values: values.each_ref().map(Some),
                },
            ));
        }
        audit.probes += probes.len() as u64;
        for probe in probes.iter().take(4) {
            let is_sent =
                self.sides[0].refusal(probe).is_some() || self.dice.below(ODDS_OF_APPLYING) == 0;
            if is_sent && self.sides[0].client.status() == ClientStatus::Playing {
                self.sides.iter_mut().for_each(|side| side.client.submit_packed(probe.clone()));
            }
        }
        self.exchange(audit).map_err(|(message, bytes)| self.blame(message, bytes))
    }

    /// Has both servers send once. The error names the first message that differs, and has each server's bytes.
    fn exchange(&mut self, audit: &mut Audit) -> Result<(), (String, Pair)> {
        let sent = self.sides.each_mut().map(Side::exchange);
        for place in 0..sent[0].len().max(sent[1].len()) {
            audit.messages += 1;
            match sent.each_ref().map(|messages| messages.get(place)) {
                [Some(first), Some(twin)] if first == twin => audit.bytes += first.len() as u64,
                pair => {
                    let sorts =
                        pair.map(|it| it.map_or("nothing".into(), |it| describe_message(it)));
                    let sort =
                        if sorts[0] == sorts[1] { sorts[0].clone() } else { sorts.join(" or ") };
                    return Err((
                        format!("message {} ({sort})", audit.messages),
                        pair.map(|it| it.cloned()),
                    ));
                }
            }
        }
        let events = self.sides[0].client.events().iter();
        audit.repairs += events.filter(|it| matches!(it, ClientEvent::Repaired(_))).count() as u32;
        Ok(())
    }

    /// Explains a leak in which the views are equal and the messages are not. Finds an entity that only one
    /// message names, and how that entity differs in the two worlds.
    fn blame(&self, message: String, bytes: Pair) -> Box<Leak> {
        let [first, twin] = self.sides.each_ref().map(|side| side.client.last_changed());
        let worlds = self.sides.each_ref().map(|side| side.server.sim().world().to_json());
        let sim = self.first();
        let odd = first.iter().chain(&twin).filter(|it| first.contains(it) != twin.contains(it));
        let betrayed = odd.copied().find_map(|(kind, handle)| {
            let kind = &sim.world.schema.kinds[kind];
            let key = kind.key_name(sim.knowledge.key_of_handle(
                &sim.world,
                self.faction,
                kind,
                handle,
            )?);
            let mut found =
                differences(worlds.each_ref().map(|it| it["entities"][kind.name].get(&key)))
                    .into_iter()
                    .next()?;
            found.path.splice(..0, ["entities".into(), kind.name.into(), kind.handle_name(handle)]);
            Some(found)
        });
        let bytes = bytes.map(|it| it.map(serde_json::Value::from));
        let plain = Difference {
            path: vec!["the plaintext".into()],
            values: bytes.each_ref().map(Option::as_ref),
        };
        self.leak(message, &betrayed.unwrap_or(plain))
    }
}
