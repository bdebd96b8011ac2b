// Starts `sorryless lsp`, sends it the commands at the cursor, and shows what it has found.

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient, State } from "vscode-languageclient/node";

const ACTIONS = ["fill", "fillAll", "test", "repair", "shorten", "sketch", "askModel"];
const COUNTED = { proof: "$(check)", false: "$(warning)" };

let client: LanguageClient | undefined;
let starting = Promise.resolve();

export function activate(context: vscode.ExtensionContext): void {
  const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Left);
  const showStatus = () => {
    describe(status);
  };
  const restart = () => (starting = starting.then(() => start(showStatus)));
  context.subscriptions.push(
    status,
    vscode.commands.registerCommand("sorryless.restart", restart),
    ...ACTIONS.map((name) => vscode.commands.registerCommand(`sorryless.atCursor.${name}`, () => atCursor(name))),
    vscode.languages.onDidChangeDiagnostics(showStatus),
    vscode.window.onDidChangeActiveTextEditor(showStatus),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("sorryless") && restart()),
  );
  void restart();
}

export async function deactivate(): Promise<void> {
  const last = client;
  client = undefined;
  if (last?.isRunning()) await last.dispose();
}

async function start(showStatus: () => void): Promise<void> {
  const settings = vscode.workspace.getConfiguration("sorryless");
  const command = settings.get("path", "sorryless");
  try {
    await deactivate();
    await promisify(execFile)(command, ["lsp", "--help"]);
    client = new LanguageClient(
      "Sorryless",
      { command, args: ["lsp"] },
      {
        documentSelector: [{ scheme: "file", pattern: "**/*.lean" }],
        initializationOptions: { auto: settings.get("auto", true) },
      },
    );
    client.onDidChangeState(showStatus);
    await client.start();
  } catch (error) {
    void explain(command, error as NodeJS.ErrnoException);
  }
  showStatus();
}

async function explain(command: string, error: NodeJS.ErrnoException): Promise<void> {
  const cause = error.code === "ENOENT" ? "was not found" : `does not start its server: ${error.message}`;
  const text = `Sorryless: the program "${command}" ${cause}. Install it, or give its full path in the settings.`;
  if (await vscode.window.showErrorMessage(text, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "sorryless.path");
  }
}

async function atCursor(name: string): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  await starting;
  if (!client?.isRunning()) {
    await vscode.commands.executeCommand("sorryless.restart");
  }
  if (editor && client?.isRunning()) {
    const convert = client.code2ProtocolConverter;
    const place = { uri: convert.asUri(editor.document.uri), position: convert.asPosition(editor.selection.active) };
    await client.sendRequest(ExecuteCommandRequest.type, { command: `sorryless.${name}`, arguments: [place] });
  }
}

function describe(status: vscode.StatusBarItem): void {
  const file = vscode.window.activeTextEditor?.document.uri;
  if (!file?.path.endsWith(".lean")) {
    status.hide();
    return;
  }
  const found = client?.diagnostics?.get(file) ?? [];
  const counts = Object.entries(COUNTED).flatMap(([code, icon]) => {
    const count = found.filter((diagnostic) => diagnostic.code === code).length;
    return count ? [`${icon} ${String(count)}`] : [];
  });
  const isOff = !client || client.state === State.Stopped;
  status.text = isOff ? "$(error) Sorryless" : ["Sorryless", ...counts].join(" ");
  status.tooltip = isOff ? "The server is not running. Click to start it." : "Proofs found, and false statements";
  status.command = isOff ? "sorryless.restart" : "workbench.actions.view.problems";
  status.show();
}
