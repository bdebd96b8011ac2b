"""The import graph of a project's own modules."""

import graphlib
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from sorryless.lean.lake import Module, Project
from sorryless.lean.lakefile import name_parts
from sorryless.lean.wire import Header


class ImportGraph:
    """Which module imports which. A header is read only once something needs it."""

    def __init__(
        self, modules: Mapping[Path, Module], header_of: Callable[[Path], Header | None]
    ) -> None:
        self.modules = modules
        self._header_of = header_of
        self._direct: dict[Path, set[Path]] = {}
        self._paths = {name_parts(module.name): path for path, module in modules.items()}

    @cached_property
    def imports(self) -> dict[Path, set[Path]]:
        """For each module, the modules of the project that it imports."""
        return {path: self.imported_by([path]) for path in self.modules}

    def import_names(self, path: Path) -> tuple[str, ...]:
        """Of all that a module imports. A file that is no module has none here."""
        header = self._header_of(path) if path in self.modules else None
        return header.imports if header else ()

    def named(self, names: Iterable[str]) -> set[Path]:
        """Those of the modules that are the project's own."""
        return {self._paths[parts] for parts in map(name_parts, names) if parts in self._paths}

    @cached_property
    def order(self) -> list[Path]:
        """Each module comes after those that it imports."""
        return self.in_order(self.modules)

    def in_order(self, paths: Iterable[Path]) -> list[Path]:
        """The same for some modules, among which is all that they import."""
        graph = {path: sorted(self.imported_by([path])) for path in paths}
        try:
            return list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError:  # Lake reports it, for the modules that it concerns.
            return list(graph)

    def downstream(self, paths: Iterable[Path]) -> set[Path]:
        """The files, and every module that imports one of them."""
        found = set(paths)
        for path in self.order:
            if self.imports[path] & found:
                found.add(path)
        return found

    def importers(self, paths: set[Path]) -> set[Path]:
        """Every module that imports one of the files, directly or not."""
        return (
            self.downstream(p for p in self.imports if self.imports[p] & paths) if paths else set()
        )

    def upstream(self, paths: Iterable[Path]) -> set[Path]:
        """The files, and every module of the project that they import."""
        pending = list(found := set(paths))
        while pending:
            pending += (new := self.imported_by([pending.pop()]) - found)
            found |= new
        return found

    def imported_by(self, paths: Iterable[Path]) -> set[Path]:
        found: set[Path] = set()
        for path in paths:
            if path not in self._direct:
                self._direct[path] = self.named(self.import_names(path))
            found |= self._direct[path]
        return found

    def in_use(self, project: Project) -> set[Path]:
        """The modules that the user builds: the default targets, and all that is built now."""

        def is_default(path: Path) -> bool:
            lakefile = project.lakefile
            return lakefile.is_root_of(lakefile.default_targets, path.relative_to(project.root))

        built = {path for path, module in project.modules.items() if module.olean.exists()}
        return built | self.upstream(filter(is_default, project.modules))
