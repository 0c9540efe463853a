"""The ANF graph utilities as a library: the subject, and the types that scripts and answers are made of."""

from ..oracle.anf.calls import (
    Answer as Answer,
    Answers as Answers,
    Call as Call,
    Script as Script,
    Settings as Settings,
)
from ..oracle.anf.model import (
    Abstract as Abstract,
    Attr as Attr,
    CNode as CNode,
    FuncGraph as FuncGraph,
    FunctionType as FunctionType,
    GraphValue as GraphValue,
    Module as Module,
    MonadType as MonadType,
    MonadValue as MonadValue,
    Node as Node,
    NoneType as NoneType,
    NoneValue as NoneValue,
    Parameter as Parameter,
    Primitive as Primitive,
    PrimitiveValue as PrimitiveValue,
    ScalarType as ScalarType,
    ScalarValue as ScalarValue,
    StringValue as StringValue,
    TensorType as TensorType,
    TensorValue as TensorValue,
    TupleType as TupleType,
    TupleValue as TupleValue,
    Value as Value,
    ValueNode as ValueNode,
)
from ..strategies.anf import families
from .subject import Subject

anf: Subject[Script, Answers] = Subject(families.CALLS)
