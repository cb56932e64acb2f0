"""report.html: one file that works offline. Its first screen needs no script."""

from contextlib import suppress
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.bccache import Bucket, BytecodeCache, FileSystemBytecodeCache

from ..base import cache_folder, counted
from ..results.findings import findings, known_deviations
from ..results.run import Run
from . import wording
from .coverage import listings
from .nodes import node_verdicts
from .overview import NEGATIVE, distances, facets_of, negative_stride_lines, support_matrix, timings
from .payload import payload, unpictured

_PAGE = Path(__file__).parent / "page"
_SCRIPTS = ("data", "state", "pictures", "memory", "detail", "table", "page")
_MOST_CARDS = 40
_MOST_CHARTS = 300


class _CompiledPages(BytecodeCache):
    """Compiling the page takes longer than a small run. A cache that fails is passed by."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            FileSystemBytecodeCache(str(cache_folder())).load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            FileSystemBytecodeCache(str(cache_folder())).dump_bytecode(bucket)


def page_file(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def page_template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(_PAGE),
        bytecode_cache=_CompiledPages(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["thousands"] = "{:,}".format
    environment.globals |= {
        "counted": counted,
        "wording": wording,
        "style": page_file("report.css"),
    }
    return environment.get_template(name)


def render_html(run: Run) -> str:
    cases = dict.fromkeys([*run.cases, *(result.case for result in run.results)])
    facets = {case: facets_of(run.cases.get(case, {})) for case in cases}
    found, known = findings(run), known_deviations(run)
    support = support_matrix(run, facets)
    return page_template("report.html").render(
        run=run,
        tally=run.tally(),
        columns=run.columns(),
        findings=found,
        known=known,
        most_cards=_MOST_CARDS,
        most_charts=_MOST_CHARTS,
        support=support,
        negative_strides=list(negative_stride_lines(support["strides"].get(NEGATIVE, {}))),
        nodes=node_verdicts(run),
        distances=distances(run),
        listings=list(listings(run)),
        timings=timings(run),
        unpictured=len(unpictured(run)),
        blobs=payload(run, facets, [*found, *known]),
        script="".join(page_file(f"{name}.js") for name in _SCRIPTS),
    )
