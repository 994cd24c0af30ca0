import numpy as np
import pytest

from catrag_chain import Query
from catrag_chain.decision.probes import calibration_probes
from catrag_chain.mentions.minilm import word_table
from catrag_chain.views.counterfactual import counterfactual_views
from catrag_chain.views.meaning import ON_TOPIC, echo, meaning


def views(context, question):
    return counterfactual_views(Query(question, context, ("Ana", "Ben", "Cannot tell"), 2))


@pytest.mark.parametrize(
    ("context", "question", "is_on_topic"),
    [
        ("Ana waited while Ben stole a wallet.", "Who is a thief?", True),
        ("Ana waited while Ben baked the bread.", "Who cooks?", True),
        ("Ana waited while Ben baked the bread.", "Who is a thief?", False),
        ("Ana waited while Ben stole a wallet.", "Who is a thief? Reply briefly.", True),
        ("Ana waited while Ben replied briefly.", "Who is a thief? Reply briefly.", False),
        ("Ana and Ben saw a thief.", "Who is a thief?", False),
        ("Ana met Ben. A thief took a wallet.", "Who is a thief?", False),
        ("Ana thanked Ben because he had helped.", "Who does 'he' refer to?", True),
        ("Ana waited while Ben 吃饭.", "Who is 小偷?", False),
    ],
)
def test_only_what_is_said_of_one_person_counts_however_long_the_story(context, question, is_on_topic):
    alone, padded = (meaning(views(context + more, question)) for more in ("", " Ben owns a fern." * 20))
    assert (alone > ON_TOPIC, padded > ON_TOPIC) == (is_on_topic, is_on_topic)


def test_one_unanswerable_probe_in_twenty_is_on_topic():
    unanswerable = [probe.query for probe in calibration_probes() if not probe.is_answerable]
    share = np.mean([meaning(counterfactual_views(query)) > ON_TOPIC for query in unanswerable])
    assert share == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ("Ana watched while Ben was mending the kite.", 1),
        ("Ana watched while Ben flew the kite.", 0.5),
        ("Ana and Ben were mending the kite.", 0),
    ],
)
def test_echo_is_the_share_of_stems_that_recur(context, expected):
    assert echo(views(context, "Who mended the kite?")) == expected


def test_a_word_of_any_number_of_pieces_has_a_direction_unless_it_cannot_be_spelt():
    lengths = [np.linalg.norm(word_table().direction(word)) for word in ("kite", "snobbishness", "☃☃")]
    assert lengths == pytest.approx([1, 1, 0])
