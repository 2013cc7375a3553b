// SEED and ROUNDS make a longer run of it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Component } from "../../src/index.ts";
import { terraform } from "../../src/providers/terraform/index.ts";
import { needs, startMoto } from "../support/index.ts";
import { TestStack } from "../terraform/rigs/stack.ts";
import { declare, editsOf, FIRST, KEYED, listed, wanted } from "./edits.ts";

const { SEED = 2, ROUNDS = 8 } = process.env;

class Box extends Component {
  constructor(name) {
    super("test.Box", name);
  }
}

test(
  "after each random edit to an aws program, moto lists what the program says",
  needs("moto", "hashicorp/aws"),
  async (t) => {
    const moto = await startMoto();
    const stack = new TestStack(FIRST, (program) => {
      const boxes = new Map();
      const parentOf = (name) => boxes.get(name) ?? boxes.set(name, new Box(name)).get(name);
      declare(terraform("hashicorp/aws", moto.awsConfig), parentOf, program);
    });
    await stack.run("up");

    const { order } = await stack
      .edit({ items: FIRST.items.map((item) => ({ ...item, label: `${item.kind}-renamed` })) })
      .run("up");
    const { plan } = await stack.edit(FIRST).run("up");
    const moved = plan.steps
      .filter(({ movedFrom, action }) => movedFrom && action === "same")
      .map(({ address }) => address.split(":")[0]);
    assert.deepEqual(
      KEYED.filter((type) => !moved.includes(type)),
      [],
      order.join(),
    );

    const done = new Set();
    for (const { program, said } of editsOf(Number(SEED), Number(ROUNDS))) {
      const { ok, errors } = await stack.edit(program).attempt("up");
      const story = `after ${said.join(", ")}: ${JSON.stringify([errors, program])}`;
      assert.ok(ok, story);
      assert.deepEqual(await listed(moto), wanted(program), story);
      for (const edit of said) done.add(edit);
    }
    t.diagnostic([...done].join(", "));
    assert.equal(done.size, 7);
  },
);
