package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// server stages what a real one cannot be made to do on cue. It has the older discovery,
// and pages of two. The scenarios in testdata/kube use a real one.
type server struct {
	*httptest.Server

	mu       sync.Mutex
	kinds    []string
	objects  []metav1.PartialObjectMetadata
	requests []string
	// intercept sees each request first, and may give a status to fail it with.
	intercept func(request string) int
}

func newServer(t *testing.T, objects ...metav1.PartialObjectMetadata) *server {
	s := &server{kinds: []string{"ConfigMap", "Pod", "Secret"}, objects: objects, intercept: func(string) int { return 0 }}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *server) cluster(unlisted ...string) *Cluster {
	given := map[string]cty.Value{"host": cty.StringVal(s.URL)}
	if len(unlisted) > 0 {
		given["unlisted"] = cty.ListVal([]cty.Value{cty.StringVal(unlisted[0])})
	}
	c := New(nil, block(given))
	c.surveyor.pause = 0
	return c
}

func block(given map[string]cty.Value) cty.Value {
	all := map[string]cty.Value{}
	for name, t := range Schema.Block.ImpliedType().AttributeTypes() {
		if all[name] = cty.NullVal(t); given[name] != cty.NilVal {
			all[name] = given[name]
		}
	}
	return cty.ObjectVal(all)
}

// stored is an object in the namespace "web", whose UID is its name.
func stored(kind, name string, owners ...string) metav1.PartialObjectMetadata {
	o := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: kind}, ObjectMeta: metav1.ObjectMeta{Namespace: "web", Name: name, UID: types.UID(name)}}
	for _, owner := range owners {
		o.OwnerReferences = append(o.OwnerReferences, metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner, UID: types.UID(owner)})
	}
	return o
}

func configMap(name string) Ref { return Ref{"v1", "ConfigMap", "web", name, name} }

func (s *server) count(prefix string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(s.requests), func(request string) bool { return !strings.HasPrefix(request, prefix) }))
}

func pluralOf(kind string) string { return strings.ToLower(kind) + "s" }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request := r.Method + " " + r.URL.Path + "?" + r.URL.RawQuery
	s.requests = append(s.requests, request)
	w.Header().Set("Content-Type", "application/json")
	if status := s.intercept(request); status != 0 {
		w.WriteHeader(status)
		return
	}
	switch r.URL.Path {
	case "/api":
		_, _ = fmt.Fprint(w, `{"kind": "APIVersions", "versions": ["v1"]}`)
	case "/apis":
		_, _ = fmt.Fprint(w, `{"kind": "APIGroupList", "groups": [{"name": "metrics.k8s.io", "versions": [{"version": "v1"}]}]}`)
	case "/apis/metrics.k8s.io/v1":
		_, _ = fmt.Fprint(w, `{"groupVersion": "metrics.k8s.io/v1", "resources": [{"name": "pods", "kind": "PodMetrics", "namespaced": true, "verbs": ["list"]}]}`)
	case "/api/v1":
		list := metav1.APIResourceList{GroupVersion: "v1"}
		for _, kind := range s.kinds {
			list.APIResources = append(list.APIResources,
				metav1.APIResource{Name: pluralOf(kind) + "/status", Kind: kind, Namespaced: true},
				metav1.APIResource{Name: pluralOf(kind), Kind: kind, Namespaced: true, Verbs: []string{"list", "patch", "delete"}})
		}
		_ = json.NewEncoder(w).Encode(list)
	default:
		s.serveObjects(w, r)
	}
}

func (s *server) serveObjects(w http.ResponseWriter, r *http.Request) {
	rest, ok := strings.CutPrefix(r.URL.Path, "/api/v1/")
	var namespace string
	if inside, namespaced := strings.CutPrefix(rest, "namespaces/"); namespaced {
		namespace, rest, _ = strings.Cut(inside, "/")
	}
	plural, name, _ := strings.Cut(rest, "/")
	var found []metav1.PartialObjectMetadata
	for _, o := range s.objects {
		if pluralOf(o.Kind) == plural && (name == "" || o.Name == name) && (namespace == "" || o.Namespace == namespace) {
			o.TypeMeta = metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadata"}
			found = append(found, o)
		}
	}
	switch {
	case !ok || name != "" && found == nil:
		w.WriteHeader(http.StatusNotFound)
	case name != "":
		_ = json.NewEncoder(w).Encode(found[0])
	default:
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		page := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}, Items: found[from:]}
		if len(page.Items) > 2 {
			page.Items, page.Continue = page.Items[:2], strconv.Itoa(from+2)
		}
		_ = json.NewEncoder(w).Encode(page)
	}
}
