import numpy as np

from molen_addon.geometry import distance

SHARES = np.linspace(0, 1, 401)


def segments(dimensions):
    """Random pairs, among them points, parallel segments and segments on one line."""
    a, b, c, d = np.random.default_rng(0).uniform(-1, 1, (4, 40, 3)) * (np.arange(3) < dimensions)
    b[:4], d[2:6] = a[:4], c[2:6]
    c[6:9] = a[6:9] + 1.5 * (b - a)[6:9]
    d[6:12] = c[6:12] - 0.25 * (b - a)[6:12]
    return a, b, c, d


def searched(a, b, c, d):
    """The least distance between closely spaced points of the two segments."""
    ones, others = (p[:, None] + SHARES[:, None] * (q - p)[:, None] for p, q in ((a, b), (c, d)))
    pairs = zip(ones, others, strict=True)
    return np.array([np.linalg.norm(p[:, None] - q, axis=2).min() for p, q in pairs])


def agree(found, search):
    return (found <= search + 1e-12).all() and (found >= search - 0.005).all()


def test_distances_in_space_agree_with_a_search():
    a, b, c, d = segments(3)
    assert agree(distance.gaps_between_3d(a, b, c, d), searched(a, b, c, d))
    assert agree(distance.point_to_segment_3d(a, c, d), searched(a, a, c, d))


def test_distances_in_the_plane_agree_with_those_in_space():
    spatial = segments(2)
    a, b, c, d = (each @ [1, 1j, 0] for each in spatial)
    gaps = distance.gaps_between(a, b, c, d)
    assert (gaps == 0).any()
    np.testing.assert_allclose(gaps, distance.gaps_between_3d(*spatial), atol=1e-12)
    wanted = distance.point_to_segment_3d(spatial[0], *spatial[2:])
    np.testing.assert_allclose(distance.point_to_segment(a, c, d), wanted, atol=1e-12)
    nearest = np.array([distance.nearest_on(*row) for row in zip(c, d, a, strict=True)])
    np.testing.assert_allclose(np.abs(nearest - a), wanted, atol=1e-12)


def test_a_polygon_is_measured_in_batches_and_may_repeat_a_corner():
    square = np.array([1 + 1j, -1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    x = np.linspace(0, 3, 50_001)
    np.testing.assert_allclose(distance.point_to_polygon(x + 0j, square), np.abs(x - 1), atol=1e-12)
