import pytest
from kubernetes.utils import parse_quantity

from ncclbench.api.base import quantity_value


@pytest.mark.parametrize("unit", ["", "n", "u", "m", "k", "M", "G", "T", "P", "E", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"])
def test_our_quantities_are_the_clients(unit):
    for number in ("0", "1", "1.5", ".5", "1500", "123456789"):
        assert quantity_value(number + unit) == pytest.approx(float(parse_quantity(number + unit)), rel=1e-12, abs=0)


def test_exponents_and_integers():
    assert [quantity_value(each) for each in ("12e6", "1E3", 8)] == [12_000_000, 1000, 8]
