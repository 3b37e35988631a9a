"""Questions as teachers type them in Word."""

import io
import random
import zipfile

import docx
import pytest
from docx.enum.text import WD_COLOR_INDEX
from docx.oxml import parse_xml
from docx.shared import RGBColor
from office import CASES, by, write
from PIL import Image

PAIN = ("1. Pain?", "A. Film", "B. ECG", "C. ACE")
WHEEZE = ("*A. Salbutamol", "B. Atenolol")
TESTS = ["Film", "ECG", "ACE"]
CASE = "A man of 60 has had crushing chest pain for an hour."


def typed(*lines):
    """A list is a table, and a pair is a line with some emphasis."""
    document = docx.Document()
    for line in lines:
        if isinstance(line, list):
            table = document.add_table(len(line), len(line[0]))
            for row, texts in zip(table.rows, line, strict=True):
                for cell, text in zip(row.cells, texts, strict=True):
                    cell.text = text
        elif isinstance(line, tuple):
            emphasise(document.add_paragraph().add_run(line[0]).font, line[1])
        else:
            document.add_paragraph(line)
    document.save("typed.docx")
    return document


def emphasise(font, how):
    if how == "colour":
        font.color.rgb = RGBColor(255, 0, 0)
    elif how == "highlight":
        font.highlight_color = WD_COLOR_INDEX.YELLOW
    else:
        setattr(font, how, True)


def read(office, file="typed.docx", options=""):
    """The items, each with the reasons for which it is a draft."""
    understood = by("item", office.json(f"add-items {options}", file)["understood"])
    items = office.json("list-items")["items"]
    return [item | {"doubts": " ".join(understood[item["item"]]["doubts"])} for item in items]


def gist(items):
    return [(i["stem"], i["options"], i["key"]) for i in items if i["status"] == "active"]


@pytest.mark.parametrize(
    "lines",
    [
        *(
            [*PAIN, answer]
            for answer in (
                *("Answer: B", "Answer - B", "The correct answer is B.", "Answer: B. ECG"),
                *("Answer: ECG", "Ans. (b)", "→ Answer: B", "Key: b) ECG", "正确答案：B"),
                *("Đáp án B", "Ответ: 2", "ANSWER: (b) - it is quick", "1. B", "Rta= B"),
                *("Answer: ECG. It is quick.", "Answer key: Q1: B"),
            )
        ),
        [*PAIN, "Answer:", "B"],
        [*PAIN, "Answer: B is correct."],
        ["1. Pain?", "a) [ ] Film", "b) [x] ECG", "c) [ ] ACE"],
        ["Q1) Question: Pain?", *PAIN[1:], "Answer: B"],
        [*PAIN, "Solution: B", "A film is slow."],
        [
            "Q1: START",
            "Pain?",
            "Q1: END",
            "Option_a: Film",
            "Option_b: ECG",
            "Option_c: ACE",
            "correct_option: b",
        ],
        [*PAIN, "B"],
        [*PAIN, "Solution: (b) It is quick."],
        [*PAIN, "Explanation: The correct answer is B. It is quick."],
        [*PAIN, "Answer key", "1-B"],
        ["1) Pain?", "a.Film", "*b.ECG", "c.ACE"],
        ["1、Pain?", "A、Film", "B、ECG ✓", "C、ACE"],
        ["Питання 1. Pain?", "а) Film", "б) ECG", "в) ACE", "Відповідь: б"],
        ["Question 1:", "Pain?", "(a) Film", "(b) ECG (correct)", "(c) ACE"],
        ["1. Pain?", "A. Film\tB. ECG\tC. ACE", "Answer: B"],
        ["1. Pain?", "A. Film\tC. ACE", "B. ECG", "Answer: B"],
        ["1. Pain? A. Film B. ECG C. ACE", "Answer: B"],
        ["1. Pain?", "A. Film", "B. ECG", "C. ACE   Answer: B"],
        ["1. Pain?", "1) Film", "2) ECG", "3) ACE", "Answer: 2"],
        ["1. Pain?", "i. Film", "ii. ECG", "iii. ACE", "Answer: (ii)"],
        ["1. Pain?", "• Film", "• ECG*", "• ACE"],
        ["1. Pain?", "Film", "ECG", "ACE", "Answer: ECG"],
        ["1. Pain?", "a) a) Film", "b) b) ECG", "c) c) ACE", "Answer: B"],
        ["1. Pain?", "{~%0% Film", "~%100% ECG", "~%0% ACE}"],
        ["Pain?", *PAIN[1:], "ANSWER: B"],
        ["1. Pain?", [["A. Film", "B. ECG"], ["C. ACE", ""]], "Answer: B"],
        [[["1", "Pain?"], ["A", "Film"], ["B", "ECG"], ["C", "ACE"], ["Answer", "B"]]],
        [[["No", "Question", "A", "B", "C", "Answer"], ["1", "Pain?", *TESTS, "B"]]],
    ],
)
def test_one_question_in_many_layouts(sqlite, lines):
    typed(*lines)
    assert gist(read(sqlite)) == [("Pain?", TESTS, "B")]


@pytest.mark.parametrize(
    "lines",
    [
        [*PAIN, "Answer: B", "Explanation: quick", "2.Wheeze?", *WHEEZE],
        [*PAIN, "Answer: B", "Explanation: quick", "2 Wheeze?", *WHEEZE],
        [*PAIN, "Answer: B", "Respiratory", "1. Wheeze?", *WHEEZE],
        [*PAIN, "Answer: B", "Explanation:", "1. Quick.", "2. Cheap.", "2. Wheeze?", *WHEEZE],
        [*PAIN, "Answer: B", "Explanation:", "A. Slow.", "B. Quick.", "2. Wheeze?", *WHEEZE],
        [*PAIN, "Answer: B", "Wheeze?", *WHEEZE],
        [*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", [["1", "2"], ["B", "A"]]],
        [*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", "Answers", "1. B - quick", "2. A"],
        [*PAIN, "Answers", "1. B", "Part 2", "1. Wheeze?", *WHEEZE],
    ],
)
def test_two_questions_are_told_apart(sqlite, lines):
    typed(*lines)
    assert gist(read(sqlite)) == [
        ("Pain?", TESTS, "B"),
        ("Wheeze?", ["Salbutamol", "Atenolol"], "A"),
    ]


@pytest.mark.parametrize(
    ("stem", "options"),
    [
        (["Which are so?", "1. It is quick.", "2. It is cheap."], ["1 only", "1 and 2"]),
        (["Match them.", "A. Lung", "B. Heart"], ["A then B", "B then A"]),
        (["A man is ill.", "Pulse: 110", "Which germ?"], ["Infection with B. cereus", "E. coli"]),
        (["Which cells?"], ["CD4+", "CD8+ and CD4-"]),
    ],
)
def test_what_only_looks_like_a_label_stays_text(sqlite, stem, options):
    typed(f"1. {stem[0]}", *stem[1:], f"(a) {options[0]}", f"(b) {options[1]}", "Answer: b")
    assert gist(read(sqlite)) == [("\n".join(stem), options, "B")]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["A. Ulna", "*B. Femur", "Answer: A"], "given as both"),
        (["A. a", "B. ACE", "C. c", "D. d", "E. e", "Answer: ACE"], "or an option's text"),
        (["A. Codeine", "B. Morphine*", "Note: *unlicensed"], "or a footnote"),
        (["A. Ulna", "B. Femur", "Answer: D"], "names none of its options"),
        (["A. Ulna", "B. Femur", "Answer: A. Femur"], "more than one option"),
        (["A. Ulna", "*B. Femur", "D. Tibia"], "lettered A, B and D"),
        (["A. Ulna", "*B. Femur", "Marks: many"], "not a number of marks"),
        (["A. Ulna", ("B. Femur", "bold"), "Answer: A"], "in bold, though its key is A"),
        (["A. Ulna", "*B. Femur", ("C. Tibia", "strike")], "struck out"),
        (["A. Ulna", "*B. Femur", "None of these."], "has no label"),
        (["A. Candida albicans", "B. Proteus", "C. Listeria", "Answer: C. albicans"], "may not be"),
        (["A. Ulna", "B. Neck of femur", "Answer: A. Neck"], "may not be its option A"),
        (["A. Ulna", "B. Femur", "C. Rib", "Answer: A, C (both accepted)"], "more than one"),
        (["A. Ulna", "B. Femur", "Answer: A (B is also acceptable)"], "more than one"),
        (["A. Ulna", "*B. Femur", "Correction: the answer to question 2 is A."], "may correct"),
        (["A. Ulna - wrong, too short", "B. Femur", "Answer: B"], "looks like a key"),
        (["A. Ulna", "B. Femur <--", "Answer: B"], "looks like a key"),
        (["Explanation: It is long.", "A. Ulna", "*B. Femur"], "like an explanation"),
        ([[["A", "Ulna", ""], ["B", "Femur", "X"]]], "looks like options"),
        (["Which? Ans: the femur", "A. Ulna", "*B. Femur"], "looks like a key"),
        (["A. Ulna (False)", "B. Femur (True)", "Answer: B"], "say which are true"),
        (["Answer: B", "Theme: wrists", "A. Ulna", "B. Radius"], "parts its answer from"),
        (["(1½ marks)", "A. Ulna", "*B. Femur"], "not a plain number"),
        (["Manage it. (4 marks)", "(a) Why? (1 mark)", "(b) How? (3 marks)"], "may be the total"),
        (["A. Ulna", "B. Femur", "Answer: A (ulna), B (femur)"], "more than one"),
        (["A. Ulna", "B. Femur", "Answer: A (ulna) and B - femur"], "more than one"),
        (["Select two.", "A. Ulna", "*B. Femur", "C. Rib"], "its key has fewer"),
        (["Topic: Legs", "Diagnosis: Broken femur", "A. Ulna", "*B. Femur"], "may be a note"),
        (["Difficulty: Easy", "A. Ulna", "*B. Femur"], "its author's notes"),
        (["A. Ulna. Incorrect. Short.", "B. Femur", "Answer: B"], "looks like a key"),
        (["A. Ulna", "B. Femur - Yes. It is long.", "Answer: B"], "looks like a key"),
        (["Name it. (2 marks)", "The femur."], "may be its answer"),
        (["Name it.", "Our answer: the femur"], "like an explanation"),
        (["A. Ulna", "B. Femur - this is the right answer", "Answer: B"], "looks like a key"),
        (["A. Ulna", "B. Femur (best answer)", "Answer: B"], "looks like a key"),
        (["A. Ulna", "B. Femur - this is correct", "Answer: B"], "looks like a key"),
        (["A. Ulna", "B. Femur", "Answer: A", "Corrected answer: B"], "may change its key"),
        (["A. Ulna", "B. Femur", "Answer: A", "Also accept: B"], "may change its key"),
        (["A. Ulna", "B. Femur", "Answer: A", "Explanation: The correct answer is B"], "gives B"),
        (["1. 2", "2. 3", "3. 4", "Answer: 3"], "or an option's text"),
        (["A. Ulna", "B. Femur (long, so my answer)", "Answer: B"], "speaks of an answer"),
        (["A. Ulna", "B. Femur", "Answer: A", "Comment: key changed to B"], "may change its key"),
        (["Which? [JS: the femur, I think]", "A. Ulna", "*B. Femur"], "its author's notes"),
        (["A. Ulna (distractor)", "B. Femur", "Answer: B"], "say which are true"),
        (["A. Ulna - no, short", "B. Femur - yes", "Answer: B"], "say which are true"),
        (["Which? [2]", "A. Ulna", "*B. Femur"], "may be its marks"),
        (["a) It is long", "b) It is flat", "Answer: a) False b) True"], "its parts in turn"),
        (["(a) Name it.", "(b) Why?", "Answer: (a) Femur (b) Length"], "its parts in turn"),
        (["(a) Name it.", "(b) Why?", "Answer: (a) Femur", "(b) Length"], "its parts in turn"),
        (["A. Ulna", "B. Femur", "Answer: B - changed to A after review"], "more than one"),
        (["Lecture: 4, the femur", "A. Ulna", "*B. Femur"], "may be a note"),
        (["Submitted by Dr Shah in 2025", "A. Ulna", "*B. Femur"], "its author's notes"),
        (["1. Ulna", "2. Femur", "3. Rib 4. Skull", "Answer: 2"], "another option's number"),
        (["Which? [Used in 2025, facility 0.45]", "A. Ulna", "*B. Femur"], "its author's notes"),
        (["*A. Ulna", "B. FemurOption_c: Rib"], "may have run together"),
        (["Which? [Jo - too easy]", "A. Ulna", "*B. Femur"], "its author's notes"),
        (["A. Ulna (weak, replace?)", "*B. Femur"], "its author's notes"),
        (["A. Ulna (Dr Shah: too short)", "*B. Femur"], "its author's notes"),
    ],
)
def test_a_question_in_doubt_is_a_draft_and_holds_up_no_other(sqlite, lines, cause):
    typed(*PAIN, "Answer: B", "2. Bone?", *lines)
    sound, doubted = read(sqlite)
    assert (sound["status"], doubted["status"]) == ("active", "draft")
    assert cause in doubted["doubts"]
    assert cause in sqlite.run("show-item", doubted["item"])


def test_a_list_of_answers_may_give_several_small_letters(sqlite):
    typed(*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", "1. b, c", "2. a")
    assert [key for _, _, key in gist(read(sqlite))] == ["BC", "A"]


@pytest.mark.parametrize("options", [TESTS, ["A) Film", "B) ECG", "C) ACE"]])
def test_a_table_may_put_the_right_answer_before_the_wrong_ones(sqlite, options):
    typed([["Test question", "Right answer", "Wrong 1", "Wrong 2"], ["Pain?", *options]])
    assert gist(read(sqlite)) == [("Pain?", TESTS, "A")]


@pytest.mark.parametrize(
    "options",
    [["\u20132", "\u2013sin x", "- cos x"], ["-2", "+3", "+sin x"], ["Protein +++", "=", "0"]],
)
def test_a_sign_after_an_options_own_is_text(sqlite, options):
    signed = [f"{sign} {option}" for sign, option in zip("+==", options, strict=True)]
    typed(*(line for n in range(4) for line in (f"?Value {n}?", *signed)))
    assert gist(read(sqlite)) == [(f"Value {n}?", options, "A") for n in range(4)]


@pytest.mark.parametrize("line", ["Solution: mark each one.", "Marks: 5", "Time: an hour"])
def test_a_label_below_a_heading_is_not_the_last_questions(sqlite, line):
    typed(*PAIN, "Answer: B", "Section 2", line, "1. Wheeze?", *WHEEZE)
    pain = by("stem", read(sqlite))["Pain?"]
    assert (pain["explanation"], pain["max_marks"], pain["fields"]) == (None, 1, {})


@pytest.mark.parametrize(
    ("stem", "marks"), [("Pain? (2 points)", 2), ("(5分) Pain?", 5), ("GCS is low (8 points)?", 1)]
)
def test_points_are_marks_only_beside_a_sentence(sqlite, stem, marks):
    typed(f"1. {stem}", *PAIN[1:], "Answer: B")
    assert read(sqlite)[0]["max_marks"] == marks


@pytest.mark.parametrize(
    ("answer", "keys"),
    [
        ("Answer: -70 mV", ["B"]),
        ("Answer: 70 mV", ["A"]),
        ("Ans:-70 mV", []),
        ("Answer: -B", ["B"]),
    ],
)
@pytest.mark.parametrize("label", ["{}. ", "{}."])
def test_a_minus_is_not_part_of_a_label(sqlite, label, answer, keys):
    options = ["70 mV", "-70 mV", "0 mV"]
    lines = (label.format(letter) + text for letter, text in zip("ABC", options, strict=True))
    typed("1. Rest?", *lines, answer, "Explanation: -4 is too high.")
    items = read(sqlite)
    assert gist(items) == [("Rest?", options, key) for key in keys]
    assert items[0]["explanation"] == "-4 is too high."


@pytest.mark.parametrize("right", [">30", "> 30", "- 30", "\u2013 30"])
def test_a_sign_that_begins_an_answer_is_kept(sqlite, right):
    typed("1. Sodium?", "A. 30", f"B. {right}", "C. <30", f"Answer: {right}")
    assert gist(read(sqlite)) == [("Sodium?", ["30", right, "<30"], "B")]


def test_a_last_option_of_signs_takes_in_nothing(sqlite):
    typed("1. Protein?", "A. -", "*B. +", "C. +++", "Section 2", "2. Wheeze?", *WHEEZE)
    assert gist(read(sqlite))[0] == ("Protein?", ["-", "+", "+++"], "B")


def test_options_that_start_again_put_those_above_in_doubt(sqlite):
    typed("1. Pain?", "a. Film\t*b. ECG", "a. ACE\td. CT", "2. Wheeze?", *WHEEZE)
    assert [stem for stem, _, _ in gist(read(sqlite))] == ["Wheeze?"]


def test_a_question_that_was_not_understood_is_not_left_out(sqlite):
    typed(
        *PAIN,
        "Answer: B",
        "Section 2",
        *(f"Lost line {n}" for n in range(30)),
        "2. Wheeze?",
        *WHEEZE,
    )
    assert [item["status"] for item in read(sqlite) if "Lost line 29" in item["stem"]] == ["draft"]


def test_initials_that_follow_their_own_letters_are_kept(sqlite):
    typed("1. Worm?", "A. A. lumbricoides", "B. B. cereus", "Answer: A")
    assert read(sqlite)[0]["options"] == ["A. lumbricoides", "B. cereus"]


def test_a_second_option_after_an_answer_is_no_reason_for_it(sqlite):
    typed(*PAIN, "Answer: ECG. Film.")
    assert read(sqlite)[0]["status"] == "draft"


def test_a_letter_may_be_a_text_where_the_other_keys_are(sqlite):
    typed(*PAIN, "Answer: ECG", "2. Vitamin?", "A. C", "B. D", "C. K", "Answer: C")
    assert [item["status"] for item in read(sqlite)] == ["active", "draft"]
    write("i.csv", "item,stem,A,B,C,key\np,Test?,CT,ECG,ACE,ECG\nv,Vitamin?,C,D,K,C")
    assert "C could be a letter, or an option's text" in sqlite.refused("add-items i.csv")


@pytest.mark.parametrize("how", ["bold", "colour", "highlight", "underline", "italic"])
def test_emphasis_is_a_key_only_if_the_user_says_so_and_is_never_printed(sqlite, how):
    typed(*PAIN[:2], ("B. ECG", how), "C. ACE", "2. Wheeze?", ("A. Salbutamol", how), "B. Atenolol")
    assert f"--key-by {how}" in sqlite.refused("add-items typed.docx")
    assert sqlite.json("add-items typed.docx --key-by none --dry-run")["drafts"]
    sqlite.run(f"add-exam E typed.docx --key-by {how}")
    items = sqlite.bank.printed_paper("E").items
    assert [(i.options, i.key) for i in items] == [
        (tuple(TESTS), "B"),
        (("Salbutamol", "Atenolol"), "A"),
    ]


@pytest.mark.parametrize(
    "opening",
    [
        ["Questions 2-3 refer to the following case.", CASE],
        [f"{CASE} The next two questions are about him."],
    ],
)
def test_a_shared_case_goes_with_each_of_its_questions_and_no_other(sqlite, opening):
    asked = [line for n in (2, 3, 4) for line in (f"{n}. Drug {n}?", *WHEEZE)]
    typed(*PAIN, "Answer: B", "Explanation: quick", *opening, *asked)
    items = read(sqlite)
    assert [stem for stem, _, _ in gist(items)] == [
        "Pain?",
        f"{CASE}\nDrug 2?",
        f"{CASE}\nDrug 3?",
        "Drug 4?",
    ]
    assert items[0]["explanation"] == "quick"
    assert [bool(i["tags"]) for i in items] == [False, True, True, False]
    assert items[1]["tags"] == items[2]["tags"]


def test_someone_new_under_a_case_may_be_part_of_it(sqlite):
    daughter = "2. A 45-year-old daughter asks about it. Drug?"
    typed("Case 1", CASE, *PAIN, "Answer: B", daughter, *WHEEZE, "Case 2", CASE, "3. X?", *WHEEZE)
    assert ["may be its case" in item["doubts"] for item in read(sqlite)] == [False, True, False]


@pytest.mark.parametrize(
    ("label", "lines", "is_in_doubt"),
    [
        ("{}. ", ["\u2013 90 mV", "\u2013 70 mV", "\u2013 55 mV", "Answer: 2"], True),
        ("{}) ", ["- 1 SD", "- 2 SD", "- 3 SD", "Answer: - 3 SD"], True),
        ("- ", ["- 1 mg", "- 2 mg", "- 3 mg", "Answer: 3 mg"], False),
        ("{} - ", ["A - 18", "B - 2", "C + 2", "Answer: A"], True),
        ("{} - ", ["A - 18 mg", "B - 2 mg", "C - 5 mg", "Answer: A"], False),
    ],
)
def test_a_dash_before_a_figure_may_be_a_minus(sqlite, label, lines, is_in_doubt):
    options = (label.format(letter) + text for letter, text in zip("ABC", TESTS, strict=True))
    typed("1. Pain?", *options, f"Answer: {TESTS[1]}", "2. Which?", *lines)
    assert ["may be a minus" in item["doubts"] for item in read(sqlite)] == [False, is_in_doubt]


def test_a_dash_that_touches_each_option_may_be_a_bullet(sqlite):
    typed(*PAIN, "Answer: B", "2. Dose?", "-250 mg", "-500 mg", "-None", "Answer: -500 mg")
    assert "may be a bullet" in read(sqlite)[1]["doubts"]


def test_a_case_does_not_run_on_into_a_matching_set(sqlite):
    matching = ["Theme: Pain", *PAIN[1:], "Choose the best.", "2. Sharp pain.", "Answer: A"]
    typed("Case 1", CASE, "1. Drug?", *WHEEZE, *matching)
    assert [CASE in item["stem"] for item in read(sqlite)] == [True, False]


def test_a_note_below_the_answers_may_accept_another(sqlite):
    asked = [*PAIN, "2. Again?", *PAIN[1:]]
    typed(*asked, "Answer key", "1. A   2. B", "Note: for question 2 accept C as well.")
    assert [bool(item["doubts"]) for item in read(sqlite)] == [False, True]


def test_a_passage_that_may_be_a_case_puts_the_next_question_in_doubt(sqlite):
    typed(*PAIN, "Answer: B", CASE, "2. Drug?", *WHEEZE)
    assert "may be its case" in read(sqlite)[1]["doubts"]


@pytest.mark.parametrize(
    ("case", "doubted"),
    [
        ([CASE], 2),
        ([CASE, "His film is clear."], 2),
        (["Two days later he has a swollen calf."], 1),
    ],
)
def test_a_case_after_an_explanation_puts_its_questions_in_doubt(sqlite, case, doubted):
    stems = ("2. Drug?", "3. Dose?", "4. A girl of 6 wheezes. Drug?")
    asked = [line for stem in stems for line in (stem, *WHEEZE)]
    typed(*PAIN, "Answer: B", "Explanation: It is quick.", *case, *asked)
    in_doubt = ["may be its case" in item["doubts"] for item in read(sqlite)]
    assert in_doubt == [False, True, doubted == 2, False]


@pytest.mark.parametrize(
    ("answers", "keys"),
    [
        (["Section A", "1. B", "Section B", "1. A"], ["B", "A"]),
        (["Section B", "1. A", "Section A", "1. B"], []),
        (["Lungs", "1. A", "Heart", "1. B"], []),
        (["Heart", "1. B or C", "Lungs", "1. A"], ["B|C", "A"]),
    ],
)
def test_answers_go_by_their_order_only_if_their_sections_do(sqlite, answers, keys):
    wheeze = ["1. Wheeze?", "A. Salbutamol", "B. Atenolol"]
    typed("Section A", "Heart", *PAIN, "Section B", "Lungs", *wheeze, "Answers", *answers)
    assert [key for _, _, key in gist(read(sqlite))] == keys


def test_a_table_of_answers_may_give_two_for_a_question(sqlite):
    answers = [["Question", "Original", "Final"], ["1", "B", "B"], ["2", "B", "A"]]
    typed(*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", answers)
    items = read(sqlite)
    assert gist(items) == [("Pain?", TESTS, "B")]
    assert "given as both" in items[1]["doubts"]


def test_verdicts_after_the_options_are_feedback(sqlite):
    typed("1. Pain?", "A. Film - incorrect, slow", "B. ECG - correct, quick", "C. ACE - wrong")
    items = read(sqlite)
    assert gist(items) == [("Pain?", TESTS, "B")]
    assert "B. correct, quick" in items[0]["explanation"]


def test_marks_come_from_a_heading_or_an_answer(sqlite):
    wheeze = [line for n in (2, 3) for line in (f"{n}. Drug {n}?", *WHEEZE)]
    typed(
        *PAIN,
        "Answer: B (3 marks)",
        "Section B (2 marks each)",
        *wheeze,
        "Section C",
        "4. X?",
        *WHEEZE,
    )
    assert [item["max_marks"] for item in read(sqlite)] == [3, 2, 2, 1]


@pytest.mark.parametrize("label", ["Expected answer", "Mark scheme", "Marking guide"])
def test_a_model_answer_is_an_explanation(sqlite, label):
    typed("1. Define shock. (2 marks)", f"{label}: Poor perfusion.")
    (item,) = read(sqlite)
    assert (item["stem"], item["explanation"]) == ("Define shock. (2 marks)", "Poor perfusion.")


@pytest.mark.parametrize(
    ("opening", "marks"),
    [
        (["Each question carries 2 marks.", "Section A"], [2, 2, 2]),
        (["Section A", "Each question carries 2 marks."], [2, 2, None]),
        (["Questions 1 to 2 carry 3 marks each. Questions 3 to 4 carry 2 marks each."], [3, 3, 2]),
    ],
)
def test_stated_marks_go_to_the_questions_that_they_are_said_of(sqlite, opening, marks):
    first, second, third = ([f"{n}. Drug {n}?", *WHEEZE] for n in (1, 2, 3))
    typed(*opening, *first, *second, "Section B", *third)
    items = read(sqlite)
    assert [item["max_marks"] if item["status"] == "active" else None for item in items] == marks
    assert items[0]["stem"] == "Drug 1?"


@pytest.mark.parametrize("line", ["An ECG shows ST elevation in lead II.", "Stand-alone questions"])
def test_a_line_after_an_explanation_puts_the_rest_of_a_case_in_doubt(sqlite, line):
    typed("Case 1", CASE, *PAIN, "Answer: B", "Explanation: Quick.", line, "2. Drug?", *WHEEZE)
    assert [item["status"] for item in read(sqlite)] == ["active", "draft"]


def test_a_topic_that_heads_a_section_is_of_all_its_questions(sqlite):
    asked = [[f"{n}. Drug {n}?", *WHEEZE] for n in range(1, 5)]
    typed("Topic: Heart", *asked[0], *asked[1], "Topic: Bone", *asked[2], *asked[3])
    assert [item["topic"] for item in read(sqlite)] == ["Heart", "Heart", "Bone", "Bone"]


def test_a_case_ends_at_a_heading(sqlite):
    first, second, third = ([f"{n}. Drug {n}?", *WHEEZE] for n in (1, 2, 3))
    typed("Case 1", CASE, *first, *second, ("Standalone questions", "bold"), *third)
    assert [CASE in stem for stem, _, _ in gist(read(sqlite))] == [True, True, False]


def test_a_total_is_not_added_to_its_parts(sqlite):
    typed("1. Manage it. (Total 10 marks)", "(a) Fluids (4 marks)", "(b) Insulin (6 marks)")
    assert [(item["max_marks"], item["status"]) for item in read(sqlite)] == [(10, "active")]


def test_a_case_ends_where_a_question_has_its_own_patient(sqlite):
    typed("Case 1", CASE, "1. Drug?", *WHEEZE, "2. A girl of 4 coughs. Drug?", *WHEEZE)
    assert [CASE in item["stem"] for item in read(sqlite)] == [True, False]


@pytest.mark.parametrize(
    ("second", "in_the_case"),
    [("A 12-lead ECG is normal.", [True] * 3), ("A woman of 20 shares his flat.", [True])],
)
def test_a_case_is_never_cut_short_in_silence(sqlite, second, in_the_case):
    typed("Case 1", CASE, "1. Drug?", *WHEEZE, f"2. {second} Drug?", *WHEEZE, "3. Next?", *WHEEZE)
    assert [CASE in stem for stem, _, _ in gist(read(sqlite))] == in_the_case


def test_a_list_with_an_answer_too_many_may_have_slipped(sqlite):
    typed(*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", "Answer key: 1-B, 2-B, 3-A")
    assert ["more answers" in item["doubts"] for item in read(sqlite)] == [True, True]


def test_answers_that_were_renumbered_without_their_questions_are_doubted(sqlite):
    asked = [line for n in (1, 3, 4) for line in (f"{n}. Drug {n}?", "A. This", "B. That")]
    typed(*asked, "Answers", "1. A", "2. B", "3. A")
    assert [item["status"] for item in read(sqlite)] == ["active", "draft", "draft"]


def test_a_plus_beside_an_answer_line_is_never_taken_off(sqlite):
    urine = ["1. Urine?", "A. Clear", "B. Protein +++", "Answer: B"]
    typed(*urine, "2. Smear?", "A. AFB -", "B. AFB +", "Answer: B")
    assert [item["options"][1] for item in read(sqlite)] == ["Protein +++", "AFB +"]


def test_a_plus_that_is_unlike_the_documents_others_is_no_key(sqlite):
    asked = [line for n in (1, 2, 3) for line in (f"{n}. Drug {n}?", "A. This +", "B. That")]
    typed(*asked, "4. Urine?", "A. Clear +", "B. Protein +++")
    assert [item["status"] for item in read(sqlite)] == [*["active"] * 3, "draft"]


def test_answers_under_a_part_of_each_heading_are_held_to_its_order(sqlite):
    wheeze = ["1. Wheeze?", "A. Salbutamol", "B. Atenolol"]
    paper = ["Section A: Heart", *PAIN, "Section B: Lungs", *wheeze, "Answers"]
    typed(*paper, "Lungs", "1. A", "Heart", "1. B")
    assert gist(read(sqlite)) == []


def test_the_parts_of_a_model_answer_are_no_active_questions(sqlite):
    typed("7. Sort it.", "Answer:", "(0) 3 1 2", "(1) 1 2 3", "8. Name it.", "Answer: femur")
    assert [stem for stem, _, _ in gist(read(sqlite))] == ["Name it."]


@pytest.mark.parametrize("opening", ["Questions 3 and 4 refer to this case.", "Case 2", None])
def test_a_case_after_a_matching_set_is_not_its_last_questions(sqlite, opening):
    matching = ["Theme: Pain", *PAIN[1:], "Choose the best.", "1. Sharp pain.", "2. Dull pain."]
    asked = [line for n in (3, 4) for line in (f"{n}. Drug {n}?", "A. Aspirin", "B. Heparin")]
    typed(*matching, *filter(None, [opening]), CASE, *asked, "Answers", "1-B 2-A 3-A 4-A")
    stems = [stem for stem, _, _ in gist(read(sqlite))]
    with_it = ["Dull pain.", f"{CASE}\nDrug 3?", f"{CASE}\nDrug 4?"]
    assert stems == ["Sharp pain.", *(with_it if opening else ["Drug 4?"])]


def test_an_erratum_is_not_the_last_answers_explanation(sqlite):
    erratum = "Correction: the answer to question 1 is C."
    typed(*PAIN, "2. Wheeze?", "A. Salbutamol", "B. Atenolol", "Answers", "1. B", "2. A", erratum)
    assert gist(read(sqlite)) == []


def test_an_update_to_a_case_puts_the_rest_of_it_in_doubt(sqlite):
    asked = [[f"{n}. Drug {n}?", *WHEEZE] for n in (1, 2, 3)]
    typed("Case 1", CASE, *asked[0], "Two hours later his pressure falls.", *asked[1], *asked[2])
    assert gist(read(sqlite)) == []


def test_each_question_of_a_matching_set_gets_its_options(sqlite):
    def matching(theme, options, keys):
        asked = [
            line for n, k in enumerate(keys, 1) for line in (f"{n}. {theme} {n}.", f"Answer: {k}")
        ]
        return [f"Theme: {theme}", "Options", *options, "Choose the best.", *asked]

    typed(
        *matching("Pain", PAIN[1:], "BC"),
        *matching("Bone", ["A. Rib", "B. Ulna"], "BA"),
        "3. Drug?",
        *WHEEZE,
    )
    items = read(sqlite)
    assert gist(items) == [
        ("Pain 1.", TESTS, "B"),
        ("Pain 2.", TESTS, "C"),
        ("Bone 1.", ["Rib", "Ulna"], "B"),
        ("Bone 2.", ["Rib", "Ulna"], "A"),
        ("Drug?", ["Salbutamol", "Atenolol"], "A"),
    ]
    assert (items[2]["lead_in"], items[2]["fields"]) == ("Choose the best.", {"Theme": "Bone"})


@pytest.mark.parametrize(
    "lines",
    [
        ["1. What reverses paracetamol?", "Acetylcysteine."],
        ["1. NAC stands for", "a. N-acetylcysteine"],
        ["1. Aspirin inhibits COX.", "A True //", "B False"],
    ],
)
def test_an_answer_with_no_label_is_not_printed(sqlite, lines):
    typed(*lines, "2. Describe the course of the radial nerve.")
    assert ["may be its answer" in item["doubts"] for item in read(sqlite)] == [True, False]


def test_a_bold_title_above_a_question_with_no_number_is_not_printed(sqlite):
    typed("Drug?", *WHEEZE, ("Quiz two", "bold"), "Which inhaler?", *WHEEZE)
    assert [stem for stem, _, _ in gist(read(sqlite))] == ["Drug?"]


def test_a_matching_set_may_change_its_lead_in(sqlite):
    asked = [[f"{n}. Case {n}.", "Answer: A"] for n in (1, 2, 3)]
    typed(
        "Theme: Pain",
        *PAIN[1:],
        "Choose the first.",
        *asked[0],
        "Choose the last.",
        *asked[1],
        *asked[2],
    )
    assert [item["lead_in"] for item in read(sqlite)] == [
        "Choose the first.",
        *["Choose the last."] * 2,
    ]


@pytest.mark.parametrize("form", ["{}. {}", "{} → {}"])
def test_a_list_of_answers_goes_on_in_words_under_its_own_headings(sqlite, form):
    paper = [*PAIN, "2. ADH acts on the liver.", "3. Name the antidote to heparin."]
    lines = [form.format(*pair) for pair in enumerate(["B", "False", "Protamine"], 1)]
    typed(*paper, "Answers", lines[0], "True / False:", lines[1], "Short answers:", lines[2])
    items = read(sqlite)
    assert [key for _, _, key in gist(items)] == ["B", "B", None]
    assert [item["explanation"] for item in items] == [None, None, "Protamine"]


def test_a_heading_ends_a_matching_set(sqlite):
    matching = ["Theme: Pain", *PAIN[1:], "1. Case.", "Answer: A"]
    typed(*matching, "Short answer questions", "2. Name a test.", "Answer: ECG")
    assert [item["options"] for item in read(sqlite)] == [TESTS, []]


def test_answers_that_are_numbered_on_from_the_questions_are_no_active_items(sqlite):
    typed(*PAIN, "2. ADH acts on the liver.", "Answer key", "3. b", "4. False")
    assert gist(read(sqlite)) == []


def test_a_bulleted_option_too_many_may_be_the_end_of_the_stem(sqlite):
    asked = [
        line for n in (1, 2, 3) for line in (f"{n}. Drug {n}?", "• This", "• That", "Answer: This")
    ]
    typed(*asked, "4. Which is tradition", "-ally given?", "• This", "• That", "Answer: This")
    assert [item["status"] for item in read(sqlite)] == [*["active"] * 3, "draft"]


@pytest.mark.parametrize(
    "below", [[["", "Vagus"], ["", "Phrenic"]], ("(the phrenic)", "highlight")]
)
def test_what_may_be_options_or_an_answer_is_no_part_of_an_active_stem(sqlite, below):
    typed("1. Name the nerve of the diaphragm.", below)
    assert gist(read(sqlite)) == []


@pytest.mark.parametrize("heading", ["Question Context: 2 to 3", "Case study", "Blood results"])
def test_a_table_under_a_heading_is_not_lost_to_the_explanation_above(sqlite, heading):
    asked = [line for n in (2, 3) for line in (f"{n}. Drug {n}?", *WHEEZE)]
    typed(*PAIN, "Answer: B", "Explanation: It is quick.", heading, [["Hb", "9"]], *asked)
    assert [i["status"] == "draft" or "Hb" in i["stem"] for i in read(sqlite)] == [
        False,
        True,
        True,
    ]


def test_parts_with_marks_of_their_own_are_no_options(sqlite):
    typed(
        "1. A calf is swollen.", "(a) Why? (1 mark)", "(b) Treat it. (3 marks)", "Answer: (a) DVT"
    )
    (item,) = read(sqlite)
    assert (item["options"], item["key"], item["max_marks"]) == ([], None, 4)


def test_gift_in_word_may_have_a_space_after_its_brace(sqlite):
    typed("1. Pain?", "{ ~%0% Film", "~%100% ECG", "~%0% ACE}")
    assert gist(read(sqlite)) == [("Pain?", TESTS, "B")]


def test_a_title_in_brackets_is_not_printed(sqlite):
    typed("Question 1 (Renal, hard)", "Pain?", *WHEEZE, "Question 2 (2 marks)", "Drug?", *WHEEZE)
    assert [item["status"] for item in read(sqlite)] == ["draft", "active"]


def test_ids_that_may_stand_above_or_below_are_doubted(sqlite):
    asked = [line for n in (1, 2) for line in (f"{n}. Drug {n}?", *WHEEZE, f"ID: X-{n}5")]
    typed("ID: X-05", *asked)
    assert ["that of the next question" in item["doubts"] for item in read(sqlite)] == [True] * 2


def test_a_question_that_is_repeated_is_taken_once_unless_its_key_differs(sqlite):
    typed(
        *PAIN,
        "Answer: B",
        *PAIN,
        "Answer: B",
        "2. Drug?",
        *WHEEZE,
        "3. Drug?",
        "A. Salbutamol",
        "*B. Atenolol",
    )
    assert [i["status"] for i in read(sqlite)] == ["active", "draft", "draft"]


def test_signs_may_stand_for_numbers_and_letters(sqlite):
    typed(*(line for n in range(3) for line in (f"*Pain {n}?", "=Film", "+ECG", "=ACE")))
    assert gist(read(sqlite)) == [(f"Pain {n}?", TESTS, "B") for n in range(3)]


def test_a_statement_may_end_with_its_answer(sqlite):
    named = ["Question 1", "Pain?", *WHEEZE, "Question 2", "Wheeze?", *WHEEZE]
    typed(*named, "3. The ulna is in the leg. → False (It is in the arm.)")
    assert gist(read(sqlite))[2] == ("The ulna is in the leg.", ["True", "False"], "B")


def test_the_parts_of_a_question_add_up_its_marks(sqlite):
    typed("1. A man is ill.", "(a) Name two signs. (2 marks)", "(b) Name a cause. [1 mark]")
    (item,) = read(sqlite)
    assert (item["status"], item["options"], item["max_marks"]) == ("active", [], 3)


W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def test_automatic_numbering_and_tracked_changes_are_read_as_word_shows_them(sqlite):
    document = typed("Which is ", "Ulna", "Vagus *", "Which is a nerve?", "Optic *", "Femur")
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="%{n + 1}."/></w:lvl>'
        for n, form in enumerate(("decimal", "upperLetter"))
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>')
    )
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    for paragraph, level in zip(document.paragraphs, (0, 1, 1, 0, 1, 1), strict=True):
        place = f'<w:numPr {W}><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr>'
        paragraph._p.get_or_add_pPr().append(parse_xml(place))
    first = document.paragraphs[0]
    for change in (
        f'<w:del {W} w:id="1" w:author="x"><w:r><w:delText>always </w:delText></w:r></w:del>',
        f'<w:ins {W} w:id="2" w:author="x"><w:r><w:t>NOT</w:t></w:r></w:ins>',
    ):
        first._p.append(parse_xml(change))
    first.add_run(" a bone?")
    document.save("typed.docx")
    assert "tracked changes" in sqlite.run("add-items typed.docx")
    found = [(i["stem"], i["key"]) for i in sqlite.json("list-items")["items"]]
    assert found == [("Which is NOT a bone?", "B"), ("Which is a nerve?", "A")]


def test_a_struck_out_key_is_gone_and_raised_text_is_a_power(sqlite):
    document = typed("1. Count 10", *PAIN[1:], "Answer: ")
    document.paragraphs[0].add_run("9")._r.get_or_add_rPr().append(
        parse_xml(f'<w:position {W} w:val="8"/>')
    )
    document.paragraphs[-1].add_run("B").font.strike = True
    document.paragraphs[-1].add_run(" C")
    document.save("typed.docx")
    (item,) = read(sqlite)
    assert (item["stem"], item["key"]) == ("Count 10⁹", "C")


@pytest.mark.parametrize(
    ("file", "keys"),
    [
        ("word-answer-forms/ans.docx", "B"),
        ("word-answer-forms/arrow.docx", "B"),
        ("word-answer-forms/feedback.docx", "B"),
        ("word-list-style/in.docx", "B"),
        ("word-options-in-stem/q.docx", "ABB"),
    ],
)
def test_the_keys_of_the_cases(sqlite, file, keys):
    assert "".join(key for _, _, key in gist(read(sqlite, CASES / file))) == keys


def test_numbering_that_restarts_swallows_nothing(sqlite):
    items = read(sqlite, CASES / "word-restart-swallows/q.docx")
    assert [(i["status"], i["max_marks"]) for i in items] == [("active", 2)] * 5


def test_fields_and_styles_show_as_in_word(sqlite):
    captions, fraction, _ = read(sqlite, CASES / "word-fields/in.docx")
    assert captions["stem"] == "Compare Table 2 with Figure 3. Is the dose of 250 mg safe?"
    assert "50 μg" in fraction["stem"]
    assert "its field EQ" in fraction["doubts"]


def test_a_style_is_followed_and_hidden_text_stays_hidden(sqlite):
    assert [i["stem"] for i in read(sqlite, CASES / "word-styles/in.docx")] == [
        "Platelets are 40 x 10⁹/L. Give 50 μg?",
        "Name the first test in chest pain.",
    ]


def pictures(office, file):
    office.run("add-items", CASES / file)
    office.run("export items --output out.docx")
    return [
        Image.open(io.BytesIO(p.blob)) for p in docx.Document("out.docx").part.package.image_parts
    ]


def test_what_was_cropped_from_a_picture_is_not_kept(sqlite):
    with zipfile.ZipFile(CASES / "word-cropped-picture/in.docx") as package:
        whole = Image.open(io.BytesIO(package.read("word/media/image1.png")))
    cropped, mirrored = pictures(sqlite, "word-cropped-picture/in.docx")
    assert (
        cropped.tobytes() == whole.crop((0, whole.height - cropped.height, *whole.size)).tobytes()
    )
    assert cropped.height < whole.height
    assert mirrored.tobytes() != whole.tobytes()


def test_older_pictures_are_kept(sqlite):
    items = read(sqlite, CASES / "word-vml-picture/in.docx")
    assert [("[picture]" in i["stem"], i["status"]) for i in items] == [(True, "active")] * 2


def test_formulae_keep_their_meaning_into_word_and_out_of_it(sqlite):
    sqlite.run("add-exam E", CASES / "word-equations/in.docx")
    choose, arrow = (each.stem for each in sqlite.bank.printed_paper("E").items)
    assert '<mfrac linethickness="0">' in choose
    assert "<mo>→</mo><mi>kinase</mi>" in arrow
    sqlite.run("add-items", CASES / "latex-to-word/in.csv")
    sqlite.run("export items --output out.docx")
    xml = docx.Document("out.docx").element.xml
    assert xml.count('"noBar"') == 2
    assert "CI" in "".join(docx.Document("out.docx").element.xpath("//m:t/text()"))


@pytest.mark.parametrize("seed", range(25))
def test_nothing_unknown_in_a_document_is_passed_over(sqlite, seed):
    """An unknown element or setting, anywhere in a question, makes it a draft."""
    chance = random.Random(seed)
    table = [["Na", "128"], ["K", "5.9"]]
    document = typed("1. Pain?", table, *PAIN[1:], "Answer: B", "2. Wheeze?", *WHEEZE)
    body = document.element.body
    within = [each for block in body[:5] for each in block.xpath(".|.//w:tr|.//w:tc|.//w:p|.//w:r")]
    holder, name = chance.choice(within), "".join(chance.choices("bcdfghjk", k=7))
    if chance.random() < 0.5:
        holder.append(parse_xml(f"<w:{name} {W}><w:r><w:t>planted</w:t></w:r></w:{name}>"))
    else:
        kind = holder.tag.rpartition("}")[2] + "Pr"
        settings = holder.tblPr if kind == "tblPr" else getattr(holder, f"get_or_add_{kind}")()
        settings.append(parse_xml(f'<w:{name} {W} w:val="1"/>'))
    document.save("typed.docx")
    first, second = read(sqlite)
    assert (first["status"], second["status"]) == ("draft", "active")
    assert name in first["doubts"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["2. Name the longest bone."], "no options, answer or marks"),
        (["2. Bone?", "A) Ulna", "*B) B) Femur"], "its label twice"),
    ],
)
def test_a_question_of_no_known_shape_is_a_draft(sqlite, lines, cause):
    typed(*PAIN, "Answer: B", *lines)
    sound, doubted = read(sqlite)
    assert (sound["status"], doubted["status"], cause in doubted["doubts"]) == (
        "active",
        "draft",
        True,
    )


def test_in_a_document_that_is_not_understood_only_the_plainest_are_active(sqlite):
    unknown = [f"{n}. Fragment {n} of something." for n in range(3, 7)]
    typed(
        "1. Bone?", "A. Ulna", "*B. Femur", "2. Look.", "Nerve?", "A. Ulnar", "*B. Vagus", *unknown
    )
    plain, longer, *_ = read(sqlite)
    assert (plain["status"], longer["status"]) == ("active", "draft")
    assert "not understood" in longer["doubts"]


def test_neither_a_labels_stop_nor_a_solutions_letter_is_kept_as_text(sqlite):
    typed("1. Bone?", "(A). Ulna", "(B). Femur", "Solution: B", "It is the longest.")
    (item,) = read(sqlite)
    assert (*gist([item]), item["explanation"]) == (
        ("Bone?", ["Ulna", "Femur"], "B"),
        "It is the longest.",
    )


def test_a_star_that_ends_an_option_is_kept_where_bold_shows_the_key(sqlite):
    typed("1. All columns?", "A) SELECT ALL", ("B) SELECT *", "bold"))
    (item,) = read(sqlite, options="--key-by bold")
    assert (item["options"], item["status"]) == (["SELECT ALL", "SELECT *"], "draft")


def test_a_rare_second_mark_may_be_a_slip(sqlite):
    lines = [
        line for n in range(1, 21) for line in (f"{n}. Bone {n}?", "A. Ulna", "*B. Femur", "C. Rib")
    ]
    typed(*lines, "21. Nerve?", "*A. Ulnar", "*B. Vagus", "C. Radial")
    assert [item["status"] for item in read(sqlite)] == ["active"] * 20 + ["draft"]
