//! A plain file server for dist/, on this machine only.

use anyhow::{Result, anyhow};
use std::fs::File;
use std::path::{Component, Path};
use tiny_http::{Header, Response, Server};

pub fn serve(port: Option<&str>) -> Result<()> {
    let ports = port.map_or(Ok(8080..=8099), |port| port.parse::<u16>().map(|port| port..=port))?;
    let server = ports.clone().find_map(|port| Server::http(("127.0.0.1", port)).ok());
    let server =
        server.ok_or_else(|| anyhow!("port {} is in use. Name another: cargo xtask serve 9000", ports.start()))?;
    println!(
        "Kinelab is at http://localhost:{}/ until you press Ctrl-C.",
        server.server_addr().to_ip().map_or(0, |at| at.port())
    );
    for request in server.incoming_requests() {
        let path = Path::new(request.url().split('?').next().unwrap_or_default().trim_start_matches('/'));
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        let mut path = Path::new("dist").join(path);
        if path.is_dir() {
            path.push("index.html");
        }
        // A browser that has gone away is no reason to stop serving.
        _ = match File::open(&path).ok().filter(|_| is_inside) {
            Some(file) => {
                let headers = [
                    ("Content-Type", media_type(&path)),
                    ("Cache-Control", "no-cache"),
                    ("Access-Control-Allow-Origin", "*"),
                ];
                let headers = headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok());
                request.respond(headers.fold(Response::from_file(file), Response::with_header))
            }
            None => request.respond(Response::from_string("Not found").with_status_code(404)),
        };
    }
    Ok(())
}

fn media_type(path: &Path) -> &'static str {
    match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript",
        "css" => "text/css",
        "json" => "application/json",
        "wasm" => "application/wasm",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "webp" => "image/webp",
        _ => "application/octet-stream",
    }
}
