// Generated from Kubernetes 1.34 by scripts/kubernetes-types.mjs. Do not edit.
import type * as api from "./api.generated.ts";
import { kindClass } from "./object.ts";

export const APIService = kindClass<api.APIService>("apiregistration.k8s.io/v1", "APIService");
export const CSIDriver = kindClass<api.CSIDriver>("storage.k8s.io/v1", "CSIDriver");
export const CertificateSigningRequest = kindClass<api.CertificateSigningRequest>(
  "certificates.k8s.io/v1",
  "CertificateSigningRequest",
);
export const ClusterRole = kindClass<api.ClusterRole>("rbac.authorization.k8s.io/v1", "ClusterRole");
export const ClusterRoleBinding = kindClass<api.ClusterRoleBinding>(
  "rbac.authorization.k8s.io/v1",
  "ClusterRoleBinding",
);
export const ConfigMap = kindClass<api.ConfigMap>("v1", "ConfigMap");
export const CronJob = kindClass<api.CronJob>("batch/v1", "CronJob");
export const CustomResourceDefinition = kindClass<api.CustomResourceDefinition>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
);
export const DaemonSet = kindClass<api.DaemonSet>("apps/v1", "DaemonSet");
export const Deployment = kindClass<api.Deployment>("apps/v1", "Deployment");
export const DeviceClass = kindClass<api.DeviceClass>("resource.k8s.io/v1", "DeviceClass");
export const EndpointSlice = kindClass<api.EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice");
export const Endpoints = kindClass<api.Endpoints>("v1", "Endpoints");
export const FlowSchema = kindClass<api.FlowSchema>("flowcontrol.apiserver.k8s.io/v1", "FlowSchema");
export const HorizontalPodAutoscaler = kindClass<api.HorizontalPodAutoscaler>(
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
);
export const Ingress = kindClass<api.Ingress>("networking.k8s.io/v1", "Ingress");
export const IngressClass = kindClass<api.IngressClass>("networking.k8s.io/v1", "IngressClass");
export const Job = kindClass<api.Job>("batch/v1", "Job");
export const Lease = kindClass<api.Lease>("coordination.k8s.io/v1", "Lease");
export const LimitRange = kindClass<api.LimitRange>("v1", "LimitRange");
export const MutatingWebhookConfiguration = kindClass<api.MutatingWebhookConfiguration>(
  "admissionregistration.k8s.io/v1",
  "MutatingWebhookConfiguration",
);
export const Namespace = kindClass<api.Namespace>("v1", "Namespace");
export const NetworkPolicy = kindClass<api.NetworkPolicy>("networking.k8s.io/v1", "NetworkPolicy");
export const PersistentVolume = kindClass<api.PersistentVolume>("v1", "PersistentVolume");
export const PersistentVolumeClaim = kindClass<api.PersistentVolumeClaim>("v1", "PersistentVolumeClaim");
export const Pod = kindClass<api.Pod>("v1", "Pod");
export const PodDisruptionBudget = kindClass<api.PodDisruptionBudget>("policy/v1", "PodDisruptionBudget");
export const PodTemplate = kindClass<api.PodTemplate>("v1", "PodTemplate");
export const PriorityClass = kindClass<api.PriorityClass>("scheduling.k8s.io/v1", "PriorityClass");
export const PriorityLevelConfiguration = kindClass<api.PriorityLevelConfiguration>(
  "flowcontrol.apiserver.k8s.io/v1",
  "PriorityLevelConfiguration",
);
export const ReplicaSet = kindClass<api.ReplicaSet>("apps/v1", "ReplicaSet");
export const ReplicationController = kindClass<api.ReplicationController>("v1", "ReplicationController");
export const ResourceClaim = kindClass<api.ResourceClaim>("resource.k8s.io/v1", "ResourceClaim");
export const ResourceClaimTemplate = kindClass<api.ResourceClaimTemplate>(
  "resource.k8s.io/v1",
  "ResourceClaimTemplate",
);
export const ResourceQuota = kindClass<api.ResourceQuota>("v1", "ResourceQuota");
export const Role = kindClass<api.Role>("rbac.authorization.k8s.io/v1", "Role");
export const RoleBinding = kindClass<api.RoleBinding>("rbac.authorization.k8s.io/v1", "RoleBinding");
export const RuntimeClass = kindClass<api.RuntimeClass>("node.k8s.io/v1", "RuntimeClass");
export const Secret = kindClass<api.Secret>("v1", "Secret");
export const Service = kindClass<api.Service>("v1", "Service");
export const ServiceAccount = kindClass<api.ServiceAccount>("v1", "ServiceAccount");
export const ServiceCIDR = kindClass<api.ServiceCIDR>("networking.k8s.io/v1", "ServiceCIDR");
export const StatefulSet = kindClass<api.StatefulSet>("apps/v1", "StatefulSet");
export const StorageClass = kindClass<api.StorageClass>("storage.k8s.io/v1", "StorageClass");
export const ValidatingAdmissionPolicy = kindClass<api.ValidatingAdmissionPolicy>(
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicy",
);
export const ValidatingAdmissionPolicyBinding = kindClass<api.ValidatingAdmissionPolicyBinding>(
  "admissionregistration.k8s.io/v1",
  "ValidatingAdmissionPolicyBinding",
);
export const ValidatingWebhookConfiguration = kindClass<api.ValidatingWebhookConfiguration>(
  "admissionregistration.k8s.io/v1",
  "ValidatingWebhookConfiguration",
);
export const VolumeAttributesClass = kindClass<api.VolumeAttributesClass>("storage.k8s.io/v1", "VolumeAttributesClass");
