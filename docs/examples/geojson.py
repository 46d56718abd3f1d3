"""Ring areas and bounding boxes of a GeoJSON file's polygons: python geojson.py [FILE]."""

import sys

import lamina

SAMPLE = b"""{"features": [
  {"geometry": {"coordinates": [[[0, 0], [4, 0], [4, 3], [0, 0]]]}},
  {"geometry": {"coordinates": [[[[5, 5], [7, 5], [7, 7], [5, 7], [5, 5]]],
                                [[[8, 1], [9, 1], [9, 2.5], [8, 1]]]]}}
]}"""
features = lamina.read_json(sys.argv[1] if len(sys.argv) > 1 else SAMPLE)["features"]
rings = features["geometry"]["coordinates"]

# A polygon is a list of rings, and a multipolygon a list of those. Together they load as a union.
if rings.ndim == 1:
    single, multiple = (lamina.member(rings, f"list{depth}_of_number") for depth in (3, 4))
    both = [single, lamina.flatten(multiple, 2)]
    rings = lamina.concat([lamina.fill_missing(part, [], axis=0) for part in both], axis=1)
elif rings.ndim == 5:
    rings = lamina.flatten(rings, 2)

x, y = rings[..., 0], rings[..., 1]
areas = abs(lamina.sum(x[..., :-1] * y[..., 1:] - x[..., 1:] * y[..., :-1], axis=2)) / 2
boxes = lamina.concat([rings.min(axis=(1, 2)), rings.max(axis=(1, 2))], axis=1)
print(areas.tolist())
print(boxes.tolist())

# Output:
# [[6.0], [4.0, 0.75]]
# [[0.0, 0.0, 4.0, 3.0], [5.0, 1.0, 9.0, 7.0]]
