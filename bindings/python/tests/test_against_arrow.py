"""Missing values and exchange against PyArrow."""

import io
import json

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lamina

VALUES = {
    pa.bool_(): st.booleans(),
    pa.int8(): st.integers(-128, 127),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float64(): st.floats(allow_nan=False),
    pa.string(): st.text(max_size=20),
    pa.large_string(): st.text(max_size=20),
    pa.string_view(): st.text(max_size=20),
    pa.binary(): st.binary(max_size=20),
    pa.dictionary(pa.int8(), pa.string()): st.sampled_from(["low", "mid", "high"]),
}
types = st.recursive(
    st.sampled_from(list(VALUES)),
    lambda inner: (
        inner.map(pa.list_)
        | inner.map(pa.large_list)
        | st.builds(pa.list_, inner, st.integers(1, 3))
        | st.dictionaries(st.sampled_from(["a", "b", "Cost $"]), inner, min_size=1).map(pa.struct)
    ),
    max_leaves=4,
)


def values_of(type):
    if type in VALUES:
        present = VALUES[type]
    elif pa.types.is_struct(type):
        present = st.fixed_dictionaries({field.name: values_of(field.type) for field in type})
    else:
        size = getattr(type, "list_size", None)
        present = st.lists(values_of(type.value_type), min_size=size or 0, max_size=size or 3)
    return st.none() | present


@st.composite
def sliced(draw, type, size=None, values=None):
    """An array that starts inside its buffers."""
    items = values_of(type) if values is None else st.none() | values
    skipped = draw(st.lists(items, max_size=9))
    kept = draw(st.lists(items, min_size=size or 0, max_size=8 if size is None else size))
    return pa.array(skipped + kept, type)[len(skipped) :]


@given(types.flatmap(sliced), st.slices(8))
def test_nested_arrays_go_both_ways(array, part):
    x = lamina.from_arrow(array)
    assert x.value == array.to_pylist()
    exported = pa.array(x[part])
    exported.validate(full=True)
    assert exported.to_pylist() == array.to_pylist()[part]


@given(types.flatmap(lambda type: st.lists(sliced(type), min_size=1, max_size=3)))
def test_chunked_tables_go_both_ways(chunks):
    table = pa.table({"column": pa.chunked_array(chunks)})
    x = lamina.from_arrow(table)
    assert x.value == table.to_pylist()
    assert pa.table(x).to_pylist() == table.to_pylist()


def test_numbers_and_large_lists_are_shared():
    table = pa.table(
        {"n": [1.5, None, 3.0], "l": pa.array([[1], [], [2, 3]], pa.large_list(pa.int32()))}
    )
    back = pa.table(lamina.from_arrow(table))
    for name in table.column_names:
        assert (
            back[name].chunk(0).buffers()[-1].address == table[name].chunk(0).buffers()[-1].address
        )


@pytest.mark.parametrize(
    ("ours", "theirs", "type"),
    [
        ("add", "add", pa.int8()),
        ("multiply", "multiply", pa.uint64()),
        ("less", "less", pa.float64()),
        ("logical_and", "and_kleene", pa.bool_()),
        ("logical_or", "or_kleene", pa.bool_()),
        ("fill_missing", "coalesce", pa.int8()),
    ],
)
@given(size=st.integers(0, 70), data=st.data())
def test_missing_values_in_maps(ours, theirs, type, size, data):
    a, b = data.draw(sliced(type, size)), data.draw(sliced(type, size))
    assert getattr(lamina, ours)(a, b).value == pc.call_function(theirs, [a, b]).to_pylist()


@given(st.integers(0, 140).flatmap(lambda size: sliced(pa.int8(), size)), st.booleans())
def test_missing_values_in_reductions(array, skip):
    x = lamina.from_arrow(array, nullable=True)
    assert lamina.is_missing(x).value == array.is_null().to_pylist()
    assert x.sum(skip_missing=skip).value == pc.sum(array, skip_nulls=skip, min_count=0).as_py()
    for name in ("min", "max", "mean"):
        expected = getattr(pc, name)(array, skip_nulls=skip).as_py()
        assert getattr(x, name)(skip_missing=skip).value == pytest.approx(expected)


rows = st.lists(
    st.fixed_dictionaries(
        {
            "n": st.integers(-(2**63), 2**63 - 1),
            "x": st.none() | st.floats(allow_nan=False, allow_infinity=False),
            "text": st.text('ab ,"\né', max_size=6).map("t{}t".format),
        }
    ),
    min_size=1,
    max_size=6,
).map(lambda rows: [{"n": 1, "x": 0.5, "text": "t"}, *rows])


@given(rows)
def test_text_files_go_both_ways(rows):
    theirs, ours = io.BytesIO(), io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pylist(rows), theirs)
    table = lamina.read_csv(theirs.getvalue())
    assert table.value == rows
    lamina.save(ours, table, format="csv")
    options = pyarrow.csv.ParseOptions(newlines_in_values=True)
    assert (
        pyarrow.csv.read_csv(io.BytesIO(ours.getvalue()), parse_options=options).to_pylist() == rows
    )

    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    assert lamina.read_json(lines, lines=True).value == rows
