"""At ten times the size, time and memory may grow no more than the job does."""

from sources import PYTHON, build_unchanged_files

TESTS = "tests/test_cart0.py"
# What is allowed for noise, on top of the growth of the job.
NOISE_FACTOR = 1.25


def build_files_changed(count):
    return PYTHON.build_modules(count // 2, 20), PYTHON.build_modules(count // 2, 20, edited=True)


def build_lines_in_a_file(count):
    return PYTHON.build_module(0, count // 5), PYTHON.build_module(0, count // 5, edited=True)


def build_lines_added(count):
    return build_unchanged_files(1), PYTHON.build_modules(max(1, count // 440), 40)


def build_tests_moved(count):
    """Each test goes to one of ten new files, in the opposite order."""
    parts = {f"tests/test_part{n}.py": PYTHON.build_test_file(0, range(n, count, 10)[::-1]) for n in range(10)}
    return PYTHON.build_module(0, count), {TESTS: None, **parts}


def build_files_renamed(count):
    before = PYTHON.build_modules(count // 2, 10)
    return before, dict.fromkeys(before) | {f"pkg/{path}": text + "\n" for path, text in before.items()}


def build_findings(count):
    return PYTHON.build_module(0, count), {TESTS: PYTHON.build_test_file(0, range(count), weakened=range(count))}


def build_files_in_the_repository(count):
    return build_unchanged_files(count) | PYTHON.build_module(0, 100), {
        TESTS: PYTHON.build_test_file(0, range(100), weakened=[0])
    }


# What grows, its two sizes, and how much more work the larger is.
JOBS = [
    (build_files_changed, 100, 1000, 10),
    (build_lines_in_a_file, 5000, 50_000, 10),
    (build_lines_added, 10_000, 100_000, 10),
    (build_tests_moved, 500, 5000, 10),
    (build_files_renamed, 200, 2000, 10),
    (build_findings, 300, 3000, 10),
    (build_files_in_the_repository, 200, 20_000, 1),
]


def build_rows(runner):
    yield "What grows", "From", "To", "Time", "Memory", "Allowed", ""
    for job, *sizes, work in JOBS:
        sizes = [runner.scale_count(size) for size in sizes]
        small, large = (
            runner.measure_gmlint(runner.create_project(*job(size)), "main..HEAD", "--format", "json") for size in sizes
        )
        growth = large.ms / small.ms, large.mib / small.mib
        cells = [f"{size:,}: {cost}" for size, cost in zip(sizes, (small, large), strict=True)]
        ratios = [f"{ratio:.1f}x" for ratio in (*growth, work)]
        yield (
            job.__name__.removeprefix("build_").replace("_", " "),
            *cells,
            *ratios,
            runner.record_result(max(growth) <= work * NOISE_FACTOR),
        )
