// Another runner: takes the lock and writes until it cannot, saying what was acknowledged.
import { memo, openStore } from "./helpers.ts";

const store = await openStore(JSON.parse(process.argv[2]!), "the other runner since noon");
try {
  for (let n = 0; ; n++) {
    await store.write({ put: [memo(`a${n}`), memo(`b${n}`)] });
    console.log(`saved ${n}`);
  }
} catch (error: any) {
  console.log(`stopped: ${error.diagnostics[0].code}`);
  await store.close();
}
