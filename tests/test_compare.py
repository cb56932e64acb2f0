import json

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from kernelgate.base import InputError
from kernelgate.probes.calls import Call, call_named
from support import BASE

TORCH = [
    Call("torch", "linear", "F.interpolate(x, size=(2, 3), mode='bilinear', align_corners=False)"),
    Call("torch", "linear, coordinates align_corners", "f(mode='bilinear', align_corners=True)"),
    Call("torch", "linear, antialias true", "f(x, mode='bilinear', antialias=True)"),
    Call("torch", "cubic, cubic_a -0.5, antialias true", "f(x, mode='bicubic', antialias=True)"),
    Call("torch", "nearest, coordinates half_pixel", "f(x, mode='nearest-exact')"),
    Call("torch", "nearest", "f(x, mode='nearest')"),
]


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("linear", 0),
        ("bilinear", 0),
        ("Bilinear, align_corners=False", 0),
        ("linear, coordinates align_corners", 1),
        ("bilinear,antialias", 2),
        ('torch.nn.functional.interpolate(img, size=size, mode="bilinear", antialias=True)', 2),
        ("cubic", 3),
        ("nearest-exact", 4),
        ("nearest", 5),
    ],
)
def test_an_anchor_is_named_in_the_librarys_words_or_in_ours(words, place):
    assert call_named(words, TORCH) is TORCH[place]


@pytest.mark.parametrize(("words", "problem"), [("antialias", "several"), ("area", "no setting")])
def test_an_unclear_anchor_gets_the_choices(words, problem):
    with pytest.raises(InputError, match=f"(?s){problem}.*bicubic"):
        call_named(words, TORCH)


def test_the_matching_call_must_match_on_every_picture_of_a_folder(kg, visit):
    (kg.path / "set/more").mkdir(parents=True)
    kg.write("set/labels.txt", "not a picture")
    kg.write("set/.cache/thumbnail.png", "hidden, and not a picture")
    Image.new("RGB", (50, 40), "teal").save(kg.path / "set/flat.png")
    noise = np.random.default_rng(0).integers(0, 256, (45, 60, 3), np.uint8)
    Image.fromarray(noise).save(kg.path / "set/more/noise.png")
    compare = ("--size", 17, 23, "-b", "opencv", "-b", "onnxruntime", "--to", "pillow:bilinear")
    assert "Several calls of one backend match" in kg("compare", "set/flat.png", *compare)
    answer = json.loads(kg("compare", "set", *compare, "--json", "--out", "out"))
    assert "BILINEAR" in answer["anchor"]["call"]
    match, nearest = answer["ranking"]
    assert match["agrees"]
    assert "antialias=1, exclude_outside=1" in match["call"]
    assert not nearest["agrees"]
    assert "INTER_AREA" in nearest["call"]
    assert nearest["picture"] == "set/more/noise.png"
    page = visit(kg, folder="out", width=400)
    expect(page.get_by_role("heading", name="✓ matches")).to_be_visible()
    widths = page.locator("img").evaluate_all("images => images.map(each => each.naturalWidth)")
    assert widths == [23] * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_a_flat_float_picture_does_not_spoil_a_match(kg):
    np.save(kg.path / "flat.npy", np.full((40, 50), 0.7, np.float32))
    text = kg("compare", "flat.npy", "--size", 17, 23, "--to", "pillow:bilinear", "-b", "native")
    assert "native matches" in text


def test_a_setting_that_breaks_and_a_clash_of_names_are_told(kg):
    Image.new("L", (9, 7)).save(kg.path / "p.png")
    kernel = kg.python_kernel("assert params.mode != 'cubic'")
    start = ("compare", "p.png", "--size", 3, 3, "-b", kernel, "--to")
    assert "kernel broke on cubic: AssertionError" in kg(*start, "pillow:nearest")
    twin = kg.python_kernel(name="old/kernel.py")
    assert "two backends are named kernel" in kg(*start, f"{twin}:nearest", status=2)


def test_compare_names_what_it_cannot_use(kg):
    (kg.path / "empty").mkdir()
    Image.new("L", (9, 7)).save(kg.path / "p.png")
    assert "empty holds no file" in kg("compare", "empty", "--size", 3, 3, status=2)
    start = ("compare", "p.png", "--size", 3, 3, "-b", "pillow", "--to")
    assert "BACKEND:SETTING" in kg(*start, "pillow", status=2)
    assert "No other backend" in kg(*start, "pillow:nearest", status=2)


def test_compare_groups_the_libraries_that_agree(kg):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)).save(
        kg.path / "p.png"
    )
    text = kg("compare", "p.png", "--size", 17, 23)
    assert text.startswith("p.png: uint8 40x50x3 to 17x23\n")
    assert "wrong: uint8 cubic and lanczos saturate between their two passes" in text
    first_group = text.split("Group")[1]
    assert all(call in first_group for call in ("cv2.resize(", "F.interpolate(", "make_node("))
    assert "align_corners=True" not in first_group


def test_compare_mentions_a_turned_photo_and_why_nothing_ran(kg):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (9, 7)).save(kg.path / "p.jpg", exif=exif)
    kg.write("kernelgate.yaml", f"backends: {{k: {{use: {BASE}, supports: {{channels: 1}}}}}}")
    assert "k: its `supports` leaves out channels: 3" in kg(
        "compare", "p.jpg", "--size", 3, 3, status=2
    )
    assert "EXIF orientation" in kg("compare", "p.jpg", "--size", 3, 3, "-b", "pillow")
