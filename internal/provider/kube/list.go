package kube

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/provider/kube/cluster"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/provider/native"
	"github.com/plinth-iac/plinth/providers"
)

var _ lists.Lister = (*provider)(nil)

var listTypes = map[string]*providers.Block{typeName: {Attributes: map[string]*providers.Attribute{
	"namespace":      {Type: cty.String, Optional: true, Docs: docs("The one namespace to list. The default is the whole cluster.")},
	"kind":           {Type: cty.String, Optional: true, Docs: docs("The kinds to list, with commas between them. The default is all.")},
	"label_selector": {Type: cty.String, Optional: true, Docs: docs("A label selector, as kubectl takes it.")},
}}}

func (*provider) ListTypes(context.Context) (map[string]*providers.Block, hcl.Diagnostics) {
	return listTypes, nil
}

func (*provider) ValidateList(_ context.Context, req lists.Request) hcl.Diagnostics {
	_, diags := searchOf(req.Config)
	return diags
}

func searchOf(config cty.Value) (s cluster.Search, _ hcl.Diagnostics) {
	s.Namespace, _ = text(config, "namespace")
	kinds, _ := text(config, "kind")
	s.Kinds = strings.Fields(strings.ReplaceAll(kinds, ",", " "))
	selector, _ := text(config, "label_selector")
	var err error
	if s.Labels, err = labels.Parse(selector); err != nil {
		return s, diag.Error(nil, "Invalid label selector", "label_selector cannot be read: %s.", err)
	}
	if (target{"v1", "Pod", s.Namespace, "any"}).check() != nil {
		return s, diag.Error(nil, "Invalid namespace", "%q cannot be the name of a namespace.", s.Namespace)
	}
	return s, nil
}

func (p *provider) List(ctx context.Context, req lists.Request, found func(lists.Result) bool) hcl.Diagnostics {
	search, diags := searchOf(req.Config)
	if diags.HasErrors() {
		return diags
	}
	stack := p.claim(native.Caller{Lineage: req.Lineage}).Stack
	var given int64
	missed, err := p.cluster.Search(ctx, search, func(live *unstructured.Unstructured) bool {
		t := target{live.GetAPIVersion(), live.GetKind(), live.GetNamespace(), live.GetName()}
		result := lists.Result{
			Name: t.title(), ID: t.id(), Identity: cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(t.id())}),
			Object: noObject().Value, Apart: whyApart(t, live, stack, search.Namespace),
		}
		if req.IncludeObjects {
			result.Object, _ = imported(t, live)
		}
		given++
		return found(result) && given != req.Limit
	})
	if err != nil {
		diags = diag.Error(nil, "Cannot list Kubernetes objects", "%s.", err)
	}
	return append(diags, unsearched(missed)...)
}

func (t target) title() string {
	return strings.Join(strings.Fields(t.kind+" "+t.namespace+" "+t.name), " ")
}

// unsearched names all the forbidden kinds in one error, since a narrow role has dozens.
func unsearched(missed []cluster.Unsearched) (diags hcl.Diagnostics) {
	var forbidden []string
	for _, m := range missed {
		if apierrors.IsForbidden(m.Err) {
			forbidden = append(forbidden, m.Name)
			continue
		}
		diags = append(diags, diag.Error(nil, "Cannot list Kubernetes objects", "Listing %s failed: %s.", m.Name, m.Err)...)
	}
	if len(forbidden) == 0 {
		return diags
	}
	return append(diags, diag.Error(nil, "Kubernetes kinds are forbidden",
		"This user is forbidden to list %s. Grant that right, or narrow the listing with namespace or kind.", strings.Join(forbidden, ", "))...)
}
