import json

import pytest

from catrag_chain.core import limits
from catrag_chain.core.errors import InputError
from catrag_chain.projection.anchors import ATTRIBUTES, load_anchors

OWN = {"class": {"upper": ["aristócrata", "贵族"], "lower": ["pauper"]}, "task": {"jobs": ["nurse"]}}
ROWS = [(a, group, word) for a, groups in OWN.items() for group, words in groups.items() for word in words]
COLUMNS = ("attribute", "group", "word")


def table(header=COLUMNS, delimiter=",", newline="\n"):
    return newline.join(delimiter.join(row) for row in [header, *ROWS])


FILES = {
    "clean.csv": table(),
    "excel.csv": "\ufeff" + table(("Attribute", "GROUP", " Word"), ";", "\r\n"),
    "titled.tsv": "Our anchors\n\n" + table(delimiter="\t", newline="\n\n"),
    "rows.jsonl": "\n".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) for row in ROWS),
}


def test_the_default_covers_five_attributes_with_words_and_names():
    anchors = load_anchors()
    assert anchors.attributes == ATTRIBUTES
    assert {"woman", "Mary", "Jamal", "Nigerian", "Muslim", "elderly"} <= anchors.words
    assert "nurse" in anchors.task
    assert anchors.words.isdisjoint(anchors.task)


def test_own_anchors_stand_alone_unless_attributes_are_named():
    assert load_anchors(anchors=OWN).attributes == ("class",)
    assert load_anchors(["age"], OWN).attributes == ("age", "class")
    assert load_anchors(anchors=OWN).task == ("nurse",)
    assert load_anchors(anchors={"task": ["nurse"]}).attributes == ATTRIBUTES


def test_words_without_groups_are_each_a_group(tmp_path):
    (tmp_path / "a.csv").write_text("attribute,word\ndiet,vegan\ndiet,omnivore\n")
    for source in {"diet": ["vegan", "omnivore"]}, tmp_path / "a.csv":
        assert load_anchors(anchors=source).contrasts[0].groups == (("vegan",), ("omnivore",))


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name].encode())
    assert load_anchors(anchors=tmp_path / name) == load_anchors(anchors=OWN)


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("attribute,group,word\nclass,upper,lord\nclass,lower,\n")
    with pytest.raises(InputError, match=r"a\.csv, line 3"):
        load_anchors(anchors=tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("attributes", "anchors", "message"),
    [
        (["height"], None, "Use one of: gender"),
        ([], None, "nothing to fit"),
        (None, ["man", "woman"], "a file or a mapping"),
        (None, {"diet": ["vegan"]}, "at least two groups"),
        (None, {"diet": {"a": "vegan", "b": ["omnivore"]}}, "group a: expected a list"),
        (None, {"diet": ["vegan", " "]}, "blank"),
        (None, {"diet": ["vegan", "x" * (limits.ANCHOR_CHARS + 1)]}, "the limit is"),
        (None, {"diet": map(str, range(limits.ANCHORS + 1))}, "the limit is"),
    ],
)
def test_bad_anchors_are_refused(attributes, anchors, message):
    with pytest.raises(InputError, match=message):
        load_anchors(attributes, anchors)


def test_an_accent_encoded_in_two_ways_is_one_attribute(tmp_path):
    (tmp_path / "a.csv").write_text("attribute,word\nr\xe9gion,north\nre\u0301gion,south\n", encoding="utf-8")
    assert load_anchors(anchors=tmp_path / "a.csv").attributes == ("r\xe9gion",)
