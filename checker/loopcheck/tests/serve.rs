//! `loopcheck serve`, over HTTP. `viewer/tests` drives its page, in Chromium.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use support::{loopcheck, root};

struct Server {
    process: Child,
    /// With its port.
    host: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl Server {
    fn start_in(folder: &Path, max_time: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_loopcheck"));
        command.args(["serve", "--port", "0", "--max-time", max_time]).current_dir(folder).stdout(Stdio::piped());
        let mut server = Server { process: command.spawn().unwrap(), host: String::new() };
        let greeting = BufReader::new(server.process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        server.host = greeting.split('/').nth(2).unwrap().into();
        server
    }

    fn start() -> Self {
        Self::start_in(&std::env::temp_dir(), "60")
    }

    /// The status and the body of the response to these bytes.
    fn send(&self, request: &str) -> (u16, String) {
        let (mut stream, mut response) = (TcpStream::connect(&self.host).unwrap(), String::new());
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
    }

    fn get(&self, path: &str, host: &str) -> u16 {
        self.send(&format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n")).0
    }

    fn post(&self, headers: &str, body: &str) -> (u16, String) {
        let (host, length) = (&self.host, body.len());
        self.send(&format!("POST /check HTTP/1.1\r\nHost: {host}\r\n{headers}Content-Length: {length}\r\n\r\n{body}"))
    }

    fn own_origin(&self) -> String {
        format!("Origin: http://{}\r\n", self.host)
    }

    fn order(&self, order: &Value) -> Value {
        let (status, body) = self.post(&self.own_origin(), &order.to_string());
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }

    fn check(&self, name: &str, text: &str) -> Value {
        self.order(&json!({ "name": name, "text": text, "jitter": 4 }))
    }
}

#[test]
fn the_settings_choose_the_model() {
    let server = Server::start();
    let text = "setTimeout(() => console.log('a'), 9); setTimeout(() => console.log('b'))";
    let count =
        |jitter| server.order(&json!({ "name": "a.js", "text": text, "jitter": jitter }))["report"]["count"].take();
    assert_eq!([Some(4), Some(9), None].map(count), ["1", "2", "2"]);

    let text = "require('events'); process.nextTick(() => console.log('tick'))";
    let answer = server.order(&json!({ "name": "a.js", "text": text, "host": "node", "jitter": 4 }));
    assert_eq!(answer["report"]["outcomes"][0]["lines"]["first"], json!(["tick"]), "{}", answer["error"]);
}

#[test]
fn latency_and_faults_are_settings_too() {
    let server = Server::start();
    let text = "fetch('/a').then(() => console.log('a'), () => console.log('lost')); setTimeout(console.log, 500, 'b')";
    let count = |latency: Option<u32>, faults| {
        let order = json!({ "name": "a.js", "text": text, "jitter": 4, "latency": latency, "faults": faults });
        server.order(&order)["report"]["count"].take()
    };
    assert_eq!([count(None, 0), count(Some(50), 0), count(Some(50), 1)], ["2", "1", "2"]);
}

#[test]
fn an_answer_says_which_settings_the_program_makes_itself() {
    let server = Server::start();
    let directed = |text| server.check("a.js", text)["directed"].take();
    let all = json!({ "host": "node", "quirks": "node-20", "latency": "50" });
    assert_eq!(directed("// @host node\n/* @quirks node-20\n@latency 50 ms */ require('./absent.js')"), all);
    assert_eq!(directed("`\n// @host node\n`"), json!({ "host": null, "quirks": null, "latency": null }));
}

#[test]
fn it_answers_only_to_its_own_name_and_its_own_page() {
    let server = Server::start();
    let port = server.host.strip_prefix("127.0.0.1:").expect("it listens on loopback");
    assert_eq!([server.get("/", &server.host), server.get("/?a", &format!("localhost:{port}"))], [200; 2]);
    for host in [&format!("example.test:{port}"), &format!("localhost.example.test:{port}"), "localhost:1", ""] {
        assert_eq!(server.get("/", host), 403, "{host}");
    }
    assert_eq!(server.send("GET / HTTP/1.0\r\n\r\n").0, 403);

    let order = json!({ "name": "a.js", "text": "" }).to_string();
    for origin in ["", "Origin: null\r\n", "Origin: http://example.test\r\n", "Origin: http://127.0.0.1:1\r\n"] {
        assert_eq!(server.post(origin, &order).0, 403, "{origin}");
    }
    assert_eq!(server.post(&server.own_origin(), &order).0, 200);
}

#[test]
fn a_bad_request_is_refused_and_the_next_is_served() {
    let server = Server::start();
    let (host, origin) = (&server.host, server.own_origin());
    let post = |rest: &str| server.send(&format!("POST /check HTTP/1.1\r\nHost: {host}\r\n{origin}{rest}\r\n")).0;
    // A client that says nothing holds up no other.
    let _silent = TcpStream::connect(host).unwrap();

    assert_eq!(server.send("\0\r\n\r\n").0, 400);
    assert_eq!(post("Transfer-Encoding: chunked\r\n"), 411);
    assert_eq!(post("Content-Length: 999999999999\r\n"), 413);
    assert_eq!(post(&format!("Cookie: {}\r\n", "x".repeat(70_000))), 431);
    assert_eq!(server.post(&origin, &"x".repeat(300_000)).0, 413);
    for order in ["{", r#"{"name":"","text":""}"#, r#"{"name":"a.js","text":"","jitter":4000000000}"#] {
        assert_eq!(server.post(&origin, order).0, 400, "{order}");
    }
    assert_eq!([server.get("/check", host), server.get("/Cargo.toml", host), server.get("/", host)], [405, 404, 200]);
    loopcheck(&["serve", "--port", host.split_once(':').unwrap().1]).is_refused_with(&["cannot listen on port"]);
}

#[test]
fn a_runaway_program_leaves_it_serving() {
    let server = Server::start_in(&std::env::temp_dir(), "0.3");
    for text in [
        "for (let i = 0; i >= 0; ) i++",
        "const all = []; while (all.length >= 0) all.push('x'.repeat(1e6).split(''))",
        "let n = 0; setInterval(() => n++ % 1e9 === -1 && console.log(n))",
    ] {
        let (status, body) = server.post(&server.own_origin(), &json!({ "name": "a.js", "text": text }).to_string());
        assert!(status == 200 || status == 422, "{text}: {body}");
    }
    assert_eq!(server.check("a.js", "(")["error"]["at"]["line"], 1);
}

#[test]
fn a_program_can_neither_read_a_file_nor_tell_that_it_is_there() {
    let folder = tempfile::tempdir().unwrap();
    let (server, path) = (Server::start_in(folder.path(), "60"), folder.path().join("private.js"));
    let (whole, beside) = (path.display().to_string(), folder.path().join("a.js").display().to_string());
    let roads = [
        ("a.js", "import 'PATH'"),
        ("a.js", "import('PATH')"),
        ("a.js", "new Worker('PATH')"),
        ("a.js", "new Worker('/@fs/PATH', { type: 'module' })"),
        ("a.js", "// @server PATH"),
        ("a.js", "// @host node\nrequire('PATH')"),
        ("a.js", "// @host node\ntry { require('PATH' + '') } catch {}"),
        ("a.mjs", "// @host node\nimport 'file://PATH'"),
        ("a.html", "<script src='PATH'></script>"),
        (
            "a.html",
            r#"<script type=importmap>{"imports":{"a":"PATH"}}</script><script type=module>import 'a'</script>"#,
        ),
        (&beside, "import 'PATH'"),
    ];
    let answers = || {
        let refusals =
            roads.iter().flat_map(|road| ["./private.js", &whole].map(|path| (road.0, road.1.replace("PATH", path))));
        let mut answers: Vec<_> = refusals.map(|(name, text)| server.check(name, &text)).collect();
        for answer in &answers {
            assert!(answer["error"]["message"].to_string().contains("the playground reads no files"), "{answer}");
        }
        let read = format!("// @host node\nconsole.log(require('fs').readFileSync({whole:?}, 'utf8'))");
        answers.extend(
            [server.check(&beside, &read), server.check(&whole, "(")]
                .map(|mut it| json!([it["error"].take(), it["report"]["outcomes"].take()])),
        );
        answers
    };

    let without = answers();
    std::fs::write(&path, "console.log('private words') (").unwrap();
    assert_eq!(answers(), without);
}

#[test]
fn a_case_gets_its_helpers_from_the_binary() {
    let server = Server::start();
    let cases = ["loading/typed-semaphore.ts", "loading/shared-module-state.cjs", "rules/worker-start.js"];
    for case in cases.into_iter().chain(["rules/net-server.js", "rules/script-defer.html"]) {
        let name = format!("cases/{case}");
        let answer = server.check(&name, &std::fs::read_to_string(root().join(&name)).unwrap());
        assert_eq!(answer["report"]["status"], 0, "{case}: {}", answer["error"]);
    }
}
