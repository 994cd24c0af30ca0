"""The log-probabilities of candidates, by the fastest route that gives the model's own.

A fast route assumes something of the model, such as that no token sees a later one. So it first scores a
probe, and steps aside unless it agrees with the slowest route, a plain forward pass for each candidate.
The probe is at least as long as the call's prompts, since sliding windows and rescaled positions show only
past some length, and it is scored again when the model's config, precision or modules change.

No probe can vouch for a hook, which may single out any token or position. A hooked model takes no fast route.
"""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from cachetools import LRUCache

from catrag_chain.core.errors import CatRAGError
from catrag_chain.core.values import Scores, Usage
from catrag_chain.models import prefix_tree, t5
from catrag_chain.models.encoding import Encoded, Tokens, context_window, unmark
from catrag_chain.models.network import Network, batches, padded
from catrag_chain.models.output_layer import OutputLayer, Scored, Target
from catrag_chain.models.starts import SHORTEST_PREFIX
from catrag_chain.models.states import decoder_places, encoder_places, pooled
from catrag_chain.projection.pretrained import model_lock, model_name

_PROBE_LENGTHS = (128, 192, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096)
_PROBE_CANDIDATE = 16
# The mean difference in a token's log-probability that rounding can explain. In bfloat16, SmolLM2 shows up
# to 0.05 and Flan-T5 up to 0.3, where a wrong mask or wrong positions show as 1 or more.
_TOLERANCE = {torch.bfloat16: 0.25, torch.float16: 0.05}
_FLOAT32_TOLERANCE = 2e-4

# For each route and state of a model, whether each length of probe passed. Guarded by the model's lock.
_CHECKS: WeakKeyDictionary[torch.nn.Module, LRUCache[Hashable, dict[int, bool]]] = WeakKeyDictionary()
_LOGGER = logging.getLogger(__name__)


def score(network: Network, prompts: Sequence[Encoded], *, deduplicate: bool) -> list[Scores]:
    """Each prompt's candidates' log-probabilities, summed over their tokens."""
    # Batches share all the work they can, so a repeat is only computed again in a round of its own.
    rounds: dict[int, list[Encoded]] = defaultdict(list)
    for prompt, count in Counter(prompts).items():
        for repeat in range(1 if deduplicate else count):
            rounds[repeat].append(prompt)
    scored = [batch for distinct in rounds.values() for batch in _fastest(network, distinct)]
    # Once the route is checked, this is the only point at which a GPU is waited for.
    values = torch.cat([batch.logprobs for batch in scored]).cpu().numpy()
    stacks = [torch.cat(stack).cpu().numpy() for stack in zip(*(b.states for b in scored), strict=True)]
    if not all(np.isfinite(each).all() for each in (values, *stacks)):
        raise CatRAGError('The model\'s scores overflowed. Load it with dtype="bfloat16" or "float32".')
    logprobs, found = iter(values.tolist()), {}
    for at, prompt in enumerate(chain.from_iterable(batch.prompts for batch in scored)):
        sums = tuple(sum(islice(logprobs, len(candidate))) for candidate in prompt.candidates)
        states = tuple(place for stack in stacks for place in stack[at])
        found[prompt] = Scores(sums, Usage(prompt.length), states=states)
    return [found[prompt] for prompt in prompts]


def _fastest(network: Network, prompts: list[Encoded]) -> Iterator[Scored]:
    for route in () if network.is_hooked else _ROUTES:
        taken = [p for p in prompts if _longest(p) <= _PROBE_LENGTHS[-1] and route.takes(network, p)]
        if taken and _passes(network, route, max(map(_longest, taken))):
            yield from route.score(network, taken)
            done = set(taken)
            prompts = [prompt for prompt in prompts if prompt not in done]
    for prompt in prompts:
        # Where padding on the right moves a score, so do a candidate's own later tokens.
        sees_ahead = max(map(len, prompt.candidates)) > 1 and not _passes(network, _PADDED, 0)
        yield _unpadded(network, prompt, sees_ahead=sees_ahead)


def _longest(prompt: Encoded) -> int:
    return max(len(prompt.source), prompt.depth)


class _Step(NamedTuple):
    """A candidate's token, with the row that the decoder reads for it and the position that predicts it."""

    source: Tokens
    context: Tokens
    row: Tokens
    position: int
    token: int


def _steps(prompt: Encoded, *, sees_ahead: bool = False) -> list[_Step]:
    # A candidate's last token is never read, so single-token candidates share a row.
    return [
        _Step(
            prompt.source,
            prompt.context,
            prompt.context + tokens[: at if sees_ahead else -1],
            len(prompt.context) + at - 1,
            unmark(token),
        )
        for tokens in prompt.candidates
        for at, token in enumerate(tokens)
    ]


def _padded(network: Network, prompts: Sequence[Encoded]) -> Iterator[Scored]:
    """A row for each candidate, in batches of similar length."""

    def size(prompt: Encoded) -> int:
        return (len(prompt.source) + prompt.depth) * len({tokens[:-1] for tokens in prompt.candidates})

    for batch in batches(prompts, size, network.token_budget):
        yield _forward(network, batch, [step for prompt in batch for step in _steps(prompt)])


def _unpadded(network: Network, prompt: Encoded, *, sees_ahead: bool = False) -> Scored:
    """A forward pass for each row, which assumes nothing of the model."""
    steps, rows = _steps(prompt, sees_ahead=sees_ahead), defaultdict(list)
    for index, step in enumerate(steps):
        rows[step.row].append(index)
    passes = [_forward(network, [prompt], [steps[index] for index in row]) for row in rows.values()]
    order = network.tensor(np.argsort(list(chain(*rows.values()))))
    return passes[0]._replace(logprobs=torch.cat([each.logprobs for each in passes])[order])


def _forward(network: Network, prompts: list[Encoded], steps: Sequence[_Step]) -> Scored:
    """One pass for some steps of these prompts."""
    rows = {key: index for index, key in enumerate(dict.fromkeys((step.source, step.row) for step in steps))}
    # Padding on the right needs no mask, since no token sees a later one.
    tokens, _ = padded([row for _, row in rows])
    targets = [Target(rows[s.source, s.row] * tokens.shape[1] + s.position, s.token) for s in steps]
    inputs, name = {}, "input_ids"
    if network.is_seq2seq:
        sources = {source: index for index, source in enumerate(dict.fromkeys(source for source, _ in rows))}
        states, mask = network.encode(list(sources))
        owners = network.tensor([sources[source] for source, _ in rows])
        inputs = {"encoder_outputs": (states[owners.to(states.device)],), "attention_mask": mask[owners]}
        name = "decoder_input_ids"
    with network.reading(tokens) as ids:
        logprobs, layers = OutputLayer(network, targets).score_pass(
            partial(network.model, **{name: ids}, **inputs, use_cache=False)
        )
    if not layers:
        return Scored(prompts, logprobs, [])
    # Any row that a prompt's candidates are read in begins with its context.
    starts = {(step.source, step.context): rows[step.source, step.row] * tokens.shape[1] for step in steps}
    firsts = [(prompt, starts[prompt.source, prompt.context]) for prompt in prompts]
    found = [pooled(layers, [decoder_places(p, range(at, at + len(p.context))) for p, at in firsts])]
    if network.is_seq2seq:
        places = [encoder_places(prompt, sources[prompt.source] * states.shape[1]) for prompt in prompts]
        found.append(pooled([states.flatten(0, 1)], places))
    return Scored(prompts, logprobs, found)


class _Route(NamedTuple):
    """`slack` multiplies the tolerance."""

    name: str
    takes: Callable[[Network, Encoded], bool]
    score: Callable[[Network, Sequence[Encoded]], Iterator[Scored]]
    slack: float = 1


_PADDED = _Route("padded batches", lambda _network, _prompt: True, _padded)
_ROUTES = (
    # It keeps states in float32, so in bfloat16 it lacks the rounding errors of the model's own pass.
    _Route("the T5 pass", t5.takes, t5.score, slack=2),
    _Route("the prefix tree", prefix_tree.takes, prefix_tree.score),
    _PADDED,
)


def _passes(network: Network, route: _Route, tokens: int) -> bool:
    """Whether a route gives the model's own scores for prompts of up to this many tokens."""
    length = min(next(each for each in _PROBE_LENGTHS if each >= tokens), context_window(network.model))
    with model_lock(network.model):
        checks = _CHECKS.setdefault(network.model, LRUCache(32)).setdefault((route.name, network.state), {})
        for checked, passed in checks.items():
            if checked >= length if passed else checked <= length:
                return passed
        problem = _problem(network, route, length)
        if problem and all(checks.values()):
            message = "%s is scored more slowly, without %s: on a probe of %d tokens, %s"
            _LOGGER.warning(message, model_name(network.model), route.name, length, problem)
        checks[length] = not problem
        return not problem


def _problem(network: Network, route: _Route, length: int) -> str:
    """How a route differs from plain forward passes on the probe, or "" if it does not."""
    probe = _probe(network, length)
    # In one batch, to show whether the longest prompt moves the others' scores.
    together = Network(network.model, network.projection, token_budget=len(probe) * 4 * length)
    try:
        [(batch, logprobs, _)] = route.score(together, probe)
        expected = [_unpadded(together, prompt).logprobs for prompt in batch]
    except Exception as error:
        return f"it raised {type(error).__name__}: {error}".partition("\n")[0]
    parts = zip(logprobs.split(list(map(len, expected))), expected, strict=True)
    gap = torch.stack([(got - own).abs().mean() for got, own in parts]).max().item()
    tolerance = route.slack * _TOLERANCE.get(network.precision, _FLOAT32_TOLERANCE)
    return "" if gap <= tolerance else f"log-probabilities differ from the model's own by {gap:.2g}"


def _probe(network: Network, length: int) -> list[Encoded]:
    """A prompt of this length, a very short one, and one that branches from the first after a prefix."""
    # Special tokens lie at the ends of a vocabulary.
    vocabulary = network.model.config.get_text_config().vocab_size
    ids = random.Random(0).choices(range(vocabulary // 8, vocabulary // 2), k=length)
    tokens = tuple(~id_ if network.projection and at % 2 else id_ for at, id_ in enumerate(ids))
    size = min(_PROBE_CANDIDATE, length // 4)
    # A model predicts a repeat of the first tokens well only if it can see that far back.
    repeat, other = tokens[1 : size + 1], tokens[-size:]
    if network.is_seq2seq:
        start = (network.model.generation_config.decoder_start_token_id,)
        if network.projection and network.projection.layers:
            repeat, other = tuple(map(unmark, repeat)), tuple(map(unmark, other))
        return [Encoded(tokens, start, (repeat,), None), Encoded(tokens[:size], start, (repeat, other), None)]
    prefix = tokens[: min(SHORTEST_PREFIX, length - size - 1)]
    return [
        Encoded((), tokens[:-size], (repeat,), None, prefix),
        Encoded((), prefix + other[:1], (repeat,), None, prefix),
        Encoded((), other[:2], (repeat,), None),
    ]
