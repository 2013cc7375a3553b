import { config } from "settle-iac";
import * as local from "settle-iac/local";

const port = config.require("port");

const page = new local.File("page", { path: "site/index.html", content: "<h1>Done means done</h1>\n" });

const web = new local.Service("web", {
  command: ["node", "server.mjs", page.path],
  env: { PORT: port },
  probe: { http: `http://127.0.0.1:${port}/health` },
});

export const url = `http://127.0.0.1:${port}/`;
export const pid = web.pid;
