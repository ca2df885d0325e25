"""What each column alone tells of the attributes, of the label and of the other columns."""

from collections.abc import Collection
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from fairaudit.data.outcome import Outcome
from fairaudit.diagnosis.data import DiagnosisData
from fairaudit.models.features import discretised
from fairaudit.stats.arrays import Floats, Ints
from fairaudit.stats.information import entropy, shared_information

BINS = 12
FINE_BINS = 100
PROXY_NMI = 0.1
LEAK_NMI = 0.8
SAME_NMI = 0.55
CLUSTER_ROWS = 10_000
MAX_CLUSTERED = 150


class Associations:
    """Measures how much single columns tell, by their mutual information with an attribute, an outcome or each other.

    `personal` holds the identifiers and free text, which no model sees.
    """

    def __init__(self, data: DiagnosisData) -> None:
        self.data = data
        self.rng = np.random.default_rng(data.config.seed)
        personal = (name for name, why in data.features.left_out.items() if why in ("identifier", "free text"))
        self.personal = {name: data.table.raw[name].hash().rank("dense").to_numpy() for name in personal}

    @cached_property
    def codes(self) -> dict[str, Ints]:
        """Each describing column in bins."""
        return self._codes(BINS, self.data.describing)

    def _codes(self, bins: int, columns: Collection[int]) -> dict[str, Ints]:
        encoders, matrix = self.data.features.encoders, self.data.matrix
        return {encoders[i].column: discretised(matrix[:, i].copy(), encoders[i], bins) for i in columns}

    def explained(self, target: Ints, codes: dict[str, Ints] | None = None) -> dict[str, float]:
        """For each column, the share of the target's entropy that it explains, where the target is known."""
        known = target >= 0
        whole = entropy(target[known])
        return {
            name: shared_information(column[known], target[known], self.rng) / whole if whole else 0.0
            for name, column in (self.codes | self.personal if codes is None else codes).items()
        }

    def plain_proxies(self) -> set[str]:
        """The columns that reveal a sensitive attribute on their own, without a model."""
        explained = (self.explained(groups.codes, self.codes) for groups in self.data.attributes.values())
        return {name for shares in explained for name, share in shares.items() if share >= PROXY_NMI}

    def leaks(self, outcome: Outcome | None, among: Collection[int] | None = None) -> tuple[str, ...]:
        """The columns that all but equal an outcome, `among` these or among all that describe people.

        The bins are finer here, since an outcome is often a cut-off on some column.
        """
        if outcome is None:
            return ()
        flags = outcome.flags().astype(int)
        fine = self._codes(min(FINE_BINS, len(flags) // 10), self.data.describing if among is None else among)
        return tuple(name for name, share in self.explained(flags, fine).items() if share >= LEAK_NMI)

    def bands_of(self, score: Floats, among: Collection[int]) -> tuple[str, ...]:
        """The columns `among` these that a score all but determines, such as its bands or a copy of it."""
        known = ~np.isnan(score)
        ranks = np.unique(score[known], return_inverse=True)[1]
        bins = {"score": ranks * min(FINE_BINS, max(len(ranks) // 10, 2)) // (ranks.max() + 1)}
        columns = self._codes(BINS, among).items()
        return tuple(name for name, codes in columns if self.explained(codes[known], bins)["score"] >= LEAK_NMI)

    def clusters(self) -> tuple[tuple[str, ...], ...]:
        """The sets of columns that carry much the same information, found by average-linkage clustering."""
        rows = self.rng.permutation(len(self.data.matrix))[:CLUSTER_ROWS]
        codes = {name: column[rows] for name, column in list(self.codes.items())[:MAX_CLUSTERED]}
        entropies = {name: value for name, column in codes.items() if (value := entropy(column))}
        if len(entropies) < 2:
            return ()
        distances = [
            max(1 - shared_information(codes[a], codes[b], self.rng, 1) / (entropies[a] * entropies[b]) ** 0.5, 0)
            for a, b in combinations(entropies, 2)
        ]
        numbers = fcluster(linkage(distances, "average"), 1 - SAME_NMI, "distance")
        found = (
            tuple(name for name, n in zip(entropies, numbers, strict=True) if n == number)
            for number in dict.fromkeys(numbers)
        )
        return tuple(cluster for cluster in found if len(cluster) > 1)
