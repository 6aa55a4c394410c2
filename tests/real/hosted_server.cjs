// The tools of hosted_server.py on the TypeScript SDK, over the transport that the argument names. It prints its URL.
const { randomUUID } = require("node:crypto");
const { createServer } = require("node:http");
const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { SSEServerTransport } = require("@modelcontextprotocol/sdk/server/sse.js");
const { StreamableHTTPServerTransport } = require("@modelcontextprotocol/sdk/server/streamableHttp.js");
const { z } = require("zod");

const kind = process.argv[2];
const textResult = (text) => ({ content: [{ type: "text", text }] });
let stopped = 0;

function newServer() {
  const server = new McpServer({ name: "hosted", version: "1" });
  server.registerTool("repeat", { inputSchema: { text: z.string(), times: z.number() } }, ({ text, times }) =>
    textResult(Array.from({ length: times }, (_, number) => `${number} ${text}\n`).join("")),
  );
  server.registerTool("wait", {}, async ({ signal, sendNotification, _meta }) => {
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
    await sendNotification({ method: "notifications/progress", params: { ..._meta, progress: 1 } });
    await aborted;
    stopped += 1;
    return textResult("waited");
  });
  server.registerTool("count_stopped", {}, () => textResult(String(stopped)));
  return server;
}

const sessions = new Map();

async function serveOlder(request, response) {
  const transport = sessions.get(new URL(request.url, "http://host").searchParams.get("sessionId"));
  if (transport) return transport.handlePostMessage(request, response);
  if (request.method !== "GET") return response.writeHead(404).end("Cannot POST");
  const opened = new SSEServerTransport("/messages", response);
  sessions.set(opened.sessionId, opened);
  await newServer().connect(opened);
}

async function serveStreamable(request, response) {
  let transport = sessions.get(request.headers["mcp-session-id"]);
  if (!transport) {
    transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      enableJsonResponse: kind === "json",
      onsessioninitialized: (id) => sessions.set(id, transport),
    });
    await newServer().connect(transport);
  }
  await transport.handleRequest(request, response);
}

const listener = createServer(kind === "sse" ? serveOlder : serveStreamable);
listener.listen(Number(process.argv[3] ?? 0), "127.0.0.1", () =>
  console.log(`http://127.0.0.1:${listener.address().port}/mcp`),
);
