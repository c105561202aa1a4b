package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const madeByCluster = "made by the cluster"

// signs are the labels and annotations by which a maker marks its objects.
var signs = []struct{ key, reason string }{
	{"tfstate", "holds a state"},
	{"plinth-iac.github.io/annex", "holds a state"},
	{"meta.helm.sh/release-name", "managed by Helm"},
	{"argocd.argoproj.io/tracking-id", "managed by Argo CD"},
	{"kustomize.toolkit.fluxcd.io/name", "managed by Flux"},
	{"cert-manager.io/certificate-name", "managed by cert-manager"},
	{"pv.kubernetes.io/provisioned-by", "made for a PersistentVolumeClaim"},
	{"kubernetes.io/bootstrapping", madeByCluster},
	{"kube-aggregator.kubernetes.io/automanaged", madeByCluster},
	{"addonmanager.kubernetes.io/mode", madeByCluster},
}

var (
	// clusterKinds are written by the cluster's components and by controllers, as group/kind.
	clusterKinds = []string{
		"/Node", "/Event", "events.k8s.io/Event", "coordination.k8s.io/Lease", "networking.k8s.io/IPAddress",
		"storage.k8s.io/CSINode", "storage.k8s.io/CSIStorageCapacity", "storage.k8s.io/VolumeAttachment",
		"certificates.k8s.io/CertificateSigningRequest",
	}
	clusterManagers = []string{
		"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm",
		"clusterrole-aggregation-controller", "api-priority-and-fairness-config-producer-v1",
	}
	// providerManagers are those of hashicorp/kubernetes, for its manifests and for its other types.
	providerManagers  = []string{"Terraform", "HashiCorp"}
	clusterNamespaces = []string{"kube-system", "kube-public", "kube-node-lease"}
)

// whyApart is why an object should not be adopted unasked, or "". searched is the namespace that was asked for, if any.
func whyApart(t target, live *unstructured.Unstructured, stack, searched string) string {
	if live.GetDeletionTimestamp() != nil {
		return "being deleted"
	}
	// This comes before the stack, since a controller may copy its owner's annotations.
	if owners := live.GetOwnerReferences(); len(owners) > 0 {
		return "owned by its " + owners[0].Kind
	}
	switch owner := ownerOf(live).Stack; owner {
	case "":
	case stack:
		return ""
	default:
		return "belongs to another stack"
	}
	labels, annotations := live.GetLabels(), live.GetAnnotations()
	for _, sign := range signs {
		if labels[sign.key] != "" || annotations[sign.key] != "" {
			return sign.reason
		}
	}
	switch {
	case isSecret(live.Object) && live.Object["type"] == "helm.sh/release.v1":
		return "managed by Helm"
	case len(managedBy(live, func(manager, _ string) bool { return slices.Contains(providerManagers, manager) })) > 0:
		return "managed by the kubernetes provider"
	case isClusterMade(t, live):
		return madeByCluster
	case t.namespace != searched && slices.Contains(clusterNamespaces, t.namespace):
		return "in one of the cluster's own namespaces"
	}
	return ""
}

func isClusterMade(t target, live *unstructured.Unstructured) bool {
	switch {
	case slices.Contains(clusterKinds, t.group()+"/"+t.kind),
		t.is("", "ServiceAccount") && t.name == "default",
		t.is("", "ConfigMap") && t.name == "kube-root-ca.crt",
		t.is("", "Namespace") && (t.name == "default" || slices.Contains(clusterNamespaces, t.name)),
		isSecret(live.Object) && live.Object["type"] == "kubernetes.io/service-account-token":
		return true
	}
	byCluster := managedBy(live, func(manager, _ string) bool { return slices.Contains(clusterManagers, manager) })
	byOthers := managedBy(live, func(manager, _ string) bool { return !slices.Contains(clusterManagers, manager) })
	return len(byCluster) > 0 && len(byOthers) == 0
}
