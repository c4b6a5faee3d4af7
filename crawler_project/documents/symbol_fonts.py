"""What the letters of the fonts Symbol and Wingdings draw."""

from collections.abc import Mapping

_SYMBOL = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
_UPPER_HALF = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"
_FONTS: dict[str, Mapping[int, str | int]] = {
    "symbol": dict(enumerate(_SYMBOL, 0x20)) | dict(enumerate(_UPPER_HALF, 0xA0)) | {0xF1: "⟩", 0xF2: "∫"},
    "wingdings": str.maketrans(" ûüýþo¨qxàèJL§ln(*", " ✗✓☒☑☐☐☐☒→→☺☹▪●■☎✉"),
    "wingdings 2": str.maketrans(" OPQRST£*", " ✗✓☒☑☒☒☐☐"),
}
_PRIVATE = range(0xF000, 0xF100)  # where Word keeps the codes of such a font


def in_font(text: str, font: str) -> str:
    """A sign that is not known is U+FFFD, and not the letter that has its place."""
    if not (signs := _FONTS.get(font.lower())):
        return text
    found = (signs.get(code & 0xFF, 0xFFFD) if code < 0x100 or code in _PRIVATE else code for code in map(ord, text))
    return "".join(sign if isinstance(sign, str) else chr(sign) for sign in found)
