export interface Tag {
  Key: string;
  Value: string;
}

export interface ClusterArgs {
  ClusterName: string;
  /** Such as `1.32.2`. Raising it upgrades the control plane. */
  ClusterVersion: string;
  VpcId: string;
  ClusterDescription?: string;
  /** Such as `L5` or `L20`. */
  ClusterLevel?: string;
  /** The name of a public image, or the id of a custom one. */
  ClusterOs?: string;
  /** Left out: `containerd` from 1.24 on, and `docker` before. */
  ContainerRuntime?: "containerd" | "docker";
  NetworkType?: "GR" | "VPC-CNI" | "CiliumOverlay";
  /** The control plane's subnet, which `CiliumOverlay` needs. */
  SubnetId?: string;
  ClusterCIDR?: string;
  ServiceCIDR?: string;
  MaxNodePodNum?: number;
  EniSubnetIds?: string[];
  Tags?: Tag[];
  DeletionProtection?: boolean;
  /** What deleting the cluster does to machines that are still in it. Left out: `retain`. */
  InstanceDeleteMode?: "retain" | "terminate";
}

export interface ClusterOutputs {
  /** For a custom image, the system that it is built on. */
  ClusterOs: string;
  /** Empty unless the image is a custom one. */
  ImageId: string;
  ContainerRuntime: string;
  /** Empty if the control plane has no subnet of its own. */
  SubnetId: string;
  ServiceCIDR: string;
  MaxNodePodNum: number;
}

export interface NodePoolArgs {
  ClusterId: string;
  Name: string;
  /** An object, where the API takes JSON text. */
  AutoScalingGroupPara: {
    MinSize: number;
    MaxSize: number;
    /** With `EnableAutoscale`, the size to start from. */
    DesiredCapacity?: number;
    VpcId: string;
    SubnetIds: string[];
    RetryPolicy?: "IMMEDIATE_RETRY" | "INCREMENTAL_INTERVALS" | "NO_RETRY";
    MultiZoneSubnetPolicy?: "PRIORITY" | "EQUALITY";
  };
  /** An object, where the API takes JSON text. It may hold whatever Auto Scaling's `CreateLaunchConfiguration` takes. */
  LaunchConfigurePara: {
    InstanceType: string;
    /** A change applies to the machines that are launched after it. */
    SecurityGroupIds?: string[];
    SystemDisk?: { DiskType?: string; DiskSize?: number };
    LoginSettings?: { KeyIds?: string[]; Password?: string };
    [more: string]: unknown;
  };
  InstanceAdvancedSettings?: Record<string, unknown>;
  EnableAutoscale?: boolean;
  /** The name of a public image, or the id of a custom one. */
  NodePoolOs?: string;
  Labels?: { Name: string; Value: string }[];
  Annotations?: { Name: string; Value: string }[];
  Taints?: { Key: string; Value?: string; Effect: "NoExecute" | "NoSchedule" | "PreferNoSchedule" }[];
  Tags?: Tag[];
  DeletionProtection?: boolean;
  /** Whether the machines live on, and are billed, after the pool is deleted. Left out: false. */
  KeepInstance?: boolean;
}

export interface NodePoolOutputs {
  AutoscalingGroupId: string;
  LaunchConfigurationId: string;
  /** The machines that the pool launched. */
  InstanceIds: string[];
}

export interface ClusterEndpointArgs {
  ClusterId: string;
  /** True for access from the internet; otherwise from `SubnetId`. */
  IsExtranet?: boolean;
  SubnetId?: string;
  SecurityGroup?: string;
  Domain?: string;
  /** JSON text that describes the load balancer. */
  ExtensiveParameters?: string;
}

export interface ClusterEndpointOutputs {
  /** The address of the API server. */
  Endpoint: string;
  /** A secret. It is fetched once, when the endpoint is first ready. */
  Kubeconfig: string;
}

export interface ClusterInstance {
  InstanceId: string;
  /** `initializing`, `running` or `failed`. */
  InstanceState: string;
  LanIP: string;
  NodePoolId: string;
  FailedReason: string;
}
