"""Recursive programs: a compact, typed view of ANF graphs (PRG-1 to PRG-5)."""

import math
from typing import Literal

from ..data import Data, Invalid

FunctionId = int
"""A position in `Program.functions`."""

ValueId = int
"""Within one function, its parameters are numbered from 0, and its nodes follow on from them."""

ROOT: FunctionId = 0

MAX_RANK = 8
MAX_ELEMENTS = 4_096


class Tensor(Data, frozen=True, tag_field="kind", tag="tensor"):
    """The type of a tensor. Feature `tensor`."""

    shape: tuple[int, ...]
    """One or more axes, none of length 0."""
    dtype: Literal["int", "float"] = "int"
    """The type of its elements. `float` needs the feature of that name."""


class Tuple(Data, frozen=True, tag_field="kind", tag="tuple"):
    """The type of a tuple of one or more values."""

    elements: tuple["Type", ...]


class Signature(Data, frozen=True, tag_field="kind", tag="function"):
    """The type of a function value. `parameters` are those that no partial has bound yet."""

    parameters: tuple["Type", ...]
    result: "Type"


Type = Literal["int", "bool", "float"] | Tensor | Tuple | Signature
"""An `int`, a `bool` or a `float` is a scalar int32, bool or float32 tensor. Only programs with blocks have floats."""

Op = Literal[
    "constant", "function",
    "add", "sub", "mul", "mod", "less", "equal",
    "load", "assign",
    "tuple", "item",
    "partial", "switch", "switch_layer", "call",
    "boolean",
    "tensor", "reshape", "transpose", "slice", "update", "concat", "sum",
]  # fmt: skip


class Step(Data, frozen=True):
    """A node of a program's function: a ValueNode or a CNode."""

    op: Op
    """`constant`: the int `value`. `function`: function number `value`, with nothing bound.
    `add`, `sub`, `mul` (a, b): wrap around to int32. `mod` (a): a modulo `value`, in 0 to `value` - 1.
    `less`, `equal` (a, b): a bool. `load`: weight number `value`, as it is now. `assign` (a): stores a there, and is a.
    `tuple` (elements). `item` (t): element number `value`. `partial` (f, arguments): f with more arguments bound.
    `switch` (c, t, f): t if c, else f. `switch_layer` (i, functions): the i-th, from the end if i is negative.
    `call` (f, arguments): f's result for its bound arguments followed by these.
    Feature `constant-input`: `boolean`: the bool `value`, 0 or 1. Feature `tensor`: the remaining ops, of PRG-12."""
    args: tuple[ValueId, ...] = ()
    """Parameters and earlier nodes of the same function."""
    value: int = 0
    """The op's immediate operand; 0 if it has none."""
    dims: tuple[int, ...] = ()
    """A shape, an order of axes or the bounds of a slice. Feature `tensor`."""
    elements: tuple[int, ...] = ()
    """Those of a `tensor`, in row-major order."""


class Function(Data, frozen=True):
    """A FuncGraph with no free variables. Its values are numbered from 0: first its parameters, then its nodes."""

    parameters: tuple[Type, ...]
    result: Type
    nodes: tuple[Step, ...]
    """Each is evaluated, used or not. Loads, assigns and calls take effect in this order."""
    output: ValueId
    """The value that is returned."""

    def node(self, value: ValueId) -> Step | None:
        """The node that makes a value; None for a parameter."""
        position = value - len(self.parameters)
        return self.nodes[position] if position >= 0 else None

    def numbered(self) -> "enumerate[Step]":
        """Each node with the id of its value."""
        return enumerate(self.nodes, len(self.parameters))


class Program(Data, frozen=True):
    """A program, and what it is run on."""

    functions: tuple[Function, ...]
    """Function 0 is the root. It takes and returns ints and tensors, the result in tuples too. No node names it."""
    inputs: tuple[int, ...] = ()
    """The root's arguments. A tensor is given as its elements, in row-major order."""
    weights: tuple[int, ...] = ()
    """Each weight's value before the run."""


def wrap(number: int) -> int:
    """PRG-5: two's complement, 32 bits."""
    return (number + 2**31) % 2**32 - 2**31


def leaves(type_: Type) -> list[Type]:
    """The ints, bools, tensors and functions in a type, from left to right: one slot or cell for each."""
    if isinstance(type_, Tuple):
        return [leaf for element in type_.elements for leaf in leaves(element)]
    return [type_]


def shape_of(type_: Type) -> tuple[int, ...]:
    """An int has no axis."""
    return type_.shape if isinstance(type_, Tensor) else ()


def size_of(type_: Type) -> int:
    """How many elements an int or a tensor has."""
    return math.prod(shape_of(type_))


def dtype_of(type_: Type) -> Type:
    """The type of a tensor's elements. Any other type stands for itself."""
    return type_.dtype if isinstance(type_, Tensor) else type_


def type_with(like: Type, shape: tuple[int, ...]) -> Literal["int", "float"] | Tensor:
    """The type that has this shape, and the elements of `like`. With no axis, it is a scalar."""
    dtype: Literal["int", "float"] = "float" if dtype_of(like) == "float" else "int"
    return Tensor(shape, dtype) if shape else dtype


def check_tensor(type_: Type) -> Type:
    """PRG-2: a tensor lies within the bounds of PRG-9."""
    if isinstance(type_, Tensor) and not (
        0 < len(type_.shape) <= MAX_RANK and min(type_.shape) > 0 and size_of(type_) <= MAX_ELEMENTS
    ):
        raise Invalid(f"a tensor has 1 to {MAX_RANK} axes, none of them empty, and at most {MAX_ELEMENTS:,} elements")
    return type_


def type_name(type_: Type) -> str:
    """A type as Python writes it."""
    if isinstance(type_, Tensor):
        return f"{'FloatTensor' if type_.dtype == 'float' else 'Tensor'}[{', '.join(map(str, type_.shape))}]"
    if isinstance(type_, Tuple):
        return f"tuple[{', '.join(map(type_name, type_.elements))}]"
    if isinstance(type_, Signature):
        return f"Callable[[{', '.join(map(type_name, type_.parameters))}], {type_name(type_.result)}]"
    return type_
