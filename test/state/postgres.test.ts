import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { hermeticEnv, needs, startPostgres, tempDir } from "../support/index.ts";
import { conformance } from "./conformance.ts";
import { contents, memo, openStore, problem, save, startLink } from "./helpers.ts";

describe("the PostgreSQL store", needs("postgres"), () => {
  let server;
  let schemas = 0;
  before(async () => {
    server = await startPostgres();
    await server.query("CREATE ROLE reader LOGIN PASSWORD 'reader' IN ROLE pg_read_all_data");
  });

  const newPlace = async () => ({
    url: `${server.url}?schema=p${++schemas}`,
    projectDir: tempDir(),
    env: hermeticEnv(),
  });
  const withUrl = (place, parts) => ({ ...place, url: Object.assign(new URL(place.url), parts).href });

  describe("conforms", { concurrency: 3 }, () => {
    conformance({
      place: newPlace,
      async dump(place) {
        const schema = new URL(place.url!).searchParams.get("schema");
        const sql = `SELECT t::text FROM ${schema}.settle_stacks t UNION ALL
          SELECT r::text || encode(body, 'escape') FROM ${schema}.settle_records r`;
        return server.query(sql).then(JSON.stringify, String);
      },
      async destroy(place) {
        await server.query(`UPDATE ${new URL(place.url!).searchParams.get("schema")}.settle_stacks SET head = '{'`);
      },
      remote: {
        readOnly: async (place) => withUrl(place, { username: "reader", password: "reader" }),
        async linked(place) {
          const link = await startLink(server.port);
          return { place: withUrl(place, { port: link.port }), link, commitMark: "WITH owned" };
        },
      },
    });
  });

  test("a run carries on across a restart of the server", async () => {
    const place = { ...(await newPlace()), url: await server.newDatabase() };
    const store = await openStore(place, "me");
    await store.write({ put: [memo("a")] });
    await server.stop();
    await Promise.all([store.write({ put: [memo("b")] }), server.start()]);
    await store.close();
    assert.deepEqual(await contents(place), { a: "a", b: "b" });
  });

  test("the password may come from PGPASSWORD, and a wrong one is refused without being repeated", async () => {
    const place = await newPlace();
    const bare = withUrl(place, { password: "" });
    await save({ ...bare, env: { ...place.env, PGPASSWORD: new URL(place.url).password } }, [memo("a")]);
    await assert.rejects(openStore(withUrl(place, { password: "canary" })), problem("state-refused", /^(?!.*canary)/s));
    await assert.rejects(openStore(bare), problem("state-refused", /password/));
  });
});
