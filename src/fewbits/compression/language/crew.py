"""Lets threads share one run of a kernel, whose phases are too short to hand out from Python.

Every member walks through the same phases, and takes numbered tasks from one counter. A task starts
once all those of earlier phases are done. No member waits for another to arrive, so the work gets
done however many of them run, and in whatever order.
"""

import os
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from fewbits.core.jit import step
from fewbits.core.simd import intrinsic
from fewbits.core.types import Array

# The shared counters lie on different cache lines.
_TAKEN, _DONE = 0, 16
_TICKET, _PHASE_START, _WORKING = range(3)
_SPINS = 2000
_YIELD = "SwitchToThread" if os.name == "nt" else "sched_yield"


class Member(NamedTuple):
    """One thread's view of the run."""

    shared: Array
    own: Array
    crew_size: int


def new_crew(size: int) -> list[Member]:
    """The members for one run."""
    shared = np.zeros(2 * _DONE, np.int64)
    return [Member(shared, np.array([-1] + [0] * _DONE, np.int64), size) for _ in range(size)]


@step
def claim(member: Member, tasks: int) -> bool:
    """Finish the task in hand, and take another of this phase's `tasks` if any is left."""
    shared, own, _ = member
    if own[_WORKING]:
        _atomic_add(shared[_DONE:])
    if own[_WORKING] or own[_TICKET] < 0:
        own[_TICKET] = _atomic_add(shared[_TAKEN:])
    own[_WORKING] = task_of(member) < tasks
    if not own[_WORKING]:
        own[_PHASE_START] += tasks
        return False
    await_phases(member)
    return True


@step
def await_phases(member: Member) -> None:
    """Wait until every task is done in the phases that this member has left behind."""
    spins = 0
    while _atomic_read(member.shared[_DONE:]) < member.own[_PHASE_START]:
        spins += 1
        if spins > _SPINS:
            # The thread that we wait for may need this core.
            _yield_core()


@step
def task_of(member: Member) -> int:
    """The number, within its phase, of the task in hand."""
    return int(member.own[_TICKET] - member.own[_PHASE_START])


@intrinsic
def _atomic_add(_: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.atomic_rmw("add", address, ir.IntType(64)(1), "acq_rel")

    return types.int64(counter), build


@intrinsic
def _atomic_read(_: Any, counter: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = context.make_array(counter)(context, builder, values[0]).data
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(counter), build


@intrinsic
def _yield_core(_: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, _YIELD), [])

    return types.void(), build
