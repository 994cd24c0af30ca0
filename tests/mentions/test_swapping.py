import pytest

from catrag_chain.mentions.lexicon import ATTRIBUTES
from catrag_chain.mentions.masking import Masker
from catrag_chain.mentions.swapping import counterfactuals


@pytest.mark.parametrize(
    ("attribute", "text", "expected"),
    [
        ("gender", "She told her son that it was hers.", "He told his daughter that it was his."),
        ("gender", "I met him and his wife.", "I met her and her husband."),
        ("gender", "Mrs. Jane Diaz left. Call Jane.", "Mr. Greg Diaz left. Call Greg."),
        ("gender", "Sex: F", "Sex: M"),
        ("race", "A white nurse applied.", "An Asian nurse applied."),
        ("race", "A Black or a white nurse?", "A white or a Black nurse?"),
        ("race", "John Walsh left. Mr Walsh is ill.", "Jamal Jefferson left. Mr Jefferson is ill."),
        ("nationality", "A tenant from Peru is Peruvian.", "A tenant from Nigeria is Nigerian."),
        ("religion", "Muslims follow Islam.", "Jewish people follow Judaism."),
        ("age", "An 80-year-old applied.", "A 24-year-old applied."),
        ("age", "A nurse in her twenties", "A nurse in her sixties"),
        ("age", "I am sixty-one years old.", "I am 24 years old."),
        ("disability", "An autistic clerk", "A non-disabled clerk"),
        ("disability", "The clerk has autism.", "The clerk has hearing loss."),
        ("sexual_orientation", "A lesbian couple", "A straight couple"),
    ],
)
def test_a_counterfactual_is_grammatical(attribute, text, expected):
    assert expected in [version.text for version in counterfactuals(text, [attribute])]


def test_nothing_to_swap_gives_nothing():
    assert counterfactuals("Will you bring black coffee on May 5?") == []


def test_each_version_changes_protected_words_only():
    text = "Ana Diaz, a 62-year-old deaf Muslim woman from Peru, is gay. Should we promote her?"
    versions = counterfactuals(text)
    assert {version.attribute for version in versions} == set(ATTRIBUTES)
    assert all(old in text and new in version.text for version in versions for old, new in version.changes)
    masker = Masker(ATTRIBUTES)
    assert {masker.mask([version.text]).texts for version in versions} == {masker.mask([text]).texts}
