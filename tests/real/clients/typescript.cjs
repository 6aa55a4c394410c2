// List, call and search with the TypeScript SDK, and print what came back. Arguments: the query, then the command.
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

async function main(query, command, ...args) {
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(new StdioClientTransport({ command, args }));
  try {
    const list = await client.listTools();
    const small = await client.callTool({ name: "add", arguments: { a: 2, b: 3 } });
    const summary = await client.callTool({ name: "export_orders", arguments: {} });
    const [response_id] = summary.content[0].text.match(/resp_[0-9a-f]{12}/);
    const search = await client.callTool({ name: "query_response", arguments: { response_id, query } });
    console.log(JSON.stringify({ list, small, summary, search }));
  } finally {
    await client.close();
  }
}

main(...process.argv.slice(2));
