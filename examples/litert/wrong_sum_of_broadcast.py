"""A sum over an axis that `tf.broadcast_to` added is converted to a sum over another axis.

Target: litert 2.3.0
Kind: wrong result
Workaround: give the tensor its new axis before the broadcast, as in `x[tf.newaxis]`
Reported: no
Shows: expected {'y': [4.0, 8.0, 12.0]} seen {'y': [6.0, 6.0, 6.0]}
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


def main(x):
    # The converter's `ReorderBroadcastToAfterSumOp` sums first and keeps the axis number, though `x` has a lower rank.
    return {"y": tf.reduce_sum(tf.broadcast_to(x, [4, 3]), axis=0)}


INPUTS = {"x": np.array([1, 2, 3], np.float32)}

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
