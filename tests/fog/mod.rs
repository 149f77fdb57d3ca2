//! Ways of knowing, the leak check, repairs and caches.

mod audit;
mod derived;
mod lapses;
use crate::saves::lively;
mod planted;
mod radius;
mod repair;
mod rule_leaks;
mod table;
use crate::framework::toy;
mod ways;
