"""Seeded data sets, stored as raw row-major float64 files that every runner reads."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
from sklearn.datasets import make_circles

MAX_SIGNAL_RANK = 300
NOISE_STD = 0.01
BLOCK_ROW_COUNT = 10_000


def generate_decaying(rng, rows, cols, decay):
    """Yield rows whose component i has the standard deviation i^-decay, in a random basis, plus noise."""
    rank = min(MAX_SIGNAL_RANK, cols)
    basis = np.linalg.qr(rng.standard_normal((cols, rank)))[0] * np.arange(1, rank + 1) ** -float(decay)
    mean = rng.standard_normal(cols)
    for start in range(0, rows, BLOCK_ROW_COUNT):
        row_count = min(BLOCK_ROW_COUNT, rows - start)
        signal = rng.standard_normal((row_count, rank)) @ basis.T
        yield signal + NOISE_STD * rng.standard_normal((row_count, cols)) + mean


def generate_noise(rng, rows, cols):
    yield rng.standard_normal((rows, cols))


def generate_sparse(rng, rows, cols, sparse_column_count, decay):
    """Yield rows of `cols / 2` column indices, one from each equal column range, followed by their values."""
    row_length = cols // 2
    range_width = sparse_column_count // row_length
    column_scales = rng.permutation(np.arange(1, sparse_column_count + 1) ** -float(decay))
    for start in range(0, rows, BLOCK_ROW_COUNT):
        row_count = min(BLOCK_ROW_COUNT, rows - start)
        indices = np.arange(row_length) * range_width + rng.integers(
            range_width, size=(row_count, row_length)
        )
        yield np.hstack([indices, rng.random(indices.shape) * column_scales[indices]])


def generate_symmetric(rng, rows, cols):
    matrix = rng.standard_normal((rows, cols))
    yield (matrix + matrix.T) / 2


def generate_circles(rng, rows, cols):
    yield make_circles(rows, factor=0.3, noise=0.05, random_state=int(rng.integers(2**31)))[0]


def read_example(rng, rows, cols, name):
    path = Path(__file__).parents[2] / "examples" / "data" / f"{name}.json"
    yield np.array(json.loads(path.read_text())["rows"], dtype=float).reshape(rows, cols)


GENERATORS = {
    "decaying": generate_decaying,
    "noise": generate_noise,
    "sparse": generate_sparse,
    "symmetric": generate_symmetric,
    "circles": generate_circles,
    "real": read_example,
}


def generate_dataset(file, kind, rows, cols, seed=0, **options):
    path = Path(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renamed when complete, so that an interrupted run leaves no truncated file in the cache.
    temporary_path = path.with_suffix(".partial")
    with temporary_path.open("wb") as output:
        for block in GENERATORS[kind](np.random.default_rng([seed, rows, cols]), rows, cols, **options):
            block.tofile(output)
    temporary_path.replace(path)


@lru_cache(maxsize=1)
def read_matrix(file, rows, cols):
    return np.fromfile(file, count=rows * cols).reshape(rows, cols)


def load_matrix(matrix_file):
    """Return the matrix of a `MatrixFile`. The latest one is cached, so the jobs of a workload share it."""
    return read_matrix(**matrix_file)
