"""Reading a large JavaScript object literal as data, one member at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

_MAX_DEPTH = 8
_KEY = re.compile(r'\s*(?:,\s*)?(?:"([^"\\]*(?:\\.[^"\\]*)*)"|([\w$]+))\s*:\s*(\{)?|\s*\}')


def members(text: str, start: int) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """The enclosing keys, key and value of each member that is not itself an object.

    `start` is just past the opening brace. The syntax is JSON, except that keys may go unquoted.
    Raises `ValueError` on anything else.
    """
    decode = json.JSONDecoder().raw_decode
    path: tuple[str, ...] = ()
    at = start
    while token := _KEY.match(text, at):
        at = token.end()
        quoted, bare, opens = token.groups()
        key = bare or quoted
        if key is None:
            if not path:
                return
            path = path[:-1]
            continue
        if "\\" in key:
            key = json.loads(f'"{key}"')
        if opens:
            path += (key,)
            if len(path) > _MAX_DEPTH:
                break
        else:
            value, at = decode(text, at)
            yield path, key, value
    raise ValueError(f"no member at character {at}")
