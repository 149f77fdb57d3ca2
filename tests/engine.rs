//! The tests of the core, on small games of their own. They share one program, so that those games and the
//! library's generic code are compiled and linked once.

mod faults;
mod fog;
mod framework;
mod link;
mod matches;
mod present;
mod repository;
mod saves;
