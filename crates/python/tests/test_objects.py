"""The jobs that track features and measure cells, and objects across Dask's chunks."""

import csv
import subprocess
import weakref

import cv2
import dask
import dask.array as da
import numpy as np
import pixgraph
import pytest
from conftest import BEFORE, GRAPHS, ROOT, noise, pipeline_of, skip
from numpy.testing import assert_array_equal
from pixgraph.dask import map_chunks
from scipy import ndimage
from skimage import filters, segmentation

PHOTO = pixgraph.read_image(BEFORE)
NUCLEI = GRAPHS / "samples/nuclei.png"
WORDS = [f"d{n}" for n in range(8)]


def places(items, prefix=""):
    return np.column_stack([items[prefix + "x"], items[prefix + "y"]]).astype(np.float32)


def flow(before, after, points, fields=""):
    inputs = '{"a": Image(), "b": Image(), "p": List(columns: ["x", "y"])}'
    nodes = f'{{"out": OpticalFlow(before: "a", after: "b", items: "p"{fields})}}'
    pipeline = pixgraph.loads(f'(inputs: {inputs}, nodes: {nodes}, outputs: ["out"])')
    return pipeline.run(a=before, b=after, p=points)["out"]


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), np.float32(1 / 255)])
def test_flow_is_that_of_opencv(scale):
    after = cv2.warpAffine(PHOTO, cv2.getRotationMatrix2D((200, 300), 2, 1.02), PHOTO.shape)
    points = cv2.goodFeaturesToTrack(PHOTO, 300, 0.01, 8).reshape(-1, 2)
    theirs, found, errors = cv2.calcOpticalFlowPyrLK(PHOTO, after, points, None)
    ours, found = flow(PHOTO * scale, after * scale, points), found.ravel() > 0
    assert np.mean(ours["found"] == found) > 0.99
    assert np.median(np.hypot(*(places(ours) - theirs.reshape(-1, 2))[found].T)) < 0.005
    assert np.median(np.abs(ours["error"] / scale - errors.ravel())[found]) < 0.05


@pytest.mark.parametrize("window", [5, 9])
def test_flow_meets_the_khronos_goldens_as_opencv_does(window):
    folder = ROOT.parent / "shared/data/openvx-cts/flow"
    if not folder.exists():
        skip("the shared data is missing")
    frames = [pixgraph.read_image(folder / f"optflow_0{n}.png") for n in range(2)]
    golden = np.loadtxt(folder / f"optflow_pyrlk_{window}x{window}.txt", np.float32)
    golden = golden[golden[:, 1] > 0]
    ours = flow(*frames, golden[:, 2:4], f", window: {window}, iterations: 100, epsilon: 0.001")
    misses = np.hypot(*(places(ours) - golden[:, 4:]).T)
    assert np.sum((misses < 0.1) & (ours["found"] > 0)) >= 74 and np.median(misses) < 0.002


def test_corners_come_to_lie_between_pixels():
    board = np.uint8(np.add.outer(np.arange(1280) // 160, np.arange(1280) // 160) % 2 * 200)
    picture = cv2.resize(np.roll(board, (3, 5), (0, 1)), (160, 160), interpolation=cv2.INTER_AREA)
    node = '"out": GoodFeatures(input: "a", quality: 0.3, min_distance: 9, subpixel: true)'
    found = places(pipeline_of(node).run(cv2.GaussianBlur(picture, (3, 3), 0))["out"])
    found = found[((found > 10) & (found < 150)).all(axis=1)]
    misses = (found + 0.5 - [5 / 8, 3 / 8] + 10) % 20 - 10
    assert len(found) == 49 and np.abs(misses).max() < 0.1


def test_tracks_keep_their_ids_and_lost_ones_are_replaced():
    stream, seen, before = pixgraph.load(GRAPHS / "track.ron").stream(), set(), None
    for step in range(12):
        frame = PHOTO[100 + 2 * step :][:300, 9 * step :][:, :400]
        tracks = stream.run(frame, params={"count": 80}, outputs="tracks")["tracks"]
        old, new = tracks[tracks["age"] > 0], tracks[tracks["age"] == 0]
        assert len(tracks) == 80 and seen.isdisjoint(new["id"])
        if before is not None:
            assert len(old) > 60
            earlier = before[np.searchsorted(before["id"], old["id"])]
            assert_array_equal(places(old, "from_"), places(earlier))
            assert np.median(np.abs(places(old) - places(earlier) + [9, 2])) < 0.1
            gaps = np.linalg.norm(places(new)[:, None] - places(old), axis=2)
            assert gaps.min(initial=99) > 19
        seen, before = seen | set(new["id"]), tracks
    assert 80 < len(seen) == max(seen) + 1


def test_orb_matches_as_well_as_opencv_and_shares_its_descriptors():
    pipeline, orb = pixgraph.load(GRAPHS / "orb.ron"), cv2.ORB.create()
    matcher, counts = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True), []
    for degrees, zoom in [(5, 1), (30, 0.8), (100, 1.3), (-60, 0.6)]:
        matrix = np.vstack([cv2.getRotationMatrix2D((256, 256), degrees, zoom), [1e-4, 0, 1]])
        after = cv2.warpPerspective(PHOTO, matrix, PHOTO.shape)
        results = pipeline.run(before=PHOTO, after=after)
        (p, p_bits), (q, q_bits) = (orb.detectAndCompute(it, None) for it in (PHOTO, after))
        theirs = [(p[it.queryIdx].pt, q[it.trainIdx].pt) for it in matcher.match(p_bits, q_bits)]
        ours = np.stack([places(results["matches"], it) for it in ("", "to_")], axis=1)
        moved = [
            (cv2.perspectiveTransform(it[None, :, 0], matrix)[0], it[:, 1])
            for it in (ours, np.float32(theirs))
        ]
        counts.append([np.sum(np.hypot(*(a - b).T) < 3) for a, b in moved])
    assert np.sum(counts, axis=0)[0] >= np.sum(counts, axis=0)[1], counts

    # On the first level both see the same pixels.
    own = results["first"][results["first"]["level"] == 0]
    known = {it.pt: (it.angle, bits) for it, bits in zip(p, p_bits, strict=True) if it.octave == 0}
    shared = [(item, *known[at]) for item in own if (at := (item["x"], item["y"])) in known]
    assert len(shared) > 0.9 * len(own)
    assert max(abs(item["angle"] - angle) for item, angle, _ in shared) < 0.1
    bits = [np.uint32(item[WORDS].tolist()).view(np.uint8) ^ bits for item, _, bits in shared]
    assert np.unpackbits(np.array(bits)).mean() < 0.005


def nuclei_with_scikit_image(image):
    flat = ndimage.white_tophat(ndimage.gaussian_filter(np.float32(image), 1, mode="mirror"), 51)
    level = np.minimum(flat / np.percentile(flat, 99.9), 1)
    mask = ndimage.binary_fill_holes(level > filters.threshold_otsu(level))
    hills = ndimage.gaussian_filter(
        ndimage.distance_transform_edt(mask), 1.5, mode="mirror", radius=3
    )
    peaks = (hills == ndimage.maximum_filter(hills, 11)) & (hills > 0)
    return segmentation.watershed(-hills, ndimage.label(peaks, np.ones((3, 3)))[0], mask=mask)


@pytest.mark.parametrize(
    "convert", [np.uint16, lambda it: np.uint8(it / 24), lambda it: np.float32(it * 1e-6)]
)
def test_nuclei_are_those_of_scikit_image_at_any_depth(convert):
    image = convert(pixgraph.read_image(NUCLEI))
    ours, theirs = pixgraph.load(GRAPHS / "nuclei.ron").run(image), nuclei_with_scikit_image(image)
    both = np.zeros((ours["labels"].max() + 1, theirs.max() + 1))
    np.add.at(both, (ours["labels"], theirs), 1)
    overlaps = (both / (both.sum(0) + both.sum(1)[:, None] - both + 1e-9))[1:, 1:].max(axis=0)
    assert theirs.max() > ndimage.label(theirs)[1] + 8, "some nuclei touch"
    assert abs(len(ours["nuclei"]) - theirs.max()) <= 1 and np.mean(overlaps > 0.9) > 0.95


def test_a_folder_of_micrographs_goes_to_one_table(program, tmp_path):
    image, pipeline = pixgraph.read_image(NUCLEI), pixgraph.load(GRAPHS / "nuclei.ron")
    pictures = {
        "a.png": image,
        "b.tif": np.float32(image[:200] / 9),
        "c.png": np.zeros((64, 64), np.uint8),
    }
    (tmp_path / "in").mkdir()
    for name, picture in pictures.items():
        cv2.imwrite(tmp_path / "in" / name, picture)
    command = [program, "run", GRAPHS / "nuclei.ron", "--input", "in", "--output", "nuclei=all.csv"]
    subprocess.run(command, cwd=tmp_path, check=True)
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
    expected = [
        (name, area) for name, it in pictures.items() for area in pipeline.run(it)["nuclei"]["area"]
    ]
    assert [(row["source"], int(row["area"])) for row in rows] == expected and len(rows) > 60


def test_inspection_equals_opencv():
    page = np.uint8(PHOTO * np.linspace(0.3, 1, 512))
    template = PHOTO[140:180, 250:310]
    results = pixgraph.load(GRAPHS / "inspect.ron").run(page=page, template=template)
    _, score, _, place = cv2.minMaxLoc(cv2.matchTemplate(page, template, cv2.TM_CCOEFF_NORMED))
    assert results["found"].tolist() == [(*place, pytest.approx(score, abs=1e-4))]
    soft, method = cv2.GaussianBlur(page, (3, 3), 0), cv2.ADAPTIVE_THRESH_MEAN_C
    assert_array_equal(
        results["clean"], cv2.adaptiveThreshold(soft, 255, method, cv2.THRESH_BINARY, 31, 12)
    )


OBJECTS = (
    '"soft": Box(input: "a", size: 3)',
    '"mask": Threshold(input: "soft", value: 133)',
    '"labels": Label(input: "mask")',
    '"blobs": Components(input: "mask", connectivity: 4, min_area: 3)',
    '"cells": Measure(labels: "labels", image: "a")',
    '"classes": Measure(labels: "soft")',
)


@pytest.mark.parametrize("chunks", [(37, 50), (200, 9), 500])
@pytest.mark.parametrize(
    "image", [noise((131, 203)), noise((131, 203)) | 64, np.zeros((40, 60), np.uint8)]
)
def test_objects_are_joined_across_chunks(image, chunks):
    pipeline = pipeline_of(*OBJECTS, outputs=["labels", "blobs", "cells", "classes", "mask"])
    (found,) = dask.compute(map_chunks(pipeline, da.from_array(image, chunks)))
    for name, expected in pipeline.run(image).items():
        assert_array_equal(found[name], expected, strict=True, err_msg=name)


@pytest.mark.parametrize("outputs", [["labels"], ["blobs"], ["labels", "cells"]])
def test_a_slide_is_never_held_whole(monkeypatch, outputs):
    """It watches every image that goes into a run or comes out of one."""
    seen, held, run = [], [], pixgraph.Pipeline.run

    def watched(pipeline, inputs, **options):
        results = run(pipeline, inputs, **options)
        given = inputs.values() if isinstance(inputs, dict) else [inputs]
        seen.extend(weakref.ref(it) for it in [*given, *results.values()] if it.ndim > 1)
        held.append(sum(it.size for it in (each() for each in seen) if it is not None))
        return results

    def stripes():
        return np.tile(np.uint8(np.arange(40) % 20 < 10) * 255, (40, 1))

    monkeypatch.setattr(pixgraph.Pipeline, "run", watched)
    slide = da.map_blocks(stripes, chunks=((40,) * 80, (40,) * 3), meta=np.empty((0, 0), np.uint8))
    results = map_chunks(pipeline_of(*OBJECTS, outputs=outputs), slide).values()
    counts = [it.max() if it.ndim == 2 else dask.delayed(len)(it) for it in results]
    assert set(dask.compute(*counts, scheduler="synchronous")) == {6}
    assert max(held) < slide.size / 8
