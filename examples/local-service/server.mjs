// Serves one page. Like most real services, it listens well before it is healthy.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

const WARM_UP_SECONDS = 1.5;

createServer(async (_, response) => {
  if (process.uptime() < WARM_UP_SECONDS) response.writeHead(503).end("warming up\n");
  else response.writeHead(200, { "content-type": "text/html" }).end(await readFile(process.argv[2]));
}).listen(Number(process.env.PORT), "127.0.0.1");
