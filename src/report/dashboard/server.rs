//! Serves the page on loopback, to whoever has its secret address.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use anyhow::{Context, anyhow};
use tiny_http::{Header, Method, Request, Response};

pub struct Server {
    http: tiny_http::Server,
    address: SocketAddr,
    token: String,
}

impl Server {
    /// Port 0 takes any free one.
    pub fn bind(port: u16) -> anyhow::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .with_context(|| format!("cannot listen on port {port}; `--out FILE` needs none"))?;
        let address = listener.local_addr()?;
        let http = tiny_http::Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
        Ok(Self { http, address, token: super::random_token()? })
    }

    pub fn url(&self) -> String {
        format!("http://{}/?token={}", self.address, self.token)
    }

    /// A page that leads to [`Server::url`].
    pub fn forwarding_page(&self) -> String {
        let url = self.url();
        format!(
            r#"<!doctype html><meta http-equiv="refresh" content="0;url={url}"><title>Click</title><a href="{url}">Open the dashboard</a>"#
        )
    }

    /// Answers until the process ends, with a newly built page each time. An open page asks for `version`.
    pub fn serve(
        &self,
        build: impl Fn() -> anyhow::Result<String>,
        version: impl Fn() -> String,
    ) -> anyhow::Result<()> {
        loop {
            let request = self.http.recv().context("the dashboard's server stopped")?;
            let answer = self.admit(&request).and_then(|path| match path {
                "/" => {
                    Ok(("text/html; charset=utf-8", build().map_err(|error| (500, format!("{error:#}")))?))
                }
                "/version" => Ok(("text/plain; charset=utf-8", version())),
                _ => Err((404, "The dashboard is one page.".to_owned())),
            });
            let (status, media_type, body) = match answer {
                Ok((media_type, body)) => (200, media_type, body),
                Err((status, why)) => (status, "text/plain; charset=utf-8", why + "\n"),
            };
            let headers = [
                ("Content-Type", media_type),
                ("Allow", "GET, HEAD"),
                ("Cache-Control", "no-store"),
                ("Referrer-Policy", "no-referrer"),
                ("X-Content-Type-Options", "nosniff"),
                ("X-Frame-Options", "DENY"),
            ];
            let headers = headers.into_iter().flat_map(|(name, value)| Header::from_bytes(name, value));
            let response =
                Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
            let response = headers.fold(response, Response::with_header);
            // A tab that stops reading must not hold up the others, and one that closes is no error.
            std::thread::spawn(move || request.respond(response).ok());
        }
    }

    /// Gives the path that is asked for.
    fn admit<'a>(&self, request: &'a Request) -> Result<&'a str, (u16, String)> {
        let refuse = |status, why: &str| Err((status, why.to_owned()));
        let hosts: Vec<_> = request.headers().iter().filter(|header| header.field.equiv("Host")).collect();
        if !matches!(hosts[..], [host] if is_loopback(host.value.as_str())) {
            return refuse(403, "The dashboard answers only as 127.0.0.1 or localhost.");
        }
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let token = query.split('&').find_map(|pair| pair.strip_prefix("token=")).unwrap_or_default();
        // Hashes are compared in constant time.
        if blake3::hash(token.as_bytes()) != blake3::hash(self.token.as_bytes()) {
            return refuse(403, "Open the whole address that `click dashboard` printed, with its token.");
        }
        match request.method() {
            Method::Get | Method::Head => Ok(path),
            _ => refuse(405, "The dashboard is read-only."),
        }
    }
}

/// Another name means that a web page has pointed its own domain here. Any port will do, since
/// SSH and dev containers forward from one of their choosing.
fn is_loopback(host: &str) -> bool {
    let name =
        host.split_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name);
    name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
}
