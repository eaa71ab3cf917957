"""How numbers and settings are written for a reader."""

import math
import re
from collections.abc import Callable

UNBOUNDED = 1e100  # stands for infinity, which JSON cannot hold, in every Estimate
EQUAL, NO_DIFFERENCE = "equal", "no difference"
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
BOUNDLESS_POWER = 50  # a ratio beyond this power of ten comes from a run that diverged


def number(value: float | None) -> str:
    """Three significant digits, or one decimal between 100 and 1,000."""
    if value is None:
        return "undefined"
    if abs(value) >= UNBOUNDED:
        text = "∞" if value > 0 else "-∞"
    elif 100 <= abs(value) < 1e5:
        text = f"{value:,.{1 if abs(value) < 1000 else 0}f}".removesuffix(".0")
    else:
        digits, _, power = f"{value + 0.0:.3g}".partition("e")
        text = f"{digits} × 10{str(int(power)).translate(RAISED)}" if power else digits
        text = text.removeprefix("1 × ")
    return "−" + text[1:] if text[0] == "-" else text


def fixed(value: float, decimals: int = 0) -> str:
    """A fixed number of decimals, with no sign on zero."""
    return f"{value:z.{decimals}f}".replace("-", "−")


def percent(share: float) -> str:
    """0.44 as "44%"."""
    return number(100 * share) + "%"


def power_of_ten(power: float) -> str:
    """−2 as "0.01"."""
    if abs(power) > BOUNDLESS_POWER:
        return "∞" if power > 0 else "0"
    return number(10**power)


def log_ratio(power: float) -> str:
    """The log10 of a ratio: −1.6 as "40 times lower"."""
    if power == 0:
        return EQUAL
    factor = 10 ** min(abs(power), BOUNDLESS_POWER)
    times = f"{number(float(f'{factor:.2g}') if factor >= 10 else factor)} times"
    times = "infinitely" if abs(power) > BOUNDLESS_POWER else times
    return f"{times} {'higher' if power > 0 else 'lower'}"


def ratio(value: float) -> str:
    """0.5 as "2 times lower"."""
    return log_ratio(math.log10(value)) if value > 0 else f"{number(value)} times as high"


def unit(name: str) -> Callable[[float], str]:
    """`unit("steps")` writes 850 as "850 steps"."""
    return lambda value: f"{number(value)} {name}"


def difference(name: str = "", more: str = "more", less: str = "less") -> Callable[[float], str]:
    """`difference("steps")` writes −12 as "12 steps less"."""

    def plain(value: float) -> str:
        words = number(abs(value)), name, more if value > 0 else less
        return " ".join(filter(None, words)) if value else NO_DIFFERENCE

    return plain


def span(low: str, high: str) -> str:
    """Two values in words as one range, such as "9 to 11 times lower"."""
    if low == high:
        return low
    first, second = (
        re.fullmatch(r"(\D* |)(\d[\d,]*(?:\.\d+)?)(%?(?: [a-z].*)?)", end) for end in (low, high)
    )
    if first and second and first.group(1, 3) == second.group(1, 3):
        ends = sorted([first[2], second[2]], key=lambda end: float(end.replace(",", "")))
        return f"{first[1]}{ends[0]} to {ends[1]}{first[3]}"
    return f"{low} to {high}"


def listed(items: list[str], last: str = "and") -> str:
    """Words joined as "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def setting(value: object) -> str:
    """A setting's value, much as it would be typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(setting, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {setting(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "none"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
