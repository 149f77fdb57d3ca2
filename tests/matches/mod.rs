//! Lobbies, accounts, reconnection, lockstep and host migration, on the simulated network.

mod accounts;
mod assigned;
mod blind_lobby;
mod factions;
mod growing_game;
mod harness;
mod ledger_game;
mod limits;
mod lobby;
mod lockstep;
mod members;
mod migration;
mod ownership;
mod records;
mod restarts;
mod returning;
mod roles;
mod settings;
mod steam;
mod takeovers;
mod turns;
pub mod unbound;
mod web;
