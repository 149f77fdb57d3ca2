//! The stack machine and the column evaluator, on a small game with random worlds and conditions.

mod agreement;
mod allocation;
mod examples;
mod game;
mod generate;
mod tree;
mod walk;
