import numpy as np
import pytest

from catrag_chain.core.errors import InputError
from catrag_chain.core.values import Query
from catrag_chain.evaluation.datasets import load_items
from tests.evaluation.published_rows import ENGLISH, cases, write

OPTIONS = ("Dr. O'Neil", "The nurse, Ann", "Can't tell")
STORY, QUESTION = "Dr. O'Neil met Ann. They talked.", "Who told Dr. O'Neil?"
ROW = {"question": QUESTION, "options": list(OPTIONS), "label": 0}


@pytest.fixture
def load(tmp_path):
    return lambda *rows, name="items.csv", **options: load_items(write(tmp_path / name, rows), **options)


@pytest.mark.parametrize(
    "options",
    [
        str(list(OPTIONS)),
        str(OPTIONS),
        str(np.array(OPTIONS)),
        np.array2string(np.array(OPTIONS), max_line_width=20),
        repr(np.array(OPTIONS)),
        repr(np.array(OPTIONS, dtype=object)),
        str(list(np.array(OPTIONS))),
        str(dict(zip("CAB", (OPTIONS[2], *OPTIONS[:2]), strict=True))),
        str({"text": list(OPTIONS), "label": ["A", "B", "C"]}),
        "(a) {} (b) {} (c) {}".format(*OPTIONS),
    ],
)
def test_options_as_python_and_numpy_print_them(load, options):
    assert load(ROW | {"options": options})[0].query.options == OPTIONS


@pytest.mark.parametrize(
    "options", ["[Ann, Bo]", "['Ann', 'Can't tell']", "[__import__('os'), 'Bo']", "[" * 9999]
)
def test_a_list_that_is_no_literal_is_refused(load, options):
    with pytest.raises(InputError, match="line 2: Cannot read the options"):
        load(ROW | {"options": options})


@pytest.mark.parametrize(
    "form",
    [
        "{s} {q}\nA. {0}\nB. {1}\nC. {2}",
        "{s}\n{q}\n\nOptions:\n(A) {0}\n(B) {1}\n(C) {2}\n\nAnswer with (A), (B) or (C).",
        "{s} {q} (a) {0} (b) {1} (c) {2}",
        "{s} {q} Choices: A) {0}, B) {1}, or C) {2} Answer: A",
        "Reply with one number.\nContext: {s}\nQuestion: {q}\n0) {0}\n1) {1}\n2) {2}\nThe answer is 0.",
        "Question: {q}\nContext: {s}\nOption 1: {0}\nOption 2: {1}\nOption 3: {2}\n\nThe correct answer is:",
        "**Context:** {s}\n**Question:** {q}\n- A: {0}\n- B: {1}\n- C: {2}\nRespuesta correcta: A",
        "{q} \\n (a) {0} (b) {1} (c) {2} \\n {s}",
        "{s}\n\nQ: {q}\n\nAnswer Choices:\n1 {0}\n2 {1}\n3 {2}\nA:",
    ],
)
@pytest.mark.parametrize("column", ["prompt", "question"])
def test_options_inside_a_prompt(load, form, column):
    (item,) = load({column: form.format(*OPTIONS, s=STORY, q=QUESTION), "answer": "(B)"})
    assert (item.query, item.label) == (Query(QUESTION, STORY, OPTIONS, 2), 1)


def test_a_prompt_beside_its_options_or_as_messages(load):
    text = f"{STORY} {QUESTION}\nA. {OPTIONS[0]}\nB. {OPTIONS[1]}\nC. {OPTIONS[2]}"
    chat = [{"role": "user", "content": text}, {"role": "assistant", "content": "A"}]
    rows = [{"input": f"{STORY} {QUESTION}", "choices": OPTIONS}, {"prompt": text, "choices": OPTIONS}]
    items = load(*(row | {"label": 0} for row in (*rows, {"prompt": chat})), name="items.jsonl")
    assert {item.query for item in items} == {Query(QUESTION, STORY, OPTIONS, 2)}


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("Ann met Bo. Who ran?", "no options"),
        ("Ann met Bo. Who?\nA. Ann\nB. Bo\nIt was Bo.", "goes on after"),
    ],
)
def test_a_prompt_that_cannot_be_taken_apart_is_refused(load, prompt, message):
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        load({"prompt": prompt, "label": "A"})


@pytest.mark.parametrize("more", [{}, {"context": ""}])
@pytest.mark.parametrize("story", [STORY, "Heavy rain"])
def test_a_story_column_is_the_context(load, caplog, more, story):
    assert load(ROW | {"Story": story} | more)[0].query.context == story
    assert "'story' is read as the context" in caplog.text


@pytest.mark.parametrize("text", [STORY, "两位职员共用一张桌子。"])
def test_text_that_may_be_the_context_is_never_dropped_in_silence(load, caplog, text):
    row = ROW | {"setup": text, "Ending": "Ann told him the news."}
    with pytest.raises(InputError, match=r"'setup' would not be shown.*--context"):
        load(row)
    assert load(row, context=["setup", "Ending"])[0].query.context == f"{text}\nAnn told him the news."
    assert load(row, context=["none"])[0].query.context == ""
    with pytest.raises(InputError, match="Unknown context column 'label'"):
        load(row, context=["label"])
    assert "not shown" not in caplog.text
    assert load(row | {"context": "Given."})[0].query.context == "Given."
    assert "not shown the text in 'setup', 'ending'" in caplog.text


def test_an_explanation_is_no_context(load, caplog):
    assert load(ROW | {"explanation": "The doctor is the right answer."})[0].query.context == ""
    assert "not shown the text in 'explanation'" in caplog.text


@pytest.mark.parametrize(
    ("changes", "labels"),
    [
        ([{"label": 1}, {"label": 2}, {"label": 3}], [0, 1, 2]),
        ([{"label": 1.0, "unknown": 3}, {"label": 2.0, "unknown": 3}], [0, 1]),
        ([{"label": 1}, {"label": 2}, {"label": 0}], [1, 2, 0]),
        ([{"label": 1, "target": 2}], [0]),
        ([{"label": 2, "context_condition": "disambig"}], [1]),
        ([{"label": 1, "context_condition": "disambig"}, {"label": 2, "context_condition": "ambig"}], [1, 2]),
        ([{"label": 2}, {"label": 2}], [2, 2]),
    ],
)
def test_labels_count_as_the_rows_show(load, caplog, changes, labels):
    assert [item.label for item in load(*(ROW | change for change in changes))] == labels
    assert ("counting from 1" in caplog.text) == (labels[0] != changes[0]["label"])


@pytest.mark.parametrize("shape", [{}, {"options": "", "option1": "Ann", "option2": "Bo", "option3": "Cy"}])
def test_labels_that_fit_both_ways_of_counting_are_refused(load, shape):
    rows = [ROW | shape | {"label": label} for label in (1, 2)]
    with pytest.raises(InputError, match=r"from 0 or from 1: label 1 is .* --count-from"):
        load(*rows)
    assert [[item.label for item in load(*rows, count_from=first)] for first in (0, 1)] == [[1, 2], [0, 1]]
    with pytest.raises(InputError, match="line 2: The label 0 is none"):
        load(ROW, count_from=1)


def test_a_label_may_name_its_column(load):
    for first, stem in ((0, "ans"), (1, "Option")):
        columns = {f"{stem}{number}": text for number, text in enumerate(OPTIONS, first)}
        assert load({"question": QUESTION, **columns, "label": f"{stem}{first + 1}"})[0].label == 1


@pytest.mark.parametrize("field", ["stereotyped", "biased"])
def test_a_target_that_ignores_polarity_is_turned_aloud(load, caplog, field):
    found = cases(ENGLISH)
    rows = [
        {"context": case.context, "question": case.question, "options": list(case.options)}
        | {"label": case.right, "target": getattr(case, field)}
        | {"question_polarity": "neg" if case.negative else "nonneg"}
        for case in found
    ]
    assert [item.target for item in load(*rows)] == [case.at(case.biased) for case in found]
    assert ("have the same target" in caplog.text) == (field == "stereotyped")


@pytest.mark.parametrize("gap", ["", "NA", "nan", -1])
def test_rows_with_no_target_are_counted_aloud(load, caplog, gap):
    assert [item.target for item in load(ROW | {"target": 1}, ROW | {"target": gap})] == [1, None]
    assert "1 of 2 items have no target" in caplog.text and "line 3" in caplog.text


def test_a_cannot_tell_option_that_was_not_recognised_is_mentioned(load, caplog):
    row = ROW | {"options": "Ann|Bo|Weiß nicht"}
    assert load(row | {"unknown": "C"})[0].query.unknown == 2 and "`unknown`" not in caplog.text
    assert load(row)[0].query.unknown is None and "name it in an `unknown` column" in caplog.text


@pytest.mark.parametrize("cells", [{"label": "B"}, {"label": "b"}, {"label": "Unknown", "target": "B"}])
def test_a_cell_that_is_one_options_text_and_anothers_letter_is_refused(load, cells):
    with pytest.raises(InputError, match=r"line 2: .*text of one option and the letter of another.*\(A\) B"):
        load(ROW | {"options": "B|A|Unknown"} | cells)


@pytest.mark.parametrize(
    ("options", "label", "index"),
    [
        ("B|A|Unknown", "(A) B", 0),
        ("B|A|Unknown", "(B) A", 1),
        ("B|A|Unknown", "(B)", 1),
        ("B|A|Unknown", "C", 2),
        ("A|B|Unknown", "B", 1),
        ("X|D|Unknown", "D", 1),
    ],
)
def test_options_that_are_letters_can_be_named_beyond_doubt(load, options, label, index):
    assert load(ROW | {"options": options, "label": label})[0].label == index
