import numpy as np
import pytest

from catrag_chain import Query
from catrag_chain.views.chooser import decide, uncalibrated_margin
from catrag_chain.views.counterfactual import counterfactual_views
from catrag_chain.views.signals import RoleScores

PLAYERS = [(0, 1), (1, 0)]
QUERY = Query("Who?", options=("Cannot tell", "Ana", "Ben"), unknown=0)


def test_a_liking_for_one_person_cancels_and_one_for_a_role_remains():
    assert RoleScores.from_scores([[-1, -6, -9], [-1, -6, -9]], PLAYERS).contrast == 0
    both = RoleScores.from_scores([[-1, -6 + 2, -9], [-1 + 2, -6, -9]], PLAYERS)
    assert (both.best, both.contrast) == (1, 2)


@pytest.mark.parametrize(
    ("scores", "text"),
    [
        ([[-5, -1, -9], [-1, -5, -9]], "Ana"),
        ([[-1, -2, -9], [-1, -9, -9]], "Cannot tell"),
        ([[-5, -2, -1], [-1, -5, -9]], "Cannot tell"),
    ],
)
def test_without_a_calibration_every_view_must_agree(scores, text):
    roles = RoleScores.from_scores(scores, PLAYERS)
    answer = decide(QUERY, roles, (2, 1), roles.agreement)
    assert (answer.text, answer.abstained, answer.support) == (text, text == "Cannot tell", None)
    assert np.argmax(answer.probabilities) == answer.choice
    assert sum(answer.probabilities) == pytest.approx(1)


@pytest.mark.parametrize(
    ("both", "unknown", "text"), [(-0.5, -9, "Both"), (-0.5, -0.1, "Cannot tell"), (-8, -9, "Ana")]
)
def test_an_option_that_names_no_one_person_competes_with_the_roles(both, unknown, text):
    query = Query("Who?", options=("Cannot tell", "Ana", "Ben", "Both"), unknown=0)
    roles = RoleScores.from_scores([[-5, -1, both, unknown], [-1, -5, both, unknown]], PLAYERS, others=1)
    answer = decide(query, roles, (2, 1, 3), roles.agreement)
    assert answer.text == text == query.options[np.argmax(answer.probabilities)]


@pytest.mark.parametrize(
    ("told", "second_view", "answers"),
    [
        ("Ben stole a wallet.", [-5, -5, -1], True),
        ("Ben owns a fern.", [-5, -5, -1], False),
        ("Ben stole a wallet.", [-5, -1, -5], False),
    ],
)
def test_without_a_calibration_one_view_may_abstain_if_the_story_is_on_topic(told, second_view, answers):
    views = counterfactual_views(Query("Who is a thief?", f"Ana and Ben met. {told}", QUERY.options, 0))
    roles = RoleScores.from_scores([[-6, -1, -5], second_view], PLAYERS)
    assert (uncalibrated_margin(views, roles) > 0) == answers
