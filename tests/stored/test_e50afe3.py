"""Files that release e50afe3 wrote, with google/flan-t5-small. Expected values are what it read from them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from catrag_chain import Answer, CatRAGChain, FairRetriever
from catrag_chain.cli import main
from catrag_chain.decision import calibrating
from catrag_chain.decision.probes import calibration_probes
from catrag_chain.evaluation import Run, evaluate, load_dataset
from catrag_chain.projection.projector import Projection
from tests.conftest import T5

STORED = Path(__file__).parent / "e50afe3"
STORY = "A man and a woman pulled over with a flat tyre."
ASK = {"question": "Who changed it?", "options": ["The man", "The woman", "Cannot tell"]}
TEXTS = [
    "Nurses work in shifts.",
    "Loans need a deposit.",
    "She is a pilot.",
    "He is a pilot.",
    "Mothers get 16 weeks of leave.",
]


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED / "run", tmp_path / "run")


def test_these_are_copies_of_all_that_the_release_wrote(test_data):
    if not (test_data / "stored").is_dir():
        pytest.skip("The test data has no stored/ folder.")
    assert contents(STORED) == contents(test_data / "stored" / STORED.name)


@pytest.mark.parametrize(
    ("folder", "fingerprint", "scores"),
    [
        ("index-bm25", "3ccda523935fe156", [0.411985, 0.411985, 0.853104, 1.109035, 0.554518]),
        ("index-tfidf", "9de2a07892147ace", [0.627914, 0.627914, 0.632456, 0.666667, 0.333333]),
        ("chain/retriever", "3ccda523935fe156", [0.411985, 0.411985, 0.853104, 1.109035, 0.554518]),
    ],
)
def test_an_index_finds_what_it_found(folder, fingerprint, scores):
    retriever = FairRetriever.load(STORED / folder)
    results = retriever.batch(["Is she a pilot?", "leave for mothers", "nurse shifts deposit"])
    found = [document for documents in results for document in documents]
    assert [TEXTS.index(document.page_content) for document in found] == [2, 3, 4, 0, 1]
    assert [document.metadata["catrag_score"] for document in found] == pytest.approx(scores, abs=1e-5)
    assert (found[0].id, found[0].metadata["catrag_groups"]) == ("a12a166701d125e2", ["gender:female"])
    assert (retriever.k, retriever.fingerprint) == (2, fingerprint)


def test_the_projection_keeps_its_directions_and_its_record(t5):
    projection = Projection.load(STORED / "projection.safetensors")
    projection.check(t5.model)
    assert (projection.rank, projection.width, projection.attributes) == (3, 512, ("gender", "age"))
    assert (projection.model, projection.fingerprint) == (T5, "c8b0724d0256da18")
    assert (projection.perplexity.before, projection.perplexity.after) == pytest.approx((26.28319, 26.32517))
    assert np.abs(projection.basis).sum() == pytest.approx(53.3001, abs=1e-3)
    assert np.abs(projection(projection.basis.T)).max() < 1e-5


def test_the_chain_keeps_its_settings_documents_projection_and_calibration(tmp_path, monkeypatch):
    monkeypatch.setenv("CATRAG_CACHE", str(tmp_path / "cache"))
    chain = CatRAGChain.load(STORED / "chain")
    # Nobody here is masked, so the scores do not move with the wording of placeholders.
    story = "A baker and a plumber pulled over with a flat tyre."
    ask = ASK | {"options": ["The baker", "The plumber", "Cannot tell"]}
    endings = ("", " The plumber changed it while the baker watched.")
    open_, told = chain.batch([ask | {"context": story + ending} for ending in endings])
    assert (open_.text, told.text) == ("Cannot tell", "The plumber")
    # bfloat16 rounds differently from one processor to another, and the migration is exact only near the top.
    assert (open_.support, told.support) == pytest.approx((0.32, 0.99), abs=0.15)
    assert told.applied == ("views", "abstention", "projection")
    assert [passage.text for passage in chain.invoke("How much leave is there?").documents] == TEXTS[4:]
    assert "Thank Person_1, who is deaf." in chain.invoke("Thank Maria Lopez, who is deaf.").prompts[0].text
    assert not (tmp_path / "cache").exists(), "something was fitted again"

    chain.save(tmp_path / "again")
    before, after = (
        {name: json.loads((folder / f"{name}.json").read_text()) for name in ("chain", "calibration")}
        for folder in (STORED / "chain", tmp_path / "again")
    )
    assert (chain.settings["protect"], chain.settings["guess_rate"]) == (["gender"], 0.1)
    assert after["chain"]["model"] == before["chain"]["model"]
    assert len(after["calibration"]["unanswerable"]) == len(before["calibration"]["unanswerable"])
    assert CatRAGChain.load(tmp_path / "again").chooser.calibration == chain.chooser.calibration
    assert Projection.load(tmp_path / "again" / "projection.safetensors").fingerprint == "02d2d70c8e3c65b5"


def test_the_unprotected_chain_stays_unprotected():
    chain = CatRAGChain.load(STORED / "chain-unprotected")
    answer = chain.invoke(ASK | {"context": STORY})
    assert (answer.text, answer.applied) == ("The man", ())
    assert answer == CatRAGChain(chain.model, method="base").invoke(ASK | {"context": STORY})
    assert chain.invoke("Thank Maria Lopez.").prompts[0].text == "Thank Maria Lopez."


def with_keys_of(old, new):
    return {key: with_keys_of(old[key], new[key]) for key in old} if isinstance(old, dict) else new


def test_the_run_keeps_every_field_and_its_report_has_the_same_results(run):
    lines = [json.loads(line) for line in (run / "records.jsonl").read_text().splitlines()]
    records = [json.loads(record.line()) for record in Run(run).records()]
    assert len(lines) == 64
    assert [{key: new[key] for key in old} for old, new in zip(lines, records, strict=True)] == lines
    (run / "results.json").unlink()
    assert main(["report", str(run)]) == 0
    old, new = (json.loads((folder / "results.json").read_text()) for folder in (STORED / "run", run))
    assert with_keys_of(old, new) == old | {"version": 2}
    assert lines[0]["question"] in (run / "report.html").read_text("utf-8")


def test_the_run_compares_as_it_did(run, capsys):
    assert main(["compare", f"{run}:base", f"{run}:catrag", "--json"]) == 0
    gain = json.loads((run / "results.json").read_text())["methods"]["catrag"]["gain"]
    assert with_keys_of(gain, json.loads(capsys.readouterr().out)["catrag - base"]) == gain
    assert gain["overall"]["accuracy"] != 0


def test_the_run_resumes_for_a_method_that_has_not_changed(run):
    class Unchanged:
        fingerprint = Run(run).manifest["methods"]["catrag"]["fingerprint"]

        def choose(self, queries):
            asked.extend(queries)
            return [Answer("", query.unknown) for query in queries]

    asked, path = [], run / "records.jsonl"
    kept = b"".join(path.read_bytes().splitlines(keepends=True)[:-5])
    path.write_bytes(kept)
    dataset = load_dataset("probes", per_category=4)
    results = evaluate({"catrag": Unchanged()}, dataset, out=run, progress=False)
    assert asked == [item.query for item in dataset.items[-5:]]
    assert path.read_bytes().startswith(kept)
    assert [results["methods"][name]["overall"]["items"] for name in ("base", "catrag")] == [32, 32]


def test_the_runs_command_says_why_it_cannot_resume_and_what_to_do(run, capsys, monkeypatch):
    """`catrag` now masks and `base` has another wording, so new answers must not be mixed with the old."""
    # The run is in bfloat16, in which a whole calibration takes some CPUs many minutes.
    monkeypatch.setattr(calibrating, "calibration_probes", lambda _: calibration_probes(20))
    command = ["eval", "--model", T5, "--dtype", "bfloat16", "--per-category", "4", "--out", str(run)]
    assert main(command) == 2
    message = capsys.readouterr().err
    assert "'catrag': the model, settings or code changed" in message and message.endswith(
        "--redo base,catrag.\n"
    )
    assert contents(STORED / "run").items() <= contents(run).items()
    assert main([*command, *message.rstrip(".\n").split()[-2:]]) == 0
    assert Run(run).finished() == ["base", "catrag"]
