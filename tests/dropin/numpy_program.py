"""A NumPy program that checks its own products against einsum, which does not use the BLAS."""

import numpy as np

random = np.random.default_rng(1)
for dtype in map(np.dtype, ("float32", "float64", "complex64", "complex128")):

    def matrix(rows, cols, dtype=dtype):
        re, im = random.integers(-9, 10, (2, rows, cols))
        return (re + 1j * im if dtype.kind == "c" else re).astype(dtype)

    a, b, wide = matrix(70, 50), matrix(50, 60), matrix(80, 90)
    # NumPy gives the last pair to syrk.
    for left, right in ((a, b), (np.asfortranarray(a), b), (wide[5:75, 10:60], b), (a, a.T)):
        np.testing.assert_array_equal(left @ right, np.einsum("ik,kj->ij", left, right))
print(np.__file__)
