"""The classic table of errors on MNIST, through the public API and on one core.

Usage: python scripts/mnist.py [linear] [neighbours] [rbf] [scikit_learn] [polynomial] [tangent] [virtual]

Each row runs in a process of its own, so that the peak memory is its own. Seconds cover fitting and predicting.
MNIST_DIGITS=2000 tries the script on that many training digits and a sixth as many test digits.
Settings are those of the papers, or of the scikit-learn run that ours is compared with.
"""

from timing import data, run  # isort: skip

import gzip
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial, wraps
from multiprocessing import get_context

import numpy as np
from scipy import ndimage
from sklearn import svm
from sklearn.preprocessing import normalize

from svm_core import RBF, SVC, Exponential, KNeighborsClassifier, Linear, Polynomial, VirtualSVC

SIDE = 28
# DeCoste and Schölkopf's kernel, on images of unit length.
NINTH_DEGREE = Polynomial(degree=9, gamma=0.5, coef0=0.5)
SHORTLIST = 50


def digits(part, count):
    """Images as rows of pixels from 0 to 1, and their labels."""
    images, labels = (
        np.frombuffer(gzip.decompress(data(f"mnist/{part}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)
        for name, header in (("images-idx3", 16), ("labels-idx1", 8))
    )
    return images.reshape(-1, SIDE * SIDE)[:count] / 255, labels[:count]


def linear(X, y, queries):
    """Linear SVM, pairs of classes|8.4%"""
    return SVC(Linear(), C=0.03, multiclass="ovo").fit(X, y).predict(queries)


def neighbours(X, y, queries):
    """3 nearest neighbours, deslanted|2.4%"""
    return KNeighborsClassifier(Linear(), 3, by="distance").fit(deslanted(X), y).predict(deslanted(queries))


def rbf(X, y, queries):
    """RBF SVM|1.4%"""
    return SVC(RBF(gamma=0.025), C=10).fit(X, y).predict(queries)


def scikit_learn(X, y, queries):
    """scikit-learn's RBF SVM|1.4%"""
    return svm.SVC(gamma=0.025, C=10).fit(X, y).predict(queries)


def polynomial(X, y, queries):
    """Polynomial SVM, deslanted|1.1%"""
    return SVC(NINTH_DEGREE, C=2).fit(normalize(deslanted(X)), y).predict(normalize(deslanted(queries)))


def tangent(X, y, queries):
    """Tangent distance, 3 neighbours|1.1%"""
    X, queries = smoothed(X), smoothed(queries)
    shortlists = KNeighborsClassifier(Linear(), SHORTLIST, by="distance").fit(X, y).neighbors(queries)
    planes, predicted = tangent_planes(X), []
    voters = KNeighborsClassifier(Exponential(sigma=10, distance=tangent_distance), 3)
    for query, shortlist in zip(tangent_planes(queries), shortlists, strict=True):
        labels = y[shortlist]
        agreed = (labels == labels[0]).all()
        predicted.append(labels[0] if agreed else voters.fit(list(planes[shortlist]), labels).predict([query])[0])
    return np.array(predicted)


def virtual(X, y, queries):
    """Virtual support vectors, deslanted|0.56%"""
    steps = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    moves = [partial(moved, step) for step in [*steps, (2, 0), (-2, 0), (0, 2), (0, -2)]]
    model = VirtualSVC(NINTH_DEGREE, moves, C=2, memory="6GB")
    return model.fit(normalize(deslanted(X)), y).predict(normalize(deslanted(queries)))


def moved(step, image):
    top, left = 2 - step[0], 2 - step[1]
    padded = np.zeros((SIDE + 4, SIDE + 4), image.dtype)
    padded[2:-2, 2:-2] = image.reshape(SIDE, SIDE)
    return padded[top : top + SIDE, left : left + SIDE].ravel()


def deslanted(X):
    """Shear each image about its centre of mass until its ink has no slant."""
    down, right = np.indices((SIDE, SIDE)).reshape(2, -1)
    upright, ink = np.empty(X.shape, np.float32), X.sum(axis=1)
    middle, centre = X @ down / ink, X @ right / ink
    slants = (X @ (down * right) / ink - middle * centre) / (X @ down**2 / ink - middle**2)
    for image, result, slant, row in zip(X, upright, slants, middle, strict=True):
        shear = [[1, 0], [slant, 1]]
        result[:] = ndimage.affine_transform(image.reshape(SIDE, SIDE), shear, (0, -slant * row), order=1).ravel()
    return upright


def smoothed(X):
    return ndimage.gaussian_filter(X.reshape(-1, SIDE, SIDE).astype(np.float32), (0, 0.75, 0.75)).reshape(X.shape)


def tangent_planes(X):
    """Each image above its derivatives under Simard's seven changes: two shifts, four linear maps and thickening."""
    planes = np.empty((len(X), 8, SIDE, SIDE), np.float32)
    y, x = (np.indices((SIDE, SIDE), np.float32) - (SIDE - 1) / 2) / (SIDE / 2)
    for plane, image in zip(planes, X.reshape(-1, SIDE, SIDE), strict=True):
        dy, dx = np.gradient(image)
        plane[:] = image, dx, dy, x * dx, y * dx, x * dy, y * dy, np.hypot(dx, dy)
    return planes.reshape(len(X), 8, -1)


def tangent_distance(a, b):
    """The least distance between two images' tangent planes. A small ridge serves planes that are parallel."""
    tangents, difference = np.vstack([a[1:], b[1:]]).astype(float), a[0] - b[0]
    steps = np.linalg.solve(tangents @ tangents.T + 1e-6 * np.eye(len(tangents)), tangents @ difference)
    return float(np.linalg.norm(difference - steps @ tangents))


def measure(method):
    count = int(os.environ.get("MNIST_DIGITS", 60_000))
    (X, y), (queries, truth) = digits("train", count), digits("t10k", count // 6)
    start = time.perf_counter()
    error = np.mean(method(X, y, queries) != truth)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return error, time.perf_counter() - start, peak


def section(method):
    @wraps(method)
    def show():
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            error, seconds, peak = fresh.submit(measure, method).result()
        name, published = method.__doc__.split("|")
        print(
            f"| {name} | {error:.2%}, {seconds:.1f} s, {peak / 2**30:.2f} GiB | published {published} | |", flush=True
        )

    return show


if __name__ == "__main__":
    run([section(method) for method in (linear, neighbours, rbf, scikit_learn, polynomial, tangent, virtual)])
