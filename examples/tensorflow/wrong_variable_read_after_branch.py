"""Under XLA, a variable that also gives a shape is read as it was before a branch or a loop assigned it.

XLA takes such a variable's first value as a constant. It is enough that the branch which assigns it has a result
that gives a shape, as in the gradient of a `tf.gather`. The start of a `tf.slice` counts as a shape.

Target: tensorflow 2.21.0
Kind: wrong result
Workaround: `jit_compile=False`
Reported: no
Shows: expected 3 seen 2
"""

import os
import sys

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

try:
    import tensorflow as tf
except ImportError as error:
    print(error)
    sys.exit(2)


length = tf.Variable(2)


@tf.function(jit_compile=True)
def main(grow):
    zeros = tf.zeros([length.read_value()])
    if grow:
        length.assign_add(1)
    return length.read_value(), zeros


seen = int(main(tf.constant(True))[0])
print("expected 3 seen", seen, "and the variable holds", int(length))
sys.exit(seen != 3)
