//! `serve --web`: the flags for players in a browser, and the link that they ask for.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::support::arguments::address;
use crate::cli::support::hook::ServerHook;
use crate::cli::support::terminal::Reporter;
use crate::net::{Server, ServerKey};
use crate::sim::GameError;
use crate::web::{WebOptions, WebSocketLink};

#[derive(Args, Clone)]
pub(crate) struct WebFlags {
    /// Also take players from the web, and serve them the game's page: HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDR", value_parser = address)]
    web: Option<SocketAddr>,
    /// Serve this folder as the page, in place of the game's own
    #[arg(long, value_name = "DIR", requires = "web")]
    web_client: Option<PathBuf>,
    /// The page's public URL, if that has a name or TLS; may be repeated
    #[arg(long, value_name = "URL", requires = "web")]
    web_origin: Vec<String>,
    /// Believe the X-Forwarded-For of the reverse proxy at this address
    #[arg(long, value_name = "IP", requires = "web")]
    web_proxy: Option<IpAddr>,
}

/// A link that listens, and the URL for players to open.
pub(crate) struct WebListener(WebSocketLink, String);

impl WebFlags {
    pub fn listen(
        &self,
        key: &ServerKey,
        hook: &dyn ServerHook,
    ) -> Result<Option<WebListener>, GameError> {
        let Some(address) = self.web else { return Ok(None) };
        let client_folder = match &self.web_client {
            Some(folder) => Some(folder.clone()),
            None => hook.web_client()?,
        };
        let options =
            WebOptions { client_folder, origins: self.web_origin.clone(), proxy: self.web_proxy };
        let link = WebSocketLink::listen(address, key, options)
            .map_err(|error| format!("cannot serve the web on {address}: {error}"))?;
        let page = self
            .web_origin
            .first()
            .cloned()
            .unwrap_or_else(|| format!("http://{}", link.server_address()));
        // A browser keeps the fragment to itself, and the client pins the key in it.
        let url = format!("{}/#{}", page.trim().trim_end_matches('/'), key.public());
        Ok(Some(WebListener(link, url)))
    }
}

impl WebListener {
    pub fn add_to(self, server: &mut Server, reporter: Reporter) {
        let Self(link, url) = self;
        let address = link.server_address();
        server.add_link(link);
        reporter.report(
            "web",
            format!("serving the web on {address}; the link is {url}"),
            json!({ "address": address, "url": url }),
        );
    }
}
