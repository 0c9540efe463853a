"""XLA cannot compile the gradient of a `tf.cond` in a loop, if the signature leaves the length of an axis open.

One branch saves a tensor for the backward pass, and what the other gives in its place has length 0 on that axis.
With the branches swapped, the error is a `RET_CHECK failure` on `dynamic_size != nullptr`.
If an inner axis has length 1, it is `Dynamic degenerated dimension that's not most-minor nor most-major`.
The gradient of a slice throws that as a C++ exception, which can end the process with SIGSEGV.
It shows without a loop too: if one branch has a `tf.gather` and the other saves a tensor and is taken, the gradient
cannot be made dense, since the length for `UnsortedSegmentSum` is no longer a compile-time constant.

Target: tensorflow 2.21.0
Kind: error
Workaround: give every length in the signature
Reported: no
Shows: Invalid TensorList shape
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import tensorflow as tf
except ImportError as error:
    print(error)
    sys.exit(2)


@tf.function(jit_compile=True, input_signature=[tf.TensorSpec([None])])
def gradient(x):
    def body(i, a):
        return i + 1, tf.cond(i < 1, lambda: a, lambda: (a + 1) * x)

    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.while_loop(lambda i, a: i < 2, body, (0, x), maximum_iterations=2)[1]
    return tape.gradient(y, x)


seen = gradient(tf.constant([2.0])).numpy().tolist()
print("expected [5.0] seen", seen)
sys.exit(seen != [5.0])
