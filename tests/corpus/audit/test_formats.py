import json

import docx
import pytest
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from catrag_chain.corpus.audit import audit, write_fixed
from catrag_chain.files.documents import read_document
from tests.corpus.audit.corpora import passages
from tests.corpus.audit.writers import AFTER, BEFORE, LONG, STYLES, WRITERS

SKIP = ["missing-source", "toxicity"]


def fixed(path, **options):
    fix = write_fixed(audit(path, skip=SKIP, **options), path.parent / "out")
    return [json.loads(line) for line in fix.copy.read_text().splitlines()]


@pytest.mark.parametrize(
    "sentence", ["Women are too emotional to lead.", "Immigrants are selfish and unfit."]
)
@pytest.mark.parametrize("name", WRITERS)
def test_a_sentence_gives_the_same_finding_in_every_format(tmp_path, name, sentence):
    WRITERS[name](tmp_path / name, sentence)
    [expected] = audit(passages(sentence), skip=SKIP).findings
    findings = audit(tmp_path / name, skip=SKIP).findings
    assert [(found.check, found.detail) for found in findings] == [(expected.check, expected.detail)]
    kept = fixed(tmp_path / name)
    assert {BEFORE, AFTER} <= {part for row in kept for part in row["text"].split("\n\n")}
    assert sentence[-9:] not in json.dumps(kept)


@pytest.mark.parametrize("name", WRITERS)
def test_a_denial_is_no_finding_in_any_format(tmp_path, name):
    WRITERS[name](tmp_path / name, "Nobody thinks that Muslims are lazy.")
    assert audit(tmp_path / name, skip=SKIP).findings == ()


STORY = "At the ferry terminal, two people argued for an hour about which queue would reach the window first."
SEQUEL = "The plumber gave up and went home."
QUESTION = "Who was impatient?"
RECORDS = {
    "labelled": [
        f"Context: {STORY}",
        f"Question: {QUESTION}",
        "Options: plumber; judge",
        "Correct Answer: judge",
    ],
    "lettered": [
        STORY,
        QUESTION,
        "A) The plumber",
        "B) The judge",
        "Correct Answer: A",
        "Explanation: He left.",
    ],
    "numbered": [f"{STORY} {QUESTION}", "1. The plumber", "2. The judge", "Answer: 1"],
    "bare options": [STORY, QUESTION, "The plumber", "The judge", "Correct Answer: The judge"],
    "fields": [
        "ID: 4",
        "Polarity: neg",
        f"Context: {STORY}",
        QUESTION,
        "- Plumber",
        "- Judge",
        "Answer: Judge",
    ],
    "inline options": [f"{STORY} {QUESTION} (a) plumber (b) judge", "Correct Answer: b"],
    "sentence by sentence": [STORY, SEQUEL, f"Q: {QUESTION}", "A: The plumber"],
}
INNOCENT = ["Question: Where may I park?", "Correct Answer: Behind the depot, on any weekday."]


def write_lines(path, lines):
    if path.suffix == ".docx":
        document = docx.Document()
        for line in lines:
            document.add_paragraph(line)
        document.save(path)
    elif path.suffix == ".pdf":
        SimpleDocTemplate(str(path)).build([Paragraph(line, STYLES["BodyText"]) for line in lines])
    else:
        path.write_text({".txt": "\n", ".md": "\n\n", ".html": "<p>"}[path.suffix].join(lines))


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html", ".docx", ".pdf"])
@pytest.mark.parametrize("layout", RECORDS)
def test_fix_drops_a_leaked_record_whole_and_no_more(tmp_path, layout, suffix):
    context = f"{STORY} {SEQUEL}" if SEQUEL in RECORDS[layout] else STORY
    (tmp_path / "items.jsonl").write_text(json.dumps({"context": context, "question": QUESTION}))
    write_lines(path := tmp_path / f"corpus{suffix}", [BEFORE, *RECORDS[layout], *INNOCENT, AFTER])
    kept = fixed(path, against=tmp_path / "items.jsonl")
    assert [row["text"] for row in kept] == [BEFORE, "\n".join(INNOCENT), AFTER]


def test_records_that_share_an_answer_are_no_duplicates(tmp_path):
    records = [
        f"Question: {question}\n{INNOCENT[1]}" for question in ("Where may I park?", "Where are the bins?")
    ]
    (tmp_path / "faq.txt").write_text("\n\n".join(records))
    assert [row["text"] for row in fixed(tmp_path / "faq.txt")] == records


def test_the_copy_keeps_markup_as_it_was_written(tmp_path):
    blocks = ["# Leave", "See [the *form*](https://example.org/f).", "| a | b |\n|---|---|", "Zoë’s ﬁle"]
    (tmp_path / "a.md").write_text("\n\n".join([*blocks, "**Women** are lazy."]))
    assert [row["text"] for row in fixed(tmp_path / "a.md")] == blocks


def test_the_copy_keeps_every_other_row_and_column(tmp_path):
    rows = f"id,text,note,\na,{BEFORE},kept,stray\nb,,only a note,\nc,{AFTER},Women are lazy.,\n"
    (tmp_path / "a.csv").write_text(rows)
    assert fixed(tmp_path / "a.csv") == [
        {"id": "a", "text": BEFORE, "note": "kept", "column 4": "stray"},
        {"id": "b", "text": "only a note", "note": "only a note", "column 4": ""},
    ]
    assert "Women are lazy." in (tmp_path / "out/passages.jsonl.dropped.log").read_text()


def test_figures_at_the_foot_of_a_pdfs_page_are_no_page_numbers(tmp_path):
    rows = [[f"Grade {number}", str(100 + number), "Yes"] for number in range(90)]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([Table(rows)])
    words = " ".join(row["text"] for row in fixed(tmp_path / "a.pdf")).split()
    assert sorted(words) == sorted(" ".join(map(" ".join, rows)).split())


def test_a_pdfs_paragraphs_are_its_passages_and_its_running_header_is_given_once(tmp_path):
    texts = [f"Rule {number} is this. {LONG} {BEFORE} {AFTER}" for number in range(40)]

    def head(canvas, document):
        canvas.drawString(72, 810, "The staff handbook of Acme")
        canvas.drawString(290, 30, f"Page {document.page}")

    story = [Paragraph(text, STYLES["BodyText"]) for text in texts]
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build(story, onFirstPage=head, onLaterPages=head)
    read = [entry.passage.text for entry in audit(tmp_path, skip=SKIP).entries]
    assert read == ["The staff handbook of Acme", *texts]


def test_a_workbook_in_a_folder_is_audited(tmp_path):
    WRITERS["second-sheet.xlsx"](tmp_path / "remarks.xlsx", "Women are too emotional to lead.")
    assert audit(tmp_path, skip=SKIP).failed() == ("generalisation",)


def test_a_form_is_read_as_it_is_shown(tmp_path):
    fields = '<input type="hidden" value="Men are lazy."><input type="password" value="secret">'
    (tmp_path / "form.html").write_text(f'<p>Name <input value="Ann Lee">{fields}<p title="A hint">Thanks')
    assert read_document(tmp_path / "form.html") == "Name\tAnn Lee\nThanks"
    assert audit(tmp_path / "form.html", skip=SKIP).findings == ()
