"""Which source files are modules of a Lake package, by the rules of its configuration."""

import re
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

_PART = re.compile(r"«([^»]*)»|([^.]+)")
_PLAIN_PART = re.compile(r"[A-Za-z_][A-Za-z0-9_'!?]*")


class _Table(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    name: str
    src_dir: str = "."


def name_parts(name: str) -> tuple[str, ...]:
    """Names are compared by their parts, since one name can be quoted in several ways."""
    return tuple(quoted or plain for quoted, plain in _PART.findall(name))


def _matches(glob: str, module: tuple[str, ...]) -> bool:
    *stem, last = name_parts(glob)
    if last not in ("*", "+"):
        return module == (*stem, last)
    return module[: len(stem)] == tuple(stem) and (last == "*" or len(module) > len(stem))


class _Library(_Table):
    """A `lean_lib`, whose roots and globs say which modules it holds."""

    roots: list[str] | None = None
    globs: list[str] | str | None = None

    def holds(self, module: tuple[str, ...]) -> bool:
        built_roots = filter(self.starts_from, map(name_parts, self._roots))
        return self.starts_from(module) or any(module[: len(root)] == root for root in built_roots)

    def starts_from(self, module: tuple[str, ...]) -> bool:
        globs = [self.globs] if isinstance(self.globs, str) else self.globs or self._roots
        return any(_matches(glob, module) for glob in globs)

    @property
    def _roots(self) -> list[str]:
        return [self.name] if self.roots is None else self.roots


class _Executable(_Table):
    root: str | None = None

    def holds(self, module: tuple[str, ...]) -> bool:
        return module == name_parts(self.root or self.name)

    starts_from = holds


class Lakefile(_Table):
    """The part of `lakefile.toml`, or of Lake's translation of `lakefile.lean`, that we need."""

    model_config = ConfigDict(populate_by_name=True)

    build_dir: str = ".lake/build"
    lean_lib_dir: str = "lib/lean"
    lean_lib: list[_Library] = []
    lean_exe: list[_Executable] = []
    default_targets: list[str] = []

    @property
    def built_by_default(self) -> tuple[str, ...]:
        """Where there is no default target, Lake would build nothing."""
        return tuple(self.default_targets or [library.name for library in self.lean_lib])

    @property
    def olean_folder(self) -> Path:
        return Path(self.build_dir, self.lean_lib_dir)

    def is_root_of(self, targets: Iterable[str], path: Path) -> bool:
        """Whether building the targets builds this module, even if nothing imports it."""
        module = self.module_of(path) or ()
        names = {
            name_parts(t.partition(":")[0].rpartition("/")[2].removeprefix("+")) for t in targets
        }
        own: list[_Library | _Executable] = [*self.lean_lib, *self.lean_exe]
        return module in names or any(
            name_parts(t.name) in names and t.starts_from(module) for t in own
        )

    def module_of(self, path: Path) -> tuple[str, ...] | None:
        """The parts of the module name of a file, given relative to the package's root."""
        targets: list[_Library | _Executable] = [*self.lean_lib, *self.lean_exe]
        for target in targets:
            folder = Path(self.src_dir, target.src_dir)
            if path.is_relative_to(folder):
                module = path.relative_to(folder).with_suffix("").parts
                if target.holds(module):
                    return module
        return None

    def libraries_of(self, module: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(library.name for library in self.lean_lib if library.holds(module))

    def olean_of(self, module: tuple[str, ...]) -> Path:
        return Path(self.olean_folder, *module[:-1], module[-1] + ".olean")


class _Package(BaseModel):
    name: str
    dir: str | None = None
    """Of a path dependency."""
    rev: str | None = None


class Manifest(BaseModel):
    """The part of `lake-manifest.json` that we need."""

    name: str = ""
    packages: list[_Package] = []
    packages_dir: str = Field(default=".lake/packages", alias="packagesDir")


def module_name(parts: tuple[str, ...]) -> str:
    """A module's name, which every release of Lean reads back."""
    return ".".join(part if _PLAIN_PART.fullmatch(part) else f"«{part}»" for part in parts)
