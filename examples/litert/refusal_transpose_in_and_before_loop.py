"""The converter fails on a transpose of a sum or a `relu` in a loop, if the same permutation is used before the loop.

Target: litert 2.3.0
Kind: error
Workaround: give one of the two permutations as `tf.int64`
Reported: no
Shows: operand #1 does not dominate this use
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


def main(n, a, b):
    # The two transposes share one constant, which the layout optimiser appears to move into the loop's body.
    def body(i, total):
        return i + 1, total + tf.transpose(tf.nn.relu(a))

    _, total = tf.while_loop(lambda i, total: i < n, body, (0, tf.transpose(b)))
    return {"total": total}


INPUTS = {"n": np.array(1, np.int32), "a": np.eye(2, 3, dtype=np.float32), "b": np.ones((2, 3), np.float32)}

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
