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
fn operators_keep_the_order_of_their_source() {
    node(
        "(async () => { const { setTimeout: sleep } = require('timers/promises'), of = (...all) => Readable.from(all);
        log(`${await of(30, 1, 2).map((n) => sleep(n, n), { concurrency: 3 }).filter((n) => n > 1).toArray()}`);
        log(`${await of(1, 2, 3).flatMap((n) => [n, n]).drop(1).take(2).toArray()}`, await of(1, 2).reduce((a, b) => a + b));
        log(await of(1, 2).some((n) => n > 1), await of(1, 2).every((n) => n > 1), await of(1, 2).find((n) => n > 1));
        await of(1).forEach(() => { throw new Error('bad') }).catch((error) => log(error.message)) })()",
    )
    .has_exactly(&["30,2 1,2 3 true false 2 bad"]);
}

#[test]
fn streams_are_made_of_others() {
    let start = "const { compose, duplexPair, Duplex } = require('stream'), { text, json, buffer } = require('stream/consumers');";
    let shouts = "async function* (source) { for await (const chunk of source) yield `${chunk}!` }";
    node(&format!("{start} text(compose(new PassThrough(), {shouts}).end('a')).then(log)")).has_exactly(&["a!"]);
    node(&format!("{start} const [a, b] = duplexPair(); json(b).then(log); a.end('7')")).has_exactly(&["7"]);
    node(&format!("{start} buffer(Duplex.from(Promise.resolve('ab'))).then((it) => log(it.length))"))
        .has_exactly(&["2"]);
}

#[test]
fn a_stream_is_known_by_its_shape() {
    node(
        "const old = Object.assign(new (require('stream'))(), { readable: true });
        pipeline(old, new PassThrough().on('data', (chunk) => log(`${chunk}`)), (error) => log(error));
        old.emit('data', 'a'); old.emit('end')",
    )
    .has_exactly(&["a undefined"]);
    node("const sink = Object.assign(new PassThrough(), { prependListener: undefined }); Readable.from('a').pipe(sink).on('finish', () => log('done'))")
        .has_exactly(&["done"]);
}

#[test]
fn a_destroyed_stream_tells_so_and_can_start_over() {
    node(
        "const { isReadable, isWritable, isErrored, isDestroyed } = require('stream'), stream = new PassThrough().on('error', () => {});
        const show = () => log([isReadable, isWritable, isErrored, isDestroyed].map((is) => +is(stream)).join(''));
        show(); stream.destroy(new Error()).on('close', () => { show(); stream._undestroy(); show() })",
    )
    .has_exactly(&["1100 0011 1100"]);
}

#[test]
fn a_pipeline_leaves_no_listener_on_a_last_stream_that_can_be_read() {
    node("const last = pipeline(Readable.from('a'), new PassThrough(), () => log(last.listenerCount('error')))")
        .has_exactly(&["0"]);
}

#[test]
fn what_streams_lack_is_refused() {
    node("require('stream').Duplex.from(new TransformStream())").is_refused_with(&["a Web stream"]);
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

#[test]
fn web_streams_are_globals_and_a_module() {
    node("log(require('node:stream/web').ReadableStream === ReadableStream, new Response('').body instanceof ReadableStream)")
        .has_exactly(&["true true"]);
    node("const it = new ReadableStream(); it.getReader(); try { it.getReader() } catch (error) { log(error.code) }")
        .has_exactly(&["ERR_INVALID_STATE"]);
    node("new Response(Readable.from(['a', 'b'])).text().then(log)").has_exactly(&["ab"]);
}

#[test]
fn a_stream_goes_to_the_web_and_back() {
    node("(async () => { for await (const it of Readable.toWeb(Readable.from([1, 2]))) log(it) })()")
        .has_exactly(&["1 2"]);
    node("Readable.fromWeb(new Response('ab').body).on('data', (it) => log(`${it}`)).on('close', () => log('closed'))")
        .has_exactly(&["ab closed"]);
    node(
        "const sink = new Writable({ write: (it, _, done) => (log(`${it}`), setImmediate(done)) });
         ReadableStream.from(['a', 'b']).pipeTo(Writable.toWeb(sink)).then(() => log(sink.writableFinished))",
    )
    .has_exactly(&["a b true"]);
    node(
        "const loud = new TransformStream({ transform: (it, to) => to.enqueue(it.toUpperCase()) });
         promises.pipeline(Readable.from(['a', 'b']), loud, new WritableStream({ write: (it) => log(it) })).then(() => log('done'))",
    )
    .has_exactly(&["A B done"]);
    node("Readable.fromWeb(new ReadableStream({ cancel: (why) => log(why.message) })).on('error', () => {}).destroy(Error('no'))")
        .has_exactly(&["no"]);
}
