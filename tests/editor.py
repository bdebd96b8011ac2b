"""An editor's side of the protocol, with no library between it and the bytes."""

import itertools
import json
import subprocess
import threading
from contextlib import suppress

import psutil
from support import COMMAND, wait_until

CAPABLE = {
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
    "window": {"workDoneProgress": True},
}


def position(text, index):
    """In UTF-16, as the protocol has it unless both sides agree on another encoding."""
    *above, line = text[:index].split("\n")
    return {"line": len(above), "character": len(line.encode("utf-16-le")) // 2}


def index_of(text, place):
    lines = text.split("\n")
    units = lines[place["line"]].encode("utf-16-le")[: 2 * place["character"]]
    return sum(len(line) + 1 for line in lines[: place["line"]]) + len(units.decode("utf-16-le"))


def edited(text, edit):
    (edits,) = (
        edit["changes"].values() if "changes" in edit else [edit["documentChanges"][0]["edits"]]
    )
    for each in reversed(edits):
        start, end = (index_of(text, each["range"][side]) for side in ("start", "end"))
        text = text[:start] + each["newText"] + text[end:]
    return text


class Editor:
    """Keeps texts, and all that the server has sent."""

    def __init__(self, root, capabilities=CAPABLE, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([*COMMAND, "lsp"], cwd=root, **pipes)
        self.texts, self.versions, self.received = {}, {}, []
        self._ids, self._replies, self._writing = itertools.count(), {}, threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
        self.initialized = self.ask(
            "initialize", capabilities=capabilities, initializationOptions=options, processId=None
        )
        self.tell("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        self.process.wait()

    def children(self):
        found = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in found if is_alive(child)]

    def workers(self):
        found = []
        for child in self.children():
            with suppress(psutil.Error):
                found += [child] if child.name() == "worker" else []
        return found

    def tell(self, method, **params):
        self._send({"method": method, "params": params})

    def begin(self, method, **params):
        self._send({"id": (number := next(self._ids)), "method": method, "params": params})
        return number

    def reply(self, number):
        return wait_until(lambda: self._replies.get(number))

    def ask(self, method, **params):
        reply = self.reply(self.begin(method, **params))
        assert "error" not in reply, reply
        return reply["result"]

    def sent(self, method):
        return [message["params"] for message in [*self.received] if message["method"] == method]

    def type(self, path, text):
        """Opens the file with this text, or changes it to that."""
        uri, is_new = path.as_uri(), path not in self.texts
        self.texts[path], self.versions[path] = text, self.versions.get(path, 0) + 1
        item = {"uri": uri, "version": self.versions[path]}
        if is_new:
            self.tell(
                "textDocument/didOpen", textDocument={**item, "languageId": "lean4", "text": text}
            )
        else:
            self.tell("textDocument/didChange", textDocument=item, contentChanges=[{"text": text}])

    def diagnostics(self, path):
        """The last that are about the text as it is."""
        own = [p for p in self.sent("textDocument/publishDiagnostics") if p["uri"] == path.as_uri()]
        return (
            own[-1]["diagnostics"] if own and own[-1].get("version") == self.versions[path] else []
        )

    def diagnostic(self, path, words):
        return wait_until(
            lambda: next((d for d in self.diagnostics(path) if words in d["message"]), None)
        )

    def actions(self, path, at="sorry", **context):
        """Those where the text first has `at`, or at that index."""
        text = self.texts[path]
        place = position(text, at if isinstance(at, int) else text.index(at))
        return self.ask(
            "textDocument/codeAction",
            textDocument={"uri": path.as_uri()},
            range={"start": place, "end": place},
            context={"diagnostics": [], **context},
        )

    def action(self, path, title, at="sorry"):
        (found,) = (a for a in self.actions(path, at) if a["title"].startswith(title))
        return found

    def start(self, action):
        call = action["command"]
        return self.begin(
            "workspace/executeCommand", command=call["command"], arguments=call["arguments"]
        )

    def take(self, path, title, at="sorry"):
        """Carries the action out, and returns what the server has said meanwhile."""
        action, before = self.action(path, title, at), len(self.received)
        edits = [action["edit"]] if "edit" in action else []
        if "command" in action:
            assert "error" not in self.reply(self.start(action))
        new = self.received[before:]
        for edit in edits + [
            m["params"]["edit"] for m in new if m["method"] == "workspace/applyEdit"
        ]:
            self.type(path, edited(self.texts[path], edit))
        return "".join(m["params"]["message"] for m in new if m["method"] == "window/showMessage")

    def _send(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _listen(self):
        stream = self.process.stdout
        while line := stream.readline():
            while stream.readline().strip():
                pass
            message = json.loads(stream.read(int(line.partition(b":")[2])))
            if "method" not in message:
                self._replies[message["id"]] = message
                continue
            self.received.append(message)
            if "id" in message:
                is_edit = message["method"] == "workspace/applyEdit"
                with suppress(ValueError, BrokenPipeError):
                    self._send(
                        {"id": message["id"], "result": {"applied": True} if is_edit else None}
                    )


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
