"""XLA cannot compile the gradient of a `tf.cond` that has a loop in one branch.

The other branch is given a `FakeParam` in place of the loop's saved values, and XLA has no kernel for that type.

Target: tensorflow 2.21.0
Kind: error
Workaround: `jit_compile=False`
Reported: no
Shows: FakeParam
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
def gradient(c, x):
    def loop():
        return tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a * x), (0, x), maximum_iterations=2)[1]

    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.cond(c, loop, lambda: x)
    return tape.gradient(y, x)


seen = gradient(tf.constant(True), tf.constant(2.0)).numpy()
print("expected 12.0 seen", seen)
sys.exit(int(seen != 12.0))
