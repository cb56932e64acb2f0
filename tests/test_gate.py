import os
import resource
import signal

import pytest

from support import BASE, NO_SHRINK, SMALL_CASES

OFF = "dst += {} * (params.name == 'a') if params.dtype == 'float32' else 0"
CRASH = "if params.name == 'a': os.abort()"
HANG = "if params.name == 'a': time.sleep(600)"
SKIP = "if params.name == 'a': raise kernelgate.Unsupported('no')"
FLAKY = "if params.name == 'a': dst[0, 0, 0, 0] += next(CALLS) % 3 * 2e-7"
GATED = (
    "run",
    "small.yaml",
    "-b",
    "kernel.py",
    "--baseline",
    "baseline.txt",
    NO_SHRINK,
    "--timeout=3",
)


@pytest.mark.parametrize(
    ("recorded", "now", "verdict"),
    [
        ("", "", "ok"),
        ("", OFF.format(0.1), "new"),
        ("", CRASH, "new"),
        ("", HANG, "new"),
        ("", FLAKY, "new"),
        ("", SKIP, "lost"),
        (SKIP, SKIP, "ok"),
        (OFF.format(0.1), OFF.format(0.1000001), "known"),
        (OFF.format(0.1), OFF.format(0.2), "worse"),
        (OFF.format(0.1), OFF.format("np.nan"), "worse"),
        (OFF.format(0.1), CRASH, "worse"),
        (CRASH, OFF.format(0.1), "worse"),
        (CRASH, CRASH, "known"),
        (OFF.format(0.1), "", "fixed"),
        (OFF.format(0.1), SKIP, "lost"),
    ],
)
def test_each_change_gets_its_verdict(kg, recorded, now, verdict):
    kg.python_kernel(recorded)
    kg(*GATED, "--update-baseline")
    kg.python_kernel(now)
    kg(*GATED, status=int(verdict not in ("ok", "known")))
    assert kg.by_name("verdict")["a"] == verdict


@pytest.fixture
def recorded(kg):
    kg.python_kernel(OFF.format(0.1))
    kg(*GATED, "--update-baseline")
    return kg.read("baseline.txt")


def test_a_baseline_is_sorted_readable_and_stable(kg, recorded):
    assert [line for line in recorded.splitlines()[4:] if line] == [
        "cases: small.yaml",
        "kernel ran a/resize-linear-float32-NCHW-1x2x5x7-to-1x2x8x9",
        "kernel deviates in 1 case: wrong values, all off by a constant bias of about +0.1",
        "  fail values 0.11 a/resize-linear-float32-NCHW-1x2x5x7-to-1x2x8x9",
        "kernel ran b/resize-linear-uint8-NCHW-1x1x6x4-to-1x1x9x11",
        "kernel ran c/resize-nearest-float32-NCHW-2x1x3x5-to-2x1x4x4",
    ]
    kg.python_kernel(OFF.format(0.0999))
    assert "nothing changed" in kg(*GATED, "--update-baseline", "-j", 1)
    kg.write("baseline.txt", recorded.replace("\n", "\r\n").encode("utf-8-sig"))
    kg(*GATED)


def test_an_entry_that_matches_no_case_is_lost_only_on_a_full_run(kg, recorded):
    kg.write("small.yaml", SMALL_CASES.replace("name: c", "name: d"))
    kg(*GATED, "-k", "b/")
    kg(*GATED, status=1)
    assert kg.by_name("verdict") == {"a": "known", "b": "ok", "c": "lost", "d": "ok"}
    assert "1 added, 1 removed" in kg(*GATED, "--update-baseline")
    kg(*GATED)


def test_an_update_leaves_alone_what_did_not_run(kg, recorded):
    kg.write("more.yaml", "cases: [{input: {shape: 1x1x2x2}, scale: 2}]")
    kg(*GATED, "-k", "b/", "--update-baseline")
    kg("run", "more.yaml", *GATED[2:], "--update-baseline")
    kg("run", "small.yaml", "-b", BASE, "--baseline", "baseline.txt", "--update-baseline")
    assert set(recorded.splitlines()[5:]) < set(kg.read("baseline.txt").splitlines())


def test_narrowing_supports_is_one_finding_that_names_the_remedy(kg):
    kg.write("x.yaml", "cases: [{input: {shape: {h: 2, w: 2, c: [1, 2, 3]}}, size: 3x3}]")
    config = f"cases: x.yaml\nbaseline: b.txt\nbackends: {{k: {{use: {BASE}, supports: @}}}}"
    kg.write("kernelgate.yaml", config.replace("@", "{}"))
    kg("run", "--update-baseline")
    kg.write("kernelgate.yaml", config.replace("@", "{channels: 1}"))
    text = kg("run", status=1)
    assert "2 lost results, in 1 finding" in text
    assert "--update-baseline" in text
    assert "LOST" not in kg("run", "--update-baseline")


def test_a_backend_dropped_from_the_config_is_lost(kg):
    kg.write(
        "kernelgate.yaml", f"cases: small.yaml\nbaseline: b.txt\nbackends: {{x: {BASE}, y: {BASE}}}"
    )
    kg("run", "--update-baseline")
    kg("run", "-b", "x")
    kg.write("kernelgate.yaml", f"cases: small.yaml\nbaseline: b.txt\nbackends: {{x: {BASE}}}")
    assert "3 lost results" in kg("run", status=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kernel z/x pas", "did you mean 'pass'"),
        ("kernel z/x fail values", "needs an error ceiling"),
        ("kernel z/x fail values nan", "needs an error ceiling"),
        ("kernel z/x", "expected a backend, a case id and a status"),
        ("kernel ran 3 cases: z/#abcdefgh", "says 3 cases, but holds 2"),
        ("kernel ran 2 cases: z/#abcdefg", "fingerprints of z are damaged"),
        ("<<<<<<< HEAD", "merge conflict"),
        ("kernel b/resize-linear-uint8-NCHW-1x1x6x4-to-1x1x9x11 pass", "recorded twice"),
    ],
)
def test_a_damaged_baseline_is_refused_with_its_line_and_kept(kg, recorded, line, message):
    kg.write("baseline.txt", f"{recorded}{line}\n")
    text = kg(*GATED, "--update-baseline", status=2)
    assert f"baseline.txt:{len(recorded.splitlines()) + 1}: " in text
    assert message in text
    assert kg.read("baseline.txt") == f"{recorded}{line}\n"


def test_there_is_no_verdict_when_nothing_was_checked(kg):
    declines = kg.python_kernel("raise kernelgate.Unsupported('never')", name="lazy.py")
    assert "selects none" in kg("run", "small.yaml", "-b", BASE, "-k", "zzz", status=2)
    assert "nothing ran on lazy" in kg("run", "small.yaml", "-b", BASE, "-b", declines, status=2)
    assert "no such baseline" in kg("run", "small.yaml", "-b", BASE, "--baseline", "typo", status=2)
    kg("run", "small.yaml", "-b", declines, "--baseline", "b.txt", "--update-baseline", status=2)
    assert not (kg.path / "b.txt").exists()


def test_a_backend_that_will_not_start_is_red_unless_optional(kg):
    for optional, status in (("false", 2), ("true", 0)):
        kg.write(
            "kernelgate.yaml", f"backends: {{x: {BASE}, y: {{use: gone.so, optional: {optional}}}}}"
        )
        assert "there is no file gone.so" in kg("run", "small.yaml", status=status)


@pytest.mark.parametrize(
    ("fault", "rule", "verdict"),
    [
        (OFF.format(0.1), "max_error: 0.11", "known"),
        (OFF.format(0.2), "max_error: 0.11", "worse"),
        (CRASH, "max_error: 0.11", "worse"),
        ("", "max_error: 0.11", "ok"),
        (OFF.format(0.1), "max_error: 0.11, versions: '>=9'", "new"),
        (HANG, "status: timeout, run: false", "known"),
    ],
)
def test_known_deviations_are_bounded(kg, fault, rule, verdict):
    kg.python_kernel(fault)
    kg.write(
        "kernelgate.yaml",
        f"backends: {{k: {{use: kernel.py, known: {{when: {{channels: 2}}, reason: why, {rule}}}}}}}",
    )
    kg("run", "small.yaml", NO_SHRINK, status=int(verdict in ("new", "worse")))
    assert kg.by_name("verdict")["a"] == verdict


def test_a_portable_baseline_leaves_ruled_cases_to_their_rules(kg):
    entry = "{use: kernel.py, known: {when: {channels: 2}, reason: why, max_error: 0.11}}"
    kg.write(
        "kernelgate.yaml",
        f"cases: small.yaml\nbaseline: b.txt\nportable_baseline: true\nbackends: {{k: {entry}}}",
    )
    kg.python_kernel(OFF.format(0.1))
    kg("run", "--update-baseline")
    for fault, status in (("", 0), (OFF.format(0.3), 1), (SKIP, 1)):
        kg.python_kernel(fault)
        kg("run", NO_SHRINK, status=status)


def test_a_failed_write_loses_nothing(kg, recorded):
    def full_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    kg.write("reports/latest/mine.txt", "keep me")
    before = {path.name for path in (kg.path / "reports/latest").iterdir()}, kg.saved()
    kg.python_kernel()
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert "cannot write" in kg(
        *GATED, "--update-baseline", status=2, preexec_fn=full_disk, env=environment
    )
    assert ({path.name for path in (kg.path / "reports/latest").iterdir()}, kg.saved()) == before
    assert kg.read("reports/latest/mine.txt") == "keep me"
    assert kg.read("baseline.txt") == recorded


def test_against_puts_another_backend_in_the_place_of_the_reference(kg):
    skewed = kg.python_kernel(OFF.format(0.1))
    kg("run", "small.yaml", "-b", kg.python_kernel(OFF.format(0.1), "twin.py"), "--against", skewed)
    kg("run", "small.yaml", "-b", BASE, "--against", "native")
    kg("run", "small.yaml", "-b", BASE, "--against", skewed, NO_SHRINK, status=1)
    assert kg.by_name("status") == {"a": "fail", "b": "pass", "c": "pass"}
    assert "it is kernel that is off" in kg.by_name("diagnosis")["a"]["summary"]


def test_diff_sees_changed_statuses_and_changes_within_tolerance(kg):
    kg("run", "small.yaml", "-b", kg.python_kernel(), "--out", "old")
    assert "no differences" in kg("diff", "old", "old")
    kernel = kg.python_kernel("dst += {'a': np.float32(1e-6), 'b': 1, 'c': 0}[params.name]")
    kg("run", "small.yaml", "-b", kernel, "--out", "new", NO_SHRINK, status=1)
    statuses, outputs = kg("diff", "old", "new", status=1).split(
        "Outputs that changed within tolerance"
    )
    assert "b/resize-linear-uint8-NCHW-1x1x6x4-to-1x1x9x11: pass -> fail (values)" in statuses
    assert "kernel a/" in outputs
