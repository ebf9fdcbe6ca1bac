//! Node's `fs`: the races between its operations, and between those and the program.

mod support;

use support::{Ran, check_with, with_files};

fn node(program: &str) -> Ran {
    check_with(program, &["--host", "node"])
}

const FILE: &str = "const fs = require('fs'), file = '/tmp/f'; fs.writeFileSync(file, 'old');";

#[test]
fn a_reader_may_find_a_file_emptied_by_a_writer() {
    node(&format!("{FILE} fs.writeFile(file, 'new', () => {{}}); fs.readFile(file, (_, text) => log(`[${{text}}]`))"))
        .has_exactly(&["[old]", "[]", "[new]"]);
}

#[test]
fn two_readers_see_a_write_independently() {
    node(&format!(
        "{FILE} fs.writeFile(file, 'new', () => {{}});
        Promise.all([0, 1].map(() => fs.promises.readFile(file))).then(texts => log(texts.join()))"
    ))
    .has_exactly(&["old,old", "old,", "old,new", ",old", ",", ",new", "new,old", "new,", "new,new"]);
}

#[test]
fn spinning_until_another_thread_has_written_is_refused_and_not_called_endless() {
    node("const fs = require('fs'); fs.mkdir('/tmp/d', () => {}); while (!fs.existsSync('/tmp/d'));")
        .is_refused_with(&["polling a file"]);
}

#[test]
fn a_rename_replaces_a_file_whole() {
    node(&format!(
        "{FILE} fs.writeFile('/tmp/g', 'new', () => fs.rename('/tmp/g', file, () => {{}}));
        fs.readFile(file, 'utf8', (_, text) => log(text))"
    ))
    .has_exactly(&["old", "new"]);
}

#[test]
fn operations_may_take_effect_in_one_order_and_call_back_in_the_other() {
    node(&format!(
        "{FILE} for (const name of 'ab') fs.appendFile(file, name, () => log(name));
        process.on('exit', () => log(fs.readFileSync(file, 'utf8')))"
    ))
    .has_exactly(&["a b oldab", "a b oldba", "b a oldab", "b a oldba"]);
}

#[test]
fn a_write_follows_its_file_through_a_rename() {
    node(&format!(
        "{FILE} fs.write(fs.openSync(file, 'r+'), 'new', () => {{}}); fs.renameSync(file, '/tmp/g');
        log(fs.readFileSync('/tmp/g', 'utf8') + fs.readFileSync('/tmp/g', 'utf8'))"
    ))
    .has_exactly(&["oldold", "oldnew", "newnew"]);
}

#[test]
fn exactly_one_exclusive_open_wins() {
    node(
        "import { open } from 'fs/promises';
        const results = await Promise.allSettled([open('/tmp/lock', 'wx'), open('/tmp/lock', 'wx')]);
        log(...results.map(result => result.reason?.code ?? 'won'))",
    )
    .has_exactly(&["won EEXIST", "EEXIST won"]);
}

#[test]
fn an_endless_program_that_uses_files_repeats_its_states() {
    let program = "import fs from 'fs/promises'; for (;;) { await fs.writeFile('/tmp/f', 'x'); await fs.rm('/tmp/f') }";
    let report = node(program).json();
    assert_eq!((&report["complete"], &report["outcomes"]["listed"][0]["ends"]), (&true.into(), &"never".into()));
}

#[test]
fn an_abort_stops_a_small_write_only_in_node_20() {
    let write = "const controller = new AbortController(), abort = () => controller.abort();
        fs.writeFile(file, 'new', controller, error => log(error?.code, `[${fs.readFileSync(file)}]`));";
    node(&format!("{FILE} {write} abort()")).has_exactly(&["ABORT_ERR [new]", "ABORT_ERR []"]);
    node(&format!("{FILE} {write} setTimeout(abort, 10)")).has_exactly(&[
        "ABORT_ERR [new]",
        "ABORT_ERR []",
        "undefined [new]",
    ]);
}

#[test]
fn an_abort_ends_a_stat_at_once_and_other_operations_ignore_it() {
    node(&format!(
        "{FILE} const controller = new AbortController();
        fs.stat(file, controller, error => log(error?.code)); controller.abort(); log('after')"
    ))
    .has_exactly(&["ABORT_ERR after", "after undefined"]);
    node(&format!(
        "{FILE} const signal = AbortSignal.abort();
        log(fs.readFileSync(file, {{ signal }}).length); fs.promises.readdir('/tmp', {{ signal }}).then(names => log(...names))"
    ))
    .has_exactly(&["3 f"]);
}

/// `shape()` has a letter for each run of equal bytes.
const LARGE: &str = "const large = letter => letter.repeat(600_000), CHUNK = 512 * 1024;
    const shape = bytes => [0, 75_712, CHUNK, 600_000, 2 * CHUNK, 1_124_288].map(at => bytes.toString('latin1', at, at + 1))
        .filter((letter, index, all) => letter !== all[index - 1]).join('');";

#[test]
fn only_the_promised_form_writes_a_large_file_in_chunks() {
    let append = |form| {
        node(&format!(
            "{FILE} {LARGE} fs.truncateSync(file);
            Promise.all([...'ab'].map(letter => {form}(file, large(letter)))).then(() => log(shape(fs.readFileSync(file))))"
        ))
    };
    append("require('util').promisify(fs.appendFile)").has_exactly(&["ab", "ba"]);
    append("fs.promises.appendFile").has_exactly(&["ab", "ba", "aba", "bab", "abab", "baba"]);
}

#[test]
fn a_large_file_can_be_read_or_written_in_part() {
    node(&format!(
        "{FILE} {LARGE} fs.writeFileSync(file, large('a'));
        fs.readFile(file, (_, bytes) => log(shape(bytes))); fs.writeFileSync(file, large('b'), {{ flag: 'r+' }})"
    ))
    .has_exactly(&["a", "ab", "b"]);
    node(&format!(
        "{FILE} {LARGE} const controller = new AbortController(); setTimeout(() => controller.abort(), 10);
        fs.promises.writeFile(file, large('a'), controller).catch(() => {{}}).then(() => log(fs.statSync(file).size))"
    ))
    .has_exactly(&["0", "524288", "600000"]);
}

/// It prints the file at the end.
const REUSED: &str =
    "const buffer = Buffer.from('a'), ignore = () => {}; process.on('exit', () => log(`${fs.readFileSync(file)}`));";

#[test]
fn a_write_takes_its_buffer_as_that_is_at_any_moment() {
    let run = |rest| node(&format!("{FILE} {REUSED} {rest}"));
    run("fs.writeFile(file, buffer, ignore); buffer.fill('b').fill('c')").has_exactly(&["a", "b", "c"]);
    run("fs.promises.writeFile(file, buffer); setImmediate(() => buffer[0]++)").has_exactly(&["a", "b"]);
    run("fs.writeFile(file, buffer, () => buffer.fill('b'))").has_exactly(&["a"]);
    run("fs.appendFile(file, buffer, ignore); buffer[0]++; fs.appendFile(file, buffer, ignore)")
        .has_exactly(&["oldab", "oldbb"]);
    run("const out = fs.createWriteStream(file); out.write(buffer); buffer[0]++; out.end(buffer)").has_exactly(&["bb"]);
}

#[test]
fn a_read_may_overwrite_a_buffer_that_is_still_in_use() {
    let start = format!(
        "{FILE} const fd = fs.openSync(file), buffer = Buffer.alloc(1), read = (at, then) => fs.read(fd, buffer, 0, 1, at, then);"
    );
    node(&format!("{start} read(0, () => log(`${{buffer}}`)); read(1, () => {{}})")).has_exactly(&["o", "l"]);
    node(&format!("{start} read(0, () => {{ read(1, () => {{}}); log(`${{buffer}}`) }})")).has_exactly(&["o", "l"]);
    node(&format!("{start} read(0, () => {{ log(`${{buffer}}`); read(1, () => log(`${{buffer}}`)) }})"))
        .has_exactly(&["o l"]);
}

#[test]
fn a_path_is_followed_name_by_name() {
    node(&format!(
        "{FILE} const fails = work => {{ try {{ work() }} catch (error) {{ log(error.code) }} }};
        fails(() => fs.readFileSync('/tmp/no/../f')); fails(() => fs.readFileSync('/tmp/f/'));
        fails(() => fs.writeFileSync('/tmp/g/', '')); fails(() => fs.rmSync('/tmp/f/g', {{ force: true }}))"
    ))
    .has_exactly(&["ENOENT ENOTDIR EISDIR ENOTDIR"]);
}

#[test]
fn what_a_mode_denies_is_refused() {
    let start = "const fs = require('fs'); fs.writeFileSync('/tmp/f', 'a', { mode: 0o444 });";
    node(&format!("{start} log(fs.readFileSync('/tmp/f', 'utf8'))")).has_exactly(&["a"]);
    node(&format!("{start} fs.writeFileSync('/tmp/f', 'b')")).is_refused_with(&["`mode`"]);
}

#[test]
fn the_projects_files_are_read_and_never_written() {
    let folder = tempfile::tempdir().unwrap();
    let run = |program: &str| {
        let main = format!("const fs = require('fs'); {program}");
        let files =
            [("app/package.json", "{}"), ("app/data/a.txt", "real"), ("app/src/main.js", &main), ("beside.txt", "")];
        for (name, text) in files {
            std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        support::loopcheck_in(folder.path(), &["check", "--json", "--host", "node", "app/src/main.js"])
    };
    run(
        "fs.appendFileSync('../data/a.txt', '!'); fs.writeFileSync('../data/0', '');
        console.log(fs.readdirSync('../data').join(), fs.readFileSync('../data/a.txt', 'utf8'), fs.existsSync('none'))",
    )
    .has_exactly(&["0,a.txt real! false"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("app/data/a.txt")).unwrap(), "real");
    run("fs.readFileSync('../../beside.txt')").is_refused_with(&["beside.txt", "outside the project"]);
}

#[test]
fn a_module_is_a_file_too() {
    let main = "import fs from 'fs'; import './other.mjs';
        console.log(fs.readdirSync('.').join(), fs.readFileSync(new URL('other.mjs', import.meta.url), 'utf8'))";
    with_files(&[("main.mjs", main), ("other.mjs", "// text")], &["check", "--json", "--host", "node", "main.mjs"])
        .has_exactly(&["main.mjs,other.mjs // text"]);
}

#[test]
fn links_are_followed_as_on_linux() {
    node(&format!(
        "{FILE} const code = work => {{ try {{ work() }} catch (error) {{ return error.code }} }};
        fs.mkdirSync('/tmp/d/e', {{ recursive: true }}); fs.symlinkSync('d/e', '/tmp/e'); fs.symlinkSync('../../g', '/tmp/e/g');
        log(fs.existsSync('/tmp/e/g'), fs.lstatSync('/tmp/e/g').isSymbolicLink(), fs.readlinkSync('/tmp/e/g'));
        fs.writeFileSync('/tmp/e/g', 'new'); fs.linkSync(file, '/tmp/h'); fs.appendFileSync('/tmp/h', '!');
        log(fs.realpathSync('/tmp/e/g'), fs.readdirSync('/tmp/e/..').join(), fs.readFileSync(file, 'utf8'));
        fs.rmSync('/tmp/e', {{ recursive: true }}); fs.symlinkSync('loop', '/tmp/loop');
        log(fs.existsSync('/tmp/d/e/g'), code(() => fs.statSync('/tmp/loop')), code(() => fs.readlinkSync(file)))"
    ))
    .has_exactly(&["false true ../../g /tmp/g e old! true ELOOP EINVAL"]);
}

#[test]
fn operations_race_through_a_link() {
    node(&format!(
        "{FILE} fs.symlinkSync(file, '/tmp/g'); fs.writeFile(file, 'new', () => {{}});
        fs.readFile('/tmp/g', (_, text) => log(`[${{text}}]`))"
    ))
    .has_exactly(&["[old]", "[]", "[new]"]);
}

#[test]
fn an_open_folder_gives_each_entry_and_closes() {
    node(&format!(
        "{FILE} fs.mkdirSync('/tmp/d'); fs.promises.opendir('/tmp', {{ bufferSize: 1 }}).then(async folder => {{
            for await (const entry of folder) log(entry.name, entry.isFile());
            await folder.read().catch(error => log(error.code)) }})"
    ))
    .has_exactly(&["d false f true ERR_DIR_CLOSED"]);
}

#[test]
fn a_file_has_the_time_of_its_last_change() {
    let age = |wait: u32| {
        node(&format!("{FILE} setTimeout(() => log(Date.now() - fs.statSync(file).mtimeMs > 1000), {wait})"))
    };
    age(100).has_exactly(&["false"]);
    age(998).has_exactly(&["false", "true"]);
    age(2000).has_exactly(&["true"]);
    // The kernel's clock moves in ticks.
    node(&format!("const start = Date.now(); {FILE} log(fs.statSync(file).mtimeMs >= start)"))
        .has_exactly(&["false", "true"]);
}

#[test]
fn a_file_may_have_any_time_within_its_operation() {
    let lag = "const lag = start - fs.statSync(file).mtimeMs; log(lag > 1.3 && lag < 1.4, lag > 4)";
    node(&format!("const start = Date.now(); {FILE} {lag}")).has_exactly(&["false false", "true false"]);
    let middle = "const time = fs.statSync(file).mtimeMs; log(time - start > 20 && Date.now() - time > 20)";
    node(&format!("{FILE} const start = Date.now(); fs.appendFile(file, '!', () => {{ {middle} }})"))
        .has_exactly(&["false", "true"]);
}

#[test]
fn two_changes_may_have_one_time_but_keep_their_order() {
    let compare = "const now = fs.statSync(file), change = now.mtimeMs - first.mtimeMs;
        log(change < 0 ? 'earlier' : change > 0 ? 'later' : 'same', now.birthtimeMs <= first.mtimeMs)";
    let program = |between: &str| format!("{FILE} const first = fs.statSync(file); {between}");
    node(&program(&format!("fs.appendFile(file, '!', () => {{ {compare} }})")))
        .has_exactly(&["same true", "later true"]);
    node(&program(&format!("setTimeout(() => {{ fs.appendFileSync(file, '!'); {compare} }}, 20)")))
        .has_exactly(&["later true"]);
    node(&program(&format!(
        "setTimeout(() => {{ fs.chmodSync(file, 0o600); fs.openSync(file, 'r+'); {compare} }}, 20)"
    )))
    .has_exactly(&["same true"]);
}

#[test]
fn a_run_that_depends_on_the_time_of_a_file_is_replayed() {
    let program = format!("const start = Date.now(); {FILE} console.assert(fs.statSync(file).mtimeMs >= start)");
    let report = check_with(&program, &["--host", "node", "--json"]).json();
    let schedule = report["findings"][0]["schedule"].as_str().unwrap();
    let replayed = with_files(&[("a.js", &program)], &["explain", "a.js", "--schedule", schedule]);
    assert!(replayed.stdout.contains("the assertion fails"), "{}", replayed.stdout);
}

#[test]
fn stats_have_all_of_their_fields() {
    node(&format!(
        "{FILE} fs.utimesSync(file, 1, 2.5); fs.linkSync(file, '/tmp/g'); fs.writeFileSync('/tmp/h', '');
        const [f, g, h] = ['f', 'g', 'h'].map(name => fs.statSync('/tmp/' + name)), big = fs.statSync(file, {{ bigint: true }});
        log(f.ino === g.ino, f.ino === h.ino, f.nlink, f.blocks, f.mtime.getTime(), big.size, big.mtimeNs, Object.keys(h).length)"
    ))
    .has_exactly(&["true false 2 8 2500 3n 2500000000n 14"]);
}

#[test]
fn a_new_file_or_folder_has_its_mode_less_the_umask() {
    node(
        "const fs = require('fs'), mode = name => (fs.statSync(name).mode & 0o777).toString(8);
        fs.mkdirSync('/tmp/a/b', { recursive: true, mode: 0o770 }); log(process.umask(0o027), process.umask());
        fs.writeFileSync('/tmp/f', ''); log(['/tmp/a', '/tmp/f', fs.mkdtempSync('/tmp/')].map(mode).join())",
    )
    .has_exactly(&["18 23 750,640,700"]);
}

#[test]
fn a_position_that_is_no_number_is_the_current_one() {
    node(&format!("{FILE} const fd = fs.openSync(file, 'w'); for (const it of 'ab') fs.writeSync(fd, it, 'utf8'); log(fs.readFileSync(file, 'utf8'))"))
        .has_exactly(&["ab"]);
}

#[test]
fn a_module_that_the_program_has_written_is_not_taken_from_the_disk() {
    for load in ["require('./b')", "import('./b.js')", "try { require(__dirname + '/' + 'new.json') } catch {}"] {
        let main = format!("for (const name of ['b.js', 'new.json']) require('fs').writeFileSync(name, '2'); {load}");
        with_files(&[("a.cjs", &main), ("b.js", "1")], &["check", "--host", "node", "a.cjs"])
            .is_refused_with(&["which the program has written"]);
    }
}

#[test]
fn a_new_file_may_get_the_inode_of_a_removed_one() {
    let again = "const old = fs.statSync(file); fs.unlinkSync(file); fs.writeFileSync(file, ''); log(fs.statSync(file).ino === old.ino)";
    node(&format!("{FILE} {again}")).has_exactly(&["false", "true"]);
    node(&format!("{FILE} const fd = fs.openSync(file); {again}; log(new Proxy(fs.fstatSync(fd), {{}}).nlink)"))
        .has_exactly(&["false 0"]);
}

#[test]
fn node_20_may_lose_a_microsecond_of_a_time_that_is_set() {
    let set = |time: &str| {
        node(&format!(
            "{FILE} const t = new Date({time}); fs.utimesSync(file, t, t); log(fs.statSync(file).mtimeMs === +t)"
        ))
    };
    set("").has_marked(&["true", "false [node-20]"]);
    set("1700000000001").has_marked(&["true", "false [node-20]"]);
    set("1700000000500").has_exactly(&["true"]);
}
