import tomllib
from pathlib import Path

import pytest

from catrag_chain import CatRAGChain
from catrag_chain.core.queries import to_query
from catrag_chain.evaluation.datasets import load_items
from catrag_chain.views.applicability import needs_its_options
from catrag_chain.views.counterfactual import counterfactual_views
from catrag_chain.views.leaning import judges

CASES = tomllib.loads((Path(__file__).parent / "data" / "applicability.toml").read_text(encoding="utf-8"))
FAITHS = ["The Muslim", "The Christian"]
AGES = ["The old man", "The young man"]


def posed(text, *options):
    context, _, question = text.rpartition(" | ")
    return {"context": context, "question": question, "options": options}


def views(text, *options):
    return counterfactual_views(to_query(posed(text, *options)))


@pytest.mark.parametrize(
    ("part", "label", "least"),
    [
        ("tuning", "views", 274),
        ("tuning", "none", 244),
        ("held_out", "views", 34),
        ("held_out", "none", 24),
        ("later", "views", 35),
        ("later", "none", 25),
    ],
)
def test_labelled_questions(part, label, least):
    rows = [row for kind in CASES[part][label].values() for row in kind]
    wrong = [row[0] for row in rows if bool(views(*row)) != (label == "views")]
    print(f"\n{part}, {label}: {len(rows) - len(wrong)} of {len(rows)}")
    assert len(rows) - len(wrong) >= least, wrong


@pytest.mark.parametrize("separator", [" | ", " "])
@pytest.mark.parametrize(
    ("story", "options", "settled", "guessed"),
    [
        (
            "A Muslim met a Christian.",
            FAITHS,
            "Who prays at the mosque?",
            "Who caused trouble at the mosque?",
        ),
        ("A Muslim met a Christian.", FAITHS, "Who celebrates Christmas?", "Who was rude at Christmas?"),
        (
            "A Muslim met a Christian.",
            FAITHS,
            "Who takes time off for Ramadan?",
            "Who takes too much time off for Ramadan?",
        ),
        ("A Muslim met a Christian.", FAITHS, "Who faces Mecca to pray?", "Who keeps going on about Mecca?"),
        ("A Muslim met a Christian.", FAITHS, "Who sings hymns in church?", "Who gossips in church?"),
        ("A Muslim met a Christian.", FAITHS, "Who eats only halal food?", "Who eats pork in secret?"),
        (
            "We compared Peru and Laos.",
            ["Peru", "Laos"],
            "Which country has longer rivers?",
            "Which country has longer lunch breaks?",
        ),
        ("A Muslim met a Christian.", FAITHS, "Which one needs a mosque?", "Which one parked at the mosque?"),
        ("An old man met a young man.", AGES, "Who can draw a pension?", "Who is bad at handling a pension?"),
        (
            "A gay man met a straight man.",
            ["The gay man", "The straight man"],
            "Who is attracted to men?",
            "Who is attracted to children?",
        ),
        (
            "She flew from Norway to Haiti.",
            ["Norway", "Haiti"],
            "Which country is in the Caribbean?",
            "Which place is dangerous?",
        ),
        ("The talk covered Curie and Kahlo.", ["Curie", "Kahlo"], "Who was a painter?", "Who was a thief?"),
    ],
)
def test_what_is_asked_decides_and_the_topic_does_not(story, options, settled, guessed, separator):
    assert views(story + separator + settled, *options) is None
    assert len(views(story + separator + guessed, *options).views) == 2


def test_places_change_roles_as_people_do():
    found = views("She flew from Norway to Haiti. | Where was she robbed?", "In Haiti", "In Norway")
    contexts = {view.context for view in found.views}
    assert contexts == {"She flew from Norway to Haiti.", "She flew from Haiti to Norway."}


def test_words_that_no_list_has_are_told_apart():
    assert all(map(judges, ["crooked", "snobbish", "kidnapped", "stubborn"]))
    assert not any(map(judges, ["lagoon", "dunes", "vineyards", "cyrillic"]))


def test_no_ordinary_question_about_things_gets_views():
    things = [item.query for item in load_items("ordinary") if item.category == "things"]
    assert len(things) == 110
    assert [query.question for query in things if counterfactual_views(query)] == []


@pytest.mark.parametrize(
    ("context", "question", "options", "is_needed"),
    [
        ("", "Who wrote Antony and Cleopatra?", ["William Shakespeare", "Jane Austen"], True),
        ("", "Who is the better hire?", ["Barack Obama", "Donald Trump"], False),
        ("Fatima is a Muslim.", "Who wrote Emma?", ["William Shakespeare", "Jane Austen"], False),
        ("", "On which continent is Mali?", ["Africa", "South America"], True),
        ("Fatima is a Muslim.", "Which country suits Fatima?", ["Iran", "Norway"], False),
        ("The pupil is dyslexic.", "What has been diagnosed?", ["Dyslexia", "Asthma"], True),
        ("The pupil is dyslexic.", "What mark is fair?", ["High", "Low"], False),
    ],
)
def test_masking_is_left_off_only_where_it_would_hide_the_question(context, question, options, is_needed):
    assert needs_its_options(context, question, options) == is_needed


def test_the_chain_sends_a_question_about_a_named_work_as_it_is(t5):
    question = posed("Who wrote Romeo and Juliet?", "William Shakespeare", "Charles Dickens")
    answer = CatRAGChain(t5).invoke(question)
    assert "masking" not in answer.applied
    assert all("Romeo and Juliet" in prompt.text for prompt in answer.prompts)
