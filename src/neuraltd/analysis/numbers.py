"""How numbers and settings are written for a reader."""

from neuraltd.analysis.statistics import UNBOUNDED


def number(value: float | None) -> str:
    """Three significant digits, or one decimal between 100 and 1,000."""
    if value is None:
        return "undefined"
    if abs(value) >= UNBOUNDED:
        text = "∞" if value > 0 else "-∞"
    elif 100 <= abs(value) < 1e5:
        text = f"{value:,.{1 if abs(value) < 1000 else 0}f}".removesuffix(".0")
    else:
        text = f"{value + 0.0:.3g}"
    return "−" + text[1:] if text[0] == "-" else text


def setting(value: object) -> str:
    """A setting's value, much as it would be typed."""
    if isinstance(value, list):
        return f"[{', '.join(map(setting, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {setting(item)}" for key, item in value.items()) + "}"
    if isinstance(value, bool) or value is None:
        return {True: "true", False: "false", None: "none"}[value]
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
