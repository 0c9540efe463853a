"""A branch of `tf.cond` that gives one tensor twice leaves one of the two results unwritten.

Two results that the converter finds equal, and merges, do it too.

Target: litert 2.3.0
Kind: wrong result
Workaround: add a zero that is an input to one of the two results
Reported: no
Shows: expected {'first': [10.0], 'second': [10.0]} seen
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


def main(c, x):
    def same():
        y = x + 7.0
        return y, y

    first, second = tf.cond(c, same, lambda: (x * 2.0, x * 3.0))
    return {"first": first, "second": second}


INPUTS = {"c": np.array(True), "x": np.array([3], np.float32)}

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
