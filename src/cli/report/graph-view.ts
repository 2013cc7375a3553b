import { type Edge, graphlib, layout } from "@dagrejs/dagre";
import type { PlanStep } from "../../model/plan.ts";
import { shorten } from "../progress/fit.ts";
import { badgeOf } from "../render/step.ts";
import type { Graph, GraphNode } from "./graph.ts";
import { html, type Markup } from "./markup.ts";

const BOX_HEIGHT = 44;
const CHARACTER_WIDTH = 7.3;
const LONGEST_LABEL = 30;

interface Point {
  readonly x: number;
  readonly y: number;
}

/** `anchorOf` gives the id of a step's diff on the page, where it has one. */
export function graphView(graph: Graph, anchorOf: (step: PlanStep) => string | undefined): Markup {
  const drawing = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 38, marginx: 4, marginy: 4 });
  // The layout keeps nodes in plain objects, so it gets ids of our own rather than the user's names.
  const ids = new Map(graph.nodes.map((node, index) => [node.id, `n${index}`]));
  const idOf = (id: string): string => ids.get(id) ?? "";
  for (const node of graph.nodes) {
    const [title, subtitle] = labelsOf(node);
    const width = 26 + CHARACTER_WIDTH * Math.max(title.length, subtitle.length * 0.88);
    drawing.setNode(idOf(node.id), { width, height: BOX_HEIGHT });
  }
  for (const [from, to] of graph.edges) drawing.setEdge(idOf(from), idOf(to), {});
  layout(drawing);

  const boxes = graph.nodes.map((node) => {
    const { x, y, width } = drawing.node(idOf(node.id));
    const [title, subtitle] = labelsOf(node);
    const badge = node.step && badgeOf(node.step);
    const anchor = node.step && anchorOf(node.step);
    const box = html`<g class="node ${badge?.tone ?? "group"}" transform="translate(${round({ x: x - width / 2, y: y - BOX_HEIGHT / 2 })})">
<title>${node.id}${badge && ` (${badge.verb})`}</title><rect width="${Math.round(width)}" height="${BOX_HEIGHT}" rx="8"/>
<text x="12" y="19">${title}</text><text x="12" y="35" class="type">${subtitle}</text></g>`;
    return anchor ? html`<a href="#${anchor}">${box}</a>` : box;
  });
  const arrows = drawing
    .edges()
    .map((edge: Edge) => html`<path class="edge" d="${curve(drawing.edge(edge).points)}"/>`);
  const { width = 0, height = 0 } = drawing.graph();
  const [w, h] = [Math.ceil(width), Math.ceil(height)];
  return html`<div class="graph"><svg role="img" aria-label="Dependency graph" viewBox="0 0 ${w} ${h}" style="max-width:${w}px;min-width:${Math.round(w * 0.65)}px">
<marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>
${arrows}${boxes}</svg></div>
<p class="quiet">An arrow leads from a resource to what uses it. ${graph.notes.join(" ")}</p>`;
}

function labelsOf({ title, subtitle, step }: GraphNode): [string, string] {
  const sign = step && step.action !== "same" ? `${badgeOf(step).sign} ` : "";
  return [sign + shorten(title, LONGEST_LABEL), shorten(subtitle, LONGEST_LABEL)];
}

/** A smooth line through the middle of each stretch, with the layout's bends as control points. */
function curve(points: readonly Point[]): string {
  return points
    .map((point, index) => {
      const next = points[index + 1];
      if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${round(point)}`;
      const isLastBend = index === points.length - 2;
      return `Q${round(point)} ${round(isLastBend ? next : { x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
    })
    .filter((part, index) => index < 2 || !part.startsWith("L"))
    .join("");
}

function round({ x, y }: Point): string {
  return `${Math.round(x)},${Math.round(y)}`;
}
