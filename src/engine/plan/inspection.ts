import type { Pass } from "../evaluate/pass.ts";
import { Observer } from "../observe/observer.ts";
import { Routes } from "../observe/routes.ts";
import type { Run } from "../runtime/context.ts";
import { Decider, type Overrides } from "./decide.ts";
import { DerivedKeys } from "./derived-keys.ts";
import { Matcher } from "./match.ts";

/** One look at the world, through the providers of one pass, and the means to decide from it. */
export class Inspection {
  readonly routes: Routes;
  readonly observer: Observer;
  readonly matcher: Matcher;
  readonly derivedKeys: DerivedKeys;
  readonly decider: Decider;

  constructor(
    run: Run,
    readonly pass: Pass,
    overrides: Overrides,
    believesState?: boolean,
  ) {
    this.routes = new Routes(run, pass);
    this.observer = new Observer(run, this.routes, believesState);
    this.matcher = new Matcher(run, this.routes, this.observer);
    this.derivedKeys = new DerivedKeys(run, this.routes);
    this.decider = new Decider(run, pass, this.routes, this.observer, overrides);
  }
}
