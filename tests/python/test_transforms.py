import anygemm
import numpy as np
import pytest
from numpy.testing import assert_allclose


def assert_close(result, expected, tolerance=1e-11):
    assert result.shape == expected.shape
    assert_allclose(result, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("axes", [(-1,), (0,), (1,), (2, 0), (0, 1, 2)])
def test_axes_are_numpys(library, whole, axes):
    z, x = whole((4, 3, 5), "complex128"), whole((4, 3, 5))
    assert_close(library.download(anygemm.fft(library.upload(z), axes=axes)), np.fft.fftn(z, axes=axes))
    assert_close(library.download(anygemm.ifft(library.upload(z), axes=axes)), np.fft.ifftn(z, axes=axes))
    half = anygemm.rfft(library.upload(x), axes=axes)
    assert_close(library.download(anygemm.irfft(half, x.shape[axes[-1]], axes=axes)), x)
    assert_close(library.download(half), np.fft.rfftn(x, axes=axes))


@pytest.mark.parametrize("norm", [None, "backward", "ortho", "forward"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_norms_in_single_precision(whole, name, norm):
    x = whole((2, 6), "float32")
    result, expected = getattr(anygemm, name)(x, norm=norm), getattr(np.fft, name)(x, norm=norm)
    assert result.dtype == expected.dtype
    assert_close(result, expected, 1e-4)


@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, 1:5:2, :3], np.s_[::-1], np.s_[:0]])
def test_in_place_writes_only_the_view(whole, view):
    z = whole((4, 6, 5), "complex128")
    expected, part = z.copy(), z[view]
    expected[view] = np.fft.fft(part, axis=1)
    assert anygemm.fft(part, axes=1, out=part) is part
    assert_close(z, expected)


def test_more_plans_than_are_kept():
    for length in [*range(1, 80), 1]:
        assert_close(anygemm.fft(np.ones(length)), length * np.eye(length)[0])


CUBE = np.ones((3, 3, 3), complex)


@pytest.mark.parametrize(
    ("name", "x", "options", "error", "message"),
    [
        ("fft", CUBE, {"axes": 3}, ValueError, "no axis 3"),
        ("fft", CUBE, {"axes": (2, -1)}, ValueError, "named twice"),
        ("fft", CUBE, {"axes": ()}, ValueError, "1 to 3 axes"),
        ("fft", CUBE, {"axes": 1.0}, TypeError, "must be an integer"),
        ("fft", CUBE, {"norm": "unit"}, ValueError, "'ortho'"),
        ("fft", CUBE, {"axes": 1, "out": CUBE.T}, ValueError, "overlaps"),
        ("fft", np.ones(0), {}, ValueError, "empty along axis 0"),
        ("fft", np.ones(4, "int8"), {}, TypeError, "x is int8"),
        ("rfft", CUBE, {}, TypeError, "real signal"),
        ("irfft", CUBE, {"n": 6}, ValueError, "n = 6"),
    ],
)
def test_bad_arguments(name, x, options, error, message):
    with pytest.raises(error, match=message):
        getattr(anygemm, name)(x, **options)
