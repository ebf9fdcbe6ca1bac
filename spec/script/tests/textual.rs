//! Strings, regular expressions, numbers, dates, JSON and bytes.

mod support;

use support::table::check;

#[test]
fn strings_are_cut_and_searched_by_code_unit() {
    check(
        r#"
        ["abc".at(-1), "abc".at(3), "abc".charAt(3), "abc".charCodeAt(3)]  ⇒  [ 'c', undefined, '', NaN ]
        ["😀".codePointAt(0), "😀".codePointAt(1), [..."a😀"].length]       ⇒  [ 128512, 56832, 2 ]
        ["abcd".slice(-3, -1), "abcd".substring(3, 1), "abcd".substr(-2)]  ⇒  [ 'bc', 'bc', 'cd' ]
        ["abab".indexOf("b", 2), "abab".lastIndexOf("a", NaN)]             ⇒  [ 3, 2 ]
        ["ab".indexOf("", 9), "ab".endsWith("a", 1), "a".includes("ab")]   ⇒  [ 2, true, false ]
        ["a,,b".split(","), "ab".split(""), "".split(""), "".split(",")]   ⇒  [ [ 'a', '', 'b' ], [ 'a', 'b' ], [], [ '' ] ]
        ["ab".replaceAll("", "-"), "abc".replace("b", "$'$&$`$$$1")]       ⇒  [ '-a-b-', 'acba$$1c' ]
        ["5".padStart(4, "ab"), "\ufeff a\n".trim(), "".repeat(2 ** 40)]   ⇒  [ 'aba5', 'a', '' ]
        ["ΑΣ".toLowerCase(), "ß\ud800".toUpperCase()]                      ⇒  [ 'ας', 'SS\ud800' ]
        String.raw`a\n${1}`                                                ⇒  'a\\n1'
        ["b", "A", "a", "_", "1"].sort((a, b) => a.localeCompare(b))       ⇒  [ '_', '1', 'a', 'A', 'b' ]
        "a".repeat(-1)                                                     ⇒  RangeError: Invalid count value: -1
        "ab".repeat(2 ** 29)                                               ⇒  RangeError: Invalid string length
        [encodeURI("a b/é"), encodeURIComponent("/"), decodeURI("%2F%41")] ⇒  [ 'a%20b/%C3%A9', '%2F', '%2FA' ]
        decodeURIComponent("%C0%80")                                       ⇒  URIError: URI malformed
        "#,
    );
}

#[test]
fn regular_expressions_keep_their_place_and_their_groups() {
    check(
        r#"
        ((r) => [r.test("aa"), r.lastIndex, r.test("ab"), r.lastIndex])(/a/g) ⇒  [ true, 1, false, 0 ]
        [/b/y.test("ab"), /b|/y.exec("ab")[0], /(a)\1/y.test("baa")]          ⇒  [ false, '', false ]
        /(?<x>b)(c)?/d.exec("ab").indices.groups.x                            ⇒  [ 1, 2 ]
        "2020-01".replace(/(?<y>\d+)-(\d+)/, "$2/$<y>/$3/$02")                ⇒  '01/2020/$3/01'
        ["😀".match(/./g).length, "😀".match(/(?:)/gu).length]                 ⇒  [ 2, 2 ]
        "a1b2".split(/(\d)/, 4)                                               ⇒  [ 'a', '1', 'b', '2' ]
        [..."a1b2".matchAll(/\d/g)].map((found) => found.index)               ⇒  [ 1, 3 ]
        [new RegExp("/[/]\n", "yg"), new RegExp()]                            ⇒  [ /\/[/]\n/gy, /(?:)/ ]
        [/(?<𝒜>.)\k<𝒜>/.exec("aa").groups.𝒜, /^\u{2}$/.test("uu")]            ⇒  [ 'a', true ]
        /(z)((a+)?(b+)?(c))*/.exec("zaacbbbcac").slice(2)                     ⇒  [ 'ac', 'a', undefined, 'c' ]
        [/(a*)*/.exec("b")[1], /(a*)+/.exec("b")[1], /a{2,4}?/.exec("aaaa")[0]] ⇒  [ undefined, '', 'aa' ]
        /(?<=(\d+)(\d+))$/.exec("1053").slice(1)                              ⇒  [ '1', '053' ]
        [/(?=(a+))a*b\1/.exec("baaabac")[0], /(?<=\1(a))b/.test("aab")]       ⇒  [ 'aba', true ]
        [/(k)\1/iu.test("k\u212a"), /(k)\1/i.test("k\u212a"), /\bſ/iu.test("ſ")] ⇒  [ true, false, true ]
        [/^[\q{ab|a}]b$/v.test("ab"), /(?i:a)b/.test("AB"), /^.*\ude00/u.test("😀")] ⇒  [ true, false, false ]
        RegExp.escape("a.b c")                                                ⇒  '\\x61\\.b\\x20c'
        new RegExp("(")              ⇒  SyntaxError: Invalid regular expression: /(/: Unterminated group
        new RegExp("", "gg")         ⇒  SyntaxError: Invalid flags supplied to RegExp constructor 'gg'
        "#,
    );
}

#[test]
fn a_reference_to_a_shared_name_means_the_group_that_took_part() {
    check(
        r#"
        ["11", "22", "1", "2", "12"].filter((s) => /^(?:(?<n>1)|(?<n>2))\k<n>$/.test(s)) ⇒  [ '11', '22' ]
        /([(])(?<!x)\((?:(?<n>p)|(?<\u006e>q))\k<n>+0/y.exec("((qqq0")[0]     ⇒  '((qqq0'
        /[[a]\(](?:(?<n>p)|(?<n>q))\k<n>/v.exec("aq aqq").index               ⇒  3
        [/(?<n>p)|(?<n>q)|r\k<n>/.test("r"), /\k<n>/.test("k<n>")]            ⇒  [ true, true ]
        "#,
    );
}

#[test]
fn a_date_may_be_written_with_slashes_and_a_twelve_hour_clock() {
    check(
        r#"
        new Date("3/4/2021")                 ⇒  2021-03-04T00:00:00.000Z
        new Date("2021/03/04 5:06 +0100")    ⇒  2021-03-04T04:06:00.000Z
        new Date("3/4/2021, 5:06:07 PM")     ⇒  2021-03-04T17:06:07.000Z
        new Date("March 4, 2021 12:30 AM")   ⇒  2021-03-04T00:30:00.000Z
        ["13/4/2021", "3/4/2021 13:00 PM"].map(Date.parse) ⇒  [ NaN, NaN ]
        "#,
    );
}

#[test]
fn numbers_round_on_their_exact_value() {
    check(
        r#"
        [0.5, 2.5, -1.5, -0.1].map((x) => x.toFixed())                  ⇒  [ '1', '3', '-2', '-0' ]
        [(1.005).toFixed(2), (1e21).toFixed(2), (25).toExponential(0)]  ⇒  [ '1.00', '1e+21', '3e+1' ]
        [(99.99).toPrecision(3), (1e-7).toPrecision(2), (0).toPrecision(2)] ⇒  [ '100', '1.0e-7', '0.0' ]
        [(255.5).toString(16), (0.1).toString(36)]                      ⇒  [ 'ff.8', '0.3lllllllllm' ]
        [parseInt(" -0x1Fz"), parseInt("12", 2), parseInt("", 10)]      ⇒  [ -31, 1, NaN ]
        [parseFloat("1e+"), parseFloat("-.5e1x"), parseFloat("inf")]    ⇒  [ 1, -5, NaN ]
        [Math.round(-0.5), Math.round(0.49999999999999994)]             ⇒  [ -0, 0 ]
        [Math.max(-0, 0), Math.min(0, -0), Math.max(1, NaN)]            ⇒  [ 0, -0, NaN ]
        [Math.hypot(NaN, Infinity), Math.hypot(3, 4), Math.exp(1)]      ⇒  [ Infinity, 5, 2.718281828459045 ]
        [1.337, 65520, 2 ** -25].map(Math.f16round)                     ⇒  [ 1.3369140625, Infinity, 0 ]
        [BigInt.asIntN(8, 255n), BigInt.asUintN(8, -1n), BigInt("0x10")] ⇒  [ -1n, 255n, 16n ]
        BigInt("1.5")                                                   ⇒  SyntaxError: Cannot convert 1.5 to a BigInt
        "#,
    );
}

#[test]
fn dates_are_in_utc() {
    check(
        r#"
        new Date(99, 13, 31)                                ⇒  2000-03-02T00:00:00.000Z
        new Date(-8.64e15)                                  ⇒  -271821-04-20T00:00:00.000Z
        new Date(8.64e15 + 1)                               ⇒  Invalid Date
        String(new Date(-1))                                ⇒  'Wed Dec 31 1969 23:59:59 GMT+0000 (Coordinated Universal Time)'
        new Date("2020-02-29T24:00+01:00").toUTCString()    ⇒  'Sat, 29 Feb 2020 23:00:00 GMT'
        [String, (d) => d.toUTCString()].map((f) => Date.parse(f(new Date(1e12)))) ⇒  [ 1000000000000, 1000000000000 ]
        [Date.parse("2020-13-01"), Date.parse("soon")]      ⇒  [ NaN, NaN ]
        [new Date(NaN).setHours(1), new Date(NaN).setFullYear(1970)] ⇒  [ NaN, 0 ]
        "#,
    );
}

#[test]
fn json_round_trips_and_explains_its_errors() {
    check(
        r#"
        JSON.parse(' {"a": [1e1, "\\u0041", null], "__proto__": 1}')     ⇒  { a: [ 10, 'A', null ], ['__proto__']: 1 }
        JSON.parse("[1,[2]]", (key, value) => (value === 1 ? undefined : value)) ⇒  [ <1 empty item>, [ 2 ] ]
        JSON.parse("[".repeat(1e5) + "]".repeat(1e5)).length             ⇒  1
        JSON.stringify([undefined, NaN, { f() {} }, Object(1), "\ud800"]) ⇒  '[null,null,{},1,"\\ud800"]'
        JSON.stringify({ b: [1], a: {}, c: 1 }, ["a", "b"], 1)           ⇒  '{\n "a": {},\n "b": [\n  1\n ]\n}'
        JSON.parse("")          ⇒  SyntaxError: Unexpected end of JSON input
        JSON.parse("<p>")       ⇒  SyntaxError: Unexpected token '<', "<p>" is not valid JSON
        JSON.parse("{a}")       ⇒  SyntaxError: Expected property name or '}' in JSON at position 1 (line 1 column 2)
        JSON.stringify(1n)      ⇒  TypeError: Do not know how to serialize a BigInt
        "#,
    );
}

#[test]
fn views_share_the_bytes_of_their_buffer() {
    check(
        r#"
        new Uint8Array([257, -1, "2", NaN])                               ⇒  Uint8Array(4) [ 1, 255, 2, 0 ]
        ((a) => (a.subarray(1).fill(7), a.slice(1).fill(9), a))(new Uint8Array(2)) ⇒  Uint8Array(2) [ 0, 7 ]
        ((a) => ((a[1] = a[-1] = a[0] = 5), Object.entries(a)))(new Uint8Array(1)) ⇒  [ [ '0', 5 ] ]
        ((a) => (a.set(a.subarray(0, 2), 1), a.join()))(Uint8Array.of(1, 2, 3))    ⇒  '1,1,2'
        [...Uint8Array.from("912").map((x) => 2 * x).sort()]              ⇒  [ 2, 4, 18 ]
        Uint8Array.of(1, 2, 3).toSorted((a, b) => b - a).with(-1, 9).join() ⇒  '3,2,9'
        Uint8Array.of(1, 171).buffer.slice(1)                             ⇒  ArrayBuffer { [Uint8Contents]: <ab>, byteLength: 1 }
        ((a) => [a.buffer.transfer().byteLength, a.length, a[0]])(new Uint8Array(2)) ⇒  [ 2, 0, undefined ]
        new Uint8Array(new ArrayBuffer(2), 1, 2)                          ⇒  RangeError: Invalid typed array length: 2
        new Uint8Array(1).set([1, 2])                                     ⇒  RangeError: offset is out of bounds
        "#,
    );
}

#[test]
fn what_the_model_lacks_is_refused_by_name() {
    check(
        r#"
        "a".bold()                  ⇒  Unsupported `String.prototype.bold`
        "\u1e9b\u0323\ud800".normalize("NFKD") === "s\u0323\u0307\ud800"  ⇒  true
        "e\u0301".normalize().length  ⇒  1
        "é".localeCompare("e")      ⇒  Unsupported `localeCompare` on text that is not ASCII
        (1).toLocaleString("de")    ⇒  Unsupported a number in a locale other than en-US
        new Date("1/2/20")          ⇒  Unsupported a date in a non-standard format ("1/2/20")
        RegExp.$1                   ⇒  Unsupported `RegExp.$1`
        "#,
    );
}

#[test]
fn each_typed_array_converts_to_its_own_type() {
    check(
        r#"
        Int8Array.of(200, -1.9)                                     ⇒  Int8Array(2) [ -56, -1 ]
        Uint8ClampedArray.of(2.5, 3.5, 300, -1).join()              ⇒  '2,4,255,0'
        Float32Array.of(0.1)[0]                                     ⇒  0.10000000149011612
        Float64Array.of(NaN, 10, 0, -0, -2).sort()                  ⇒  Float64Array(5) [ -2, -0, 0, 10, NaN ]
        new Uint8Array(Uint16Array.of(258, 1).buffer).join()        ⇒  '2,1,1,0'
        Float16Array.of(1.337, 65520, -(2 ** -24), 1 + 2 ** -11 + 2 ** -40).join()  ⇒  '1.3369140625,Infinity,-5.960464477539063e-8,1.0009765625'
        BigInt64Array.of(3n, 2n ** 63n, -1n).sort()                 ⇒  BigInt64Array(3) [ -9223372036854775808n, -1n, 3n ]
        new BigUint64Array(BigInt64Array.of(-1n, 0n)).with(1, "7").join()  ⇒  '18446744073709551615,7'
        new DataView(new BigInt64Array(1).fill(258n).buffer).getBigUint64(0) >> 48n  ⇒  513n
        new Uint16Array(Float64Array.of(-1, 2.7)).join()            ⇒  '65535,2'
        ((a) => [a.byteOffset, a.byteLength, a[0]])(Int32Array.of(1, 2, 3).subarray(1)) ⇒  [ 4, 8, 2 ]
        ((a) => (a.set(Int8Array.of(-1), 1), a.fill(7, 2).join()))(new Int16Array(3))   ⇒  '0,-1,7'
        new Int32Array(new ArrayBuffer(6))    ⇒  RangeError: byte length of Int32Array should be a multiple of 4
        "#,
    );
}

#[test]
fn numbers_are_written_as_in_english() {
    check(
        r#"
        (-1234.5675).toLocaleString("en-US")                        ⇒  '-1,234.568'
        (1.005).toLocaleString("en", { maximumFractionDigits: 2 })  ⇒  '1.01'
        (0.125).toLocaleString("en", { style: "percent" })          ⇒  '13%'
        (10n ** 21n).toLocaleString("en")                           ⇒  '1,000,000,000,000,000,000,000'
        [999.999].map(new Intl.NumberFormat("en", { style: "currency", currency: "USD" }).format)  ⇒  [ '$1,000.00' ]
        (1).toLocaleString("en", { notation: "compact" })           ⇒  Unsupported a number format with `notation`
        Intl.Collator                                               ⇒  Unsupported `Intl.Collator`
        "#,
    );
}

#[test]
fn dates_are_written_as_in_english() {
    check(
        r#"
        Intl.DateTimeFormat("en-US").format(0)                                         ⇒  '1/1/1970'
        new Date(5e10).toLocaleString("en", { dateStyle: "long", timeStyle: "short" })  ⇒  'August 2, 1971 at 4:53 PM'
        new Date(5e10).toLocaleDateString("en", { weekday: "short", month: "short", day: "2-digit" })  ⇒  'Mon, Aug 02'
        new Date(0).toLocaleTimeString("en", { hour12: false, timeZoneName: "short" })  ⇒  '00:00:00 UTC'
        Intl.DateTimeFormat("en", { hour: "numeric" }).formatToParts(0).map(it => it.type)  ⇒  [ 'hour', 'literal', 'dayPeriod' ]
        Intl.DateTimeFormat().resolvedOptions().timeZone                               ⇒  'UTC'
        Intl.DateTimeFormat("en", { timeZone: "Asia/Tokyo" })  ⇒  Unsupported a date format with `timeZone: "Asia/Tokyo"`
        Intl.DateTimeFormat("en", { year: "numeric", day: "numeric" })  ⇒  Unsupported a date format with this set of fields
        "#,
    );
}

#[test]
fn text_is_escaped_in_the_old_way() {
    check(
        r#"
        escape("a é€@")                ⇒  'a%20%E9%u20AC@'
        unescape("%41%u20ac%u20%zz%")  ⇒  'A€%u20%zz%'
        "#,
    );
}
