// A stack of mixed objects, made by OpenTofu, kubectl and helm, and exported as Pulumi would have.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Terraform's templates.
import { definition } from "../helm/support.ts";
import { images, openTofu } from "../support/index.ts";
import { bridged, PulumiExport, secret } from "./export.ts";

const trust = (Service) =>
  JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service } }],
  });
const allow = (Action, Resource) =>
  JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Allow", Action, Resource }] });
const generated = { filled: ["name"] };
const inNetwork = { inside: "network" };

/** Token, Terraform's address, arguments, and what Pulumi adds. `filled` are the inputs that it made up. */
const BRIDGED = [
  ["random:index/randomPassword:RandomPassword", "random_password.password", { length: 24, special: false }],
  ["random:index/randomId:RandomId", "random_id.suffix", { byte_length: 6 }],
  ["random:index/randomPet:RandomPet", "random_pet.pet", { length: 3 }],
  ["tls:index/privateKey:PrivateKey", "tls_private_key.key", { algorithm: "ECDSA", ecdsa_curve: "P256" }],
  [
    "tls:index/selfSignedCert:SelfSignedCert",
    "tls_self_signed_cert.cert",
    {
      private_key_pem: "${tls_private_key.key.private_key_pem}",
      validity_period_hours: 9000,
      allowed_uses: ["server_auth"],
      subject: [{ common_name: "shop.test" }],
    },
  ],
  [
    "aws:ec2/vpc:Vpc",
    "aws_vpc.main",
    { cidr_block: "10.7.0.0/16", tags: { Name: "main" } },
    { ...inNetwork, protect: true },
  ],
  ...[0, 1].map((n) => [
    "aws:ec2/subnet:Subnet",
    `aws_subnet.private${n}`,
    { vpc_id: "${aws_vpc.main.id}", cidr_block: `10.7.${n}.0/24`, availability_zone: `us-east-1${"ab"[n]}` },
    inNetwork,
  ]),
  [
    "aws:ec2/internetGateway:InternetGateway",
    "aws_internet_gateway.gateway",
    { vpc_id: "${aws_vpc.main.id}" },
    inNetwork,
  ],
  ["aws:ec2/routeTable:RouteTable", "aws_route_table.routes", { vpc_id: "${aws_vpc.main.id}" }, inNetwork],
  [
    "aws:ec2/route:Route",
    "aws_route.out",
    {
      route_table_id: "${aws_route_table.routes.id}",
      destination_cidr_block: "0.0.0.0/0",
      gateway_id: "${aws_internet_gateway.gateway.id}",
    },
    inNetwork,
  ],
  ...[0, 1].map((n) => [
    "aws:ec2/routeTableAssociation:RouteTableAssociation",
    `aws_route_table_association.link${n}`,
    { route_table_id: "${aws_route_table.routes.id}", subnet_id: `\${aws_subnet.private${n}.id}` },
    inNetwork,
  ]),
  [
    "aws:ec2/securityGroup:SecurityGroup",
    "aws_security_group.web",
    { name: "web-1a2b3c4", description: "Managed by Pulumi", vpc_id: "${aws_vpc.main.id}" },
    { filled: ["name", "description"] },
  ],
  // The same text as the VPC's range, and not made from it.
  [
    "aws:ec2/securityGroupRule:SecurityGroupRule",
    "aws_security_group_rule.https",
    {
      type: "ingress",
      protocol: "tcp",
      from_port: 443,
      to_port: 443,
      cidr_blocks: ["10.7.0.0/16"],
      security_group_id: "${aws_security_group.web.id}",
    },
  ],
  [
    "aws:kms/key:Key",
    "aws_kms_key.data",
    { description: "data", deletion_window_in_days: 7 },
    { retainOnDelete: true },
  ],
  [
    "aws:kms/alias:Alias",
    "aws_kms_alias.alias",
    { name: "alias/data-5d6e7f8", target_key_id: "${aws_kms_key.data.key_id}" },
    generated,
  ],
  [
    "aws:s3/bucket:Bucket",
    "aws_s3_bucket.assets",
    { bucket: "assets-9a8b7c6", force_destroy: false },
    { filled: ["bucket", "forceDestroy"] },
  ],
  [
    "aws:s3/bucketVersioningV2:BucketVersioningV2",
    "aws_s3_bucket_versioning.versions",
    { bucket: "${aws_s3_bucket.assets.bucket}", versioning_configuration: [{ status: "Enabled" }] },
  ],
  [
    "aws:s3/bucketObjectv2:BucketObjectv2",
    "aws_s3_object.index",
    { bucket: "${aws_s3_bucket.assets.bucket}", key: "index.html", content: "hello" },
  ],
  ["aws:sqs/queue:Queue", "aws_sqs_queue.dead", { name: "dead-${random_id.suffix.hex}" }],
  [
    "aws:sqs/queue:Queue",
    "aws_sqs_queue.jobs",
    {
      name: "jobs-0f1e2d3",
      delay_seconds: 0,
      tags: { dead: "${aws_sqs_queue.dead.arn}" },
    },
    { filled: ["name", "delaySeconds"], ignoreChanges: ["visibilityTimeoutSeconds"], customTimeouts: { delete: 600 } },
  ],
  ["aws:sns/topic:Topic", "aws_sns_topic.events", { name: "events-4c5b6a7" }, generated],
  [
    "aws:sns/topicSubscription:TopicSubscription",
    "aws_sns_topic_subscription.feed",
    { topic_arn: "${aws_sns_topic.events.arn}", protocol: "sqs", endpoint: "${aws_sqs_queue.jobs.arn}" },
    { renamed: { topic_arn: "topic" } },
  ],
  [
    "aws:iam/role:Role",
    "aws_iam_role.app",
    { name: "app-7e6d5c4", path: "/", assume_role_policy: trust("ec2.amazonaws.com") },
    { filled: ["name", "path"] },
  ],
  [
    "aws:iam/policy:Policy",
    "aws_iam_policy.read",
    { name: "read-3b4a5f6", policy: allow("s3:GetObject", "${aws_s3_bucket.assets.arn}/*") },
    generated,
  ],
  [
    "aws:iam/rolePolicyAttachment:RolePolicyAttachment",
    "aws_iam_role_policy_attachment.reads",
    { role: "${aws_iam_role.app.name}", policy_arn: "${aws_iam_policy.read.arn}" },
  ],
  ["aws:iam/user:User", "aws_iam_user.ci", { name: "ci-8d9e0f1" }, generated],
  ["aws:iam/accessKey:AccessKey", "aws_iam_access_key.ci_key", { user: "${aws_iam_user.ci.name}" }],
  [
    "aws:dynamodb/table:Table",
    "aws_dynamodb_table.orders",
    { name: "orders-2a3b4c5", billing_mode: "PAY_PER_REQUEST", hash_key: "id", attribute: [{ name: "id", type: "S" }] },
    { ...generated, protect: true },
  ],
  [
    "aws:cloudwatch/logGroup:LogGroup",
    "aws_cloudwatch_log_group.logs",
    { name: "/shop/${random_pet.pet.id}", retention_in_days: 7 },
  ],
  ["aws:ecr/repository:Repository", "aws_ecr_repository.images", { name: "images-6f7a8b9" }, generated],
  [
    "aws:route53/zone:Zone",
    "aws_route53_zone.zone",
    { name: "shop.test", comment: "Managed by Pulumi" },
    { filled: ["comment"] },
  ],
  [
    "aws:route53/record:Record",
    "aws_route53_record.www",
    { zone_id: "${aws_route53_zone.zone.zone_id}", name: "www.shop.test", type: "A", ttl: 60, records: ["192.0.2.1"] },
  ],
  [
    "aws:ssm/parameter:Parameter",
    "aws_ssm_parameter.db",
    { name: "/shop/db", type: "SecureString", value: "${random_password.password.result}" },
  ],
  [
    "aws:ssm/parameter:Parameter",
    "aws_ssm_parameter.vendor",
    { name: "/shop/vendor", type: "SecureString", value: "canary-vendor-key" },
  ],
];

export const CANARIES = ["canary-vendor-key", "canary-chart-token", "canary-smtp"];
const REFERENCE = /\$\{(\w+\.\w+)\.(\w+)\}/g;

export async function makeEstate(moto, kube, chartDir) {
  const pulumi = new PulumiExport();
  const { state, entries } = await makeBridged(pulumi, moto);
  await makeKubernetes(pulumi, kube, chartDir, state, entries);
  pulumi.stack.outputs = {
    vpcId: state["aws_vpc.main"].id,
    password: secret(state["random_password.password"].result),
  };
  return { pulumi, state };
}

async function makeBridged(pulumi, moto) {
  const resource = {};
  for (const [, address, args] of BRIDGED) {
    const [type, name] = address.split(".");
    resource[type] = { ...resource[type], [name]: args };
  }
  const files = { "aws.tf": moto.awsHcl, "main.tf.json": JSON.stringify({ resource }) };
  const tofu = await openTofu(["hashicorp/aws", "hashicorp/random", "hashicorp/tls"], files);
  await tofu.apply("-parallelism=40");
  const all = Object.values(JSON.parse(await tofu.ok(["providers", "schema", "-json"])).provider_schemas);
  const schemas = Object.assign({}, ...all.map((each) => each.resource_schemas));
  const instances = Object.fromEntries(
    tofu.state().resources.map(({ type, name, instances }) => [`${type}.${name}`, instances[0]]),
  );
  const state = Object.fromEntries(Object.entries(instances).map(([address, { attributes }]) => [address, attributes]));

  const settings = Object.entries(moto.awsConfig).map(([name, value]) => [
    name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const providers = {
    aws: pulumi.provider("aws", "default_7_1_0", { ...Object.fromEntries(settings), version: "7.1.0" }),
    random: pulumi.provider("random", "default_4_18_0", { version: "4.18.0" }),
    tls: pulumi.provider("tls", "default", {}),
  };
  const network = pulumi.add("shop:index:Network", "network", { custom: false });
  const entries = {};
  for (const [token, address, args, { filled = [], renamed, inside, ...options } = {}] of BRIDGED) {
    const [type, name] = address.split(".");
    const resolved = JSON.parse(
      JSON.stringify(args).replace(REFERENCE, (_, from, attribute) =>
        JSON.stringify(state[from][attribute]).slice(1, -1),
      ),
    );
    const { properties, names } = bridged(resolved, schemas[type].block, renamed);
    const urnsIn = (value) => [...JSON.stringify(value).matchAll(REFERENCE)].map(([, from]) => entries[from].urn);
    const { schema_version, private: data } = instances[address];
    const meta = {
      ...JSON.parse(Buffer.from(data ?? "", "base64").toString() || "{}"),
      ...(schema_version && { schema_version: String(schema_version) }),
    };
    entries[address] = pulumi.add(token, name, {
      id: state[address].id,
      inputs: { __defaults: filled, ...properties },
      outputs: {
        ...(Object.keys(meta).length > 0 && { __meta: JSON.stringify(meta) }),
        ...bridged(state[address], schemas[type].block, renamed).properties,
      },
      provider: providers[token.split(":")[0]],
      propertyDependencies: Object.fromEntries(Object.entries(args).map(([arg, value]) => [names[arg], urnsIn(value)])),
      ...(inside && { parent: network }),
      ...options,
    });
  }
  return { state, entries };
}

async function makeKubernetes(pulumi, kube, chart, state, entries) {
  const provider = pulumi.provider("kubernetes", "cluster", { kubeconfig: kube.kubeconfig, version: "4.23.0" });
  const namespace = "shop-a1b2c3d4";
  const named = (name, annotations?) => ({ name, namespace, ...(annotations && { annotations }) });
  const auto = { "pulumi.com/autonamed": "true" };
  const made = {};
  const apply = async (name, manifest, uses = {}, stored = {}) => {
    const args = ["apply", "--server-side", "--field-manager=pulumi-kubernetes-0a1b2c3d", "-o", "json", "-f", "-"];
    const live = JSON.parse(await kube.kubectl(args, JSON.stringify(manifest)));
    const underscored = (object) =>
      JSON.parse(JSON.stringify(object).replace(/"x-kubernetes-[\w-]+":/g, (key) => key.replaceAll("-", "_")));
    const inputs = underscored({ ...manifest, ...stored });
    const used = { ...(manifest.metadata.namespace && { metadata: [made.shop] }), ...uses };
    const { apiVersion, kind } = manifest;
    made[name] = pulumi.add(`kubernetes:${apiVersion === "v1" ? "core/v1" : apiVersion}:${kind}`, name, {
      id: [live.metadata.namespace, live.metadata.name].filter(Boolean).join("/"),
      inputs,
      outputs: {
        ...underscored(live),
        ...(live.data && kind === "Secret" && { data: secret(live.data) }),
        __inputs: inputs,
        __fieldManager: "pulumi-kubernetes-0a1b2c3d",
      },
      provider,
      propertyDependencies: Object.fromEntries(
        Object.entries(used).map(([property, from]) => [property, from.map(({ urn }) => urn)]),
      ),
    });
  };
  const core = (kind, metadata, body = {}) => ({ apiVersion: "v1", kind, metadata, ...body });
  const rbac = "rbac.authorization.k8s.io";

  await apply("shop", core("Namespace", { name: namespace, annotations: auto }));
  await apply(
    "settings",
    core("ConfigMap", named("web"), { data: { queue: state["aws_sqs_queue.jobs"].url, retired: "soon" } }),
    { data: [entries["aws_sqs_queue.jobs"]] },
  );
  const stringData = { db: state["random_password.password"].result, smtp: "canary-smtp" };
  await apply(
    "passwords",
    core("Secret", named("passwords-e5f6a7b8", auto), { stringData }),
    { stringData: [entries["random_password.password"]] },
    { stringData: secret(stringData) },
  );
  await apply(
    "account",
    core("ServiceAccount", named("web", { "eks.amazonaws.com/role-arn": state["aws_iam_role.app"].arn })),
    { metadata: [made.shop, entries["aws_iam_role.app"]] },
  );
  await apply("reader", {
    apiVersion: `${rbac}/v1`,
    kind: "Role",
    metadata: named("reader"),
    rules: [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }],
  });
  await apply(
    "readers",
    {
      apiVersion: `${rbac}/v1`,
      kind: "RoleBinding",
      metadata: named("readers"),
      roleRef: { apiGroup: rbac, kind: "Role", name: "reader" },
      subjects: [{ kind: "ServiceAccount", name: "web", namespace }],
    },
    { roleRef: [made.reader], subjects: [made.account, made.shop] },
  );
  const labels = { app: "web" };
  const containers = [
    {
      name: "web",
      image: images.pause,
      envFrom: [{ configMapRef: { name: "web" } }, { secretRef: { name: "passwords-e5f6a7b8" } }],
      resources: { requests: { memory: "1024Mi" } },
    },
  ];
  await apply(
    "web",
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: named("web", { "pulumi.com/skipAwait": "true" }),
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { serviceAccountName: "web", containers } },
      },
    },
    { spec: [made.settings, made.passwords, made.account] },
  );
  await apply(
    "front",
    core("Service", named("front", { "pulumi.com/skipAwait": "true" }), {
      spec: { selector: labels, ports: [{ port: 80 }] },
    }),
  );
  await apply("nightly", {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: named("nightly"),
    spec: {
      schedule: "0 3 1 1 *",
      jobTemplate: {
        spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "job", image: images.pause }] } } },
      },
    },
  });
  await apply("closed", {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: named("closed"),
    spec: { podSelector: {} },
  });
  await apply("widgets", definition("shop.test"));
  await kube.kubectl(["wait", "--for=condition=Established", "crd/widgets.shop.test"]);
  await apply("widget", { apiVersion: "shop.test/v1", kind: "Widget", metadata: named("one"), spec: { size: 3 } });

  const values = { greeting: "hello", token: "canary-chart-token" };
  await kube.helm(["install", "cache-c9d0e1f2", chart, "-n", namespace, "-f", "-"], JSON.stringify(values));
  const inputs = {
    chart: "./cache",
    name: "cache-c9d0e1f2",
    namespace,
    values: { ...values, token: secret(values.token) },
    resourceNames: {},
  };
  const status = { chart: "cache", name: inputs.name, namespace, revision: 1, status: "deployed", version: "1.0.0" };
  pulumi.add("kubernetes:helm.sh/v3:Release", "cache", {
    id: `${namespace}/${inputs.name}`,
    inputs,
    outputs: { ...inputs, status, version: "1.0.0" },
    provider,
    propertyDependencies: { namespace: [made.shop.urn] },
  });
}
