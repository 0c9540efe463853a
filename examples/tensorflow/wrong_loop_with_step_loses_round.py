"""Under XLA, a loop from 0 to 1 in steps of 2 never runs, if its bound is a compile-time constant.

If the step does not divide the distance, `MatchTrivialLoopTripCount` rounds the count up only when the result is less
than the bound. `simplify-while-loops` then drops a loop that seems to have no round, and inlines one that seems to have
one: from -3 to 0, it runs once, not twice. An argument is a constant if it also gives a shape or a slice's start.

Target: tensorflow 2.21.0
Kind: wrong result
Workaround: count in steps of 1, or `XLA_FLAGS=--xla_disable_hlo_passes=simplify-while-loops`
Reported: https://github.com/tensorflow/tensorflow/issues/123067
Shows: expected 5 seen 0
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
    total = tf.constant(0)
    i = tf.constant(0)
    while i < len(x):
        total += x[i]
        i += 2
    return total


seen = int(main(tf.constant([5])))
print("expected 5 seen", seen)
sys.exit(seen != 5)
