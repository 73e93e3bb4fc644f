"""Lists, many channels, and the graphs that follow a network, against NumPy and OpenCV."""

import cv2
import numpy as np
from pictures import COLOUR
from program import run, run_job, run_list
from rows import row
from rows_features import table

BOX = ["x", "y", "width", "height"]
BACKWARDS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
generator = np.random.default_rng(16)


def as_list(numbers, names):
    return np.rec.fromarrays(np.float32(numbers).T, names=names)


def raw_tensor():
    """YOLOv8's, in which 25 objects each have a dozen candidates."""
    raw = generator.uniform(0, 0.2, (1, 84, 8400)).astype(np.float32)
    raw[0, :4] = generator.uniform([20, 160, 9, 9], [620, 480, 150, 150], (8400, 4)).T
    for group in generator.permutation(8400)[:300].reshape(25, 12):
        raw[0, :4, group] = raw[0, :4, group[0]] + generator.normal(0, 9, (12, 4))
        raw[0, 4 + generator.integers(3, size=12), group] = generator.uniform(0.2, 1, 12)
    raw[0, 2:4] = np.abs(raw[0, 2:4])
    return raw


def detections(raw, frame):
    """Rows of a box in the frame's pixels, its score and its class."""
    sizes, scores, classes = raw[0, 2:4].T, raw[0, 4:].max(axis=0), raw[0, 4:].argmax(axis=0)
    boxes = np.hstack([raw[0, :2].T - sizes / 2, sizes])
    kept = cv2.dnn.NMSBoxesBatched(np.float64(boxes), scores, np.int32(classes), 0.25, 0.45)
    height, width = frame.shape[:2]
    small = round(height * 640 / width)
    boxes = (boxes - [0, (640 - small) // 2, 0, 0]) * np.tile([width / 640, height / small], 2)
    return np.column_stack([boxes, scores, classes])[kept]


def crop(frame, box, side):
    (x, y), (across, down) = box[:2], box[2:4] / side
    matrix = np.array([[across, 0, x + across / 2 - 0.5], [0, down, y + down / 2 - 0.5]])
    return cv2.warpAffine(frame, matrix, (side, side), None, BACKWARDS, cv2.BORDER_REPLICATE)


@row(
    "`detections.ron`: the boxes",
    "NumPy and `NMSBoxesBatched`",
    most=2e-4,
    reason="they go back to the frame in F64",
)
def detected_boxes():
    raw, frame = raw_tensor(), COLOUR[0]
    items = run_job("detections", "boxes", is_list=True, raw=raw, frame=frame)
    assert 40 < len(items) < 200
    yield table(items, *BOX, "score", "class"), detections(raw, frame)


@row(
    "`detections.ron`: the crops",
    "`warpAffine` for each box",
    most=0.018,
    reason="that is one level, where the two round a place differently",
)
def detected_crops():
    raw, frame = raw_tensor(), COLOUR[0]
    crops = np.stack([crop(frame, box, 224) for box in detections(raw, frame)])
    normal = (crops / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    ours = run_job("detections", "crops", raw=raw, frame=frame)
    yield ours, np.float32(normal).transpose(0, 3, 1, 2)


@row(
    "`WarpItems`",
    "`getPerspectiveTransform` or a least-squares fit, and a warp",
    most=1,
    share=0.01,
    reason="they find the map in F64",
)
def warped_items():
    frame, corners = COLOUR[0], np.float32([[0, 0], [47, 0], [47, 31], [0, 31]])
    quads = np.float32(corners * 2 + generator.uniform(0, 20, (5, 4, 2)) + [90, 60])
    items = as_list(quads.reshape(5, 8), [f"{axis}{n}" for n in range(4) for axis in "xy"])

    def warped(matrix):
        return cv2.warpPerspective(frame, matrix, (48, 32), None, BACKWARDS, cv2.BORDER_REPLICATE)

    node = 'WarpItems(input: "a", items: "b", size: Exact(48, 32)'
    theirs = [warped(cv2.getPerspectiveTransform(corners, quad)) for quad in quads]
    yield run(node + ")", frame, items), np.stack(theirs)

    def fitted(quad):
        """As complex numbers, a turn and a scaling are one product."""
        terms = np.column_stack([quad @ [1, 1j], np.ones(4)])
        turn, shift = np.linalg.lstsq(terms, corners @ [1, 1j])[0]
        forwards = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
        return np.linalg.inv([*forwards, [0, 0, 1]])

    ours = run(f"{node}, template: {corners.tolist()})", frame, items)
    yield ours, np.stack([warped(fitted(quad)) for quad in quads])


@row("`Filter`, `Compute`, `ArgMax`, `Project`", "NumPy")
def formulas_and_reductions():
    boxes = as_list(generator.uniform(0, 30, (500, 4)), BOX)
    nodes = """"sized": Compute(items: "a", formula: "area = width * height"),
        "out": Filter(items: "sized", formula: "area > 200 && x < y")"""
    area = boxes.width * boxes.height
    expected = np.column_stack([boxes.x, area])[(area > 200) & (boxes.x < boxes.y)]
    yield np.float32(table(run_list(nodes, boxes), "x", "area")), expected
    bands = generator.integers(0, 900, (6, 20, 31, 300), np.uint16)
    yield run('ArgMax(input: "a")', bands[0]), np.uint16(bands[0].argmax(axis=2))
    stack = bands[..., :3]
    for by, theirs in [("Max", stack.max(0)), ("Sum", stack.sum(0, np.uint32))]:
        yield run(f'Project(input: "a", by: {by})', stack), theirs


@row(
    "`segmentation.ron`",
    "`resize` of each class, and `argmax`",
    most=79,
    share=1e-4,
    reason="two classes may be equal but for rounding",
)
def segmentation():
    logits, frame = generator.normal(size=(80, 23, 40)).astype(np.float32), COLOUR[0]
    large = np.stack([cv2.resize(plane, frame.shape[1::-1]) for plane in logits])
    ours = run_job("segmentation", "classes", logits=logits, frame=frame)
    yield ours, np.uint8(large.argmax(axis=0))


@row("`keypoints.ron`", "`argmax` of each map, and `dilate` with a sort")
def keypoints():
    for count in (17, 80):
        heat = generator.uniform(size=(count, 64, 48)).astype(np.float32)
        flat = heat.reshape(count, -1)
        y, x = np.divmod(flat.argmax(axis=1), 48)
        items = run_job("keypoints", "best", is_list=True, heat=heat)
        best = np.float32(table(items, "channel", "x", "y", "score"))
        expected = np.column_stack([np.arange(count), x, y, flat.max(axis=1)])
        yield best[best[:, 0].argsort()], np.float32(expected)

        peaks = heat * np.stack([plane == cv2.dilate(plane, None) for plane in heat])
        order = np.argsort(-peaks, axis=None, kind="stable")[:100]
        expected = np.column_stack([*np.unravel_index(order, heat.shape), heat.flat[order]])
        items = run_job("keypoints", "peaks", is_list=True, heat=heat)
        yield np.float32(table(items, "channel", "y", "x", "score")), np.float32(expected)
