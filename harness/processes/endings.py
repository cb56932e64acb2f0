"""Says what a worker's end means for the task that it was running."""

import signal
from dataclasses import replace

from ..base import printable_lines
from ..kernels.faults import ending_reason
from ..results.result import Result, Status
from .messages import Ending
from .worker import GAVE_UP


def ending_result(ending: Ending) -> Result:
    log = printable_lines(ending.log) or None
    if ending.timed_out_after is not None:
        reason = f"the kernel did not return within {ending.timed_out_after:.3g} s"
        return Result(status=Status.TIMEOUT, reason=reason, log=log)
    if ending.last_words and ending.exit_code in (GAVE_UP, -signal.SIGSEGV):
        return replace(ending.last_words.result, log=log)
    return Result(status=Status.CRASH, reason=ending_reason(ending.exit_code), log=log)
