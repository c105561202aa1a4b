package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

// Search narrows the objects that could be managed. An empty Namespace or Kinds stands for all.
type Search struct {
	Namespace string
	// Kinds are written as Deployment, deployments or Deployment.apps.
	Kinds  []string
	Labels labels.Selector
}

// Unsearched is a kind that could not be listed, or a group version whose kinds are not known.
type Unsearched struct {
	Name string
	Err  error
}

// Search calls found for each object, in its kind's preferred version, until that returns false.
// A search of one namespace also finds the Namespace, and the cluster-scoped kinds that it names.
func (c *Cluster) Search(ctx context.Context, s Search, found func(*unstructured.Unstructured) bool) ([]Unsearched, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	served, err := conn.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot find out which kinds the cluster serves: %w", err)
	}
	kinds, missed, err := s.choose(served)
	if err != nil {
		return missed, err
	}
	var own *unstructured.Unstructured
	var ownErr error
	if namespaces, _ := served.find(namespaceKind); s.Namespace != "" && namespaces != nil {
		own, ownErr = conn.dynamic.Resource(namespaces.resource).Get(ctx, s.Namespace, metav1.GetOptions{})
		if IsAbsent(ownErr, s.Namespace) {
			return nil, fmt.Errorf("the cluster has no namespace %q", s.Namespace)
		}
	}
	for _, k := range kinds {
		more, err := true, ownErr
		if k.groupKind() != namespaceKind || s.Namespace == "" {
			more, err = conn.search(ctx, k, s, found)
		} else if err == nil && s.Labels.Matches(labels.Set(own.GetLabels())) {
			more = found(own)
		}
		if err != nil {
			missed = append(missed, Unsearched{k.plural(), err})
		}
		if !more || ctx.Err() != nil {
			return missed, ctx.Err()
		}
	}
	return missed, nil
}

// choose leaves out the kinds that cannot be applied, such as metrics.
func (s Search) choose(served catalogue) (kinds []*kind, missed []Unsearched, err error) {
	seen := map[string]bool{}
	for _, v := range served {
		if v.err != nil {
			missed = append(missed, Unsearched{v.String(), v.err})
		}
		for _, k := range v.kinds {
			if slices.Contains(k.verbs, "list") && slices.Contains(k.verbs, "patch") && !seen[k.plural()] && s.wants(k) {
				seen[k.plural()] = true
				kinds = append(kinds, k)
			}
		}
	}
	for _, name := range s.Kinds {
		if !slices.ContainsFunc(kinds, func(k *kind) bool { return k.isCalled(name) }) {
			return nil, missed, fmt.Errorf("the cluster serves no kind %q whose objects could be managed", name)
		}
	}
	if len(s.Kinds) > 0 {
		missed = nil // each was found in another group
	}
	return kinds, missed, nil
}

func (s Search) wants(k *kind) bool {
	if len(s.Kinds) > 0 {
		return slices.ContainsFunc(s.Kinds, k.isCalled)
	}
	return !slices.Contains(neverListed, k.plural()) && (s.Namespace == "" || k.namespaced || k.groupKind() == namespaceKind)
}

func (k *kind) isCalled(name string) bool {
	return slices.ContainsFunc([]string{k.name, k.groupKind().String(), k.resource.Resource, k.plural()},
		func(own string) bool { return strings.EqualFold(own, name) })
}

func (conn *connection) search(ctx context.Context, k *kind, s Search, found func(*unstructured.Unstructured) bool) (more bool, err error) {
	options := metav1.ListOptions{Limit: pageSize, LabelSelector: s.Labels.String()}
	for {
		page, err := conn.dynamic.Resource(k.resource).Namespace(k.scope(s.Namespace)).List(ctx, options)
		if apierrors.IsNotFound(err) && options.Continue == "" {
			return true, nil // its CRD has just gone
		} else if err != nil {
			return true, err
		}
		for i := range page.Items {
			if !found(&page.Items[i]) {
				return false, nil
			}
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return true, nil
		}
	}
}
