import { type Files, Project } from "../support/index.ts";

/**
 * A cloud of JSON files under `cloud/`, steered by files beside it: `down` makes it unreachable, `NAME.slow` keeps
 * an object pending, and `NAME.stuck` keeps its create call in flight.
 */
const BOX = `
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { defineResource } from "settle-iac";

const path = (name) => new URL(name, import.meta.url);
const file = (id) => path("cloud/" + id + ".json");
const outputsOf = ({ name, zone = "a" }) => ({ url: name + "." + zone });
const save = (inputs) => {
  mkdirSync(path("cloud"), { recursive: true });
  writeFileSync(file(inputs.name), JSON.stringify(inputs));
  return { id: inputs.name, outputs: outputsOf(inputs) };
};

export const Box = defineResource({
  type: "demo.Box",
  replaceOn: ["name", "zone"],
  async create(inputs, ctx) {
    if (inputs.leak) setInterval(() => {}, 1000);
    if (existsSync(path(inputs.name + ".stuck"))) ctx.log("stuck");
    while (existsSync(path(inputs.name + ".stuck"))) await sleep(20);
    return save(inputs);
  },
  async observe({ id }) {
    if (existsSync(path("down"))) throw new Error("connection refused");
    if (!existsSync(file(id))) return { status: "gone" };
    if (existsSync(path(id + ".slow"))) return { status: "pending", detail: readFileSync(path(id + ".slow"), "utf8") };
    const inputs = JSON.parse(readFileSync(file(id), "utf8"));
    return { status: "ready", inputs, outputs: outputsOf(inputs) };
  },
  async update(_, next) {
    return save(next);
  },
  async delete({ id }) {
    rmSync(file(id), { force: true });
  },
});
`;

/** A program whose own text starts on line 2. */
export function infra(body: string): Files {
  const imports =
    'import { Component, config, effect, expand, secret } from "settle-iac"; import { Box } from "./box.ts";';
  return { "infra.ts": `${imports}\n${body}\n` };
}

export function boxProject(body: string, files: Files = {}): Project {
  return new Project({ "box.ts": BOX, ...infra(body), ...files }, { name: "café infra" });
}

export const PAIR = `const db = new Box("db", { name: "db", zone: "a", size: 1 });
const app = new Box("app", { name: "app", link: db.url });
export const url = app.url;`;
