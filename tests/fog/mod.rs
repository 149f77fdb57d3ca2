//! Ways of knowing, the leak check, repairs and caches.

mod audit;
mod derived;
use crate::saves::lively;
mod repair;
mod rule_leaks;
mod table;
use crate::framework::toy;
mod ways;
