import json
import re
import shlex
import shutil

import pytest
from junitparser import JUnitXml
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

from support import BASE, ROOT, Workspace, planted

HOSTILE = "</script><img src=x onerror=alert(1)> [red]*a* `b` | ]]> & $(touch owned) '\x1b[31m"
SAMPLES = ROOT / "tests" / "formats" / "1"


@pytest.fixture(scope="module")
def browser(needs):
    with sync_playwright() as playwright:
        path = needs("chromium", "chromium-browser", "google-chrome")
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@pytest.fixture
def visit(browser):
    context, surprises = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def open_report(workspace, fragment=""):
        page = context.new_page()
        page.on("pageerror", lambda error: surprises.append(error))
        page.on("dialog", lambda dialog: surprises.append(dialog.message))
        page.on(
            "request",
            lambda r: r.url.split("#")[0].endswith("report.html") or surprises.append(r.url),
        )
        page.goto((workspace.path / "reports/latest/report.html").as_uri() + fragment)
        expect(page.locator("#shown")).not_to_be_empty()
        return page

    yield open_report
    context.close()
    assert surprises == []


@pytest.fixture(scope="module")
def red(tmp_path_factory):
    kg = Workspace(tmp_path_factory.mktemp("red"))
    kg.write(
        "x.yaml",
        """
        cases:
          - {name: ramp, dtype: uint8, input: {values: [[0, 1]]}, size: [1, 4]}
          - name: planes
            dtype: [uint8, float32, float64]
            input: {shape: [2, 3, 4, 5], strides: [dense, padded_rows]}
            size: [6, 7]
    """,
    )
    kernel = kg.c_kernel(planted("integer_truncation")["edits"])
    kg("run", "x.yaml", "-b", kernel, "-b", "onnxruntime", status=1)
    return kg


def test_the_first_screen_says_what_failed_and_why(visit, red):
    page = visit(red)
    expect(page.get_by_role("heading", name="Gate failed")).to_be_in_viewport()
    expect(page.get_by_role("heading", name="It truncates instead of rounding")).to_be_in_viewport()
    expect(page.locator(".thumbnails canvas")).to_have_count(3)
    expect(page.locator("#support tr", has_text="rows")).to_contain_text("↻ 1")
    expect(page.locator("#distance")).to_contain_text("kernel · onnxruntime")


def test_filters_and_search_live_in_the_url(visit, red):
    page = visit(red)
    rows = page.locator("#matrix tbody tr")
    expect(rows).to_have_count(7)
    page.get_by_label("outcome", exact=True).select_option("failing")
    page.keyboard.press("/")
    page.keyboard.type("planes")
    expect(rows).to_have_count(2)
    shared = visit(red, "#" + page.url.partition("#")[2])
    expect(shared.locator("#matrix tbody tr")).to_have_count(2)
    expect(shared.get_by_label("Search case ids")).to_have_value("planes")
    page.get_by_role("button", name="Clear").click()
    expect(rows).to_have_count(7)


def test_a_failure_can_be_inspected_by_keyboard(visit, red):
    page = visit(red)
    page.get_by_role("link", name="Inspect").first.press("Enter")
    inspector = page.locator(".inspector")
    expect(inspector).to_contain_text(
        "x=2 · expected 0.75 · actual 0 · difference -0.75 · ✕ outside"
    )
    page.get_by_label("actual picture").press("ArrowRight")
    expect(inspector).to_contain_text("x=3 · expected 1 · actual 1 · difference 0 · ✓ within")
    page.get_by_role("button", name="Blink").click()
    expect(page.get_by_role("slider")).to_be_disabled()
    expect(page.locator("dialog")).to_contain_text("✕ broken")
    expect(page.locator("dialog")).to_contain_text("name: smallest")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_a_strided_failure_shows_its_planes_memory_and_command(visit, red):
    page = visit(red)
    page.locator("#matrix tr", has_text=re.compile("uint8.*strides")).get_by_role(
        "link"
    ).first.click()
    page.get_by_label("Batch item").select_option("1")
    page.get_by_label("Channel").select_option("2")
    page.get_by_label("error picture").hover(position={"x": 2, "y": 2})
    expect(page.locator(".inspector")).to_contain_text("n=1 c=2 y=0 x=0")
    expect(page.locator(".memory .gap")).to_have_count(23 * 3)
    command = shlex.split(page.locator(".command pre").first.inner_text())
    red(*command[1:], "--out", "again", status=1)
    assert len(red.results("again")) == 1


def test_the_report_is_light_and_dark(visit, red):
    page = visit(red)
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.get_by_role("button", name="Light / dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")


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
