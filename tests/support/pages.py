"""Reads a report's plots back through their own axes."""

import re
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import numpy as np

from support.program import ardent


def report(folder="run", **options):
    """The page's body, which must be well-formed UTF-8 and XML, with finite coordinates."""
    said = ardent("report", folder, **options)
    assert said.strip().endswith(f"{folder}/report.html")
    page = Path(folder, "report.html").read_bytes().decode()
    body = ElementTree.fromstring(page[page.index("<body>"):page.index("</html>")])
    for svg in body.iter("svg"):
        assert not any(re.search("nan|inf", value) for node in svg.iterfind(".//*") for value in node.attrib.values())
    return body


def figure(body, name):
    return body.find(f"figure[@id='{name}']")


def words(node):
    return "".join(node.itertext())


def of_class(node, name):
    return [item for item in node.iter() if name in item.get("class", "").split()]


def number(text):
    if re.fullmatch("10[⁻⁰¹²³⁴-⁹]+", text):
        return 10.0 ** int(text[2:].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    return float(text.replace("\u2212", "-").replace(",", ""))


def axis(node, letter, panel=0, scale=lambda value: value):
    """From pixels to data, by the tick labels of a panel. Ticks rise within one, which tells the panels apart."""
    ticks = np.array([(float(tick.get(letter)) - 4 * (letter == "y"), scale(number(tick.text)))
                      for tick in of_class(node, f"{letter}-tick")])
    direction = 1 if letter == "x" else -1
    starts = np.flatnonzero((direction * np.diff(ticks[:, 0]) < 0) | (np.diff(ticks[:, 1]) < 0)) + 1
    return np.poly1d(np.polyfit(*np.split(ticks, starts)[panel].T, 1))


def centres(marks):
    return np.array([re.match(r"M([\d.]+) ([\d.]+)", mark.get("d")).groups() for mark in marks], dtype=float)


def points(body):
    """The main panel's marks by row, counted from 0."""
    marks = of_class(of_class(figure(body, "latents"), "points")[0], "mark")
    return {int(re.match(r"row (\d+)", words(mark))[1]) - 1: mark for mark in marks}


def bars(svg):
    """Name and value, by the height at which each bar ends."""
    y = axis(svg, "y")
    return {words(bar).rsplit(":", 1)[0]: y(float(bar.find("rect").get("y"))) for bar in of_class(svg, "bar")}


def legend(body):
    return [key.text for key in of_class(figure(body, "latents"), "key")]
