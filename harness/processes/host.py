"""A host imports a backend's libraries once, then forks a fresh worker for each batch.

It never runs a kernel itself. So no batch sees what another has done, a crash costs only a
fork, and no fork follows a library's first use of threads, which would hang.
"""

import gc
import os
import resource
import select
import signal
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing.connection import Connection

from ..kernels.program import KernelError, Program
from .imports import preload, repeat_imports
from .messages import Batch, Ending, Heartbeat, take_log
from .segfaults import is_stuck_in_fault_handler
from .twins import fork_twin, reap_twins
from .worker import GAVE_UP, HARNESS_SECONDS, work

_POLL_SECONDS = 0.05


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    channel, heartbeat = Connection(descriptor), Heartbeat()
    gc.freeze()
    # The pool closes the channel when it is done, and so does its death.
    with suppress(EOFError, ConnectionError):
        while True:
            message = channel.recv()
            repeat_imports(heartbeat.imports())
            match message:
                case Program() as program:
                    preload([program.borrowed.module] if program.borrowed else [])
                    preload([program.module] if program.module else [])
                case Batch() as batch:
                    preload(batch.preload)
                    heartbeat = Heartbeat()
                    channel.send(_supervise(program, batch, heartbeat, channel))
                case str() as folder:
                    fork_twin(channel, folder, serve)
                case modules:
                    preload(modules)
    reap_twins()
    os._exit(0)  # unloading a large library takes longer than the run


def _supervise(program: Program, batch: Batch, heartbeat: Heartbeat, channel: Connection) -> Ending:
    heartbeat.set_limit(time.monotonic(), HARNESS_SECONDS)
    # A file, unlike a pipe, takes answers without waking this process for each.
    with tempfile.TemporaryFile(buffering=0) as answers:
        alive, held_by_worker = os.pipe()
        pid = os.fork()
        if pid == 0:
            channel.close()
            _become_worker(program, batch, heartbeat, answers.fileno())
        os.close(held_by_worker)
        sent, status, exceeded = 0, None, None
        try:
            with suppress(OSError):  # the worker does this too, and may have been first
                os.setpgid(pid, pid)
            while status is None and exceeded is None:
                ready = select.select([alive, channel.fileno()], [], [], _POLL_SECONDS)[0]
                if channel.fileno() in ready:
                    raise EOFError
                if alive in ready:
                    time.sleep(0.0002)  # it is exiting, but cannot be waited for just yet
                ended, code = os.waitpid(pid, os.WNOHANG)
                status = os.waitstatus_to_exitcode(code) if ended else None
                exceeded = None if ended else heartbeat.exceeded_limit(time.monotonic())
                while data := os.pread(answers.fileno(), 1 << 24, sent):
                    channel.send(data)
                    sent += len(data)
            if exceeded is not None and is_stuck_in_fault_handler(pid):
                return Ending(-signal.SIGSEGV, log=take_log(sys.stderr.fileno()))
        finally:
            os.close(alive)
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            if status is None:
                os.kill(pid, signal.SIGKILL)  # in case it has left its group
                os.waitpid(pid, 0)
    return Ending(status or 0, exceeded, heartbeat.last_words(), take_log(sys.stderr.fileno()))


def _become_worker(program: Program, batch: Batch, heartbeat: Heartbeat, answers: int) -> None:
    code = 1
    try:
        os.setpgid(0, 0)
        code = work(program, batch, heartbeat, answers)
    except BaseException as error:  # out of memory, say, or a heap that the kernel has damaged
        heartbeat.leave(KernelError(f"the check itself failed: {error!r}"))
        code = GAVE_UP
    finally:
        os._exit(code)
