"""An interpreter that has imported the harness, and forks a host at each request.

It is no fork of the command, since sanitizers read the environment that a process started with.
"""

import gc
import os
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from . import host


def serve(descriptor: int) -> None:
    gc.freeze()
    with socket.socket(fileno=descriptor) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            _fork(partial(_keep_host, requests, *descriptors))
            for each in descriptors:
                os.close(each)
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    os._exit(0)


def _keep_host(requests: socket.socket, channel: int, log: int, news: int) -> None:
    """Only a parent can learn an exit code, so each host has one that waits for it."""
    requests.close()
    pid = _fork(partial(_become_host, channel, log, news))
    os.close(channel)  # so that the host's death shows at its other end
    with Connection(news, readable=False) as to_pool:
        to_pool.send(pid)
        to_pool.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _become_host(channel: int, log: int, news: int) -> None:
    os.setsid()
    os.close(news)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    os.close(log)
    host.serve(channel)


def _fork(job: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    try:
        job()
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
