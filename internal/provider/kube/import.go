package kube

import (
	"context"
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/provider/kube/cluster"
	"github.com/plinth-iac/plinth/providers"
)

func (p *provider) Import(ctx context.Context, req providers.ImportRequest) ([]providers.Imported, hcl.Diagnostics) {
	if !req.Identity.IsNull() {
		return nil, unsupported("importing by identity")
	}
	asked, err := parseID(req.ID)
	if err != nil {
		return nil, diag.Error(nil, "Invalid import id", "%q names no Kubernetes object: %s.", req.ID, err)
	}
	t, live, err := p.lookUp(ctx, asked)
	if errors.Is(err, cluster.ErrNoKind) {
		// Only if no version is served can there be no such object.
		if _, err := p.resolveServed(ctx, asked); errors.Is(err, cluster.ErrNoKind) {
			return nil, nil
		}
	}
	switch {
	case err != nil:
		return nil, failure("import", t, err)
	case live == nil:
		return nil, nil
	}
	found := ownerOf(live)
	if req.Caller.Reclaiming && (found.Stack == "" || found != p.claim(req.Caller)) {
		return nil, nil
	}
	if diags := p.refuseForeign("import", t, found, owner{}, req.Caller); diags != nil {
		return nil, diags
	}
	value, r := imported(t, live)
	r.Cluster = p.home(ctx, "")
	return []providers.Imported{{Type: typeName, Object: r.beside(value)}}, nil
}

// imported is a live object as a kube_object, with all of its record but the cluster.
func imported(t target, live *unstructured.Unstructured) (cty.Value, record) {
	fields := configuredFields(live)
	r := record{UID: string(live.GetUID()), Manifest: importedManifest(t, live, fields), Fields: fields, Owner: ownerOf(live)}
	r.Applied = fields.pickObject(live)
	value := observed(cty.ObjectVal(map[string]cty.Value{
		"manifest": fromJSON(r.Manifest), "id": cty.StringVal(t.id()),
		"wait_until_ready": defaultWait, "ready_timeout": defaultTimeout,
		"force_conflicts": cty.NullVal(cty.Bool), "adopt": cty.NullVal(cty.Bool),
	}), live)
	return value, r
}

// configuredFields are ours, if we have written the object before; or else those that people and
// their tools have set; or else a controller's. They are empty if the object has no managedFields.
func configuredFields(live *unstructured.Unstructured) fieldSet {
	if fields := ourFields(live); len(fields) > 0 {
		return fields
	}
	if fields := managedBy(live, func(manager, _ string) bool { return manager != "kube-controller-manager" }); len(fields) > 0 {
		return fields
	}
	return managedBy(live, func(string, string) bool { return true })
}

func importedManifest(t target, live *unstructured.Unstructured, fields fieldSet) document {
	manifest := fields.pickObject(live)
	if len(live.GetManagedFields()) == 0 {
		manifest = live.Object
	}
	manifest = requested(manifest)
	// Whoever wrote stringData owns nothing in data.
	if data := child(live.Object, "data"); isSecret(live.Object) && len(ourFields(live)) == 0 && data != nil {
		manifest["data"] = data
		members := document{}
		for name := range data {
			members["f:"+name] = document{}
		}
		fields.add(document{"f:data": members})
	}
	manifest["apiVersion"], manifest["kind"] = t.apiVersion, t.kind
	metadata := ensure(manifest, "metadata")
	if metadata["name"] = t.name; t.namespace != "" {
		metadata["namespace"] = t.namespace
	}
	delete(metadata, "generateName")
	for _, key := range []string{stackAnnotation, addressAnnotation, lastApplied, "deployment.kubernetes.io/revision"} {
		delete(child(metadata, "annotations"), key)
	}
	if len(child(metadata, "annotations")) == 0 {
		delete(metadata, "annotations")
	}
	return manifest
}
