"""Python's names for the encodings of the web."""

from frostwork import encoding as whatwg


def codec_of(encoding: str) -> str:
    """Browsers read GBK as GB18030, which has every character."""
    return "gb18030" if encoding == "GBK" else whatwg.codec_name(encoding) or "utf-8"
