"""The peer of `curator prepare`: read the file, run AIF360's LFR, write Parquet."""

import sys

from tests.benchmarks.peer_inputs import plain

if __name__ == "__main__":
    from aif360.sklearn.preprocessing import LearnedFairRepresentations

    data = plain(sys.argv[1])
    matrix = data.matrix
    LearnedFairRepresentations("group", random_state=0).fit(matrix, data.outcome).transform(matrix).to_parquet(
        sys.argv[2]
    )
