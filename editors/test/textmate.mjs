// Prints, for each line of a file, the scopes that VS Code's engine gives it.

import { readFileSync } from "node:fs";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

/** @type {(path: string) => Buffer} */
const beside = (path) => readFileSync(new URL(path, import.meta.url));

/** @type {Record<string, string | undefined>} */
const grammars = {
  "source.ap": "../../grammar/textmate/ap.tmLanguage.json",
  "source.python": "../node_modules/tm-grammars/grammars/python.json",
  "source.rust": "../node_modules/tm-grammars/grammars/rust.json",
};

await oniguruma.loadWASM(beside("../node_modules/vscode-oniguruma/release/onig.wasm"));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scope) => (grammars[scope] ? JSON.parse(beside(grammars[scope]).toString()) : null),
});
const grammar = await registry.loadGrammar("source.ap");
if (!grammar) throw new Error("the grammar did not load");

let state = textmate.INITIAL;
for (const line of readFileSync(process.argv[2], "utf8").split(/\r?\n/)) {
  const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
  console.log([...new Set(tokens.flatMap((token) => token.scopes))].join(" "));
  state = ruleStack;
}
