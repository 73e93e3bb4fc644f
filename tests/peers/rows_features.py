"""Statistics, edges, corners and components."""

import cv2
import numpy as np
from pictures import ALL, GREY, noise, photo
from program import run, run_list
from rows import row


def table(items, *columns):
    """Some columns of a list, as an array with a row for each item."""
    values = [[item[column] for column in columns] for item in items]
    return np.array(values, np.float64).reshape(-1, len(columns))


def in_order(points):
    """Rows of x, y and score, by score, then y, then x."""
    points = np.array(points, np.float64).reshape(-1, 3)
    return points[np.lexsort((points[:, 0], points[:, 1], -points[:, 2]))]


@row("`Histogram`, `Equalize`, `Otsu`", "`calcHist`, `equalizeHist`, `threshold`")
def histograms():
    for a in GREY:
        for bins in [256, 10]:
            counts = cv2.calcHist([a], [0], None, [bins], [0, 256])
            yield (
                run(f'Histogram(input: "a", bins: {bins})', a),
                counts.reshape(1, -1).astype(np.uint32),
            )
        yield run('Equalize(input: "a")', a), cv2.equalizeHist(a)
        yield run('Otsu(input: "a")', a), cv2.threshold(a, 0, 255, cv2.THRESH_OTSU)[1]


@row("`Otsu`, U16: the mask and the level", "`threshold`")
def otsu_of_sixteen_bits():
    wide = np.uint16(noise(61, 97)) * 256 + noise(61, 97, seed=1)
    for a in [photo("micrograph.png"), wide, *(np.uint16(a) * 16 for a in GREY)]:
        level, mask = cv2.threshold(a, 0, 255, cv2.THRESH_OTSU)
        yield run('Otsu(input: "a")', a), np.uint8(mask)
        yield run('Otsu(input: "a")', a, output="out.level"), np.uint16([[level]])


@row("`Integral`", "`integral`")
def integral():
    for a in ALL:
        yield run('Integral(input: "a")', a), cv2.integral(a).astype(np.uint32)


@row(
    "`Stats`, on U8 and F32",
    "`minMaxLoc`, `meanStdDev`, `countNonZero`",
    most=1e-8,
    relative=True,
    reason="floats are summed as integers, so that the order does not matter",
)
def stats():
    for a in [*GREY, np.log1p(GREY[0], dtype=np.float32)]:
        items = run_list('Stats(input: "a")', a)
        spread = [moment.item() for moment in cv2.meanStdDev(a)]
        yield table(items, "min", "max")[0], cv2.minMaxLoc(a)[:2]
        yield table(items, "mean", "deviation")[0], spread
        yield items[0]["nonzero"], cv2.countNonZero(a)


@row("`Canny`: grey and colour, with and without `l2`", "`Canny`")
def canny():
    for a in ALL:
        for low, high, l2 in [(50, 150, False), (700, 20.5, False), (30.5, 200, True)]:
            node = f'Canny(input: "a", low: {low}, high: {high}, l2: {str(l2).lower()})'
            yield run(node, a), cv2.Canny(a, low, high, L2gradient=l2)


def keypoints(a, threshold, suppress):
    found = cv2.FastFeatureDetector_create(threshold, suppress).detect(a)
    return [(*point.pt, point.response) for point in found]


@row("`FastCorners`, and where `FastScore` is not 0", "`FastFeatureDetector`")
def fast():
    for a in GREY:
        for threshold in [1, 20, 70]:
            items = run_list(f'FastCorners(input: "a", threshold: {threshold})', a)
            yield (
                table(items, "x", "y", "score"),
                in_order(keypoints(a, threshold, True)),
            )
            mask = np.zeros(a.shape, bool)
            for x, y, _ in keypoints(a, threshold, False):
                mask[int(y), int(x)] = True
            yield run(f'FastScore(input: "a", threshold: {threshold})', a) > 0, mask


@row("`HarrisCorners`: the pixels", "`goodFeaturesToTrack`")
def harris_corners():
    for a in GREY[:2]:
        floor = 0.01 * float(cv2.cornerHarris(a, 3, 3, 0.04).max())
        for distance in [0, 5, 12.5]:
            fields = f"threshold: {floor}, min_distance: {distance}"
            ours = table(run_list(f'HarrisCorners(input: "a", {fields})', a), "x", "y")
            theirs = cv2.goodFeaturesToTrack(
                a, 0, 0.01, distance, useHarrisDetector=True
            )
            yield sorted(ours.tolist()), sorted(theirs.reshape(-1, 2).tolist())


def masks():
    yield cv2.Canny(GREY[0], 50, 150)
    yield np.uint8(GREY[0] > 120)
    yield np.uint8(noise(61, 97) > 140)


def labelled(mask, connectivity):
    _, _, boxes, centroids = cv2.connectedComponentsWithStatsWithAlgorithm(
        mask, connectivity, cv2.CV_32S, cv2.CCL_SAUF
    )
    return boxes[1:], centroids[1:]


@row("`Components`", "`connectedComponentsWithStats`, in the order of `CCL_SAUF`")
def components():
    for mask in masks():
        for connectivity in [4, 8]:
            node = f'Components(input: "a", connectivity: {connectivity})'
            columns = ["x", "y", "width", "height", "area", "cx", "cy"]
            yield (
                table(run_list(node, mask), *columns),
                np.hstack(labelled(mask, connectivity)),
            )


@row("`Draw`: boxes", "`rectangle`")
def draw():
    nodes = '"boxes": Components(input: "a"), "out": Draw(input: "a", items: "boxes", color: 9)'
    for mask in masks():
        drawn = mask.copy()
        for box in labelled(mask, 8)[0]:
            cv2.rectangle(drawn, box[:4].tolist(), 9)
        yield run(nodes, mask), drawn
