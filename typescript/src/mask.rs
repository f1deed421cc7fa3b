//! The text that the parser is given: the source, byte for byte, with comments and the contents of
//! literals masked.
//!
//! Only a parser can always tell a pattern's `/` from a division's, so a count of brackets could be
//! fooled. The masked text has no `/`, and the parser sees just the tokens that were counted. A wrong
//! guess here gives a syntax error.

use crate::Fault;
use crate::effort::{Effort, Token};

/// Words after which an operand or a type begins.
#[rustfmt::skip]
const OPERATORS: [&str; 20] = [
    "as", "async", "await", "case", "default", "delete", "do", "else", "extends", "in",
    "instanceof", "is", "new", "of", "return", "satisfies", "throw", "typeof", "void", "yield",
];

/// Also gives the stack that parsing it needs.
pub fn mask(source: &str) -> Result<(String, usize), Fault> {
    let mut masker = Masker {
        source,
        masked: source.into(),
        at: 0,
        brackets: Vec::new(),
        last: "",
        follows_operand: false,
        expects_division: false,
        unclosed_before: 0,
    };
    let mut effort = Effort::new(source.len());
    loop {
        let from = masker.at;
        let is_on_new_line = masker.skip_space()?;
        let start = masker.at;
        let Some(&first) = source.as_bytes().get(start) else { break };
        let tokens = masker.token(first, is_on_new_line).map_err(|it| Fault(start, it.into()))?;
        for token in tokens.into_iter().flatten() {
            effort.add(token, masker.at - from).map_err(|it| Fault(start, it.into()))?;
        }
    }
    let stack_bytes = effort.stack_bytes().map_err(|it| Fault(source.len(), it.into()))?;
    Ok((String::from_utf8(masker.masked).expect("only ASCII is left"), stack_bytes))
}

struct Masker<'s> {
    source: &'s str,
    masked: Vec<u8>,
    at: usize,
    brackets: Vec<Bracket>,
    /// The last token, unless that was the name of a member.
    last: &'s str,
    follows_operand: bool,
    /// No pattern can come next, though the last token may not have ended an operand.
    expects_division: bool,
    /// The end of the last line on which a pattern was not closed, so that no line is searched twice.
    unclosed_before: usize,
}

#[derive(PartialEq, Eq)]
enum Bracket {
    /// As in `if (…)`, after which a statement begins.
    Condition,
    Substitution,
    Other,
}

fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}')
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !(c.is_ascii() || is_space(c))
}

impl<'s> Masker<'s> {
    fn rest(&self) -> &'s str {
        &self.source[self.at..]
    }

    /// Says whether a line ended.
    fn skip_space(&mut self) -> Result<bool, Fault> {
        let start = self.at;
        loop {
            let rest = self.rest();
            self.at += if rest.starts_with("//") || (self.at == 0 && rest.starts_with("#!")) {
                rest.find(is_line_end).unwrap_or(rest.len())
            } else if let Some(comment) = rest.strip_prefix("/*") {
                let unclosed = || Fault(self.at, "the comment is never closed".into());
                comment.find("*/").ok_or_else(unclosed)? + 4
            } else if rest.starts_with(is_space) {
                rest.len() - rest.trim_start_matches(is_space).len()
            } else {
                break;
            };
        }
        self.masked[start..self.at].fill(b' ');
        let line_end = self.source[start..self.at].find(is_line_end);
        Ok(line_end.inspect(|at| self.masked[start + at] = b'\n').is_some())
    }

    /// The middle of a template closes one bracket and opens another.
    fn token(
        &mut self,
        first: u8,
        is_on_new_line: bool,
    ) -> Result<[Option<Token>; 2], &'static str> {
        let (start, last) = (self.at, std::mem::take(&mut self.last));
        let divides = std::mem::take(&mut self.expects_division);
        let token = match first {
            b'`' => return Ok([Some(Token::Other), self.template()?]),
            b'}' if self.brackets.pop_if(|it| *it == Bracket::Substitution).is_some() => {
                return Ok([Some(Token::Close), self.template()?]);
            }
            b'"' | b'\'' => {
                self.literal(self.string_end(first).ok_or("the string is never closed")?)
            }
            b'/' if !divides && let Some(end) = self.pattern_end() => self.literal(end),
            b'\\' => return Err("write the name without an escape"),
            b'@' => return Err("a decorator is more than a type: call the function"),
            _ if self.rest().starts_with(is_in_word) => self.word(last),
            _ => {
                let token = self.punctuation(last, is_on_new_line);
                self.last = &self.source[start..self.at];
                token
            }
        };
        Ok([Some(token), None])
    }

    fn word(&mut self, last: &'s str) -> Token {
        let rest = self.rest();
        let word = &rest[..rest.len() - rest.trim_start_matches(is_in_word).len()];
        // Capitals, so that no keyword comes of it.
        for byte in self.masked[self.at..][..word.len()].iter_mut().filter(|it| !it.is_ascii()) {
            *byte = b'A' + *byte % 26;
        }
        self.at += word.len();
        let follows_bracket = matches!((last, self.follows_operand), ("}", _) | (")" | "]", true));
        self.last = match (last, word) {
            ("." | "#", _) => "",
            ("for", "await") => last,
            _ => word,
        };
        // These are names too. As keywords they come before no pattern, but for the `of` of a loop.
        self.expects_division = match word {
            "as" | "async" | "is" | "satisfies" => true,
            "of" => !self.follows_operand && last != "}",
            _ => false,
        };
        self.follows_operand = !OPERATORS.contains(&self.last);
        match word {
            "else" | "while" => Token::Continuation,
            "const" | "export" if follows_bracket => Token::Declaration,
            "infer" => Token::Infer,
            "extends" => Token::Extends,
            "readonly" => Token::Readonly,
            _ if word.starts_with(|c: char| c.is_ascii_digit()) => Token::Literal,
            _ => Token::Other,
        }
    }

    fn punctuation(&mut self, last: &str, is_on_new_line: bool) -> Token {
        let (start, rest, followed_operand) = (self.at, self.rest(), self.follows_operand);
        let long =
            ["...", "=>", "&&", "||", "++", "--"].into_iter().find(|it| rest.starts_with(it));
        let text = long.unwrap_or(&rest[..1]);
        self.at += text.len();
        self.follows_operand = false;
        match text {
            "(" | "[" | "{" => {
                let is_condition = text == "(" && matches!(last, "if" | "for" | "while" | "with");
                self.brackets.push(if is_condition { Bracket::Condition } else { Bracket::Other });
            }
            ")" | "]" | "}" => {
                self.follows_operand = self.brackets.pop() == Some(Bracket::Other) && text != "}";
            }
            "!" | "++" | "--" => self.follows_operand = followed_operand && !is_on_new_line,
            "." => self.expects_division = last.starts_with(|c: char| c.is_ascii_digit()),
            // It may end a type. A pattern that begins with a space is hardly ever compared.
            ">" => self.expects_division = self.rest().trim_start().starts_with("/ "),
            "/" => self.masked[start] = b'%',
            _ => {}
        }
        // `<!--` and `-->` begin comments in old scripts.
        if text == "--" && (last == "!" || self.rest().starts_with('>')) {
            self.masked[start..self.at].fill(b'+');
        }
        match text {
            "(" if followed_operand => Token::Call,
            "(" => Token::Group,
            "[" | "{" => Token::Open,
            ")" => Token::CloseParen,
            "]" | "}" => Token::Close,
            "<" => Token::Less,
            ">" => Token::Greater,
            "&&" | "||" => Token::Logical,
            "?" => Token::Question,
            ":" => Token::Colon,
            "," => Token::Comma,
            ";" => Token::Semicolon,
            _ => Token::Other,
        }
    }

    /// A pattern becomes a string too. Letters stay, since an export may be named by a string.
    fn literal(&mut self, end: usize) -> Token {
        let literal = &mut self.masked[self.at..end];
        literal.iter_mut().filter(|it| !it.is_ascii_alphanumeric()).for_each(|it| *it = b'_');
        (literal[0], literal[literal.len() - 1]) = (b'"', b'"');
        (self.at, self.follows_operand) = (end, true);
        Token::Literal
    }

    fn string_end(&self, quote: u8) -> Option<usize> {
        let mut bytes = self.rest().bytes().enumerate().skip(1).peekable();
        loop {
            match bytes.next()? {
                (_, b'\\') if bytes.next()?.1 == b'\r' => _ = bytes.next_if(|it| it.1 == b'\n'),
                (_, b'\n' | b'\r') => return None,
                (at, byte) if byte == quote => return Some(self.at + at + 1),
                _ => {}
            }
        }
    }

    /// After the flags. `None` if the `/` divides.
    fn pattern_end(&mut self) -> Option<usize> {
        if self.follows_operand || self.at < self.unclosed_before {
            return None;
        }
        let (rest, mut is_escaped, mut is_in_class) = (self.rest(), false, false);
        for (at, c) in rest.char_indices().skip(1).take_while(|it| !is_line_end(it.1)) {
            match c {
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                '[' | ']' => is_in_class = c == '[',
                '/' if !is_in_class => {
                    let after = rest[at + 1..].trim_start_matches(is_in_word);
                    return Some(self.source.len() - after.len());
                }
                _ => {}
            }
        }
        self.unclosed_before = self.at + rest.find(is_line_end).unwrap_or(rest.len());
        None
    }

    /// Masks a template's text up to its end, or up to a substitution, which it opens.
    fn template(&mut self) -> Result<Option<Token>, &'static str> {
        let start = self.at + 1;
        let mut end = start;
        let is_last = loop {
            match self.source.as_bytes().get(end..).unwrap_or_default() {
                [] => return Err("the template is never closed"),
                [b'`', ..] => break true,
                [b'$', b'{', ..] => break false,
                [b'\\', ..] => end += 2,
                _ => end += 1,
            }
        };
        self.masked[start..end].fill(b'_');
        (self.at, self.follows_operand) = (end + if is_last { 1 } else { 2 }, is_last);
        self.brackets.extend((!is_last).then_some(Bracket::Substitution));
        Ok((!is_last).then_some(Token::Open))
    }
}
