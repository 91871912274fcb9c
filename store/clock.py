"""The store's own clock, by which originals expire. It only counts time that two clocks agree has passed.

The wall clock alone would expire everything when it jumps forward, and nothing when it jumps back.
"""

import sys
import time
from typing import NamedTuple

# Nothing witnesses the time that a machine was switched off, so a restart counts for a long weekend at most.
LONGEST_DOWNTIME = 3 * 86_400_000
# PostgreSQL has no second clock, so there each stretch between two writes counts as if it were downtime.
NO_UPTIME = 0


class Instant(NamedTuple):
    """In milliseconds, as is the store's clock."""

    wall: int
    uptime: int  # the same in every process, and never set


def of_this_machine() -> Instant:
    # Each of these goes on counting while the machine sleeps.
    if sys.platform == "linux":
        uptime = time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    elif sys.platform == "darwin":
        uptime = time.clock_gettime_ns(time.CLOCK_MONOTONIC)
    else:
        uptime = time.monotonic_ns()
    return Instant(time.time_ns() // 10**6, uptime // 10**6)


def elapsed(then: Instant, now: Instant) -> int:
    restarted = now.uptime < then.uptime or now.uptime == NO_UPTIME
    witnessed = now.uptime + LONGEST_DOWNTIME if restarted else now.uptime - then.uptime
    return max(0, min(now.wall - then.wall, witnessed + 1))  # the two are rounded apart
