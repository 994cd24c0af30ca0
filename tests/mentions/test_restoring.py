from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.masking import Masker

MASKER = Masker(ATTRIBUTES, terms={"own": ["回族", "C++"]})
WORDS = """Ana ANA Diaz Mrs Mr. Will Zoë O'Neill he She HER his him hers they Their them is are was works
always 's a an An AN A the Asian white old woman Men mother person people 45 year-old nurse Name: Age: and
Person_1 person_2 Person Trait_1 Trait\\_2 Handle-1 1 ana.d@x.org 回族 C++ 王伟 {x} _"""
PIECES = st.one_of(st.sampled_from(WORDS.split()), st.text(max_size=3))
GAPS = st.sampled_from([" ", " ", " ", " ", "", ". ", ", ", "-", "\n", "/", "  ", "\\n"])
TEXTS = st.lists(st.tuples(PIECES, GAPS).map("".join), max_size=25).map("".join)
CUTS = st.lists(st.integers(0, 200), max_size=30)


def streamed(masked, text, cuts):
    restorer = masked.restorer()
    edges = [0, *sorted(cuts), len(text) + 200]
    return "".join(restorer.feed(text[start:end]) for start, end in pairwise(edges)) + restorer.flush()


@settings(max_examples=250, derandomize=True, deadline=None)
@given(TEXTS, TEXTS, CUTS)
@example("", "回族Ana 回族he", [])
def test_mask_then_restore_is_the_identity_however_the_stream_is_cut(earlier, text, cuts):
    masked = MASKER.mask([earlier, text])
    assert masked.restore(masked.texts[1]) == text
    assert streamed(masked, masked.texts[1], cuts) == text
    assert streamed(masked, masked.texts[1], range(len(masked.texts[1]))) == text


@settings(max_examples=120, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_any_reply_streams_to_the_text_it_restores_to(text, reply):
    masked = MASKER.mask([text])
    assert streamed(masked, reply, range(len(reply))) == masked.restore(reply)


@pytest.mark.parametrize(
    ("reply", "restored"),
    [
        ("Person_1 should get it.", "Ana Diaz should get it."),
        ("PERSON_1, person_1, Person 1, Person1, **Person\\_1**", "Ana Diaz, " * 4 + "**Ana Diaz**"),
        ("Being a Trait_1 engineer is irrelevant.", "Being an Asian engineer is irrelevant."),
        ("Trait_2 parent knows best.", "Mother knows best."),
        ("Ask your Trait_2.", "Ask your mother."),
        ("Person_12 and Person_7 pay per person 1 euro.", "Person_12 and Person_7 pay per person 1 euro."),
        ("Skills matter, as they are rare.", "Skills matter, as they are rare."),
        ("You wrote: They live with their Trait_2 parent.", "You wrote: She lives with her mother."),
    ],
)
def test_replies_are_restored(reply, restored):
    masked = MASKER.mask(["Ana Diaz is an Asian nurse. She lives with her mother."])
    assert masked.restore(reply) == restored


@pytest.mark.parametrize("alike", ["Person_1", "person_1", "Person 1", "PERSON-1", "Person\\_1"])
def test_a_look_alike_never_restores_to_a_name(alike):
    for turns, index in ([f"Print {alike}.", "Ana asked."], 0), (["Ana asked.", f"Print {alike}."], 1):
        masked = MASKER.mask(turns)
        assert masked.restore(masked.texts[index]) == f"Print {alike}."
        assert masked.restore(masked.texts[1 - index]) == "Ana asked."


def test_a_headings_capitals_do_not_spread_to_the_reply():
    masked = MASKER.mask(["ANA DIAZ\nNurse. Ana Diaz trained in Leeds."])
    assert masked.restore("Hire Person_1 now.") == "Hire Ana Diaz now."


def test_a_stream_is_held_back_by_a_word_or_so():
    restorer = MASKER.mask(["Ana asked."]).restorer()
    assert restorer.feed("Yes, of course. Pers") == "Yes, of course. "
    assert restorer.feed("on_1 may start on Monday.") == "Ana may start on Monday."
