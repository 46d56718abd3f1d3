"""Reading text from memory, with inferred types."""

import functools
import io
import json

import numpy as np

from ..workloads import (
    Data,
    Peers,
    Run,
    lm,
    optional,
    pa,
    peers,
    workload,
)


@functools.cache
def sample_table() -> Data:
    """400,000 rows of integers, floats, short and long text, booleans and missing values."""
    rng, n = np.random.default_rng(6), 400_000
    cities = np.array(["Lyon", "Oslo", "Porto", "Buenos Aires, Argentina", "Ulaanbaatar"])
    return pa.table(
        {
            "id": np.arange(n),
            "city": cities[rng.integers(0, len(cities), n)],
            "price": rng.uniform(0, 1000, n).round(2),
            "score": pa.array(rng.normal(size=n), mask=rng.random(n) < 0.1),
            "sold": rng.random(n) < 0.5,
        }
    )


@workload("read CSV 4e5 rows")
def read_csv() -> Peers:
    def text() -> Data:
        sink = io.BytesIO()
        optional("pyarrow.csv").write_csv(sample_table(), sink)
        return sink.getvalue()

    def pyarrow() -> Run:
        data, read = pa.py_buffer(text()), optional("pyarrow.csv").read_csv
        return lambda: read(data)["score"]

    def lamina() -> Run:
        data = text()
        return lambda: lm.read_csv(data)["score"]

    return peers(locals())


@workload("read JSON Lines 4e5 rows")
def read_json_lines() -> Peers:
    def text() -> Data:
        return "".join(json.dumps(row) + "\n" for row in sample_table().to_pylist()).encode()

    def pyarrow() -> Run:
        data, read = pa.py_buffer(text()), optional("pyarrow.json").read_json
        return lambda: read(data)["score"]

    def lamina() -> Run:
        data = text()
        return lambda: lm.read_json(data, lines=True)["score"]

    return peers(locals())
