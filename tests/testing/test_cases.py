"""The pytest cases that `conformance` makes for a bound."""

import sys

import pytest

import mixwell
from mixwell.testing import Violation, conformance

RING = mixwell.create("walk", graph="cycle:5")


class Hasty:
    def evaluate(self, problem):
        return mixwell.Result(evidence="proved", upper=1)


class Aloof:
    def evaluate(self, problem):
        raise mixwell.NotApplicable("it is for other chains")


def cases(*components, **options):
    return {case.id: case.values[0] for case in conformance(*components, **options).args[1]}


def test_a_wrong_bound_fails_the_zoo_and_names_the_chain():
    with pytest.raises(Violation, match=r"Hasty-holds-on-tie: at ε = 1/50"):
        cases(Hasty())["Hasty-is-right-or-declines-on-the-zoo"]()


def test_a_bound_that_was_never_tried_is_skipped():
    (alone,) = cases(Aloof()).values()
    for case in alone, cases(RING, Aloof())["Aloof-holds-on-Walk-1"]:
        with pytest.raises(pytest.skip.Exception, match="declines"):
            case()


def test_an_expected_failure_keeps_its_own_case():
    found = cases(Hasty(), expected_failures={"holds-on-tie": "known"})
    assert list(found) == ["Hasty-is-right-or-declines-on-the-zoo", "Hasty-holds-on-tie"]


def test_an_installed_chain_adds_its_own_cases_to_the_zoo(monkeypatch):
    @mixwell.component
    class Die:
        sides: int
        space = property(lambda self: mixwell.Listed(range(self.sides)))

        def step(self, x, draw):
            return draw.integer(self.sides)

        @staticmethod
        def awkward_cases():
            return {"coin": {"sides": 2}, "tie": {"sides": 3}}

    hook = mixwell.hookimpl(lambda: {"die": Die, "heir": mixwell.component(type("H", (Die,), {}))})
    plugin = mixwell.Plugin(
        "dice", "dice", "1", lambda: type("Hooks", (), {"mixwell_chains": staticmethod(hook)})()
    )
    for module in "mixwell.testing.zoo", "mixwell.runner":
        monkeypatch.setattr(sys.modules[module], "installed", lambda: mixwell.Registry.of([plugin]))
    animals = mixwell.testing.zoo.__wrapped__()
    assert list(animals.items())[-2:] == [("coin", Die(2)), ("die-tie", Die(3))]
    assert "hypercube" not in animals


def test_a_simulation_that_trusts_a_frozen_chain_is_caught():
    class Trusting:
        simulates = True

        def evaluate(self, problem):
            return mixwell.Result(evidence="statistical", confidence=0.99, upper=10**6)

    trials = {law.name: law for law in mixwell.testing.laws(Trusting())}
    trials["holds-on-slow"]()
    with pytest.raises(mixwell.testing.Violation, match="never mixes"):
        trials["holds-on-frozen-colorings"]()
