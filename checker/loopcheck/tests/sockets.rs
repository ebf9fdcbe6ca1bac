//! `node:net`: what may arrive when, and what the ends see of each other's closing.

mod support;

use support::{Ran, check_with, states, with_files};

/// `server` has an accepted socket as `it`, and `client` the other end. The server takes one connection.
fn program(server: &str, client: &str) -> String {
    format!(
        "const net = require('net'), server = net.createServer(it => {{ server.close(); {server} }});
        server.listen(0, () => {{ const it = net.connect(server.address().port, '127.0.0.1'); {client} }})"
    )
}

fn talk(server: &str, client: &str, flags: &[&str]) -> Ran {
    node(&program(server, client), flags)
}

fn node(program: &str, flags: &[&str]) -> Ran {
    check_with(program, &[&["--host", "node"], flags].concat())
}

const PRINT: &str = "it.on('data', chunk => log(`${chunk}`))";
const TELL: &str = "it.on('end', () => log('end')).on('error', error => log(error.code)).resume()";

#[test]
fn writes_keep_their_order_and_are_cut_or_joined() {
    let client = "it.on('connect', () => { it.write('ab'); it.end('c') })";
    talk(PRINT, client, &[]).has_exactly(&["abc", "ab c", "a bc", "a b c"]);
}

#[test]
fn a_cut_that_nobody_can_tell_costs_no_state() {
    let sending = |text: &str| states(&talk("it.resume()", &format!("it.end('{text}')"), &[]));
    assert_eq!(sending("a"), sending("abcdefgh"));
}

#[test]
fn a_cut_can_split_a_character() {
    let server = "let text = ''; it.on('data', chunk => text += chunk).on('end', () => log(text.includes('é')))";
    let client = "it.end('a text that is longer than a short one, with é in it')";
    talk(server, client, &[]).has_exactly(&["true", "false"]);
    talk(&format!("it.setEncoding('utf8'); {server}"), client, &[]).has_exactly(&["true"]);
}

#[test]
fn latency_bounds_each_write_even_if_it_is_cut() {
    let server = "it.write('abc'); it.end('def')";
    let client = |wait| {
        format!("let text = ''; it.on('data', chunk => text += chunk); setTimeout(() => log(text.length == 6), {wait})")
    };
    // Accepting and connecting take one latency, and the data another.
    talk(server, &client(250), &["--latency", "100"]).has_exactly(&["true"]);
    talk(server, &client(150), &["--latency", "100"]).has_exactly(&["true", "false"]);
    talk(server, &client(250), &[]).has_exactly(&["true", "false"]);
}

#[test]
fn a_socket_has_one_turn_in_a_poll_phase() {
    let server = "it.on('data', chunk => { log(`${chunk}`); setImmediate(() => log('immediate')) })";
    let client = "it.on('connect', () => { it.write('a'); it.end('b') })";
    talk(server, client, &[]).has_exactly(&["ab immediate", "a immediate b immediate"]);
}

#[test]
fn closing_with_data_unread_may_reset_the_peer() {
    let server = "it.once('data', () => it.destroy())";
    talk(server, &format!("it.write('a'); {TELL}"), &[]).has_exactly(&["end"]);
    talk(server, &format!("it.write('ab'); {TELL}"), &[]).has_exactly(&["end", "ECONNRESET"]);
    talk("it.once('data', () => it.resetAndDestroy())", &format!("it.write('a'); {TELL}"), &[])
        .has_exactly(&["ECONNRESET"]);
}

#[test]
fn only_the_second_write_to_a_closed_peer_can_fail() {
    let client = "it.allowHalfOpen = true; it.resume().on('error', () => {}).on('end', () => {
        const tell = error => log(error?.code ?? 'ok'); it.write('a', tell); it.write('b', tell); it.end() })";
    talk("it.destroy()", client, &[]).has_exactly(&["ok ok", "ok EPIPE"]);
}

#[test]
fn a_large_write_may_wait_and_is_then_lost_with_its_socket() {
    let server = "it.write(Buffer.alloc(100_000)); it.destroy()";
    let client = "let size = 0; it.setEncoding('latin1').resume().on('close', () => log(it.bytesRead))";
    talk(server, client, &[]).has_exactly(&["100000", "65536"]);
    talk("it.end(Buffer.alloc(100_000))", client, &[]).has_exactly(&["100000"]);
}

#[test]
fn a_port_is_taken_until_its_server_closes() {
    let program = "const net = require('net'), one = net.createServer().listen(8000), two = net.createServer();
        two.on('error', error => log(error.code)).on('listening', () => { log('listening'); two.close() });
        setTimeout(() => two.listen(8000), 1); setImmediate(() => one.close())";
    node(program, &[]).has_exactly(&["listening", "EADDRINUSE"]);
}

#[test]
fn a_connection_races_the_listening() {
    let program = "const net = require('net'), server = net.createServer(it => it.end());
        require('fs').stat('.', () => server.listen(8000).unref());
        net.connect(8000, 'localhost', () => log('connected')).on('error', error => log(error.code)).resume()";
    node(program, &[]).has_exactly(&["connected", "ECONNREFUSED"]);
}

#[test]
fn only_referenced_sockets_keep_the_process_alive() {
    let ending = |client: &str| {
        let client = format!("process.on('exit', () => log('exit')); {client}; it.on('connect', () => server.unref())");
        talk("it.unref()", &client, &[])
    };
    ending("it.unref()").has_exactly(&["exit"]);
    ending("").has_exactly(&[""]);
}

#[test]
fn a_silent_socket_times_out() {
    let client = "it.setTimeout(50, () => { log('timeout'); it.destroy() }).on('end', () => log('end')).resume()";
    talk("it.end()", client, &["--latency", "10"]).has_exactly(&["end"]);
    assert!(talk("it.end()", client, &[]).outcomes().contains("timeout"));
}

#[test]
fn what_is_not_modelled_is_refused() {
    node("require('net').connect('/tmp/a.sock')", &[]).is_refused_with(&["Unix domain socket"]);
    node("require('net').connect(5432, 'db.example')", &[]).is_refused_with(&["`db.example`"]);
    node("require('dns').resolve('example.com')", &[]).is_refused_with(&["dns.resolve"]);
}

#[test]
fn a_packages_mask_is_an_id_and_its_die_is_not() {
    let check = |bytes: usize| {
        let library = format!(
            "exports.draw = () => Buffer.from(Array.from({{ length: {bytes} }}, () => Math.floor(Math.random() * 256)))"
        );
        let main = "// @host node\nconst mask = require('lib').draw(); console.log(mask.length > 1 ? (7 ^ mask[0]) ^ mask[0] : mask[0] === 7)";
        with_files(&[("a.js", main), ("node_modules/lib/index.js", &library)], &["check", "--json", "a.js"])
    };
    assert!(states(check(4).has_exactly(&["7"])) < 5);
    check(1).has_exactly(&["true", "false"]);
}

#[test]
fn a_reset_drops_what_is_written_and_not_sent() {
    let server = "it.on('error', () => {}).end(Buffer.alloc(100000), () => { it.destroy(); server.emit('gone') })";
    let client = |last| {
        format!(
            "it.pause().on('error', () => {{}}).on('close', () => log(it.bytesRead == 100000));
            server.on('gone', () => {{ {last}; it.resume() }}); setTimeout(() => it.resume(), 50)"
        )
    };
    talk(server, &client("it.write('x')"), &[]).has_exactly(&["true", "false"]);
    talk(server, &client(""), &[]).has_exactly(&["true"]);
}

#[test]
fn eight_rounds_of_shutdowns_come_before_an_immediate() {
    let program = "const net = require('net'), sockets = []; let ended = 0;
        const endAll = () => sockets.pop()?.end(() => { ended++; endAll() });
        const server = net.createServer({ pauseOnConnect: true }).listen(0, function open() {
            if (sockets.length < 10) return sockets.push(net.connect(server.address().port, '127.0.0.1', open));
            setImmediate(() => { log(ended); process.exit() }); endAll();
        })";
    assert_eq!(support::ordinary_lines(program, &["--host", "node"]), ["8"]);
}
