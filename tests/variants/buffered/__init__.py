"""A runtime for programs with blocks that works as compiled code does, and shares no code with the oracle's.

It keeps int32 and float32 values in NumPy buffers, makes views where it can, writes in place where that is safe, and
finds gradients backwards from a tape. Each decision is a method of its own, so that a fault can get one of them wrong.
"""
