const vscode = require("vscode");
const { State } = require("vscode-languageclient/node");

/**
 * Keeps each file open in the server for as long as it has unsaved changes.
 * A wider document selector would do that too, but would offer ap as the formatter of every language.
 * @param {import("vscode-languageclient/node").LanguageClient} client
 */
exports.shareUnsavedFiles = (client) => {
  /** @type {Set<string>} */
  const shared = new Set();

  /** @param {vscode.TextDocument} document */
  function share(document) {
    if (document.uri.scheme !== "file" || !client.isRunning()) return;
    const { languageId, version } = document;
    const uri = document.uri.toString();
    if (!document.isDirty || document.isClosed || languageId === "ap") {
      if (shared.delete(uri)) void client.sendNotification("textDocument/didClose", { textDocument: { uri } });
    } else if (shared.has(uri)) {
      const contentChanges = [{ text: document.getText() }];
      void client.sendNotification("textDocument/didChange", { textDocument: { uri, version }, contentChanges });
    } else {
      shared.add(uri);
      const textDocument = { uri, languageId, version, text: document.getText() };
      void client.sendNotification("textDocument/didOpen", { textDocument });
    }
  }

  return vscode.Disposable.from(
    client.onDidChangeState(({ newState }) => {
      shared.clear();
      if (newState === State.Running) vscode.workspace.textDocuments.forEach(share);
    }),
    vscode.workspace.onDidOpenTextDocument(share),
    vscode.workspace.onDidChangeTextDocument((change) => share(change.document)),
    vscode.workspace.onDidSaveTextDocument(share),
    vscode.workspace.onDidCloseTextDocument(share),
  );
};
