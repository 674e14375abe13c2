"""After `pip install . numpy`, run this. A tensor of PyTorch, JAX or CuPy works the same way."""

import MODULE
import numpy

print(MODULE.scaled(numpy.array([1, 2, 3], dtype=numpy.float32), 2.0))
