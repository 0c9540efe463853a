"""A Python adapter, speaking the protocol."""

import difflib
import os
import sys
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from ...oracle.data import Error, Refusal
from ...strategies.components import COMPONENT_OF, operations_named
from ...strategies.operation import Support
from ..common.errors import NoVerdict
from ..common.garbage import seldom_collected
from ..common.user_modules import in_full
from .greeting import nearest, require_known
from .lines import HELLO, Call, Greeting, Reply

_decode_call = msgspec.json.Decoder(Call[msgspec.Raw]).decode


class Server:
    def __init__(self, name: str, adapter: Any) -> None:
        self._adapter = adapter
        self._operations = operations_named([key for key in COMPONENT_OF if hasattr(adapter, key)])
        if not self._operations:
            raise NoVerdict(f"{name} has no method named after an operation ({', '.join(COMPONENT_OF)})")
        declared = getattr(self._adapter, "supports", {})
        try:
            supports = msgspec.convert(declared, dict[str, Support], from_attributes=True)
        except msgspec.ValidationError as error:
            raise NoVerdict(f"the `supports` of {name} is malformed: {error}") from None
        _require_methods(name, adapter, declared)
        self._greeting = Greeting(
            str(getattr(self._adapter, "name", name)), {key: supports.get(key, Support()) for key in self._operations}
        )

    def respond(self, line: bytes) -> bytes:
        id = -1
        try:
            try:
                call = _decode_call(line)
                id = call.id
                request = None if call.operation == HELLO else self._request(call)
            except (ValueError, RecursionError) as error:
                raise Refusal("bad-request", str(error)) from None
            result = self._greeting if request is None else getattr(self._adapter, call.operation)(request)
            return _line(Reply(id=id, result=result))
        except Refusal as refusal:
            return _line(Reply(id=id, error=Error(refusal.kind, refusal.message)))
        except NoVerdict as error:
            return _line(Reply(id=id, error=Error("unavailable", str(error))))
        except Exception as error:
            return _line(Reply(id=id, error=Error("exception", in_full(error))))

    def _request(self, call: Call[msgspec.Raw]) -> Any:
        if call.operation not in self._operations:
            raise Refusal("bad-request", f"this adapter has no operation {call.operation!r}")
        switches = self._greeting.operations[call.operation].switches
        if call.switch and call.switch not in switches:
            raise Refusal("bad-request", f"this adapter has no switch {call.switch!r}")
        if any(support.switches for support in self._greeting.operations.values()):
            self._adapter.switch = call.switch
        return msgspec.json.decode(call.request, type=self._operations[call.operation].request_type)


def _require_methods(name: str, adapter: Any, declared: Mapping[str, Any]) -> None:
    """What is declared must reach the greeting, where the rest of its words are checked."""
    attributes = [attribute for attribute in dir(adapter) if not attribute.startswith("_")]
    for attribute in attributes if not declared else ():
        is_near = attribute != "supports" and difflib.get_close_matches(attribute.lower(), ["supports"], cutoff=0.85)
        if is_near and isinstance(getattr(adapter, attribute), dict):
            raise NoVerdict(f"the `{attribute}` of {name} would not be read; did you mean `supports`?")
    require_known(declared, COMPONENT_OF, "there is no operation")
    for operation, support in declared.items():
        if not hasattr(adapter, operation):
            methods = (one for one in attributes if one not in ("name", "supports"))
            raise NoVerdict(f"{name} declares `{operation}`, but has no such method{nearest(operation, methods)}")
        if isinstance(support, Mapping):
            require_known(support, Support.__struct_fields__, f"`{operation}` has no key")


def _line(reply: Reply[Any]) -> bytes:
    return msgspec.json.encode(reply) + b"\n"


@seldom_collected()
def serve(start: Callable[[], Server]) -> None:
    """Answer requests until the input ends. Whatever the adapter prints, from Python or from C, goes to stderr."""
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies, open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        server = start()
        for line in requests:
            if line.strip():
                replies.write(server.respond(line))
                replies.flush()
