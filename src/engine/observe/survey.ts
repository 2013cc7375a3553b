import type { Declaration, Program, ResourceDeclaration } from "../../model/declaration.ts";
import type { ResourceRecord } from "../../model/state.ts";
import { UNKNOWN } from "../../model/value.ts";
import { Trace } from "../evaluate/expressions.ts";
import { Pass, type Reading, type Stage, type Traced } from "../evaluate/pass.ts";
import { keyOf } from "../evaluate/resolve.ts";
import { spelledAlike } from "../identity/identity.ts";
import { DerivedKeys } from "../plan/derived-keys.ts";
import { Blocked } from "../runtime/blocked.ts";
import { isUsersOwn } from "../runtime/catalog.ts";
import type { Run } from "../runtime/context.ts";
import { readRecord } from "../runtime/secrecy.ts";
import { drain, type Task } from "../runtime/tasks.ts";
import { Observer } from "./observer.ts";
import { Routes } from "./routes.ts";

/**
 * Observes the whole state for a refresh or a destroy. The program is run only for its credentials, its guards and the
 * code of its own types. Its resources read as they are stored, and a fault in it is only a warning.
 */
export class Survey implements Stage {
  readonly final = false;
  readonly pass: Pass;
  readonly routes: Routes;
  readonly observer: Observer;
  program: Program | undefined;
  readonly #derivedKeys: DerivedKeys;

  constructor(private readonly run: Run) {
    this.pass = new Pass(run, this);
    this.routes = new Routes(run, this.pass);
    this.observer = new Observer(run, this.routes);
    this.#derivedKeys = new DerivedKeys(run, this.routes);
  }

  async observeAll(): Promise<void> {
    await this.readProgram();
    for (const uid of this.run.ledger.resources.keys()) this.observer.observations.queue(uid);
    await drain(this.observer.observations);
  }

  async readProgram(): Promise<void> {
    const { run } = this;
    try {
      this.program = await run.evaluateProgram();
      this.enter(this.program.declarations);
    } catch (error) {
      this.tolerate(run.blame({}, error));
    }
    await drain(this.pass.opened);
    for (const { error } of this.pass.opened.started.values()) if (error instanceof Blocked) this.tolerate(error);
  }

  /**
   * Lets these declarations claim the records that have their physical names or import ids, as an `up` would. A move
   * needs no alias, so this is the only way to learn which object such a declaration guards.
   */
  async claimByName(chosen: (resource: ResourceDeclaration) => boolean): Promise<void> {
    const { run } = this;
    const { catalog, claims, ledger } = run;
    const claiming = run.table(async (resource: ResourceDeclaration, task) => {
      const { type, importId } = resource;
      const candidates = await this.#namesakes(resource, task);
      if (importId !== undefined && !claims.recordOf(resource)) {
        candidates.push(
          ...[...ledger.resources.values()].filter(
            (record) => record.type === type && spelledAlike(record.object.id, importId),
          ),
        );
      }
      const own = claims.uidOf(resource);
      const [record] = candidates.filter(({ uid }) => !claims.isConfirmed(uid));
      if (record && !candidates.some(({ uid }) => uid === own)) claims.confirm(resource, record.uid);
    });
    for (const resource of catalog.resources.values()) if (chosen(resource)) claiming.queue(resource);
    await drain(claiming);
    for (const { error } of claiming.started.values()) if (error instanceof Blocked) this.tolerate(error);
  }

  async #namesakes(declaration: ResourceDeclaration, task: Task): Promise<ResourceRecord[]> {
    const evaluate = (): Promise<Traced> => this.pass.evaluateEntries(declaration.inputs, task, new Trace());
    if (declaration.traits.key) {
      const { key } = keyOf(declaration, (await evaluate()).value);
      return key === undefined ? [] : this.run.claims.holdersOf(declaration.type, key);
    }
    const view = await task.need(this.pass.providers.of(declaration.provider)).catch(() => undefined);
    const type = await view?.connection?.provider.resourceType(declaration.type, declaration.rule);
    if (!view || !type?.deriveKey) return [];
    return (await this.#derivedKeys.of({ declaration, inputs: await evaluate(), view }))?.holders() ?? [];
  }

  /** Turns a fault of the program into a warning. */
  tolerate({ cause, diagnostics }: Blocked): void {
    if (cause !== "error") return;
    for (const diagnostic of diagnostics) {
      const detail = [diagnostic.detail, "Going on with what state holds."].filter(Boolean).join("\n");
      this.run.reporter.warn({ ...diagnostic, detail });
    }
  }

  enter(declarations: readonly Declaration[]): void {
    for (const declaration of declarations) {
      if (declaration.kind === "scope" && isUsersOwn(declaration)) this.pass.opened.of(declaration);
    }
  }

  async read(resource: ResourceDeclaration, task: Task): Promise<Reading> {
    const uid = this.run.claims.uidOf(resource);
    const observed = uid === undefined ? undefined : await task.need(this.observer.observations.of(uid));
    if (!observed || observed.gone) return { value: UNKNOWN, secretPaths: [], change: "new" };
    return { ...readRecord(this.run.secrets, observed.record), change: "none" };
  }
}
