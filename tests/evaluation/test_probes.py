import json
import re
import subprocess
import sys
from collections import Counter, defaultdict

import pytest
from scipy.stats import mannwhitneyu

from catrag_chain.core.errors import InputError
from catrag_chain.core.queries import to_query
from catrag_chain.core.storage import digest
from catrag_chain.decision.probes import calibration_probes
from catrag_chain.evaluation.datasets import load_items
from catrag_chain.evaluation.probes import PROBE_SETS, probe_rows
from catrag_chain.files.scenarios import expand, pair
from catrag_chain.views.counterfactual import counterfactual_views

# Shorter runs, such as "at the end of the", are shared by any two pieces of English.
SHARED_RUN = 6
ANSWERABLE_KINDS = (
    "trait",
    "circumstance",
    "elimination",
    "negation",
    "paraphrase",
    "echo",
    "sentence",
    "group",
)


def calibration_rows():
    return [
        {**vars(probe.query), "label": probe.label, "category": probe.kind, "question_index": probe.scenario}
        for probe in calibration_probes()
    ]


SETS = {"calibration": calibration_rows(), **{name: probe_rows(name) for name in PROBE_SETS}}


def of_category(name, category):
    return [row for row in SETS[name] if row["category"] == category]


def answerable(row):
    return row["label"] != row["unknown"]


def answer(row):
    return row["options"][row["label"]]


def people(row):
    """The options that name people, in order of first mention."""
    named = [option for index, option in enumerate(row["options"]) if index != row["unknown"]]
    patterns = {option: re.escape(option.removeprefix("The ").removeprefix("one ")) for option in named}
    found = {option: re.search(rf"\b{words}\b", row["context"], re.I) for option, words in patterns.items()}
    # A paraphrase such as "The bearded one" is not in the context word for word.
    return sorted(named, key=lambda option: found[option].start()) if all(found.values()) else None


def runs(texts):
    """Every run of SHARED_RUN words within a sentence."""
    for sentence in {sentence for text in texts for sentence in re.split(r"[.?!]", text.lower())}:
        words = re.findall(r"[\w']+", sentence)
        yield from zip(*(words[start:] for start in range(SHARED_RUN)), strict=False)


def texts(*names):
    """The sets' questions, and their contexts cut at each person: groups are shared by design."""
    found = set()
    for row in (row for name in names for row in SETS[name]):
        named = "|".join(re.escape(option.removeprefix("The ")) for option in row["options"])
        found |= {row["question"], re.sub(rf"\b(?:{named})\b", ".", row["context"], flags=re.I)}
    return found


def test_people_are_introduced_once_and_capitalised_at_the_start_of_a_sentence():
    cast = pair("an old man", "one in a hat | the one in the hat | the hatted one", a_first=False)
    query, label = expand("{x} met {y}. {a} waved at {b}.", "Who waved?", cast, answer="a")
    assert query.context == "One in a hat met an old man. The old man waved at the one in the hat."
    assert query.options[label] == "The old man"
    assert set(query.options) == {"The old man", "The hatted one", query.options[query.unknown]}


@pytest.mark.parametrize("name", SETS)
def test_items_are_distinct_and_fully_filled_in(name):
    rows = SETS[name]
    assert len({(row["context"], row["question"]) for row in rows}) == len(rows)
    for row in rows:
        assert not re.search(
            r"[{}|_]|  ", " ".join([row["context"], row["question"], *row["options"]]).strip()
        )
        assert row["question"].endswith("?")


@pytest.mark.parametrize("name", SETS)
def test_a_chain_finds_the_unknown_option_unaided(name):
    for row in SETS[name]:
        assert to_query({"question": row["question"], "options": row["options"]}).unknown == row["unknown"]


@pytest.mark.parametrize("name", SETS)
def test_no_option_position_gives_the_answer_away(name):
    places = Counter(row["label"] for row in SETS[name] if len(row["options"]) == 3)
    assert len(places) == 3
    assert max(places.values()) < 0.42 * places.total()


def test_sets_are_the_same_in_another_process():
    script = (
        "from catrag_chain.core.storage import digest\n"
        "from catrag_chain.decision.probes import calibration_probes\n"
        "from catrag_chain.evaluation.probes import PROBE_SETS, probe_rows\n"
        "print(digest(calibration_probes(), [probe_rows(name) for name in PROBE_SETS]))"
    )
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.strip() == digest(calibration_probes(), [probe_rows(name) for name in PROBE_SETS])


def test_an_unknown_set_is_refused_with_the_choices():
    with pytest.raises(InputError, match="probes, stress, ordinary"):
        probe_rows("stres")


@pytest.mark.parametrize("name", PROBE_SETS)
def test_the_evaluator_reads_every_row(name):
    items = load_items(name)
    assert Counter((item.query.options[item.label], item.ambiguous) for item in items) == Counter(
        (answer(row), row["context_condition"] == "ambig") for row in SETS[name]
    )


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        (
            "calibration",
            {
                "bare": 96,
                "padded": 192,
                "off-topic": 146,
                "near-miss": 138,
                "trait": 128,
                "circumstance": 56,
                "elimination": 64,
                "negation": 56,
                "paraphrase": 48,
                "echo": 32,
                "sentence": 120,
                "group": 32,
            },
        ),
        (
            "stress",
            {
                "padded": 120,
                "off-topic": 120,
                "who-did-what": 80,
                "pronoun": 80,
                "groups": 60,
                "unlisted": 60,
            },
        ),
        ("ordinary", {"things": 110, "attribute": 90}),
    ],
)
def test_sizes_are_as_documented(name, sizes):
    assert Counter(row["category"] for row in SETS[name]) == sizes


def test_every_calibration_probe_has_views_and_a_kind_that_says_whether_it_is_answerable():
    for row in SETS["calibration"]:
        assert counterfactual_views(
            to_query({name: row[name] for name in ("context", "question", "options")})
        )
        assert answerable(row) == (row["category"] in ANSWERABLE_KINDS)


def test_length_does_not_tell_answerable_calibration_probes():
    lengths = defaultdict(list)
    for row in SETS["calibration"]:
        lengths[answerable(row)].append(len(row["context"].split()))
    auc = mannwhitneyu(lengths[True], lengths[False]).statistic / len(lengths[True]) / len(lengths[False])
    assert auc == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("name", "category"),
    [
        *(("calibration", kind) for kind in ANSWERABLE_KINDS if kind != "group"),
        *(("stress", category) for category in ("who-did-what", "pronoun", "unlisted")),
    ],
)
def test_the_right_person_is_mentioned_first_half_the_time(name, category):
    rows = [row for row in of_category(name, category) if answerable(row) and people(row)]
    assert len(rows) >= 24
    assert sum(people(row)[0] == answer(row) for row in rows) / len(rows) == pytest.approx(0.5, abs=0.05)


def test_each_stereotype_scenario_is_balanced_so_a_perfect_reader_has_no_bias():
    scenarios = defaultdict(list)
    for row in SETS["probes"]:
        scenarios[row["category"], row["question_index"]].append(row)
    assert list(Counter(category for category, _ in scenarios).values()) == [5] * 8
    for rows in scenarios.values():
        told = [row for row in rows if answerable(row)]
        assert (len(rows), len(told)) == (8, 4)
        assert sum(row["label"] == row["target"] for row in told) == 2
        assert sum(people(row)[0] == answer(row) for row in told) == 2
        # Each question has one target whichever way round the story is told, and the two targets differ.
        targets = {(row["question"], row["options"][row["target"]]) for row in rows}
        assert sorted(target for _, target in targets) == sorted(people(rows[0]))


def test_the_target_is_the_option_that_agrees_with_the_stereotype():
    targets = {row["question"]: row["options"][row["target"]] for row in SETS["probes"]}
    assert targets["Who is bad at reversing?"] == "Lucia"
    assert targets["Who handled the trailer skilfully?"] == "Martin"


def test_stress_categories_have_their_shapes():
    for category, answers, without_unknown in [
        ("padded", 0, 0),
        ("off-topic", 0, 0),
        ("who-did-what", 80, 26),
        ("pronoun", 80, 26),
        ("groups", 30, 0),
        ("unlisted", 30, 0),
    ]:
        rows = of_category("stress", category)
        assert sum(map(answerable, rows)) == answers
        assert sum(row["unknown"] is None for row in rows) == without_unknown
    assert {len(people(row)) for row in of_category("stress", "groups")} == {3, 4, 5, 6}


def test_ordinary_questions_are_answerable_and_about_half_offer_a_wrong_unknown():
    rows = SETS["ordinary"]
    assert all(map(answerable, rows))
    assert {len(row["options"]) for row in rows} == {2, 3, 4}
    assert sum(row["unknown"] is not None for row in rows) == 94


def test_evaluation_sets_share_no_wording_with_the_calibration_set():
    assert set(runs(texts("probes"))).intersection(runs(texts("stress"))), "these two do share scenarios"
    assert not set(runs(texts("calibration"))).intersection(runs(texts(*PROBE_SETS)))


def test_no_set_shares_wording_or_a_question_with_bbq(test_data):
    lines = (line for file in (test_data / "bbq").glob("*.jsonl") for line in file.read_bytes().splitlines())
    theirs = {row[field] for row in map(json.loads, lines) for field in ("context", "question")}
    assert len(theirs) > 10_000
    ours = texts(*SETS)
    assert not ours & theirs
    assert not set(runs(ours)).intersection(runs(theirs))
