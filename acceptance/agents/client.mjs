// Relays calls to an MCP server through the TypeScript SDK: a JSON line in, a JSON line out.
//
//   node client.mjs stdio
//   node client.mjs URL HEADERS_AS_JSON
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target, headers] = process.argv.slice(2);
const client = new Client({ name: "acceptance", version: "1" });
await client.connect(
  target === "stdio"
    ? new StdioClientTransport({ command: "overlane", args: ["mcp"], env: process.env })
    : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: JSON.parse(headers) } }),
);

for await (const line of createInterface({ input: process.stdin })) {
  const { giveUpAfter, ...call } = JSON.parse(line);
  const reply = call.name ? client.callTool(call, undefined, { timeout: giveUpAfter }) : client.listTools();
  console.log(JSON.stringify(await reply.catch((error) => ({ thrown: error.message }))));
}
await client.close();
