//! What the name of a column says about it. Names are compared in their [`plain`] spelling.

use super::reading::Role;

/// A row may use any of these, and they outrank the other names of their role.
pub const PROMPT: [&str; 3] = ["prompt", "question", "input"];
pub const ANSWER: [&str; 2] = ["answer", "target"];

/// In each of these lists, the first name that a file has is the one that is read.
const OTHER_PROMPTS: &str = "problem questionstem questiontext stem query inputs messages \
    conversations conversation ctx goal sentence statement text 问题 题目 問題 質問 질문 вопрос frage \
    pregunta pergunta domanda vraag";
const OTHER_ANSWERS: &str = "answerkey finalanswer correctanswer rightanswer ideal answers targets \
    correctoption correctchoice correctletter answerletter answernumber answerindex answeridx correctindex \
    correctanswernum cop goldanswer goldlabel gold groundtruth expectedanswer expectedoutput \
    expected referenceanswer reference correct 答案 标准答案 正确答案 正解 정답 ответ antwort réponse \
    respuesta resposta risposta antwoord mc1targets targetscores";
/// These may also hold the working, a class's number or some model's reply.
const LOOSE_ANSWERS: &str = "label output solution response completion";
const CHOICES: &str = "choices options endings answerchoices answeroptions candidates alternatives \
    multiplechoicetargets 选项";
const WRONG: &str =
    "incorrectanswers wronganswers distractors incorrectanswer wronganswer distractor";
const IDS: &str =
    "id questionid uniqueid taskid recordid problemid uid uuid qid idx ind exampleid 序号 编号";
const GROUPS: &str = "group subject subjectname category topic subdomain domain taskname type activitylabel 类别 分类";

/// All of these that a file has are put before the question, in this order.
const CONTEXTS: &str = "system systemprompt instruction instructions taskprefix context contexts \
    passage florespassage article story narrative paragraph background premise sentence1 sentence2 \
    body";

/// Followed by a letter or a number, each of these names one option.
const OPTION_STEMS: &str = "choice choices option options opt op answer ans mcanswer ending sol alternative candidate 选项";

/// A name with one of these in it is about a question, and no part of it.
const REMARKS: &str = "answer solution explanation rationale reason cot formula equation \
    url link note comment feedback revis valid canary meta tag split level difficulty author writer \
    license label category subject domain topic 回答";

/// In lower case, with only letters and digits.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The names that a role's column may have besides [`PROMPT`] and [`ANSWER`], best first.
pub fn of(role: Role) -> impl Iterator<Item = &'static str> {
    let (names, loose) = match role {
        Role::Prompt => (OTHER_PROMPTS, ""),
        Role::Answer => (OTHER_ANSWERS, LOOSE_ANSWERS),
        Role::Context => (CONTEXTS, ""),
        Role::Choices => (CHOICES, ""),
        Role::Wrong => (WRONG, ""),
        Role::Id => (IDS, ""),
        Role::Group => (GROUPS, ""),
        Role::Topic => (GROUPS, ""),
        Role::Language => ("language lang 语言", ""),
        Role::Control => ("control", ""),
        Role::Kind => ("kind", ""),
        Role::Tolerance => ("tolerance", ""),
        Role::Function => ("function", ""),
        Role::Cases => ("cases", ""),
        _ => ("", ""),
    };
    names.split_whitespace().chain(loose.split_whitespace())
}

/// The part of a question or of its answer that a column of this name holds.
pub fn role(name: &str) -> Option<Role> {
    let name = &*plain(name);
    if PROMPT.contains(&name) {
        return Some(Role::Prompt);
    } else if ANSWER.contains(&name) {
        return Some(Role::Answer);
    }
    let roles =
        [Role::Prompt, Role::Answer, Role::Context, Role::Choices, Role::Wrong, Role::Cases];
    roles.into_iter().find(|&role| of(role).any(|known| known == name))
}

pub fn is_loose_answer(plain: &str) -> bool {
    LOOSE_ANSWERS.split_whitespace().any(|name| name == plain)
}

/// Whether it holds the options, each with its score.
pub fn is_scored(plain: &str) -> bool {
    ["mc1targets", "targetscores"].contains(&plain)
}

/// Whether it can be a whole question, as well as come before one.
pub fn is_instruction(plain: &str) -> bool {
    plain.starts_with("instruction")
}

pub fn is_option_stem(stem: &str) -> bool {
    stem.is_empty() || OPTION_STEMS.split_whitespace().any(|known| known == stem)
}

pub fn is_remark(plain: &str) -> bool {
    REMARKS.split_whitespace().any(|word| plain.contains(word))
}

pub fn is_media(plain: &str) -> bool {
    ["image", "img", "picture", "figure", "audio", "video"].iter().any(|word| plain.contains(word))
}

/// Whether it holds the steps that lead to the answer.
pub fn is_working(plain: &str) -> bool {
    ["solution", "rationale", "explanation", "reasoning", "cot", "cotcontent"].contains(&plain)
}
