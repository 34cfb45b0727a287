"""Linear programmes, solved by SciPy's HiGHS."""

from scipy.optimize import linprog
from scipy.sparse import sparray

from evenhand_shared.errors import EvenhandError
from evenhand_shared.records import Array

# HiGHS takes coefficients below 1e-9 for 0, and an empty cell's share of a large table is that small. Rows that repeat
# each other, as shares that sum to 1 do, then disagree by a hair, and presolve and the simplex method can give up on a
# programme that has a solution. The interior-point method, without presolve, does not mind.
_METHODS = {"highs": {}, "highs-ipm": {"presolve": False}}


def cheapest(costs: Array, constraints: Array | sparray, targets: Array) -> Array:
    """The x ≥ 0 with the least `costs` · x, among those with `constraints` @ x = `targets`. There must be one."""
    for method, options in _METHODS.items():
        result = linprog(costs, A_eq=constraints, b_eq=targets, method=method, options=options)
        if result.success:
            return result.x
    raise EvenhandError(f"Evenhand could not solve a linear programme: {result.message} Please report it.")
