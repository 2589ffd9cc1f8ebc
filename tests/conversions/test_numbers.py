import random
from decimal import Decimal, localcontext

import pytest


def test_integers(check):
    check(
        "bigint",
        {
            **dict.fromkeys(["12", " 12\t", "+12", "012", "12.0", "12.", "1.2e1", "\u00a012", "$ 12", "12 €"], 12),
            **dict.fromkeys(["-12", "(12)", "(12.00)", "12-", "\u221212", "-£12", "£-12", "£(12)", "(£12)"], -12),
            **dict.fromkeys(["1,234,567", "1 234 567", "1'234'567", "12,34,567", "1\u202f234\u202f567"], 1234567),
            "-9223372036854775808": -(2**63),
            "9,223,372,036,854,775,807": 2**63 - 1,
            "-0.0": 0,
        },
        {
            "not a whole number": ["12.5", "0.0000000000000000000000000000000000000000001", "1e-1"],
            "out of range": ["9223372036854775808", "1e30", "1e999", "9" * 60],
            "set its `decimal`": ["1,23", "1.234,5", "0,123"],
            "not a number": [
                *[
                    "NaN",
                    "1d",
                    "1L",
                    "0x1F",
                    "12%",
                    "1_000",
                    "1 2",
                    "12 kg",
                    "-",
                    ".",
                    "£",
                    "e5",
                    "1e",
                    "50¢",
                ],
                *["--1", "-(1)", "(1", "1)", ")1(", "-1-", "+-1", "£1€", "1,,234", "1,234 567", "1\n2", "١٢"],
                *["1" * 5000, "-1e-1-"],
            ],
        },
    )


def test_a_small_integer_keeps_its_range(check):
    check("tinyint", {"127": 127, "(128)": -128}, {"out of range for tinyint": ["128", "-129.0"]})


def test_decimals(check):
    check(
        "decimal(6, 2)",
        {
            **dict.fromkeys(["1234.5", "£1,234.50", "1234.500000", "1.2345E3", "0001234.5"], Decimal("1234.5")),
            "-.05": Decimal("-0.05"),
            "5e-2": Decimal("0.05"),
            "(1e-2)": Decimal("-0.01"),
            "9999.99": Decimal("9999.99"),
        },
        {
            "more than 2 decimal places": ["12.345", "0.001", "1e-3", "1e-999", "0.999"],
            "out of range for decimal(6, 2)": ["10000", "9999.999"],
            "not a number": ["1.2.3", "Infinity"],
        },
    )


def test_a_decimal_comma_swaps_the_marks(check):
    values = {
        "1,5": Decimal("1.5"),
        "1.234": 1234,
        "1.234,50 €": Decimal("1234.5"),
        "1 234,5": Decimal("1234.5"),
    }
    check("decimal(9, 3)", values, {"set its `decimal`": ["1.5", "1,234.50"]}, decimal=",")
    check("int", {"1.000": 1000, "1,000": 1}, {"not a whole number": ["1,234"]}, decimal=",")


def test_floats(check):
    values = {"0.1": 0.1, "1e-7": 1e-7, "(1,000.5)": -1000.5, "0e5": 0, "1.7e308": 1.7e308}
    check(
        "double",
        values,
        {"not a number": ["1d", "1f", "NaN", "inf", "0x1p3"], "out of range": ["1e999", "1e-999"]},
    )
    check("float", {"0.5": 0.5}, {"out of range for float": ["1e39", "1e-60"]})


def test_booleans(check):
    yes, no = ["true", "TRUE", " Yes ", "y", "T", "on", "1", "1.0"], ["false", "No", "N", "f", "Off", "0"]
    check(
        "boolean",
        dict.fromkeys(yes, True) | dict.fromkeys(no, False),
        {"not true or false": ["2", "ye", "-1"]},
    )


@pytest.mark.parametrize(("precision", "scale", "mark"), [(9, 2, "."), (38, 10, ","), (3, 3, ".")])
def test_a_random_number_converts_exactly_when_it_fits_and_otherwise_fails(converted, precision, scale, mark):
    generator, expected = random.Random(precision), {}
    with localcontext(prec=100):
        for _ in range(300):
            digits = generator.randrange(10 ** generator.randint(1, precision + 2))
            number = Decimal(digits).scaleb(-generator.randint(0, scale + 2))
            text = format(number, generator.choice(["f", ",f", "e"]))
            text = text.translate(str.maketrans(".,", ",.")) if mark == "," else text
            sign, form = generator.choice([(1, "{}"), (-1, "-{}"), (-1, "(£{})"), (1, " {} €"), (-1, "{}-")])
            fits = number.scaleb(scale) % 1 == 0 and number < 10 ** (precision - scale)
            expected[form.format(text)] = sign * number if fits else None
    found = converted(expected, f"decimal({precision}, {scale})", decimal=mark)
    assert {text: None if isinstance(value, str) else value for text, value in found.items()} == expected
