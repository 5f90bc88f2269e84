"""Credentials written into URLs: finding them, and masking them in whatever is shown or sent on."""

import re
from collections.abc import Iterator
from typing import Any

MASK = "REDACTED"

_MIN_ECHO_CHARS = 8  # a shorter value may be an ordinary word of the page
_LOGIN = re.compile(r"(?<=://)[^/?#\s]*@")
_ADDRESS_TAIL = re.compile(r"[/.]\S+")
_VALUE_END = r"\s&#\"'<>`"
_PARAMETER = re.compile(
    rf"(?<=[?&;#])(?P<name>[\w.\[\]%-]{{1,60}})=(?=(?P<value>[^{_VALUE_END}]{{0,4000}}[^{_VALUE_END}:;,.)\]]))"
)
# The same in a URL that is itself a value, as in a login page's "?next=".
_ESCAPED_PARAMETER = re.compile(
    rf"%(?:25)?(?:3F|26)(?P<name>[\w.-]{{1,60}})%(?:25)?3D(?P<value>(?:(?!%(?:25)?2[36])[^{_VALUE_END}])+)",
    re.I,
)
_JSON_WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*")
_SECRET_NAME = re.compile(
    r".*(?:token|secret|passw(?:or)?d|passphrase|passcode|signature|credentials?|nonce|jwt|hmac|sess(?:ion)?id"
    r"|(?:api|app|access|auth|private|license|subscription|resource|sess|session|share|feed|user|rl)key(?:id)?)"
    r"|pwd|pw|sig|auth|authorization|bearer|otp|keypairid|sectok|hdnts"
)
# These also name ordinary things, as in "?key=title" or "?code=DE", so the value must look made up.
_MAYBE_SECRET_NAME = re.compile(r"key|pass|code|ticket|session|sid|tk|access|invite|policy|authcode")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z]).{12}|[A-Za-z0-9]{20}|[A-Z][A-Z_-]{5}|(?i:.*secret)")
_PAGING = re.compile(r"page|next|prev|contin|cursor|skip|resumption|scroll|sync")


def redact(text: str) -> str:
    """Return the text with no login in its URLs, and with `MASK` for each token, key or signature."""
    if "@" in text:
        text = without_logins(text)
    if "=" in text or "%" in text or "eyJ" in text:
        text = _ADDRESS_TAIL.sub(lambda tail: _masked(tail[0]), text)
    return text


def redact_fields(record: object, *names: str) -> None:
    """`redact` these fields of a frozen record that is being made, with all the text that they hold."""
    for name in names:
        object.__setattr__(record, name, _redacted(getattr(record, name)))


def without_logins(text: str) -> str:
    """Return the text without the user names and passwords of the URLs in it."""
    return _LOGIN.sub("", text)


def holds_secret(url: str) -> bool:
    """Tell whether a URL carries a login, token, key or signature."""
    return redact(url) != url


def without_echoes(text: str, url: str) -> str:
    """Return a page's text with the secrets of its own URL starred out. Offsets stay as they were."""
    for start, end in _secret_spans(url):
        if end - start >= _MIN_ECHO_CHARS:
            text = text.replace(url[start:end], "*" * (end - start))
    return text


def is_paging(name: str) -> bool:
    """Tell whether a parameter, though called a token, only marks a place in a long list."""
    return bool(_PAGING.search(name.lower()))


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _redacted(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_redacted, value))
    return redact(value) if isinstance(value, str) else value


def _masked(address: str) -> str:
    pieces, done = [], 0
    for start, end in sorted(_secret_spans(address)):
        if start >= done:
            pieces += [address[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + address[done:]


def _secret_spans(address: str) -> Iterator[tuple[int, int]]:
    for pattern in (_PARAMETER, _ESCAPED_PARAMETER):
        for match in pattern.finditer(address):
            if _is_secret(match["name"], match["value"]):
                yield match.span("value")
    yield from (match.span() for match in _JSON_WEB_TOKEN.finditer(address))


def _is_secret(name: str, value: str) -> bool:
    name = re.sub(r"%5[bd]|[\W_]", "", name.lower())
    if _SECRET_NAME.fullmatch(name):
        return not is_paging(name)
    return bool(_MAYBE_SECRET_NAME.fullmatch(name) and _RANDOM.match(value))
