"""The words and letters with which people set out questions, as regular expressions."""

import re
from string import ascii_uppercase


def _any_of(*phrases: str) -> str:
    """Return a pattern for any of some phrases, which have a bar between them."""
    return f"(?:{'|'.join(phrases)})".replace(" ", r"[\s_]*").replace("'", "['‘’ʻ`]?")


QUESTION = _any_of(
    "question|ques|que|qn|qs|q|mcq|problem|item|câu hỏi|câu|cau|bài|вопрос|питання|запитання",
    "задание|завдання|сұрақ|въпрос|savol|pregunta|questão|pergunta|domanda|frage|aufgabe|vraag",
    "pytanie|zadanie|otázka|întrebarea|intrebarea|soru|soal|pertanyaan|ερώτηση|السؤال|سؤال|سوال",
    "שאלה|प्रश्न|ข้อ|题目|问题|第|問題|問|문제",
)
ANSWER = _any_of(
    "(?:the )?(?:correct |right |best |model )?(?:answers?|ans)(?: key| option)?|key|correct",
    "(?:the )?(?:correct|right) (?:options?|choices?|responses?)",
    "(?:chọn )?đáp án(?: đúng)?(?: là)?|dap an|đa|chọn|(?:правильн\\w+ |верн\\w+ )?ответы?|ключи?",
    "(?:правильн\\w+ )?відповід[ьі]|(?:дұрыс )?жауа[пб]ы?|(?:верен )?отговор",
    "(?:to'g'ri )?javob(?:lar|i)?|respuestas?(?: correctas?)?|rta|rpta|correcta|solución|clave",
    "respost[ae]s?(?: corretas?)?|gabarito|(?:bonnes? )?réponses?(?: correctes?)?",
    "rispost[ae](?: corrett[ae]| esatt[ae])?|(?:richtige )?antwort(?:en)?|lösung(?:en)?|antwoord",
    "(?:poprawna |prawidłowa )?odpowiedź|r[aă]spuns(?:uri|ul)?(?: corecte?)?",
    "(?:doğru )?(?:cevap|yanıt)(?:lar| anahtarı)?|(?:kunci )?jawaban(?: benar)?|kunci|jawapan",
    "(?:σωστή )?απάντηση|(?:الإجابة|الاجابة|الجواب)(?: الصحيحة?)?|پاسخ|תשובה|उत्तर|เฉลย|คำตอบ",
    "(?:正确|正確|参考|參考|标准)?答案[是为為]?|正解|解答|정답",
)
EXPLANATION = _any_of(
    "explanations?|explain|rationale|(?:general )?feedback|solution|sol|exp|justification",
    "(?:expected|suggested|sample|ideal|indicative|outline) answers?|answer guide|rubric",
    "mark(?:ing)? (?:scheme|guide|key|criteria|points|notes)",
    "discussion|reasoning|lời giải(?: chi tiết)?|giải thích|hướng dẫn(?: giải)?|пояснение",
    "объяснение|решение|пояснення|izoh|explicación|justificación|retroalimentación|explicação",
    "justificativa|explication|spiegazione|erklärung|begründung|wyjaśnienie|explica[tț]ie",
    "açıklama|çözüm|pembahasan|penjelasan|الشرح|(?:答案|试题)?解析|详解|解説|해설",
)
OPTIONS = _any_of(
    "options?|(?:answer )?choices?|alternatives?",
    "варианты?(?: ответ\\w+)?|варіанти?(?: відповід\\w+)?",
    "opci[oó]n(?:es)?|alternativas?|pilihan(?: jawaban)?|phương án|lựa chọn|选项",
)
SECTION = _any_of(
    "section|part|chapter|unit|module|lecture|lesson|week|paper|set|level|phần|chương|раздел|часть",
    "тема|розділ|глава|tema|parte|partie|capítulo|capitolul|teil|kapitel|bagian|bab|bölüm|mavzu",
)
CASE = _any_of(
    "(?:clinical )?(?:case|scenario|vignette)(?: study)?|passage|caso(?: cl[ií]nico)?",
    "cas(?: clinique)?|fall|kasus|tình huống|(?:ситуационная )?задача|病例|案例",
)
# Text with these speaks to the candidate about the paper, and is no case.
INSTRUCTION = _any_of(
    "instructions?|directions?|choose|select|circle|tick|answer (?:all|each|the|any)",
    "multiple.choice|marks|time allowed|exam|quiz|mcqs?",
    "chọn|выберите|оберіть|pilihlah|elija|marque|escolha|assinale|choisissez|wählen|scegli",
    "instrucciones|instruções|consignes?|istruzioni|anleitung|petunjuk|инструкция",
)
RIGHT = _any_of(
    "correct(?: answer| option)?|right(?: answer)?|answer|ans|key|(?:respuesta )?correct[ao]",
    "corret[ao]|corrett[ao]|corect|richtig|верн\\w+(?: ответ)?|правильн\\w+(?: ответ| відповідь)?",
    "đáp án(?: đúng)?|to'g'ri(?: javob)?|正确答案",
)
POINTS = _any_of("points?|pts?|puntos?|pontos?|punt[io]|punkte?|điểm|бал\\w{0,3}|poin|分")
WRONG = _any_of("incorrect[ao]?|wrong|неверн\\w+|неправильн\\w+")
TRUE_AND_FALSE = (
    ("True", "False"),
    ("Yes", "No"),
    ("Đúng", "Sai"),
    ("Верно", "Неверно"),
    ("Verdadero", "Falso"),
    ("Verdadeiro", "Falso"),
    ("Vrai", "Faux"),
    ("Richtig", "Falsch"),
    ("Adevarat", "Fals"),
    ("Adevărat", "Fals"),
    ("Benar", "Salah"),
    ("Doğru", "Yanlış"),
    ("正确", "错误"),
    ("对", "错"),
    ("√", "×"),
)
TRUE, FALSE = (_any_of(*words) for words in zip(*TRUE_AND_FALSE, strict=True))
AND = _any_of("and|và|и|і|та|y|et|und|dan|și|ve|和")
UP_TO = _any_of("to|through|and|đến|tới|và|по|до|и|al|a|y|à|bis|und|sampai|至|到|&|-|–|—|~|～")
COUNTS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

# The order of options' letters. Each place has the letters that are typed for it, since a Latin
# and a Cyrillic A look alike.
ALPHABETS: tuple[tuple[str, ...], ...] = (
    ("AАΑ", "BВΒ", "CС", "DД", "EЕ", *ascii_uppercase[5:]),
    ("АA", "Б", "ВB", "Г", "Д", "ЕE", "ЖЄ", "ЗЖ", "И", "К"),
    ("AА", "B", "SV", "DG", "ED"),
    ("ΑA", "ΒB", "Γ", "Δ", "ΕE", "Ζ"),
    ("أا", "ب", "ج", "د", "ه"),
    *map(tuple, ("אבגדה", "กขคงจ", "कखगघङ", "अबसद", "가나다라마", "甲乙丙丁戊", "アイウエオ")),
    *map(tuple, ("①②③④⑤⑥⑦⑧", "FGHJK", "WXYZ")),
)
_LETTERS = {letter for alphabet in ALPHABETS for letter in "".join(alphabet)} - set("①②③④⑤⑥⑦⑧")
LETTER = f"[{''.join(sorted(_LETTERS))}Ａ-Ｈ]"
CIRCLED = "[①-⑧]"
CLOSING = r"[.)\]:．）、：]"  # after a number or a letter
COLON = "[:：]"
DASH = "[-–—]"
OPENING = r"[(\[（【]"
SHUTTING = r"[)\]）】]"
COMMA = "[,;，、；&+]"
FULL_STOP = "[.?!;,:。？！；，：…]"
IDEOGRAPH = "[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"
BULLETS = "•●○◦▪■□☐◯❍·"
CROSSES = "✗✘❌✖"
OVER_THE_OPTIONS = re.compile(rf"\s*(?:{OPTIONS}|answers)\s*{COLON}?\s*", re.I)
