//! Ways of knowing, the leak check, repairs and caches.

mod audit;
mod derived;
#[allow(dead_code)]
#[path = "../saves/lively.rs"]
mod lively;
mod repair;
mod rule_leaks;
mod table;
#[allow(dead_code)]
#[path = "../framework/toy.rs"]
mod toy;
mod ways;
