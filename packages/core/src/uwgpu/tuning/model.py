"""A Gaussian process that predicts a configuration's speed. It needs the extra `tune`."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import ThreadpoolController

from ..workload.generated import Array

_MOST_TRIALS = 160
"""A fit costs the cube of its trials. Beyond these, it sees the best ones and a sample."""
_OPTIMISM = 1.5
"""A candidate's promise is its predicted speed, plus this many standard deviations."""
_LENGTH, _NOISE = 1.0, 0.01
"""What is expected before any trial: a feature's length scale, and the noise's variance."""
_PRIOR_WIDTH = 1.0
"""How far the logarithms of these may stray at little cost. Few trials would overfit them."""
_RELEARN_GROWTH = 1.3
"""They are learnt again each time that the trials have grown by this factor."""
_LEARNING_STEPS = 10
_SHORTLIST = 96


class SpeedModel:
    """Call `fit` with all trials so far, and then `most_promising`."""

    def __init__(self, seed: int, features: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._threads = ThreadpoolController()
        """The matrices are small, so further threads would only spin and disturb the timing."""
        smooth = Matern(np.full(features, _LENGTH), nu=2.5)
        self._kernel = ConstantKernel() * smooth + WhiteKernel(_NOISE)
        self._prior = self._kernel.theta
        self._process = GaussianProcessRegressor()
        self._relearn_at = 0.0

    def fit(self, features: Array, speeds: Array) -> None:
        """A speed of 0 is a failure, and counts as the slowest that was seen."""
        relearn = len(speeds) >= self._relearn_at
        if relearn:
            self._relearn_at = len(speeds) * _RELEARN_GROWTH
        targets = np.maximum(speeds, speeds[speeds > 0].min()) / speeds.max()
        if len(speeds) > _MOST_TRIALS:
            best, rest = np.split(np.argsort(-speeds), [_MOST_TRIALS // 2])
            kept = np.concatenate([best, self._rng.choice(rest, len(best), replace=False)])
            features, targets = features[kept], targets[kept]
        self._process = GaussianProcessRegressor(
            self._kernel, optimizer=self._learn if relearn else None, normalize_y=True
        )
        with self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
            self._kernel = self._process.fit(features, targets).kernel_

    def most_promising(self, features: Array, count: int) -> list[int]:
        """The rows of `count` candidates. Each is chosen as if those before it had been tried."""
        with self._threads.limit(limits=1):
            mean, deviation = self._process.predict(features, return_std=True)
            shortlist = np.argsort(-(mean + _OPTIMISM * deviation))[: _SHORTLIST + count]
            mean, covariance = self._process.predict(features[shortlist], return_cov=True)
        chosen: list[int] = []
        for _ in range(count):
            variance = np.maximum(np.diag(covariance), 1e-12)
            promise = mean + _OPTIMISM * np.sqrt(variance)
            promise[chosen] = -np.inf
            best = int(np.argmax(promise))
            chosen.append(best)
            covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        return [int(shortlist[at]) for at in chosen]

    def _learn(
        self, misfit: Callable[[Array], tuple[float, Array]], start: Array, bounds: Array
    ) -> tuple[Array, float]:
        """The most probable parameters of the kernel, under a prior that scikit-learn lacks."""

        def cost(logarithms: Array) -> tuple[float, Array]:
            loss, gradient = misfit(logarithms)
            strays = (logarithms - self._prior) / _PRIOR_WIDTH
            return loss + strays @ strays / 2, gradient + strays / _PRIOR_WIDTH

        limit = {"maxfun": _LEARNING_STEPS}
        found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=limit)
        return found.x, found.fun
