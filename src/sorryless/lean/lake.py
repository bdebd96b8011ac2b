"""A Lake project, or a folder of loose files, and our calls to Lake and Lean on it."""

import json
import os
import re
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sorryless.deadline import Deadline
from sorryless.errors import EnvironmentFault, InputError
from sorryless.lean.document import PLAIN_SETUP, Document
from sorryless.lean.import_arts import shared
from sorryless.lean.lakefile import Lakefile, Manifest, module_name
from sorryless.lean.prebuilt import FETCH, MathlibCache, rebuild_warning
from sorryless.lean.toolchain import Toolchain
from sorryless.results import Listener, Progress, ignore
from sorryless.system import process
from sorryless.system.locks import locked

LAKEFILES = ("lakefile.lean", "lakefile.toml")
PINS = ("lean-toolchain", "lake-manifest.json", "lakefile.toml", "lakefile.lean")
STATE_FOLDER = ".sorryless"
_PLAIN_IMPORT = {"importAll": False, "isExported": True, "isMeta": False}
_FINISHED_JOB = re.compile(r"^\S+ \[(\d+)/(\d+)\] (.+)\n", re.MULTILINE)
_NEEDS_BUILD_STATUS = 3
_BUILDING = ("build", "setup-file")


class BrokenImport(InputError):
    pass


class StaleImport(InputError):
    """An import would have to be built, and that is not ours to do."""


def is_lake_root(folder: Path) -> bool:
    return any((folder / name).is_file() for name in LAKEFILES)


def lake_root_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if is_lake_root(folder)), None)


def lean_files(
    folder: Path, *, into_projects: bool = False, through_links: bool = False
) -> Iterator[Path]:
    """The sources under a folder, without hidden folders such as `.lake`."""

    def is_entered(path: Path) -> bool:
        is_loop = path.is_symlink() and any(
            above.resolve().is_relative_to(path.resolve()) for above in path.parents
        )
        is_foreign = not into_projects and is_lake_root(path)
        return not (path.name.startswith(".") or is_loop or is_foreign)

    for parent, folders, names in os.walk(folder, followlinks=through_links):
        folders[:] = sorted(name for name in folders if is_entered(Path(parent, name)))
        for name in sorted(names):
            if name.endswith(".lean") and name not in LAKEFILES and not name.startswith("."):
                yield Path(parent, name)


def is_in_linked_folder(path: Path) -> bool:
    return path.parent.resolve() != path.parent


def state_folder(root: Path) -> Path:
    """`.sorryless/`, made on first use. It ignores itself in git."""
    folder = root / STATE_FOLDER
    try:
        folder.mkdir(exist_ok=True)
        ignore = folder / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
    except OSError as error:
        raise EnvironmentFault(f"cannot write to {folder}: {error.strerror}") from None
    return folder


@dataclass(frozen=True)
class Module:
    """A source file that Lake builds, with the options of one of its `libraries`."""

    name: str
    olean: Path
    libraries: tuple[str, ...]

    @property
    def is_program(self) -> bool:
        """Whether only an executable holds it. Lake does not resolve imports of those."""
        return not self.libraries


def _modules_in(package: Path, lakefile: Lakefile) -> dict[Path, Module]:
    return {
        path: Module(
            module_name(parts), package / lakefile.olean_of(parts), lakefile.libraries_of(parts)
        )
        for path in lean_files(package, through_links=True)
        if (parts := lakefile.module_of(path.relative_to(package)))
    }


class Project:
    """What Lake says of one folder, and our calls to Lake and to plain Lean in it.

    Without `builds`, Lake is only asked about what another has built.
    """

    def __init__(
        self, root: Path, toolchain: Toolchain, *, builds: bool = True, fetches: bool = True
    ) -> None:
        self.builds = builds
        self.fetches = fetches
        self._is_prepared = False
        self.root = root
        self.toolchain = toolchain
        self.uses_lake = is_lake_root(root)

    @cached_property
    def lakefile(self) -> Lakefile:
        return self._lakefile_in(self.root)

    @cached_property
    def modules(self) -> dict[Path, Module]:
        """The files that Lake can build. Scratch files and scripts are not among them."""
        return _modules_in(self.root, self.lakefile) if self.uses_lake else {}

    @property
    def manifest(self) -> Manifest:
        """It is empty before Lake's first run."""
        with suppress(OSError, ValidationError):
            return Manifest.model_validate_json((self.root / "lake-manifest.json").read_bytes())
        return Manifest()

    @property
    def mathlib_cache(self) -> MathlibCache | None:
        manifest = self.manifest
        if manifest.name == "mathlib":
            return MathlibCache(self.root, self.root, "", self.toolchain)
        for package in manifest.packages:
            if package.name == "mathlib":
                folder = self.root / (package.dir or f"{manifest.packages_dir}/mathlib")
                return MathlibCache(self.root, folder, package.rev or "", self.toolchain)
        return None

    def modules_of_path_dependencies(self, within: Path) -> dict[Path, Module]:
        """The library modules of those dependencies that are folders under `within`."""
        named = (package.dir for package in self.manifest.packages if package.dir)
        folders = (Path(os.path.normpath(self.root / name)) for name in named)
        return {
            path: module
            for folder in folders
            if folder.is_relative_to(within) and not folder.is_relative_to(self.root / ".lake")
            for path, module in _modules_in(folder, self._lakefile_in(folder)).items()
            if not module.is_program
        }

    def _lakefile_in(self, package: Path) -> Lakefile:
        if not (package / "lakefile.lean").exists():
            with suppress(OSError, ValueError):  # Lake has the better words for what is wrong.
                text = (package / "lakefile.toml").read_text("utf-8")
                return Lakefile.model_validate(tomllib.loads(text))
        with tempfile.TemporaryDirectory() as folder:
            translated = Path(folder, "lakefile.toml")
            result = self.lake(["-d", package, "translate-config", "toml", translated], Deadline())
            if result.returncode != 0:
                cause = process.first_error(result)
                raise InputError(f"Lake cannot load the project in {package}: {cause}")
            return Lakefile.model_validate(tomllib.loads(translated.read_text("utf-8")))

    def setup(
        self,
        path: Path,
        deadline: Deadline,
        imports: Iterable[str] | None = None,
        listener: Listener = ignore,
    ) -> Mapping[str, Any]:
        """The options, plugins and imports of a file. Lake builds the imports on the way.

        With `imports`, Lake takes those in place of the ones that the file has on disk.
        """
        if not self.uses_lake:
            return PLAIN_SETUP
        if not (self.builds or (self.root / ".lake").exists()) and self.manifest.packages:
            raise StaleImport("the project's dependencies have not been fetched")
        with tempfile.TemporaryFile() as header:
            listed = [{"module": name, **_PLAIN_IMPORT} for name in imports or ()]
            header.write(json.dumps({"imports": listed, "isModule": False}).encode() + b"\n")
            header.seek(0)
            args: list[str | Path] = ["setup-file", path]
            args += [] if imports is None else ["-"]
            args += [] if self.builds else ["--no-build"]
            result = self.lake(args, deadline, header, listener)
        if result.returncode == _NEEDS_BUILD_STATUS and not self.builds:
            stale = ", ".join(re.findall(r"^- (\S+)$", result.stderr, re.MULTILINE))
            raise StaleImport(
                f"these imports need a build: {stale}" if stale else "an import needs a build"
            )
        if result.returncode != 0:
            raise BrokenImport(f"an import does not build: {process.first_error(result)}")
        setup: dict[str, Any] = json.loads(result.stdout.strip().rpartition("\n")[2])
        return {**setup, "importArts": shared(setup["importArts"])}

    def build(
        self, paths: Iterable[Path], deadline: Deadline, listener: Listener = ignore
    ) -> str | None:
        """Builds modules, each as far as it can be. Returns the first error, if there is one."""
        # A path is never ambiguous, but Lake would follow a link out of the library.
        targets = [
            f"./{p.relative_to(self.root)}" if p.resolve() == p else f"+{self.modules[p].name}"
            for p in paths
        ]
        if not (targets and self.builds):
            return None
        result = self.lake(["build", "--log-level=error", *targets], deadline, listener=listener)
        return process.first_error(result) if result.returncode != 0 else None

    def run_lean(
        self, path: Path, document: Document, deadline: Deadline, *flags: str
    ) -> str | None:
        """Checks a file with plain Lean, set up as the document is. Returns the first error."""
        env = self.toolchain.env
        if document.search_path:
            env["LEAN_PATH"] = os.pathsep.join(document.search_path)
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(document.setup, file)
            file.flush()
            argv: list[str | Path] = [self.toolchain.lean, f"--setup={file.name}", *flags, path]
            result = process.run(argv, cwd=self.root, env=env, deadline=deadline)
        if -result.returncode in (signal.SIGKILL, signal.SIGTERM):
            raise EnvironmentFault(f"Lean was killed while it checked {path}")
        return process.first_error(result) if result.returncode != 0 else None

    def lake(
        self,
        args: list[str | Path],
        deadline: Deadline,
        stdin: process.Stream = subprocess.DEVNULL,
        listener: Listener = ignore,
    ) -> subprocess.CompletedProcess[str]:
        def pass_on(output: str) -> None:
            for done, total, text in _FINISHED_JOB.findall(output)[-1:]:
                listener(Progress(f"Lake: {text}", int(done), int(total)))

        def say(text: str) -> None:
            listener(Progress(text, is_news=True))

        run = partial(process.run, cwd=self.root, env=self.toolchain.env, deadline=deadline)
        lake = self.toolchain.lake
        if not self.builds:
            return run([lake, *args], stdin=stdin, on_output=pass_on)
        # Lake has no lock of its own, and two builds of one workspace damage each other's files.
        with locked(state_folder(self.root) / "lake.lock", deadline):
            if args[0] in _BUILDING and not self._is_prepared:
                if self.fetches and (cache := self.mathlib_cache):
                    cache.ensure(partial(run, [lake, *FETCH], on_output=pass_on), say)
                if warning := rebuild_warning(self.root, self.toolchain):
                    say(warning)
                self._is_prepared = True
            return run([lake, *args], stdin=stdin, on_output=pass_on)
