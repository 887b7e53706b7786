// Drives `ap mcp` with the official SDK. Takes the program, a patch that applies and one that does not.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, good, bad] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["mcp"] }));

/** @type {(name: string, input: Record<string, unknown>, isError: boolean, text: RegExp) => Promise<void>} */
const expect = async (name, input, isError, text) => {
  const result = await client.callTool({ name, arguments: input });
  assert.match(JSON.stringify(result.content), text);
  assert.equal(result.isError ?? false, isError);
};

const { tools } = await client.listTools();
assert.deepEqual(tools.map((tool) => tool.name).sort(), ["apply", "check", "context", "guide", "undo"]);
assert.ok(tools.every((tool) => tool.description));
assert.equal(client.getServerVersion()?.name, "ap");

await expect("guide", {}, false, /snippet/);
await expect("context", { outline: ["*.py"] }, false, /def a\(\):/);
await expect("check", { patch: good }, false, /Would apply/);
await expect("apply", { patch: bad }, true, /snippet-not-found/);
await expect("apply", { patch: good }, false, /Applied 2 edits/);
assert.equal(readFileSync("b.txt", "utf8"), "new\n");
await expect("undo", {}, false, /b\.txt/);
assert.equal(readFileSync("b.txt", "utf8"), "old\n");
await client.close();
