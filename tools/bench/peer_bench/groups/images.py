"""Images and distances, beside SciPy."""

from ..workloads import Peers, Run, call, distance, lm, ndimage, peers, to_lamina, uniform, workload


@workload("rotate 30° bilinear, 16 x 1080p f32", 16, 30, "bilinear", rtol=1e-5)
@workload("rotate 30° bilinear, 4 x 1080p f32", 4, 30, "bilinear", rtol=1e-5)
@workload("rotate 30° bilinear, 1 x 1080p f32", 1, 30, "bilinear", rtol=1e-5)
@workload("rotate 90° nearest, 16 x 1080p f32", 16, 90, "nearest")
@workload("rotate 90° nearest, 4 x 1080p f32", 4, 90, "nearest")
@workload("rotate 90° nearest, 1 x 1080p f32", 1, 90, "nearest")
def rotate(count: int, angle: int, method: str) -> Peers:
    (images,) = uniform(1, (count, 1080, 1920), "f4")

    def scipy() -> Run:
        # The default mode is faster, but gives the same pixels only for whole quarter turns.
        order, mode = (0, "constant") if method == "nearest" else (1, "grid-constant")
        return call(ndimage.rotate, images, angle, (2, 1), reshape=False, order=order, mode=mode)

    def lamina() -> Run:
        return call(lm.rotate, *to_lamina(images), angle, method=method)

    return peers(locals())


@workload("convolve 5x5, 1080p f32", rtol=1e-5)
def convolve() -> Peers:
    (image,), (weights,) = uniform(1, (1080, 1920), "f4"), uniform(1, (5, 5), "f4")

    def scipy() -> Run:
        # This is faster than scipy.signal's convolve2d and fftconvolve.
        return call(ndimage.convolve, image, weights, mode="constant")

    def lamina() -> Run:
        return call(lm.convolve2d, *to_lamina(image, weights), "same")

    return peers(locals())


@workload("cdist cosine, 1000 x 1000 x 64", "cosine")
@workload("cdist L2, 1000 x 1000 x 64", "euclidean")
@workload("cdist L1, 1000 x 1000 x 64", "cityblock")
def cdist(metric: str) -> Peers:
    a, b = uniform(2, (1000, 64))

    def scipy() -> Run:
        return call(distance.cdist, a, b, metric)

    def lamina() -> Run:
        return call(lm.cdist, *to_lamina(a, b), metric)

    return peers(locals())
