"""The subgraphs of an `IF` are planned over tensors that their caller still needs.

The model is in float32, so Vela leaves every operator to the CPU and adds only the offline memory plan. Its default
core plans each subgraph from offset 0, and TFLite Micro then computes a wrong result. Exits with 0 if the compiled
model agrees with the original. Needs `pip install ethos-u-vela tflite-micro`.

Target: ethos-u-vela 5.2.0
Kind: wrong result
Workaround: none known
Reported: not searched
"""

import contextlib
import io
import sys
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ethosu.vela import vela
from tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

CODES = [getattr(schema.BuiltinOperator, name) for name in ("ADD", "LESS", "IF", "WHILE")]
ADD, LESS, IF, WHILE = range(4)


def made(kind, **fields):
    value = getattr(schema, f"{kind}T")()
    vars(value).update(fields)
    return value


def graph(names, *operators):
    """The first tensor is the input, and the last the output."""
    kinds = {"more": schema.TensorType.BOOL}
    tensors = [made("Tensor", name=n, shape=[1], type=kinds.get(n, 0), buffer=int(n == "limit")) for n in names.split()]
    return made("SubGraph", name=names, tensors=tensors, inputs=[0], outputs=[len(tensors) - 1], operators=operators)


def operator(code, inputs, output, options):
    kind = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
    fields = {"builtinOptions": options, "builtinOptionsType": kind}
    return made("Operator", opcodeIndex=code, inputs=inputs, outputs=[output], **fields)


def add(one, other, output):
    return operator(ADD, [one, other], output, made("AddOptions"))


def less(one, other, output):
    return operator(LESS, [one, other], output, made("LessOptions"))


def with_if():
    """a = x + x; b = 4 * a if a < 100 else 2 * a; return a + b"""
    choice = operator(IF, [3, 1], 4, made("IfOptions", thenSubgraphIndex=1, elseSubgraphIndex=2))
    return [
        graph("x a limit more b result", add(0, 0, 1), less(1, 2, 3), choice, add(1, 4, 5)),
        graph("one two four", add(0, 0, 1), add(1, 1, 2)),
        graph("single double", add(0, 0, 1)),
    ]


def run(path):
    interpreter = runtime.Interpreter.from_bytes(path.read_bytes(), arena_size=1 << 16)
    interpreter.set_input(np.float32([3]), 0)
    interpreter.invoke()
    return float(interpreter.get_output(0)[0])


def agrees(subgraphs, *flags):
    codes = [made("OperatorCode", builtinCode=code, deprecatedBuiltinCode=code) for code in CODES]
    buffers = [made("Buffer"), made("Buffer", data=np.float32([100]).view(np.uint8))]
    builder = flatbuffers.Builder()
    model = made("Model", version=3, operatorCodes=codes, buffers=buffers, subgraphs=subgraphs())
    builder.Finish(model.Pack(builder), b"TFL3")
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        (source := Path(folder, "model.tflite")).write_bytes(builder.Output())
        vela.main([str(source), "--output-dir", folder, *flags])
        expected, seen = run(source), run(Path(folder, "model_vela.tflite"))
    print(f"{subgraphs.__name__}: expected {expected}, seen {seen}")
    return seen == expected


if __name__ == "__main__":
    sys.exit(not agrees(with_if))
