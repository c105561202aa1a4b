package forge

import (
	"reflect"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/testing/fuzztest"
)

// FuzzMarker tries its input as a marker, and as what one inflates to. What is
// believed is safe to print, and is written and read back the same.
func FuzzMarker(f *testing.F) {
	valid := `{"commit":"` + commit(9) + `","digest":"` + checksum("") +
		`","plan":{"digest":"d","changes":[{"address":"a.b[\"-->\"]","action":"create","digest":"e"}]},"baseline":{}}`
	if readRecord("net", pack([]byte(valid))).Plan == nil {
		f.Fatal("the sample does not read")
	}
	f.Add([]byte(pack([]byte(valid))))
	for _, seed := range fuzztest.Damaged([]byte(valid), 31) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, payload := range []string{string(data), pack(data)} {
			var r record
			fuzztest.Bounded(t, len(data), func() { r = readRecord("net", markerStart("net")+payload+markerEnd) })
			if reflect.DeepEqual(r, record{}) {
				continue
			}
			if strings.ContainsAny(r.Commit+r.Digest, " \n`$;<>@'\"") {
				t.Errorf("believed %q and %q", r.Commit, r.Digest)
			}
			marker, err := r.marker("net", maxRecord)
			if err != nil || strings.Count(marker, "-->") != 1 {
				t.Fatalf("the marker is %q, %v", marker, err)
			}
			if again, _ := readRecord("net", marker).marker("net", maxRecord); again != marker {
				t.Errorf("%q came back as %q", marker, again)
			}
		}
	})
}
