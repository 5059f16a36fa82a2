import re

import numpy
import pytest
from scipy import stats

from idlebench.views.comparison import difference
from support.made_up_logs import boot_of, result, rich_boot


def measured(blocks, metric="latency"):
    return boot_of(result("wake", {"idle": "hlt"}, metric, "ns", blocks))


@pytest.mark.parametrize("sizes, trim", [((4, 7), 0), ((9, 30), 0), ((10, 23), 0.2)])
def test_p_values_agree_with_scipy_and_intervals_agree_with_them(sizes, trim):
    random = numpy.random.default_rng(1)
    for _ in range(20):
        before, after = random.normal(0, 1, sizes[0]), random.normal(1, 2, sizes[1])
        found = difference(before.tolist(), after.tolist(), family=3)
        expected = stats.ttest_ind(before, after, equal_var=False, trim=trim).pvalue
        assert found.p == pytest.approx(min(1, 3 * expected))
        assert found.change.excludes_zero == (found.p < 0.05)


def test_many_results_with_no_real_change_raise_no_alarm(idlebench, save):
    random = numpy.random.default_rng(1)
    logs = [save(name, boot_of(*(result("e", {"i": i}, "latency", "ns", random.normal(100, 5, 12))
                                 for i in range(200)))) for name in ("a.log", "b.log")]
    status, out, _ = idlebench("compare", *logs, "--fail-above", 0)
    assert status == 0 and "200 not significantly different" in out


def test_configuration_comes_first_then_effects_then_the_warning(idlebench, save):
    status, out, _ = idlebench("compare", save("a.log", rich_boot()),
                               save("b.log", rich_boot(2, 1.3)), save("c.log", rich_boot(3)))
    assert status == 0
    assert re.search(r"turbo +true +false +true\n.*\+30\.\d%.*worse.*B against A: 6 worse.*"
                     r"C against A: 14 not.*28\scomparisons.*one boot per side", out, re.DOTALL)


@pytest.mark.parametrize("metric, after, threshold, status", [
    ("latency", [109, 110, 111], "5", 1),
    ("latency", [109, 110, 111], "15%", 0),
    ("latency", [89, 90, 91], "5", 0),
    ("latency", [60, 110, 160], "5", 0),
    ("throughput", [89, 90, 91], "5", 1),
    ("throughput", [109, 110, 111], "5", 0),
    ("latency", [110], "5", 1),  # nothing can be tested
])
def test_only_a_significant_regression_past_the_threshold_fails(
        idlebench, save, metric, after, threshold, status):
    logs = save("a.log", measured([99, 100, 101], metric)), save("b.log", measured(after, metric))
    assert idlebench("compare", *logs, "--fail-above", threshold).status == status


def test_exact_runs_differ_by_any_change_at_all(idlebench, save):
    logs = save("a.log", measured([41] * 4)), save("b.log", measured([42] * 4))
    assert idlebench("compare", logs[0], logs[0], "--fail-above", 0).status == 0
    status, _, err = idlebench("compare", *logs, "--fail-above", 0)
    assert status == 1 and "from 41 ns to 42 ns" in err


def test_significant_changes_are_repeated_at_the_end(idlebench, save):
    steady = result("wake", {"idle": "spin"}, "latency", "ns", [9, 10, 11])
    logs = (save(f"{ns}.log", boot_of(steady, measured([ns] * 4)[2])) for ns in (40, 50))
    out = idlebench("compare", *logs).out
    assert re.search(r"1 worse\.\n  worse: wake latency with idle=hlt went from 40 ns to 50 ns "
                     r"\(\+25%\)\n\n", out)


def test_with_several_boots_a_side_the_boots_are_the_samples(idlebench, save):
    def boots(*centres):
        return [measured([centre - 0.1, centre, centre + 0.1] * 9) for centre in centres]

    logs = save("a.log", *boots(90, 100, 110)), save("b.log", *boots(96, 106, 116))
    status, out, _ = idlebench("compare", *logs, "--fail-above", 1)
    assert status == 0 and "one sample" not in out
    assert idlebench("compare", "a.log:1", "b.log:1", "--fail-above", 1).status == 1
