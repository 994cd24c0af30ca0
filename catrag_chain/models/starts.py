"""The prefix cache: keys and values of the instructions and examples that prompts start with.

A prefix is always computed in a pass of its own, and whether one is used depends only on the call. So a
call's scores are the same to the last bit whatever was asked before it.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from weakref import WeakKeyDictionary

import torch
from cachetools import LRUCache
from transformers import PreTrainedModel

from catrag_chain.models.encoding import Encoded, Tokens
from catrag_chain.models.network import Network
from catrag_chain.projection.pretrained import model_fingerprint, model_lock

# Each layer's keys and values, as (tokens, heads, width).
KeysAndValues = dict[int, tuple[torch.Tensor, ...]]

# A pass of its own reads all the weights, which a shorter prefix does not repay.
SHORTEST_PREFIX = 64
_MOST_BYTES = 256 * 2**20

# Guarded by each model's lock.
_CACHES: WeakKeyDictionary[torch.nn.Module, LRUCache[Hashable, KeysAndValues]] = WeakKeyDictionary()


class PrefixCache:
    """One call's use of its model's cache: for prefixes that its prompts share, or for its only prompt's."""

    def __init__(
        self, network: Network, prompts: Sequence[Encoded], compute: Callable[[Tokens], KeysAndValues]
    ) -> None:
        self._model, self._compute = network.model, compute
        counts = Counter(prompt.prefix for prompt in prompts)
        least = min(2, len(prompts))
        shared = {each for each, count in counts.items() if count >= least and len(each) >= SHORTEST_PREFIX}
        # An adapter or a hook can be switched unseen, and a GPU would be waited for to check its weights.
        self._shared = shared if shared and network.device.type == "cpu" and network.is_unmodified else set()
        self._state = _state(network) if self._shared else None

    def prefixes_of(self, batch: Sequence[Encoded]) -> dict[Tokens, KeysAndValues]:
        """The batch's shared prefixes, computed if they are not in the cache."""
        prefixes = dict.fromkeys(prompt.prefix for prompt in batch if prompt.prefix in self._shared)
        return {prefix: self._get(prefix) for prefix in prefixes}

    def _get(self, prefix: Tokens) -> KeysAndValues:
        with model_lock(self._model):
            cache = _CACHES.setdefault(self._model, LRUCache(_MOST_BYTES, getsizeof=_size))
            states = cache.get((self._state, prefix)) or self._compute(prefix)
            if _size(states) <= cache.maxsize:
                cache[self._state, prefix] = states
            return states


def forget_starts(model: PreTrainedModel) -> None:
    """Empty a transformers model's prefix cache."""
    with model_lock(model):
        _CACHES.pop(model, None)


def _state(network: Network) -> Hashable:
    """Everything but the tokens that keys and values depend on."""
    model = network.model
    # Counters catch training however slight; the fingerprint catches edits through `.data`, as in a merge.
    edits = sum(weight._version for weight in model.parameters() if not weight.is_inference())
    projection = network.projection and network.projection.fingerprint
    return model_fingerprint(model), edits, network.state, projection


def _size(states: KeysAndValues) -> int:
    return sum(tensor.nbytes for layer in states.values() for tensor in layer)
