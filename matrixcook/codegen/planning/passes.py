"""Passes over tall data: the steps that work row by row, or sum over the rows, run together on a block at a time."""

import math
from collections import Counter, defaultdict
from dataclasses import replace

from matrixcook.algebra.sizes import Size
from matrixcook.codegen.kernels.threads import allowed_cores
from matrixcook.codegen.least_squares import is_shared
from matrixcook.codegen.planning.context import Context
from matrixcook.codegen.planning.effort import BY_ENTRY, CONTRACTING, ROW_BY_ROW, SHAPING, Effort
from matrixcook.codegen.planning.steps import Plan, Step, in_order, users_of
from matrixcook.codegen.source.dialects import LEAST_SQUARES

_SMALLEST = 200_000  # entries in all; a pass over fewer cannot repay its start
_MOST_CANDIDATES = 3  # axes; each takes a walk through the whole plan
_WORTHWHILE = 0.9  # of the time that the plan takes as it is
_WIDEST_SERIAL_QR = 320  # columns; a wider ill-conditioned fit would miss the BLAS's threads


def with_row_passes(plan: Plan, context: Context) -> Plan:
    """The plan with passes along whichever axis of its larger matrices is estimated to be fastest, if any pays."""
    if sum(map(context.entries, plan.steps)) < _SMALLEST or any(step.body for step in plan.steps):
        return plan
    effort, users = Effort(plan, context, allowed_cores()), users_of(plan)
    on_one_core = effort.alone(plan.steps)
    least, chosen = _WORTHWHILE * effort.with_blas_threads(plan.steps), []
    for length in _candidate_axes(plan, context):
        loops = [_pass(group, length, users, plan.results, effort) for group in _groups(plan, length, users)]
        gains = {loop: effort.alone(group) - effort.in_pass(loop, length) for loop, group in loops}
        paying = [loop for loop, gain in gains.items() if gain > 0]
        estimate = on_one_core - sum(gains[loop] for loop in paying)
        if estimate < least:
            least, chosen = estimate, paying
    for loop in chosen:
        for place, step in enumerate(loop.options.pop("exported")):
            step.kernel, step.operands, step.options = "item", (loop,), {"place": place}
    return Plan(in_order(plan.results), plan.results)


def _candidate_axes(plan: Plan, context: Context) -> list[Size]:
    """The commonest long axes of the largest arrays, but for those that have one size along both."""
    arrays = [step for step in plan.steps if len(set(_axes(step))) == len(_axes(step)) > 0]
    most = max(map(context.entries, arrays), default=0)
    shapes = [_axes(step) for step in arrays if 2 * context.entries(step) >= most]
    long = [axis for shape in shapes for axis in shape if 2 * context.count(axis) >= max(map(context.count, shape))]
    return [axis for axis, _ in Counter(long).most_common(_MOST_CANDIDATES)]


def takes_own_threads(plan: Plan, context: Context) -> bool:
    """Whether to hold the BLAS to one thread throughout: once woken, its threads spin on the cores that ours need."""
    has_passes = any(step.kernel == "row_blocks" for step in plan.steps)
    return has_passes or _part_in_shared_fits(plan, context, _WIDEST_SERIAL_QR) > 0.7


def leaves_cores_to_fits(plan: Plan, context: Context) -> bool:
    """Whether the plan has too little beside least squares to wake the BLAS's threads."""
    return _part_in_shared_fits(plan, context, math.inf) > 0.99


def _part_in_shared_fits(plan: Plan, context: Context, widest: float) -> float:
    designs = {step: step.operands[0].shape for step in plan.steps if step.kernel in LEAST_SQUARES}
    counts = {step: [*map(context.count, shape)] for step, shape in designs.items() if shape}
    fits = [step for step, (rows, columns) in counts.items() if is_shared(rows, columns) and columns <= widest]
    if not fits or any(step.body for step in plan.steps):
        return 0
    effort = Effort(plan, context, allowed_cores())
    return effort.alone(fits) / effort.alone(plan.steps)


def _shape(step: Step) -> tuple[Size, ...] | None:
    return step.operands[0].shape if step.kernel == "column" else step.shape


def _role(step: Step, length: Size) -> str | None:
    """Whether a step "maps" each row to a row of its result, or "sums" over the rows, or neither."""
    own, *counts = (shape and shape.count(length) for shape in map(_shape, (step, *step.operands)))
    if own not in (0, 1) or not set(counts) <= {0, 1} or 1 not in counts:
        return None
    has_long_columns = bool(step.operands[0].shape and step.operands[0].shape[0] == length)
    if step.kernel in BY_ENTRY | SHAPING or (step.kernel in ROW_BY_ROW and has_long_columns):
        return "maps"
    if step.kernel in CONTRACTING:
        return "maps" if own else "sums"
    return None


def _groups(plan: Plan, length: Size, users: dict[Step, list[Step]]) -> list[list[Step]]:
    """The steps of each pass. A sum joins the first pass that it can, and a map the last, so that few are stored."""
    roles = {step: _role(step, length) for step in plan.steps}

    def wait(operand: Step, user: Step) -> bool:
        return roles[operand] == "sums" or (roles[operand] == "maps" and not roles[user])

    stage: dict[Step, int] = {}
    for step in plan.steps:
        stage[step] = max((stage[operand] + wait(operand, step) for operand in step.operands), default=0)
    for step in reversed(plan.steps):
        if roles[step] == "maps":
            stage[step] = min((stage[user] - wait(step, user) for user in users[step]), default=stage[step])
    groups = defaultdict(list)
    for step in plan.steps:
        if roles[step] and step.kernel not in SHAPING:
            groups[stage[step]].append(step)
    return list(groups.values())


def _pass(
    group: list[Step], length: Size, users: dict[Step, list[Step]], results: list[Step], effort: Effort
) -> tuple[Step, list[Step]]:
    """A loop whose body is a copy of the group, and whose option `exported` lists the steps that it would replace."""
    copies: dict[Step, Step] = {}

    def inside(step: Step) -> Step:
        """A view is taken again of each block, since the array behind it may exist only in blocks."""
        if step not in copies and step.kernel in SHAPING and _role(step, length):
            copies[step] = replace(step, operands=(inside(step.operands[0]),))
        return copies.get(step, step)

    def is_needed_outside(step: Step) -> bool:
        beyond = [user for user in users[step] if user not in members]
        return step in results or any(user.kernel not in SHAPING or is_needed_outside(user) for user in beyond)

    members = set(group)
    for step in group:
        copies[step] = replace(step, operands=tuple(map(inside, step.operands)))
    exported = sorted(filter(is_needed_outside, group), key=lambda step: _role(step, length) == "sums")
    body = Plan(list(copies.values()), [copies[step] for step in exported])
    body.parameters = [step for step in body.inputs if length in (step.shape or ())]
    _choose_lanes(body, length, effort)
    rows = effort.block_rows(body, length)
    options = {
        "rows": rows,
        "may_turn": effort.can_keep_sums(body, length, rows),
        "axes": tuple(_axes(step).index(length) for step in body.parameters),
        "stacked": tuple((_axes(step).index(length), _axes(step)) for step in exported if length in _axes(step)),
        "exported": exported,
    }
    return Step("row_blocks", body.inputs, options, body=body), group


def _choose_lanes(body: Plan, length: Size, effort: Effort) -> None:
    """Only for a product that brings its block into the cache: later ones find it there."""
    unread = set(body.parameters)
    for step in body.steps:
        if step.kernel not in SHAPING:
            sources = [operand.operands[0] if operand.kernel == "transpose" else operand for operand in step.operands]
            if sources[0] in unread and effort.gains_from_lanes(step, length):
                step.kernel = "product_in_lanes"
            unread -= set(sources)


def _axes(step: Step) -> tuple[Size, ...]:
    return tuple(extent for extent in step.shape or () if extent != 1)
