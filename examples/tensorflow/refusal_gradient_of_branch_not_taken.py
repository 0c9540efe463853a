"""XLA cannot compile the gradient of a `tf.cond` if the branch that is not taken computes an order of axes or a size.

The branch saves that value for the backward pass, and the other branch gives zeros in its place. XLA takes the zeros
as a constant, and compiles the gradient of the first branch with them. A constant in a `tf.function` that the branch
calls is saved in the same way. With a `tf.tile` or a `tf.pad`, the error is about shapes that do not match.

Target: tensorflow 2.21.0
Kind: error
Workaround: compute the value before the `tf.cond`
Reported: https://github.com/tensorflow/tensorflow/issues/59474 (probably: it has a padding in place of the order)
Shows: 0 is duplicated in the input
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
def gradient(turn, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.cond(turn, lambda: tf.transpose(x, tf.range(tf.rank(x))[::-1]), lambda: x)
    return tape.gradient(y, x)


seen = gradient(tf.constant(False), tf.ones([2, 2])).numpy().tolist()
print("expected [[1.0, 1.0], [1.0, 1.0]] seen", seen)
sys.exit(seen != [[1.0, 1.0], [1.0, 1.0]])
