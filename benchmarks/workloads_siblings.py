"""One sibling for each standard workload, in the same order: another formula of its family, at other sizes."""

from workloads import Workload


def multitask_peer(xp):
    def hessian(W, X, Y, lam):
        blocks = xp.hessian(lambda Wt: xp.sum((X @ Wt.T - Y) ** 2) + lam * xp.sum(Wt**2))(W.T)
        return blocks.reshape(W.shape[0] * W.shape[1], -1)

    return hessian


def student_peer(xp):
    def loss(K, y, nu):
        L = xp.cholesky(K)
        return xp.sum(xp.log(xp.diagonal(L))) + (nu + len(y)) / 2 * xp.log1p(y @ xp.cho_solve(L, y) / nu)

    return xp.grad(loss)


def tagger_peer(xp):
    def loss(weights, X, Y):
        for W in weights[:-1]:
            X = xp.clip(W @ X, min=0)
        Z = weights[-1] @ X
        return xp.sum(xp.softplus(Z) - Y * Z)

    return lambda *arrays: xp.grad(loss)(list(arrays[:-2]), *arrays[-2:])


def weighted_peer(xp):
    def run(X, c, y):
        XtC = X.T * c
        return xp.solve(XtC @ X, XtC @ y)

    return run


def beamformer_peer(xp):
    def run(R, C, f):
        Z = xp.cho_solve(xp.cholesky(R), C)
        return Z @ xp.solve(C.T @ Z, f)

    return run


def dikin_peer(xp):
    def run(A, D, c):
        squares = xp.diagonal(D) ** 2
        scaled = A * squares
        return -squares * (c - A.T @ xp.solve(scaled @ A.T, scaled @ c))

    return run


def retrieval_peer(xp):
    def run(S, E, K, Y, Xa):
        Z, precision = xp.solve(E, K), xp.solve(S, xp.eye(len(S)))
        return xp.solve(K.T @ Z + precision, Z.T @ Y + precision @ Xa)

    return run


def manifold_peer(xp):
    return lambda X, L, y, mu, lam: xp.solve(X.T @ X + mu * (X.T @ L @ X) + lam * xp.eye(X.shape[1]), X.T @ y)


def random_effects_peer(xp):
    def run(Z, G, X, b, y, s):
        GZt = G @ Z.T
        return GZt @ xp.solve(Z @ GZt + s * xp.eye(len(y)), y - X @ b)

    return run


def smoother_peer(xp):
    def run(P, F, Q, S, x, z):
        FP = F @ P
        predicted = FP @ F.T + Q
        C = xp.solve(predicted, FP).T
        return [C, x + C @ (z - F @ x), P + C @ (S - predicted) @ C.T]

    return run


LOGITS = "W4@relu(W3@relu(W2@relu(W1@X)))"
TAGGER_LOSS = f"sum(softplus({LOGITS}) - hadamard(Y, {LOGITS}))"
SMOOTHER_GAIN = "P@F.T@inv(F@P@F.T + Q)"

SIBLINGS = [
    Workload(
        "weighted-squares-gradient-small",
        "w: d, X: N x d, y: N, c: N positive",
        {"N": 150, "d": 8},
        "grad((X@w - y).T@diag(c)@(X@w - y), w)",
        lambda xp: xp.grad(lambda w, X, y, c: xp.sum(c * (X @ w - y) ** 2)),
    ),
    Workload(
        "penalised-margin-gradient-small",
        "w: d, X: N x d, y: N, lam: positive",
        {"N": 80, "d": 15},
        "grad(sum(softplus(-hadamard(y, X@w))) + lam/2*w.T@w, w)",
        lambda xp: xp.grad(lambda w, X, y, lam: xp.sum(xp.softplus(-y * (X @ w))) + lam / 2 * (w @ w)),
    ),
    Workload(
        "gamma-gradient-small",
        "w: d, X: N x d, y: N positive",
        {"N": 120, "d": 12},
        "grad(y.T@exp(-X@w) + sum(X@w), w)",
        lambda xp: xp.grad(lambda w, X, y: xp.sum(y * xp.exp(-(z := X @ w)) + z)),
    ),
    Workload(
        "weight-decay-gradient",
        "w: d, X: N x d, y: N, lam: positive",
        {"N": 80_000, "d": 100},
        "grad(norm(X@w - y)**2/N + lam*norm(w)**2, w)",
        lambda xp: xp.grad(lambda w, X, y, lam: xp.mean((X @ w - y) ** 2) + lam * (w @ w)),
    ),
    Workload(
        "pseudo-huber-gradient",
        "w: d, X: N x d, y: N, delta: positive",
        {"N": 30_000, "d": 240},
        "grad(delta**2*sum(sqrt(1 + power((X@w - y)/delta, 2)) - 1), w)",
        lambda xp: xp.grad(lambda w, X, y, delta: delta**2 * xp.sum(xp.sqrt(1 + ((X @ w - y) / delta) ** 2) - 1)),
    ),
    Workload(
        "negative-binomial-gradient",
        "w: d, X: N x d, y: N positive, r: positive",
        {"N": 60_000, "d": 120},
        "grad((y + r).T@log(r + exp(X@w)) - y.T@X@w, w)",
        lambda xp: xp.grad(lambda w, X, y, r: xp.sum((y + r) * xp.log(r + xp.exp(z := X @ w)) - y * z)),
    ),
    Workload(
        "log-cosh-hessian",
        "w: d, X: N x d, y: N",
        {"N": 6000, "d": 300},
        "hessian(sum(log(cosh(X@w - y))), w)",
        lambda xp: xp.hessian(lambda w, X, y: xp.sum(xp.log(xp.cosh(X @ w - y)))),
    ),
    Workload(
        "portfolio-hessian",
        "x: n, S: n x n spd, mu: n, x0: n, risk: positive, cost: positive",
        {"n": 1400},
        "hessian(risk/2*x.T@S@x - mu.T@x + cost*norm(x - x0)**2, x)",
        lambda xp: xp.hessian(
            lambda x, S, mu, x0, risk, cost: risk / 2 * (x @ S @ x) - mu @ x + cost * xp.sum((x - x0) ** 2)
        ),
    ),
    Workload(
        "entropic-risk-hessian",
        "x: n, p: n positive, t: positive",
        {"n": 1000},
        "hessian(log(p.T@exp(-t*x))/t, x)",
        lambda xp: xp.hessian(lambda x, p, t: xp.log(p @ xp.exp(-t * x)) / t),
    ),
    Workload(
        "multitask-hessian",
        "W: d x k, X: N x d, Y: N x k, lam: positive",
        {"N": 300, "d": 44, "k": 25},
        "hessian(norm(X@W - Y)**2 + lam*norm(W)**2, W)",
        multitask_peer,
    ),
    Workload(
        "student-process-gradient",
        "K: n x n spd, y: n, nu: positive",
        {"n": 900},
        "grad(logdet(K)/2 + (nu + n)/2*log(1 + y.T@inv(K)@y/nu), K)",
        student_peer,
    ),
    Workload(
        "a-optimality-gradient",
        "p: N positive, X: N x d",
        {"N": 5000, "d": 130},
        "grad(trace(inv(X.T@diag(p)@X)), p)",
        lambda xp: xp.grad(lambda p, X: xp.trace(xp.solve(X.T @ (p[:, None] * X), xp.eye(X.shape[1])))),
    ),
    Workload(
        "residual-block-jacobian",
        "x: n, W1: h x n, W2: n x h, b: h",
        {"n": 320, "h": 640},
        "jacobian(x + W2@softplus(W1@x + b), x)",
        lambda xp: xp.jacobian(lambda x, W1, W2, b: x + W2 @ xp.softplus(W1 @ x + b)),
    ),
    Workload(
        "relu-tagger-gradient",
        "W1: h x n, W2: h x h, W3: h x h, W4: k x h, X: n x b, Y: k x b",
        {"n": 500, "h": 384, "k": 60, "b": 200},
        [f"grad({TAGGER_LOSS}, W{k})" for k in range(1, 5)],
        tagger_peer,
    ),
    Workload(
        "weighted-regression",
        "X: N x d, c: N positive, y: N",
        {"N": 3600, "d": 400},
        "inv(X.T@diag(c)@X)@X.T@diag(c)@y",
        weighted_peer,
    ),
    Workload(
        "constrained-beamformer",
        "R: n x n spd, C: n x k, f: k",
        {"n": 2700, "k": 400},
        "inv(R)@C@inv(C.T@inv(R)@C)@f",
        beamformer_peer,
    ),
    Workload(
        "dikin-direction",
        "A: m x n, D: n x n diagonal spd, c: n",
        {"m": 850, "n": 2600},
        "-D**2@(c - A.T@inv(A@D**2@A.T)@A@D**2@c)",
        dikin_peer,
    ),
    Workload(
        "atmospheric-retrieval",
        "S: n x n spd, E: m x m spd, K: m x n, Y: m x k, Xa: n x k",
        {"n": 3200, "m": 700, "k": 150},
        "inv(K.T@inv(E)@K + inv(S))@(K.T@inv(E)@Y + inv(S)@Xa)",
        retrieval_peer,
    ),
    Workload(
        "damped-natural-step",
        "J: m x n, g: n, lam: positive",
        {"m": 768, "n": 4400},
        "-inv(J.T@J/m + lam*eye(n))@g",
        lambda xp: lambda J, g, lam: -xp.solve(J.T @ J / len(J) + lam * xp.eye(len(g)), g),
    ),
    Workload(
        "penalised-spline-fit",
        "B: N x d, D: r x d, y: N, lam: positive",
        {"N": 4500, "d": 160, "r": 158},
        "B@inv(B.T@B + lam*D.T@D)@B.T@y",
        lambda xp: lambda B, D, y, lam: B @ xp.solve(B.T @ B + lam * (D.T @ D), B.T @ y),
    ),
    Workload(
        "reservoir-readout",
        "H: d x N, Y: k x N, lam: positive",
        {"N": 2200, "d": 240, "k": 12},
        "Y@H.T@inv(H@H.T + lam*eye(d))",
        lambda xp: lambda H, Y, lam: xp.solve(H @ H.T + lam * xp.eye(len(H)), H @ Y.T).T,
    ),
    Workload(
        "manifold-regression",
        "X: N x d, L: N x N psd, y: N, mu: positive, lam: positive",
        {"N": 2600, "d": 260},
        "inv(X.T@X + mu*X.T@L@X + lam*eye(d))@X.T@y",
        manifold_peer,
    ),
    Workload(
        "random-effects-predictor",
        "Z: N x q, G: q x q psd, X: N x d, b: d, y: N, s: positive",
        {"N": 1400, "q": 2200, "d": 30},
        "G@Z.T@inv(Z@G@Z.T + s*eye(N))@(y - X@b)",
        random_effects_peer,
    ),
    Workload(
        "smoother-step",
        "P: n x n spd, F: n x n, Q: n x n psd, S: n x n spd, x: n, z: n",
        {"n": 360},
        [
            SMOOTHER_GAIN,
            f"x + {SMOOTHER_GAIN}@(z - F@x)",
            f"P + {SMOOTHER_GAIN}@(S - F@P@F.T - Q)@({SMOOTHER_GAIN}).T",
        ],
        smoother_peer,
    ),
]
