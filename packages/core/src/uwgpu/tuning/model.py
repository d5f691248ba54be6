"""A Gaussian process that predicts a configuration's speed. Needs the extra `tune`."""

import warnings

import numpy as np
from scipy.optimize import minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import ThreadpoolController

from ..workload.generated import Array

P = dict(power=1.0, kappa=1.5, prior=1.0, length=1.0, nu=2.5, grow=1.3, iters=10, noise=0.01)


class SpeedModel:
    def __init__(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._threads = ThreadpoolController()
        self._kernel = None
        self._due = 0

    def fit(self, features: Array, speeds: Array) -> None:
        count = len(speeds)
        if count > 160:
            order = np.argsort(-speeds)
            kept = np.concatenate([order[:80], self._rng.choice(order[80:], 80, replace=False)])
            features, speeds = features[kept], speeds[kept]
        speeds = np.maximum(speeds, speeds[speeds > 0].min()) / speeds.max()
        targets = speeds ** P["power"] if P["power"] else np.log(speeds)
        first = ConstantKernel(1.0) * Matern(np.full(features.shape[1], P["length"]), nu=P["nu"]) + WhiteKernel(P["noise"])

        def optimise(objective, start, bounds):
            def with_prior(theta):
                loss, gradient = objective(theta)
                off = (theta - first.theta) / P["prior"] ** 2
                return loss + off @ (theta - first.theta) / 2, gradient + off
            found = minimize(with_prior, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxfun": P["iters"]})
            return found.x, found.fun

        refit = count >= self._due
        if refit:
            self._due = count * P["grow"]
        self._process = GaussianProcessRegressor(self._kernel or first, optimizer=optimise if refit else None, normalize_y=True)
        with self._threads.limit(limits=1), warnings.catch_warnings(action="ignore"):
            self._process.fit(features, targets)
        self._kernel = self._process.kernel_

    def most_promising(self, features: Array, count: int) -> list[int]:
        with self._threads.limit(limits=1):
            mean, deviation = self._process.predict(features, return_std=True)
            shortlist = np.argsort(-(mean + P["kappa"] * deviation))[: 64 + 4 * count]
            mean, covariance = self._process.predict(features[shortlist], return_cov=True)
        chosen = []
        for _ in range(count):
            variance = np.maximum(np.diag(covariance), 1e-12)
            promise = mean + P["kappa"] * np.sqrt(variance)
            promise[chosen] = -np.inf
            best = int(np.argmax(promise))
            chosen.append(best)
            covariance = covariance - np.outer(covariance[best], covariance[best]) / variance[best]
        return shortlist[chosen].tolist()
