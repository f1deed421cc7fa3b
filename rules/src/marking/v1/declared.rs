//! The names that a block of JavaScript defines at its top level.

/// After these words a slash starts a regular expression.
const BEFORE_EXPRESSION: [&str; 8] =
    ["await", "case", "do", "else", "in", "of", "return", "typeof"];
/// A property assigned on one of these is a definition too.
const HOLDERS: [&str; 5] = ["exports", "global", "globalThis", "this", "window"];

pub fn declared(code: &str) -> Vec<&str> {
    let mut names = Vec::new();
    // A function counts once its body opens: a bare signature defines nothing.
    let mut signature = None;
    let mut recent = [""; 6];
    for token in TopLevel::new(code).chain([";"; 2]) {
        recent.rotate_left(1);
        recent[5] = token;
        let [_, holder, before, name, after, value] = recent;
        if name == "{" {
            names.extend(signature.take());
        }
        if !name.starts_with(is_word) || name.starts_with(|c: char| c.is_ascii_digit()) {
            continue;
        }
        let assigned = after == "=" && !["=", ">", "require", "await"].contains(&value);
        match (holder, before) {
            (_, "function") | ("function", "*") => signature = Some(name),
            (_, "class") if name != "extends" => names.push(name),
            (_, ".") if !HOLDERS.contains(&holder) || name == "default" => {}
            _ if assigned => names.push(name),
            (_, "let" | "var") if after == ";" || after == "," => names.push(name),
            _ => {}
        }
    }
    names
}

/// Where a name that `declared` gave stands in its code.
pub fn position(code: &str, name: &str) -> usize {
    name.as_ptr().addr() - code.as_ptr().addr()
}

/// Whether the declaration that starts the text leaves its body out, as in `f(xs) { ... }`, or
/// breaks off inside it, as the first piece of a walk through the code does.
pub fn is_outline(declaration: &str) -> bool {
    let head = ["=", ">", "(", "async", "function"];
    let mut tokens = TopLevel::new(declaration);
    if tokens.by_ref().skip(1).find(|token| !head.contains(token)) != Some("{") {
        return false;
    }
    let is_empty =
        TopLevel::new(tokens.rest).find(|token| ![".", "…"].contains(token)) == Some("}");
    is_empty
        || tokens.next().is_none() && !tokens.open.is_empty() && declaration.ends_with([';', '{'])
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$' || !(c.is_ascii() || c.is_whitespace())
}

/// The tokens outside all brackets, with each opening bracket. Comments are skipped.
struct TopLevel<'a> {
    rest: &'a str,
    /// For each open bracket, whether it is a template's `${`.
    open: Vec<bool>,
    slash_divides: bool,
}

impl<'a> TopLevel<'a> {
    fn new(code: &'a str) -> Self {
        Self { rest: code, open: Vec::new(), slash_divides: false }
    }

    fn token(&mut self) -> Option<&'a str> {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => break,
            };
            self.rest = self.rest[2..].split_once(end)?.1;
        }
        let first = self.rest.chars().next()?;
        let length = match first {
            '"' | '\'' => literal(self.rest, first),
            '/' if !self.slash_divides => literal(self.rest, first),
            '`' => self.template(),
            '(' | '[' | '{' => {
                self.open.push(false);
                1
            }
            ')' | ']' | '}' if self.open.pop() == Some(true) => self.template(),
            _ if is_word(first) => self.rest.find(|c| !is_word(c)).unwrap_or(self.rest.len()),
            _ => first.len_utf8(),
        };
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        self.slash_divides = match token.chars().next_back()? {
            ')' | ']' | '"' | '\'' | '`' | '+' | '-' => true,
            last => is_word(last) && !BEFORE_EXPRESSION.contains(&token),
        };
        Some(token)
    }

    /// The length of a template's text, up to its end or its next `${`.
    fn template(&mut self) -> usize {
        let length = literal(self.rest, '`');
        if self.rest[..length].ends_with("${") {
            self.open.push(true);
        }
        length
    }
}

impl<'a> Iterator for TopLevel<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        loop {
            let outside = self.open.is_empty();
            let token = self.token()?;
            if outside {
                return Some(token);
            }
        }
    }
}

/// The length of the literal that starts the text. Any but a template ends with its line at most.
fn literal(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    let mut in_class = false;
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => drop(chars.next()),
            '\n' if quote != '`' => return at,
            '$' if quote == '`' && text[at..].starts_with("${") => return at + 2,
            '[' | ']' if quote == '/' => in_class = c == '[',
            _ if c == quote && !in_class => return at + 1,
            _ => {}
        }
    }
    text.len()
}
