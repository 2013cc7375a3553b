import type { ComponentDeclaration } from "../model/declaration.ts";
import { captureSite, openFrame } from "./frame.ts";
import { type GroupOptions, OPTION_NAMES, OptionReader } from "./options.ts";
import { checkName, claimAddress, PLACEMENT, place, placeInside } from "./placement.ts";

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
    Object.defineProperty(this, PLACEMENT, { value: placeInside(frame, own, declaration, aliases) });
    frame.declarations.push(declaration);
  }
}
