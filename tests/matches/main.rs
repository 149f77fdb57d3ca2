//! Lobbies, accounts, reconnection, lockstep and host migration, on the simulated network.

mod accounts;
mod limits;
mod lobby;
mod lockstep;
mod migration;
mod returning;
mod roles;
mod steam;
mod table;
mod tally;
