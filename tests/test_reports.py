import json
import re
import shlex
import shutil

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from support import BASE, ROOT

HOSTILE = "</script><img src=x onerror=alert(1)> [red]*a* `b` | ]]> & $(touch owned) '\x1b[31m"
SAMPLES = ROOT / "tests" / "formats" / "1"


def test_junit_has_failures_and_skips_with_their_reasons(red):
    ours, theirs = JUnitXml.fromfile(str(red.path / "reports/latest/junit.xml"))
    assert (ours.tests, ours.failures, ours.skipped) == (7, 3, 2)
    assert {case.result[0].message for case in theirs if case.result} == {
        "known deviation: 8-bit linear truncates instead of rounding",
        "unsupported: Resize has no float64",
    }


def test_users_text_stays_text_everywhere(kg, visit):
    kg.write(
        "x.yaml",
        json.dumps({"cases": [{"name": HOSTILE, "input": {"shape": "1x1x2x2"}, "scale": 2}]}),
    )
    kernel = kg.python_kernel(
        f"print({HOSTILE!r}); raise ValueError({HOSTILE!r})", name="it's <b>.py"
    )
    terminal = kg("run", "x.yaml", "-b", kernel, status=1)
    shown = HOSTILE.replace("\x1b", "\\x1b")
    assert shown in terminal
    assert "\x1b" not in terminal
    [suite] = JUnitXml.fromfile(str(kg.path / "reports/latest/junit.xml"))
    assert next(iter(suite)).name.startswith(shown)
    rendered = MarkdownIt().enable("table").render(kg.read("reports/latest/summary.md"))
    assert not re.search("<(img|/script|b|em)\\b", rendered)
    page = visit(kg)
    page.get_by_role("link", name="Inspect").click()
    expect(page.locator("#detail-title")).to_contain_text(shown)
    assert page.locator("img").count() == 0
    assert shlex.split(page.locator(".command pre").first.inner_text())[-3:] == [
        kernel,
        "-k",
        kg.results()[0]["case"],
    ]
    kg("run", "x.yaml", "-b", kernel, "--baseline", "b.txt", "--update-baseline")
    kg("run", "x.yaml", "-b", kernel, "--baseline", "b.txt")


def test_a_saved_run_renders_again_the_same(red):
    red("report", "reports/latest", "--out", "copy")
    for name in ("report.html", "junit.xml", "summary.md"):
        assert red.read(f"copy/{name}") == red.read(f"reports/latest/{name}")


def test_a_saved_run_may_have_keys_and_values_from_a_later_release(kg):
    kg("run", "small.yaml", "-b", BASE)
    saved = kg.saved() | {"later": 1}
    saved["results"][0] |= {"later": 1, "status": "fail", "failure": "later", "verdict": "later"}
    kg.write("reports/latest/results.json", json.dumps(saved))
    assert "Gate failed" in kg("report", "reports/latest")


@pytest.mark.parametrize(
    "text", ["", "[]", '{"format": 2, "results": []}', '{"format": 1, "results": [{}]}']
)
def test_a_damaged_run_is_refused(kg, text):
    kg.write("run/results.json", text)
    assert "run/results.json" in kg("report", "run", status=2)


def test_files_stored_by_the_first_release_still_open(kg):
    shutil.copytree(SAMPLES, kg.path, dirs_exist_ok=True)
    kg("run")
    assert {result["verdict"] for result in kg.results()} == {"ok", "known"}
    assert "known deviations" in kg("report", "run")
    assert set(kg.saved("run")["cases"]) == set(kg.saved()["cases"])
