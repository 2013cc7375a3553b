import type { ComponentDeclaration, Group } from "../../model/declaration.ts";
import { captureSite, type Frame, openFrame } from "../runtime/frame.ts";
import { captureCallStack, stackLines } from "../runtime/sources.ts";
import { type GroupOptions, OPTION_NAMES, OptionReader } from "./options.ts";
import { checkName, claimAddress, PLACEMENT, place, placeInside } from "./placement.ts";

const CONSTRUCTOR_DEPTH = 32;

/**
 * A named group of resources, which pass `{ parent: this }`. Its name scopes their addresses, they inherit its
 * options, and depending on it waits for all of them.
 */
export class Component {
  declare private readonly isComponent: true;

  constructor(type: string, name: string, options?: GroupOptions) {
    const site = captureSite(new.target);
    checkName(type, "a component's type", site);
    const subject = `${type} "${checkName(name, `a ${type}`, site)}"`;
    const frame = openFrame(subject, site, { stored: true });
    const reader = new OptionReader(options, OPTION_NAMES.group, subject, site);
    const own = place(frame, reader);
    const { address, aliases } = claimAddress(frame, own, type, name, reader);
    const declaration: ComponentDeclaration = { kind: "component", address, site, groups: own.groups };
    const inside = placeInside(frame, own, declaration, aliases);
    Object.defineProperty(this, PLACEMENT, { value: inside });
    frame.latestComponents ??= new Map();
    frame.latestComponents.set(new.target.name, inside);
    frame.declarations.push(declaration);
  }
}

/** The components whose constructors are running, as far as the call stack shows, and the groups around them. */
export function groupsUnderConstruction({ latestComponents }: Frame): Group[] {
  if (!latestComponents) return [];
  return stackLines(captureCallStack(CONSTRUCTOR_DEPTH, groupsUnderConstruction)).flatMap((line) => {
    const [, className = ""] = /^\s+at new (\S+)/.exec(line) ?? [];
    return latestComponents.get(className)?.groups ?? [];
  });
}
