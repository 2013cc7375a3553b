import { AwsClient } from "aws4fetch";
import { type Env, hermeticEnv } from "./env.ts";
import { program } from "./lab.ts";
import { accepts, freePort, startDaemon } from "./process.ts";

const SERVICES =
  `acm apigateway apigatewayv2 athena autoscaling backup cloudfront cloudwatch codebuild cognitoidp dynamodb
  ec2 ecr ecs efs eks elbv2 events glue iam iot kinesis kms lambda logs rds resourcegroupstaggingapi route53 s3 s3control
  scheduler secretsmanager ses sfn sns sqs ssm sts`.split(/\s+/);
const REGION = "us-east-1";
const KEY = "moto-dummy-key";

export type Moto = Awaited<ReturnType<typeof startMoto>>;

/** moto, a mock of AWS, with everything that points the aws provider at it and nowhere else. */
export async function startMoto(env: Env = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const daemon = await startDaemon(program("moto_server"), ["-H", "127.0.0.1", "-p", String(port)], {
    // The list of default images costs seconds on the first EC2 call.
    env: hermeticEnv({ MOTO_EC2_LOAD_DEFAULT_AMIS: "false", MOTO_PORT: String(port), ...env }),
    ready: () => accepts(port),
  });
  const settings = {
    region: REGION,
    access_key: KEY,
    secret_key: KEY,
    skip_credentials_validation: true,
    skip_metadata_api_check: "true",
    skip_region_validation: true,
    s3_use_path_style: true,
    max_retries: 2,
  };
  const endpoints = Object.fromEntries(SERVICES.map((service) => [service, url]));
  // The provider puts the account id before this endpoint's host name. A proxy keeps that call on loopback too.
  const proxy = { http_proxy: url, https_proxy: url, no_proxy: "127.0.0.1" };
  const hclLines = (values: object) =>
    Object.entries(values).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);

  return {
    ...daemon,
    url,
    /** For `terraform("hashicorp/aws", awsConfig)`. */
    awsConfig: { ...settings, ...proxy, endpoints: [endpoints] },
    /** The same as a `provider "aws"` block. */
    awsHcl: [
      'provider "aws" {',
      ...hclLines({ ...settings, ...proxy }),
      "endpoints {",
      ...hclLines(endpoints),
      "}",
      "}",
      "",
    ].join("\n"),
    /** For a program that configures nothing itself. */
    awsEnv: { AWS_ENDPOINT_URL: url, AWS_REGION: REGION, AWS_ACCESS_KEY_ID: KEY, AWS_SECRET_ACCESS_KEY: KEY },
    /** A signed request, to look or meddle behind the provider's back: `request("ec2", "/?Action=DescribeVpcs")`. */
    async request(service: string, path: string, init?: RequestInit): Promise<string> {
      const client = new AwsClient({ accessKeyId: KEY, secretAccessKey: KEY, region: REGION, service, retries: 0 });
      const response = await client.fetch(url + path, init);
      const body = await response.text();
      if (!response.ok) throw new Error(`moto answered ${response.status} to ${path}: ${body}`);
      return body;
    },
    async reset(): Promise<void> {
      await (await fetch(`${url}/moto-api/reset`, { method: "POST" })).text();
    },
  };
}
