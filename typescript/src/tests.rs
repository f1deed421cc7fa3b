use crate::{SOURCE_BYTES, StripError, strip};

/// What stands between `«` and `»` must be blanked. `¦` is the last byte of that, and must become
/// `;`: the byte itself follows it.
#[track_caller]
fn erases(marked: &str) {
    let (mut source, mut expected) = (String::new(), String::new());
    let (mut is_type, mut chars) = (false, marked.chars());
    while let Some(c) = chars.next() {
        match c {
            '«' | '»' => is_type = c == '«',
            '¦' => {
                source.extend(chars.next());
                expected.push(';');
            }
            _ => {
                source.push(c);
                let blank = " ".repeat(c.len_utf8());
                expected += &if is_type && c != '\n' { blank } else { c.into() };
            }
        }
    }
    assert_eq!(code(&source), expected, "of\n{source}");
}

#[track_caller]
fn code(source: &str) -> String {
    strip(source, |_| false).unwrap_or_else(|error| panic!("{error}\n{source}")).code
}

#[track_caller]
fn refusal(source: &str) -> (usize, String) {
    match strip(source, |_| false) {
        Err(StripError::Source { line, cause }) => (line, cause),
        other => panic!("{other:?}"),
    }
}

#[test]
fn types_in_expressions_and_functions_become_spaces() {
    [
        "let a«: Map<string, 'é'>» = new Map«<string, 1>»(), b«!: number», [c]«: T» = d«!».e«!»;",
        "const a = [1]« as const», b = ({}« satisfies T as U»), c = f«<T>», d = f?.«<T>»(t«<T>»`x`);",
        "function f«<T extends { a?: 1 }>»(«this: T,» a«?: T», b«: T» = 1« as T», ...c«: T[]»)«: a is T» {}",
        "function* f(«this: T»)«: asserts this» {}",
        "const f = async «<T,>»(a«?», { b }«: T» = {})«: Promise<T>» => a;",
        "const o = { m«<T>»(a«: T»)«: T» {}, get g()«: 1» {}, async *[k]«<T>»() {} };",
        "try {} catch (e«: unknown») {} for (const a«: T» of b« as T[]») (a« as T») = c«!»++;",
        "const t = `${a« as T»}${`${b«!»}`}: c as T`, n = a < b, m = a ? (b) : c;",
    ]
    .into_iter()
    .for_each(erases);
}

#[test]
fn declarations_of_types_leave_a_semicolon() {
    [
        "«interface A<T> extends B {\n  a: T\n¦}» «export type C = 1¦;» «export default interface D {¦}»",
        "«function f(a: 1): 1¦;»\n«export function g(): voi¦d»\nfunction f(a) {} export function g() {}",
        "«export default function f(): 1¦;» export default function f() {}",
        "«declare const a: 1¦;» «declare function f()¦;» «declare class C {¦}» «export declare enum E {¦}»",
        "«declare module 'm' {¦}» «declare global { var a: 1 ¦}» «declare namespace N { let a ¦}»",
        "«namespace A.B { export type T = 1; namespace C {} ¦}» «import type R = require('r')¦;»",
    ]
    .into_iter()
    .for_each(erases);
}

#[test]
fn classes_keep_only_what_runs() {
    erases(
        "export «abstract» class A«<T>» extends B«<T>» «implements C, D<T>» {
            «¦private» a«?: T»; static «readonly» b«: T»; h«!: T»; «¦public override» async m«?<T>»() {}
            «declare c: T¦;» «abstract d: T¦;» «protected abstract e(): T¦;» «[key: string]: T¦;»
            «constructor(a: 1)¦;» «¦private» constructor(a) {} «f?(): void¦;»
            «¦readonly» [readonly]«?» = 1; #g«: T»; readonly = 1; private() {} static { a«!»; }
        }",
    );
}

#[test]
fn statements_without_semicolons_stay_apart() {
    [
        "a\n«type T = ¦1»\n(b)",
        "const a = b« as ¦T»\n(c)\nlet d«: ¦T»\n[e] = f« satisfies ¦T»\n`g`",
        "if (a) b« as ¦T»\nelse c«¦!»\n++d",
        "class A { a = 1\n«¦private» [b]() {}\nget«: ¦T»\nc() {}\nd = 1\n«¦public» *e() {}\nstatic«¦?»\nf }",
    ]
    .into_iter()
    .for_each(erases);
}

#[test]
fn no_line_end_is_left_before_an_arrow_or_after_a_return() {
    assert_eq!(code("f = (a): {\n  b: 1\n} => a"), "f = (a    \n      \n) => a");
    assert_eq!(code("() => { return <\nT>(a) => a }"), "() => { return (\n   a) => a }");
    assert_eq!(code("async <\nT>(): A<\nT> => a"), "async (\n        \n ) => a");
}

#[test]
fn imports_and_exports_of_types_go() {
    [
        "«import type A from 'a'¦;» «import type * as B from 'b'¦;» «export type { A } from 'a'¦;»",
        "«export type * from 'a'¦;» «export { type A } from 'a'¦;» export { «type B,» c } from 'a';",
        "«import { type A, type B } from 'a'¦;» import c, { «type D,» e, «type F» } from 'b'; c(e);",
        "«import { A } from 'a'¦;» import «B,» { «C,» d } from 'b'; import 'c'; let e«: A<B, C>» = d;",
        "import a, * as B from 'a'; import { c } from 'c'; export { a, c }; import {} from 'd';",
        "«type A = 1¦;» «type b = 1¦;» const b = 1; export { «A,» b }; «export default A¦;»",
    ]
    .into_iter()
    .for_each(erases);
}

#[test]
fn an_import_of_js_can_mean_ts() {
    let source = "import './a.js'; export * from '../b.mjs'; import('./c.ts'); import './js.js';
        import 'd.js'; import type {} from './e.js'; import './f.json'";
    let mut asked = Vec::new();
    let stripped = strip(source, |it| {
        asked.push(it.to_owned());
        it != "./js.ts"
    });
    asked.sort();
    assert_eq!(asked, ["../b.mts", "./a.ts", "./c.ts", "./js.ts"]);
    let start = "import './a.ts'; export * from '../b.mts'; import('./c.ts'); import './js.js';";
    assert!(stripped.unwrap().code.starts_with(start));
}

#[test]
fn a_module_of_types_alone_is_empty() {
    let is_empty = |source| strip(source, |_| false).unwrap().is_empty;
    assert!(is_empty("// é\r\nexport type A = 1;\r\n\tinterface B {}") && !is_empty("let a: 1"));
}

#[test]
fn patterns_divisions_and_comments_are_told_apart() {
    [
        "#!/bin/x '\nif (a) /'[/]\\/(/s.test(b«!» / 2, c[0] / 3, d++ / 4, e.in / 5, (f) / 6); g /= 7;",
        "function f() { return /`/ } /\"/.test(a); b = () => /'/; for await (c of d) /'/;",
        "a« /* ' */ as ¦T» // `\nb = 1.5 / 2 + `${c}` / 3 + 'it\\'s \\\n' / 4; while (n --> 0);",
        "a = of / 2; // half\nb = is / 2 + as / 3 + async / 4 + satisfies / 5 + 1. / c; // inverse",
        "for (const a of /'/.exec(b)) for (const { c } of /'/.exec(b)) d = e > /'/.exec(b).index;",
        "r = a« as Pick<number>» / 2 + a / 2;",
        "const π«: é» = 1,\u{a0}é = a\n!/'/.test(b)",
    ]
    .into_iter()
    .for_each(erases);
}

#[test]
fn what_erasing_cannot_run_is_refused_at_its_line() {
    for (source, words) in [
        ("enum E { A }", "an enum"),
        ("export const enum E { A }", "an enum"),
        ("namespace N { export const a = 1 }", "a namespace"),
        ("class A { constructor(private a: 1) {} }", "a parameter property"),
        ("import a = require('a')", "`import … =`"),
        ("export = a", "`export =`"),
        ("@a class B {}", "a decorator"),
        ("class A { accessor a }", "`accessor`"),
        ("a = <T>b", "angle brackets"),
        ("a = 1 + 2 as number * 3", "Expected a semicolon"),
        ("let a: = 1", "Unexpected"),
        ("a = 'b\n'", "never closed"),
    ] {
        let (line, cause) = refusal(&format!("/*\n*/ let z = `\n`;\n{source}\n"));
        assert!(line == 4 && cause.contains(words), "{source}: {line}: {cause}");
    }
    assert_eq!(refusal("f(\n1,\n2\n3)").0, 4);
}

#[test]
fn the_longest_chains_that_are_let_through_fit_the_stack() {
    // Each with the tokens in a link.
    let chains = [
        ("", "!", 1, "a"),
        ("", "a=", 2, "a"),
        ("", "a=>", 2, "a"),
        ("", "1+", 1, "1"),
        ("", "1?1:", 2, "1"),
        ("", "new ", 1, "a"),
        ("", "do ", 1, ""),
        ("", "if(1);else ", 4, ";"),
        ("a", "``", 1, ""),
        ("type A=", "keyof ", 1, "A"),
        ("type A=", "()=>", 2, "A"),
    ];
    for (start, link, tokens, end) in chains {
        let is_refused = |depth: usize| {
            let stripped =
                strip(&format!("{start}{}{end}", link.repeat(depth / tokens)), |_| false);
            stripped.is_err_and(|error| error.to_string().contains("too deeply"))
        };
        assert!(!is_refused(39_900) && is_refused(40_100), "{link}");
    }
    for (open, close) in [("(", ")"), ("[", "]"), ("`${", "}`"), ("f(()=>{", "})")] {
        let nested = |depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
        code(&nested(100));
        assert!(refusal(&nested(201)).1.contains("too deeply"), "{open}");
    }
    // No pattern or comment can hide a bracket.
    assert!(refusal(&"(/[)]/,/*)*/".repeat(201)).1.contains("too deeply"));
}

#[test]
fn code_that_the_parser_would_read_again_and_again_is_refused() {
    for (link, count) in [
        ("a<", 5_000),
        ("a<b,", 5_000),
        ("a?(b):c=>", 5_000),
        ("a<{[", 60),
        ("a as({[", 60),
        ("a as(readonly[{[", 40),
        ("infer A extends ", 60),
    ] {
        assert!(refusal(&link.repeat(count)).1.contains("too many readings"), "{link}");
    }
    assert!(refusal(&" ".repeat(SOURCE_BYTES + 1)).1.contains("512 KiB"));
    code(&format!("const table = [{}];", "['a', -1],".repeat(10_000)));
}
