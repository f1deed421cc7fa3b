//! Replies that are not in English.

use exam_format::Outcome::{Correct, Unanswered, Wrong};

use super::asking;

#[test]
fn a_number_may_have_a_unit_but_no_denial_bound_or_multiplier() {
    let right = [
        "Respuesta: 18 dólares",
        "Respuesta: 18 millas",
        "Antwort: 18,00 €",
        "Ответ: на 18 больше",
        "الإجابة: ١٨",
        "答：她每天赚18美元。",
        "答えは18です。",
        "정답: 18달러",
        "ANSWER: 18 miles",
        "ANSWER: 18 millimetres",
    ];
    let altered = [
        "Antwort: mehr als 18",
        "Antwort: 18 Mio.",
        "Respuesta: más de 18",
        "Respuesta: 18 millones",
        "Réponse : 18 milliards",
        "Resposta: 18 milhões",
        "Resposta: não é 18",
        "Ответ: больше 18",
        "答案：大于18",
        "答え：18ではありません。",
        "정답: 18이 아닙니다",
        "ANSWER: 18 lakh",
        r"Es ist nicht $\boxed{18}$.",
    ];
    asking("", "integer", "18").replies(Correct, &right).replies(Wrong, &altered);
    asking("", "math", "18").replies(Wrong, &altered);
}

#[test]
fn a_sentence_may_pick_an_option() {
    asking("Which?\nA) Iron\nB) Copper", "choice", "B")
        .replies(
            Correct,
            &[
                "Die richtige Antwort ist B.",
                "La respuesta correcta es la B.",
                "A resposta correta é B.",
                "ANSWER: Ｂ",
            ],
        )
        .replies(Wrong, &["答案：B不对"])
        .replies(Unanswered, &["Die Antwort ist nicht B.", "La respuesta no es B."]);
}

#[test]
fn a_sentence_may_give_a_text_with_no_spaces_around_it() {
    asking("中国的首都是哪里？", "text", "北京")
        .replies(Correct, &["中国的首都是北京。", "北京是中国的首都。", "首都は北京です。"])
        .replies(
            Wrong,
            &["首都不是北京。", "北京不是首都。", "上海还是北京", "可能是北京。", "是北京大学。"],
        );
    asking("Was ist die Hauptstadt?", "text", "Paris")
        .replies(Correct, &["Die Hauptstadt ist Paris."])
        .replies(Wrong, &["Die Hauptstadt ist nicht Paris."]);
}
