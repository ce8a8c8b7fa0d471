"""JSON without the `json` module, which the project may shadow, patch or expect not to be loaded."""

from ..tracking import places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_json = real.built_in("_json")
_SURROGATES = {point: f"\\\\u{point:x}" for point in range(0xD800, 0xE000)}
_WORKSPACE = "<click:workspace>/"
_TUPLE = "click:tuple"


class _Dialect:
    strict = True
    object_hook: "Any" = None
    object_pairs_hook = None
    array_hook = None
    parse_float = parse_constant = float
    parse_int = int


class _ReportDialect(_Dialect):
    @staticmethod
    def object_hook(fields: "dict[str, Any]") -> object:
        return tuple(fields[_TUPLE]) if _TUPLE in fields else fields


def _encoder(of_text: object) -> "Any":
    return _json.make_encoder(None, repr, of_text, None, ":", ",", False, False, True)


_encode, _encode_ascii = _encoder(_json.encode_basestring), _encoder(_json.encode_basestring_ascii)
_scan, _scan_report = _json.make_scanner(_Dialect), _json.make_scanner(_ReportDialect)
_ROOT = _json.encode_basestring_ascii(places.ROOT)[1:-1] if places.ROOT != "/" else _WORKSPACE


def encode(value: object) -> bytes:
    text = "".join(_encode(value, 0))
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.translate(_SURROGATES).encode()


def decode(data: bytes) -> "Any":
    try:
        return _scan(data.decode(), 0)[0]
    except StopIteration:
        raise ValueError("no JSON") from None


def pack(report: "dict[str, Any]") -> "tuple[str, bool]":
    """A report as one line that holds in any checkout, and whether `unpack` gives all of it back."""
    lost: list[object] = []
    return "".join(_encode_ascii(_plain(report, lost), 0)).replace(_ROOT, _WORKSPACE), not lost


def unpack(line: "str | None") -> "dict[str, Any]":
    return _scan_report(line.replace(_WORKSPACE, _ROOT), 0)[0] if line else {}


def _plain(value: "Any", lost: "list[object]") -> object:
    kind = type(value)
    if value is None or kind in (str, int, float, bool):
        return value
    if kind is list or kind is tuple:
        members = [_plain(member, lost) for member in value]
        return members if kind is list else {_TUPLE: members}
    if kind is dict and all(type(key) is str for key in value):
        return {key: _plain(member, lost) for key, member in value.items()}
    lost.append(value)
    return f"<{kind.__name__}>"
