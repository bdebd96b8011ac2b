"""Fitting the ranking of premises to what finished proofs cite, by logistic regression."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray

from sorryless.errors import InputError
from sorryless.lean.session import Session
from sorryless.premises.citations import citations
from sorryless.premises.index import Index
from sorryless.premises.signs import Signs, candidates
from sorryless.project.host import Host
from sorryless.project.workspace import Workspace
from sorryless.results import Listener, Progress
from sorryless.settings import load_settings
from sorryless.source.text import SourceText, read_bytes

Table = NDArray[np.float64]
"""A row for each candidate: its signs, and then whether the proof cites it."""

_THEOREMS_OF_A_MODULE = 12
_RIDGE, _ROUNDS = 1.0, 12


def fitted_premise_weights(
    projects: Sequence[Path],
    modules: int,
    seed: int,
    flags: Mapping[str, object],
    progress: Listener,
) -> dict[str, float]:
    """From so many built modules of each project, drawn by their length."""
    tables: list[Table] = []
    with Host() as host:
        for root in map(Path.resolve, projects):
            workspace = host.workspace(root, load_settings(root, flags), progress)
            tables += _tables(workspace, modules, Random(seed))
    if not tables:
        raise InputError("no drawn proof is in a built module and cites a theorem")
    weights = weights_for(np.concatenate(tables))
    return {name: round(weight, 2) for name, weight in zip(Signs._fields, weights, strict=True)}


def weights_for(table: Table) -> list[float]:
    """By Newton's method. The ridge keeps a weight finite where its sign tells all."""
    signs, is_cited = table[:, :-1], table[:, -1]
    weights, ridge = np.zeros(signs.shape[1]), _RIDGE * np.eye(signs.shape[1])
    for _ in range(_ROUNDS):
        chance = (1 + np.tanh(signs @ weights / 2)) / 2
        slope = signs.T @ (is_cited - chance) - ridge @ weights
        weights += np.linalg.solve((signs.T * (chance * (1 - chance))) @ signs + ridge, slope)
    return [float(weight) for weight in weights]


def _tables(workspace: Workspace, modules: int, rng: Random) -> Iterator[Table]:
    index, known = Index(workspace.project.toolchain), workspace.project.modules
    paths = sorted(path for path, module in known.items() if module.olean.exists())
    lengths = [path.stat().st_size + 1 for path in paths]
    for path in sorted(set(rng.choices(paths, lengths, k=modules) if paths else ())):
        workspace.listener(Progress(f"Ranking in {workspace.name(path)}"))
        document = workspace.quick_snapshot(path, SourceText(read_bytes(path))).document
        cited = citations(known[path].olean)
        yield from workspace.ask(partial(_of_module, index, cited, rng), document)


def _of_module(
    index: Index, cited: Mapping[str, list[str]], rng: Random, session: Session
) -> list[Table]:
    """Each theorem is shown only what precedes it."""
    session.load()
    scope, own = index.scope(session), index.above(session, None, sys.maxsize)
    tables = []
    for theorem in rng.sample(own, min(len(own), _THEOREMS_OF_A_MODULE)):
        earlier = [entry for entry in own if entry.command < theorem.command]
        found = candidates(scope, earlier, dict.fromkeys(theorem.symbols, 1.0), theorem.name)
        rows = [(*signs, entry.name in cited.get(theorem.name, ())) for entry, signs in found]
        if any(row[-1] for row in rows):
            tables.append(np.array(rows, dtype=np.float64))
    return tables
