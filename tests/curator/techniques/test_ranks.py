import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from evenhand_curator.techniques.ranks import edges_below

NUMBERS = st.floats(-1e18, 1e18) | st.integers(-5, 5)


@given(st.sets(NUMBERS, max_size=40), st.lists(NUMBERS, max_size=40))
@example({0, 5e-324}, [1e18])
@example({0, 1e-199}, [1e18, -1e18])
@example({0, 1, 2, 1e18}, [1.5])
def test_it_agrees_with_a_search(edges, others):
    edges = np.unique(np.array(list(edges), float))
    values = np.concatenate([others, edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf), [np.nan]])
    assert np.array_equal(edges_below(edges, values), np.searchsorted(edges, values))
