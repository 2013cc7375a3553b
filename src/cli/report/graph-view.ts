import { graphlib, layout } from "@dagrejs/dagre";
import type { PlanStep } from "../../model/plan.ts";
import { shorten } from "../progress/fit.ts";
import { badgeOf } from "../render/step.ts";
import type { Graph, GraphNode } from "./graph.ts";
import { html, type Markup } from "./markup.ts";

const BOX_HEIGHT = 44;
const GAP = 14;
const CHARACTER_WIDTH = 7.3;
const LONGEST_LABEL = 30;
const PAGE_WIDTH = 1100;
/** A drawing wider than the page shrinks this far, and then scrolls. */
const SMALLEST_SCALE = 0.65;

interface Point {
  readonly x: number;
  readonly y: number;
}

/** Placed by its centre. */
type Box = Point & { readonly width: number; readonly node: GraphNode };

/** `anchorOf` gives the id of a step's diff on the page, where it has one. */
export function graphView(graph: Graph, anchorOf: (step: PlanStep) => string | undefined): Markup {
  const linked = new Set(graph.edges.flat());
  const drawn = laidOut(
    graph.nodes.filter(({ id }) => linked.has(id)),
    graph.edges,
  );
  const boxes = [
    ...drawn.boxes,
    ...inRows(
      graph.nodes.filter(({ id }) => !linked.has(id)),
      drawn.height,
    ),
  ];
  const width = Math.ceil(Math.max(...boxes.map((box) => box.x + box.width / 2)) + GAP);
  const height = Math.ceil(Math.max(drawn.height, ...boxes.map((box) => box.y + BOX_HEIGHT / 2 + GAP)));
  const size = `max-width:${width}px;min-width:${Math.round(width * SMALLEST_SCALE)}px`;
  return html`<div class="graph"><svg aria-label="Dependency graph" viewBox="0 0 ${width} ${height}" style="${size}">
<marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto">
<path d="M0 0L8 4L0 8z"/></marker>
${drawn.arrows.map((path) => html`<path class="edge" d="${path}"/>`)}
${boxes.map((box) => boxView(box, box.node.step && anchorOf(box.node.step)))}</svg></div>
<p class="quiet">An arrow leads from a resource to what uses it. ${graph.notes.join(" ")}</p>`;
}

function laidOut(
  nodes: readonly GraphNode[],
  edges: Graph["edges"],
): { boxes: Box[]; arrows: string[]; height: number } {
  if (nodes.length === 0) return { boxes: [], arrows: [], height: 0 };
  const drawing = new graphlib.Graph().setGraph({
    rankdir: "LR",
    nodesep: GAP,
    ranksep: 56,
    marginx: GAP,
    marginy: GAP,
  });
  for (const node of nodes) drawing.setNode(node.id, { width: widthOf(node), height: BOX_HEIGHT, node });
  for (const [from, to] of edges) drawing.setEdge(from, to, {});
  layout(drawing);
  const arrows = edges.map(([from, to]) => {
    // The first and last points lie on the boxes' rims; a lone bend between them only adds a kink.
    const bends = drawing.edge(from, to).points.slice(1, -1);
    return curve(drawing.node(from), bends.length > 1 ? bends : [], drawing.node(to));
  });
  return { boxes: nodes.map(({ id }) => drawing.node(id)), arrows, height: drawing.graph().height };
}

/** Boxes with no arrow, which the layout would stack in one tall column. */
function inRows(nodes: readonly GraphNode[], top: number): Box[] {
  const width = Math.max(...nodes.map(widthOf));
  const perRow = Math.floor(PAGE_WIDTH / (width + GAP));
  return nodes.map((node, index) => ({
    node,
    width,
    x: GAP + width / 2 + (index % perRow) * (width + GAP),
    y: Math.max(top, GAP) + BOX_HEIGHT / 2 + Math.floor(index / perRow) * (BOX_HEIGHT + GAP),
  }));
}

function boxView({ node, x, y, width }: Box, anchor: string | undefined): Markup {
  const [title, subtitle] = labelsOf(node);
  const badge = node.step && badgeOf(node.step);
  const corner = round({ x: x - width / 2, y: y - BOX_HEIGHT / 2 });
  const box = html`<g class="node ${badge?.tone ?? "group"}" transform="translate(${corner})">
<title>${node.id}${badge && ` (${badge.verb})`}</title><rect width="${width}" height="${BOX_HEIGHT}" rx="8"/>
<text x="12" y="19">${title}</text><text x="12" y="35" class="type">${subtitle}</text></g>`;
  return anchor ? html`<a href="#${anchor}">${box}</a>` : box;
}

function labelsOf({ title, subtitle, step }: GraphNode): [string, string] {
  const sign = step && step.action !== "same" ? `${badgeOf(step).sign} ` : "";
  return [sign + shorten(title, LONGEST_LABEL), shorten(subtitle, LONGEST_LABEL)];
}

function widthOf(node: GraphNode): number {
  const [title, subtitle] = labelsOf(node);
  return Math.round(26 + CHARACTER_WIDTH * Math.max(title.length, subtitle.length * 0.88));
}

/** Leaves and enters each box from its side, and passes through the layout's bends on the way. */
function curve(from: Box, bends: readonly Point[], to: Box): string {
  const direction = Math.sign(to.x - from.x);
  let last = { x: from.x + (direction * from.width) / 2, y: from.y };
  let path = `M${round(last)}`;
  for (const point of [...bends, { x: to.x - (direction * to.width) / 2, y: to.y }]) {
    const x = (last.x + point.x) / 2;
    path += `C${round({ x, y: last.y })} ${round({ x, y: point.y })} ${round(point)}`;
    last = point;
  }
  return path;
}

function round({ x, y }: Point): string {
  return `${Math.round(x)},${Math.round(y)}`;
}
