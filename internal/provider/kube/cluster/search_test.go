package cluster

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

func TestSearchReadsEveryPageOrNamesTheKind(t *testing.T) {
	s := newServer(t, stored("ConfigMap", "a"), stored("ConfigMap", "b"), stored("ConfigMap", "c"), stored("Pod", "p"))
	search := func() (found string, missed []Unsearched) {
		missed, err := s.cluster().Search(t.Context(), Search{Labels: labels.Everything()}, func(live *unstructured.Unstructured) bool {
			found += live.GetName()
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		return found, missed
	}
	if found, missed := search(); found != "abcp" || len(missed) > 0 {
		t.Errorf("found %q, and missed %v", found, missed)
	}
	s.intercept = func(request string) int {
		if strings.Contains(request, "continue=") {
			return http.StatusGone
		}
		return 0
	}
	if found, missed := search(); found != "abp" || len(missed) != 1 || missed[0].Name != "configmaps" {
		t.Errorf("with an expired page, found %q, and missed %v", found, missed)
	}
}
