//! `TextEncoder`, `TextDecoder`, `atob` and `btoa`.

mod support;

use std::process::Command;

use support::{check, strings};

const PRELUDE: &str = r#"
const bytes = (...values) => new Uint8Array(values), encoder = new TextEncoder();
const points = text => [...text].map(letter => letter.codePointAt(0).toString(16)).join(" ");
const decode = (options, ...values) => points(new TextDecoder("utf-8", options).decode(bytes(...values)));
const stream = (options, ...chunks) => {
    const decoder = new TextDecoder(undefined, options);
    const parts = chunks.map(chunk => decoder.decode(chunk && bytes(...chunk), { stream: !!chunk }));
    return parts.map(points).join("|");
};
const into = (text, room) => {
    const all = new Uint8Array(room + 1), { read, written } = encoder.encodeInto(text, all.subarray(1));
    return `${read} ${written} ${all}`;
};
const _ = undefined, attempt = code => { try { return code() } catch (error) { return error.name } };
"#;

/// Each expression with what Node prints for it.
const AS_IN_NODE: &[(&str, &str)] = &[
    (r#"encoder.encode("aé€")"#, "Uint8Array(6) [ 97, 195, 169, 226, 130, 172 ]"),
    (r#"encoder.encode("😀\ud800").join()"#, "240,159,152,128,239,191,189"),
    ("[encoder.encode().length, encoder.encode(null).length, encoder.encoding]", "[ 0, 4, 'utf-8' ]"),
    (r#"into("a😀b", 4)"#, "1 1 0,97,0,0,0"),
    (r#"into("a😀b", 5)"#, "3 5 0,97,240,159,152,128"),
    (r#"encoder.encodeInto("a", [])"#, "TypeError"),
    (r#"new TextDecoder(" UTF8\n").encoding"#, "utf-8"),
    ("new TextDecoder().decode(bytes(104, 105).buffer) + new TextDecoder().decode()", "hi"),
    ("new TextDecoder().decode(bytes(104, 105, 33).subarray(1, 2))", "i"),
    (r#"new TextDecoder().decode("text")"#, "TypeError"),
    ("TextDecoder.prototype.decode.call(encoder)", "TypeError"),
    ("decode({}, 0xf0, 0x9f, 0x41, 0xed, 0xa0, 0x80, 0xc0, 0xe2, 0x82)", "fffd 41 fffd fffd fffd fffd fffd"),
    ("decode({ fatal: true }, 0xe2, 0x82)", "TypeError"),
    ("decode({}, 0xef, 0xbb, 0xbf, 0xef, 0xbb, 0xbf, 0x41)", "feff 41"),
    ("decode({ ignoreBOM: true }, 0xef, 0xbb, 0xbf, 0x41)", "feff 41"),
    ("stream({ fatal: true }, [0x41, 0xf0], [0x9f, 0x98], [0x80, 0x42], _)", "41||1f600 42|"),
    ("stream({}, [0xe2, 0x82], _, [0xac])", "|fffd|fffd"),
    ("stream({}, [0xe0, 0x80], [0xe2], [0x41])", "fffd fffd||fffd 41"),
    ("stream({ fatal: true }, [0xe2], _)", "TypeError"),
    ("stream({}, [0xef], [0xbb, 0xbf], [0xef, 0xbb, 0xbf], _, [0xef, 0xbb, 0xbf, 0x41])", "||feff||41"),
    (r#"[btoa(""), btoa("a"), btoa("\xff\xfe"), btoa(null)]"#, "[ '', 'YQ==', '//4=', 'bnVsbA==' ]"),
    (r#"btoa("€")"#, "InvalidCharacterError"),
    (r#"["YQ==", "YQ", " Y\nR = = ", "//4="].map(text => points(atob(text)))"#, "[ '61', '61', '61', 'ff fe' ]"),
    (
        r#"new Set(["Y", "YQ=", "Y===", "YQ=a", "-_-_"].map(text => attempt(() => atob(text))))"#,
        "Set(1) { 'InvalidCharacterError' }",
    ),
    ("atob()", "TypeError"),
];

fn table() -> (String, Vec<&'static str>) {
    let calls: String = AS_IN_NODE.iter().map(|(code, _)| format!("console.log(attempt(() => {code}));\n")).collect();
    (format!("{PRELUDE}{calls}"), AS_IN_NODE.iter().map(|&(_, printed)| printed).collect())
}

#[test]
fn text_becomes_bytes_and_back() {
    let (program, expected) = table();
    assert_eq!(strings(&check(&program).json()["outcomes"]["listed"][0]["lines"]), expected);
}

#[test]
#[ignore = "needs Node.js"]
fn the_table_is_what_node_prints() {
    let (program, expected) = table();
    let output = Command::new("node").args(["-e", &program]).env_remove("FORCE_COLOR").output().unwrap();
    assert_eq!(Vec::from_iter(String::from_utf8(output.stdout).unwrap().lines()), expected);
}

#[test]
fn another_encoding_is_refused_by_name() {
    check(r#"new TextDecoder("utf-16le")"#).is_refused_with(&["utf-16le", "not supported"]);
}
