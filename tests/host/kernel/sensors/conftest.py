from functools import partial

import pytest

from support.line_driver import running
from support.sensor_model import Machine


@pytest.fixture
def build():
    with running("kernel/sensors/sensors") as driver:
        yield partial(Machine, driver)
