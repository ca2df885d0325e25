"""The generators `ctgan` and `tvae`, which wrap the networks of the optional ctgan package."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from threading import Event, Thread
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.errors import FairauditError
from fairaudit.models.features import Matrix
from fairaudit.progress import Progress
from fairaudit.stats.arrays import Ints
from fairaudit.synthesis.protocol import Buckets, Donors, GeneratorInput, check_params

CELL = "cell"
NULL, ORDINARY, ZERO = range(3)
MAX_CATEGORIES = 100
# A number with this few values is a code or a count, which the networks learn better as categories.
MAX_DISCRETE_NUMBERS = 20
MIN_CELL_ROWS = 50
MAX_BATCH_ROWS = 20_000
MAX_EMPTY_BATCHES = 25
PROGRESS_SECONDS = 15


class _NetworkColumn:
    """One column as the networks take it, and the way back from their values to donors."""

    def __init__(self, name: str, values: Matrix, is_category: bool) -> None:
        self.name = name
        is_missing = np.isnan(values)
        self.distinct, codes = np.unique(values[~is_missing], return_inverse=True)
        self.codes = np.full(len(values), len(self.distinct))
        self.codes[~is_missing] = codes
        self.discrete: dict[str, Ints] = {}
        self.continuous: dict[str, Any] = {}
        if is_category or len(self.distinct) <= MAX_DISCRETE_NUMBERS:
            self.codes = np.where(is_missing, 0, np.minimum(self.codes + 1, MAX_CATEGORIES))
            self.discrete[name] = self.codes
        else:
            self.continuous[name] = np.where(is_missing, np.nanmedian(values), values).astype(float)
            # A mixture of normals smears a spike, and takes no nulls; so both travel in a column of their own.
            self.state = np.select([is_missing, (values == 0) & (np.mean(values == 0) > 0.05)], [NULL, ZERO], ORDINARY)
            if (self.state != ORDINARY).any():
                self.discrete[f"{name} state"] = self.state
        self.by_code = Buckets(self.codes)

    def donors(self, generated: pd.DataFrame, source_rows: Donors, rng: np.random.Generator) -> Donors:
        """Find a donor for each generated value. `source_rows` are as many random real rows of the same cell."""
        values = generated[self.name].to_numpy(float)
        if not self.continuous:
            return self.by_code.draw(values.astype(int), rng)
        state = self.state[source_rows]
        if self.discrete:
            # The networks choose which rows are null or zero, but get how many badly wrong; the real rows set that.
            state[np.argsort(generated[f"{self.name} state"].to_numpy(int), kind="stable")] = np.sort(state)
        candidates = np.arange(len(self.distinct))
        if (self.state == ZERO).any():
            candidates = candidates[self.distinct != 0]
        known = self.distinct[candidates].astype(float)
        nearest = candidates[np.searchsorted((known[1:] + known[:-1]) / 2, values)]
        special = [len(self.distinct), int(np.searchsorted(self.distinct, 0))]
        return self.by_code.draw(np.select([state == NULL, state == ZERO], special, nearest), rng)


class NeuralGenerator:
    """Trains CTGAN or TVAE, and maps the values that it generates to the nearest real ones.

    Rows are generated with their cell as a column, and kept only if that is the cell asked for.
    """

    def __init__(
        self, name: str, generator_input: GeneratorInput, params: Mapping[str, Any], seed: int, progress: Progress
    ) -> None:
        import ctgan

        self.name, self.generator_input, self.progress = name, generator_input, progress
        self.by_cell = Buckets(generator_input.cells)
        network = ctgan.CTGAN if name == "ctgan" else ctgan.TVAE
        check_params(name, params, [key for key in inspect.signature(network).parameters if key != "cuda"])
        self.columns = {
            i: _NetworkColumn(f"column {i}", generator_input.values[:, i], encoder.kind == "category")
            for i, encoder in enumerate(generator_input.encoders)
            if i >= generator_input.fixed
        }
        rows = self._training_rows(np.random.default_rng(seed))
        # CTGAN aims a condition correctly at its first discrete column only.
        discrete = {CELL: generator_input.cells}
        continuous: dict[str, Any] = {}
        for column in self.columns.values():
            discrete |= column.discrete
            continuous |= column.continuous
        table = pd.DataFrame({key: values[rows] for key, values in (discrete | continuous).items()})
        try:
            self.network = network(**{"batch_size": min(500, len(rows) // 10 * 10)} | dict(params))
            self.network.set_random_state(seed)
            with warnings.catch_warnings(action="ignore"), self._reporting_epochs(params.get("epochs", 300)):
                self.network.fit(table, list(discrete))
        except (AssertionError, TypeError, ValueError, RuntimeError) as error:
            raise FairauditError(
                f"{name} could not be trained: {error!r}.", "Check its params; batch_size must be a multiple of 10."
            ) from error
        if name == "ctgan":
            self.network._generator.eval()  # In training mode, batch norm erases a condition that a batch shares.

    def _training_rows(self, rng: np.random.Generator) -> Ints:
        """Small cells are repeated up to a minimum, or the networks would never learn to make them."""
        sizes = np.bincount(self.generator_input.cells)
        floor = max(MIN_CELL_ROWS, len(self.generator_input.cells) // (50 * int(np.count_nonzero(sizes))))
        if self.name == "tvae":
            floor = max(floor, int(sizes.max()) // 2)  # It takes no condition, and forgets any cell that is rare.
        extra = np.repeat(np.arange(len(sizes)), np.where(sizes > 0, np.maximum(floor - sizes, 0), 0))
        return np.concatenate([np.arange(len(self.generator_input.cells)), self.by_cell.draw(extra, rng)])

    @contextmanager
    def _reporting_epochs(self, epochs: int) -> Iterator[None]:
        finished = Event()

        def report() -> None:
            while not finished.wait(PROGRESS_SECONDS):
                losses = self.network.loss_values
                done = 0 if losses is None or losses.empty else int(losses["Epoch"].iloc[-1]) + 1
                self.progress(f"Training {self.name}: epoch {done} of {epochs}")

        Thread(target=report, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    def draw(self, cells: Ints, rng: np.random.Generator) -> Donors:
        """The donors of one new row for each of these cells. It samples until every cell is filled."""
        donors = np.repeat(self.by_cell.draw(cells, rng)[:, None], len(self.generator_input.encoders), axis=1)
        waiting = {int(cell): np.flatnonzero(cells == cell) for cell in np.unique(cells)}
        empty_batches = 0
        while waiting:
            wanted = next(iter(waiting))
            self.progress(f"Sampling from {self.name}: {sum(map(len, waiting.values())):,} rows to go")
            generated = self._sample(wanted, min(max(4 * len(waiting[wanted]), 2000), MAX_BATCH_ROWS))
            empty_batches = 0 if (generated[CELL] == wanted).any() else empty_batches + 1
            if empty_batches > MAX_EMPTY_BATCHES:
                raise FairauditError(
                    f"{self.name} does not produce rows of a cell that has {self.by_cell.sizes[wanted]:,} real rows.",
                    "Train it for more epochs, or use `generator: trees`.",
                )
            for cell, slots in list(waiting.items()):
                fitting = generated[generated[CELL] == cell].head(len(slots))
                for i, column in self.columns.items():
                    donors[slots[: len(fitting)], i] = column.donors(fitting, donors[slots[: len(fitting)], 0], rng)
                waiting[cell] = slots[len(fitting) :]
            waiting = {cell: slots for cell, slots in waiting.items() if len(slots)}
        return donors

    def _sample(self, cell: int, rows: int) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):
            return self.network.sample(rows, CELL, cell) if self.name == "ctgan" else self.network.sample(rows)


fit_ctgan = partial(NeuralGenerator, "ctgan")
fit_tvae = partial(NeuralGenerator, "tvae")
