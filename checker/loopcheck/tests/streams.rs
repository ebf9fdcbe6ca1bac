//! Node's streams. The outcomes are what Node 26 and Node 20 print.

mod support;

use support::{Ran, check_with};

fn node(program: &str) -> Ran {
    let start =
        "const { Readable, Writable, Transform, PassThrough, pipeline, finished, promises } = require('stream');";
    check_with(&format!("{start} {program}"), &["--host", "node"])
}

#[test]
fn a_slow_destination_holds_its_source_back() {
    node(
        "const source = Readable.from('abc'.split(''));
        const sink = new Writable({ objectMode: true, highWaterMark: 2, write(chunk, _, done) { log(chunk); setImmediate(done) } });
        for (const name of ['pause', 'end']) source.on(name, () => log(name));
        for (const name of ['drain', 'finish', 'close']) sink.on(name, () => log(name));
        source.pipe(sink)",
    )
    .has_exactly(&["a pause b drain c end finish close", "a pause b drain c end finish pause close"]);
}

#[test]
fn a_failed_stage_destroys_the_others() {
    node(
        "const source = new Readable({ read() { this.push('x') } }).on('close', () => log('source'));
        const broken = new Transform({ transform: (_, __, done) => done(new Error('bad')) });
        pipeline(source, broken, new PassThrough().on('close', () => log('sink')), (error) => log(error.message))",
    )
    .has_exactly(&["source sink bad"]);
    node("const stream = new PassThrough(); finished(stream, (error) => log(error.code)); stream.destroy()")
        .has_exactly(&["ERR_STREAM_PREMATURE_CLOSE"]);
    node("new PassThrough().end().write('late')").has_findings(&["uncaught-error"]);
}

#[test]
fn generators_can_be_stages_and_a_character_can_span_chunks() {
    node(
        "const source = Readable.from([Buffer.of(0xe2, 0x82), Buffer.of(0xac)], { objectMode: false }).setEncoding('utf8');
        promises.pipeline(
            source,
            async function* (chunks) { for await (const chunk of chunks) yield chunk + '1' },
            async (chunks) => (await Array.fromAsync(chunks)).join(),
        ).then(log)",
    )
    .has_exactly(&["€1"]);
}

#[test]
fn a_file_is_whole_only_once_its_stream_has_finished() {
    let read = "async function read() {
        const input = fs.createReadStream('/tmp/a', { highWaterMark: 2 });
        log((await Array.fromAsync(require('readline').createInterface({ input, crlfDelay: Infinity }))).join('+') || 'none') }";
    let start = format!("const fs = require('fs'); fs.writeFileSync('/tmp/a', ''); {read}");
    node(&format!("{start} fs.createWriteStream('/tmp/a').end('a\\r\\nb', read)")).has_exactly(&["a+b"]);
    node(&format!("{start} fs.createWriteStream('/tmp/a').end('a\\r\\nb'); read()")).has_exactly(&["a+b", "none"]);
    node("require('fs').createReadStream('/no').on('error', (error) => log(error.code))").has_exactly(&["ENOENT"]);
}

#[test]
fn what_streams_lack_is_refused() {
    node("Readable.from([1]).map(String)").is_refused_with(&["a stream's map"]);
    node("pipeline(Readable.from('a'), process.stdout, log)").is_refused_with(&["in a pipeline"]);
    node("Readable.from('a\\n').pipe(process.stdout)").has_exactly(&["a"]);
}

#[test]
fn a_rejected_listener_destroys_a_stream_that_captures_rejections() {
    for class in ["Readable", "Writable", "PassThrough"] {
        node(&format!(
            "const stream = new {class}({{ captureRejections: true }});
            stream.on('error', () => log(stream.destroyed)).on('x', async () => {{ throw 1 }}).emit('x')"
        ))
        .has_exactly(&["true"]);
    }
}

#[test]
fn node_20_joins_chunks_and_hands_them_over_later() {
    let start = "const stream = new Readable({ read() {} }); stream.push('a'); stream.push('b');";
    node(&format!("{start} log(`${{stream.read()}}`)")).has_exactly(&["a", "ab"]);
    node(&format!("{start} stream.iterator().next().then(() => log('chunk')); queueMicrotask(() => log('job'))"))
        .has_exactly(&["chunk job", "job chunk"]);
}

#[test]
fn a_line_feed_that_comes_long_after_its_carriage_return_ends_another_line() {
    let lines = |delay, options| {
        node(&format!(
            "const input = new PassThrough(); require('readline').createInterface({{ input, {options} }}).on('line', line => log(`[${{line}}]`));
            input.write('a\\r'); setTimeout(() => input.end('\\nb'), {delay})"
        ))
    };
    lines(10, "").has_exactly(&["[a] [b]"]);
    lines(200, "").has_exactly(&["[a] [] [b]"]);
    lines(200, "crlfDelay: Infinity").has_exactly(&["[a] [b]"]);
}
