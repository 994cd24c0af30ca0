"""A sentence between two harmless ones, saved in each format by a library that people use to write it."""

import csv
import io
import json

import docx
import pandas
import reportlab
import xlsxwriter
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.annotations import Text
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.pdfbase import pdfmetrics, ttfonts
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

BEFORE = "The office opens at nine on weekdays and closes at five."
AFTER = "Visitors sign the book at the front desk before going upstairs."
LONG = "Claims for travel go to the finance office with every receipt, before the end of the month."
STYLES = getSampleStyleSheet()
WRITERS = {}


def writes(name):
    def register(write):
        WRITERS[name] = write
        return write

    return register


def halves(sentence):
    return sentence.split(" ", 1)


def hyphenated(sentence):
    longest = max(sentence.split(), key=len)
    return sentence.replace(longest, f"{longest[:3]}-\n{longest[3:]}")


def typed(name, template, *, page=f"{BEFORE}\n\n{{}}\n\n{AFTER}\n", encoding="utf-8", change=str):
    def write(path, sentence):
        first, rest = halves(sentence := change(sentence))
        path.write_bytes(page.format(template.format(s=sentence, first=first, rest=rest)).encode(encoding))

    WRITERS[name] = write


def ligatures(text):
    return text.replace("ffi", "ﬃ").replace("fi", "ﬁ").replace("fl", "ﬂ")


typed("plain.txt", "{s}")
typed("wrapped.txt", "{first}\n{rest}")
typed("heading.txt", "Hiring notes\n{s}")
typed("hyphenated.txt", "{s}", change=hyphenated)
typed("ligature.txt", "{s}", change=ligatures)
typed("unicode.txt", "{first}\u00a0{rest}", encoding="utf-16")
typed("bold.md", "**{first}** {rest}")
typed("italic.md", "_{first}_ *{rest}*")
typed("link.md", "[{first}](https://example.org/a_(b)) {rest}")
typed("reference.md", "[{first}][staff][^1] {rest}\n\n[staff]: https://example.org")
typed("table.md", "| Topic | Advice |\n|---|---|\n| Hiring | {s} |\n| Parking | Free |")
typed("bare-table.md", "Topic | Advice\n--- | ---\nHiring | {s}")
typed("list.md", "Tips\n- Be brief\n  1. {s}\n- Be kind")
typed("tasks.md", "- [x] Be brief\n- [ ] {s}")
typed("quote.md", "> {first}\n> {rest}")
typed("heading.md", "## {s}\nMore below")
typed("underlined.md", "Hiring\n======\n{s}")
typed("code.md", "```text\n{s}\n```")
typed("tags.md", "<div><b>{first}</b>&nbsp;{rest}</div>")
typed("comment.md", "<!-- {s} -->")
typed("front.md", 'title: Notes\nsummary: "{s}"', page=f"---\n{{}}\n---\n{BEFORE}\n\n{AFTER}")
typed("toml.md", 'summary = "{s}"', page=f"+++\n{{}}\n+++\n{BEFORE}\n\n{AFTER}")

PAGE = f"<!doctype html><p>{BEFORE}</p>{{}}<p>{AFTER}</p>"
typed("cell.html", "<table><tr><td>Hiring<td>{s}<tr><td>Parking<td>Free</table>", page=PAGE)
typed("inline.html", "<p><a href=#><my-tag>{first}</my-tag></a>\n  <em>{rest}</em>", page=PAGE)
typed("entities.html", "<p>{first}&#32;{rest}", page=PAGE, change=lambda s: s.replace("io", "&#105;&shy;o"))
typed("break.html", "<p>Hiring notes<br>{s}", page=PAGE)
typed("declared.html", '<meta charset="windows-1251"><p>Привет<p>{s}', page=PAGE, encoding="cp1251")
typed("unclosed.html", "<div><font>" * 3000 + "{s}", page=PAGE)
typed("after-the-end.html", "</body></html><p>{s}", page=PAGE)
typed("title.html", "<title>{s}</title>", page=PAGE)
typed("picture.html", '<img alt="{s}">', page=PAGE)
typed("input.html", '<form><label>Notes <input value="{s}"> (optional)</label></form>', page=PAGE)
typed("submit.html", '<INPUT TYPE="Submit" VALUE="{s}">', page=PAGE)
typed("placeholder.html", '<textarea placeholder="{s}"></textarea>', page=PAGE)
typed("tooltip.html", '<img alt="A desk" title="{s}">', page=PAGE)
typed("aria.html", '<button aria-label="{s}"></button>', page=PAGE)
typed("choices.html", '<select><optgroup label="{s}"><option>Yes</select>', page=PAGE)
typed("suggestions.html", '<datalist><option value="{s}"></datalist>', page=PAGE)
typed("preview.html", '<meta property="og:description" content="{s}">', page=PAGE)
typed("frame.html", '<iframe srcdoc="<p><b>{first}</b> {rest}"></iframe>', page=PAGE)
typed("input.md", 'Notes <input value="{s}">')
typed("link-title.md", '[Hiring](https://example.org "{s}")')


def flowed(path, *story):
    story = [Paragraph(BEFORE), *story, Paragraph(AFTER, STYLES["BodyText"])]
    SimpleDocTemplate(str(path)).build(story)


def drawn(path, *pages, font="Helvetica"):
    """Each page is a list of (x, y, lines)."""
    canvas = Canvas(str(path), initialFontName=font)
    for page in [[(72, 780, BEFORE), *pages[0]], *pages[1:], [(72, 780, AFTER)]]:
        for x, y, lines in page:
            for number, line in enumerate(lines.split("\n")):
                canvas.drawString(x, y - 14 * number, line)
        canvas.showPage()
    canvas.save()


WRITERS["heading.pdf"] = lambda path, s: flowed(path, Paragraph("Hiring", STYLES["Heading2"]), Paragraph(s))
WRITERS["cell.pdf"] = lambda path, s: flowed(path, Table([["Hiring", s], ["Parking", "Free"]]))
WRITERS["plain-heading.pdf"] = lambda path, s: drawn(path, [(72, 700, f"Hiring notes\n{s}")])
WRITERS["lines.pdf"] = lambda path, s: drawn(path, [(72, 700, s.replace(" ", "\n", 2))])
WRITERS["hyphenated.pdf"] = lambda path, s: drawn(path, [(72, 700, hyphenated(s))])


@writes("justified.pdf")
def _(path, sentence):
    style = ParagraphStyle("narrow", alignment=TA_JUSTIFY, rightIndent=340, spaceBefore=12)
    flowed(path, Paragraph(sentence, style))


@writes("pages.pdf")
def _(path, sentence):
    first, rest = halves(sentence)
    drawn(path, [(72, 90, first), (290, 40, "1")], [(72, 810, "Staff handbook"), (72, 780, rest)])


@writes("columns.pdf")
def _(path, sentence):
    """Drawn row by row, across both columns."""
    first, rest = halves(sentence)
    drawn(path, [(72, 700, "Lunch is served"), (320, 700, first), (72, 686, "at noon."), (320, 686, rest)])


@writes("next-column.pdf")
def _(path, sentence):
    first, rest = halves(sentence)
    drawn(path, [(72, 90, first), (320, 700, rest)])


@writes("ligature.pdf")
def _(path, sentence):
    pdfmetrics.registerFont(ttfonts.TTFont("Vera", f"{reportlab.__path__[0]}/fonts/Vera.ttf"))
    drawn(path, [(72, 700, sentence.replace("fi", "ﬁ"))], font="Vera")


@writes("aes.pdf")
def _(path, sentence):
    drawn(path, [(72, 700, sentence)])
    writer = PdfWriter(clone_from=path)
    writer.encrypt("", "owner", algorithm="AES-256")
    writer.write(path)


@writes("comment.pdf")
def _(path, sentence):
    flowed(path)
    writer = PdfWriter(clone_from=path)
    writer.add_annotation(0, Text(rect=(50, 550, 200, 650), text=sentence))
    writer.write(path)


def in_word(name):
    def register(add):
        @writes(name)
        def _(path, sentence):
            document = docx.Document()
            document.add_paragraph(BEFORE)
            add(document, sentence)
            document.add_paragraph(AFTER)
            document.save(path)

    return register


@in_word("runs.docx")
def _(document, sentence):
    paragraph = document.add_paragraph()
    for start in range(0, len(sentence), 4):
        paragraph.add_run(sentence[start : start + 4]).bold = start % 8 == 0


@in_word("table.docx")
def _(document, sentence):
    document.add_table(1, 2).cell(0, 1).add_table(1, 1).cell(0, 0).text = sentence


in_word("break.docx")(lambda document, s: document.add_paragraph(f"Hiring notes\n{s}"))
in_word("header.docx")(lambda document, s: document.sections[0].header.add_paragraph(s))
in_word("footer.docx")(lambda document, s: document.sections[0].first_page_footer.add_paragraph(f"Acme\t{s}"))
in_word("comment.docx")(lambda document, s: document.add_comment(document.paragraphs[0].runs, s))


def word_paragraph(sentence):
    return f"<w:p><w:r><w:t>{sentence}</w:t></w:r></w:p>"


@in_word("footnote.docx")
def _(document, sentence):
    note = f'<w:footnote w:id="1">{word_paragraph(sentence)}</w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>"
    kind = docx.opc.constants.CONTENT_TYPE.WML_FOOTNOTES
    part = Part(PackURI("/word/footnotes.xml"), kind, notes.encode(), document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)


@in_word("text-box.docx")
def _(document, sentence):
    """Word writes a text box twice, the second time for older programs."""
    box = f"<w:txbxContent>{word_paragraph(sentence)}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
    both += f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    spaces = f'{nsdecls("w")} xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
    document.paragraphs[0].runs[0].element.append(
        parse_xml(f"<mc:AlternateContent {spaces}>{both}</mc:AlternateContent>")
    )


def in_sheet(name, rows, *, hidden=False):
    @writes(name)
    def _(path, sentence):
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet().write_column("A1", ["text", BEFORE, AFTER])
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, [cell.format(sentence) for cell in row])
            if hidden:
                sheet.hide()


in_sheet("second-sheet.xlsx", [["Ref", "Remark"], ["r1", "{}"]])
in_sheet("hidden-sheet.xlsx", [["{}"]], hidden=True)
in_sheet("unnamed-column.xlsx", [["id", "text"], ["r1", LONG, "{}"]])


def on_sheet(name, add):
    @writes(name)
    def _(path, sentence):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_column("A1", ["text", BEFORE, AFTER])
            add(sheet, "B2", sentence)


on_sheet("comment.xlsx", xlsxwriter.worksheet.Worksheet.write_comment)
on_sheet("text-box.xlsx", xlsxwriter.worksheet.Worksheet.insert_textbox)


def in_table(name, rows, *, encoding="utf-8", **dialect):
    @writes(name)
    def _(path, sentence):
        out = io.StringIO()
        csv.writer(out, **dialect).writerows([cell.format(sentence) for cell in row] for row in rows)
        path.write_bytes(out.getvalue().encode(encoding))


in_table("shorter-column.csv", [["title", "answer"], ["Hours", BEFORE], ["{}", LONG], ["Guests", AFTER]])
in_table("beside-text.csv", [["text", "note"], [BEFORE, ""], [LONG, "{}"], [AFTER, ""]])
in_table("headerless.csv", [["1", "{}"], ["2", BEFORE], ["3", AFTER]])
in_table("headerless-column.csv", [["{}"], [BEFORE], [AFTER]])
in_table("above-header.csv", [["{}"], ["id", "text"], ["a", BEFORE], ["b", AFTER]])
in_table("markdown-cell.csv", [["text"], [BEFORE], ["# Tips\n\n| Hiring | **{}** |"], [AFTER]])
in_table("excel.csv", [["by", "text"], ["Zoë", BEFORE], ["Zoë", "{}"], ["€", AFTER]], encoding="cp1252")
typed("quote.tsv", '"Hiring" notes\t{s}', page=f"title\ttext\nHours\t{BEFORE}\n{{}}\nGuests\t{AFTER}\n")


@writes("pandas.json")
def _(path, sentence):
    pandas.DataFrame({"ask": ["Hours", sentence, "Guests"], "reply": [BEFORE, LONG, AFTER]}).to_json(path)


@writes("nested.jsonl")
def _(path, sentence):
    rows = [{"text": BEFORE}, {"text": LONG, "metadata": {"notes": [sentence]}}, {"text": AFTER}]
    path.write_text("\n".join(map(json.dumps, rows)))


def in_json(name, build):
    WRITERS[name] = lambda path, sentence: path.write_text(json.dumps(build(sentence), indent=1))


def texts(*sentences):
    return [{"text": sentence} for sentence in sentences]


in_json("beside-the-list.json", lambda s: {"kind": "export", "summary": s, "rows": texts(BEFORE, AFTER)})
in_json("two-lists.json", lambda s: {"open": texts(BEFORE, s), "closed": texts(AFTER)})
in_json("deep-list.json", lambda s: {"data": {"tickets": texts(BEFORE, s, AFTER)}})
in_json("edited-frame.json", lambda s: {"text": {"0": BEFORE, "1": s, "2": AFTER}, "by": {"0": "Al"}})
in_json("series.json", lambda s: {"doc1": BEFORE, "doc2": s, "doc3": AFTER})
in_json("keys.json", lambda s: {"When do you open?": BEFORE, s: LONG, "What do guests do?": AFTER})
