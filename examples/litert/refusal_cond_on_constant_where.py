"""A `tf.cond` on a `tf.where` with a constant condition leaves a `PartitionedCall` that the converter refuses.

The converter folds the `tf.cond` to a call of one branch, and does not inline that call. A condition that is constant
from the start converts, so the fold probably comes after the last inlining.

Target: litert 2.3.0
Kind: error
Workaround: decide the constant condition with Python's `if`
Reported: no
Shows: 'tf.PartitionedCall' op is neither a custom op nor a flex op
Same cause as: refusal_nested_constant_branches_in_loop.py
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


def main(x, threshold):
    limit = tf.where(True, -4.0, threshold)
    return {"y": tf.cond(limit < 5.0, lambda: x + 1.0, lambda: x * 2.0)}


INPUTS = {"x": np.array([3.0], np.float32), "threshold": np.array(7.0, np.float32)}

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
