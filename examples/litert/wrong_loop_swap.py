"""A `tf.while_loop` whose body swaps two carried values loses one of them.

So does a body that only moves a carried value to a later place, as in `a, b = a + b, a`: `b` gets the new `a`.
A move to an earlier place, as in `a, b = b, a + b`, is right. A `tf.scan` becomes such a loop, and fails alike.

Target: litert 2.3.0
Kind: wrong result
Workaround: add a zero that is an input to each value that changes place
Reported: no
Shows: seen {'a': [2.0], 'b': [2.0]}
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
    _, a, b = tf.while_loop(lambda i, a, b: i < n, lambda i, a, b: (i + 1, b, a), (0, a, b))
    return {"a": a, "b": b}


INPUTS = {"n": np.array(1, np.int32), "a": np.array([1], np.float32), "b": np.array([2], np.float32)}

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
