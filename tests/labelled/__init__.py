"""Loading and scoring other people's labelled data. The quality floors and the benchmarks share it."""
