//! `--faults N`.

mod support;

use support::{Ran, check_with, loopcheck, with_files, with_log};

fn with_faults(program: &str, count: &str) -> Ran {
    check_with(program, &["--faults", count])
}

#[test]
fn so_many_requests_fail_before_or_after_their_headers() {
    let program = "(async () => { for (const _ of 'ab') log(await fetch('/a').then(it => it.text().then(() => 'ok', () => 'body'), () => 'head')) })()";
    with_faults(program, "0").has_exactly(&["ok ok"]);
    with_faults(program, "1").has_exactly(&["ok ok", "head ok", "ok head", "body ok", "ok body"]);
    assert_eq!(with_faults(program, "2").outcomes().len(), 9);
}

#[test]
fn a_failed_request_may_have_reached_the_server() {
    let server = "export default { fetch() { console.log('served'); return new Response(null, { status: 204 }) } }";
    let page = "// @server ./server.mjs\nfetch('/a').then(() => console.log('ok'), () => console.log('failed'))";
    with_files(&[("a.js", page), ("server.mjs", server)], &["check", "--json", "--faults", "1", "a.js"])
        .has_exactly(&["served ok", "served failed", "failed"]);
}

#[test]
fn a_write_that_fails_may_have_emptied_its_file() {
    let program = "// @host node
        const fs = require('fs');
        try { fs.writeFileSync('/tmp/a', 'old') } catch { process.exit() }
        fs.writeFile('/tmp/a', 'new', error => error && log(error.code, `[${fs.readFileSync('/tmp/a')}]`))";
    with_faults(program, "1").has_exactly(&["", "EIO [old]", "EIO []"]);
}

#[test]
fn a_connection_is_refused_or_lost_even_while_it_is_silent() {
    let program = "// @host node
        const net = require('net'), server = net.createServer(it => it.on('error', () => {})).listen(0, () => {
            net.connect(server.address().port, '127.0.0.1', () => log('open')).on('error', error => log(error.syscall, error.code)) })";
    with_faults(program, "1").has_exactly(&[
        "open",
        "connect ECONNREFUSED",
        "connect ECONNRESET",
        "open read ECONNRESET",
    ]);
}

#[test]
fn the_report_names_the_failure_and_its_schedule_replays() {
    let program = "// @host node\nrequire('fs').writeFile('/tmp/a', '', error => console.assert(!error))";
    let text = with_log(program);
    let shown = loopcheck(&["check", "-e", &text, "--faults", "1"]);
    assert!(
        shown.exits(1).stdout.contains("a system call of fs.writeFile on /tmp/a fails with EIO"),
        "{}",
        shown.stdout
    );
    let report = with_faults(program, "1").json();
    let schedule = report["findings"][0]["schedule"].as_str().unwrap();
    assert!(schedule.starts_with("2j4x1n:"), "{schedule}");
    let replayed = loopcheck(&["explain", "--json", "-e", &text, "--schedule", schedule]).json();
    assert!(replayed["turns"].as_array().unwrap().iter().any(|turn| turn["findings"][0]["kind"] == "assertion"));
}
