//! Files, folders, articles and directives, well and badly written.

mod support;

use serde_json::Value;
use support::{check, check_with, loopcheck, with_files};

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_file_gives_the_same_report_however_it_was_saved() {
    let clean = "// A race.\n// @claim always \"é\" before \"b\"\nfetch('/').then(() => console.log('é'));\nsetTimeout(() => console.log('b'));\n";
    let report = |text: &str| with_files(&[("a.js", text)], &["check", "--json", "a.js"]).exits(1).json();
    for variant in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{FEFF}{clean}"),
        clean.replace("// A race.", "\u{FEFF}#!/usr/bin/env node"),
        clean.replace("// @", "//@"),
        clean.replace("// A race.\n//", "/**\n *").replace("\"b\"\n", "\"b\" */\n"),
    ] {
        assert_eq!(report(&variant), report(clean), "{variant:?}");
    }
}

#[test]
fn inside_markup_a_byte_order_mark_is_a_character() {
    let page = r#"<script>const box = document.createElement("div"); box.innerHTML = "MARKa>MARK";
        const parsed = new DOMParser().parseFromString("MARKa", "text/html").body;
        console.log(">MARK".length, box.textContent.length, parsed.textContent.length) // @claim never "2 4 2"
        </script>"#;
    with_files(&[("a.html", &page.replace("MARK", "\u{FEFF}"))], &["check", "--json", "a.html"])
        .has_exactly(&["2 4 2"])
        .exits(1);
}

#[test]
fn a_claim_is_found_however_it_was_typed() {
    for (name, text) in [
        ("A.JS", "/** CLAIM **/ LOG"),
        ("A.MJS", "/*CLAIM*/ LOG; export {}"),
        ("A.TS", "#!/usr/bin/env tsx\n/// CLAIM\nlet a: 1; LOG"),
        ("a.js", "<!-- CLAIM -->\nLOG"),
        ("a.js", "// - CLAIM\nLOG"),
        ("a.js", "//\u{A0}\u{200B}CLAIM\u{A0}\nLOG"),
        ("A.HTML", "\u{FEFF}<!DOCTYPE html>\r\n<!--CLAIM-->\r\n<SCRIPT>LOG</SCRIPT>"),
        ("a.html", "<!--- CLAIM ---><script>LOG</script>"),
        ("a.htm", "<script>\n<!-- CLAIM -->\nLOG</script>"),
        ("a.html", "<!-- CLAIM --><script src='ü 一.js'></script>"),
        ("a.mjs", "// CLAIM\nimport './%C3%BC%20一.js'"),
        ("A.MD", "\u{FEFF}```JS\r\n#!/usr/bin/env node\r\n//CLAIM\r\nLOG\r\n```"),
    ] {
        let text = text.replace("CLAIM", "@claim never 'שלום 一'").replace("LOG", "console.log('שלום 一')");
        let path = format!("папка #1/{name}");
        let files = [(&*path, &*text), ("папка #1/ü 一.js", "\u{FEFF}#!/bin/env node\r\nconsole.log('שלום 一')")];
        let report = with_files(&files, &["check", "--json", &path]).exits(1).json();
        assert_eq!(report["claims"][0]["claim"], "never 'שלום 一'", "{text}");
    }
}

#[test]
fn a_malformed_directive_is_refused_with_its_place() {
    for (line, message) in [
        ("@claims never 'a'", "did you mean `@claim`"),
        ("@Claim never 'a'", "did you mean `@claim`"),
        ("@refute never 'a'", "did you mean `@refuted`"),
        ("@claim", "the claim ends there"),
        ("@claim never “a”", "curly quotes"),
        ("@claim never 'a’", "curly quotes"),
        ("@claim invariant log !== “a”", "curly quotes"),
        ("@claim never 'a", "no closing '"),
        ("@claim never /(/", "bad pattern"),
        ("@claim always 'a' after 'b'", "expected `before`"),
        ("@claim terminates soon", "the end of the claim"),
        ("@expect starvation", "microtask-starvation"),
        ("@respond /a ok", "a status from 200 to 599"),
        ("@host deno", "`browser` or `node`"),
    ] {
        check(&format!("\n// {line}")).is_refused_with(&[message, "<eval>:2:"]);
    }
    let plain = check(
        "// @ts-check\n/** @param x\n @returns y\n @uses z\n @class */ log('// @claim never /./', `\n// @claim starves`)",
    );
    assert_eq!(plain.exits(0).json()["claims"], serde_json::json!([]));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    check("let a;\nlet a;").is_refused_with(&["syntax error", "<eval>:2:5"]);
    loopcheck(&["check", "no-such-file.js"]).is_refused_with(&["cannot read no-such-file.js"]);
    with_files(&[("empty/notes.txt", "")], &["check", "empty"]).is_refused_with(&["nothing to check"]);
    with_files(&[("a.mjs", "import { x } from './b.mjs'"), ("b.mjs", "")], &["check", "a.mjs"])
        .is_refused_with(&["export named 'x'", "a.mjs:1:10"]);
    for flags in [["--max-memory", "much"], ["--max-time", "NaN"], ["--jitter", "1.5"], ["--claim", "sometimes"]] {
        check_with("", &flags).is_refused_with(&[flags[0]]);
    }
}

#[test]
fn one_bad_file_in_a_folder_does_not_stop_the_rest() {
    let files = [("a.js", "("), ("sub/b.mjs", "throw 1"), ("_helper.js", "("), ("node_modules/x.js", "(")];
    let reports = objects(&with_files(&files, &["check", "--json", "."]).exits(2).stdout);
    assert_eq!(reports.len(), 2);
    assert_eq!((&reports[0]["error"]["at"], &reports[1]["complete"]), (&"./a.js:1:2".into(), &true.into()));
}

#[test]
fn an_article_is_told_how_each_stated_output_stands_at_its_own_line() {
    let race = "```js\nfetch('/').then(() => console.log('a')); setTimeout(() => console.log('b'))\n```\n";
    let article = format!(
        "```js\nnot checked (\n```\n\n{race}It prints:\n```output\nb\na\n```\n\n{race}```output\na\n```\n\n\
         > ```JavaScript title=x\n> console.log('one\\ntwo ')\n> ```\n> ```output\n> one\n> two\n> ```\n\n\
         ```js\n// @claim never 'x'\nconsole.log('x')\n```\n"
    );
    for text in [article.clone(), article.replace('\n', "\r\n"), article.replace('\n', "\r")] {
        let reports = objects(&with_files(&[("post.md", &text)], &["check", "--json", "post.md"]).exits(1).stdout);
        let stated = reports[..3]
            .iter()
            .map(|report| ["verdict", "at"].map(|field| report["stated_output"][field].as_str().unwrap()));
        let expected = [["one-of-several", "post.md:9:1"], ["impossible", "post.md:17:1"], ["only", "post.md:24:3"]];
        assert_eq!(stated.collect::<Vec<_>>(), expected);
        assert_eq!(reports[3]["claims"][0]["trace"][0]["lines"][0]["at"], "post.md:31:1");
    }
}

#[test]
fn no_claim_in_an_article_is_passed_over() {
    let good = "```js\nconsole.log('title\\n')\n```\n```output\ntitle\n\n```\n\n";
    let status = |block: &str| with_files(&[("post.md", &format!("{good}{block}"))], &["check", "post.md"]).status;
    let wrong = "// @claim never 'a'\nconsole.log('a')\n";
    for (tag, expected) in [("", 1), ("{.js}", 1), ("cts", 1), ("jsx", 1), ("html", 2), ("text", 0)] {
        assert_eq!(status(&format!("~~~{tag}\n{wrong}~~~\n")), expected, "{tag}");
    }
    assert_eq!(status(&format!("```js\n{wrong}let x = ...\n```\n")), 2);
    assert_eq!(status(&format!("<summary>More</summary>\n```js\n{wrong}```\n")), 2);
    assert_eq!(status("!!! note\n\n    ```js\n    // @claim starves\n    ```\n"), 2);
}
