"""Takes apart what the host command prints and draws."""

import base64
import re
from xml.etree import ElementTree


def chart_texts(page):
    """The text of each image in a page, which must be well-formed SVG."""
    images = dict.fromkeys(re.findall(r"data:image/svg\+xml;base64,([^\"]+)", page))
    return [[node.text for node in ElementTree.fromstring(base64.b64decode(image)).iter()
             if node.tag.endswith("}text")] for image in images]


def rows(text):
    return [re.split(r" {2,}", line.strip()) for line in text.splitlines()]
