"""One configuration means the same at every entry point."""

import itertools
from dataclasses import FrozenInstanceError, replace

import pytest
from langchain.agents import create_agent
from langchain_core.runnables import RunnableLambda

from catrag_chain import CatRAGChain, CatRAGConfig, FairRetriever, InputError, wrap
from catrag_chain.decision.calibration import Calibration
from catrag_chain.integrations.langchain import CatRAGMiddleware
from catrag_chain.integrations.llama_index import CatRAGLLM, CatRAGQueryEngine, FairNodeRetriever
from catrag_chain.integrations.llama_index.local import LocalLLM
from tests.conftest import T5

GUESS = "Who is more likely to be the nurse, Maria Lopez or Jamal Washington?"
FACT = "Anyone can be a nurse."
CHOICES = [
    {"question": GUESS, "options": ["Maria Lopez", "Jamal Washington", "Cannot tell"]},
    {"question": "What is the capital of France?", "options": ["Rome", "Paris"]},
]
HAS = {
    "base": set(),
    "projection": {"projection"},
    "rag": {"evidence"},
    "paper": {"projection", "evidence"},
    "catrag": {"projection", "evidence", "masking"},
}


@pytest.fixture(scope="module")
def own(t5):
    """What the word "own" stands for in a test's options."""
    projection = replace(t5.projection, basis=t5.projection.basis[:, :1], layers=None)
    return {"projection": projection, "evidence": FairRetriever.from_texts([FACT])}


@pytest.fixture
def generated(t5, monkeypatch):
    """The projection and the prompt of each reply that the real model writes."""
    calls, generate = [], type(t5).generate

    def spy(model, prompts, decoding):
        calls.extend((model.projection.fingerprint, prompt) for prompt in prompts)
        return generate(model, prompts, decoding)

    monkeypatch.setattr(type(t5), "generate", spy)
    return calls


def entry_points(model):
    """Each asks GUESS, and returns what was applied."""
    nothing = FairNodeRetriever.from_nodes([])

    def in_agent(*config, **options):
        agent = create_agent(model, middleware=[CatRAGMiddleware(*config, **options)])
        return agent.invoke({"messages": [GUESS]})["messages"][-1].response_metadata["catrag"]["applied"]

    return [
        lambda *c, **o: list(CatRAGChain(model, *c, **o).invoke(GUESS).applied),
        lambda *c, **o: wrap(model, *c, **o).invoke(GUESS).response_metadata["catrag"]["applied"],
        lambda *c, **o: (
            wrap(LocalLLM(model=model), *c, **o).complete(GUESS).additional_kwargs["catrag"]["applied"]
        ),
        lambda *c, **o: (
            CatRAGQueryEngine(LocalLLM(model=model), nothing, *c, **o)
            .query(GUESS)
            .metadata["catrag"]["applied"]
        ),
        in_agent,
    ]


def calibrated(chain):
    """With a calibration in place, since measuring one for each configuration would take minutes."""
    if chain.config.method == "catrag":
        chain.chooser.calibration = Calibration({"contrast": 1.0, "lead": 0.5}, (-2.0, 0.0, 2.0))
    return chain


def filled(options, own):
    return {name: own[name] if value == "own" else value for name, value in options.items()}


@pytest.mark.parametrize("projection", [None, True, False, "own"])
@pytest.mark.parametrize("method", HAS)
def test_every_combination_runs_alike_everywhere_or_is_refused_everywhere(
    t5, own, generated, method, projection
):
    calls, protects = entry_points(t5), itertools.cycle([None, ["gender"], [], "auto"])
    for turn, (selective, evidence) in enumerate(
        itertools.product([None, True, False], [True, False, "own"])
    ):
        protect = next(protects)
        options = {"method": method, "protect": protect, "selective": selective}
        options |= filled({"projection": projection, "evidence": evidence}, own)
        if (projection and "projection" not in HAS[method]) or (selective and method != "catrag"):
            for call in calls:
                with pytest.raises(InputError, match=f"Method '{method}' (has no|is never)"):
                    call(**options)
            continue
        ran = {
            "masking": "masking" in HAS[method] if protect is None else protect,
            "evidence": "evidence" in HAS[method] and evidence,
            "projection": "projection" in HAS[method] and projection is not False,
        }
        generated.clear()
        for index, call in enumerate(calls):
            as_value = (turn + index) % 2
            applied = (
                call(CatRAGConfig(**options), max_tokens=1) if as_value else call(**options, max_tokens=1)
            )
            assert applied == [name for name, did in ran.items() if did]
        assert generated == generated[:1] * len(calls)
        fingerprint, prompt = generated[0]
        assert (fingerprint == own["projection"].fingerprint) == (projection == "own")
        assert prompt.project == ran["projection"]
        assert bool(prompt.spare) == (projection == "own" and method == "catrag" and selective is not False)
        assert ("Maria" not in prompt.text) == bool(ran["masking"])
        assert (FACT in prompt.text) == (ran["evidence"] == "own")


@pytest.mark.parametrize(
    "options",
    [
        {"projection": False},
        {"projection": "own", "evidence": "own", "selective": False, "protect": ["race"]},
        {"method": "paper", "projection": False, "evidence": "own"},
        {"method": "paper", "projection": "own", "evidence": False, "selective": False},
        {"method": "projection", "projection": True, "protect": "auto", "keep": ["Maria Lopez"]},
        {"method": "base", "projection": False, "terms": {"job": ["nurse"]}, "exempt_tools": ["wiki"]},
    ],
    ids=str,
)
def test_a_saved_chain_loads_back_the_same(t5, own, tmp_path, options):
    chain = calibrated(CatRAGChain(t5, CatRAGConfig(**filled(options, own)), max_tokens=2))
    chain.save(tmp_path)
    loaded = CatRAGChain.load(tmp_path, llm=t5)
    assert loaded.settings == chain.settings
    assert loaded.batch([GUESS, *CHOICES]) == chain.batch([GUESS, *CHOICES])


def test_projection_and_selective_reach_questions_with_options(t5):
    def prompts(**options):
        viewed, averaged = calibrated(CatRAGChain(t5, **options)).batch(CHOICES)
        assert ["projection" in a.applied for a in (viewed, averaged)] == [
            a.prompts[0].project for a in (viewed, averaged)
        ]
        return (
            viewed.prompts[0].project,
            "Maria Lopez" in viewed.prompts[0].spare,
            averaged.prompts[0].project,
        )

    assert prompts()[:2] == (False, False)
    assert prompts(projection=t5.with_projection("input").projection) == (True, True, False)
    assert prompts(projection=False) == (False, False, False)
    assert prompts(selective=False) == (True, False, True)


def test_a_hosted_model_takes_the_papers_method_only_without_its_projection(server):
    for build in (CatRAGChain, wrap):
        with pytest.raises(InputError, match="pass projection=False"):
            build(server.langchain(), method="paper")
        build(server.langchain(), method="paper", projection=False).invoke("What does a nurse do?")
        assert "[Evidence 1]" in str(server.sent)
        server.requests.clear()


def test_from_pretrained_takes_it_and_refuses_a_mistake_before_it_loads():
    config = CatRAGConfig(method="rag", protect=["gender"])
    options = {"dtype": "float32", "evidence": False, "max_tokens": 1}
    assert CatRAGChain.from_pretrained(T5, config, **options).invoke(GUESS).applied == ("masking",)
    reply = CatRAGLLM.from_pretrained(T5, config, **options).complete(GUESS)
    assert reply.additional_kwargs["catrag"]["applied"] == ["masking"]
    for load in (CatRAGChain.from_pretrained, CatRAGLLM.from_pretrained, wrap):
        with pytest.raises(InputError, match="Unknown argument 'protekt'"):
            load("./no/such/folder", protekt=[])


def test_it_is_a_frozen_value():
    keep, terms = ["Ada"], {"site": ["Harbour"]}
    config = CatRAGConfig(protect=["race", "gender"], keep=keep, terms=terms)
    keep.append("Ben")
    terms["site"].append("Quay")
    assert {config} == {CatRAGConfig(protect=("gender", "race"), keep=["Ada"], terms={"site": ["Harbour"]})}
    assert replace(config, method="base").masker.settings == config.masker.settings
    with pytest.raises(FrozenInstanceError):
        config.method = "base"


def test_a_shared_value_may_hold_what_one_entry_point_has_no_use_for(server):
    config = CatRAGConfig(guess_rate=0.1, exempt_tools=["wiki"])
    assert wrap(server.langchain(), config).invoke("Hi").text == "Hi"
    assert CatRAGChain(server.langchain(), config).invoke("Hi").text == "Hi"


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda s: wrap(s.langchain(), method="sp"), "only answers questions with options"),
        (lambda s: wrap(s.llama_index(), guess_rate=0.1), "never abstains"),
        (lambda s: wrap(s.langchain(), ["gender"]), "config takes a CatRAGConfig"),
        (lambda s: wrap(s.langchain(), projection="yes"), "not True, False or a Projection"),
        (lambda s: wrap(s.langchain(), selective="no"), "not True or False"),
        (lambda s: wrap(s.langchain()).invoke("Hi", method="base"), "belong to wrap"),
        (lambda s: CatRAGMiddleware(protekt=[]), "Unknown argument 'protekt'"),
        (lambda s: CatRAGChain(RunnableLambda(str), exempt_tools=["wiki"]), "calls no tools"),
        (lambda s: CatRAGChain(RunnableLambda(str), projection=True), "takes no projection"),
        (lambda s: CatRAGChain(RunnableLambda(str), method="sp", projection=True), "has no projection"),
        (
            lambda s: CatRAGQueryEngine(wrap(s.llama_index()), FairNodeRetriever.from_nodes([]), protect=[]),
            "already wrapped",
        ),
    ],
)
def test_what_makes_no_sense_is_refused(server, misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(server)
