"""What a model must be to count as a Bayesian network."""

from fractions import Fraction
from graphlib import CycleError, TopologicalSorter

import attrs

from mixwell import InputError
from mixwell.io import FactorModel, quoted

ROW_ERROR = Fraction(1, 50)
_FLOAT_ERROR = Fraction(1, 10**12)


def checked_network(model: FactorModel, otherwise: str = "") -> FactorModel:
    """Each table must be the law of its last variable, given the others. Rounding gets a note."""
    parents = {scope[-1]: scope[:-1] for scope in model.scopes if scope}
    if not len(parents) == len(model.scopes) == len(model.cardinalities):
        raise InputError(f"each variable must come last in just one table; correct that{otherwise}")
    try:
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        name = quoted(model.variables[error.args[1][0]])
        raise InputError(f"{name} is its own ancestor; break the cycle{otherwise}") from None
    worst = Fraction(0)
    for child, table in zip(parents, model.tables, strict=True):
        size = model.cardinalities[child]
        rows = {table[k : k + size] for k in range(0, len(table), size)}
        if (worst := max(worst, *(abs(sum(row, Fraction(-1))) for row in rows))) > ROW_ERROR:
            raise InputError(
                f"the probabilities of the variable {quoted(model.variables[child])} do not sum to "
                f"1 for every value of its parents; correct them{otherwise}"
            )
    if worst <= _FLOAT_ERROR:
        return model
    note = (
        f"used the probabilities as written, though their sums miss 1 by up to {float(worst):.2g}"
    )
    return attrs.evolve(model, notes=(*model.notes, note))
