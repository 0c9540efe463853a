"""Under XLA, a `tf.slice` of a tensor whose length is known only at run time keeps the length of that tensor.

Here the mean of two elements is their sum divided by four. If such a slice is returned, its shape is garbage, or the
process aborts. The gradient of a `tf.concat` in a `tf.cond` has such a slice, if the signature leaves a length open.

Target: tensorflow 2.21.0
Kind: wrong result
Workaround: write `x[:2]` in place of `tf.slice`; for the gradient, give every length in the signature
Reported: https://github.com/tensorflow/tensorflow/issues/110789
Shows: expected 1.5 seen 0.75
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
def main(x):
    positive = x[x > 0]
    return tf.reduce_mean(tf.slice(positive, [0], [2]))


seen = float(main(tf.constant([1.0, 2.0, 3.0, 4.0])))
print("expected 1.5 seen", seen)
sys.exit(seen != 1.5)
