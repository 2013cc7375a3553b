// What TKE and Auto Scaling make of a request. Parameters, defaults and echoes follow the models in Tencent's SDK, and
// how Tencent's Terraform provider reads the replies.
import { refuse } from "./auth.ts";

const PARAMETERS = {
  ClusterBasicSettings: `ClusterOs ClusterVersion ClusterName ClusterDescription VpcId ProjectId TagSpecification
    OsCustomizeType NeedWorkSecurityGroup SubnetId ClusterLevel AutoUpgradeClusterLevel`,
  ClusterCIDRSettings: `ClusterCIDR IgnoreClusterCIDRConflict MaxNodePodNum MaxClusterServiceNum ServiceCIDR EniSubnetIds
    ClaimExpiredSeconds IgnoreServiceCIDRConflict`,
  ClusterAdvancedSettings: "ContainerRuntime RuntimeVersion DeletionProtection NetworkType IPVS NodeNameType",
  CreateClusterNodePool: `ClusterId AutoScalingGroupPara LaunchConfigurePara InstanceAdvancedSettings EnableAutoscale Name
    Labels Taints Annotations ContainerRuntime RuntimeVersion NodePoolOs OsCustomizeType Tags DeletionProtection`,
  ModifyClusterNodePool: `ClusterId NodePoolId Name MaxNodesNum MinNodesNum Labels Taints Annotations EnableAutoscale OsName
    OsCustomizeType IgnoreExistedNode Tags DeletionProtection`,
};

export function checkParameters(of: keyof typeof PARAMETERS, sent: object): void {
  const unknown = Object.keys(sent).find((name) => !PARAMETERS[of].split(/\s+/).includes(name));
  if (unknown) refuse("UnknownParameter", `The parameter \`${unknown}\` is not recognized.`);
}

/** A custom image is asked for by its id, in place of a system's name. It comes back as the system that it is built on. */
export function imageOf(os = "tlinux3.1x86_64") {
  return os.startsWith("img-") ? { name: "tlinux3.1x86_64", ImageId: os } : { name: os, ImageId: "" };
}

const powerOfTwo = (atLeast: number) => 2 ** Math.ceil(Math.log2(atLeast));

export function clusterRecord(ClusterId: string, request) {
  const { ClusterType, ClusterCIDRSettings: ranges } = request;
  const { ClusterBasicSettings: basic = {}, ClusterAdvancedSettings: advanced = {} } = request;
  if (!ClusterType || !ranges) refuse("MissingParameter", "ClusterType and ClusterCIDRSettings are required");
  checkParameters("ClusterBasicSettings", basic);
  checkParameters("ClusterCIDRSettings", ranges);
  checkParameters("ClusterAdvancedSettings", advanced);
  const { VpcId, SubnetId, ClusterVersion = "1.10.5" } = basic;
  const { ContainerRuntime = "docker", NetworkType = "GR", NodeNameType = "lan-ip" } = advanced;
  if (!VpcId) refuse("InvalidParameter.Param", "PARAM_ERROR(VpcId must be set)");
  if (NetworkType === "CiliumOverlay" && !SubnetId)
    refuse("InvalidParameter.Param", "PARAM_ERROR(SubnetId must be set)");
  if (ranges.ClusterCIDR?.startsWith("10.0.")) {
    refuse("InternalError.CidrConflictWithVpcCidr", `${ranges.ClusterCIDR} conflicts with the VPC's CIDR`);
  }
  // The real API's words, as cloud-barista/cb-spider#1011 reports them.
  if (ContainerRuntime === "docker" && Number(ClusterVersion.split(".")[1]) >= 24) {
    refuse("InternalError.UnexpectedInternal", "get default runtime from gpe err");
  }
  const { name: ClusterOs, ImageId } = imageOf(basic.ClusterOs);
  return {
    ClusterId,
    ClusterType,
    ClusterVersion,
    ClusterName: basic.ClusterName ?? "",
    ClusterDescription: basic.ClusterDescription ?? "",
    ClusterLevel: basic.ClusterLevel ?? "L5",
    ClusterOs,
    ImageId,
    OsCustomizeType: basic.OsCustomizeType ?? "GENERAL",
    ContainerRuntime,
    ProjectId: basic.ProjectId ?? 0,
    DeletionProtection: advanced.DeletionProtection ?? false,
    TagSpecification: basic.TagSpecification ?? null,
    Property: JSON.stringify({ NodeNameType, NetworkType }),
    ClusterNetworkSettings: {
      VpcId,
      ClusterCIDR: ranges.ClusterCIDR ?? "",
      ServiceCIDR: ranges.ServiceCIDR ?? "172.31.252.0/22",
      MaxNodePodNum: powerOfTwo(ranges.MaxNodePodNum ?? 256),
      MaxClusterServiceNum: powerOfTwo(ranges.MaxClusterServiceNum ?? 256),
      Subnets: ranges.EniSubnetIds ?? null,
      SubnetId: NetworkType === "CiliumOverlay" ? SubnetId : "",
      Ipvs: advanced.IPVS ?? false,
      Cni: true,
    },
  };
}

/** The part of a pool's record that its create and its modify both set. What a request leaves out stays as `before`. */
export function poolSettings(request, before: any = {}) {
  const kept = (name: string, fallback: unknown) => ({ [name]: request[name] ?? before[name] ?? fallback });
  const { name: NodePoolOs, ImageId } = imageOf(
    request.NodePoolOs ?? request.OsName ?? (before.ImageId || before.NodePoolOs),
  );
  const autoscales = request.EnableAutoscale ?? before.AutoscalingGroupStatus === "enabled";
  return {
    ...kept("Name", ""),
    ...kept("Labels", []),
    ...kept("Taints", []),
    ...kept("Annotations", null),
    ...kept("Tags", null),
    ...kept("OsCustomizeType", "GENERAL"),
    ...kept("DeletionProtection", false),
    NodePoolOs,
    ImageId,
    AutoscalingGroupStatus: autoscales ? "enabled" : "disabled",
  };
}

/** A password is never given back. */
export function launchConfiguration(LaunchConfigurationId: string, sent) {
  if (!sent.InstanceType === !sent.InstanceTypes)
    refuse("InvalidParameter", "give one of InstanceType and InstanceTypes");
  const InstanceTypes = sent.InstanceTypes ?? [sent.InstanceType];
  return {
    LaunchConfigurationId,
    LaunchConfigurationStatus: "NORMAL",
    InstanceType: InstanceTypes[0],
    InstanceTypes,
    InstanceChargeType: sent.InstanceChargeType ?? "POSTPAID_BY_HOUR",
    SystemDisk: { DiskType: "CLOUD_PREMIUM", DiskSize: 50, ...sent.SystemDisk },
    DataDisks: sent.DataDisks ?? [],
    InternetAccessible: { InternetMaxBandwidthOut: 0, PublicIpAssigned: false, ...sent.InternetAccessible },
    LoginSettings: { KeyIds: sent.LoginSettings?.KeyIds ?? [] },
    SecurityGroupIds: sent.SecurityGroupIds ?? [],
  };
}

export function scalingGroup(AutoScalingGroupId: string, sent) {
  return {
    AutoScalingGroupId,
    VpcId: sent.VpcId,
    SubnetIdSet: sent.SubnetIds ?? [],
    RetryPolicy: sent.RetryPolicy ?? "IMMEDIATE_RETRY",
    MultiZoneSubnetPolicy: sent.MultiZoneSubnetPolicy ?? "PRIORITY",
    DefaultCooldown: sent.DefaultCooldown ?? 300,
  };
}
