"""A `tf.cond` returns an empty tensor if its true branch adds a value to a reshape of it that changes nothing.

Grappler drops the reshape and turns the sum into a product with 2. It makes that constant wait for the false output of
the value's `Switch`, so the product never runs. A transpose that keeps the order of the axes does the same.
So does such a sum in the body of a loop or a scan.

Target: tensorflow 2.21.0
Kind: wrong result
Workaround: turn off `arithmetic_optimization` with `tf.config.optimizer.set_experimental_options`
Reported: https://github.com/tensorflow/tensorflow/issues/125686 (in a loop)
Shows: expected [2.0, 4.0, 6.0] seen []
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
def main(add, x, y):
    return tf.cond(add, lambda: tf.reshape(x, [3]) + x, lambda: y)


seen = main(tf.constant(True), tf.constant([1.0, 2.0, 3.0]), tf.zeros([3])).numpy().tolist()
print("expected [2.0, 4.0, 6.0] seen", seen)
sys.exit(seen != [2.0, 4.0, 6.0])
