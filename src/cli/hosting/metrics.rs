//! Prometheus metrics and a health check, over HTTP.

use std::fmt::Write;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::cli::support::hook::ServerHook;
use crate::http::{HttpServer, Request, StatusCode, respond};
use crate::net::{ComponentTraffic, MemberReport, Server};

const INTERVAL: Duration = Duration::from_millis(500);
/// A match whose loop has not come round for this long is unhealthy.
const STALL_TIME: Duration = Duration::from_secs(10);

/// Requests are answered on another thread, from a page that the match's loop keeps fresh.
pub(crate) struct Metrics {
    pub address: SocketAddr,
    page: Arc<Mutex<Option<(String, Instant)>>>,
    next_refresh: Duration,
    _http: HttpServer,
}

impl Metrics {
    pub fn listen(address: SocketAddr) -> Result<Self, String> {
        Self::on(address).map_err(|error| format!("cannot serve metrics on {address}: {error}"))
    }

    fn on(address: SocketAddr) -> std::io::Result<Self> {
        let (listener, page) = (TcpListener::bind(address)?, Arc::new(Mutex::new(None)));
        let (address, shared) = (listener.local_addr()?, page.clone());
        let _http = HttpServer::start(listener, move |request: Request| {
            let page: Option<(String, Instant)> =
                shared.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let (status, text) =
                answer(request.uri().path(), page.map(|(text, made)| (text, made.elapsed())));
            std::future::ready(respond(status, "text/plain; version=0.0.4; charset=utf-8", text))
        })?;
        Ok(Self { address, page, next_refresh: Duration::ZERO, _http })
    }

    pub fn refresh(&mut self, server: &mut Server, hook: &dyn ServerHook, now: Duration) {
        if now >= self.next_refresh {
            self.next_refresh = now + INTERVAL;
            let page = Some((page(server, now) + &game_page(hook.metrics(server)), Instant::now()));
            *self.page.lock().unwrap_or_else(PoisonError::into_inner) = page;
        }
    }
}

fn answer(path: &str, page: Option<(String, Duration)>) -> (StatusCode, String) {
    match (path, page) {
        ("/metrics" | "/health", None) => (StatusCode::SERVICE_UNAVAILABLE, "starting\n".into()),
        ("/metrics", Some((text, _))) => (StatusCode::OK, text),
        ("/health", Some((_, age))) if age < STALL_TIME => (StatusCode::OK, "ok\n".into()),
        ("/health", _) => (StatusCode::SERVICE_UNAVAILABLE, "stalled\n".into()),
        _ => (StatusCode::NOT_FOUND, "there are only /metrics and /health\n".into()),
    }
}

type Figure = fn(&MemberReport) -> f64;

fn page(server: &mut Server, now: Duration) -> String {
    let traffic = server.traffic();
    let (sim, clock, reports) = (server.sim(), server.clock(), Vec::from_iter(server.reports(now)));
    let mut page = String::new();
    let describe = |page: &mut String, name: &str, help: &str| {
        let sort = sort_of(name);
        _ = writeln!(page, "# HELP fogline_{name} {help}\n# TYPE fogline_{name} {sort}");
    };
    for (name, help, value) in [
        ("tick", "The match's tick.", sim.now().tick().0.into()),
        ("running", "Whether the clock runs.", f64::from(clock.has_started && !clock.is_paused)),
        ("days_per_second", "The speed that is set.", clock.days_per_second),
        ("players", "Players who are synchronised.", server.players().count() as f64),
        ("applicants", "Clients that wait for consent.", server.applicants().count() as f64),
    ] {
        describe(&mut page, name, help);
        _ = writeln!(page, "fogline_{name} {value}");
    }
    let figures: [(&str, &str, Figure); 5] = [
        ("client_round_trip_seconds", "The smoothed round trip.", |it| {
            it.link.round_trip.as_secs_f64()
        }),
        ("client_loss_ratio", "The share of its datagrams that were lost.", |it| it.link.loss()),
        ("client_sent_bytes_total", "UDP payload sent to it.", |it| it.link.bytes_sent as f64),
        ("client_received_bytes_total", "UDP payload from it.", |it| it.link.bytes_received as f64),
        ("client_repairs_total", "Repairs and resynchronisations.", |it| it.repairs as f64),
    ];
    for (name, help, figure) in figures {
        describe(&mut page, name, help);
        for report in &reports {
            let (id, role) = (report.member.id.0, report.member.role.describe(sim.ruleset()));
            let role = escaped(&role);
            _ = writeln!(
                page,
                "fogline_{name}{{member=\"{id}\",role=\"{role}\"}} {}",
                figure(report)
            );
        }
    }
    let name = "component_sent_bytes_total";
    describe(&mut page, name, "Bytes of diffs. The one with no name is handles, levels and masks.");
    for ComponentTraffic { kind, component, bytes } in traffic {
        let [kind, component] = [kind, component].map(escaped);
        _ = writeln!(page, "fogline_{name}{{kind=\"{kind}\",component=\"{component}\"}} {bytes}");
    }
    page
}

/// A character that no name of a metric may have becomes `_`.
fn game_page(figures: Vec<(&str, f64)>) -> String {
    let lines = |(name, value): (&str, f64)| {
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        format!("# TYPE game_{name} {}\ngame_{name} {value}\n", sort_of(&name))
    };
    figures.into_iter().map(lines).collect()
}

fn sort_of(name: &str) -> &'static str {
    if name.ends_with("_total") { "counter" } else { "gauge" }
}

fn escaped(label: &str) -> String {
    label.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

#[test]
fn a_match_is_unhealthy_until_it_starts_and_once_it_stalls() {
    let health = |age: Option<u64>| {
        answer("/health", age.map(|it| (String::new(), Duration::from_secs(it)))).0
    };
    assert_eq!([None, Some(1), Some(11)].map(health), [503, 200, 503]);
}
