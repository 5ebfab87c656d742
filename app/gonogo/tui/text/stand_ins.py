"""Lets a field hold any text exactly, and show it safely.

Textual's fields print controls as they are, and turn a form feed or U+2028 into a new line. So in
a field each such character is a private one, which is a cell wide and is drawn as a picture.
"""

from gonogo.spec.text import visible

_BLOCKS = (range(0xA0), [0x61C, 0xFEFF], range(0x2000, 0x2070), range(0xE0000, 0xE0080))
_UNSEEN = [code for block in _BLOCKS for code in block if visible(chr(code)) != chr(code)]
_ORIGINALS = dict(enumerate(_UNSEEN, start=0x10FE00))
_STAND_INS = {code: stand_in for stand_in, code in _ORIGINALS.items()}
_PICTURES = {each: 0x2400 + code if code < 0x20 else 0x2426 for each, code in _ORIGINALS.items()}


def held(text: str) -> str:
    return text.translate(_STAND_INS)


def original(text: str) -> str:
    return text.translate(_ORIGINALS)


def pictured(text: str) -> str:
    return text.translate(_PICTURES)
