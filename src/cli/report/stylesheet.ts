import { html, type Markup } from "./markup.ts";

export const STYLESHEET: Markup = html`<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --quiet: #657084; --line: #e0e4eb;
  --create: #167a45; --update: #a15c00; --destroy: #c62f3e; --waiting: #2563c9; --critical: #8a3ffc; --wait-fill: #d5e3fb;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) {
  :root { --page: #10141b; --card: #191f2a; --ink: #e4e8ef; --quiet: #94a0b4; --line: #2c3545; --create: #52cc8a;
    --update: #eab04e; --destroy: #ff7b86; --waiting: #6aa5ff; --critical: #be95ff; --wait-fill: #263b5e; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1200px; padding: 28px 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", sans-serif; }
header { display: flex; flex-wrap: wrap; gap: 12px 24px; justify-content: space-between; align-items: center; }
h1 { margin: 0; font-size: 24px; letter-spacing: -.01em; overflow-wrap: anywhere; }
h1 span { font-weight: 400; }
h2 { margin: 0 0 10px; font-size: 15px; }
p { margin: 4px 0 0; }
section { margin-top: 16px; padding: 16px 20px; background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
code, pre, summary { font: 12.5px/1.55 var(--mono); }
pre { margin: 4px 0; white-space: pre-wrap; overflow-wrap: anywhere; }
.create { color: var(--create); } .update { color: var(--update); } .destroy, .alarm { color: var(--destroy); }
.waiting { color: var(--waiting); } .quiet, .group { color: var(--quiet); } .strong, .alarm { font-weight: 600; }

.counts { display: flex; flex-wrap: wrap; gap: 8px; }
.counts div { min-width: 78px; padding: 6px 12px; text-align: center; font-size: 12px; font-weight: 400;
  background: var(--card); border: 1px solid var(--line); border-radius: 10px; }
.counts b { display: block; font-size: 22px; line-height: 1.2; }

.step { padding: 6px 0; border-top: 1px solid var(--line); }
.step:target { outline: 2px solid var(--critical); outline-offset: 2px; border-radius: 4px; }
.step pre { padding-left: 34px; }
summary { cursor: pointer; white-space: pre-wrap; overflow-wrap: anywhere; }
section.danger { border-color: var(--destroy); } section.danger h2 { color: var(--destroy); }

.legend { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 0 0 6px; font-size: 12px; color: var(--quiet); }
.legend i { display: inline-block; width: 18px; height: 10px; margin-right: 6px; border-radius: 3px; }
i.working { background: var(--waiting); } i.waiting { background: var(--wait-fill); }
i.parked { background: repeating-linear-gradient(135deg, #eab04e99 0 4px, #eab04e33 4px 8px); }
.dot, .critical::before { content: ""; display: inline-block; width: 8px; height: 8px; margin-right: 6px;
  border-radius: 50%; background: var(--critical); }
.timeline { overflow-x: auto; }
.lane { position: relative; display: grid; grid-template-columns: minmax(150px, 25%) 1fr 190px; gap: 14px;
  align-items: center; min-width: 640px; height: 24px; padding-left: 20px; }
.critical { background: color-mix(in srgb, var(--critical) 6%, transparent); }
.critical::before { position: absolute; left: 5px; } .critical code { font-weight: 700; }
.lane code { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.track { position: relative; height: 100%;
  background: linear-gradient(90deg, var(--line) 1px, transparent 1px) 0 0 / var(--tick) 100%; }
.track i { position: absolute; top: 4px; height: 16px; min-width: 3px; overflow: hidden; white-space: nowrap;
  text-overflow: ellipsis; text-indent: 6px; font-size: 11px; line-height: 16px; font-style: normal; color: var(--ink);
  border-radius: 3px; }
.track i.working { z-index: 1; color: var(--card); }
section > p.quiet { font-size: 12px; }
.axis .track { background: none; }
.axis b { position: absolute; bottom: 2px; transform: translateX(-50%); font-size: 11px; font-weight: 400; color: var(--quiet); }
.result { font-size: 12px; white-space: nowrap; }

.graph { max-height: 640px; overflow: auto; } .graph svg { display: block; width: 100%; margin: 0 auto; }
.node rect { fill: color-mix(in srgb, currentColor 9%, var(--card)); stroke: currentColor; }
.node.quiet rect { fill: var(--card); stroke-opacity: .5; } .node.group rect { fill: var(--card); stroke-dasharray: 4 3; }
.node text { font: 600 12px var(--mono); fill: currentColor; } .node .type { font: 10.5px var(--mono); fill: var(--quiet); }
a:hover rect { stroke-width: 2; }
.edge { fill: none; stroke: var(--quiet); stroke-opacity: .7; stroke-width: 1.2; marker-end: url(#arrow); }
marker path { fill: var(--quiet); }
</style>`;
