// npm run kills -- [COUNT]: the long form of the random kills in recovery.test.ts.
import { requireLab } from "../support/index.ts";
import { accountWithLookAlikes } from "./account.ts";
import { killAtRandom, QUICK } from "./random-kills.ts";

requireLab("moto", "hashicorp/aws");
const wanted = Number(process.argv[2] ?? 200);
const account = await accountWithLookAlikes(QUICK);
let [kills, doubts] = [0, 0];
for (let seed = 1; kills < wanted; seed++) {
  const result = await killAtRandom(account, seed);
  kills += result.kills;
  doubts += result.doubts.length;
  console.log(`seed ${seed}: ${result.kills} kills${result.doubts.map((address) => `, ${address} in doubt`).join("")}`);
}
console.log(`${kills} kills: no duplicate, no stranger adopted, ${doubts} creates left in doubt`);
process.exit();
