"""Label assignment and lowering as a library."""

from ..oracle.anf.model import (
    Attr as Attr,
    CNode as CNode,
    Module as Module,
    Node as Node,
    Parameter as Parameter,
    Primitive as Primitive,
    PrimitiveValue as PrimitiveValue,
    ScalarValue as ScalarValue,
    TensorType as TensorType,
    ValueNode as ValueNode,
)
from ..oracle.labels.code import (
    Assign as Assign,
    Code as Code,
    Instruction as Instruction,
    Kernel as Kernel,
    LabelGoto as LabelGoto,
    LabelSet as LabelSet,
    LabelSwitch as LabelSwitch,
    LowerRequest as LowerRequest,
    StackPop as StackPop,
    StackPush as StackPush,
)
from ..oracle.labels.graphs import (
    KernelGraph as KernelGraph,
    LabelAnswer as LabelAnswer,
    LabelCall as LabelCall,
    LabelRequest as LabelRequest,
    LabelResult as LabelResult,
)
from ..oracle.programs.model import Function as Function, Program as Program, Step as Step, Tuple as Tuple
from ..strategies.labels import families
from .subject import Subject

assign_labels: Subject[LabelRequest, LabelResult] = Subject(families.GRAPHS)
lower: Subject[Program, Code] = Subject(families.PROGRAMS)
