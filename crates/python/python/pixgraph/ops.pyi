# Written from the operator catalogue by tests/test_api.py.
# fmt: off
from collections.abc import Iterable, Mapping

from numpy.typing import DTypeLike

from ._nodes import Node

def AbsDiff(a: str, b: str) -> Node:
    r"""The distance between two images of one type and shape.

    Integers give the exact distance, in the unsigned type of their width. Floats keep their type.

    Args:
        a: One image.
        b: The other.
    """

def AdaptiveThreshold(input: str, size: int | str | Iterable[int | str], *, offset: float | str | None = None) -> Node:
    r"""A U8 mask with 255 where a pixel is above the mean of its window less `offset`.

    It is OpenCV's `adaptiveThreshold` with `ADAPTIVE_THRESH_MEAN_C`: the mean is rounded to the image's type, and the
    border is replicated.

    Args:
        input: The image.
        size: The sides of the window.
        offset: What is taken off the mean. The default is 0.
    """

def Add(a: str, b: str) -> Node:
    r"""`a + b`. Integers saturate.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def And(a: str, b: str) -> Node:
    r"""The bits that are set in both of two integer images.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def ArgMax(input: str) -> Node:
    r"""The first greatest channel of each pixel: U8 for up to 256 channels, and else U16.

    Unlike in NumPy, a NaN is never the greatest. A pixel with nothing above minus infinity gives 0.

    Args:
        input: The image.
    """

def As(input: str, *, color: str | None = None, dtype: DTypeLike | None = None, bits: int | str | None = None) -> Node:
    r"""Another name for any result. With the fields of an input's `Image(..)`, it converts an image as that would
    a picture, but gives no warnings, and refuses labels whose type has values that `dtype` lacks.

    Args:
        input: An image or a list.
        color: The channels. One of Gray, Rgb, Rgba, Labels.
        dtype: The element type. Between U8 and U16 the brightness is kept, and else the value.
            One of U8, I8, U16, I16, U32, I32, U64, I64, F16, F32.
        bits: How many low bits the samples use. Their range is scaled to that of the type.
    """

def AutoContrast(input: str, *, when: int | str | None = None) -> Node:
    r"""Stretches each channel so that it spans 0 to 255, as Pillow's `autocontrast` does. A flat channel is unchanged.

    Quotients are rounded down. Where one is whole, Pillow's doubles sometimes give a level less.

    Args:
        input: The image, in U8.
        when: With 0, the item skips this node.
    """

def Bilateral(input: str, size: int | str, sigma_color: float | str, sigma_space: float | str, *, border: str | None = None) -> Node:
    r"""A blur that keeps edges, as OpenCV's `bilateralFilter`. A neighbour counts the less, the more its colour differs.

    The window is a disc. The difference of two colours is the sum of those of their channels.

    Args:
        input: The image, with up to 4 channels.
        size: The width of the disc, up to 21.
        sigma_color: The standard deviation of the weights, in the image's own values.
        sigma_space: The same in pixels.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
    """

def Blend(a: str, b: str, *, alpha: float | str | None = None, beta: float | str | None = None, gamma: float | str | None = None) -> Node:
    r"""`a * alpha + b * beta + gamma`, as OpenCV's `addWeighted`.

    It is two fused multiply-adds in F32, rounded and saturated to the type of the inputs.

    Args:
        a: One image.
        b: Another, of the same type and shape.
        alpha: The weight of `a`. The default is 0.5.
        beta: The weight of `b`. It is `1 - alpha` if left out.
        gamma: What is added. The default is 0.
    """

def Box(input: str, size: int | str | Iterable[int | str], *, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""The mean of a window, as OpenCV's `blur`. Integers are summed exactly and rounded once.

    Args:
        input: The image.
        size: The sides of the window.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def BoxNms(items: str, *, overlap: float | str | None = None, by_class: bool | None = None, limit: int | str | None = None) -> Node:
    r"""Greedy suppression of boxes, best first, as torchvision's `batched_nms` does.

    Of equal scores the earlier item wins, and a score that is NaN comes last. Overlaps are computed in F32. A box with
    a NaN or with no area overlaps nothing, so it is kept. Time grows with the boxes times those that are kept.

    Args:
        items: Boxes with a `score`.
        overlap: A box is dropped if its intersection over union with a better one that is kept
            is above this. The default is 0.45.
        by_class: Whether only boxes of one `class` meet. A list without that column has one
            class. The default is true.
        limit: Keeps only the best so many.
    """

def Canny(input: str, low: float | str, high: float | str, *, l2: bool | None = None) -> Node:
    r"""Canny's edges of a U8 image, as a mask with the bytes of OpenCV's `Canny`.

    It keeps each chain of ridges of the 3x3 Sobel gradient above `low` that has one above `high`.
    In a colour image, each pixel takes the channel that changes most. It does not blur first.

    Args:
        input: The image.
        low: A gradient must be above this to continue an edge.
        high: A gradient must be above this to start an edge. If it is under `low`, the two are
            swapped.
        l2: Measures a gradient by its length, and not as `|dx| + |dy|`. The default is false.
    """

def CenterCrop(input: str, width: int | str, height: int | str, *, rounding: str | None = None) -> Node:
    r"""The middle of an image. It starts at half the spare length.

    Args:
        input: The image.
        width: The number of columns.
        height: The number of rows.
        rounding: Where it starts if the spare length is odd. One of HalfToEven, Down. The
            default is HalfToEven.
    """

def Channel(input: str, index: int | str) -> Node:
    r"""One channel of an image.

    Args:
        input: The image.
        index: The channel, from 0.
    """

def Choose(inputs: Iterable[str], index: int | str) -> Node:
    r"""Takes one of several branches. An item pays only for the one that it takes.

    Masks and boxes take the same branch through a `Choose` of their own, with the same `index`.

    Args:
        inputs: The last node of each branch. They may differ in size and type.
        index: The position of the one to take, from 0. Name a parameter such as `UniformInt(0,
            2)`.
    """

def Clahe(input: str, *, clip: float | str | None = None, tiles: int | str | None = None) -> Node:
    r"""Equalises each tile of a grid, with a limit on its contrast, and blends neighbouring tiles, as OpenCV's `CLAHE` does.

    Args:
        input: U8, U16, or floats from 0 to 1, which are equalised as U16.
        clip: A bin keeps at most so many times the mean count. With 0, there is no limit. The
            default is 40.
        tiles: How many there are along each side, up to 64. The default is 8.
    """

def ClipItems(items: str, image: str, *, min_visible: float | str | None = None, min_side: float | str | None = None) -> Node:
    r"""Cuts boxes to an image, and drops those of which too little is left. It drops points that lie outside.

    Put it after each `Follow` that may move items out of the picture. An item with a NaN is dropped.

    Args:
        items: Points or boxes.
        image: The image. It is not computed for this.
        min_visible: A box must keep at least this share of its area. The default is 0.
        min_side: And it must stay at least so many pixels wide and high. The default is 1.
    """

def Close(input: str, size: int | str | Iterable[int | str], *, shape: str | None = None, border: str | None = None) -> Node:
    r"""`Dilate` and then `Erode`, which fills dark gaps that the window does not fit into.

    Args:
        input: The image.
        size: The sides of the window.
        shape: The pixels of the window that count. One of Square, Cross, Disc. The default is
            Square.
        border: Without one, pixels outside are ignored. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined.
    """

def Color(input: str, from_: str, to: str, *, matrix: str | None = None, range: str | None = None, chroma: str | None = None) -> Node:
    r"""Converts between colour spaces, as OpenCV's `cvtColor` does.

    Video and YUV frames that are given to an input are converted on the way in, and need no node.

    Args:
        input: The image.
        from_: What it holds. One of Gray, Rgb, Bgr, Rgba, Bgra, Hsv, Nv12, I420, Yuyv, Uyvy,
            Lab, YCbCr.
        to: What the result holds. One of Gray, Rgb, Bgr, Rgba, Bgra, Hsv, Nv12, I420, Yuyv,
            Uyvy, Lab, YCbCr.
        matrix: The matrix of `Nv12`, `I420`, `Yuyv` and `Uyvy`. One of Bt601, Bt709. The
            default is Bt601.
        range: Their range. Grey from a limited range is stretched to 0..255. One of Limited,
            Full. The default is Limited.
        chroma: U and V as two channels at half size, rounded up. `input` is then the luma
            alone.
    """

def ColorJitter(input: str, *, brightness: float | str | Iterable[float | str] | None = None, contrast: float | str | Iterable[float | str] | None = None, saturation: float | str | Iterable[float | str] | None = None, hue: float | str | Iterable[float | str] | None = None, when: int | str | None = None) -> Node:
    r"""Changes brightness, contrast, saturation and hue by random amounts and in a random order, with the bytes that torchvision
    gives for a Pillow image.

    A range is `[low, high]`. One number `n` stands for `[1 - n, 1 + n]`, and for the hue `[-n, n]`. What is left out is not changed.

    Args:
        input: Grey or RGB, in U8.
        brightness: The range of the factor. 0 is black.
        contrast: Likewise. 0 is the mean grey.
        saturation: Likewise. 0 is grey.
        hue: The range of the turn, as a share of the circle, from -0.5 to 0.5.
        when: With 0, the item skips this node.
    """

def Components(input: str, *, connectivity: int | str | None = None, min_area: int | str | None = None) -> Node:
    r"""Lists the connected sets of non-zero pixels of a U8 mask, in the raster order of their first pixels.

    An item has the box `x`, `y`, `width` and `height`, the `area` in pixels, and the centroid `cx`, `cy`.

    Args:
        input: The mask.
        connectivity: 8 joins pixels that touch at a corner, and 4 does not. The default is 8.
        min_area: The fewest pixels of a set that is listed. The default is 1.
    """

def Compute(items: str, formula: str, *, inputs: Mapping[str, str] | None = None, keep: bool | None = None) -> Node:
    r"""Gives the items of a list new columns, or new values in old ones.

    Each step `name = formula` makes a column, unless its name starts with `_`. Formulas have the operators and
    functions of `Expr`, and are computed in F32. They read columns, earlier steps, parameters, and `index`, which
    counts a picture's items from 0. A step that is `int(..)` gives whole numbers, and one that only names a column
    copies it exactly.

    Args:
        items: The list.
        formula: Such as `"area = width * height; class = int(class + 1)"`.
        inputs: Images of one channel. A value serves every item. Any other is read at the pixel
            nearest to the item's `x` and `y`, or at an offset from there, with a replicated
            border.
        keep: Whether the other columns pass through. The default is true.
    """

def Concat(a: str, b: str, *, limit: int | str | None = None) -> Node:
    r"""The items of one list, and then those of another, with the columns that both have. One whose types differ becomes F32.

    Args:
        a: The first list.
        b: The second.
        limit: Keeps only the first so many.
    """

def Constant(value: float | str) -> str:
    r"""One value, rounded and saturated to the input's type.
    """

def Convert(input: str, dtype: DTypeLike, *, scale: float | str | None = None, offset: float | str | None = None) -> Node:
    r"""Changes the element type: `input * scale + offset`.

    That is one fused multiply-add in F32. An integer result is rounded half to even and saturated,
    and NaN gives 0. With no scale or offset, an integer that the new type holds is kept exactly.

    Args:
        input: The image.
        dtype: The new type. One of U8, I8, U16, I16, U32, I32, U64, I64, F16, F32.
        scale: The factor. The default is 1.
        offset: What is added. The default is 0.
    """

def Convolve(input: str, kernel: str | Iterable[Iterable[float | str]], *, divisor: float | str | None = None, offset: float | str | None = None, dtype: DTypeLike | None = None, border: str | None = None, method: str | None = None) -> Node:
    r"""A weighted sum of a window, as OpenCV's `filter2D`: the kernel is not mirrored.

    It starts from `offset`, adds each tap by a fused multiply-add in F32, and rounds once. If `divisor`
    or `offset` names a value, the sum is taken first, and then divided and added to.

    Args:
        input: The image.
        kernel: Rows of weights, with up to 4,096 that are not 0. An even side reaches further
            up or left.
        divisor: Each weight is divided by this. The default is 1.
        offset: What is added. The default is 0.
        dtype: The type of the result. It is the input's if left out. One of U8, I8, U16, I16,
            U32, I32, U64, I64, F16, F32.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
        method: How the sums are found. One of Direct, Transform. The default is Direct.
    """

def Crop(input: str, x: int | str, y: int | str, width: int | str, height: int | str) -> Node:
    r"""A rectangle of an image. Later nodes see its own border, and never the pixels around it.

    A value for `x` or `y` is rounded down, and moved as far as the crop needs to lie inside. NaN is 0.

    Args:
        input: The image.
        x: The first column.
        y: The first row.
        width: The number of columns.
        height: The number of rows.
    """

def CropItems(input: str, items: str, size: str, *, interpolation: str | None = None, border: str | None = None) -> Node:
    r"""A batch with a picture for each box, which may be fractional or lie partly outside. An empty list gives an empty one.

    Column `i` of `W` samples the input at `x + (i + 0.5) width / W - 0.5`, and rows go likewise. So a box with no area
    repeats a point or a line, and a place that is NaN lies far to the left or above.

    Later nodes treat the crops as any batch, and may combine each with the images and values of its frame. The crops of
    a batch of frames are one batch, in the order of the frames and their items. The port `frame` is an I32 value: the
    position of each crop's frame.

    Args:
        input: The image.
        items: The boxes.
        size: The size of each crop. One of Exact(width, height), Factor(factor),
            ShorterSide(length), LongerSide(length), Like(node).
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Replicate.
    """

def Demosaic(input: str, *, pattern: str | None = None) -> Node:
    r"""Makes RGB of a colour camera's raw picture. Each missing sample is the mean of the nearest of its colour.

    It is OpenCV's bilinear `demosaicing`, but for the outermost pixels, which here see a mirrored border.

    Args:
        input: The raw picture, with one channel.
        pattern: The colours of the first two pixels of its first two rows. One of Rggb, Grbg,
            Gbrg, Bggr. The default is Rggb.
    """

def Desaturate(input: str, *, when: int | str | None = None) -> Node:
    r"""Makes an image grey and keeps its channels, as torchvision's `RandomGrayscale` does.

    Args:
        input: Grey or RGB, in U8.
        when: With 0, the item skips this node.
    """

def Detections(input: str, threshold: float | str, *, layout: str | None = None, limit: int | str | None = None) -> Node:
    r"""Reads a detector's raw tensor, as boxes with `x`, `y`, `width`, `height`, `score` and `class`, best first.

    Each candidate takes its first best class, and is listed if that scores above the threshold. Of equal scores,
    the earlier candidate comes first. A score that is NaN never counts, but a box may hold one.

    Args:
        input: The tensor, as one channel. Declare `planar: true` for an array of (1, rows,
            columns).
        threshold: The score that a box must exceed.
        layout: How the tensor is laid out. One of YoloV8, YoloV5. The default is YoloV8.
        limit: Keeps only the best so many.
    """

def Dilate(input: str, size: int | str | Iterable[int | str], *, shape: str | None = None, border: str | None = None) -> Node:
    r"""The greatest value of a window, which grows what is bright. A NaN in the window gives NaN.

    Args:
        input: The image.
        size: The sides of the window.
        shape: The pixels of the window that count. One of Square, Cross, Disc. The default is
            Square.
        border: Without one, pixels outside are ignored. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined.
    """

def Distance(input: str) -> Node:
    r"""The exact distance from each pixel to the nearest one that is 0, as F32. With no 0 at all, it is infinite.

    It is SciPy's `distance_transform_edt`, for sides of up to 46,340.

    Args:
        input: A mask of any type.
    """

def Draw(input: str, items: str, *, color: float | str | Iterable[float | str] | None = None, thickness: int | str | None = None, radius: int | str | None = None) -> Node:
    r"""Draws a list on an image: boxes as their outermost pixels, and points as rings. It draws labels as their outlines.

    A point with `to_x` and `to_y`, as a match has, or with `from_x` and `from_y`, as a track has, gets a line to there.
    Places and edges are rounded. An item with a NaN, or a box with no area, is not drawn.

    Args:
        input: The image.
        items: Points or boxes, or an image of labels.
        color: One value, or one for each channel. Three make a grey image RGB, and are opaque
            on RGBA. If left out, it is white on grey, and else green, but labels each get a
            colour of their own.
        thickness: The width of a line in pixels. That of a box, a ring or an outline grows
            inwards. The default is 1.
        radius: The radius of a ring. With 0, a point is one pixel. The default is 3.
    """

def Equalize(input: str, *, method: str | None = None, when: int | str | None = None) -> Node:
    r"""Spreads the values of each channel of a U8 image evenly over 0..255, as OpenCV's `equalizeHist` does.

    A flat image is unchanged.

    Args:
        input: The image.
        method: Whose bytes it has. One of OpenCv, Pillow. The default is OpenCv.
        when: With 0, the item skips this node.
    """

def Erase(input: str, *, scale: float | str | Iterable[float | str] | None = None, ratio: float | str | Iterable[float | str] | None = None, value: float | str | Iterable[float | str] | None = None, sigma: float | str | None = None, when: int | str | None = None) -> Node:
    r"""Fills a box of random place, size and shape, as torchvision's `RandomErasing` does.

    The port `box` is a list of that box. It is empty if ten draws give none that fits, or if the node is skipped.

    Args:
        input: The image.
        scale: The least and the greatest share of the input's area. The default is [0.02,
            0.33].
        ratio: The same for the height over the width. The default is [0.3, 3.3].
        value: One number for each channel, or one for all. The default is 0.
        sigma: The standard deviation of normal noise around that. torchvision's `"random"` is
            1. The default is 0.
        when: With 0, the item skips this node.
    """

def Erode(input: str, size: int | str | Iterable[int | str], *, shape: str | None = None, border: str | None = None) -> Node:
    r"""The least value of a window, which shrinks what is bright. A NaN in the window gives NaN.

    Args:
        input: The image.
        size: The sides of the window.
        shape: The pixels of the window that count. One of Square, Cross, Disc. The default is
            Square.
        border: Without one, pixels outside are ignored. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined.
    """

def Exact(width: float | str, height: float | str) -> str:
    r"""These sides.
    """

def Expr(inputs: Mapping[str, str], formula: str, *, dtype: DTypeLike | None = None, border: str | None = None) -> Node:
    r"""A formula of your own, computed in F32 at each pixel. It fuses like any other node.

    `a` is the pixel of the input of that name, and `a[dx, dy]` the one at an offset. `x` and `y` are
    the pixel's column and row, `width` and `height` are the image's, and `$name` is a parameter. An input of
    one of those names keeps it. Named steps may come first: `d = a - b; d * d`.

    From the loosest to the tightest, the operators are `||`, `&&`, `< <= > >= == !=`, `+ -`, `* / %` and the
    prefixes `- !`. A comparison gives 1 or 0, and any number but 0 is true. `%` has the sign of its divisor, as
    NumPy's has, and equals that while the quotient is under 2^24.

    Those round once, and so do `min`, `max`, `abs`, `sqrt`, `floor`, `round` (half to even), `int` (towards zero, within 32 bits),
    `clamp(value, low, high)` and `select(condition, yes, no)`. The other functions are fixed formulas, with the
    same result on every device. The relative error of `exp`, `log`, `log2`, `tanh` and `atan2(y, x)` is under
    3e-7, and that of `pow(a, b)` under `3e-7 + 1e-7 |b|`. `sin` and `cos` are within 2e-7 up to 10^6 radians.

    Args:
        inputs: The images, of one size and any types. One with a single channel serves every
            channel, and one of 1x1 every pixel.
        formula: Such as `"abs(a[1,0] - a[-1,0]) * $gain"`.
        dtype: The type of the result, to which it is rounded and saturated. One of U8, I8, U16,
            I16, U32, I32, U64, I64, F16, F32. The default is F32.
        border: What an offset sees outside the image. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined. The default is Replicate.
    """

def Factor(factor: float | str) -> str:
    r"""Each side times this, rounded half to even, and at least 1.
    """

def FastCorners(input: str, *, threshold: int | str | None = None, limit: int | str | None = None, per_cell: int | str | None = None, cell: int | str | None = None, min_distance: float | str | None = None) -> Node:
    r"""Lists the corners of `FastScore` whose score is above that of all eight neighbours.

    They are those of OpenCV's `FastFeatureDetector`. The items and their order are as in `Points`.

    Args:
        input: A grey U8 or U16 image, or a pyramid of one.
        threshold: The greatest difference that does not count. A value is rounded down. The
            default is 10.
        limit: Keeps only the best so many.
        per_cell: Keeps only the best so many in each cell.
        cell: The side of a cell in pixels. The default is 32.
        min_distance: Drops a corner that is nearer than this to a better one that is kept. The
            default is 0.
    """

def FastScore(input: str, *, threshold: int | str | None = None) -> Node:
    r"""The score of FAST 9 of 16 at each corner of a grey U8 or U16 image, and 0 elsewhere.

    A corner has an arc of 9 pixels, on the ring of radius 3, that are all brighter or all darker than
    it by more than `threshold`. Its score is the highest threshold that it passes, as in OpenCV. The
    outer 3 pixels give no corners.

    Args:
        input: The image.
        threshold: The greatest difference that does not count. A value is rounded down. The
            default is 10.
    """

def FillHoles(input: str) -> Node:
    r"""A U8 mask with 255 on the pixels that are not 0, and on all that they enclose, as SciPy's `binary_fill_holes` gives.

    The background is connected by sides, so a gap at a corner does not open a hole.

    Args:
        input: A mask of any type.
    """

def Filter(items: str, formula: str, *, inputs: Mapping[str, str] | None = None, limit: int | str | None = None) -> Node:
    r"""Keeps the items for which a formula is not 0, in their order. A comparison with NaN fails.

    The formula is as in `Compute`.

    Args:
        items: The list.
        formula: Such as `"score > $floor && width * height >= 100"`.
        inputs: Values and images that the formula reads, as in `Compute`.
        limit: Keeps only the first so many.
    """

def Flip(input: str, *, axis: str | None = None, when: int | str | None = None) -> Node:
    r"""Mirrors an image.

    Args:
        input: The image.
        axis: `X` exchanges left and right, and `Y` top and bottom. One of X, Y. The default is
            X.
        when: With 0, the item skips this node.
    """

def Follow(items: str, node: str, *, inverse: bool | None = None, fill: float | str | None = None) -> Node:
    r"""Moves points, boxes or a mask as a geometric node moves its image, or back. That node is not computed for this.

    Points and boxes come out in F32, and `ClipItems` clips them. A box becomes the upright one around its moved corners. An
    image is moved by `Nearest`, and has the size of the node's input, or with `inverse` that of its result.

    Args:
        items: A list with `x` and `y`, or an image.
        node: A `Scale`, `Crop`, `CenterCrop`, `Pad`, `Flip`, `Rotate90`, `Letterbox`,
            `PyrDown`, a warp by a matrix, a random crop or warp, or the crops of a list.
        inverse: Goes from the node's result to its input. The default is false.
        fill: What an image holds where the node has a constant border, or on the way back has
            no pixel. The default is 0.
    """

def Gaussian(input: str, *, size: int | str | Iterable[int | str] | None = None, sigma: float | str | None = None, border: str | None = None, premultiply: bool | None = None, when: int | str | None = None) -> Node:
    r"""A Gaussian blur. On U8 it gives the bytes of OpenCV's `GaussianBlur`.

    Other types are summed in F32, along x and then y, and rounded once.

    Args:
        input: The image.
        size: The sides of the window. If left out, each is about `6 sigma` on U8 and `8 sigma`
            on other types.
        sigma: The standard deviation in pixels. If left out or 0, it is about `0.15 size +
            0.35`.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
        when: With 0, the item skips this node.
    """

def GoodFeatures(input: str, *, limit: int | str | None = None, quality: float | str | None = None, min_distance: float | str | None = None, mask: str | None = None, block: int | str | None = None, subpixel: bool | None = None) -> Node:
    r"""Lists the corners of Shi and Tomasi, as OpenCV's `goodFeaturesToTrack` does. The items and their order are as in `Points`.

    The `score` is the lesser eigenvalue of the gradients, on the scale of `cornerMinEigenVal`.

    Args:
        input: A grey image.
        limit: Keeps only the best so many.
        quality: A corner's score must be above this share of the best one's. The default is
            0.01.
        min_distance: Drops a corner that is nearer than this to a better one that is kept. The
            default is 0.
        mask: Only its pixels that are not 0 count.
        block: The side of the window of sums. The default is 3.
        subpixel: Moves each corner to where the edges within 5 pixels meet, unless that is over
            3 pixels away. `x` and `y` are then F32. The default is false.
    """

def Gray(input: str) -> Node:
    r"""The brightness of an RGB or RGBA image: `0.299 R + 0.587 G + 0.114 B`, in the same type.

    Integers of up to 32 bits take OpenCV's fixed point, `(9798 R + 19235 G + 3735 B + 2^14) >> 15`.
    An image of one or two channels is grey already, and gives its first.

    Args:
        input: The image.
    """

def HarrisCorners(input: str, *, block: int | str | None = None, gradient: int | str | None = None, k: float | str | None = None, threshold: float | str | None = None, min_distance: float | str | None = None, border: str | None = None, limit: int | str | None = None, per_cell: int | str | None = None, cell: int | str | None = None) -> Node:
    r"""Lists the corners at which `HarrisResponse` is above `threshold`, and no less than at any neighbour.

    The outermost rows and columns give none, as in OpenCV's `goodFeaturesToTrack`. The items and their
    order are as in `Points`.

    Args:
        input: A grey image, or a pyramid of one.
        block: The side of the window of sums. The default is 3.
        gradient: The side of the Sobel filter: 3, 5 or 7. The default is 3.
        k: How much an edge counts against a corner. The default is 0.04.
        threshold: The greatest response that is no corner, on the scale of `HarrisResponse`.
            The default is 0.0001.
        min_distance: Drops a corner that is nearer than this to a better one that is kept. The
            default is 0.
        border: As in `HarrisResponse`. One of Constant(value), Replicate, Reflect, Reflect101,
            Wrap, Undefined. The default is Reflect101.
        limit: Keeps only the best so many.
        per_cell: Keeps only the best so many in each cell.
        cell: The side of a cell in pixels. The default is 32.
    """

def HarrisResponse(input: str, *, block: int | str | None = None, gradient: int | str | None = None, k: float | str | None = None, border: str | None = None) -> Node:
    r"""Harris's corner measure, as F32 on the scale of OpenCV's `cornerHarris`.

    With A, B and C the sums of `dx dx`, `dx dy` and `dy dy` over the block, it is
    `A C - B^2 - k (A + C)^2`. Gradients are divided by `block * 2^(gradient - 1)`, and on U8 by 255 too.

    Args:
        input: The image.
        block: The side of the window of sums. An even one reaches further up and to the left.
            The default is 3.
        gradient: The side of the Sobel filter: 3, 5 or 7. The default is 3.
        k: How much an edge counts against a corner. The default is 0.04.
        border: The border of the image, and then of the products. A constant one is 0 for the
            products. One of Constant(value), Replicate, Reflect, Reflect101, Wrap, Undefined.
            The default is Reflect101.
    """

def Histogram(input: str, *, bins: int | str | None = None) -> Node:
    r"""Counts the values of each channel of a U8 or U16 image, as one U32 row with a column for each bin.

    Args:
        input: The image.
        bins: How many equal bins the type's range is cut into. If left out, each value has its
            own.
    """

def HoughLines(input: str, threshold: float | str, *, step: float | str | None = None, angles: int | str | None = None, limit: int | str | None = None) -> Node:
    r"""Lists the straight lines through many pixels of a mask, most first, as OpenCV's `HoughLines` does.

    A line is where `x cos(theta) + y sin(theta) = rho`, with `theta` in radians, and its `score` is its pixels. So that `Draw`
    shows it, it also has two points beyond the image: `x`, `y` and `to_x`, `to_y`.

    Args:
        input: A mask of any type, such as that of `Canny`.
        threshold: A line has more pixels than this.
        step: The step of `rho`, in pixels. The default is 1.
        angles: How many directions are tried in half a turn. The default is 180.
        limit: Keeps only the best so many.
    """

def Integral(input: str, *, dtype: DTypeLike | None = None) -> Node:
    r"""The sum of all pixels above and to the left, for a U8 or U16 image.

    As in OpenCV, the result starts with a row and a column of zeros, so each side is 1 longer.

    Args:
        input: The image.
        dtype: `U32` or `U64`. If left out, it is `U32` for U8 and `U64` for U16. One that could
            overflow is an error. One of U8, I8, U16, I16, U32, I32, U64, I64, F16, F32.
    """

def Label(input: str, *, connectivity: int | str | None = None) -> Node:
    r"""Numbers the connected sets of pixels that are not 0, from 1, in the raster order of their first pixels. The result is U32.

    Args:
        input: A mask of any type.
        connectivity: 8 joins pixels that touch at a corner, and 4 does not. The default is 8.
    """

def Length(items: str) -> Node:
    r"""The number of items in a list, as a U32 value.

    Args:
        items: The list.
    """

def Letterbox(input: str, width: int | str, height: int | str, *, fill: float | str | None = None, enlarge: bool | None = None, interpolation: str | None = None, antialias: bool | None = None, premultiply: bool | None = None) -> Node:
    r"""Scales an image to fit a box, keeps its ratio, and fills the rest, as Ultralytics does.

    Each side is rounded half to even, and an odd spare pixel goes after the picture. The port
    `transform` is a list of one item: `scale`, `pad_x`, `pad_y`, and the picture's `width` and
    `height`. A point of the result came from `((x - pad_x) / scale, (y - pad_y) / scale)`.

    Args:
        input: The image.
        width: The columns of the box.
        height: The rows of the box.
        fill: The value around the picture. The default is 114.
        enlarge: Whether a picture that is smaller than the box grows. The default is true.
        interpolation: The filter, as in `Scale`. One of Nearest, Bilinear, Area, Bicubic,
            Lanczos3. The default is Bilinear.
        antialias: As in `Scale`. The default is false.
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def Like(node: str) -> str:
    r"""The sides of the input, node or port of this name, which is not computed for that.
    """

def LongerSide(length: float | str) -> str:
    r"""The shorter side keeps the ratio, rounded down, and at least 1.
    """

def Lut(input: str, table: float | str | Iterable[float | str], *, dtype: DTypeLike | None = None) -> Node:
    r"""Replaces each pixel of a U8 or U16 image by its entry in a table.

    Args:
        input: The image.
        table: 256 entries for U8. For U16, any power of two up to 65,536; larger pixels take
            the last.
        dtype: The type of the result, to which entries are rounded. It is the input's if left
            out. One of U8, I8, U16, I16, U32, I32, U64, I64, F16, F32.
    """

def Magnitude(x: str, y: str) -> Node:
    r"""The length of the vector `(x, y)`, as F32.

    Args:
        x: The first component, such as a gradient along x.
        y: The second, of the same type and shape.
    """

def Match(a: str, b: str, *, ratio: float | str | None = None, cross_check: bool | None = None) -> Node:
    r"""Pairs each feature of one list with the feature of another whose descriptor differs in the fewest bits, as OpenCV's `BFMatcher` does.

    It gives the items of `a` that pass the tests, with that `distance`, their partner's position in `b` as `partner`, and its place as
    `to_x` and `to_y`. Of equally near partners the first wins. Time grows with the product of the lengths.

    Args:
        a: Features with the whole numbers `d0` to `d7`, as from `Orb`.
        b: Likewise.
        ratio: Lowe's test: the distance must be under this share of that to the second nearest.
        cross_check: The item must also be the nearest to its partner. The default is true.
    """

def MatchTemplate(input: str, template: str, *, method: str | None = None) -> Node:
    r"""Compares a template with each place at which it fits within an image, as OpenCV's `matchTemplate` does.

    The result is F32, and a pixel of it is the template's top left corner. Sums are exact on U8. Other types are first rounded to 16
    bits of the greatest magnitude, or fewer for a template above 90 x 90, with 0 for NaN. Follow it with `Points(limit: 1)`.

    Args:
        input: The image, with up to 4 channels.
        template: Of the same type and channels. A new size builds new kernels.
        method: What is found. One of Coefficient, Correlation, Difference. The default is
            Coefficient.
    """

def Max(a: str, b: str) -> Node:
    r"""The greater of two pixels: `a` where `a > b`, and else `b`, so also where either is NaN.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def Measure(labels: str, *, image: str | None = None) -> Node:
    r"""Lists each label but 0, lowest first, with measures like those of scikit-image's `regionprops`. Sides go up to 65,536.

    An item has `label`, the columns of `Components`, and the covariance of its pixels: `var_x`, `cov_xy`, `var_y`. The
    ellipse with that covariance has axes of the lengths `major` and `minor`, and lies `angle` degrees anticlockwise from
    the x axis. With `image`, an item also has `min`, `max`, `sum` and `mean`.

    Args:
        labels: Integers, as from `Label` or `Watershed`.
        image: One channel of up to 32 bits. Floats are summed in steps of 2^-30 of the
            greatest, without NaN and infinity.
    """

def Median(input: str, size: int | str | Iterable[int | str], *, border: str | None = None) -> Node:
    r"""The median of a window. Where a window holds NaN, the result is one of its values.

    Args:
        input: The image.
        size: The sides of the window. Only U8 goes above 15 x 15, or 31 x 7 either way round.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Replicate.
    """

def Merge(inputs: Iterable[str]) -> Node:
    r"""The channels of several images, one after another, as one image of up to 1,024 channels.

    Args:
        inputs: The images, of one type and size.
    """

def Min(a: str, b: str) -> Node:
    r"""The lesser of two pixels: `a` where `a < b`, and else `b`, so also where either is NaN.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def Mul(a: str, b: str) -> Node:
    r"""`a * b`. Integers saturate.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def Nms(input: str, *, window: int | str | None = None, ties: str | None = None, border: str | None = None) -> Node:
    r"""Non-maximum suppression: keeps each pixel that is the peak of its window, and writes 0 elsewhere.

    It takes every element type. A comparison with NaN fails.

    Args:
        input: The image.
        window: The side of the window. The default is 3.
        ties: What happens to equal neighbours. One of Last, Drop, Keep. The default is Last.
        border: Without one, neighbours outside are ignored, so peaks on the edge and below zero
            survive. One of Constant(value), Replicate, Reflect, Reflect101, Wrap, Undefined.
    """

def Noise(input: str, sigma: float | str, *, when: int | str | None = None) -> Node:
    r"""Adds normal noise to each sample, independently. Integers are rounded to the nearest and saturated.

    Args:
        input: The image.
        sigma: The standard deviation, in the image's own values.
        when: With 0, the item skips this node.
    """

def Normalize(input: str, mean: float | str | Iterable[float | str], std: float | str | Iterable[float | str], *, scale: float | str | None = None) -> Node:
    r"""`(input * scale - mean) / std` in F32, for the input of a network.

    Args:
        input: The image.
        mean: One number for each channel, or one for all.
        std: One number for each channel, or one for all. None may be 0; a computed 0 gives
            infinity or NaN.
        scale: The factor that comes first: 0.00392156862745098 takes U8 to 0..1. The default is
            1.
    """

def Not(input: str, *, when: int | str | None = None) -> Node:
    r"""Turns every bit of an integer image. On U8 that is `255 - input`.

    Args:
        input: The image.
        when: With 0, the item skips this node.
    """

def Open(input: str, size: int | str | Iterable[int | str], *, shape: str | None = None, border: str | None = None) -> Node:
    r"""`Erode` and then `Dilate`, which removes bright things that the window does not fit into.

    Args:
        input: The image.
        size: The sides of the window.
        shape: The pixels of the window that count. One of Square, Cross, Disc. The default is
            Square.
        border: Without one, pixels outside are ignored. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined.
    """

def OpticalFlow(before: str, after: str, items: str, *, window: int | str | None = None, levels: int | str | None = None, iterations: int | str | None = None, epsilon: float | str | None = None, min_eigenvalue: float | str | None = None, check: float | str | None = None) -> Node:
    r"""Follows points from one picture to the next by the method of Lucas and Kanade, as OpenCV's `calcOpticalFlowPyrLK` does.

    It gives the same items at their new `x` and `y`, with the old ones as `from_x` and `from_y`. `found` is 0 for a point that
    has left the picture or has too little texture, and else 1. `error` is the mean difference of its two windows.

    Args:
        before: The grey picture in which the points lie.
        after: The next, of the same type and size.
        items: The points.
        window: The side of the window, from 3 to 45. The default is 21.
        levels: The levels of the pyramid, up to 8. That is 1 more than OpenCV's `maxLevel`.
            None is smaller than the window. The default is 4.
        iterations: The most steps on each level, up to 100. The default is 30.
        epsilon: A step of at most this length is the last. The default is 0.01.
        min_eigenvalue: OpenCV's `minEigThreshold`, for a picture whose white is the greatest
            integer of its type, or 1 in floats. The default is 0.0001.
        check: Follows each point back too. It is found only if it then comes within so many
            pixels of its start.
    """

def Or(a: str, b: str) -> Node:
    r"""The bits that are set in either of two integer images.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def Orb(input: str, *, limit: int | str | None = None, levels: int | str | None = None, factor: float | str | None = None, threshold: int | str | None = None, margin: int | str | None = None) -> Node:
    r"""Lists ORB features, by the steps of OpenCV's `ORB` and with its 256 tests, so that vocabularies made with that work.

    Each level of a pyramid gives its share of FAST corners, best first by Harris's response. An item has `x` and `y` at full size, that
    `score`, `level`, and `angle` in degrees clockwise. Its descriptor is `d0` to `d7`: as little-endian U32, they are OpenCV's 32 bytes.

    Args:
        input: A grey image. Any type but U8 is scaled, so that its greatest value is 255.
        limit: The most features. The default is 500.
        levels: The levels of the pyramid, up to 16. The default is 8.
        factor: How many times smaller each level is than the one before. The default is 1.2.
        threshold: That of `FastCorners`. The default is 20.
        margin: No feature is nearer than this to the edge of its level. The default is 31.
    """

def Otsu(input: str) -> Node:
    r"""A U8 mask of the pixels above Otsu's level, which best parts each channel of a U8 or U16 image in two.

    Of levels that are exactly as good, it takes the lowest. The port `level` holds it, as a 1x1 image
    of the input's type.

    Args:
        input: The image.
    """

def Pad(input: str, *, left: int | str | None = None, top: int | str | None = None, right: int | str | None = None, bottom: int | str | None = None, border: str | None = None) -> Node:
    r"""Adds pixels around an image.

    Args:
        input: The image.
        left: Columns before it. The default is 0.
        top: Rows above it. The default is 0.
        right: Columns after it. The default is 0.
        bottom: Rows below it. The default is 0.
        border: What they hold. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Constant(0).
    """

def Percentile(input: str, percent: float | str) -> Node:
    r"""For each channel, the sample that so many percent of the others lie below, as an F32 value.

    It is NumPy's `percentile` with `method="lower"`, so one NaN makes it NaN. It takes the types of up to
    32 bits.

    Args:
        input: The image.
        percent: From 0, for the least sample, to 100. A value is clamped to that, with 0 for
            NaN, and its rank is computed in F32.
    """

def Phase(x: str, y: str, *, degrees: bool | None = None) -> Node:
    r"""The angle of the vector `(x, y)`, as F32 from 0 to a full turn. A vector of zeros gives 0.

    It is a fixed polynomial, within 1e-6 radians of the true angle.

    Args:
        x: The first component, such as a gradient along x.
        y: The second, of the same type and shape.
        degrees: Gives degrees, and not radians. The default is false.
    """

def Planar(input: str) -> Node:
    r"""Stores an output channel after channel, as (C,H,W) or (N,C,H,W). No node can read the result.

    Args:
        input: The image.
    """

def Points(input: str, *, limit: int | str | None = None, per_cell: int | str | None = None, cell: int | str | None = None, min_distance: float | str | None = None, per_channel: int | str | None = None) -> Node:
    r"""Lists the pixels that are above or below zero: `x`, `y`, and the value as `score`.

    Points are ordered by score, highest first, then by `y`, then by `x`. Then `min_distance`,
    `per_cell` and `limit` apply, in that order. It takes the types of up to 32 bits.

    For several channels, items go on with `channel`, which comes before `y` in their order. `limit` applies to all
    channels together, and the other rules to each.

    For a pyramid of one channel, `x` and `y` are at full size, and items go on with `level`, `level_x` and `level_y`.
    `limit` applies to all levels together, and the other rules to each level, in its own pixels.

    Args:
        input: The image, or a pyramid.
        limit: Keeps only the best so many.
        per_cell: Keeps only the best so many in each cell.
        cell: The side of a cell in pixels. The grid starts at the top left corner. The default
            is 32.
        min_distance: Drops a point that is nearer than this to a better one that is kept. The
            default is 0.
        per_channel: Keeps only the best so many of each channel.
    """

def Posterize(input: str, bits: int | str, *, when: int | str | None = None) -> Node:
    r"""Keeps only the high bits of each sample, as Pillow's `posterize` does.

    Args:
        input: The image, in U8.
        bits: How many, from 0 to 8.
        when: With 0, the item skips this node.
    """

def Previous(input: str, *, first: str | None = None) -> Node:
    r"""The image or the list of the run before. Each batch item has its own state.

    With `first`, it may close a cycle: `input` may be computed from this node. A list then has
    the columns of `first`, which `input` must have too.

    Args:
        input: The image or the list.
        first: What the first frame sees, of the same type and shape. Without it, that frame
            sees itself.
    """

def Project(input: str, *, by: str | None = None) -> Node:
    r"""Joins a batch, such as a z-stack, into one picture. Later nodes may combine that with each picture of the batch.

    It takes the types of up to 32 bits. A NaN spreads, and floats are added in F32, in the batch's order.

    Args:
        input: The batch. Its pictures have one size, and are no crops.
        by: What is taken of the samples at each place. One of Max, Min, Mean, Sum. The default
            is Max.
    """

def PyrDown(input: str, *, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Blurs by `1 4 6 4 1` and keeps every second pixel, as OpenCV's `pyrDown` does. Halves round up.

    Args:
        input: The image.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def PyrUp(input: str) -> Node:
    r"""Doubles each side, and blurs by `1 4 6 4 1`, as OpenCV's `pyrUp` does. Halves round up.

    Args:
        input: The image.
    """

def Pyramid(input: str, levels: int | str, *, factor: float | str | None = None, interpolation: str | None = None, antialias: bool | None = None, premultiply: bool | None = None) -> Node:
    r"""An image at ever smaller sizes, each scaled from the one before, as in ORB-SLAM.

    Level `n` has each side of the input over `factor^n`, rounded half to even and at least 1. It is
    the port `level0`, `level1` and so on. The corner operators take the whole pyramid.

    Args:
        input: The image, which is level 0.
        levels: How many levels there are, up to 64.
        factor: How much smaller each level is. It is above 1. The default is 2.
        interpolation: The filter, as in `Scale`. One of Nearest, Bilinear, Area, Bicubic,
            Lanczos3. The default is Bilinear.
        antialias: As in `Scale`. The default is false.
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def RandomAffine(input: str, *, degrees: float | str | Iterable[float | str] | None = None, translate: float | str | Iterable[float | str] | None = None, scale: float | str | Iterable[float | str] | None = None, shear_x: float | str | Iterable[float | str] | None = None, shear_y: float | str | Iterable[float | str] | None = None, center: float | str | Iterable[float | str] | None = None, interpolation: str | None = None, fill: float | str | None = None, when: int | str | None = None) -> Node:
    r"""Turns, moves, scales and shears by random amounts, as torchvision does with a Pillow image.

    A range is `[low, high]`, and one number `n` stands for `[-n, n]`. `Nearest` has Pillow's bytes, up to about 5,000 pixels a
    side. `Bilinear` works in F32, so a few samples are one level from Pillow's.

    Args:
        input: The image.
        degrees: The range of the angle. As in torchvision, it goes clockwise. The default is 0.
        translate: The greatest move along x and along y, as shares of the sides. A move is a
            whole number of pixels. The default is [0, 0].
        scale: The least and the greatest factor. The default is [1, 1].
        shear_x: The range of the shear along x, in degrees. The default is 0.
        shear_y: The same along y. The default is 0.
        center: The point that stays, as shares of the sides. The default is [0.5, 0.5].
        interpolation: `Nearest` or `Bilinear`. One of Nearest, Bilinear, Area, Bicubic,
            Lanczos3. The default is Nearest.
        fill: What comes in from outside. The default is 0.
        when: With 0, the item skips this node.
    """

def RandomPerspective(input: str, *, distortion: float | str | None = None, interpolation: str | None = None, fill: float | str | None = None, when: int | str | None = None) -> Node:
    r"""Pulls each corner inwards by a random amount, as torchvision does with a Pillow image.

    It works in F32, so a few samples are one level from Pillow's, and a pixel on the very edge may fall on its other side.

    Args:
        input: The image.
        distortion: The greatest pull, as a share of the way to the centre. The default is 0.5.
        interpolation: `Nearest` or `Bilinear`. One of Nearest, Bilinear, Area, Bicubic,
            Lanczos3. The default is Bilinear.
        fill: What comes in from outside. The default is 0.
        when: With 0, the item skips this node.
    """

def RandomResizedCrop(input: str, size: str, *, scale: float | str | Iterable[float | str] | None = None, ratio: float | str | Iterable[float | str] | None = None, interpolation: str | None = None, when: int | str | None = None) -> Node:
    r"""A box of random place, size and shape, scaled to one size. It draws as torchvision does, and has Pillow's bytes.

    If ten draws give no box that fits, it takes the largest central one whose ratio is allowed. The port `box` is a list of
    the box that it took.

    Args:
        input: The image.
        size: The size of the result. One of Exact(width, height), Factor(factor),
            ShorterSide(length), LongerSide(length), Like(node).
        scale: The least and the greatest share of the input's area. The default is [0.08, 1].
        ratio: The same for the width over the height. The default is [0.75, 1.3333].
        interpolation: Each filter but `Nearest` has `antialias`. One of Nearest, Bilinear,
            Area, Bicubic, Lanczos3. The default is Bilinear.
        when: With 0, the item draws nothing, and takes the central box.
    """

def Remap(input: str, x: str, y: str, *, interpolation: str | None = None, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Samples an image at the places that two others hold, as OpenCV's `remap` does.

    Args:
        input: The image.
        x: For each pixel of the result, the column in `input`. It has one channel.
        y: The row, likewise.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Constant(0).
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def Rotate(input: str, degrees: float | str, *, expand: bool | None = None, interpolation: str | None = None, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Turns an image anticlockwise about its centre, as OpenCV and Pillow do.

    Args:
        input: The image.
        degrees: The angle.
        expand: Makes the result large enough for the whole image, by Pillow's rule. The default
            is false.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Constant(0).
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def Rotate90(input: str, *, turns: int | str | None = None) -> Node:
    r"""Turns an image clockwise by quarter turns.

    Args:
        input: The image.
        turns: How many, up to 3, which is one turn anticlockwise. The default is 1.
    """

def RunningAverage(input: str, alpha: float | str) -> Node:
    r"""An average over runs, as F32: `average * (1 - alpha) + input * alpha`.

    It starts from the first frame, and includes this one. Each batch item has its own state.

    Args:
        input: The image.
        alpha: The weight of the newest frame, from 0 to 1.
    """

def Scale(input: str, size: str, *, interpolation: str | None = None, sampling: str | None = None, align_corners: bool | None = None, antialias: bool | None = None, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Resamples an image to another size. The whole input maps onto the whole output.

    On U8, `Bilinear` and `Area` give the bytes of OpenCV's `resize`, and `antialias` gives those of
    Pillow's. All else is computed in F32 from exact positions, and rounded once.
    `Nearest` takes every element type, and the others those of up to 16 bits and F32.

    Args:
        input: The image.
        size: The new size. One of Exact(width, height), Factor(factor), ShorterSide(length),
            LongerSide(length), Like(node).
        interpolation: The filter. One of Nearest, Bilinear, Area, Bicubic, Lanczos3. The
            default is Bilinear.
        sampling: Where an output pixel lies in the input. One of Center, TopLeft. The default
            is Center.
        align_corners: Maps the first and last pixels onto each other, in place of `sampling`.
            The default is false.
        antialias: Widens the filter as the image shrinks. Taps outside are dropped, and the
            rest renormalised. The default is false.
        border: `Replicate` if left out. It cannot go with `antialias`. One of Constant(value),
            Replicate, Reflect, Reflect101, Wrap, Undefined.
        premultiply: Weighs colours by alpha, the last of 2 or 4 channels, as Pillow does, so
            that transparent pixels do not tint their neighbours. The result is not
            premultiplied. Other images, and `Nearest`, ignore it. The default is false.
    """

def Select(mask: str, a: str, b: str) -> Node:
    r"""Takes `a` where a mask is not 0, and `b` elsewhere.

    Args:
        mask: Of any type, with one channel or as many as `a`.
        a: One image.
        b: Another, of the same type and shape.
    """

def Sharpness(input: str, factor: float | str, *, when: int | str | None = None) -> Node:
    r"""Sharpens or softens, as Pillow's `ImageEnhance.Sharpness` does. The outermost pixels stay as they are.

    Args:
        input: The image, in U8.
        factor: 0 blurs it, 1 leaves it, and 2 sharpens it.
        when: With 0, the item skips this node.
    """

def ShorterSide(length: float | str) -> str:
    r"""The longer side keeps the ratio, rounded down.
    """

def Sobel(input: str, *, axis: str | None = None, size: int | str | None = None, dtype: DTypeLike | None = None, border: str | None = None) -> Node:
    r"""Sobel's derivative. On integers of up to 16 bits it is exact, and then saturated.

    Args:
        input: The image.
        axis: The direction of the derivative. One of X, Y. The default is X.
        size: The side of the filter: 3, 5 or 7. 1 is `-1 0 1` with no smoothing. The default is
            3.
        dtype: The type of the result. If left out, 8 bits give I16, 16 bits give I32, and all
            else F32. One of U8, I8, U16, I16, U32, I32, U64, I64, F16, F32.
        border: What lies outside. One of Constant(value), Replicate, Reflect, Reflect101, Wrap,
            Undefined. The default is Reflect101.
    """

def Solarize(input: str, *, threshold: float | str | None = None, when: int | str | None = None) -> Node:
    r"""Turns each bright sample into `255 - sample`, as Pillow's `solarize` does.

    Args:
        input: The image, in U8.
        threshold: Samples from this on are turned. The default is 128.
        when: With 0, the item skips this node.
    """

def Stats(input: str) -> Node:
    r"""A list with one item for each channel: `channel`, `min`, `max`, `mean`, `deviation`, `count` and `nonzero`.

    `deviation` is the population's, and `count` is the number of pixels. Sums of integers are exact.
    Floats are summed to 31 bits below the largest nearby, and one NaN makes all four measures NaN. It
    takes the types of up to 32 bits.

    The ports `mean`, `deviation`, `min` and `max` are values: F32 images of 1x1, with the input's channels.

    Args:
        input: The image.
    """

def Sub(a: str, b: str) -> Node:
    r"""`a - b`. Integers saturate, so unsigned ones stop at 0.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """

def Threshold(input: str, value: float | str, *, mode: str | None = None) -> Node:
    r"""Tests `input > value` at each pixel.

    Integers are compared exactly. Floats are compared in F32, and NaN fails the test. So is a value that
    a node computes, unless it and the image are both integers of up to 32 bits.

    Args:
        input: The image.
        value: The highest value that fails the test.
        mode: What is written. One of Binary, BinaryInverted, ToZero, Truncate. The default is
            Binary.
    """

def TopHat(input: str, size: int | str | Iterable[int | str], *, shape: str | None = None, border: str | None = None, dark: bool | None = None) -> Node:
    r"""An image less its `Open`: the bright things that are smaller than the window, without their background.

    Args:
        input: The image.
        size: The sides of the window.
        shape: The pixels of the window that count. One of Square, Cross, Disc. The default is
            Square.
        border: Without one, pixels outside are ignored. One of Constant(value), Replicate,
            Reflect, Reflect101, Wrap, Undefined.
        dark: Takes the image from its `Close`, which finds dark things. That is OpenCV's
            `MORPH_BLACKHAT`. The default is false.
    """

def Undistort(input: str, camera: str | Iterable[Iterable[float | str]], distortion: float | str | Iterable[float | str], *, model: str | None = None, new_camera: str | Iterable[Iterable[float | str]] | None = None, interpolation: str | None = None, border: str | None = None) -> Node:
    r"""Undoes the distortion of a lens, in an image or in the `x` and `y` of a list.

    For an image it is OpenCV's `initUndistortRectifyMap` in F32, and then `Remap`. For points it is `undistortPoints`, in
    the pixels of that undistorted image.

    Args:
        input: The image or the points.
        camera: The camera's matrix: `[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]`.
        distortion: The coefficients of the model. Those that are left out at the end are 0.
        model: The kind of lens. One of Pinhole, Fisheye. The default is Pinhole.
        new_camera: The matrix of the result. It is `camera` if left out.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Constant(0).
    """

def WarpAffine(input: str, matrix: str | Iterable[Iterable[float | str]], *, size: str | None = None, inverse: bool | None = None, interpolation: str | None = None, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Turns, scales, shears and moves an image, as OpenCV's `warpAffine` does.

    Args:
        input: The image.
        matrix: Two rows of three, which take `(x, y, 1)` of the input to the result. If it
            names values and has no inverse, every pixel comes from outside the input.
        size: The size of the result. It is the input's if left out. One of Exact(width,
            height), Factor(factor), ShorterSide(length), LongerSide(length), Like(node).
        inverse: The matrix takes the result to the input. The default is false.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Constant(0).
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def WarpItems(input: str, items: str, size: str, *, template: str | Iterable[Iterable[float | str]] | None = None, interpolation: str | None = None, border: str | None = None) -> Node:
    r"""As `CropItems`, from a quadrilateral or from landmarks. An item's points are its columns `x0`, `y0`, `x1`, `y1` and so on.

    With no template, four points go clockwise from the top left, and a homography takes them to the centres of the
    result's corner pixels. With one, the item is turned, scaled and moved so that its points fit those best, as for
    aligning faces. If points coincide so that there is no such map, every place lies far outside.

    Args:
        input: The image.
        items: The points of each item.
        size: The size of each picture. One of Exact(width, height), Factor(factor),
            ShorterSide(length), LongerSide(length), Like(node).
        template: Where the landmarks should lie in the result: two or more rows of `[x, y]`.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Replicate.
    """

def WarpPerspective(input: str, matrix: str | Iterable[Iterable[float | str]], *, size: str | None = None, inverse: bool | None = None, interpolation: str | None = None, border: str | None = None, premultiply: bool | None = None) -> Node:
    r"""Maps an image by a homography, as OpenCV's `warpPerspective` does.

    Args:
        input: The image.
        matrix: Three rows of three, which take `(x, y, 1)` of the input to the result. If it
            names values and has no inverse, every pixel comes from outside the input.
        size: The size of the result. It is the input's if left out. One of Exact(width,
            height), Factor(factor), ShorterSide(length), LongerSide(length), Like(node).
        inverse: The matrix takes the result to the input. The default is false.
        interpolation: `Nearest`, `Bilinear` or `Bicubic`. One of Nearest, Bilinear, Area,
            Bicubic, Lanczos3. The default is Bilinear.
        border: What lies outside the input. One of Constant(value), Replicate, Reflect,
            Reflect101, Wrap, Undefined. The default is Constant(0).
        premultiply: Weighs colours by alpha, as in `Scale`. The default is false.
    """

def Watershed(input: str, markers: str, *, mask: str | None = None, connectivity: int | str | None = None) -> Node:
    r"""Floods a relief from markers, as scikit-image's `watershed` does. Each pixel gets the U32 label of the flood that reaches it first.

    Floods rise together, and cross a plateau at one speed. A pixel takes the label of its neighbour that was reached first. Of
    several, the one above wins, then left, right, below, and the corners in raster order. So no device or thread count changes a label.

    Args:
        input: The relief, of up to 32 bits. To part objects that touch, give their `Distance`
            with its sign turned.
        markers: Labels, with 0 where there is no marker.
        mask: Only its pixels that are not 0 are flooded. The others, and any that no flood
            reaches, get 0.
        connectivity: With 8, floods also go by corners. The default is 4.
    """

def Xor(a: str, b: str) -> Node:
    r"""The bits that differ between two integer images.

    Args:
        a: One image.
        b: Another, of the same type and shape.
    """
