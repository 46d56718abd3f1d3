"""Group means and the standardised covariance of a table with missing values.

Usage: group_statistics.py FILE.csv KEY COLUMN...
"""

import sys

import lamina

SAMPLE = b"""kind,height,weight
oak,21,900
fir,30,NA
oak,25,1200
fir,34,1100
fir,NA,700
"""


def covariance(x):
    """Of the columns, each pair over the rows that have both."""
    centred = x - lamina.mean(x, axis=0)
    products = centred[:, :, None] * centred[:, None, :]
    return lamina.sum(products, axis=0) / (lamina.count(products, axis=0) - 1)


def summarise(source, key, *columns):
    table = lamina.read_csv(source)
    x = lamina.stack([table[name] for name in columns], axis=1)
    keys, groups = lamina.group_by(x, table[key])
    standardised = x / lamina.std(x, axis=0, correction=1)
    return keys, lamina.mean(groups, axis=1), covariance(x), covariance(standardised)


if __name__ == "__main__":
    keys, *figures = summarise(*sys.argv[1:] or (SAMPLE, "kind", "height", "weight"))
    print(keys.tolist())
    for figure in figures:
        print(lamina.round(figure, decimals=4).tolist())

# Output:
# ['fir', 'oak']
# [[32.0, 900.0], [23.0, 1050.0]]
# [[32.3333, 368.75], [368.75, 49166.6667]]
# [[1.0, 0.2925], [0.2925, 1.0]]
