"""Set the symbols of a plain text as HTML, mathtext or LaTeX.

Texts are Unicode. After a one-letter symbol, β_v and x_{t+1} are subscripts and e^q is a
superscript. `Backticks` mark code. Everything else is text, and is escaped.
"""

import re
import unicodedata
from collections.abc import Callable

from markupsafe import Markup, escape

MARKS = re.compile(
    r"`(?P<code>[^`]+)`|(?<!\w)(?P<base>[^\W_]|10)(?P<sign>[_^])(?P<index>\{[^{}]+\}|[^\W_](?!\w))"
)
TEX = {sign: "\\" + sign for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "]": "{]}",
    '"': "''",
    "“": "``",
    "”": "''",
    "‘": "`",
    "’": "'",
    "–": "--",
    "—": "---",
    "…": r"\ldots{}",
    "°": r"$^\circ$",
    "½": "1/2",
}
TEX_MATH = {"−": "-", "′": "'", "×": r"\times", "±": r"\pm", "∞": r"\infty", "·": r"\cdot"}
TEX_MATH |= {"≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "≠": r"\neq", "→": r"\to", "‖": r"\|"}
TEX_MATH |= {"∇": r"\nabla", "√": r"\surd", "∂": r"\partial", "∑": r"\sum", "∈": r"\in"}


def _set(
    text: str,
    plain: Callable[[str], str],
    code: Callable[[str], str],
    symbol: Callable[[str, str, str], str],
) -> str:
    parts, done = [], 0
    for mark in MARKS.finditer(text):
        parts.append(plain(text[done : mark.start()]))
        if mark["code"]:
            parts.append(code(mark["code"]))
        else:
            parts.append(symbol(mark["base"], mark["sign"], mark["index"].strip("{}")))
        done = mark.end()
    return "".join([*parts, plain(text[done:])])


def as_html(text: str) -> Markup:
    """The text for a page."""

    def symbol(base: str, sign: str, index: str) -> str:
        return Markup("{0}<{1}>{2}</{1}>").format(base, "sub" if sign == "_" else "sup", index)

    return Markup(_set(str(text), escape, Markup("<code>{}</code>").format, symbol))


def as_markdown(text: str) -> str:
    """The text for the docs."""

    def symbol(base: str, sign: str, index: str) -> str:
        return as_html(f"{base}{sign}{{{index}}}")

    return _set(text, lambda part: re.sub(r"([|*<])", r"\\\1", part), "`{}`".format, symbol)


def as_mathtext(text: str) -> str:
    """The text for a figure. One that already holds mathtext is left as it is."""
    if "$" in text:
        return text
    return _set(text, str, str, lambda base, sign, index: rf"{base}${sign}\mathrm{{{index}}}$")


def _tex_character(character: str) -> str:
    if character in TEX or character.isascii():
        return TEX.get(character, character)
    if character in TEX_MATH:
        return f"${TEX_MATH[character]}$"
    kind, *name = unicodedata.name(character, "?").split()
    if (form := unicodedata.decomposition(character)).startswith(("<super>", "<sub>")):
        command = "textsuperscript" if form.startswith("<super>") else "textsubscript"
        return rf"\{command}{{{_tex(unicodedata.normalize('NFKC', character))}}}"
    letter = "".join(name[-1:]).lower().replace("lamda", "lambda")
    if kind == "GREEK" and (character in "ΓΔΘΛΞΠΣΦΨΩ" or "α" <= character <= "ω"):
        letter = letter.title() if character.isupper() else letter
        return "o" if letter == "omicron" else f"$\\{letter}$"
    # pdfLaTeX knows the accented letters of Latin-1, and stops at a character that it does not.
    return character if "À" <= character <= "ü" and character not in "ÐÞðþ" else "?"


def _tex(text: str) -> str:
    return "".join(map(_tex_character, text))


def as_tex(text: str) -> str:
    """The text for pdfLaTeX, with no package needed."""

    def symbol(base: str, sign: str, index: str) -> str:
        return rf"{_tex(base)}\text{'sub' if sign == '_' else 'super'}script{{{_tex(index)}}}"

    return _set(text, _tex, lambda code: rf"\texttt{{{_tex(code)}}}", symbol)
