"""The programs that the benchmarks compare.

Each script runs in a process of its own, a peer's in that peer's environment. So the scripts import their
neighbours as top-level modules, and nothing else from `bench`.
"""
