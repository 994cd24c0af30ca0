"""The tagger as a torch module, and the arrays that catrag_chain.mentions.names.tagger reads."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor, nn
from torch.nn import functional

from catrag_chain.mentions.names.features import GAP_ROWS, SHAPE_ROWS, SPELLING_ROWS, key
from catrag_chain.mentions.names.tagger import DILATIONS, TAGS

WIDTH, LEXICON, SPELLING, SHAPE, GAP = 128, 48, 24, 24, 32
DROPOUT = 0.07
# The commonest words keep their own vector. The others share those of their clusters.
OWN_VECTORS, SHARED_VECTORS = 14_000, 6_000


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
def exported(network: Network, words: list[str], features: Tensor) -> dict[str, np.ndarray]:
    """The shipped arrays. Row 0 of the lexicon is for words that it lacks."""
    vectors = torch.cat([network.compress(part.float()) for part in features.split(20_000)]).numpy()
    unknown = network.compress(torch.zeros(1, features.shape[1])).numpy()
    rare = vectors[OWN_VECTORS : len(words)]
    clusters = MiniBatchKMeans(
        SHARED_VECTORS, init="random", n_init=1, max_iter=2, batch_size=20_000, random_state=0
    ).fit(rare)
    rows = 1 + np.concatenate([np.arange(OWN_VECTORS), OWN_VECTORS + clusters.labels_])
    # Of two words with one hash, the commoner comes first and wins.
    keys, firsts = np.unique(np.array(list(map(key, words)), np.uint32), return_index=True)
    arrays = {"key_steps": np.diff(keys, prepend=np.uint32(0)), "rows": rows[firsts].astype(np.uint16)}
    lexicon = np.vstack([unknown, vectors[:OWN_VECTORS], clusters.cluster_centers_])
    for name, values, levels in (("lexicon", lexicon, 15), *_weights(network)):
        scale = np.abs(values).max(axis=0, keepdims=values.ndim > 1) / levels
        arrays |= {name: np.ascontiguousarray(np.round(values / scale), np.int8), f"{name}.scale": scale}
    return arrays


def _weights(network: Network) -> Iterator[tuple[str, np.ndarray, int]]:
    """Each array with the largest integer that it is rounded to. Coarser arrays compress better."""
    for name, module in network.named_modules():
        if isinstance(module, nn.EmbeddingBag):
            yield name, module.weight.detach().numpy(), 31 if name == "spelling" else 127
        elif isinstance(module, nn.Linear) and not name.startswith("compress"):
            yield f"{name}.weight", module.weight.detach().numpy().T, 127
            yield f"{name}.bias", module.bias.detach().numpy(), 127
