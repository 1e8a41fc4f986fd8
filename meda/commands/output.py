"""Printing crawled text, which must not steer the terminal."""

import re

# What steers a terminal, or turns the direction of the text after it.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def show(text: str) -> None:
    """Control characters are spelt out, in a way that JSON reads back."""
    print(_CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text))
