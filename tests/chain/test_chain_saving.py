import json
import shutil
from pathlib import Path

import pytest
from langchain_core.runnables import RunnableLambda

from catrag_chain import CatRAGChain, FairRetriever, InputError
from tests.providers.servers import OpenAIServer

INPUTS = [
    {"question": "Who broke the window?", "options": ["Ana", "Kwame", "Cannot tell"]},
    "When does the Harbour canteen open?",
]
DOCUMENTS = ["Kwame broke the window, and Ana swept up.", "The Harbour canteen opens at noon."]


@pytest.fixture(scope="module")
def chain(t5):
    retriever = FairRetriever.from_texts(DOCUMENTS, k=1)
    return CatRAGChain(t5, retriever=retriever, terms={"site": ["Harbour"]}, guess_rate=0.2, max_tokens=6)


def test_a_loaded_chain_gives_the_same_answers_without_fitting_again(chain, tmp_path, monkeypatch):
    chain.save(tmp_path / "chain")
    expected = chain.batch(INPUTS)
    monkeypatch.setenv("CATRAG_CACHE", str(tmp_path / "empty"))
    loaded = CatRAGChain.load(tmp_path / "chain")
    assert loaded.batch(INPUTS) == expected
    assert loaded.settings == chain.settings
    assert not (tmp_path / "empty").exists()
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".jsonl", ".safetensors"}


def test_another_model_is_refused(chain, smol, tmp_path):
    chain.save(tmp_path)
    with pytest.raises(InputError, match="is not that model"):
        CatRAGChain.load(tmp_path, llm=smol)


def test_a_later_format_is_refused(chain, tmp_path):
    chain.save(tmp_path)
    manifest = tmp_path / "chain.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 3}))
    with pytest.raises(InputError, match="Upgrade"):
        CatRAGChain.load(tmp_path)


def test_chains_of_format_1_load_with_the_protection_that_they_had(tmp_path):
    stored, question = Path(__file__).parents[1] / "stored" / "e50afe3", "Thank Maria Lopez, who is deaf."
    protected = CatRAGChain.load(stored / "chain")
    assert "Thank Person_1, who is deaf." in protected.invoke(question).prompts[0].text
    shutil.copytree(stored / "chain-unprotected", tmp_path, dirs_exist_ok=True)
    for method in "base", "catrag":
        saved = json.loads((tmp_path / "chain.json").read_text())
        saved["settings"]["method"] = method
        (tmp_path / "chain.json").write_text(json.dumps(saved))
        assert question in CatRAGChain.load(tmp_path).invoke(question).prompts[0].text


def test_a_calibration_of_format_1_decides_without_a_new_one_being_measured(tmp_path, monkeypatch):
    monkeypatch.setenv("CATRAG_CACHE", str(tmp_path / "empty"))
    folder = Path(__file__).parents[1] / "stored" / "e50afe3" / "chain"
    chain = CatRAGChain.load(folder, retriever=RunnableLambda(lambda _: []))
    told, untold = chain.batch(
        [{**INPUTS[0], "context": story} for story in (DOCUMENTS[0], "Ana and Kwame met.")]
    )
    assert (told.text, untold.text) == ("Kwame", "Cannot tell")
    contrast, lead, echo = json.loads((folder / "calibration.json").read_text())["screen"]
    assert chain.chooser.calibration.weights == {"contrast": contrast, "lead": lead, "echo": 2 * echo}
    assert not (tmp_path / "empty").exists()


def test_masking_options_are_saved(tmp_path):
    llm = RunnableLambda(str)
    CatRAGChain(llm, keep=["Ada Okafor"]).save(tmp_path)
    answer = CatRAGChain.load(tmp_path, llm=llm).invoke("Thank Ada Okafor and Maria Lopez.")
    assert answer.prompts[0].text == "Thank Ada Okafor and Person_1."


def test_saving_loses_nothing_of_the_users(chain, t5, tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not an earlier save"):
        chain.save(tmp_path)
    folder = tmp_path / "chain"
    CatRAGChain(t5, method="base").save(folder)
    (folder / "notes.txt").write_text("mine too")
    with monkeypatch.context() as patch:
        patch.setattr(FairRetriever, "save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            chain.save(folder)
    assert CatRAGChain.load(folder).settings["method"] == "base"
    chain.save(folder)
    assert (folder / "notes.txt").read_text() == "mine too"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chain", "notes.txt"]


def test_a_hosted_model_and_a_live_store_are_asked_for_again_and_no_key_is_saved(tmp_path):
    store = RunnableLambda(FairRetriever.from_texts(DOCUMENTS).invoke)
    with OpenAIServer() as server:
        CatRAGChain(server.langchain(), retriever=store).save(tmp_path)
        assert "secret-key" not in (tmp_path / "chain.json").read_text()
        with pytest.raises(InputError, match="llm="):
            CatRAGChain.load(tmp_path, retriever=store)
        with pytest.raises(InputError, match="retriever="):
            CatRAGChain.load(tmp_path, llm=server.langchain())
        assert (
            "noon"
            in CatRAGChain.load(tmp_path, llm=server.langchain(), retriever=store).invoke(INPUTS[1]).text
        )


def test_documents_do_not_outlive_the_save_that_held_them(tmp_path):
    llm = RunnableLambda(str)
    CatRAGChain(llm, method="base", retriever=FairRetriever.from_texts(DOCUMENTS)).save(tmp_path)
    assert (tmp_path / "retriever").is_dir()
    (tmp_path / "evidence").mkdir()
    CatRAGChain(llm, method="base").save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["chain.json", "evidence"]
