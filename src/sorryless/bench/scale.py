"""How time and memory grow with a project, on generated ones of two sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sorryless.bench.stopwatch import Stopwatch
from sorryless.bench.suite import generated_project
from sorryless.lean.lake import STATE_FOLDER
from sorryless.lean.toolchain import Toolchain, find_toolchain
from sorryless.results import Listener, Progress

_GROWTH = 10
_THEOREMS_IN_A_MODULE = 3
_MODULES_FOR_A_HOLE = 10
_THEOREMS_FOR_A_HOLE = 2
_THEOREMS_FOR_A_FUNCTION = 10

_FUNCTION = "def f{m} : Nat → Nat\n  | 0 => {m}\n  | n + 1 => f{m} n + 2\n\n"
_CLAIMS = (
    ("(n : Nat) : f{m} (n + 1) + {k} = f{m} n + {k} + 2", "simp only [f{m}] <;> omega"),
    ("(xs : List Nat) : (f{m} {k} :: xs).length = xs.length + 1", "rfl"),
    ("(n : Nat) : f{m} n < f{m} (n + 1) + {k}", "simp only [f{m}] <;> omega"),
)


@dataclass(frozen=True)
class Growth:
    """One measure at both sizes: seconds on the clock, or megabytes."""

    shape: str
    measure: str
    small: float
    large: float
    ratio: float

    def __str__(self) -> str:
        return (
            f"{self.shape:20} {self.measure:16} {self.small:8} {self.large:8} {self.ratio:6} times"
        )


def measure_scale(
    modules: int, theorems: int, lean: Path | None, progress: Listener
) -> list[Growth]:
    """The sizes are those of the smaller projects. A size of 0 leaves its shape out."""
    toolchain, found = find_toolchain(lean), []
    shapes = {"modules": (modules, many_modules), "theorems": (theorems, one_long_file)}
    for unit, (size, generate) in shapes.items():
        if size:
            small, large = (
                _costs(generate, n, toolchain, progress) for n in (size, _GROWTH * size)
            )
            for name in small:
                figures = small[name], large[name], large[name] / small[name]
                shape = f"{size} {unit}, x{_GROWTH}"
                found.append(Growth(shape, name, *(round(figure, 1) for figure in figures)))
    return found


def many_modules(count: int) -> dict[str, str]:
    """Each imports two earlier ones, so that imports are deep and shared as in a real library."""
    files = {"Big.lean": "".join(f"import Big.M{m}\n" for m in range(count))}
    for m in range(count):
        imports = "".join(f"import Big.M{other}\n" for other in {m // 2, m // 3} - {m})
        is_open = m % _MODULES_FOR_A_HOLE == 1
        theorems = (_theorem(m, k, is_open and k == 0) for k in range(_THEOREMS_IN_A_MODULE))
        files[f"Big/M{m}.lean"] = imports + _FUNCTION.format(m=m) + "".join(theorems)
    return files


def one_long_file(count: int) -> dict[str, str]:
    """The numbers in the claims start anew with each function.

    The kernel's work on a claim grows with its numbers, and a longer file should have more
    theorems, not harder ones.
    """
    parts = []
    for place in range(count):
        m, k = divmod(place, _THEOREMS_FOR_A_FUNCTION)
        if k == 0:
            parts.append(_FUNCTION.format(m=m))
        parts.append(_theorem(m, k, k % _THEOREMS_FOR_A_HOLE == 0))
    return {"Big.lean": "".join(parts)}


def _theorem(m: int, k: int, is_open: bool) -> str:
    claim, proof = (text.format(m=m, k=k) for text in _CLAIMS[k % len(_CLAIMS)])
    return f"theorem t{m}_{k} {claim} := by\n  {'sorry' if is_open else proof}\n\n"


def _costs(
    generate: Callable[[int], dict[str, str]], size: int, toolchain: Toolchain, progress: Listener
) -> dict[str, float]:
    with generated_project("Big", generate(size)) as root:
        clock = Stopwatch(root, toolchain)
        progress(Progress(f"Building a project of size {size}", is_news=True))
        costs = {"lake build": clock.cost(toolchain.lake, "build")}
        for command in ("list", "prove", "ci init", "ci"):
            progress(Progress(f"Running {command}", is_news=True))
            costs[command] = clock.cost(*clock.command(*command.split()))
        stored = sum(path.stat().st_size for path in (root / STATE_FOLDER).glob("state.sqlite*"))
    return {
        **{f"{name}, s": seconds for name, (seconds, _) in costs.items()},
        **{f"{name}, MB": megabytes for name, (_, megabytes) in costs.items()},
        "store, MB": stored / 2**20,
    }
