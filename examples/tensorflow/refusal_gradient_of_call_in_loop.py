"""XLA cannot compile the gradient of a loop that calls a `tf.function` with a transpose in it.

The backward pass no longer sees that the order of the axes is a constant. The same goes for the axes of a
`tf.reverse`, for a `tf.scan`, and for a call in a `tf.cond` in the loop.

Target: tensorflow 2.21.0
Kind: error
Workaround: call a plain function
Reported: https://github.com/tensorflow/tensorflow/issues/73367 (with the shape of a tile in place of the order)
Shows: must be a compile-time constant
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import tensorflow as tf
except ImportError as error:
    print(error)
    sys.exit(2)


@tf.function
def turn(a):
    return tf.transpose(a, [1, 0])


@tf.function(jit_compile=True)
def gradient(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, turn(a) * 2), (0, x), maximum_iterations=2)[1]
    return tape.gradient(y, x)


seen = gradient(tf.ones([2, 2])).numpy().tolist()
print("expected [[4.0, 4.0], [4.0, 4.0]] seen", seen)
sys.exit(seen != [[4.0, 4.0], [4.0, 4.0]])
