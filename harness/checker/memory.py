"""Calls a kernel between guard pages, and tells its memory faults apart."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..backends.program import Called, Program
from ..buffers.guarded import GuardedBuffer, Placement
from ..model.case import Case
from ..model.dtypes import Array, bits_of
from ..results.result import Failure
from .tiling import chunk_indices

# All ones is NaN in every float type, so even a read that is multiplied by zero shows. The other
# byte makes a modest number, so that adding to it shows too.
_NAN_POISON, _FINITE_POISON = 0xFF, 0x47

Caller = Callable[[Case, Sequence[GuardedBuffer], GuardedBuffer], Called]


@dataclass(frozen=True)
class Setup:
    flush_with_end: bool
    input_poison: int
    output_poison: int
    inputs_read_only: bool = False


FIRST = Setup(True, _NAN_POISON, _NAN_POISON)
# Read-only inputs catch a kernel that changes its input and then restores it.
SECOND = Setup(False, _FINITE_POISON, _FINITE_POISON, inputs_read_only=True)


@dataclass(frozen=True)
class Fault:
    failure: Failure
    reason: str


# The fault that it shows if a setup gives another output than the first.
_DEPENDENCES = {
    replace(FIRST, output_poison=_FINITE_POISON): Fault(
        Failure.UNWRITTEN, "the output depends on what its buffer held before the call"
    ),
    replace(FIRST, input_poison=_FINITE_POISON): Fault(
        Failure.VALUES, "the output depends on memory outside the input's elements"
    ),
}


@dataclass(frozen=True)
class Observation:
    """The distinct outputs of a case's runs, each dense, and any fault in its use of memory."""

    outputs: tuple[Array, ...]
    via: str | None
    guarded: bool
    call: str | None
    deterministic: bool
    fault: Fault | None


class Trials:
    def __init__(
        self, call: Caller, program: Program, case: Case, inputs: Mapping[str, Array]
    ) -> None:
        self._call, self._program, self._case, self._inputs = call, program, case, inputs

    def observe(self) -> Observation:
        first = self.once(FIRST)
        if first.fault:
            return first
        second = self.once(SECOND)
        a, b = first.outputs[0], second.outputs[0]
        if second.fault or same_bits(a, b):
            return replace(first, fault=second.fault)
        fault = self._unwritten(a, b)
        if fault is None and first.deterministic:
            fault = self._why_different(a, b)
        return replace(first, outputs=(a, b), fault=fault)

    def buffers(
        self, setup: Setup
    ) -> tuple[list[GuardedBuffer], GuardedBuffer, Mapping[str, Array]]:
        """The filled inputs, the poisoned output, and what each input was filled with."""
        program, case = self._program, self._case
        around_input = Placement(
            setup.flush_with_end, setup.input_poison, program.overread, program.alignment
        )
        inputs = [
            GuardedBuffer(name, tensor, around_input)
            for name, tensor in case.call_tensors().items()
        ]
        data = self._placed(self._inputs, inputs)
        _fill(inputs, data)
        around_output = Placement(setup.flush_with_end, setup.output_poison, 0, program.alignment)
        return inputs, GuardedBuffer("output", case.output, around_output), data

    def once(self, setup: Setup) -> Observation:
        inputs, output, data = self.buffers(setup)
        if self._case.refilled:
            self._call_on_other_data(inputs, output, data)
        locked = inputs if setup.inputs_read_only else []
        try:
            for buffer in locked:
                buffer.set_writable(False)
            called = self._call(self._case, inputs, output)
        finally:
            for buffer in locked:
                buffer.set_writable(True)
        result = np.array(output.array, order="C")
        fault = None
        for buffer in [output] if locked and called.guarded else [*inputs, output]:
            if buffer is not output and not same_bits(buffer.array, data[buffer.name]):
                fault = fault or Fault(
                    Failure.INPUT_MODIFIED, f"the kernel changed its {buffer.name}"
                )
            elif place := buffer.find_stray_write():
                gap = ", in a gap between its elements" if place.startswith("at") else ""
                fault = fault or Fault(Failure.STRAY_WRITE, f"the kernel wrote {place}{gap}")
        return Observation(
            (result,), called.via, called.guarded, called.text, called.deterministic, fault
        )

    def _call_on_other_data(
        self, inputs: list[GuardedBuffer], output: GuardedBuffer, data: Mapping[str, Array]
    ) -> None:
        """A kernel that takes an address for the data behind it will now hold stale data."""
        _fill(inputs, self._placed(self._case.but(seed=self._case.seed + 1).make_inputs(), inputs))
        self._call(self._case, inputs, output)
        _fill(inputs, data)
        bits_of(output.array)[...] = output.poison_element

    def _placed(
        self, data: Mapping[str, Array], inputs: list[GuardedBuffer]
    ) -> Mapping[str, Array]:
        return self._case.placed(data, {buffer.name: buffer.address for buffer in inputs})

    def _unwritten(self, a: Array, b: Array) -> Fault | None:
        poisons = [
            int.from_bytes(bytes([setup.output_poison]) * a.itemsize) for setup in (FIRST, SECOND)
        ]
        count, first = 0, None
        for index in chunk_indices(a.shape):
            untouched = (bits_of(a[index]) == poisons[0]) & (bits_of(b[index]) == poisons[1])
            count += int(np.count_nonzero(untouched))
            if count and first is None:
                starts = [part.start for part in index] + [0] * (a.ndim - len(index))
                first = [
                    int(start + i)
                    for start, i in zip(starts, np.argwhere(untouched)[0], strict=True)
                ]
        if not count:
            return None
        return Fault(
            Failure.UNWRITTEN,
            f"{count} of {a.size} output elements were never written, the first at {first}",
        )

    def _why_different(self, a: Array, b: Array) -> Fault | None:
        """Change one thing at a time. A kernel may round differently at another alignment."""

        def repeats(setup: Setup, output: Array) -> bool:
            return same_bits(self.once(setup).outputs[0], output)

        unstable = Fault(Failure.NONDETERMINISTIC, "identical calls gave different outputs")
        if not (repeats(SECOND, b) and repeats(FIRST, a) and repeats(FIRST, a)):
            return unstable
        for changed, fault in _DEPENDENCES.items():
            other = self.once(changed).outputs[0]
            if not same_bits(other, a):
                return fault if repeats(changed, other) and repeats(FIRST, a) else unstable
        return None


def _fill(buffers: list[GuardedBuffer], data: Mapping[str, Array]) -> None:
    for buffer in buffers:
        bits_of(buffer.array)[...] = bits_of(data[buffer.name])


def same_bits(a: Array, b: Array) -> bool:
    return all(a[index].tobytes() == b[index].tobytes() for index in chunk_indices(a.shape))
