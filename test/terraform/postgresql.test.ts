import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import pg from "pg";
import { terraform } from "../../src/providers/terraform/index.ts";
import { manualDeadline, needs, startPostgres } from "../support/index.ts";
import { each, pathsOf, TestStack } from "./rigs/stack.ts";

const SOURCE = "cyrilgdn/postgresql";

describe("postgresql, on a real server", needs("postgres", SOURCE, "hashicorp/random"), () => {
  let server;
  before(async () => {
    server = await startPostgres();
  });
  const role = (name, inputs = {}, options = {}) =>
    terraform(SOURCE).resource("postgresql_role", name, { name, ...inputs }, options);
  const stackOf = (settings, body) =>
    new TestStack<any>(settings, (now) => {
      terraform(SOURCE, server.providerConfig);
      return body(now);
    });
  const rolesLike = async (pattern) =>
    (await server.query(`select rolname from pg_roles where rolname like '${pattern}'`)).length;

  test("another server is refused, and a database that is there already is not taken over", async () => {
    const other = await startPostgres();
    const stack = new TestStack<any>({ config: server.providerConfig }, ({ config }) => {
      terraform(SOURCE, config).resource("postgresql_database", "db", { name: "pinned" });
    });
    await stack.run("up");
    await other.query("create database pinned");
    stack.edit({ config: other.providerConfig });
    assert.equal((await stack.attempt("destroy")).errors[0].code, "provider-identity-changed");

    const rival = new TestStack({}, () => {
      terraform(SOURCE, other.providerConfig).resource("postgresql_database", "db", { name: "pinned" });
    });
    assert.equal((await rival.attempt("up")).errors[0].code, "name-taken");
    for (const each of [server, other]) {
      assert.equal((await each.query("select 1 from pg_database where datname = 'pinned'")).length, 1);
    }
  });

  test("roles, a database and a schema are created, updated, repaired, replaced and destroyed", async () => {
    const stack = stackOf({ limit: undefined, reversed: false, encoding: "UTF8" }, ({ limit, reversed, encoding }) => {
      const groups = [role("app_read").name, role("app_write").name];
      const owner = role("app", {
        login: true,
        connection_limit: limit,
        roles: reversed ? groups.toReversed() : groups,
      }).name;
      const postgres = terraform(SOURCE);
      postgres.resource("postgresql_database", "db", { name: "app", owner, encoding, lc_collate: "C", lc_ctype: "C" });
      postgres.resource("postgresql_schema", "schema", { name: "app", owner });
    });
    const limit = async () =>
      (await server.query("select rolconnlimit from pg_roles where rolname = 'app'"))[0].rolconnlimit;
    assert.deepEqual((await stack.converge()).actions, each("create", "app_read app_write app db schema"));
    assert.deepEqual((await stack.edit({ reversed: true }).run("preview")).actions, {});
    assert.deepEqual((await stack.edit({ limit: 5 }).converge()).actions, { app: "update" });

    await server.query("alter role app connection limit 9");
    const repaired = await stack.converge();
    assert.deepEqual(repaired.step("app").drift, [{ path: ["connection_limit"], before: 5, after: 9 }]);
    assert.equal(await limit(), 5);

    const replaced = await stack.edit({ encoding: "SQL_ASCII" }).converge();
    assert.deepEqual(replaced.actions, { db: "replace" });
    assert.deepEqual(pathsOf(replaced.step("db").changes.filter((change) => change.forcesReplacement)), ["encoding"]);
    await stack.run("destroy");
    assert.equal(await rolesLike("app%"), 0);
  });

  test("a write-only password is never stored or shown, and changes with its version", async () => {
    const stack = stackOf({ password_wo: "first-canary", password_wo_version: "1" }, (inputs) => ({
      role: role("wo", { login: true, ...inputs }),
    }));
    const signIn = async (password) => {
      const client = new pg.Client({
        host: server.host,
        port: server.port,
        database: "postgres",
        user: "wo",
        password,
      });
      await client.connect().finally(() => client.end());
    };
    await stack.converge();
    assert.deepEqual((await stack.edit({ password_wo: "second-canary" }).converge()).actions, {});
    await signIn("first-canary");
    assert.deepEqual((await stack.edit({ password_wo_version: "2" }).converge()).actions, { wo: "update" });
    await signIn("second-canary");
    assert.doesNotMatch(JSON.stringify([stack.events, await stack.outputs()]), /-canary/);
    assert.deepEqual(stack.project.filesHolding("-canary"), []);
  });

  test("a role that owns a table is in use: its record stays, and its delete goes through once it is free", async () => {
    const deadline = manualDeadline();
    const stack = stackOf(
      { wait: deadline.duration },
      ({ wait }) => void role("busy", { skip_reassign_owned: true }, { timeouts: { delete: wait } }),
    );
    await stack.converge();
    await server.query("create table held (); alter table held owner to busy");
    const { ok, errors } = await stack.attempt("destroy", {
      onEvent: ({ phase }) => phase === "parked" && deadline.expire(),
    });
    assert.equal(ok, false);
    assert.match(JSON.stringify(errors), /some objects depend on it/);

    await stack.edit({ wait: "2m" }).run("up");
    const onEvent = ({ phase }) => phase === "parked" && server.query("drop table if exists held");
    assert.deepEqual((await stack.run("destroy", { onEvent })).order, ["delete busy"]);
    assert.equal(await rolesLike("busy"), 0);
  });

  test("a config that is unknown at plan is not used until it is known", async () => {
    const stack = new TestStack({}, () => {
      const port = terraform("random").resource("random_integer", "port", {
        min: server.port,
        max: server.port,
      }).result;
      terraform(SOURCE, { ...server.providerConfig, port }).resource("postgresql_role", "late", { name: "late" });
    });
    assert.deepEqual((await stack.run("preview")).step("late").waitingFor.length, 1);
    await stack.converge();
    assert.equal(await rolesLike("late"), 1);
  });

  test("a server that is down could not be asked, and nothing is taken for gone", async () => {
    const stack = stackOf({}, () => void role("patient"));
    await stack.converge();
    await server.stop();
    const down = await stack.attempt("up").finally(() => server.start());
    assert.deepEqual([down.outcome, down.step("patient").hold], ["could-not-ask", "could-not-ask"]);
    assert.deepEqual((await stack.run("preview")).actions, {});
  });
});
