// The actions of TKE, Auto Scaling, CVM and STS, by API version.
import { refuse } from "./auth.ts";
import { checkParameters, poolSettings } from "./records.ts";
import { Cluster, Pool, type World } from "./world.ts";

function page<T>(name: string, all: T[], { Offset = 0, Limit = 20 }) {
  if (Limit > 100) refuse("InvalidParameterValue", "Limit must be at most 100");
  return { TotalCount: all.length, [name]: all.slice(Offset, Offset + Limit) };
}

/** `fields` gives, for each filter that the action knows, the values by which an item matches. */
function filter<T>(
  all: T[],
  filters: { Name: string; Values: string[] }[] = [],
  fields: Record<string, (item: T) => string[]>,
) {
  for (const { Name } of filters) if (!fields[Name]) refuse("InvalidParameter.Param", `unknown filter ${Name}`);
  return all.filter((item) => filters.every(({ Name, Values }) => fields[Name](item).some((v) => Values.includes(v))));
}

/** An empty list of ids means everything. */
const among = (ids: string[] | undefined, id: string) => !ids?.length || ids.includes(id);
const pairs = (tags) => (tags ?? []).map(({ Key, Value }) => `${Key}:${Value}`);

function clusterActions(world: World, region: string) {
  const here = () => [...world.clusters.values()].filter((cluster) => cluster.region === region);
  return {
    CreateCluster(request) {
      const cluster = new Cluster(world, region, request);
      world.clusters.set(cluster.id, cluster);
      return { ClusterId: cluster.id };
    },
    DescribeClusters(request) {
      const asked = () => here().filter((cluster) => among(request.ClusterIds, cluster.id));
      for (const cluster of asked()) cluster.step();
      const found = filter(asked(), request.Filters, {
        ClusterName: ({ record }) => [record.ClusterName],
        Tags: ({ record }) => pairs(record.TagSpecification?.[0]?.Tags),
      });
      const records = found.map(({ record }) => record);
      return page("Clusters", records, request);
    },
    ModifyClusterAttribute({ ClusterId, ClusterDesc, ...rest }) {
      if ("ClusterDescription" in rest) refuse("UnknownParameter", "ClusterDescription is not recognized");
      const { record } = world.cluster(ClusterId).requireRunning();
      Object.assign(record, rest, { ClusterDescription: ClusterDesc ?? record.ClusterDescription });
    },
    ModifyClusterTags({ ClusterId, Tags }) {
      world.cluster(ClusterId).requireRunning().record.TagSpecification = [{ ResourceType: "cluster", Tags }];
    },
    EnableClusterDeletionProtection({ ClusterId }) {
      world.cluster(ClusterId).record.DeletionProtection = true;
    },
    DisableClusterDeletionProtection({ ClusterId }) {
      world.cluster(ClusterId).record.DeletionProtection = false;
    },
    UpdateClusterVersion({ ClusterId, DstVersion }) {
      const cluster = world.cluster(ClusterId).requireRunning();
      if (DstVersion === cluster.record.ClusterVersion) refuse("InvalidParameter.Param", "already at that version");
      cluster.work("Upgrading", () => {
        cluster.record.ClusterVersion = DstVersion;
      });
    },
    DeleteCluster({ ClusterId, InstanceDeleteMode }) {
      const cluster = world.cluster(ClusterId).requireRunning();
      if (!InstanceDeleteMode) refuse("MissingParameter", "InstanceDeleteMode is required");
      if (cluster.record.DeletionProtection) {
        refuse("OperationDenied.ClusterInDeletionProtection", "the cluster has deletion protection");
      }
      cluster.work("Deleting", () => {
        for (const pool of cluster.pools.values()) pool.release();
        world.clusters.delete(ClusterId);
      });
    },
  };
}

function endpointActions(world: World) {
  const addressOf = (cluster: Cluster, extranet: boolean) =>
    cluster.endpoints.get(extranet)?.Status === "Created" ? `127.0.0.1:${extranet ? 1 : 2}` : "";
  return {
    CreateClusterEndpoint({ ClusterId, IsExtranet = false, SubnetId, SecurityGroup }) {
      const cluster = world.cluster(ClusterId).requireRunning();
      if (!IsExtranet && !SubnetId) refuse("InvalidParameter.Param", "SubnetId is required for private access");
      if (cluster.endpoints.has(IsExtranet)) refuse("OperationDenied", "the endpoint is already open");
      if (!cluster.machines().some((machine) => machine.InstanceState === "running")) {
        refuse("FailedOperation.ClusterState", "the cluster has no running worker");
      }
      cluster.endpoints.set(IsExtranet, { Status: "Creating", reads: 0, SubnetId, SecurityGroup });
    },
    DescribeClusterEndpointStatus({ ClusterId, IsExtranet = false }) {
      const endpoint = world.cluster(ClusterId).endpoints.get(IsExtranet);
      const { endpointFailure } = world.faults;
      if (endpoint?.Status === "Creating" && endpoint.reads++ > 0) {
        endpoint.Status = endpointFailure ? "CreateFailed" : "Created";
      }
      return { Status: endpoint?.Status ?? "NotFound", ErrorMsg: endpointFailure ?? "" };
    },
    DescribeClusterEndpoints({ ClusterId }) {
      const cluster = world.cluster(ClusterId);
      return {
        ClusterExternalEndpoint: addressOf(cluster, true),
        ClusterIntranetEndpoint: addressOf(cluster, false),
        SecurityGroup: cluster.endpoints.get(true)?.SecurityGroup ?? "",
        IntranetSecurityGroup: cluster.endpoints.get(false)?.SecurityGroup ?? "",
        ClusterIntranetSubnetId: cluster.endpoints.get(false)?.SubnetId ?? "",
      };
    },
    ModifyClusterEndpointSP({ ClusterId, SecurityGroup }) {
      const endpoint = world.cluster(ClusterId).endpoints.get(true) ?? refuse("OperationDenied", "no public endpoint");
      endpoint.SecurityGroup = SecurityGroup;
    },
    DeleteClusterEndpoint({ ClusterId, IsExtranet = false }) {
      if (!world.cluster(ClusterId).endpoints.delete(IsExtranet)) refuse("OperationDenied", "the endpoint is not open");
    },
    DescribeClusterKubeconfig({ ClusterId, IsExtranet = false }) {
      const address = addressOf(world.cluster(ClusterId), IsExtranet);
      const open = address !== "" && world.faults.placeholderKubeconfigs-- <= 0;
      return {
        Kubeconfig: `apiVersion: v1
kind: Config
current-context: admin
clusters:
- name: ${ClusterId}
  cluster:
    server: https://${open ? address : `${ClusterId}.ccs.invalid`}
contexts: [{ name: admin, context: { cluster: ${ClusterId}, user: admin } }]
users: [{ name: admin, user: { token: "token-${crypto.randomUUID()}" } }]
`,
      };
    },
  };
}

function poolActions(world: World) {
  function settled({ ClusterId, NodePoolId }) {
    const pool = world.cluster(ClusterId).pool(NodePoolId);
    return pool.record.LifeState === "normal"
      ? pool
      : refuse("OperationDenied", `the pool is ${pool.record.LifeState}`);
  }
  return {
    CreateClusterNodePool(request) {
      const cluster = world.cluster(request.ClusterId).requireRunning();
      const pool = new Pool(cluster, request);
      cluster.pools.set(pool.id, pool);
      return { NodePoolId: pool.id };
    },
    DescribeClusterNodePoolDetail({ ClusterId, NodePoolId }) {
      world.cluster(ClusterId).pool(NodePoolId).step();
      return { NodePool: world.cluster(ClusterId).pool(NodePoolId).view() };
    },
    DescribeClusterNodePools({ ClusterId, Filters }) {
      const asked = () =>
        filter([...world.cluster(ClusterId).pools.values()], Filters, {
          NodePoolsId: (pool) => [pool.id],
          NodePoolsName: (pool) => [pool.record.Name],
          Tags: (pool) => pairs(pool.record.Tags),
        });
      for (const pool of asked()) pool.step();
      return { NodePoolSet: asked().map((pool) => pool.view()), TotalCount: asked().length };
    },
    ModifyClusterNodePool(request) {
      checkParameters("ModifyClusterNodePool", request);
      const pool = settled(request);
      pool.resize(request);
      Object.assign(pool.record, poolSettings(request, pool.record), { LifeState: "updating" });
    },
    ModifyNodePoolDesiredCapacityAboutAsg(request) {
      settled(request).resize({ DesiredNodesNum: request.DesiredCapacity });
    },
    DeleteClusterNodePool({ ClusterId, NodePoolIds, KeepInstance }) {
      if (KeepInstance === undefined) refuse("MissingParameter", "KeepInstance is required");
      for (const id of NodePoolIds)
        world.cluster(ClusterId).pool(id, "FailedOperation.RecordNotFound").remove(KeepInstance);
    },
    DescribeClusterInstances(request) {
      const asked = world.cluster(request.ClusterId).machines();
      const found = filter(asked, request.Filters, {
        "nodepool-id": (machine) => [machine.NodePoolId],
        "nodepool-instance-type": (machine) => [
          "ALL",
          machine.AutoscalingGroupId ? "AUTOSCALING_ADDED" : "MANUALLY_ADDED",
        ],
      }).filter((machine) => among(request.InstanceIds, machine.InstanceId));
      return page("InstanceSet", found, request);
    },
  };
}

function scalingActions(world: World) {
  const groups = ({ Filters }) => filter(world.pools(), Filters, { "auto-scaling-group-id": (pool) => [pool.groupId] });
  return {
    DescribeAutoScalingActivities(request) {
      const activities = groups(request).flatMap((pool) => pool.activities);
      return page("ActivitySet", activities, request);
    },
    DescribeAutoScalingInstances(request) {
      const machines = groups(request).flatMap((pool) => pool.scaled());
      const rows = machines.map(({ InstanceId }) => ({ InstanceId, LifeCycleState: "IN_SERVICE" }));
      return page("AutoScalingInstanceSet", rows, request);
    },
    DescribeAutoScalingGroups(request) {
      const pools = world.pools().filter((pool) => among(request.AutoScalingGroupIds, pool.groupId));
      const rows = pools.map(({ group }) => group);
      return page("AutoScalingGroupSet", rows, request);
    },
    DescribeLaunchConfigurations(request) {
      const all = world.pools().map((pool) => pool.launch);
      const rows = all.filter((launch) => among(request.LaunchConfigurationIds, launch.LaunchConfigurationId));
      return page("LaunchConfigurationSet", rows, request);
    },
    ModifyLaunchConfigurationAttributes({ LaunchConfigurationId, SecurityGroupIds }) {
      const pool = world.pools().find(({ launch }) => launch.LaunchConfigurationId === LaunchConfigurationId);
      if (!pool) refuse("ResourceNotFound.LaunchConfigurationIdNotFound", `${LaunchConfigurationId} not found`);
      if (SecurityGroupIds?.length === 0) refuse("InvalidParameterValue", "give at least one security group");
      pool.launch.SecurityGroupIds = SecurityGroupIds ?? pool.launch.SecurityGroupIds;
    },
  };
}

function machineActions(world: World) {
  return {
    DescribeInstances(request) {
      if (request.InstanceIds?.length > 100) refuse("InvalidParameterValue.LimitExceeded", "at most 100 ids");
      for (const [id, machine] of world.loose) {
        if (!request.Offset && among(request.InstanceIds, id) && machine.listings-- <= 0) world.loose.delete(id);
      }
      const rows = [
        ...world.machines().map(({ InstanceId }) => ({ InstanceId, InstanceState: "RUNNING" })),
        ...[...world.loose].map(([InstanceId, { InstanceState }]) => ({ InstanceId, InstanceState })),
      ].filter(({ InstanceId }) => among(request.InstanceIds, InstanceId));
      return page("InstanceSet", rows, request);
    },
  };
}

export function actionsByVersion(world: World, region: string, account: string) {
  return {
    "2018-05-25": { ...clusterActions(world, region), ...endpointActions(world), ...poolActions(world) },
    "2018-04-19": scalingActions(world),
    "2017-03-12": machineActions(world),
    "2018-08-13": { GetCallerIdentity: () => ({ AccountId: account, Type: "CAMUser" }) },
  };
}
