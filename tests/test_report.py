import shutil

import numpy as np
import pytest
from conftest import lacking
from playwright.sync_api import sync_playwright

import coevo
from coevo import Alignment, Profiles
from coevo.methods.registry import methods_for
from coevo.report.glossary import explain

pytestmark = pytest.mark.filterwarnings("ignore::coevo.InputWarning")

MARKUP = [
    "<script>document.title='ran'</script>",
    "<img src='missing.png' onerror=\"document.title='ran'\">",
    "</td></table><h1>&amp;",
    "$\\frac{$ \u4e2d",
]
QUIET = "gpu quic background-networking component-update sync".split()


@pytest.fixture(scope="module")
def scores():
    made = coevo.simulate("presence", 30, 12, planted=2, seed=1)
    names = [*MARKUP, *(f"gene{k}" for k in range(4, 12))]
    profiles = Profiles(
        np.random.default_rng(0).poisson(1, (12, 30)), names, [MARKUP[0], *made.data.species[1:]]
    )
    described = {"gene4": MARKUP[1], "gene10": "a Kinase"}
    return coevo.score(
        profiles, "pearson", made.tree, common_taxa=True, annotations=described, seed=77
    )


def test_the_page_in_a_browser(scores, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        lacking("no chromium on the PATH")
    coevo.write_report(scores, path := tmp_path / "report.html")
    expected, requests, complaints = scores.to_frame().dropna(subset="score"), [], []
    with sync_playwright() as driver:
        flags = [f"--disable-{name}" for name in QUIET]
        page = driver.chromium.launch(executable_path=chromium, args=flags).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(path.as_uri())

        def column(number):
            return page.locator(
                f".pairs tbody tr:visible td:nth-child({number})"
            ).all_text_contents()

        assert column(1) == expected.a.tolist()
        assert set(MARKUP) <= {*column(1), *column(2)}
        for direction in (1, -1):
            page.get_by_role("button", name="score", exact=True).click()
            assert list(map(float, column(3))) == sorted(expected.score.round(4))[::direction]
        page.get_by_role("button", name="b", exact=True).click()
        assert [x for x in dict.fromkeys(column(2)) if "gene" in x][-2:] == ["gene10", "gene11"]
        page.get_by_role("searchbox").fill("kinase <SCRIPT>")
        assert (column(1), column(2)) == ([MARKUP[0]], ["gene10"])
        page.get_by_role("searchbox").fill("")
        assert len(column(1)) == len(expected)

        assert (page.title(), page.locator("script").count(), page.locator("h1").count()) == (
            "coevo report",
            1,
            1,
        )
        assert (
            page.eval_on_selector_all("img", "all => all.map(x => x.naturalWidth > 0)")
            == [True] * 3
        )
        assert MARKUP[0] in page.locator(".notes").inner_text()
        assert all(x in page.inner_text("dl") for x in ["77", coevo.__version__, "12 families"])
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert not complaints


def test_a_notebook_shows_names_as_text(scores):
    html = scores._repr_html_()
    assert html.count("<tr>") == 11
    assert "<script" not in html and "<img" not in html and "&lt;" in html


def test_a_saved_result_gives_the_same_report(cli, tmp_path):
    coevo.simulate("protein", 20, 15, seed=1).write(tmp_path / "in")
    data, first, second = tmp_path / "in.fasta", tmp_path / "1.html", tmp_path / "2.html"
    flags = ["-t", tmp_path / "in.nwk", "--significance", "--null-pairs", 2000, "--reference", "t1"]
    cli("sites", data, *flags, "-o", tmp_path / "x.parquet", "--report", first)
    cli("report", tmp_path / "x.parquet", "--data", data, "-o", second)
    assert first.read_bytes() == second.read_bytes()
    assert first.read_text("utf-8").count("<figure>") == 4


@pytest.mark.parametrize(("data_type", "kind"), [(Alignment, "protein"), (Profiles, "presence")])
def test_every_column_is_explained(data_type, kind):
    made = coevo.simulate(kind, 8, 4, seed=1)
    for method in methods_for(data_type):
        columns = coevo.score(made.data, method, made.tree).table()
        assert [name for name in columns if not explain(name)] == []


def test_a_result_without_scores_still_reports(tmp_path):
    coevo.write_report(coevo.score(Profiles(np.ones((3, 4))), "pearson"), tmp_path / "x.html")
    assert "The best 0 of 3 pairs" in (tmp_path / "x.html").read_text("utf-8")
