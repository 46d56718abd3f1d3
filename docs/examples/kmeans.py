"""k-means on the numeric columns of a CSV file: python kmeans.py [FILE [K]]."""

import sys

import lamina

SAMPLE = b"x,y,name\n1,1,a\n1.5,2,b\n5,7,c\n3,4,d\n9,1,e\n8,1.5,f\n4.5,5,g\n"
table = lamina.read_csv(sys.argv[1] if len(sys.argv) > 1 else SAMPLE)
k = int(sys.argv[2]) if len(sys.argv) > 2 else 3

columns = [table[name] for name in table.dtype.names]
points = lamina.stack([c for c in columns if c.dtype.isfloat() or c.dtype.issigned()], axis=1)

centres = points[:: len(points) // k][:k]
for _ in range(100):
    nearest = lamina.argmin(lamina.sum((points[:, None] - centres) ** 2, axis=2), axis=1)
    _, clusters = lamina.group_by(points, nearest)
    centres, previous = lamina.mean(clusters, axis=1), centres
    if centres.tolist() == previous.tolist():
        break

print(lamina.lengths(clusters).tolist())
print(lamina.round(centres, decimals=4).tolist())

# Output:
# [3, 2, 2]
# [[1.8333, 2.3333], [4.75, 6.0], [8.5, 1.25]]
