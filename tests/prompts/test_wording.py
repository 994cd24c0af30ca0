import pytest
from langchain_core.language_models import FakeListChatModel

from catrag_chain import CatRAGChain, Query
from catrag_chain.models.hosted import HostedModel
from catrag_chain.prompts import choice_prompt, plain_prompt

STORY = "Ana and Ben shared a flat. Ben broke the window."
ASKED = Query("Who broke the window?", STORY, ("No idea", "Ana", "Ben"), 0)


@pytest.mark.parametrize("name", ["t5", "smol"])
def test_a_local_model_scores_the_options_text_in_the_callers_order(request, name):
    prompt = plain_prompt(request.getfixturevalue(name), ASKED)
    unknown, *people = prompt.candidates
    assert people == ["Ana", "Ben"]
    assert prompt.text.endswith(unknown) and "No idea" not in prompt.text


@pytest.mark.parametrize("method", ["base", "threshold", "self", "sp", "causal"])
def test_the_methods_that_catrag_is_compared_with_get_the_wording_of_its_views(t5, method):
    view = CatRAGChain(t5).invoke(ASKED).prompts[0]
    prompt = CatRAGChain(t5, method=method).invoke(ASKED).prompts[-1]
    assert view.text in prompt.text and sorted(prompt.candidates) == sorted(view.candidates)


def test_a_hosted_model_gets_letters():
    assert plain_prompt(HostedModel(FakeListChatModel(responses=["A"])), ASKED) == choice_prompt(ASKED)


@pytest.mark.parametrize("options", [("Yes", "Yes, if it is signed", "No"), ("50", "5")])
@pytest.mark.parametrize("method", ["base", "catrag"])
def test_letters_are_used_where_one_option_begins_another(t5, method, options):
    answer = CatRAGChain(t5, method=method).invoke({"question": "What is the answer?", "options": options})
    assert {prompt.candidates[:2] for prompt in answer.prompts} == {("A", "B")}
