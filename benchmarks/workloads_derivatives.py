"""Derivatives for `compiled.py`: each as a formula, as a JAX or PyTorch user writes it, and as an expert's NumPy."""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import expit, softmax
from workloads import Workload

REGRESSION = "w: d, X: N x d, y: N"
LOSSES = {
    "least-squares": ("norm(X@w - y)**2", lambda z, y, xp: xp.sum((z - y) ** 2), lambda z, y: 2 * (z - y)),
    "logistic": (
        "sum(softplus(X@w)) - y.T@X@w",
        lambda z, y, xp: xp.sum(xp.softplus(z) - y * z),
        lambda z, y: expit(z) - y,
    ),
    "poisson": ("sum(exp(X@w)) - y.T@X@w", lambda z, y, xp: xp.sum(xp.exp(z) - y * z), lambda z, y: np.exp(z) - y),
}


def regression_gradient(name, rows, cols):
    formula, loss, slope = LOSSES[name]

    def by_hand(w, X, y):
        if X.size < 3e6:
            return slope(X @ w, y) @ X
        step = 10**6 // X.shape[1]
        return sum(slope(X[k : k + step] @ w, y[k : k + step]) @ X[k : k + step] for k in range(0, len(X), step))

    return Workload(
        f"{name}-gradient" + "-small" * (rows < 1000),
        REGRESSION,
        {"N": rows, "d": cols},
        f"grad({formula}, w)",
        lambda xp: xp.grad(lambda w, X, y: loss(X @ w, y, xp)),
        by_hand,
    )


def logistic_hessian(w, X, y):
    p = expit(X @ w)
    scaled = X * np.sqrt(p * (1 - p))[:, None]
    return scaled.T @ scaled


def log_sum_exp_hessian(x):
    p = softmax(x)
    H = np.dot(-p[:, None], p[None, :])
    H.flat[:: len(p) + 1] += p
    return H


def factorisation_hessian(U, V, T):
    (m, k), rows = U.shape, np.arange(len(U))
    H = np.zeros((k, m, k, m))
    H[:, rows, :, rows] = 2 * V.T @ V
    return H.reshape(k * m, k * m)


def factorisation_peer(xp):
    def hessian(U, V, T):
        return xp.hessian(lambda Ut: xp.sum((T - Ut.T @ V.T) ** 2))(U.T).reshape(U.shape[0] * U.shape[1], -1)

    return hessian


def gaussian_process_peer(xp):
    def loss(K, y):
        L = xp.cholesky(K)
        return 2 * xp.sum(xp.log(xp.diagonal(L))) + y @ xp.cho_solve(L, y)

    return xp.grad(loss)


def gaussian_process_gradient(K, y):
    L = lapack.dpotrf(K.T, lower=True)[0]
    alpha = lapack.dpotrs(L, y, lower=True)[0]
    half = blas.dsyr(-1.0, alpha, a=lapack.dpotri(L, lower=True, overwrite_c=True)[0], lower=True, overwrite_a=True)
    G = half + half.T
    G.flat[:: len(G) + 1] /= 2
    return G


def design_gradient(p, X):
    L = lapack.dpotrf(blas.dsyrk(1.0, (X * np.sqrt(p)[:, None]).T, lower=True), lower=True)[0]
    Z = blas.dtrmm(1.0, lapack.dtrtri(L, lower=True)[0], X.T, lower=True)
    return np.einsum("ij,ij->j", Z, Z)


LAYERS = range(1, 6)
NETWORK_LOSS = "norm(W5@tanh(W4@tanh(W3@tanh(W2@tanh(W1@X)))) - Y)**2"


def network_peer(xp):
    def loss(weights, X, Y):
        for W in weights[:-1]:
            X = xp.tanh(W @ X)
        return xp.sum((weights[-1] @ X - Y) ** 2)

    return lambda *arrays: xp.grad(loss)(list(arrays[:-2]), *arrays[-2:])


def backpropagation(*arrays):
    *weights, X, Y = arrays
    states = [X]
    for W in weights[:-1]:
        states.append(np.tanh(W @ states[-1]))
    delta, gradients = 2 * (weights[-1] @ states[-1] - Y), []
    for W, h in zip(weights[::-1], states[::-1], strict=True):
        gradients.append(delta @ h.T)
        if h is not X:
            delta = W.T @ delta
            delta *= 1 - h * h
    return gradients[::-1]


STANDARD = [
    *[regression_gradient(name, *size) for size in ((100, 10), (50_000, 150)) for name in LOSSES],
    Workload(
        "logistic-hessian",
        REGRESSION,
        {"N": 8000, "d": 250},
        f"hessian({LOSSES['logistic'][0]}, w)",
        lambda xp: xp.hessian(lambda w, X, y: LOSSES["logistic"][1](X @ w, y, xp)),
        logistic_hessian,
    ),
    Workload(
        "quadratic-hessian",
        "x: n, A: n x n",
        {"n": 1200},
        "hessian(x.T@A@x, x)",
        lambda xp: xp.hessian(lambda x, A: x @ A @ x),
        lambda x, A: A + A.T,
    ),
    Workload(
        "log-sum-exp-hessian",
        "x: n",
        {"n": 1200},
        "hessian(logsumexp(x), x)",
        lambda xp: xp.hessian(xp.logsumexp),
        log_sum_exp_hessian,
    ),
    Workload(
        "factorisation-hessian",
        "U: m x k, V: n x k, T: m x n",
        {"m": 120, "n": 120, "k": 8},
        "hessian(norm(T - U@V.T)**2, U)",
        factorisation_peer,
        factorisation_hessian,
    ),
    Workload(
        "gaussian-process-gradient",
        "K: n x n spd, y: n",
        {"n": 800},
        "grad(logdet(K) + y.T@inv(K)@y, K)",
        gaussian_process_peer,
        gaussian_process_gradient,
    ),
    Workload(
        "design-gradient",
        "p: N positive, X: N x d",
        {"N": 4000, "d": 150},
        "grad(logdet(X.T@diag(p)@X), p)",
        lambda xp: xp.grad(lambda p, X: xp.linalg.slogdet(X.T @ (p[:, None] * X))[1]),
        design_gradient,
    ),
    Workload(
        "network-jacobian",
        "x: n, W1: n x n, W2: n x n",
        {"n": 400},
        "jacobian(W2@tanh(W1@x), x)",
        lambda xp: xp.jacobian(lambda x, W1, W2: W2 @ xp.tanh(W1 @ x)),
        lambda x, W1, W2: (W2 * (1 - np.tanh(W1 @ x) ** 2)) @ W1,
    ),
    Workload(
        "network-gradient",
        ", ".join([*[f"W{k}: n x n" for k in LAYERS], "X: n x b, Y: n x b"]),
        {"n": 300, "b": 256},
        [f"grad({NETWORK_LOSS}, W{k})" for k in LAYERS],
        network_peer,
        backpropagation,
    ),
]
