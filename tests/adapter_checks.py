"""What every adapter and its rules must live up to."""

from collections import Counter
from contextlib import closing
from dataclasses import replace

import numpy as np
import yaml

from kernelgate.casefile.loader import load_suite
from kernelgate.model import Role
from kernelgate.processes.pool import Pool
from kernelgate.session.examiner import Examiner
from support import ROOT


def assert_examples_show_their_faults(kg, name, entry):
    kg.write("kernelgate.yaml", yaml.safe_dump({"backends": {name: entry}}))
    rules = yaml.safe_load((ROOT / "adapters" / f"{entry['use']}.yaml").read_text())["known"]
    examples = {rule["reason"]: rule["example"] for rule in rules}
    kg.write(
        "x.yaml",
        yaml.safe_dump({"cases": [{"name": str(n), **e} for n, e in enumerate(examples.values())]}),
    )
    kg("run", "x.yaml", "--timeout=5")
    active = {rule["reason"] for rule in kg.saved()["backends"][name]["known"]}
    # Faults that need one instruction set or one vendor's code path may not show on this processor.
    portable = {r["reason"] for r in rules if r.get("features") != "ipp" and "status" not in r}
    shown = {
        reason
        for reason, result in zip(examples, kg.results(), strict=True)
        if result["verdict"] == "known"
    }
    assert shown >= active & portable


def assert_no_rule_excuses_zeros(backend):
    with closing(Pool(backend, jobs=2, timeout=10)) as pool:
        pool.load()
        examiner = Examiner(pool)
        ruled = {
            case_id: case
            for case_id, case in load_suite(["builtin:core"]).items()
            if any(rule.is_about_values for rule in examiner.rules_for(case))
        }
        passed = [record for record in examiner.check(ruled) if record.result.status == "pass"]
    assert passed
    excused = []
    for record in passed:
        case = record.case
        outputs = case.tensors(Role.OUTPUT).items()
        zeros = {name: np.zeros(each.shape, each.dtype.storage) for name, each in outputs}
        [result] = record.task.results_of(case.make_inputs(), [zeros])
        examiner.decide(replace(record, result=result))
        if result.verdict == "known":
            excused.append(f"{record.result.case}: {result.verdict_reason}")
    assert not excused, "\n".join(excused)


def assert_passes_at_least(saved, name, floors):
    """An adapter that declined more would be just as green."""
    results = (each for each in saved["results"] if each["backend"] == name)
    passed = (saved["cases"][each["case"]] for each in results if each["status"] == "pass")
    counts = Counter(f"{case['op']} {case['mode']}" for case in passed)
    assert counts >= Counter(floors), dict(counts)
