//! A question that is written as a list of chat messages.

use super::cell::{Cell, member};

pub struct Chat {
    /// Every turn but a last one of the assistant's.
    pub text: String,
    pub last_reply: Option<String>,
}

/// `None` unless the cell is such a list.
pub fn read(cell: &Cell) -> Option<Result<Chat, String>> {
    let spelled_out = cell.spelled_out_texts();
    let messages = spelled_out.as_ref().unwrap_or(cell).items()?.ok()?;
    let turns = messages.iter().map(turn).collect::<Option<Result<Vec<_>, _>>>()?;
    Some(turns.map(|mut turns| {
        let last_reply = turns.pop_if(|(speaker, _)| *speaker == "Assistant").map(|turn| turn.1);
        // A model sees one message, so a dialogue in it must say who speaks.
        let is_dialogue = turns.iter().any(|(speaker, _)| *speaker == "Assistant");
        let said = turns.into_iter().filter(|turn| !turn.1.is_empty()).map(|(speaker, text)| {
            if is_dialogue && speaker != "System" { format!("{speaker}: {text}") } else { text }
        });
        Chat { text: Vec::from_iter(said).join("\n\n"), last_reply }
    }))
}

fn turn(message: &Cell) -> Option<Result<(&'static str, String), String>> {
    let members = message.members()?;
    let role = &*member(&members, &["role", "from"])?.source.to_lowercase();
    let content = member(&members, &["content", "value"])?;
    let speaker = match (role, member(&members, &["name"]).map(|name| &*name.source)) {
        ("user" | "human", _) | (_, Some("example_user")) => "User",
        ("assistant" | "gpt" | "model", _) | (_, Some("example_assistant")) => "Assistant",
        ("system" | "developer", _) => "System",
        _ => {
            return Some(
                Err("a message is not the system's, the user's or the assistant's".into()),
            );
        }
    };
    Some(text(content).map(|text| (speaker, text)))
}

fn text(content: &Cell) -> Result<String, String> {
    let Some(parts) = content.items() else { return content.text("a message").map(str::to_owned) };
    let text = |part: &Cell| Some(member(&part.members()?, &["text"])?.source.to_string());
    let texts: Option<Vec<_>> = parts?.iter().map(text).collect();
    Ok(texts.ok_or("a message holds more than text, and models are sent only text")?.join("\n"))
}
