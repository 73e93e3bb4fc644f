"""What `torchvision.transforms.functional` asks of Pillow, for machines with no PyTorch."""

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

autocontrast, equalize, invert = ImageOps.autocontrast, ImageOps.equalize, ImageOps.invert
hflip, posterize, solarize = ImageOps.mirror, ImageOps.posterize, ImageOps.solarize


def adjust_brightness(image, factor):
    return ImageEnhance.Brightness(image).enhance(factor)


def adjust_contrast(image, factor):
    return ImageEnhance.Contrast(image).enhance(factor)


def adjust_saturation(image, factor):
    return ImageEnhance.Color(image).enhance(factor)


def adjust_sharpness(image, factor):
    return ImageEnhance.Sharpness(image).enhance(factor)


def adjust_hue(image, share):
    if image.mode == "L":
        return image
    hue, saturation, value = image.convert("HSV").split()
    turned = hue.point(lambda level: (level + int(share * 255)) % 256)
    return Image.merge("HSV", (turned, saturation, value)).convert("RGB")


def rgb_to_grayscale(image, _channels):
    return image.convert("L").convert(image.mode)


def resized_crop(image, top, left, height, width, size, interpolation):
    return image.crop((left, top, left + width, top + height)).resize(size[::-1], interpolation)


def moved(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def forward_matrix(size, degrees, translate, scale, shear, center=None):
    x, y = center or (size[0] / 2, size[1] / 2)
    cos, sin = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    across, down = -np.tan(np.radians(shear))
    linear = np.eye(3)
    linear[:2, :2] = np.array([[cos, -sin], [sin, cos]]) @ [[1, 0], [down, 1]] @ [[1, across], [0, 1]]
    return moved(*translate) @ moved(x, y) @ linear @ moved(-x, -y)


def affine(image, degrees, translate, scale, shear, interpolation, fill, center=None):
    matrix = np.linalg.inv(forward_matrix(image.size, degrees, translate, scale, shear, center))
    color = (fill,) * len(image.getbands())
    return image.transform(image.size, Image.AFFINE, matrix[:2].ravel(), interpolation, fillcolor=color)


def perspective(image, corners, pulled, interpolation, fill):
    rows = []
    for (x, y), (u, v) in zip(pulled, corners, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    numbers, color = np.linalg.solve(rows, np.ravel(corners)), (fill,) * len(image.getbands())
    return image.transform(image.size, Image.PERSPECTIVE, numbers, interpolation, fillcolor=color)
