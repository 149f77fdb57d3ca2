//! Tests on a real network stack. iroh binds every interface, so they run only through `.ci/routers`, which starts them in a
//! network namespace with no way out.

mod conformance;
mod page;
#[path = "../../../../tests/link/pair.rs"]
#[expect(dead_code, reason = "Fogline's own tests use the rest")]
mod pair;
mod processes;
#[path = "../../../../tests/link/promises.rs"]
mod promises;
mod routers;
mod topology;
mod udp;

/// The value of a variable that `.ci/routers` sets.
fn from_script(name: &str) -> String {
    let routes = std::fs::read_to_string("/proc/thread-self/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "this network has a way out; run .ci/routers");
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run .ci/routers"))
}
