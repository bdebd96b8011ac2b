"""The gate's result for a terminal, for GitHub, as SARIF and as JUnit."""

import json
import re
import secrets
from collections import Counter
from collections.abc import Iterator
from typing import get_args
from urllib.parse import quote
from xml.etree import ElementTree

from sorryless.ci.findings import CHECKS, Check, Fate, GateFinding, GateResult
from sorryless.markdown import code, prose

# GitHub's limit on a step summary is 1 MiB.
_MOST_SUMMARY_ROWS = 200
_LONGEST_MESSAGE = 1000

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_IF_MEANT = "If that is meant, run `sorryless ci accept --loosen`."
_RULES: dict[Check, tuple[str, str]] = {
    "build": ("The project does not build.", "Run `lake build`, or `sorryless repair`."),
    "kernel": ("The kernel rejects a built module.", "Remove what bypasses the kernel."),
    "regression": ("A declaration was proved, and is not.", "Run `sorryless repair`."),
    "hole": ("There is a new hole.", f"Run `sorryless prove`. {_IF_MEANT}"),
    "axiom": ("A declaration rests on a new axiom.", f"See `sorryless ci why`. {_IF_MEANT}"),
    "statement": ("A theorem is gone, or says something else.", _IF_MEANT),
    "claim": ("A claim fails.", "Run `sorryless ci claims`."),
    "perturb": ("A claim does not notice a planted fault.", "Run `sorryless ci perturb`."),
    "orphan": ("Nothing builds a Lean file.", "Import it, or delete it."),
    "blueprint": ("The blueprint disagrees with the Lean source.", "Correct its names and marks."),
    "step": ("A step fails.", "Run its command in the project's root."),
    "budget": ("A ceiling is passed.", "Lower the cost, or raise the ceiling in sorryless.toml."),
    "docs": ("A link leads nowhere.", "Correct the link."),
    "drift": ("A derived file is not current.", "Run `sorryless ci emit`."),
    "baseline": ("The baseline is behind, or the policy is looser.", "Run `sorryless ci accept`."),
}

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def text_lines(result: GateResult) -> Iterator[str]:
    """No escape sequence of a step's output reaches the terminal."""
    return (_CONTROL.sub("?", line) for line in _text_lines(result))


def _text_lines(result: GateResult) -> Iterator[str]:
    for claim in result.claims:
        yield f"PASS {claim.name}" if claim.passed else f"FAIL {claim.name}: {claim.reason}"
    for step in result.steps:
        reason = f": {step.message}" if step.status == "skipped" and step.message else ""
        yield f"step {step.id}: {step.status}{reason}"
    for status in get_args(Fate):
        for mutant in (mutant for mutant in result.mutants if mutant.status == status):
            yield f"{status}: {mutant.name}, {mutant.file}:{mutant.line}: {mutant.reason}"
            yield from (f"  {line}" for line in mutant.diff.splitlines()[2:] if line[0] in "+-")
    for finding in result.findings:
        place = f"{finding.file}:{finding.line}:{finding.column}"
        message = finding.message.replace("\n", "\n  ")
        yield f"{place}: {_level(finding)}: [{finding.check}] {message}"
    yield from (f"Wrote {name}" for name in result.written)
    yield verdict(result)


def verdict(result: GateResult) -> str:
    blocking = sum(finding.blocking for finding in result.findings)
    counts = {
        "Blocking findings": blocking,
        "Advice": len(result.findings) - blocking,
        "Declarations": result.declarations,
        "Claims": len(result.claims),
        "Steps": len(result.steps),
        "Mutants": len(result.mutants),
    }
    shown = "".join(f" {what}: {count}." for what, count in counts.items() if count)
    return ("Green." if result.ok else "Red.") + shown


def github_lines(result: GateResult) -> Iterator[str]:
    """Annotations, and then the plain text, in which nothing is read as a command."""
    for finding in result.findings:
        properties = {
            "file": result.prefix + finding.file,
            "line": finding.line,
            "col": finding.column,
            "title": f"{finding.check}: {finding.name}",
        }
        shown = ",".join(f"{key}={_escaped(str(v), ':,')}" for key, v in properties.items())
        yield f"::{_level(finding)} {shown}::{_escaped(finding.message)}"
    token = secrets.token_hex(16)
    yield from (f"::stop-commands::{token}", *text_lines(result), f"::{token}::")


def step_summary(result: GateResult) -> str:
    lines = [f"### Sorryless: {verdict(result)}", ""]
    if result.findings:
        lines += ["| | Check | Where | Finding |", "|---|---|---|---|"]
    for finding in result.findings[:_MOST_SUMMARY_ROWS]:
        where = code(f"{result.prefix}{finding.file}:{finding.line}")
        message = prose(finding.message[:_LONGEST_MESSAGE])
        lines.append(f"| {_level(finding)} | {finding.check} | {where} | {message} |")
    if (more := len(result.findings) - _MOST_SUMMARY_ROWS) > 0:
        lines += ["", f"The log has {more} more."]
    return _CONTROL.sub("?", "\n".join(lines)) + "\n"


def sarif(result: GateResult) -> Iterator[str]:
    def located(finding: GateFinding) -> dict[str, object]:
        uri = quote(result.prefix + finding.file, errors="surrogateescape")
        region = {"startLine": finding.line, "startColumn": finding.column}
        # In SARIF's messages, braces are place holders and brackets are links.
        text = re.sub(r"([\[\]])", r"\\\1", finding.message).replace("{", "{{").replace("}", "}}")
        location = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
        return {
            "ruleId": finding.check,
            "level": _level(finding),
            "message": {"text": text},
            "locations": [location],
        }

    def rule(check: Check) -> dict[str, object]:
        fault, remedy = _RULES[check]
        return {
            "id": check,
            "shortDescription": {"text": fault},
            "fullDescription": {"text": f"{fault} {remedy}"},
            "help": {"text": remedy},
        }

    run = {
        "tool": {"driver": {"name": "Sorryless", "rules": [rule(check) for check in CHECKS]}},
        "columnKind": "unicodeCodePoints",
        "results": [located(finding) for finding in result.findings],
    }
    yield json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def junit(result: GateResult) -> Iterator[str]:
    """One case for each finding, and for each claim and step that passed. Advice is skipped."""
    suite = ElementTree.Element("testsuite", name="sorryless")
    seen: Counter[tuple[str, str]] = Counter()

    def case(group: str, name: str, **place: str) -> ElementTree.Element:
        seen[group, name] += 1  # GitLab drops a case whose name it has seen.
        name += f" ({count})" if (count := seen[group, name]) > 1 else ""
        return ElementTree.SubElement(suite, "testcase", place, classname=group, name=name)

    for finding in result.findings:
        place = {"file": result.prefix + finding.file, "line": str(finding.line)}
        parent = case(finding.check, finding.name, **place)
        tag = "failure" if finding.blocking else "skipped"
        ElementTree.SubElement(parent, tag, message=finding.message).text = finding.message
    passed = [("claim", claim.name) for claim in result.claims if claim.passed]
    passed += [("step", step.id) for step in result.steps if step.status == "passed"]
    for group, name in [*passed, ("gate", "gate")] if result.ok else passed:
        case(group, name)
    for key, tag in (("tests", "testcase"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(key, str(len(suite.findall(tag))))
    (suites := ElementTree.Element("testsuites")).append(suite)
    ElementTree.indent(suites)
    yield _CONTROL.sub("?", ElementTree.tostring(suites, "unicode"))


FORMATS = {"github": github_lines, "sarif": sarif, "junit": junit}


def _level(finding: GateFinding) -> str:
    return "error" if finding.blocking else "warning"


def _escaped(text: str, also: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in "%\r\n" + also else c for c in text)
