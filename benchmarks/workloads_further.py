"""More workloads of the same kinds, to show whether the planner's rules are general. Few have a hand-tuned version."""

import numpy as np
from scipy.linalg import lapack
from workloads import Workload


def kronecker_peer(xp):
    return lambda A, B, X: xp.solve(B, xp.solve(A, X.T).T).T.reshape(-1)


def low_rank_peer(xp):
    def loss(W, s, x):
        L = xp.cholesky(W @ W.T + s * xp.eye(len(W)))
        return 2 * xp.sum(xp.log(xp.diagonal(L))) + x @ xp.cho_solve(L, x)

    return xp.grad(loss)


def low_rank_gradient(W, s, x):
    solved = np.linalg.solve(W.T @ W + s * np.eye(W.shape[1]), W.T).T
    alpha = (x - solved @ (x @ W)) / s
    return 2 * (solved - np.outer(alpha, alpha @ W))


def covariance_peer(xp):
    def loss(S, X):
        L = xp.cholesky(S)
        return 2 * len(X) * xp.sum(xp.log(xp.diagonal(L))) + xp.sum(X.T * xp.cho_solve(L, X.T))

    return xp.grad(loss)


def noise_peer(xp):
    def loss(s, K, y):
        L = xp.cholesky(K + s * xp.eye(len(K)))
        return 2 * xp.sum(xp.log(xp.diagonal(L))) + y @ xp.cho_solve(L, y)

    return xp.grad(loss)


def softmax_regression_peer(xp):
    return xp.grad(lambda W, X, Y: xp.sum(xp.logsumexp((X @ W).T)) - xp.sum(Y * (X @ W)))


def projection_peer(xp):
    def run(A, W, b, c, x):
        w = xp.diagonal(W)
        both = A.T @ xp.cho_solve(xp.cholesky((A * w) @ A.T), xp.stack([b - A @ x, A @ x]).T)
        return [w * both[:, 0], w * (both[:, 1] - c)]

    return run


def signal_peer(xp):
    def run(A, B, R, L, y):
        Zt = xp.solve(A.T, B.T)
        return xp.solve(Zt @ Zt.T + (R.T * xp.diagonal(L)) @ R, Zt @ (Zt.T @ y))

    return run


def triangular_peer(xp):
    def run(A, B, C, D, E, F):
        solved = xp.solve_lower(C, E)
        return [xp.solve_lower(A, D.T, trans=True).T, F + solved @ xp.solve_lower(B, D), -solved]

    return run


def sketch_peer(xp):
    def run(A, W, S, X):
        AtS = A.T @ S
        WAtS = W @ AtS
        return X + WAtS @ xp.solve(AtS.T @ WAtS, S.T - AtS.T @ X)

    return run


def stochastic_newton_peer(xp):
    def run(B, A, W, k):
        U = A.T @ W
        BU = B @ U
        return (k + 1) / k * (B - BU @ xp.solve(k * xp.eye(W.shape[1]) + U.T @ BU, BU.T))

    return run


def information_peer(xp):
    def run(A, C, Z, x, y):
        solved = xp.cho_solve(xp.cholesky(Z), A)
        precision = A.T @ solved + xp.cho_solve(xp.cholesky(C), xp.eye(len(C)))
        return x + xp.solve(precision, solved.T @ (y - A @ x))

    return run


def posterior_peer(xp):
    def run(K, C, y, s):
        solved = xp.cho_solve(xp.cholesky(K + s * xp.eye(len(K))), C)
        return [y @ solved, xp.sum(C * solved, axis=0)]

    return run


def newton_peer(xp):
    def run(w, X, y):
        p = 1 / (1 + xp.exp(-X @ w))
        return xp.solve(X.T @ ((p * (1 - p))[:, None] * X), X.T @ (p - y))

    return run


LOGISTIC = "sum(softplus(X@w)) - y.T@X@w"

FURTHER = [
    Workload(
        "completion-gradient",
        "U: m x k, V: n x k, T: m x n",
        {"m": 2000, "n": 1500, "k": 20},
        "grad(norm(T - U@V.T)**2, U)",
        lambda xp: xp.grad(lambda U, V, T: xp.sum((T - U @ V.T) ** 2)),
        lambda U, V, T: 2 * (U @ (V.T @ V) - T @ V),
    ),
    Workload(
        "masked-completion-gradient",
        "U: m x k, V: n x k, T: m x n, M: m x n",
        {"m": 2000, "n": 1000, "k": 16},
        "grad(norm(hadamard(M, T - U@V.T))**2, U)",
        lambda xp: xp.grad(lambda U, V, T, M: xp.sum((M * (T - U @ V.T)) ** 2)),
    ),
    Workload(
        "low-rank-gaussian-gradient",
        "W: n x k, s: positive, x: n",
        {"n": 1000, "k": 20},
        "grad(logdet(W@W.T + s*eye(n)) + x.T@inv(W@W.T + s*eye(n))@x, W)",
        low_rank_peer,
        low_rank_gradient,
    ),
    Workload(
        "symmetric-quadratic-gradient",
        "x: n, A: n x n symmetric",
        {"n": 1200},
        "grad(x.T@A@x, x)",
        lambda xp: xp.grad(lambda x, A: x @ A @ x),
        lambda x, A: 2 * (A @ x),
    ),
    Workload(
        "softmax-regression-gradient",
        "W: d x k, X: N x d, Y: N x k",
        {"N": 20_000, "d": 100, "k": 10},
        "grad(sum(log(exp(X@W)@ones(k))) - trace(Y.T@X@W), W)",
        softmax_regression_peer,
    ),
    Workload(
        "sandwich-gradient",
        "X: n x p, A: m x n, B: p x q, C: m x q",
        {"m": 900, "n": 300, "p": 200, "q": 700},
        "grad(norm(A@X@B - C)**2, X)",
        lambda xp: xp.grad(lambda X, A, B, C: xp.sum((A @ X @ B - C) ** 2)),
    ),
    Workload(
        "autoencoder-gradient",
        "W: d x k, X: N x d",
        {"N": 4000, "d": 300, "k": 40},
        "grad(norm(X - tanh(X@W)@W.T)**2, W)",
        lambda xp: xp.grad(lambda W, X: xp.sum((X - xp.tanh(X @ W) @ W.T) ** 2)),
    ),
    Workload(
        "covariance-gradient",
        "S: d x d spd, X: N x d",
        {"N": 3000, "d": 300},
        "grad(N*logdet(S) + trace(X@inv(S)@X.T), S)",
        covariance_peer,
    ),
    Workload(
        "noise-gradient",
        "s: positive, K: n x n psd, y: n",
        {"n": 700},
        "grad(logdet(K + s*eye(n)) + y.T@inv(K + s*eye(n))@y, s)",
        noise_peer,
    ),
    Workload(
        "volume-gradient",
        "X: N x d",
        {"N": 3000, "d": 250},
        "grad(logdet(X.T@X), X)",
        lambda xp: xp.grad(lambda X: xp.linalg.slogdet(X.T @ X)[1]),
    ),
    Workload(
        "inverse-trace-gradient",
        "X: n x n, A: n x n",
        {"n": 500},
        "grad(trace(A@inv(X + 3*eye(n))), X)",
        lambda xp: xp.grad(lambda X, A: xp.trace(xp.solve(X + 3 * xp.eye(len(X)), A))),
    ),
    Workload(
        "poisson-hessian",
        "w: d, X: N x d, y: N",
        {"N": 30_000, "d": 60},
        "hessian(sum(exp(X@w)) - y.T@X@w, w)",
        lambda xp: xp.hessian(lambda w, X, y: xp.sum(xp.exp(X @ w) - y * (X @ w))),
    ),
    Workload(
        "barrier-hessian",
        "x: n, A: m x n, b: m",
        {"m": 2000, "n": 400},
        "hessian(logsumexp(A@x + b), x)",
        lambda xp: xp.hessian(lambda x, A, b: xp.logsumexp(A @ x + b)),
    ),
    Workload(
        "rayleigh-hessian",
        "x: n, A: n x n symmetric",
        {"n": 800},
        "hessian(x.T@A@x/(x.T@x), x)",
        lambda xp: xp.hessian(lambda x, A: x @ A @ x / (x @ x)),
    ),
    Workload(
        "classifier-jacobian",
        "x: n, W1: h x n, W2: k x h",
        {"n": 800, "h": 500, "k": 200},
        "jacobian(softmax(W2@tanh(W1@x)), x)",
        lambda xp: xp.jacrev(lambda x, W1, W2: xp.softmax(W2 @ xp.tanh(W1 @ x))),
    ),
    Workload(
        "newton-step",
        "w: d, X: N x d, y: N",
        {"N": 10_000, "d": 120},
        f"inv(hessian({LOGISTIC}, w))@grad({LOGISTIC}, w)",
        newton_peer,
    ),
    Workload(
        "kronecker-solve",
        "A: m x m spd, B: n x n spd, X: n x m",
        {"m": 400, "n": 300},
        "inv(kron(A, B))@vec(X)",
        kronecker_peer,
        lambda A, B, X: lapack.dposv(A.T, lapack.dposv(B.T, X, lower=True)[1].T, lower=True)[1].reshape(-1),
    ),
    Workload(
        "affine-projection",
        "A: m x n, W: n x n diagonal spd, b: m, c: n, x: n",
        {"m": 600, "n": 1500},
        ["W@A.T@inv(A@W@A.T)@(b - A@x)", "W@(A.T@inv(A@W@A.T)@A@x - c)"],
        projection_peer,
    ),
    Workload(
        "signal-filter",
        "A: n x n, B: n x n, R: m x n, L: m x m diagonal spd, y: n",
        {"n": 900, "m": 899},
        "inv(inv(A).T@B.T@B@inv(A) + R.T@L@R)@inv(A).T@B.T@B@inv(A)@y",
        signal_peer,
    ),
    Workload(
        "triangular-inversion",
        "A: n x n lower, B: m x m lower, C: k x k lower, D: m x n, E: k x m, F: k x n",
        {"n": 1500, "m": 200, "k": 1500},
        ["D@inv(A)", "F + inv(C)@E@inv(B)@D", "-inv(C)@E"],
        triangular_peer,
    ),
    Workload(
        "sketched-inversion",
        "A: n x n, W: n x n spd, S: n x q, X: n x n",
        {"n": 1500, "q": 150},
        "X + W@A.T@S@inv(S.T@A@W@A.T@S)@S.T@(eye(n) - A@X)",
        sketch_peer,
    ),
    Workload(
        "stochastic-newton",
        "B: n x n spd, A: m x n, W: m x l, k: positive",
        {"n": 700, "m": 2500, "l": 300},
        "(k + 1)/k*B@(eye(n) - A.T@W@inv(k*eye(l) + W.T@A@B@A.T@W)@W.T@A@B)",
        stochastic_newton_peer,
    ),
    Workload(
        "information-filter",
        "A: m x n, C: n x n spd, Z: m x m spd, x: n, y: m",
        {"m": 900, "n": 1100},
        "x + inv(A.T@inv(Z)@A + inv(C))@A.T@inv(Z)@(y - A@x)",
        information_peer,
    ),
    Workload(
        "gaussian-process-posterior",
        "K: n x n psd, C: n x m, y: n, s: positive",
        {"n": 1000, "m": 600},
        ["C.T@inv(K + s*eye(n))@y", "diag(C.T@inv(K + s*eye(n))@C)"],
        posterior_peer,
    ),
    Workload(
        "schur-complement",
        "A: n x n, B: n x m, C: m x n, D: m x m",
        {"n": 600, "m": 500},
        "D - C@inv(A + 3*eye(n))@B",
        lambda xp: lambda A, B, C, D: D - C @ xp.solve(A + 3 * xp.eye(len(A)), B),
    ),
]
