"""XLA cannot compile the gradient of a `tf.cond` if a loop in one branch uses a variable.

The branch saves the variable's handle for the backward pass as the loop returns it, and XLA lets a branch return only
a handle that comes straight from its arguments. This loop saves no values, so it compiles without the variable.
If the `tf.cond` is itself in a loop, the `FakeParam` that the other branch gives for the handle is refused earlier:
`Taking gradient of a while loop which creates a resource in its body is not supported`.

Target: tensorflow 2.21.0
Kind: error
Workaround: read the variable before the loop, or `jit_compile=False`
Reported: no
Shows: Resource _Retval node's input does not come from _Arg directly
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import tensorflow as tf
except ImportError as error:
    print(error)
    sys.exit(2)


bias = tf.Variable(1.0)


@tf.function(jit_compile=True)
def gradient(c, x):
    def loop():
        return tf.while_loop(lambda i, a: i < 2, lambda i, a: (i + 1, a + bias), (0, x), maximum_iterations=2)[1]

    with tf.GradientTape() as tape:
        y = tf.cond(c, loop, lambda: x)
    return tape.gradient(y, bias)


seen = gradient(tf.constant(True), tf.constant(3.0)).numpy()
print("expected 2.0 seen", seen)
sys.exit(int(seen != 2.0))
