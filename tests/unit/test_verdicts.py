from math import inf

import pytest

from kernelgate.config.entry import KnownRule
from kernelgate.gate.baseline import RULED, Baseline, Outcome
from kernelgate.gate.ledger import Ledger, Scope
from kernelgate.gate.reading import read_baseline
from kernelgate.gate.verdicts import decide
from kernelgate.gate.writing import baseline_text
from kernelgate.results.result import Result
from kernelgate.results.run import BackendInfo, Run

PASS, CRASH, DECLINED = ({"status": status} for status in ("pass", "crash", "unsupported"))
RULE = KnownRule.model_validate({"when": {}, "reason": "why", "max_error": 2})


def wrong(error):
    return {"status": "fail", "failure": "values", "max_error": error}


@pytest.mark.parametrize(
    ("now", "rules", "recorded", "verdict"),
    [
        (PASS, [], None, "ok"),
        (DECLINED, [RULE], None, "ok"),
        (wrong(1), [], None, "new"),
        (wrong(2), [RULE], None, "known"),
        (wrong(3), [RULE], None, "worse"),
        (wrong(None), [RULE], None, "worse"),
        (CRASH, [RULE], None, "worse"),
        (wrong(1), [RULE], Outcome("pass"), "new"),
        (wrong(2), [RULE], Outcome("fail", "values", 1), "worse"),
        (wrong(3), [RULE], Outcome("fail", "values", 3), "known"),
        (PASS, [], Outcome("crash"), "fixed"),
        (DECLINED, [], Outcome("pass"), "lost"),
        (PASS, [RULE], RULED, "ok"),
        (wrong(3), [RULE], RULED, "worse"),
        (DECLINED, [RULE], RULED, "lost"),
    ],
)
def test_the_baseline_outranks_the_rules(now, rules, recorded, verdict):
    result = Result(**now)
    decide(result, rules, recorded)
    assert result.verdict == verdict


@pytest.mark.parametrize(
    ("error", "integer", "ceiling"), [(3, True, 3), (0.1, False, 0.11), (inf, False, inf)]
)
def test_only_a_float_ceiling_has_headroom(error, integer, ceiling):
    assert Outcome.of(Result(**wrong(error)), integer=integer).ceiling == ceiling


def test_a_baseline_reads_back_whatever_the_names(tmp_path):
    entries = {("#my kernel", 'a "b"/c'): Outcome("fail", "values", 0.5), ("k", "x/y"): RULED}
    written = Baseline(entries, ["my cases.yaml"])
    (tmp_path / "b.txt").write_text(baseline_text(written))
    assert read_baseline(tmp_path / "b.txt") == written


@pytest.mark.parametrize(
    ("all_cases", "all_backends", "lost"),
    [(True, True, {"mine", "dropped"}), (True, False, {"mine"}), (False, True, set())],
)
def test_only_a_run_that_answers_for_an_entry_can_lose_it(tmp_path, all_cases, all_backends, lost):
    entries = {(name, "x/y"): Outcome("pass") for name in ("mine", "dropped", "absent")}
    ledger = Ledger(tmp_path / "b.txt", Scope([], all_cases, all_backends), Baseline(entries))
    run = Run(backends={"mine": BackendInfo()}, missing={"absent": "it is optional"})
    ledger.add_lost(run)
    assert {result.backend for result in run.results if result.verdict == "lost"} == lost
