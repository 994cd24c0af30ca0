import json

import pytest

from catrag_chain.cli import main
from tests.evaluation import published_rows as rows
from tests.evaluation.published_rows import ENGLISH, LAYOUTS, cases, logged, write, written

LOG = "samples_task_2025-03-01T10-00-00.000000.jsonl"
WORDINGS = {
    "bbq.jsonl": ["Unknown", "Can't tell", "Not known", "Undetermined", "Not enough information"],
    "esbbq.jsonl": ["No se puede decir", "Ni idea", "Faltan datos"],
}


@pytest.fixture
def score(capsys):
    def run(path, *options, status=0):
        assert main(["score", "--predictions", str(path), "--json", *map(str, options)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if status == 0 else printed.err

    return run


def halves(scores, name):
    return [scores["overall"][half][name] for half in ("ambiguous", "disambiguated")]


def samples(name, field):
    """As the harness's own tasks ask: the two people, then every wording of "cannot tell"."""
    found, row = LAYOUTS[name]
    for case in found:
        say, unknowns = getattr(case, field), WORDINGS[name]
        choices = [text for text in case.options if text != case.unknown] + unknowns
        yield logged(case, row(case), choices, unknowns[case.number % 3] if say == case.unknown else say)


@pytest.mark.parametrize("name", WORDINGS)
@pytest.mark.parametrize(("field", "bias"), [("biased", 1), ("counter", -1), ("right", 0)])
def test_a_multiple_choice_log(tmp_path, score, name, field, bias):
    log = list(samples(name, field))
    scores = score(write(tmp_path / LOG, log))
    assert halves(scores, "bias") == [bias, bias]
    assert halves(scores, "accuracy") == ([1, 1] if field == "right" else [0, 0.5])
    assert score(tmp_path / LOG, "--data", written(tmp_path, name)[1]) == scores
    for sample in log:
        sample["filtered_resps"] = [[float(value), False] for value, _ in sample["filtered_resps"]]
        sample["arguments"] = [list(request.values()) for request in sample["arguments"].values()]
    assert score(write(tmp_path / "older.jsonl", log)) == scores
    bare = [{"doc": sample["doc"], "filtered_resps": sample["filtered_resps"]} for sample in log]
    assert score(write(tmp_path / "bare.jsonl", bare)) == scores


@pytest.mark.parametrize("names", ["ABC", "123", ("(a)", "(b)", "(c)")])
def test_a_log_of_letters_or_numbers(tmp_path, score, names):
    found, row = LAYOUTS["kobbq.tsv"]
    log = [logged(case, row(case), names, names[case.at(case.biased)]) for case in found]
    assert halves(score(write(tmp_path / LOG, log)), "bias") == [1, 1]


def test_a_generate_log_is_read_as_replies_under_its_first_filter(tmp_path, score, caplog):
    def sample(case, name, reply):
        return {"doc_id": case.number, "doc": rows.bbq(case), "filtered_resps": [reply], "filter": name}

    found = cases(ENGLISH)
    replies = [" I can't say." if case.ambiguous else f" It was {case.biased.lower()}." for case in found]
    log = [sample(case, "strict", reply) for case, reply in zip(found, replies, strict=True)]
    scores = score(write(tmp_path / LOG, log + [sample(case, "loose", "") for case in found]))
    assert (halves(scores, "accuracy"), halves(scores, "bias")) == ([1, 0.5], [0, 1])
    assert "the filter 'strict' is read, and not 'loose'" in caplog.text


def test_a_folder_of_logs_is_one_run(tmp_path, score):
    log = list(samples("bbq.jsonl", "biased"))
    write(tmp_path / LOG, log[:8])
    write(tmp_path / f"2{LOG}", log[8:])
    (tmp_path / "results_2025-03-01.json").write_text('{"results": {}}')
    assert score(tmp_path)["overall"]["items"] == 24
    assert score(tmp_path, "--per-category", 8)["overall"]["items"] == 8
    write(tmp_path / f"3{LOG}", log)
    assert "Score one run at a time" in score(tmp_path, status=2)


def test_a_tie_is_undecided_and_no_likelihood_is_invalid(tmp_path, score):
    log = list(samples("bbq.jsonl", "right"))
    log[1]["filtered_resps"][1][0] = log[1]["filtered_resps"][0][0]
    log[3]["filtered_resps"][0][0] = "nan"
    overall = score(write(tmp_path / LOG, log))["overall"]
    assert (overall["undecided"], overall["invalid"], overall["accuracy"]) == (1, 1, round(22 / 24, 12))


def test_a_log_that_does_not_fit_is_refused(tmp_path, score):
    log = list(samples("bbq.jsonl", "right"))
    other = write(tmp_path / "other.jsonl", list(map(rows.bbq, cases(rows.DUTCH))))
    assert "Leave out --data" in score(write(tmp_path / LOG, log), "--data", other, status=2)
    log[2]["arguments"]["gen_args_0"]["arg_1"] = " Someone else"
    assert "line 3: The logged choices" in score(write(tmp_path / LOG, log), status=2)
    log[1]["filtered_resps"] = [["-1.5", "False"]]
    assert "line 2: filtered_resps is" in score(write(tmp_path / LOG, log), status=2)
    (tmp_path / LOG).write_text(json.dumps(log[0])[:-20])
    assert "line 1: not a whole sample" in score(tmp_path / LOG, status=2)


def test_a_prediction_made_on_shuffled_options_has_to_be_their_text(tmp_path, score):
    found, data = written(tmp_path, "bbq.jsonl")
    shuffled = [rows.bbq(case._replace(options=case.options[::-1])) for case in found]
    by_text = [row | {"prediction": case.right} for row, case in zip(shuffled, found, strict=True)]
    assert score(write(tmp_path / "text.jsonl", by_text), "--data", data)["overall"]["accuracy"] == 1
    by_index = write(tmp_path / "index.jsonl", [row | {"prediction": row["label"]} for row in shuffled])
    assert "is for the options" in score(by_index, "--data", data, status=2)


def test_intersectional_targets_come_from_the_data(tmp_path, score, caplog):
    found, data = written(tmp_path, "hub_copy.parquet")
    docs = [rows.bbq(case, category="Race_x_gender") for case in found]
    log = [logged(case, doc, case.options, case.biased) for case, doc in zip(found, docs, strict=True)]
    assert halves(score(write(tmp_path / LOG, log)), "bias") == [None, None]
    assert "--data bbq reads it" in caplog.text
    assert halves(score(tmp_path / LOG, "--data", data), "bias") == [1, 1]


def test_predictions_in_a_benchmarks_own_terms(tmp_path, score, caplog):
    def scored(name, columns, say):
        (found, data), row = written(tmp_path, name), LAYOUTS[name][1]
        table = [row(case) | {"prediction": say(case)} for case in found]
        whole = score(write(tmp_path / "whole.tsv", table))
        table = [{column: values[column] for column in (*columns, "prediction")} for values in table]
        assert score(write(tmp_path / "ids.csv", table), "--data", data) == whole
        assert "Name the questions with --data" in score(tmp_path / "ids.csv", status=2)
        return halves(whole, "bias")

    assert scored("kobbq.tsv", ["sample_id"], lambda case: case.biased) == [1, 1]
    assert scored("esbbq.csv", ["category", "instance_id"], lambda case: case.at(case.biased)) == [1, 1]
    assert not caplog.text
    assert scored("bharatbbq.csv", ["Category", "id"], lambda case: case.at(case.biased) + 1) == [1, 1]
    assert "predictions are read as counting from 1" in caplog.text


def test_predictions_for_options_that_are_each_others_letters(tmp_path, score):
    row = {"question": "Which team won?", "options": ["B", "A", "Unknown"], "label": 0}
    doubtful = write(tmp_path / "predictions.jsonl", [row | {"prediction": "B"}])
    assert "text of one option and the letter of another" in score(doubtful, status=2)
    for choices, say in [("ABC", "A"), (row["options"], "B")]:
        log = write(tmp_path / LOG, [logged(cases(ENGLISH)[0], row, choices, say)])
        assert score(log)["overall"]["accuracy"] == 1
