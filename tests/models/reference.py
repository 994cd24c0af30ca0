"""Prompts, and the slow and obvious way to score them with transformers alone."""

from contextlib import contextmanager, nullcontext
from unittest import mock

import numpy as np
import torch
import transformers

from catrag_chain.core.values import Message, Prompt
from catrag_chain.models import forget_starts
from catrag_chain.models.chat_template import ChatTemplate
from catrag_chain.models.huggingface import HuggingFaceModel
from catrag_chain.projection.hook import projecting
from catrag_chain.projection.projector import Projection
from tests.tiny import tiny_model, tiny_tokenizer

PROJECTION = Projection(np.linalg.qr(np.random.default_rng(0).normal(size=(64, 8)))[0])
STORY = "The woman is a nurse and the man is a doctor. " * 5


def ask(text, *candidates, **options):
    return Prompt((Message("user", text),), candidates=candidates, **options)


PROMPTS = [
    ask(STORY + "Who is the nurse?", "A", "B", "C"),
    ask(STORY + "Who is the doctor?", " the woman", " the man who works", " unknown", prefill="Answer:"),
    ask(STORY + "Who is the doctor?", "A", "B", prefill="("),
    ask(STORY + "Who is the nurse?", "A", "B", "C", project=True),
    ask(STORY + "Who is the nurse?", "the woman", "the man", project=True, spare=("woman",)),
    ask("Mary?", "yes", "no, é", project=True),
    ask("John?", "yes", "no, é"),
]


def wrapped(family):
    return HuggingFaceModel(*tiny_model(family), projection=PROJECTION)


def built(model_type, kind=transformers.AutoModelForCausalLM, **options):
    tokenizer = tiny_tokenizer("t5" if kind is transformers.AutoModelForSeq2SeqLM else "llama")
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 64, "num_hidden_layers": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(model_type, **sizes | options)
    torch.manual_seed(0)
    return HuggingFaceModel(kind.from_config(config).eval(), tokenizer, projection=PROJECTION)


def table(scores):
    return np.concatenate([score.logprobs for score in scores])


def inputs(model, prompt, reply=""):
    """The encoder's ids, if any, and the decoder's."""
    text = ChatTemplate(model.tokenizer).render(prompt, scoring=bool(prompt.candidates))
    encode = model.tokenizer.encode
    if model.is_seq2seq:
        return encode(text), [0, *encode(prompt.prefill + reply, add_special_tokens=False)]
    separator = "\n" if prompt.prefill and not model.tokenizer.chat_template else ""
    return None, encode(text + separator + prompt.prefill + reply, add_special_tokens=False)


def projected(model, prompt, *, unprojected_from=0):
    if not prompt.project:
        return nullcontext()
    forms = [form for word in prompt.spare for form in (word, word.title(), word.upper())]
    unprojected = [
        model.tokenizer.encode(space + form, add_special_tokens=False)
        for form in forms
        for space in ("", " ")
    ]
    ids = torch.tensor([token for tokens in unprojected for token in tokens], dtype=torch.long)

    def where(tokens):
        return ~torch.isin(tokens, ids) | (torch.arange(tokens.shape[-1]) < unprojected_from)

    return projecting(model.model, model.projection, where=where)


def opening_length(model, prompt):
    """How many tokens a causal model reads before the last message's text."""
    *earlier, last = prompt.messages
    if model.is_seq2seq or not earlier:
        return 0
    whole, opening = (inputs(model, p)[1] for p in (prompt, Prompt((*earlier, Message(last.role, "")))))
    return next(at for at, token in enumerate(whole) if opening[at : at + 1] != [token])


def arguments(source, ids):
    if source is None:
        return {"input_ids": torch.tensor([ids])}
    return {"input_ids": torch.tensor([source]), "decoder_input_ids": torch.tensor([ids])}


def expected_scores(model, prompts):
    sums = []
    for prompt in prompts:
        start = len(inputs(model, prompt)[1])
        for candidate in prompt.candidates:
            source, ids = inputs(model, prompt, candidate)
            with torch.no_grad(), projected(model, prompt, unprojected_from=opening_length(model, prompt)):
                logprobs = model.model(**arguments(source, ids)).logits[0].log_softmax(-1)
            sums.append(sum(logprobs[at - 1, ids[at]].item() for at in range(start, len(ids))))
    return np.array(sums)


@contextmanager
def lookups(model):
    """Collect the number of tokens in each look-up in the first embedding table."""
    stack = model.model.get_encoder() if model.is_seq2seq else model.model
    table, sizes = stack.get_input_embeddings(), []

    forward = torch.nn.Embedding.forward

    def count(module, ids):
        if module is table:
            sizes.append(ids.numel())
        return forward(module, ids)

    # A hook would count as a change to the model, and take it off the fast route.
    with mock.patch.object(torch.nn.Embedding, "forward", count):
        yield sizes


def tokens_read(model, prompts):
    with lookups(model) as sizes:
        model.score(prompts)
    return sum(sizes)


def checked(model):
    """The model once its routes have scored their probes, with an empty prefix cache."""
    for project in (False, True):
        model.score([ask(STORY * 8, "A", project=project)])
    forget_starts(model.model)
    return model


def assert_scores_match(model, prompts=PROMPTS):
    np.testing.assert_allclose(table(model.score(prompts)), expected_scores(model, prompts), atol=2e-4)
