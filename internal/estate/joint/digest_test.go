package joint

import (
	"testing"

	"github.com/plinth-iac/plinth/internal/review"
)

// Digests are stored in states and comments, so this one must never change.
func TestDigestStays(t *testing.T) {
	const want = "7a223a573dcca62854b4e712fc0eddc030cf1d2bfc05caae9964bd8e603cfa9b"
	digests := Digests{"app": "1", "network": "2"}
	if !digests.Match(want) || !digests.Match(review.Unused(want, []string{want})) {
		t.Errorf("the digest is %s", digests.first())
	}
	for _, other := range []Digests{{"app": "2", "network": "1"}, {"app": "1"}, {"app": "1", "data": "2"}} {
		if other.Match(want) {
			t.Errorf("%v has the same digest", other)
		}
	}
}

func TestPartsDoNotMix(t *testing.T) {
	names := []string{"a", "a] b", `"a"`, "a:prod", "a/b"}
	var whole review.Summary
	for _, name := range names {
		whole.Changes = append(whole.Changes, review.ChangeSummary{Address: Address(name, `x.y["] z"]`), Digest: name})
	}
	for i, name := range names {
		part := Part(whole, name).Changes
		if len(part) != 1 || part[0].Digest != name || part[0].Address != `x.y["] z"]` || StackOf(whole.Changes[i].Address) != name {
			t.Errorf("%s has %+v", name, part)
		}
	}
}
