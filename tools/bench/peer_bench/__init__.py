"""Times the same array workloads on Lamina and on its peers. `tools/bench/peers` runs it."""
