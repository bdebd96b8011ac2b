"""What `list` and `prove` print when they speak SorryDB's formats."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import NoReturn

from typer import Exit

from sorryless.cli.options import watched
from sorryless.errors import InputError
from sorryless.options import Options, Reading


def file_among(paths: list[Path]) -> Path | None:
    return next((path for path in paths if path.suffix == ".json"), None)


def list_records(paths: list[Path], options: Reading) -> NoReturn:
    from sorryless import api
    from sorryless.report import terminal

    records, problems = watched(api.sorrydb_records, paths, **options)
    print(json.dumps({"sorries": records}, indent=2))
    terminal.print_problems(tuple(problems))
    raise Exit(max((problem.exit_code for problem in problems), default=0))


def answer(file: Path, checkouts: list[Path], options: Options) -> NoReturn:
    from sorryless import api

    if len(checkouts) > 1:
        raise InputError("SorryDB records go with one checkout")
    answers = watched(api.sorrydb_answers, file, *checkouts[:1], **options)
    print(json.dumps([asdict(found) for found in answers], indent=2))
    raise Exit(0 if all(found.proof_verified for found in answers) else 1)
