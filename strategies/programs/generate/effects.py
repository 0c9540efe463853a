"""Effects that meet function values: a callee that no call names assigns a weight, or a partial binds a loaded one."""

from collections.abc import Callable, Sequence

from ....oracle.programs.model import Type, ValueId
from ..builders import FunctionBuilder
from .body import Body
from .statements import BodyGenerator


def around_a_function_value(generator: BodyGenerator, block: Body, weight: int, value: ValueId) -> None:
    """A function value is made, travels as the features allow, and is called between two loads of the weight.

    It may travel as a result, in a tuple and as an argument. The weight changes after the value is made: before the
    call, in the callee, or both.
    """
    pick = block.pick
    is_result, is_element, is_argument = (
        block.sometimes(name, 0.7) for name in ("function-result", "function-in-tuple", "function-argument")
    )
    is_element = is_element and generator.has_tuples(2)
    binds = ("partial" in block.on or not (is_result or is_element or is_argument)) and pick.chance(0.7)
    assigner = pick.among(("callee", "caller", "both") if binds else ("callee", "both"))

    def defined(body: Callable[[Body], ValueId], parameters: Sequence[Type]) -> FunctionBuilder:
        inner = generator.block(parameters, "int")
        inner.builder.finish(body(inner))
        return inner.builder

    def called(body: Callable[[Body], ValueId], *args: ValueId) -> ValueId:
        return block.add("call", [block.closure(defined(body, [block.builder.types[arg] for arg in args])), *args])

    def callee(inner: Body) -> ValueId:
        if assigner != "caller":
            _change(inner, weight, inner.values[-1])
        return inner.mix([*inner.values, inner.add("load", value=weight)])

    def make(inner: Body) -> ValueId:
        bound = [inner.add("load", value=weight)] if binds else []
        return inner.closure(defined(callee, ("int", "int") if binds else ("int",)), bound)

    def use(inner: Body, function: ValueId, argument: ValueId) -> ValueId:
        if assigner != "callee":
            _change(inner, weight, argument)
        before = inner.add("load", value=weight)
        return inner.mix([before, inner.add("call", [function, argument]), inner.add("load", value=weight)])

    function = called(make) if is_result else make(block)
    if is_element:
        function = block.add("item", [block.add("tuple", [value, function])], 1)
    block.keep(called(lambda inner: use(inner, 0, 1), function, value) if is_argument else use(block, function, value))


def _change(block: Body, weight: int, value: ValueId) -> None:
    block.add("assign", [block.add("add", [block.add("load", value=weight), value])], weight)
