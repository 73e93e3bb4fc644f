"""Random parameters and nodes: their distributions, and what they depend on."""

import json
import pickle
import subprocess

import numpy as np
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, noise, pipeline_of, require
from PIL import Image
from scipy import stats

COUNT = 4000
PARAMS = """Pipeline(inputs: {"a": Image()}, outputs: ["out"],
    params: {"u": Uniform(-10, 10), "v": Uniform(low: -10, high: 10), "n": Normal(3, 2), "c": Chance(0.2),
             "i": UniformInt(-1, 2), "o": OneOf([5, 7, 9]), "loose": oneof(5, 7), "pair": OneOf([[1, 2], [3, 4]])},
    nodes: {"out": Expr(inputs: {"a": "a"}, formula: "a + $u")})"""
DOT = np.zeros((1, 1), np.uint8)
STRONG = GRAPHS / "train-trivial-augment.ron"


def column(pipeline, name, picture=DOT):
    return np.array([drawn.get(name, [0] * 4) for drawn in pipeline.draws([picture] * COUNT)])


def test_each_distribution_is_the_one_that_it_names():
    pipeline = pixgraph.loads(PARAMS)
    assert stats.kstest(column(pipeline, "u"), stats.uniform(-10, 20).cdf).pvalue > 0.001
    assert stats.kstest(column(pipeline, "n"), stats.norm(3, 2).cdf).pvalue > 0.001
    assert stats.binomtest(column(pipeline, "c").sum(), COUNT, 0.2).pvalue > 0.001
    for name, options in {"i": [-1, 0, 1, 2], "o": [5, 7, 9], "loose": [5, 7], "pair": [[1, 2], [3, 4]]}.items():
        values, counts = np.unique(column(pipeline, name), return_counts=True, axis=0)
        assert values.tolist() == options and stats.chisquare(counts).pvalue > 0.001


def test_names_items_epochs_and_seeds_are_independent():
    pipeline = pixgraph.loads(PARAMS)
    keys = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 0), (0, 0, 1 << 32)]
    series = [column(pipeline.seeded(*key), "u") for key in keys] + [column(pipeline, "v")]
    assert np.abs(np.corrcoef(series) - np.eye(len(series))).max() < 4 / np.sqrt(COUNT)


def test_a_draw_does_not_depend_on_the_rest_of_the_graph():
    graph = pixgraph.Graph()
    graph.param("other", pixgraph.Normal(0, 1))
    graph.param("u", pixgraph.Uniform(-10, 10))
    graph.output(graph.input("a"))
    assert pixgraph.Pipeline(graph).draws(DOT)["u"] == pixgraph.loads(PARAMS).draws(DOT)["u"]
    assert graph.params["u"] == pixgraph.Uniform(-10, 10)


def test_a_run_uses_what_was_read_back_unless_the_caller_sets_it():
    pipeline = pixgraph.loads(PARAMS).seeded(5, epoch=2, index=10)
    expected = np.float32(column(pipeline, "u")[:5])
    found = [pipeline.run(DOT)["out"], pipeline.run([DOT] * 2)["out"], pipeline.run(np.zeros((2, 1, 1, 1), np.uint8))["out"]]
    np.testing.assert_array_equal(np.concatenate([it.ravel() for it in found]), expected)
    assert pipeline.run(DOT, params={"u": 4})["out"] == 4
    assert pipeline.run(DOT, params={"u": [1, 2]})["out"].ravel().tolist() == [1, 2]
    assert pipeline.run(DOT, params={"u": pixgraph.OneOf([77])})["out"] == 77


def test_boxes_are_drawn_as_torchvision_draws_them():
    def box(rng, width, height, scale, ratio, spare):
        for _ in range(10):
            area, aspect = width * height * rng.uniform(*scale), np.exp(rng.uniform(*np.log(ratio)))
            w, h = round(np.sqrt(area * aspect)), round(np.sqrt(area / aspect))
            if 0 < w <= width - spare and 0 < h <= height - spare:
                return rng.integers(width - w + 1), rng.integers(height - h + 1), w, h
        return (0, 0, 0, 0) if spare else ((width - 133) // 2, 0, 133, 100)

    rng, picture = np.random.default_rng(0), np.zeros((100, 300), np.uint8)
    for node, settings in [
        ('RandomResizedCrop("a", Exact(8, 8))', ((0.08, 1), (0.75, 1.3333), 0)),
        ('Erase("a")', ((0.02, 0.33), (1 / 3.3, 1 / 0.3), 1)),
    ]:
        ours = column(pipeline_of(f'"out": {node}'), "out.box", picture)
        theirs = np.array([box(rng, 300, 100, *settings) for _ in range(COUNT)])
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue.min() > 0.001


def test_equal_nodes_draw_apart():
    crop = 'RandomResizedCrop("a", Exact(8, 8))'
    results = pipeline_of(f'"one": {crop}', f'"two": {crop}', outputs=["one.box", "two.box"]).run(noise((99, 99)))
    assert results["one.box"].tolist() != results["two.box"].tolist()


@pytest.mark.parametrize("options", [{"threads": 1}, {"threads": 3}, {"fuse": False}])
def test_every_way_to_run_gives_an_item_the_same_bytes(options):
    photos = np.stack([noise((60, 80, 3), seed=seed) for seed in range(12)])
    alone = pixgraph.load(STRONG, "cpu")
    expected = np.stack([alone.seeded(4, 1, index).run(photo)["tensor"] for index, photo in enumerate(photos)])
    pipeline = pixgraph.load(STRONG, "cpu", **options)
    ways = [
        lambda it: [it.run(photos)["tensor"]],
        lambda it: [it.run(list(part))["tensor"] for part in (photos[:5], photos[5:])],
        lambda it: [results["tensor"][None] for results in it.map(photos)],
        lambda it: [results["tensor"] for results in it.map([photos[:7], photos[7:]])],
        lambda it: [it.run(photos[:3])["tensor"], pickle.loads(pickle.dumps(it)).run(photos[3:])["tensor"]],
    ]
    for way in ways:
        np.testing.assert_array_equal(np.concatenate(way(pipeline.seeded(4, 1))), expected)


def test_opencl_has_the_cpus_bytes():
    photos = [noise((40 + n, 50, 3)) for n in range(3)]
    ours, theirs = (pixgraph.load(GRAPHS / "train-imagenet.ron", require(it)).run(photos) for it in ("opencl", "cpu"))
    np.testing.assert_array_equal(ours["tensor"], theirs["tensor"])


def test_the_program_draws_as_python_does_and_resumes_in_step(program, tmp_path):
    (tmp_path / "in").mkdir()
    for n in range(4):
        Image.fromarray(noise((50, 60, 3), seed=n)).save(tmp_path / "in" / f"{n}.png")
    command = [program, "run", STRONG, "-i", "in", "-o", "out/{stem}.npy", "--resume", "--seed"]
    for seed, lost in [(8, None), (8, 2), (9, None)]:
        (tmp_path / "out" / f"{lost}.npy").unlink(missing_ok=True)
        subprocess.run([*command, str(seed)], cwd=tmp_path, check=True, capture_output=True)
        expected = pixgraph.load(STRONG).seeded(seed).run(sorted((tmp_path / "in").iterdir()))["tensor"]
        np.testing.assert_array_equal([np.load(tmp_path / "out" / f"{n}.npy") for n in range(4)], expected)


def test_a_used_file_draws_once_for_each_use(tmp_path):
    (tmp_path / "part.ron").write_text(PARAMS.replace("a + $u", "a + $u - $u + $v"))
    uses = '"l": Use("part.ron", {"a": "a"}), "r": Use("part.ron", {"a": "a"}, {"u": 0})'
    pipeline = pixgraph.loads(f'(inputs: {{"a": Image()}}, nodes: {{{uses}}}, outputs: ["l", "r"])', folder=tmp_path)
    drawn, results = pipeline.draws(DOT), pipeline.run(DOT)
    assert drawn["l_v"] != drawn["r_v"] and "r_u" not in drawn
    assert [results["l"], results["r"]] == [np.float32(drawn["l_v"]), np.float32(drawn["r_v"])]
    assert pixgraph.Graph.loads(pipeline.graph.to_ron()) == pipeline.graph


def test_only_the_branch_that_is_taken_is_computed():
    pipeline = pixgraph.load(STRONG)
    names = " ".join(row.name for row in pipeline.profile(COFFEE, params={"change": 10}).rows)
    assert "posterize" in names and "turn" not in names and "equalize" not in names
    assert "turn.degrees" not in json.dumps(pipeline.draws(COFFEE, params={"change": 10}))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("Uniform(3, 1)", "the lower first"),
        ("Uniform(0, inf)", "finite"),
        ("Uniform(1)", r"Uniform\(low, high\)"),
        ("UniformInt(0, 2.5)", "whole numbers"),
        ("Normal(0, -1)", "a deviation from 0"),
        ("Chance(50)", "from 0 to 1"),
        ("Chance(0,5)", "decimal point"),
        ("OneOf([])", "at least one"),
        ('OneOf(["a"])', "numbers"),
        ("Unifrom(0, 1)", "did you mean `Uniform`"),
    ],
)
def test_a_bad_distribution_is_refused_by_name(value, words):
    with pytest.raises(pixgraph.GraphError, match=f"parameter `u`.*{words}"):
        pixgraph.loads(PARAMS.replace("Uniform(-10, 10)", value))


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ('Flip("a", when: 0.5)', r"`when` is 0.5.*Chance"),
        ('ColorJitter("a", hue: 0.7, when: 0)', "`hue`.*from -0.5 to 0.5"),
        ('RandomResizedCrop("a", Exact(2, 2), scale: [1, 0.5])', "`scale`.*the lower first"),
        ('RandomAffine("a", translate: [32, 32])', "`translate`.*from 0 to 1"),
        ('Choose(["a", "a"], 2)', "`index` is 2.*below 2"),
    ],
)
def test_a_bad_field_is_refused_whatever_is_drawn(node, words):
    with pytest.raises(pixgraph.GraphError, match=words):
        pipeline_of(f'"out": {node}')
