//! One request and one response on a connection. `httparse` reads the request; this bounds its size and its time.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

/// Cookies of other servers on this machine come along.
const MOST_HEAD_BYTES: usize = 64 << 10;
const MOST_HEADERS: usize = 100;
const MOST_BODY_BYTES: usize = 256 << 10;
const TIME_TO_SEND: Duration = Duration::from_secs(10);
const TIME_TO_HANG_UP: Duration = Duration::from_secs(1);

/// What the page's own policy cannot say, and what keeps other sites from embedding a response.
const GUARDS: &str = "Content-Security-Policy: frame-ancestors 'none'\r\nX-Content-Type-Options: nosniff\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\nCross-Origin-Opener-Policy: same-origin\r\n\
    Cache-Control: no-store\r\nConnection: close\r\n";

/// A status, and why.
pub struct Refusal(pub u16, pub &'static str);

pub struct Response {
    pub kind: &'static str,
    pub body: Vec<u8>,
}

pub struct Request<'a> {
    pub method: String,
    /// Without its query.
    pub path: String,
    headers: Vec<(String, String)>,
    /// What came with the head, and then the connection.
    rest: io::Chain<io::Cursor<Vec<u8>>, Until<'a>>,
}

/// A connection whose reads fail after a deadline, however slowly the bytes trickle in.
struct Until<'a>(&'a TcpStream, Instant);

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A timeout of zero is an error, as is wanted.
        self.0.set_read_timeout(Some(self.1.saturating_duration_since(Instant::now())))?;
        self.0.read(buffer)
    }
}

const UNFINISHED: Refusal = Refusal(408, "the request did not arrive whole and in time");

impl<'a> Request<'a> {
    fn read(stream: &'a TcpStream) -> Result<Self, Refusal> {
        let (mut connection, mut bytes) = (Until(stream, Instant::now() + TIME_TO_SEND), Vec::new());
        while bytes.len() < MOST_HEAD_BYTES {
            let mut chunk = [0; 4096];
            let count = connection.read(&mut chunk).ok().filter(|&count| count > 0).ok_or(UNFINISHED)?;
            bytes.extend(&chunk[..count]);
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut head = httparse::Request::new(&mut headers);
            let parsed = head.parse(&bytes).map_err(|_| Refusal(400, "this is no HTTP/1 request"))?;
            if let httparse::Status::Complete(length) = parsed {
                let headers = head.headers.iter().map(|it| (it.name.into(), String::from_utf8_lossy(it.value).into()));
                return Ok(Request {
                    method: head.method.unwrap_or_default().into(),
                    path: head.path.and_then(|path| path.split('?').next()).unwrap_or_default().into(),
                    headers: headers.collect(),
                    rest: io::Cursor::new(bytes[length..].to_vec()).chain(connection),
                });
            }
        }
        Err(Refusal(431, "the request's headers are too long"))
    }

    /// A header that comes twice counts as missing.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.headers.iter().filter(|(own, _)| own.eq_ignore_ascii_case(name));
        values.next().filter(|_| values.next().is_none()).map(|(_, value)| value.as_str())
    }

    pub fn body(mut self) -> Result<Vec<u8>, Refusal> {
        let length = self.header("content-length").and_then(|length| length.parse().ok());
        let length: usize = length.ok_or(Refusal(411, "the request must give its Content-Length"))?;
        if length > MOST_BODY_BYTES {
            return Err(Refusal(
                413,
                "the playground takes at most 256 KiB; check this program with `loopcheck check`",
            ));
        }
        let mut body = vec![0; length];
        self.rest.read_exact(&mut body).map_err(|_| UNFINISHED)?;
        Ok(body)
    }
}

pub fn exchange(mut stream: &TcpStream, answer: impl FnOnce(Request) -> Result<Response, Refusal>) {
    let request = Request::read(stream);
    let wants_body = !request.as_ref().is_ok_and(|request| request.method == "HEAD");
    let (status, Response { kind, body }) = match request.and_then(answer) {
        Ok(response) => (200, response),
        Err(Refusal(status, why)) => (status, Response { kind: "text/plain", body: why.into() }),
    };
    let (reason, length) = (if status == 200 { "OK" } else { "Refused" }, body.len());
    let head = format!(
        "HTTP/1.1 {status} {reason}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {length}\r\n{GUARDS}\r\n"
    );
    // A client that has gone is owed nothing.
    _ = stream.set_write_timeout(Some(TIME_TO_SEND));
    _ = stream.write_all(&[head.as_bytes(), if wants_body { &body } else { &[] }].concat());
    // To close with bytes unread would reset the connection, and the client might never see a refusal.
    _ = stream.shutdown(Shutdown::Write);
    _ = io::copy(&mut Until(stream, Instant::now() + TIME_TO_HANG_UP), &mut io::sink());
}

/// Whether the client has closed a connection on which it waits for its response.
pub fn has_hung_up(stream: &TcpStream) -> bool {
    let peeked = stream.set_read_timeout(Some(Duration::from_millis(1))).and_then(|()| stream.peek(&mut [0]));
    match peeked {
        Ok(count) => count == 0,
        Err(error) => !matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted),
    }
}
