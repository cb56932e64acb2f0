"""report.html, in Chromium."""

import re
import shlex

import pytest
from playwright.sync_api import expect

from support import NO_SHRINK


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
    expect(inspector).to_contain_text("x=2 c=0 · got 0 · expected 0.75 · accepted 1 · ✕ outside")
    page.get_by_label("actual picture").press("ArrowRight")
    expect(inspector).to_contain_text("x=3 c=0 · got 1 · expected 1 · ✓ within")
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
    expect(page.locator(".inspector")).to_contain_text("n=1 y=0 x=0 c=2")
    expect(page.locator(".memory .gap")).to_have_count(23 * 3)
    command = shlex.split(page.locator(".command pre").first.inner_text())
    red(*command[1:], status=1)
    assert len(red.results("reports/latest/rerun")) == 1
    assert len(red.results()) == 14


def test_the_report_is_light_and_dark(visit, red):
    page = visit(red)
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    page.get_by_role("button", name="Light / dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")


def test_the_page_and_the_terminal_name_one_worst_pixel(visit, red):
    page = visit(red, "#outcome=failing")
    page.locator("#matrix a.failing").first.click()
    failures = {each["case"]: each for each in red.results() if each["verdict"] == "new"}
    for place in range(1, len(failures) + 1):
        expect(page.locator("dialog header")).to_contain_text(f"{place} of {len(failures)}")
        worst = failures[page.locator("#detail-title").inner_text()]["worst"]
        n, c, y, x = worst["index"]
        where = f"n={n} y={y} x={x} c={c} · got {worst['got']:g}"
        expect(page.locator(".inspector")).to_contain_text(where)
        page.get_by_label("actual picture").hover(position={"x": 1, "y": 1})
        page.locator("#detail-title").hover()
        expect(page.locator(".inspector")).to_contain_text(where)
        if place < len(failures):
            page.locator("dialog").get_by_role("link", name="Next").click()


def test_back_returns_to_the_finding_by_way_of_each_filter(visit, red):
    page = visit(red)
    rows, listing = page.locator("#matrix tbody tr"), page.get_by_role("link", name="List 3 cases")
    listing.click()
    expect(page.get_by_role("heading", name="Cases")).to_be_focused()
    expect(page.locator("#chips")).to_contain_text("truncates")
    page.get_by_label("strides", exact=True).select_option("rows")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").first.click()
    page.get_by_role("button", name="Close").click()
    page.wait_for_url(lambda url: "open=" not in url)
    page.go_back()
    expect(rows).to_have_count(3)
    page.go_back()
    expect(listing).to_be_in_viewport()
    expect(listing).to_be_focused()


def test_a_link_opens_in_a_new_tab_and_says_when_it_is_stale(visit, red):
    page = visit(red)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Inspect").first.click(modifiers=["Control"])
    expect(opened.value.locator("dialog")).to_be_visible()
    expect(page.locator("dialog")).to_be_hidden()
    expect(visit(red, "#open=gone/x&on=kernel").get_by_role("alert")).to_contain_text("gone/x")


def test_a_search_for_int8_does_not_find_uint8(visit, red):
    expect(visit(red, "#q=int8").locator("#shown")).to_have_text("No case matches.")
    expect(visit(red, "#q=uint8").locator("#matrix tbody tr")).to_have_count(3)


def test_blink_outlasts_a_change_of_channel(visit, red):
    page = visit(red, "#q=planes&outcome=failing")
    page.locator("#matrix a.failing").first.click()
    page.get_by_role("button", name="Blink").click()
    page.get_by_label("Channel").select_option("1")
    expect(page.locator(".layer.blinking")).to_have_count(1)


@pytest.mark.parametrize("width", [1280, 400])
def test_nothing_that_matters_is_off_the_screen(visit, red, width):
    page = visit(red, "#outcome=failing", width=width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.locator("#matrix a.failing").first).to_be_in_viewport(ratio=1)
    page.locator("#matrix a.failing").first.click()
    expect(page.locator(".inspector")).to_be_in_viewport(ratio=0.9)
    assert page.locator("dialog").evaluate("node => node.scrollWidth <= node.clientWidth")


def test_a_stray_write_is_marked_on_the_first_screen(kg, visit):
    strided = "input: {shape: 1x1x4x4}, size: 30x40, output: {strides: padded_rows}"
    kg.write("x.yaml", f"cases: [{{{strided}}}]")
    in_the_gap = "((float *)dst->data)[20 * dst->strides[2] + 40] = 1;"
    kg("run", "x.yaml", "-b", kg.c_kernel_that_first(in_the_gap), NO_SHRINK, status=1)
    page = visit(kg)
    page.get_by_role("link", name="Inspect").click()
    expect(page.locator(".memory .fault")).to_be_in_viewport()
    expect(page.locator("dialog")).to_contain_text("✕ marks element 900, in a gap")


def test_support_says_who_takes_negative_strides(kg, visit):
    kg.write("x.yaml", "cases: [{input: {shape: 1x1x4x4, strides: 16x16x-4x1}, size: 3x3}]")
    kg("run", "x.yaml", "-b", "native", "-b", "opencv")
    support = visit(kg).locator("#support")
    expect(support).to_contain_text("native takes them as they are")
    expect(support).to_contain_text("opencv takes them only after a copy")
