//! The tests of scripts and of the starter game.

mod cost;
mod evaluators;
mod scenarios;
mod scripts;
mod strategy;
