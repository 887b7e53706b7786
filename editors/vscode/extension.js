const { execFile } = require("node:child_process");
const { promisify } = require("node:util");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { shareUnsavedFiles } = require("./unsaved");

/** What the running server needs to have disposed of. @type {{ dispose(): unknown }[]} */
let running = [];

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  // One at a time, so that no server is left behind.
  let started = restart();
  const queueRestart = () => (started = started.then(restart, restart));
  context.subscriptions.push(
    vscode.workspace.onDidGrantWorkspaceTrust(queueRestart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("ap.path") && queueRestart()),
    vscode.commands.registerCommand("ap.restart", queueRestart),
  );
  return started;
};

exports.deactivate = stop;

async function stop() {
  const parts = running;
  running = [];
  await Promise.allSettled(parts.map((part) => part.dispose()));
}

async function restart() {
  await stop();
  if (!vscode.workspace.isTrusted) return;
  const command = vscode.workspace.getConfiguration("ap").get("path", "ap");
  try {
    await promisify(execFile)(command, ["lsp", "--help"]);
  } catch {
    void offerSettings(command);
    return;
  }
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "ap", scheme }));
  const client = new LanguageClient("ap", "AP patches", { command, args: ["lsp"] }, { documentSelector });
  running = [shareUnsavedFiles(client), client];
  await client.start();
}

/** @param {string} command */
async function offerSettings(command) {
  const message = `Cannot run ${command}, so patches are not checked. Put ap on the PATH, or set ap.path.`;
  if (await vscode.window.showErrorMessage(message, "Open settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "ap.path");
  }
}
