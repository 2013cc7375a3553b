// The contract that every Azure service keeps (Azure/azure-resource-manager-rpc): PUT makes or overwrites, PATCH merges,
// and `provisioningState` tells how the last change is going.
import { Inventory, mergePatch, type Operation } from "../inventory.ts";
import { GROUP_TYPE, parseId, type ResourceId, refuse } from "./ids.ts";
import { resourceOf, typeOf } from "./types.ts";

export class Resources extends Inventory {
  /** A resource as the API shows it, with the children that it lists. */
  view(id: string): any {
    const resource = this.get(id);
    const { embeds } = typeOf(parseId(id));
    if (!resource || !embeds) return resource;
    const children = this.members(`${id}/${embeds.collection}`).map((child) => this.get(child));
    const listed = embeds.flat ? children.map(({ name, properties }) => ({ name, ...properties })) : children;
    return mergePatch(resource, { properties: { [embeds.property]: listed } });
  }

  require(id: ResourceId): any {
    this.requireParent(id);
    if (this.read(id.id)) return this.view(id.id);
    if (id.type === GROUP_TYPE) refuse(404, "ResourceGroupNotFound", `Resource group '${id.name}' could not be found.`);
    const what = `The Resource '${id.type}/${id.name}' under resource group '${id.group}'`;
    return refuse(404, "ResourceNotFound", `${what} was not found.`);
  }

  requireParent({ parent, group }: ResourceId): void {
    if (!parent || this.get(parent)) return;
    if (!this.get(parent.split("/", 5).join("/"))) {
      refuse(404, "ResourceGroupNotFound", `Resource group '${group}' could not be found.`);
    }
    refuse(404, "ParentResourceNotFound", `The parent resource '${parent}' could not be found.`);
  }

  put(id: ResourceId, request: any): Operation {
    this.requireParent(id);
    const type = typeOf(id);
    const verb = this.get(id.id) ? "update" : "create";
    this.store(id, request);
    this.setState(id, (verb === "create" && type.creating) || "Updating");
    return this.begin(verb, id.id, type.immediate?.includes(verb) ? 0 : 1, ({ error }) =>
      this.setState(id, error ? "Failed" : "Succeeded"),
    );
  }

  /** Tags are replaced whole. */
  patch(id: ResourceId, { tags, ...patch }: any): Operation {
    return this.put(id, { ...mergePatch(this.require(id), patch), ...(tags && { tags }) });
  }

  delete(id: ResourceId): Operation {
    const { immediate, inUse } = typeOf(id);
    const user = inUse && this.userOf(id.id);
    if (user) refuse(400, inUse, `${id.name} is in use by ${user} and cannot be deleted.`);
    this.setState(id, "Deleting");
    return this.begin("delete", id.id, immediate?.includes("delete") ? 0 : 1, () => this.remove(id.id));
  }

  /** Stores a finished resource, with no operation. */
  store(id: ResourceId, request: any): void {
    const { embeds, brings = {} } = typeOf(id);
    const isNew = !this.get(id.id);
    const listed = embeds && request.properties?.[embeds.property];
    this.set(
      id.id,
      resourceOf(id, listed ? mergePatch(request, { properties: { [embeds.property]: null } }) : request),
    );
    this.setState(id, "Succeeded");
    if (isNew) for (const [path, child] of Object.entries(brings)) this.store(parseId(`${id.id}/${path}`), child);
    if (!listed) return;

    const collection = `${id.id}/${embeds.collection}`;
    const wanted = new Map(listed.map(({ name, ...rest }) => [`${collection}/${name}`, rest]));
    for (const child of this.members(collection)) if (embeds.prunes && !wanted.has(child)) this.remove(child);
    for (const [child, body] of wanted) this.store(parseId(child), embeds.flat ? { properties: body } : body);
  }

  private setState(id: ResourceId, provisioningState: string): void {
    const resource = this.get(id.id);
    if (resource && !typeOf(id).stateless) resource.properties.provisioningState = provisioningState;
  }
}
