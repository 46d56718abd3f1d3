"""A table with missing values and ragged rows: from JSON, through functions, to NumPy and Arrow."""

import numpy as np
import pyarrow as pa

import lamina

stations = lamina.read_json(
    b"""[{"name": "Alder", "height": 120, "rain": [0.5, 4.0, null]},
         {"name": "Birch", "height": null, "rain": []},
         {"name": "Cedar", "height": 860, "rain": [12.5, 7.5]}]"""
)
print(stations.dtype)

# A field is a view. Reductions skip what is missing, and give missing for an empty row.
rain = stations["rain"]
means = rain.mean(axis=1)
print(means)
print(rain - means[:, None])

# NumPy has no missing values, so fill them first. Arrow takes the table as it is.
print(np.asarray(stations["height"].fill_missing(0)))
print(pa.table(stations)["height"].null_count)

# Output:
# {name : string, height : ?int64, rain : var * ?float64}
# [2.25, None, 10.0]
# [[-1.75, 1.75, None], [], [2.5, -2.5]]
# [120   0 860]
# 1
