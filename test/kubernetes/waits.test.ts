// Waits that could otherwise last their whole timeout, or end too soon.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { Component } from "../../src/index.ts";
import * as k8s from "../../src/providers/kubernetes/index.ts";
import { type Kube, needs, startKube } from "../support/index.ts";
import { answerStatus, api, configMap, definition, scene, startFront, whenWaiting, workload } from "./support.ts";

/** No node runs its pod, so it misses its deadline. */
const failing = (options?: object) =>
  new k8s.Deployment("web", workload("web", {}, { progressDeadlineSeconds: 1 }), options);
const service = (spec = {}) =>
  new k8s.Service("web", {
    metadata: { name: "web" },
    spec: { selector: { app: "web" }, ports: [{ port: 443 }], ...spec },
  });
const READY_COLUMN = {
  subresources: { status: {} },
  additionalPrinterColumns: [
    { name: "Ready", type: "string", jsonPath: '.status.conditions[?(@.type=="Ready")].status' },
  ],
};

describe("waits", { ...needs("kube"), concurrency: 6 }, () => {
  let kube: Kube;
  before(async () => {
    kube = await startKube();
  });

  test("an API service or webhook is never registered for a server that failed", async () => {
    const { project, namespace } = await scene(kube);
    const run = await project.attempt("up", () => {
      const target = { name: "web", namespace };
      const spec = {
        group: `${namespace}.test`,
        version: "v1",
        groupPriorityMinimum: 100,
        versionPriority: 1,
        service: target,
      };
      new k8s.APIService("api", { metadata: { name: `v1.${namespace}.test` }, spec });
      const webhook = {
        name: "a.example.com",
        clientConfig: { service: target },
        sideEffects: "None",
        admissionReviewVersions: ["v1"],
      };
      new k8s.MutatingWebhookConfiguration("hook", { metadata: { name: namespace }, webhooks: [webhook] });
      service();
      failing();
    });
    assert.match(run.errors, /ProgressDeadlineExceeded/);
    assert.equal(await kube.get("apiservice", `v1.${namespace}.test`), undefined);
    assert.equal(await kube.get("mutatingwebhookconfiguration", namespace), undefined);
  });

  test("a load balancer, an Ingress and a custom object stop waiting when their workload fails", async () => {
    const { project, namespace } = await scene(kube);
    const { diagnostics } = await project.attempt("up", () => {
      const parent = new Component("operator", "operator");
      failing({ parent });
      new k8s.CustomResourceDefinition("widgets", definition(`${namespace}.test`, READY_COLUMN), { parent });
      new k8s.Object("widget", { apiVersion: `${namespace}.test/v1`, kind: "Widget", metadata: { name: "widget" } });
      service({ type: "LoadBalancer" });
      const defaultBackend = { service: { name: "web", port: { number: 443 } } };
      new k8s.Ingress("web", { metadata: { name: "web" }, spec: { defaultBackend } });
    });
    const ended = diagnostics.filter(({ summary }) => /:web, which it works through, has failed/.test(summary));
    assert.deepEqual(ended.map(({ address }) => address).sort(), [
      "k8s.Ingress:web",
      "k8s.Service:web",
      `k8s.${namespace}.test.Widget:widget`,
    ]);
  });

  test("Ready counts only for this generation, and not beside a failing condition", async () => {
    const { project, namespace } = await scene(kube);
    const apiVersion = `${namespace}.test/v1`;
    const up = (size, status) => {
      const conditions = [
        { type: "Ready", status: "True" },
        { type: "Synced", status, message: "too big", observedGeneration: size },
      ];
      const answer = () =>
        api(kube, "PATCH", `/apis/${apiVersion}/namespaces/${namespace}/widgets/a/status`, { status: { conditions } });
      const program = () => {
        new k8s.CustomResourceDefinition("widgets", definition(`${namespace}.test`, READY_COLUMN));
        new k8s.Object(
          "a",
          { apiVersion, kind: "Widget", metadata: { name: "a" }, spec: { size } },
          { failAfter: "0s" },
        );
      };
      return project.attempt("up", program, whenWaiting(/no Ready condition|not seen this version/, answer));
    };
    assert.equal((await up(1, "True")).ok, true);
    assert.match((await up(2, "False")).errors, /Synced is False: too big/);
    assert.equal((await up(3, "True")).ok, true);
  });

  test("a 503 that says when to try again is tried again", async () => {
    const { project, namespace } = await scene(kube);
    const front = await startFront(kube);
    await project.up(
      () => void configMap("a", {}, { provider: new k8s.Provider("front", { server: front.server, namespace }) }),
    );
    let left = 2;
    front.intercept = ({ url }, outgoing) =>
      url!.includes("configmaps") && left-- > 0 && answerStatus(outgoing, 503, { "retry-after": "0" });
    assert.deepEqual([(await project.preview()).actions, left], [[], -1]);
  });
});
