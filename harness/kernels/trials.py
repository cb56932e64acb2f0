"""Calls a kernel between guard pages, and tells its memory faults apart."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..base import Unsupported
from ..model import Array, Case, Operand, Role, bits_of
from ..model.strides import dense_strides
from ..model.tiling import TILE_ELEMENTS, chunk_indices
from ..results.result import Failure, Result, Status, failed
from .faults import stray_write
from .guarded import Buffers, GuardedBuffer, Placement
from .process_state import dirty_memory, held_bytes
from .program import Called, KernelError, Program

# All ones is NaN in every float type, so even a read that is multiplied by zero shows. The other
# byte makes a modest number, so that adding to it shows too.
_NAN_POISON, _FINITE_POISON = 0xFF, 0x47

Arrays = Mapping[str, Array]


@dataclass(frozen=True)
class Setup:
    flush_with_end: bool
    input_poison: int
    output_poison: int
    # For the heap and the stack of a `dirty` case.
    scratch_poison: int = _NAN_POISON
    inputs_read_only: bool = False

    def placement(self, operand: Operand, program: Program) -> Placement:
        is_input = operand.role is Role.INPUT
        poison, overread = (
            (self.input_poison, program.overread) if is_input else (self.output_poison, 0)
        )
        # An operand with axes of its own is no image, and has no rows.
        row_alignment = 1 if operand.axes else program.row_alignment
        overwrite = 0 if is_input or operand.axes else program.overwrite
        return Placement(
            self.flush_with_end, poison, overread, program.alignment, row_alignment, overwrite
        )


FIRST = Setup(True, _NAN_POISON, _NAN_POISON)
# Read-only inputs catch a kernel that changes its input and then restores it.
SECOND = Setup(False, _FINITE_POISON, _FINITE_POISON, _FINITE_POISON, inputs_read_only=True)
_OTHER_OUTPUT = replace(FIRST, output_poison=_FINITE_POISON)

# What it shows if a setup gives other outputs than the first.
_DEPENDENCES = {
    _OTHER_OUTPUT: (Failure.UNWRITTEN, "what its buffer held before the call"),
    replace(FIRST, input_poison=_FINITE_POISON): (
        Failure.VALUES,
        "memory outside the input's elements",
    ),
    replace(FIRST, scratch_poison=_FINITE_POISON): (
        Failure.VALUES,
        "heap or stack memory that was never set",
    ),
}


@dataclass(slots=True)
class Trial:
    """One call: dense copies of its outputs, and any fault in its use of memory."""

    outputs: Arrays
    called: Called
    fault: Result | None
    # Those of a second call, where they differ.
    other_outputs: Arrays | None = None
    leaked_bytes: int | None = None


class Caller(Protocol):
    program: Program

    def call(self, case: Case, buffers: Buffers) -> Called: ...

    def leak(self, case: Case, called: Called, kept_bytes: int) -> int | None: ...


@dataclass
class Trials:
    caller: Caller
    case: Case
    inputs: Arrays
    has_answered: bool = False

    def twice(self) -> Trial:
        first = self.once(FIRST)
        if first.fault:
            return first
        second = self.once(SECOND)
        a, b = first.outputs, second.outputs
        if second.fault or _all_same(a, b):
            return Trial(a, first.called, second.fault, leaked_bytes=second.leaked_bytes)
        # The input's gaps hold the same poison, so first rule out that it was copied from there.
        fault = _any_unwritten(a, b) and _any_unwritten(a, self.once(_OTHER_OUTPUT).outputs)
        if fault is None and first.called.deterministic:
            fault = self._why_different(a, b)
        return Trial(a, first.called, fault, other_outputs=b)

    def buffers(self, setup: Setup) -> tuple[Buffers, Arrays]:
        """The filled inputs and the poisoned outputs, and what each input was filled with."""
        program, buffers = self.caller.program, {}
        operands = self.case.operands()
        for name, tensor in self.case.tensors().items():
            if program.borrowed and operands[name].role is Role.OUTPUT:
                # It makes its own output, and only a dense buffer can stand for that.
                tensor = replace(tensor, strides=dense_strides(tensor.shape))
            buffers[name] = GuardedBuffer(name, tensor, setup.placement(operands[name], program))
        return buffers, self._fill(buffers, self.inputs)

    def once(self, setup: Setup) -> Trial:
        buffers, data = self.buffers(setup)
        if self.case.refilled:
            self._call_on_other_data(buffers)
        locked = [buffers[name] for name in data] if setup.inputs_read_only else []
        try:
            for buffer in locked:
                buffer.set_writable(False)
            # A first call may fill a cache. What a second one keeps is suspect.
            held = held_bytes() if setup is SECOND else None
            with dirty_memory(setup.scratch_poison) if self.case.dirty else nullcontext():
                called = self._answer(buffers, data)
            kept = 0 if held is None else held_bytes() - held
        finally:
            for buffer in locked:
                buffer.set_writable(True)
        written = self.case.operands(Role.OUTPUT)
        outputs = {name: buffers[name].array.copy() for name in written}
        leaked = self.caller.leak(self.case, called, kept)
        were_locked = locked and called.guarded and self.caller.program.has_guard_pages
        fault = _any_trespass(buffers, data, written if were_locked else buffers)
        return Trial(outputs, called, fault, leaked_bytes=leaked)

    def _answer(self, buffers: Buffers, data: Arrays) -> Called:
        """A kernel may decline only a case that it has not answered, and only with clean hands."""
        try:
            called = self.caller.call(self.case, buffers)
        except Unsupported as error:
            if self.has_answered:
                symptom = "it answers a case and then declines it"
                reason = f"it answered, then declined the same case at other addresses ({error})"
                raise KernelError(reason, symptom, Status.FAIL, Failure.NONDETERMINISTIC) from None
            if fault := _any_trespass(buffers, data, buffers):
                reason = f"{fault.reason}, and then declined the case"
                raise KernelError(
                    reason, fault.symptom, Status.FAIL, fault.failure, fault.trespass
                ) from None
            raise
        self.has_answered = True
        return called

    def _call_on_other_data(self, buffers: Buffers) -> None:
        """A kernel that takes an address for the data behind it will now hold stale data."""
        other_data = self.case.but(seed=self.case.seed + 1).make_inputs()
        with suppress(Unsupported):  # other data, such as another matrix, is another question
            Trials(self.caller, self.case, other_data)._answer(
                buffers, self._fill(buffers, other_data)
            )
        self._fill(buffers, self.inputs)
        for name in self.case.operands(Role.OUTPUT):
            buffers[name].poison_elements()

    def _fill(self, buffers: Buffers, inputs: Arrays) -> Arrays:
        data = self.case.placed(inputs, {name: each.address for name, each in buffers.items()})
        for name, stored in data.items():
            bits_of(buffers[name].array)[...] = bits_of(stored)
        return data

    def _why_different(self, a: Arrays, b: Arrays) -> Result | None:
        """Change one thing at a time. A kernel may round differently at another alignment."""

        def repeats(setup: Setup, outputs: Arrays) -> bool:
            return _all_same(self.once(setup).outputs, outputs)

        unstable = failed(Failure.NONDETERMINISTIC, "identical calls gave different outputs")
        if not (repeats(SECOND, b) and repeats(FIRST, a) and repeats(FIRST, a)):
            return unstable
        for changed, (failure, cause) in _DEPENDENCES.items():
            other, reason = self.once(changed).outputs, f"the output depends on {cause}"
            if not _all_same(other, a):
                is_stable = repeats(changed, other) and repeats(FIRST, a)
                return failed(failure, reason, reason) if is_stable else unstable
        return None


def _any_trespass(buffers: Buffers, data: Arrays, exposed: Iterable[str]) -> Result | None:
    for name in exposed:
        if fault := _trespass(buffers[name], data.get(name)):
            return fault
    return None


def _trespass(buffer: GuardedBuffer, filled_with: Array | None) -> Result | None:
    if filled_with is not None and not _same_bits(buffer.array, filled_with):
        reason, symptom = f"the kernel changed its {buffer.name}", f"it changes its {buffer.name}"
        place = buffer.find_change(filled_with)
        return failed(Failure.INPUT_MODIFIED, reason, symptom, place.trespass if place else None)
    if not (place := buffer.find_stray_write()):
        return None
    if place.is_inside:
        reason = f"the kernel wrote {place}, in a gap between its elements"
        symptom = f"it writes into the stride gaps of the {buffer.name}"
        return failed(Failure.STRAY_WRITE, reason, symptom, place.trespass)
    return stray_write(place).result


def _any_unwritten(a: Arrays, b: Arrays) -> Result | None:
    return next(filter(None, (_unwritten(name, a[name], b[name]) for name in a)), None)


def _unwritten(name: str, a: Array, b: Array) -> Result | None:
    poisons = [int.from_bytes(bytes([each.output_poison]) * a.itemsize) for each in (FIRST, SECOND)]
    count, first = 0, None
    for index in chunk_indices(a.shape):
        untouched = (bits_of(a[index]) == poisons[0]) & (bits_of(b[index]) == poisons[1])
        count += int(np.count_nonzero(untouched))
        if count and first is None:
            starts = [part.start for part in index] + [0] * (a.ndim - len(index))
            first = (np.argwhere(untouched)[0] + starts).tolist()
    reason = f"{count} of {a.size} {name} elements were never written, the first at {first}"
    return failed(Failure.UNWRITTEN, reason) if count else None


def _all_same(a: Arrays, b: Arrays) -> bool:
    return all(map(_same_bits, a.values(), b.values()))


def _same_bits(a: Array, b: Array) -> bool:
    if a.size <= TILE_ELEMENTS:
        return a.tobytes() == b.tobytes()
    return all(a[index].tobytes() == b[index].tobytes() for index in chunk_indices(a.shape))
