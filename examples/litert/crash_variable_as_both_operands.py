"""With the default XNNPACK delegate, an op that takes one read of a `tf.Variable` as both operands crashes.

Target: litert 2.3.0
Kind: crash
Workaround: turn off XNNPACK, with `OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES`
Reported: no
Shows: SIGSEGV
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
    module.state.assign(x)
    value = module.state.read_value()
    # XNNPACK removes the copy that stands for the read, and redirects only the first operand that used it.
    # With `tf.concat([value, value], 0)`, the delegate fails to reshape its runtime instead.
    return {"y": value * value}


module = tf.Module()
module.state = tf.Variable([7.0, -3.0])
INPUTS = {"x": np.array([1, 2], np.float32)}

function = tf.function(main).get_concrete_function(
    **{name: tf.TensorSpec(each.shape, each.dtype) for name, each in INPUTS.items()}
)
model = tf.lite.TFLiteConverter.from_concrete_functions([function], module).convert()
outputs = Interpreter(model_content=model).get_signature_runner()(**INPUTS)
seen = {name: outputs[name].tolist() for name in sorted(outputs)}
expected = {name: each.numpy().tolist() for name, each in function(**INPUTS).items()}
print("expected", expected, "seen", seen)
sys.exit(seen != expected)
