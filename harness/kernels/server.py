"""Starts server.c through a runner, and speaks with it."""

import shlex
import struct
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, NamedTuple, cast

from ..model import Array
from ..results.result import Status
from .abi import structs
from .faults import ending_reason
from .program import KernelError, Lacking, Runner

# As in server.c.
_REQUEST, _REPLY, _ADDRESS = struct.Struct("<11Q"), struct.Struct("<4qQ"), struct.Struct("<Q")
_WORDS, SCRATCH_SLOT, _CLEAN, _LITTLE_ENDIAN = 7, 15, 256, 1234
_GREETING, _PLEA = b"kernelgate serves ", b"kernelgate lacks its program"


class _Command(IntEnum):
    PLACE = 0
    WRITE = 1
    READ = 2
    CALL = 3


class Reply(NamedTuple):
    status: int
    # The signal that ended the call, or 0.
    signal: int
    float_state: int
    nanoseconds: int
    # Where it faulted.
    address: int


class Server:
    """It has numbered slots of memory, each between two guards."""

    def __init__(self, runner: Runner, program: Path) -> None:
        command = [*runner.command, _start_line(program, runner.remote_dir)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, cwd=runner.folder, stdin=pipe, stdout=pipe)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._slots: dict[int, tuple[int, int]] = {}
        words = self._greeting(runner, program)
        order, self.pointer_bytes, *sizes, self.page_size = map(int, words[:5])
        self.functions = {name: place for place, name in enumerate(words[5:]) if name != "-"}
        if order != _LITTLE_ENDIAN or sizes != structs(self.pointer_bytes).sizes:
            raise KernelError("its target is big-endian, or does not align a double to 8 bytes")

    def _greeting(self, runner: Runner, program: Path) -> list[str]:
        for line in self._replies:
            if line.startswith(_GREETING):
                return line.removeprefix(_GREETING).decode().split()
            if line.startswith(_PLEA):
                self._send(program.read_bytes())
                self._flush()
            elif line.strip():  # a login's banner, say
                sys.stderr.write(line.decode(errors="replace"))
        ending = ending_reason(self._process.wait())
        raise Lacking(f"`{shlex.join(runner.command)}` did not start its program: {ending}")

    def placed(self, sizes: Sequence[int]) -> list[int]:
        """The addresses of the first slots, at these sizes in whole pages."""
        return self._placed(dict(enumerate(sizes)))

    def scratch(self, size: int) -> int:
        """The address of SCRATCH_SLOT, which a function may write and no call of a case uses."""
        return self._placed({SCRATCH_SLOT: size})[0]

    def _placed(self, sizes: Mapping[int, int]) -> list[int]:
        known = {slot: size for slot, (size, _) in self._slots.items()}
        moved = [(slot, size) for slot, size in sizes.items() if known.get(slot) != size]
        for slot, size in moved:
            self._ask(_Command.PLACE, slot, size)
        for slot, size in moved:
            self._slots[slot] = size, _ADDRESS.unpack(self.take(_ADDRESS.size))[0]
        addresses = [self._slots[slot][1] for slot in sizes]
        if not all(addresses):
            self._slots.clear()
            raise KernelError(f"the target has no room for {sum(sizes.values()):,} bytes")
        return addresses

    def write(self, slot: int, data: Array, *, stays_writable: bool) -> None:
        self._ask(_Command.WRITE, slot, option=stays_writable)
        self._send(data.data)

    def start(self, function: str, words: Sequence[int], poison: int | None = None) -> None:
        """`reply` then waits for its end. Requests may follow before that, to save round trips."""
        unsigned = [word % (1 << 64) for word in words]
        option = _CLEAN if poison is None else poison
        self._ask(_Command.CALL, self.functions[function], option=option, words=unsigned)

    def reply(self) -> Reply:
        return Reply(*_REPLY.unpack(self.take(_REPLY.size)))

    def read(self, slot: int, size: int) -> None:
        """`take` then gives these first bytes of a slot."""
        self._ask(_Command.READ, slot, size)

    def take(self, size: int) -> bytes:
        self._flush()
        if len(data := self._replies.read(size)) < size:
            raise KernelError(ending_reason(self._process.wait()), status=Status.CRASH)
        return data

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.close()
        self._replies.close()
        self._process.wait()

    def _ask(
        self, command: int, target: int, size: int = 0, option: int = 0, words: Sequence[int] = ()
    ) -> None:
        self._send(
            _REQUEST.pack(command, target, size, option, *words, *[0] * (_WORDS - len(words)))
        )

    # The server's end shows at the next read.
    def _send(self, data: bytes | memoryview) -> None:
        with suppress(BrokenPipeError):
            self._requests.write(data)

    def _flush(self) -> None:
        with suppress(BrokenPipeError):
            self._requests.flush()


def _start_line(program: Path, remote_dir: str | None) -> str:
    """Its path here, or a line for a far shell, which asks for the program if it lacks a copy."""
    if remote_dir is None:
        return str(program)
    copy, size = shlex.quote(f"{remote_dir}/kernelgate-{program.stem}"), program.stat().st_size
    part = f"{copy}.$$"
    store = f"head -c {size} >{part} && test $(wc -c <{part}) = {size}"
    store += f" && chmod +x {part} && mv {part} {copy}"
    return f"test -O {copy} || {{ echo; echo {_PLEA.decode()}; {store}; }} && exec {copy}"
