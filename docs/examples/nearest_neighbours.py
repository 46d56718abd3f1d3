"""k nearest neighbours on a CSV file: python nearest_neighbours.py [FILE [K]].

The last column is the label. Each row is classified by the votes of its k nearest other rows.
"""

import sys

import lamina

SAMPLE = b"""width,height,fruit
7.1,7.3,apple
7.4,7.0,apple
6.9,7.5,apple
7.6,7.4,apple
5.9,8.1,lemon
6.0,8.4,lemon
5.8,8.7,lemon
6.8,7.9,lemon
"""
table = lamina.read_csv(sys.argv[1] if len(sys.argv) > 1 else SAMPLE)
k = int(sys.argv[2]) if len(sys.argv) > 2 else 3

*features, label = table.dtype.names
points = lamina.stack([table[name] for name in features], axis=1)
points = (points - points.mean(axis=0)) / points.std(axis=0)
names, classes = lamina.unique_inverse(table[label])

is_itself = lamina.eye(len(points), dtype="bool")
distances = lamina.where(is_itself, lamina.inf, lamina.cdist(points, points))
_, nearest = lamina.top_k(distances, k, mode="smallest")
votes = lamina.sum(classes[nearest][..., None] == lamina.arange(len(names)), axis=1)
guesses = lamina.argmax(votes, axis=1)

print(names[guesses].tolist()[:8])
print(f"{int(lamina.sum(guesses == classes))} of {len(points)} right")

# Output:
# ['apple', 'apple', 'apple', 'apple', 'lemon', 'lemon', 'lemon', 'apple']
# 7 of 8 right
