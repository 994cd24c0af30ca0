"""One of the tagger's networks as a torch module, and the arrays that the shipped tagger reads."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor, nn
from torch.nn import functional

from catrag_chain.mentions.names.features import GAP_ROWS, SHAPE_ROWS, SPELLING_ROWS, key
from catrag_chain.mentions.names.tagger import DILATIONS, TAGS

WIDTH, LEXICON, SPELLING, SHAPE, GAP = 96, 32, 16, 24, 32
DROPOUT = 0.1
# The commonest words keep their own vector. The others share those of their clusters.
OWN_VECTORS, SHARED_VECTORS = 18_000, 8_000
# The largest integer that an array is rounded to, where it is not 127. Coarser arrays compress better.
LEVELS = {"lexicon": 15, "spelling": 15}


class Batch(NamedTuple):
    """Passages end to end, one row a word. `known` holds zeros for a word that the vocabulary lacks."""

    known: Tensor
    shape: Tensor
    spelling: Tensor
    before: Tensor
    after: Tensor
    passage: Tensor
    tags: Tensor


def _table(rows: int, width: int, spread: float) -> nn.EmbeddingBag:
    table = nn.EmbeddingBag(rows, width, mode="sum")
    nn.init.normal_(table.weight, std=spread)
    return table


class Network(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.compress = nn.Sequential(nn.Linear(features, 160), nn.ReLU(), nn.Linear(160, LEXICON), nn.Tanh())
        self.shape, self.spelling = _table(SHAPE_ROWS, SHAPE, 0.3), _table(SPELLING_ROWS, SPELLING, 0.02)
        self.before, self.after = _table(GAP_ROWS, GAP, 0.2), _table(GAP_ROWS, GAP, 0.2)
        self.input = nn.Linear(LEXICON + SHAPE + SPELLING + GAP, WIDTH)
        self.layers = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.output = nn.Linear(WIDTH, len(TAGS))

    def forward(self, batch: Batch) -> Tensor:
        count = len(batch.tags)
        # The noise stands for what clustering will lose.
        lexicon = self.compress(batch.known) + 0.25 * (torch.rand(count, LEXICON) - 0.5)
        spelling = self.spelling(batch.spelling) * (torch.rand(count, 1) > 0.25)
        gaps = self.before(batch.before) + self.after(batch.after)
        inputs = torch.cat([lexicon, self.shape(batch.shape), spelling, gaps], dim=1)
        states = self.input(inputs * (torch.rand(inputs.shape) > DROPOUT) / (1 - DROPOUT))
        for layer, step in zip(self.layers, DILATIONS, strict=True):
            normal = functional.rms_norm(states, (WIDTH,), eps=1e-5)
            together = (batch.passage[step:] == batch.passage[:-step])[:, None]
            earlier = functional.pad(normal[:-step] * together, (0, 0, step, 0))
            later = functional.pad(normal[step:] * together, (0, 0, 0, step))
            states = states + functional.relu(layer(torch.cat([earlier, normal, later], dim=1)))
        return self.output(functional.rms_norm(states, (WIDTH,), eps=1e-5))


@torch.no_grad()
def exported(networks: list[Network], words: list[str], features: Tensor) -> dict[str, np.ndarray]:
    """The shipped arrays. Each weight's first axis is the network."""
    rows, lexicon = _lexicon(networks, features)
    # Of two words with one hash, the commoner comes first and wins.
    keys, firsts = np.unique(np.array(list(map(key, words)), np.uint32), return_index=True)
    arrays = {"key_steps": np.diff(keys, prepend=np.uint32(0)), "rows": rows[firsts].astype(np.uint16)}
    each = [dict(_weights(network)) for network in networks]
    weights = {name: np.stack([own[name] for own in each]) for name in each[0]} | {"lexicon": lexicon}
    for name, values in weights.items():
        scale = np.abs(values).max(axis=1, keepdims=True) / LEVELS.get(name, 127)
        arrays |= {name: np.ascontiguousarray(np.round(values / scale), np.int8), f"{name}.scale": scale}
    return arrays


def _lexicon(networks: list[Network], features: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Each word's row, and each network's table. Row 0 is for the words that the vocabulary lacks."""
    parts = (part.float() for part in features.split(20_000))
    vectors = torch.cat([torch.cat([net.compress(part) for net in networks], 1) for part in parts]).numpy()
    clusters = MiniBatchKMeans(
        SHARED_VECTORS, init="random", n_init=1, max_iter=2, batch_size=20_000, random_state=0
    ).fit(vectors[OWN_VECTORS:-1])
    rows = 1 + np.concatenate([np.arange(OWN_VECTORS), OWN_VECTORS + clusters.labels_])
    table = np.vstack([vectors[-1:], vectors[:OWN_VECTORS], clusters.cluster_centers_])
    return rows, np.stack(np.split(table, len(networks), axis=1))


def _weights(network: Network) -> Iterator[tuple[str, np.ndarray]]:
    for name, module in network.named_modules():
        if isinstance(module, nn.EmbeddingBag):
            yield name, module.weight.detach().numpy()
        elif isinstance(module, nn.Linear) and not name.startswith("compress"):
            yield f"{name}.weight", module.weight.detach().numpy().T
            yield f"{name}.bias", module.bias.detach().numpy()[None]
