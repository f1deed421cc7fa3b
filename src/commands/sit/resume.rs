//! The command that carries a sitting on.

use exam_coordinator::SittingPaths;

/// Their values are in the request, which cannot change, so even an address in one stays whole.
const TEXT_FLAGS: [&str; 3] = ["--system", "--stop", "--extra"];

/// This very command, with the sitting's name pinned and, if given, another step in place of its own.
pub fn command(paths: &SittingPaths, step: Option<&str>) -> String {
    reworded(typed(), &paths.name, step)
}

/// This very command as a `run` of a new sitting.
pub fn afresh() -> String {
    reworded(typed(), &SittingPaths::new_name(), Some("run"))
}

fn typed() -> Vec<String> {
    std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect()
}

fn reworded(mut typed: Vec<String>, name: &str, mut step: Option<&str>) -> String {
    // As in `exam run NAME`.
    if typed.get(2).is_some_and(|word| word == name) {
        typed.remove(2);
    }
    let mut words = Vec::new();
    let mut typed = typed.into_iter();
    while let Some(word) = typed.next() {
        if word == "--name" {
            typed.next();
        } else if let Some(step) =
            step.take_if(|_| ["run", "paper", "ask", "grade", "export"].contains(&&*word))
        {
            words.push(step.to_owned());
        } else if TEXT_FLAGS.contains(&word.split('=').next().unwrap_or_default()) {
            let value = if word.contains('=') { None } else { typed.next() };
            words.extend([word].into_iter().chain(value));
        } else if !word.starts_with("--name=") {
            words.push(with_placeholders(&word));
        }
    }
    words.extend(["--name".into(), name.into()]);
    shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
}

/// Shows where an address had its password or its query, so that the user can put them back.
fn with_placeholders(word: &str) -> String {
    let mut shown = exam_transport::without_secrets(word);
    if shown != word {
        if !word.ends_with(shown.rsplit("://").next().unwrap_or_default()) {
            shown += "?QUERY";
        }
        if word.contains('@') {
            shown = shown.replacen("://", "://USER:PASSWORD@", 1);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resumed(typed: &str, name: &str, step: Option<&str>) -> Vec<String> {
        shlex::split(&reworded(typed.split(' ').map(Into::into).collect(), name, step)).unwrap()
    }

    #[test]
    fn the_name_is_pinned_and_stays_one_word() {
        assert_eq!(resumed("exam run x", "x", None), ["exam", "run", "--name", "x"]);
        assert_eq!(
            resumed("exam run --name n/{date} --rpm 5", "n/a; b", None),
            ["exam", "run", "--rpm", "5", "--name", "n/a; b"]
        );
        assert_eq!(
            resumed("exam paper --name=x --provider ask", "x", Some("ask")),
            ["exam", "ask", "--provider", "ask", "--name", "x"]
        );
    }

    #[test]
    fn a_setting_s_text_is_kept_whole() {
        let typed = "exam run --system https://h/?q --stop --name --stop=https://h/?q --name x";
        assert_eq!(resumed(typed, "x", None).join(" "), typed);
    }

    #[test]
    fn passwords_and_keys_are_left_out() {
        let words = resumed(
            "exam run --queue=amqp://me:s3cr@t@broker/v --endpoint https://h/v1?key=s3cr",
            "x",
            None,
        );
        assert_eq!(
            words[2..5],
            ["--queue=amqp://USER:PASSWORD@broker/v", "--endpoint", "https://h/v1?QUERY"]
        );
    }
}
