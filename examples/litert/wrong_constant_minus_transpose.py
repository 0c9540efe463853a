"""A constant minus a transposed tensor, or divided by one, is converted with its operands swapped.

Target: litert 2.3.0
Kind: wrong result
Workaround: subtract or divide first, and transpose the result
Reported: no
Shows: seen {'y': [[0.0, 2.0], [1.0, 3.0]]}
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
    # The converter's `PushTransposeThroughEwisePass` rebuilds the op with the constant always on the right.
    return {"y": 1.0 - tf.transpose(x)}


INPUTS = {"x": np.array([[1, 2], [3, 4]], np.float32)}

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
