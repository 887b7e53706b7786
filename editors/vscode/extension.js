const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {vscode.ExtensionContext} context */
exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("ap").get("path", "ap");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ language: "ap", scheme }));
  const client = new LanguageClient("ap", "AP patches", { command, args: ["lsp"] }, { documentSelector });
  context.subscriptions.push(client);
  await client.start();
};
