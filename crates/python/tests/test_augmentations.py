"""Each augmentation, for the values that it drew, beside Pillow, and beside torchvision where that is installed."""

import importlib.util

import numpy as np
import pillow_calls
import pixgraph
import pytest
from conftest import COFFEE, GRAPHS, noise, pipeline_of
from PIL import Image
from scipy import ndimage, stats

PEERS = ["pillow_calls"] + ["torchvision.transforms.functional"] * bool(importlib.util.find_spec("torchvision"))
JITTERS = "brightness", "contrast", "saturation", "hue"
MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


@pytest.fixture(params=PEERS)
def peer(request):
    return importlib.import_module(request.param)


def pictures():
    photo = Image.open(COFFEE).convert("RGB")
    yield from (photo, photo.resize((97, 131)).convert("L"), photo.crop((5, 9, 261, 137)))
    yield from (Image.fromarray(noise(shape)) for shape in [(40, 61, 3), (1, 1, 3), (2, 30), (17, 2, 3)])


def trials(node, rounds=6):
    """Each picture, what was drawn for it, and our result."""
    pipeline = pipeline_of(f'"out": {node}').seeded(3)
    for picture in list(pictures()) * rounds:
        drawn = {name.removeprefix("out."): value for name, value in pipeline.draws(picture).items()}
        yield picture, drawn, pipeline.run(picture)["out"]


def differences(ours, theirs):
    return np.abs(ours.astype(int) - np.asarray(theirs).reshape(ours.shape))


def jittered(peer, picture, drawn, node=""):
    for name in (JITTERS[number] for number in drawn[node + "order"]):
        picture = getattr(peer, f"adjust_{name}")(picture, drawn[node + name])
    return picture


def cropped(peer, picture, box, size, interpolation=Image.BILINEAR):
    x, y, width, height = box
    return peer.resized_crop(picture, y, x, height, width, size[::-1], interpolation)


def warped(peer, picture, drawn, node, interpolation=Image.NEAREST, fill=0, center=None):
    values = (drawn[node + name] for name in ("degrees", "translate", "scale", "shear"))
    return peer.affine(picture, *values, interpolation, fill, center)


def normalized(picture):
    return ((np.asarray(picture) / np.float32(255) - MEAN) / STD).transpose(2, 0, 1)


@pytest.mark.parametrize(
    ("node", "call", "arguments"),
    [
        ('Flip("a", when: 1)', "hflip", ()),
        ('Not("a", when: true)', "invert", ()),
        ('Desaturate("a")', "rgb_to_grayscale", (3,)),
        ('Equalize("a", method: Pillow)', "equalize", ()),
        *((f'Posterize("a", {bits})', "posterize", (bits,)) for bits in (1, 3, 8)),
        *((f'Solarize("a", {level})', "solarize", (level,)) for level in (0, 99.5, 255, 256)),
        *((f'Sharpness("a", {factor})', "adjust_sharpness", (factor,)) for factor in (0, 0.37, 1.99)),
    ],
)
def test_a_fixed_change_has_the_peers_bytes(peer, node, call, arguments):
    for picture, _, ours in trials(node, 1):
        assert not differences(ours, getattr(peer, call)(picture, *arguments).convert(picture.mode)).any()


def test_auto_contrast_differs_only_where_a_quotient_is_whole(peer):
    stretch = pipeline_of('"out": AutoContrast("a")')
    for low, high in [(7, 7), *np.sort(noise((300, 2)).astype(int))]:
        ramp = np.arange(low, high + 1)[None]
        ours, theirs = stretch.run(np.uint8(ramp))["out"], peer.autocontrast(Image.fromarray(np.uint8(ramp)))
        is_whole = (ramp - low) * 255 % max(high - low, 1) == 0
        assert (differences(ours, theirs) <= is_whole).all()


@pytest.mark.parametrize("name", ["Bilinear", "Bicubic", "Nearest"])
def test_a_random_crop_has_the_peers_bytes(peer, name):
    for picture, drawn, ours in trials(f'RandomResizedCrop("a", Exact(56, 48), interpolation: {name})'):
        theirs = cropped(peer, picture, drawn["box"], (56, 48), getattr(Image, name.upper()))
        assert not differences(ours, theirs).any()


def test_jitter_has_the_peers_bytes_in_every_order(peer):
    orders = set()
    for picture, drawn, ours in trials('ColorJitter("a", 0.8, 0.8, 0.8, 0.5)', 20):
        assert not differences(ours, jittered(peer, picture, drawn)).any()
        orders.add(tuple(drawn["order"]))
    assert len(orders) == 24


@pytest.mark.parametrize("share", [0.001, 0.1, -0.37])
def test_every_colour_turns_as_in_pillow(share):
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3]
    ours = pipeline_of(f'"out": ColorJitter("a", hue: [{share}, {share}])').run(colours)["out"]
    assert np.count_nonzero(ours != pillow_calls.adjust_hue(Image.fromarray(colours), share)) == 0


@pytest.mark.parametrize(
    "fields",
    ["degrees: 180, translate: [0.3, 0.1], scale: [0.5, 2], shear_x: 40, shear_y: 20", "translate: [0.4, 0.4]", "scale: [0.3, 3]"],
)
def test_an_affine_warp_is_the_peers(peer, fields):
    for picture, drawn, ours in trials(f'RandomAffine("a", {fields}, fill: 9)'):
        assert not differences(ours, warped(peer, picture, drawn, "", fill=9)).any()
    assert_close_but_for_rounding(
        (ours, warped(peer, picture, drawn, "", Image.BILINEAR, 9))
        for picture, drawn, ours in trials(f'RandomAffine("a", {fields}, interpolation: Bilinear, fill: 9)')
    )


def assert_close_but_for_rounding(pairs):
    """F32 moves a place by about 1e-5. That can cross a whole level, or the edge to the fill of 9."""
    ours, theirs = (np.concatenate([np.ravel(it) for it in side]) for side in zip(*pairs, strict=True))
    found = differences(ours, theirs)
    assert np.mean(found > 0) < 1e-3
    assert ((found <= 1) | (ours == 9) | (theirs == 9)).all() and np.mean(found > 1) < 1e-4


def test_a_perspective_warp_is_the_peers(peer):
    def theirs(picture, drawn):
        right, bottom = picture.width - 1, picture.height - 1
        corners = [[0, 0], [right, 0], [right, bottom], [0, bottom]]
        return peer.perspective(picture, corners, drawn["corners"], Image.BILINEAR, 9)

    assert_close_but_for_rounding(
        (ours, theirs(picture, drawn))
        for picture, drawn, ours in trials('RandomPerspective("a", fill: 9)')
        if min(picture.size) > 2
    )


def test_a_blur_is_within_two_levels_of_torchvisions_float_sum():
    photo = pixgraph.read_image(COFFEE)
    for sigma in (0.1, 0.7, 2.0):
        ours = pipeline_of(f'"out": Gaussian("a", 23, {sigma}, when: 1)').run(photo)["out"]
        exact = ndimage.gaussian_filter(np.float32(photo), sigma, mode="mirror", radius=11, axes=(0, 1))
        assert differences(ours, np.rint(exact)).max() <= 2


def test_erasing_fills_the_box_that_it_reports():
    for picture, drawn, ours in trials('Erase("a", value: 7)'):
        (x, y, width, height), expected = drawn.get("box", [0] * 4), np.array(picture)
        expected[y : y + height, x : x + width] = 7
        assert width < picture.width and height < picture.height
        assert not differences(ours, expected).any()
    results = pipeline_of('"out": Erase("a", [0.3, 0.3], value: [5, 9], sigma: 2)', outputs=["out", "out.box"]).run(
        np.zeros((300, 400, 2), np.float32)
    )
    [(x, y, width, height)] = results["out.box"].tolist()
    patch = results["out"][y : y + height, x : x + width]
    assert np.count_nonzero(results["out"]) == patch.size
    np.testing.assert_allclose([patch.mean((0, 1)), patch.std((0, 1))], [[5, 9], [2, 2]], atol=0.05)


def test_noise_is_normal_and_independent():
    first, second = pipeline_of('"out": Noise("a", 3)').run(np.zeros((2, 512, 512, 2), np.float32))["out"] / 3
    assert stats.kstest(first.ravel(), "norm").pvalue > 0.001
    # No shift brings it nearer to itself, to another channel or to another item than chance does.
    for other in (first[..., 0], first[..., 1], second[..., 0]):
        product = np.fft.rfft2(first[..., 0]) * np.fft.rfft2(other).conj()
        assert np.abs(np.fft.irfft2(product).ravel()[1:] / 512).max() < 5.5
    long = pipeline_of('"out": Noise("a", 1)').run(np.zeros((1, 1 << 17), np.float32))["out"].reshape(2, -1)
    assert abs(np.corrcoef(long)[0, 1]) < 0.02


def test_the_strong_recipe_is_the_peers_for_each_change(peer):
    pipeline, photo = pixgraph.load(GRAPHS / "train-trivial-augment.ron"), Image.open(COFFEE)
    drawn_for_all, results = pipeline.draws([photo] * 90), pipeline.run([photo] * 90)
    for drawn, ours in zip(drawn_for_all, results["tensor"], strict=True):
        base = cropped(peer, photo, drawn["crop.box"], (224, 224))
        base, change = peer.hflip(base) if drawn["flip"] else base, drawn["change"]
        if 1 <= change <= 5:
            node = ["shear_x.", "shear_y.", "move_x.", "move_y.", "turn."][change - 1]
            base = warped(peer, base, drawn, node, center=[0, 0] if change < 3 else None)
        elif 6 <= change <= 8:
            base = jittered(peer, base, drawn, ["brightness.", "saturation.", "contrast."][change - 6])
        elif change > 8:
            call, *names = ["adjust_sharpness sharpness", "posterize bits", "solarize threshold", "autocontrast", "equalize"][change - 9].split()
            base = getattr(peer, call)(base, *map(drawn.get, names))
        (x, y, width, height), expected = drawn.get("erased.box", [0] * 4), np.array(base)
        expected[y : y + height, x : x + width] = 124, 116, 104
        np.testing.assert_allclose(ours, normalized(expected), atol=0.018 if change == 12 else 1e-6)
    assert {drawn["change"] for drawn in drawn_for_all} == set(range(14))


def test_a_mask_and_its_boxes_follow_their_picture(peer):
    pipeline, photo = pixgraph.load(GRAPHS / "train-objects.ron").seeded(1), Image.open(COFFEE)
    objects, mask = [(20, 30, 90, 60, 1), (200, 120, 150, 110, 2), (400, 10, 50, 200, 3)], Image.new("L", photo.size)
    for x, y, width, height, label in objects:
        mask.paste(label, (x, y, x + width, y + height))
    inputs, dropped = {"photo": photo, "mask": mask, "objects": objects}, 0
    for _ in range(30):
        drawn, ours = pipeline.draws(inputs, params={"side": 160}), pipeline.run(inputs, params={"side": 160})
        labels = cropped(peer, mask, drawn["crop.box"], (160, 160), Image.NEAREST)
        labels = peer.hflip(labels) if drawn["flip"] else labels
        labels = warped(peer, labels, drawn, "turned.", fill=255) if drawn["turn"] else labels
        assert not differences(ours["labels"], labels).any()
        for x, y, width, height, label in ours["boxes"].tolist():
            rows, columns = np.nonzero(np.asarray(labels) == label)
            edges = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            # A turned rectangle whose corner is cut off lies well inside the box around it.
            np.testing.assert_allclose([x, y, x + width, y + height], edges, atol=16 if drawn["turn"] else 1)
            assert 0 <= x < x + width <= 160.001 and 0 <= y < y + height <= 160.001
        dropped += len(objects) - len(ours["boxes"])
    assert 0 < dropped < 60
