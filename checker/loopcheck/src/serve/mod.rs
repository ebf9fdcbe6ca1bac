//! `loopcheck serve`: the viewer with an editor, for one user on this machine.
//!
//! Any page that the user's browser opens can send requests to a loopback port, and any link can hold a program. So
//! `Host` must name this server, which defeats DNS rebinding; a check must come from the playground's own origin; and
//! its program runs in a process of its own, sealed from the disk.

mod http;
pub mod job;
mod slots;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use self::http::{Refusal, Request, Response};
use self::slots::Slots;
use crate::playground::{Order, gallery};
use crate::problem::Problem;
use crate::viewer;

const MOST_CONNECTIONS: usize = 64;
const MOST_CHECKS: usize = 2;
/// How long to wait when the system has no more connections to give.
const BACK_OFF: Duration = Duration::from_millis(50);

pub struct Playground {
    listener: TcpListener,
    pub port: u16,
    page: String,
    max_time: Duration,
    checks: Slots,
}

impl Playground {
    /// Port 0 takes any that is free.
    pub fn bind(port: u16, max_time: Duration) -> Result<Self, Problem> {
        let cannot = |error| Problem::new(format!("cannot listen on port {port}: {error}; --port takes another"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(cannot)?;
        Ok(Playground {
            port: listener.local_addr().map_err(cannot)?.port(),
            listener,
            page: viewer::page::playground(&gallery()),
            max_time,
            checks: Slots::new(MOST_CHECKS),
        })
    }

    pub fn serve(&self) -> ! {
        let connections = Slots::new(MOST_CONNECTIONS);
        thread::scope(|scope| {
            loop {
                let Ok((stream, _)) = self.listener.accept() else {
                    thread::sleep(BACK_OFF);
                    continue;
                };
                // Without a slot or a thread, the connection is closed.
                if let Some(slot) = connections.take(Duration::ZERO) {
                    _ = thread::Builder::new().spawn_scoped(scope, move || {
                        http::exchange(&stream, |request| self.answer(request, &stream));
                        drop(slot);
                    });
                }
            }
        })
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.rsplit_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port == self.port.to_string()
    }

    fn answer(&self, request: Request, stream: &TcpStream) -> Result<Response, Refusal> {
        let host = request.header("host").filter(|host| self.is_own(host));
        let host = host.ok_or(Refusal(403, "the playground answers only as 127.0.0.1 or localhost"))?;
        match (request.method.as_str(), request.path.as_str()) {
            ("GET" | "HEAD", "/") => Ok(Response { kind: "text/html", body: self.page.clone().into() }),
            ("POST", "/check") if request.header("origin") != Some(&format!("http://{host}")) => {
                Err(Refusal(403, "only the playground's own page may ask for a check"))
            }
            ("POST", "/check") => {
                let order = request.body()?;
                Order::parse(&order).map_err(|why| Refusal(400, why))?;
                let slot = self.checks.take(self.max_time);
                let _slot = slot.ok_or(Refusal(503, "other checks are still running; try again"))?;
                let body = job::supervise(&order, self.max_time, || http::has_hung_up(stream))?;
                Ok(Response { kind: "application/json", body })
            }
            (_, "/" | "/check") => Err(Refusal(405, "the page takes GET, and /check takes POST")),
            _ => Err(Refusal(404, "there is no such page")),
        }
    }
}
