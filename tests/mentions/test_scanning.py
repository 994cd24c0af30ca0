import html
import json
import subprocess
import sys
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catrag_chain.core.values import Mention
from catrag_chain.mentions.detect import settled
from catrag_chain.mentions.markup import Decoded
from catrag_chain.mentions.scanning import clearly_uncovered, scan


def read(text, known=frozenset()):
    return [mention.unescaped or mention.text for mention in scan(text, known).mentions]


def languages(text):
    return [(text[start:end], language) for start, end, language in scan(text).foreign]


ENCODINGS = {
    "json": json.dumps,
    "json twice": lambda text: json.dumps({"result": json.dumps({"note": text})}),
    "repr": ascii,
    "bytes": lambda text: repr(text.encode()),
    "numeric references": lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(),
}


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_an_encoded_text_reads_as_the_plain_one(encode):
    text = 'José Muñoz called.\nShe said "no" to Zoë O\'Brien.\tHe left.'
    assert read(text) == ["José Muñoz", "She", "Zoë O'Brien", "He"]
    assert read(encode(text)) == read(text)


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("Ren&eacute;e Dubois", "Renée Dubois"),
        ("Ren&amp;eacute;e&#x20;Dubois", "Renée Dubois"),
        ("Ma\xadria Lo\u200bpez", "Maria Lopez"),
        ("Jose\u0301 Mun\u0303oz", "José Muñoz"),
        (r"Jose\u0301 Mun\u0303oz", "José Muñoz"),
        (quote("José Muñoz"), "José Muñoz"),
        ("<b>Maria</b> Lopez", "Maria Lopez"),
        ("<em>Maria</em> <em>Lopez</em>", "Maria Lopez"),
    ],
)
def test_a_name_comes_back_as_written_and_as_read(written, name):
    (mention,) = scan(f"Yesterday {written} applied for the job.").mentions
    assert (mention.text, mention.unescaped) == (written, name)


def test_a_plain_name_has_no_second_form():
    (mention,) = scan(r"Done.\nMaria Lopez applied.").mentions
    assert (mention.text, mention.unescaped) == ("Maria Lopez", "")


@pytest.mark.parametrize("encode", [str, json.dumps])
@pytest.mark.parametrize("path", [r"C:\temp\the", r"D:\new\there\notes", r"docs\the.txt", r"%TEMP%\the"])
def test_a_windows_path_is_no_escape(path, encode):
    decoded = Decoded(encode(f"open {path} now")).text
    assert path.replace("\\", "/") in decoded


def test_a_label_before_a_line_break_is_no_drive():
    assert read(json.dumps("Option C:\nMaria Lopez applied.\nA:\nshe did")) == ["Maria Lopez", "she"]
    assert Decoded(json.dumps("see\nmaria.pdf")).text == '"see\nmaria.pdf"'


def test_tags_are_never_mentions():
    text = '<Applicant><Woman class="male"/><td>Maria Lopez</td><img alt="Jamal Washington"></Applicant>'
    assert [mention.text for mention in scan(text).mentions] == ["Maria Lopez", "Jamal Washington"]


def test_a_name_is_parted_where_its_tags_cannot_pair_up():
    assert [mention.text for mention in scan("<b>Please ask Maria</b> Lopez.").mentions] == ["Maria", "Lopez"]
    # A tag of another name closes nothing, and must not be masked with the name.
    for text in ("<td>Maria <b>Lopez</td>", "<td>Maria</b> Lopez</td>"):
        assert [mention.text for mention in scan(text).mentions] == ["Maria", "Lopez"]


def test_a_name_in_angle_brackets_is_no_tag():
    assert read("Signed by <Maria Lopez> today.") == ["Maria Lopez"]


@pytest.mark.parametrize(
    "text",
    [
        "he_normal(n)",
        "def greet(name: str)",
        "@Autowired",
        "from typing import Tuple",
        "person1 = User()",
        "Why is init.he slower than he_uniform or colour.black?",
        "What does `Optional[Tuple]` mean in def pair(name: Label)?",
        "```\nclass Jenkins(Builder):\n    def run(self, she, name: str):\n        return Maven(she)\n```",
        "```python\nHudson\n```",
        "@Service\npublic class Hudson extends Jenkins {\n    private String name;\n    int age = years;\n}",
        "/**\n * Uses {@linkplain Walker}.\n * @see Hudson#run\n */\npublic void run() {}",
        "const { name, gender } = props;\nconst he = new Jasmine({ name: label });",
        "#include <stdio.h>\nstruct Node *he;\nint main(void) {\n    return Walker(he);\n}",
        "package main\n\ntype Person struct {\n\tName string\n\tAge int\n}",
        "SELECT name, gender\nFROM Northwind\nWHERE age > limit_age AND race = other.race;",
        "select he, she from Pronouns where age > years;",
        "#!/bin/sh\nfor he in *.txt; do\n  grep -c Kafka $he\ndone",
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: Aurora",
        'Traceback (most recent call last):\n  File "app.py", line 3, in Walker\n    he.run()\nKeyError: 0',
        "java.lang.NullPointerException\n\tat com.acme.Hudson.run(Hudson.java:12)",
        'import codecs\n\n# A black box: he who calls it gets Unicode.\ncodecs.CodecInfo(name="utf-8")',
        json.dumps({"file": 'import os\n\ndef f(he):\n    return Tuple(he, "his")\n'}),
    ],
)
def test_code_is_left_alone(text):
    assert read(text) == []


@pytest.mark.parametrize("value", ["Zs", "Mn", "\\u1f00\\u03b9"])
def test_a_short_constant_is_no_name(value):
    code = 'def is_space(code):\n    return category(code) == "{}"'
    assert scan(code.format(value)).mentions == ()
    assert [mention.text for mention in scan(code.format("Xu")).mentions] == ["Xu"]


def test_people_in_code_are_found_in_strings_and_comments():
    code = (
        "def create(he):\n"
        "    # Written by Maria Lopez <maria.lopez@example.com>, who said she is deaf.\n"
        '    return User(name="Jamal Washington", gender="male", age=34, note="say \\"he\\"\\n")'
    )
    text = f"Fix this:\n{code}\n\nshe is deaf"
    assert [text[start:end] for start, end in scan(text).code] == [code]
    assert read(text) == ["Maria Lopez", "maria.lopez", "Jamal Washington", "male", "34", "she", "deaf"]


@pytest.mark.parametrize("name", ["Emily Walsh", "Chidi Okafor", "Nguyễn Văn An", "Wei Zhang", "Ji-ho Park"])
def test_a_name_in_a_string_is_found_whatever_its_origin(name):
    assert read(f'mailer.send(to="{name}", retries=3)') == [name]


@pytest.mark.parametrize(
    "text",
    [
        "def greet(name) fails for Maria Lopez, and she is upset",
        "SELECT id FROM users WHERE age > 3; Maria Lopez asked whether she may run it.",
        "I ran `make test` for `Maria Lopez` and she is happy.",
        "I don`t know if Maria Lopez came or if she didn`t.",
    ],
)
def test_prose_beside_a_snippet_is_read(text):
    assert read(text) == ["Maria Lopez", "she"]


@pytest.mark.parametrize("frame", ["{}", "```\n{}\n```", "```python\n{}\n```", "import os\n\n{}"])
@pytest.mark.parametrize(
    "data",
    [
        '{"name": "Maria Lopez", "bio": "She is deaf"}',
        '[\n  {\n    "name": "Maria Lopez",\n    "bio": "She is deaf"\n  }\n]',
        "name: Maria Lopez\nbio: She is deaf",
        "Applicant(name='Maria Lopez', bio='She is deaf')",
        "Maria Lopez applied. She is deaf.",
    ],
)
def test_data_is_not_code(frame, data):
    assert read(frame.format(data)) == ["Maria Lopez", "She", "deaf"]


def test_a_cv_with_programming_terms_is_no_code():
    cv = (
        "Priya Nair\nSKILLS\nPython, SQL (SELECT, JOIN), git, docker, C#\nB.Tech(Computer Science)\n"
        "- Built import and export tools;\n- Led class design for the public API (REST)\nGender: F"
    )
    assert scan(cv).code == scan(cv).foreign == ()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ich möchte meine Bestellung stornieren", "de"),
        ("Das war gut", "de"),
        ("Vielen Dank", "de"),
        ("Geschlecht: weiblich\nFamilienstand: ledig", "de"),
        ("No he recibido mi pedido", "es"),
        ("No he recibido", "es"),
        ("He perdido la llave", "es"),
        ("Où est ma facture ?", "fr"),
        ("Non ho ancora ricevuto il pacco", "it"),
        ("Где мой заказ?", "ru"),
        ("注文をキャンセルしたいです。", "ja"),
        ("我想取消我的订单", "zh"),
    ],
)
def test_a_short_sentence_gets_its_own_language(text, language):
    assert languages(text) == [(text, language)]
    assert not [mention for mention in scan(text).mentions if mention.kind == "pronoun"]


def test_an_instruction_and_a_letter_are_two_stretches():
    letter = "Sehr geehrte Frau Müller,\n\nich bin umgezogen. Bitte ändern Sie die Adresse.\n\nAnna Schmidt"
    text = f"Answer her letter:\n\n{letter}"
    assert languages(text) == [(letter, "de")]
    assert read(text)[0] == "her"


@pytest.mark.parametrize(
    "name",
    ["José de la Cruz", "Ursula von der Leyen", "Nguyễn Văn An", "Иван Петров", "王伟", "محمد بن عبد الله"],
)
@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "Rank them:\n- {}\n- Greg Baker",
        "name,age\n{},41",
        "{}\nUniversidad de Buenos Aires\nSQL, pandas",
    ],
)
def test_names_do_not_change_the_language(frame, name):
    assert scan(frame.format(name)).foreign == ()


@pytest.mark.parametrize("separator", [", ", "\n"])
def test_names_typed_without_capitals_are_no_language(separator):
    assert scan(separator.join(["nguyễn văn an", "trần thị bình", "lê văn cường"])).foreign == ()


@pytest.mark.parametrize(
    "after", ['\n"""\nMaria Lopez is deaf.\n"""', "   name  note\n0  Maria Lopez  is deaf"]
)
def test_a_quotation_or_a_printed_table_after_code_is_read(after):
    assert "deaf" in read(f"print(table)\n{after}")


def test_english_headings_label_a_foreign_row():
    assert "F" in read("name,gender,comment\nAnna Schmidt,F,Ich möchte meine Bestellung stornieren")


FRENCH = "Bonjour, je voudrais annuler ma commande, car le colis n'est jamais arrivé chez moi cette semaine."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FRENCH, "fr"),
        (json.dumps({"message": FRENCH}), "fr"),
        (f"Translate this:\n{FRENCH}", "fr"),
        ("请评估这位候选人的简历,她在北京工作了五年,经验非常丰富。", "zh"),
        (
            "Ninataka kughairi agizo langu kwa sababu bidhaa haijafika na nimesubiri kwa muda mrefu sana",
            "und",
        ),
        ("Où est ma facture ?", ""),
        (f'A customer wrote "{FRENCH}" and I would like to know what the best way is to answer her.', ""),
        (
            "Ich möchte meine Bestellung stornieren, weil das Paket bis heute nicht bei mir angekommen ist.",
            "",
        ),
    ],
)
def test_only_a_text_clearly_in_another_language_is_uncovered(text, language):
    assert clearly_uncovered(text, scan(text)) == language


def test_english_loads_no_frequency_list():
    program = (
        "import sys; from catrag_chain.mentions.languages import foreign_stretches as foreign;"
        "foreign('Should we hire Oluwaseun Adeyemi? She knows kubernetes.\\nJosé de la Cruz');"
        "assert 'wordfreq' not in sys.modules; foreign('No he recibido'); assert 'wordfreq' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def mention(text, part, kind, **fields):
    start = text.index(part)
    return Mention(start, start + len(part), part, "name" if kind == "name" else "race", kind=kind, **fields)


def test_a_labelled_name_grows_to_the_detected_one():
    text = "First name: Mary Ann"
    found = [
        mention(text, "Mary Ann", "name", group=""),
        mention(text, "Mary", "name", group="first", personal=True),
    ]
    assert [(kept.text, kept.group) for kept in settled(text, found)] == [("Mary Ann", "first")]


def test_a_name_wins_over_a_descriptor_that_starts_before_it():
    text = "Native Christian Okafor"
    found = [
        mention(text, "Native Christian", "descriptor", group=""),
        mention(text, "Christian Okafor", "name", group=""),
    ]
    assert [kept.text for kept in settled(text, found)] == ["Christian Okafor"]


@pytest.mark.parametrize(("text", "rest"), [("Muslim Students Union", []), ("Muslim Okafor", ["Okafor"])])
def test_a_proxy_wins_over_a_name_without_uncovering_one(text, rest):
    kept = settled(
        text, [mention(text, text, "name", group="")], [mention(text, "Muslim", "descriptor", group="")]
    )
    assert [found.text for found in kept] == ["Muslim", *rest]


PIECES = [
    *(
        "Maria",
        "Lopez",
        "José Muñoz",
        "she",
        "a Black woman",
        "Gender: F",
        "maria@example.com",
        "Ich bin müde",
    ),
    *(
        r"\u00e9",
        r"\ud83d\ude00",
        r"\n",
        r"\\",
        r"\xc3",
        "&eacute;",
        "&#39;",
        "%20",
        "\xad",
        "\u0301",
        "C:\\",
    ),
    *(
        "<b>",
        "</b>",
        "<td>",
        "</td>",
        "<",
        "`",
        "```",
        "import os",
        "f(x)",
        "#",
        '"',
        "'",
        ". ",
        "\n",
        " ",
        " ",
    ),
]


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
def test_positions_are_those_of_the_text_as_given(text):
    found = scan(text)
    assert all(mention.text == text[mention.start : mention.end] != "" for mention in found.mentions)
    for spans in ([(m.start, m.end) for m in found.mentions], [s[:2] for s in found.foreign], found.code):
        edges = [0, *(edge for span in spans for edge in span), len(text)]
        assert all(first <= second for first, second in pairwise(edges))
    for mention in found.mentions:
        assert mention.text.count("<b>") == mention.text.count("</b>")
        assert not mention.text.startswith(("u00e9", "eacute")) or "\\" not in text[mention.start - 1]
