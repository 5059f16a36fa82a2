"""Spoils a screenshot as a phone's camera would."""

import numpy
from PIL import Image, ImageFilter


def perspective(sources, targets):
    rows = []
    for (u, v), (x, y) in zip(sources, targets):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    return numpy.linalg.solve(numpy.array(rows), numpy.array(sources, float).flatten())


def photograph(screen, seed, height=1500, blur=1.5):
    """Tilted, off square, unevenly lit, blurred and noisy. The screen fills 70% of the height."""
    random = numpy.random.default_rng(seed)
    size = numpy.array([height * 4 // 3, height])
    corners = numpy.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * screen.size
    angle = numpy.radians(random.uniform(-12, 12))
    sine, cosine = numpy.sin(angle), numpy.cos(angle)
    turn = numpy.array([[cosine, -sine], [sine, cosine]])
    placed = (corners - numpy.array(screen.size) / 2) @ turn * 0.7 * height / screen.height
    placed += size / 2 + random.uniform(-0.05, 0.05, (4, 2)) * height
    picture = screen.convert("L").transform(
        tuple(size), Image.PERSPECTIVE, perspective(corners, placed), Image.BILINEAR)
    light = numpy.asarray(picture.filter(ImageFilter.GaussianBlur(blur)), numpy.float32)
    light = 35 + light * numpy.linspace(0.55, 0.8, size[0], dtype=numpy.float32)
    light += 5 * random.standard_normal(light.shape, numpy.float32)
    return Image.fromarray(light.clip(0, 255).astype(numpy.uint8))
