"""What terminals, loggers, mailers and BMCs do to a log. Each takes bytes and gives bytes."""

import quopri
import re
import textwrap
import time


def each_line(change):
    """Applies a function from a line to lines, whatever the line ends, and keeps those."""

    def apply(data):
        end = re.search(rb"[\r\n]+?(?=[^\r\n])|$", data)[0]
        end = b"\r\n" if b"\r\n" in end else end[:1] or b"\n"
        lines = re.split(rb"\r*\n|\r", data)
        return b"".join(new + end for number, line in enumerate(lines[:-1])
                        for new in change(line, number)) + lines[-1]

    return apply


def wrap(width):
    return each_line(lambda line, _: re.findall(rb".{1,%d}" % width, line) or [b""])


def fold(width):
    """As `fold -s`."""
    pattern = re.compile(rb".{1,%d}$|.{0,%d} |.{%d}" % (width, width - 1, width))
    return each_line(lambda line, _: pattern.findall(line) or [b""])


def fill(width, **how):
    """As a mail program, which drops the space at a break."""
    return each_line(lambda line, _: [
        part.encode("latin-1") for part in textwrap.wrap(line.decode("latin-1"), width, **how)
    ] or [b""])


def quote(mark):
    return each_line(lambda line, _: [mark + line])


def stamp(form):
    """A time that passes midnight at the end of a month, or one since the start for %f."""

    def at(number):
        text = form.replace("%f", f"{number * 0.731:12.6f}")
        return time.strftime(text, time.gmtime(1_769_903_980 + number // 3)).encode()

    return each_line(lambda line, number: [at(number) + line])


trim = each_line(lambda line, _: [line.rstrip()])


def pad(width):
    return each_line(lambda line, _: [line.ljust(width)])


def line_ends(end):
    return lambda data: re.sub(rb"\r*\n|\r", end, data)


def resend(start, length):
    return lambda data: data[:start + length] + data[start:]


def raw_mail(data):
    return b"Content-Transfer-Encoding: quoted-printable\n\n" + quopri.encodestring(data)


QUOTES = [b"> ", b">", b"> > ", b">> ", b"| ", b"    ", b"JD> "]
STAMPS = ["[%Y-%m-%d %H:%M:%S.123] ", "%b %d %H:%M:%S ", "[%f] ", "%Y-%m-%dT%H:%M:%S.1234567Z ",
          "[%a %b %e %H:%M:%S %Y]", "%H:%M:%S\t"]
