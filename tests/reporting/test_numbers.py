import pytest

from nextsample.reporting.numbers import stated_percent, stated_points


@pytest.mark.parametrize(
    ("chance", "text"),
    [(0.95, "95%"), (1 - 0.95, "5%"), (1 - 0.05 / 3, "98.3333%"), (1 - 1e-12, "99.9999999999%")],
)
def test_a_level_is_short_and_never_rounded_to_certainty(chance, text):
    assert stated_percent(chance) == text


def test_a_tolerance_agrees_with_its_unit():
    assert [stated_points(t) for t in (0.01, 0.07, 0.005)] == ["1 point", "7 points", "0.5 points"]
