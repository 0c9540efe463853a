"""A `tf.while_loop` whose body swaps two carried values loses one of them.

So does a `tf.scan`, which becomes such a loop.

Target: litert 2.3.0
Kind: wrong result
Workaround: none known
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
