"""The workloads give right answers, and notice when their memory is damaged."""

import random

import numpy
import pytest

from support.line_driver import running

MATRIX, FACTORS, INVERSE = range(3)
NO_FLIP = 8


@pytest.fixture(scope="module")
def driver():
    with running("bench/workloads/workload") as program:
        yield program


def invert(driver, order, seed):
    right, residual, *entries = map(float, driver.ask("invert", order, seed).split())
    matrix, inverse = numpy.reshape(entries, (2, order, order))
    return right, residual, matrix, inverse


@pytest.mark.parametrize("order", [1, 2, 3, 24, 64, 130])
def test_inverse_agrees_with_numpy(driver, order):
    right, residual, matrix, inverse = invert(driver, order, seed=order)
    expected = numpy.linalg.inv(matrix)
    assert right
    assert numpy.abs(inverse - expected).max() < 1e-10 * numpy.abs(expected).max()
    own_residual = numpy.abs(matrix @ inverse - numpy.eye(order)).max()
    assert own_residual / 3 - 1e-15 <= residual <= 3 * own_residual + 1e-15


def test_matrix_is_uniform_noise_plus_the_unit_matrix(driver):
    noise = invert(driver, 64, seed=1)[2] - numpy.eye(64)
    assert 0 <= noise.min() < 0.01 and 0.99 < noise.max() < 1
    assert noise.mean() == pytest.approx(0.5, abs=0.02)


def test_no_seed_is_taken_for_a_memory_error(driver):
    """Some of these matrices are nearly singular, which a fixed limit would reject."""
    solved = [invert(driver, 12, seed)[:2] for seed in range(1500)]
    assert all(right for right, _ in solved)
    assert max(residual for _, residual in solved) > 1e-12


@pytest.mark.parametrize("array, phases_done", [(MATRIX, 1), (FACTORS, 1), (FACTORS, 2),
                                                (INVERSE, 3), (INVERSE, 4)])
def test_residual_catches_a_flipped_bit(driver, array, phases_done):
    order, chance = 24, random.Random(array)
    for bit in range(28, 64):
        # After three phases, the inverse's upper rows still hold zeros, whose low bits are void.
        index = chance.randrange(order * (order - 1) if phases_done == 3 else 0, order * order)
        right, residual = driver.ask("spoil", order, 1, phases_done * order, array, index,
                                     bit).split()
        assert right == "0", (index, bit, residual)


@pytest.mark.parametrize("name", ["compiler", "arithmetic", "chase"])
@pytest.mark.parametrize("size", [0, 1000, 65344, 200000])
def test_sound_work_is_right(driver, name, size):
    for seed in range(3):
        assert driver.ask("work", name, size, seed, 100, 0, NO_FLIP) == "1"


@pytest.mark.parametrize("name, byte, bit", [
    ("compiler", 532, 0),  # the first page's answer
    ("arithmetic", 24, 0),  # the first jump
    ("chase", 64, 0),  # the first link, to another link
    ("chase", 67, 7),  # and to outside the working set
])
def test_damaged_work_is_wrong(driver, name, byte, bit):
    assert driver.ask("work", name, 8192, 1, 100, byte, bit) == "0"
