"""Eight nested `tf.cond`s with constant conditions in a loop leave a `PartitionedCall` that the converter refuses.

Target: litert 2.3.0
Kind: error
Workaround: decide the constant conditions with Python's `if`
Reported: no
Shows: 'tf.PartitionedCall' op is neither a custom op nor a flex op
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import numpy as np
    import tensorflow as tf
    from ai_edge_litert.interpreter import Interpreter
except ImportError as error:
    print(error)
    sys.exit(2)


def nested(depth, level, n):
    if depth == 0:
        return n + 1
    return tf.cond(level > 0, lambda: nested(depth - 1, level + 1, n) + level, lambda: n)


def main(n):
    level = tf.constant(3)
    _, total = tf.while_loop(lambda i, total: i < n, lambda i, total: (i + 1, total + nested(DEPTH, level, n)), (0, n))
    return {"total": total}


DEPTH = 8  # Seven levels convert, and so do twelve whose conditions depend on an input.
INPUTS = {"n": np.array(2, np.int32)}

function = tf.function(main).get_concrete_function(
    **{name: tf.TensorSpec(each.shape, each.dtype) for name, each in INPUTS.items()}
)
module = tf.Module()
model = tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert()
outputs = Interpreter(model_content=model).get_signature_runner()(**INPUTS)
seen = {name: outputs[name].tolist() for name in sorted(outputs)}
expected = {name: each.numpy().tolist() for name, each in function(**INPUTS).items()}
print("expected", expected, "seen", seen)
sys.exit(seen != expected)
