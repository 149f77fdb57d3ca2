//! The starter game, outside the library. This fails to compile if it uses anything private.

use fogline::*;
#[allow(dead_code, unused_imports)]
#[path = "../src/strategy/mod.rs"]
mod strategy;
