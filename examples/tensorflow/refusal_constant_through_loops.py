"""XLA cannot compile the gradient of a loop that uses a constant, after a loop that passes a constant on unchanged.

The pass that moves constants into loops gives the rewritten body a new name, and later looks for that name in the
library of functions as it was before the pass. The report has three loops in a row and no gradient.

Target: tensorflow 2.21.0
Kind: error
Workaround: keep a value that a loop does not change out of its loop variables
Reported: https://github.com/tensorflow/tensorflow/issues/122886
Shows: Cannot find body function
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import tensorflow as tf
except ImportError as error:
    print(error)
    sys.exit(2)


@tf.function(jit_compile=True)
def gradient(x):
    rate = tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        start = tf.constant(1.0)
        start = tf.while_loop(lambda a: a > 0, lambda a: (a,), (start,), maximum_iterations=2)[0]
        y = tf.while_loop(lambda a, b: b < 100, lambda a, b: (x, a * rate), (start, x), maximum_iterations=2)[1]
    return tape.gradient(y, x)


seen = float(gradient(tf.constant(2.0)))
print("expected 3.0 seen", seen)
sys.exit(seen != 3.0)
