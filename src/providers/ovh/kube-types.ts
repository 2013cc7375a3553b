export interface KubeArgs {
  /** The id of the Public Cloud project. */
  serviceName: string;
  /** No other cluster in the project and region may have it. */
  name: string;
  /** Such as `GRA11`. */
  region: string;
  /** A minor version, such as `1.34`. Raise it by one to upgrade. */
  version?: string;
  /** It cannot be changed afterwards. */
  plan?: "free" | "standard";
  updatePolicy?: "ALWAYS_UPDATE" | "MINIMAL_DOWNTIME" | "NEVER_UPDATE";
  kubeProxyMode?: "iptables" | "ipvs";
  privateNetworkId?: string;
  nodesSubnetId?: string;
  loadBalancersSubnetId?: string;
  privateNetworkConfiguration?: { defaultVrackGateway?: string; privateNetworkRoutingAsDefault?: boolean };
  ipAllocationPolicy?: { podsIpv4Cidr?: string; servicesIpv4Cidr?: string };
  customization?: {
    apiServer?: { admissionPlugins?: { enabled?: string[]; disabled?: string[] } };
    kubeProxy?: { iptables?: Record<string, string>; ipvs?: Record<string, string> };
    cilium?: Record<string, unknown>;
  };
}

export interface KubeOutputs {
  /** A secret. It is fetched once, when the cluster is first ready. */
  kubeconfig: string;
  /** The host of the API server. */
  url: string;
  nodesUrl: string;
  version: string;
  plan: "free" | "standard";
  kubeProxyMode: "iptables" | "ipvs";
  nextUpgradeVersions: string[];
}

export interface KubeNodePoolArgs {
  /** The id of the Public Cloud project. */
  serviceName: string;
  kubeId: string;
  name: string;
  /** Such as `d2-4`. */
  flavorName: string;
  /** With `autoscale`, the size to start from. */
  desiredNodes?: number;
  minNodes?: number;
  maxNodes?: number;
  autoscale?: boolean;
  autoscaling?: {
    scaleDownUnneededTimeSeconds?: number;
    scaleDownUnreadyTimeSeconds?: number;
    scaleDownUtilizationThreshold?: number;
  };
  antiAffinity?: boolean;
  monthlyBilled?: boolean;
  availabilityZones?: string[];
  attachFloatingIps?: { enabled: boolean };
  /** What every node is given. */
  template?: {
    metadata?: { annotations?: Record<string, string>; labels?: Record<string, string>; finalizers?: string[] };
    spec?: {
      taints?: { key: string; value?: string; effect: "NoExecute" | "NoSchedule" | "PreferNoSchedule" }[];
      unschedulable?: boolean;
    };
  };
}

export interface KubeNodePoolOutputs {
  currentNodes: number;
  /** How many of them are ready. */
  availableNodes: number;
  antiAffinity: boolean;
  monthlyBilled: boolean;
}
