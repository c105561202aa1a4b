package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plinth-iac/plinth/internal/adopt/discover"
)

func TestDiscoveryStaysShortAndInert(t *testing.T) {
	origin := discover.Origin{Provider: "aws"}
	r := &discover.Report{
		Unmanaged: []*discover.Object{{Type: "aws_vpc", Origin: origin, Name: "a\x1b[2J\nFound: 0 unmanaged"}},
		NotListed: []discover.NotListed{{Provider: "aws", Reason: "the provider cannot list it"}},
	}
	for i := range 1500 {
		r.NotListed[0].Types = append(r.NotListed[0].Types, fmt.Sprint("aws_unlisted_", i))
	}
	for i := range 100 {
		r.SetApart = append(r.SetApart, &discover.Object{Type: "aws_kms_key", Origin: origin, Name: fmt.Sprint(i), Reason: "made by AWS"})
		r.Failed = append(r.Failed, discover.Failure{Type: fmt.Sprint("aws_denied_", i), Origin: origin, Status: discover.Denied, Message: fmt.Sprint("request ", i)})
	}
	var out strings.Builder
	if err := Discovery(&out, r, Style{}); err != nil {
		t.Fatal(err)
	}
	text := out.String()
	for _, want := range []string{"aws, 1500 types: the provider cannot list it", "1492", "100 objects, which -json names  (made by AWS)", "Denied: provider aws, 100 types", "aws_denied_99", "For 97 more messages"} {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing", want)
		}
	}
	if strings.Count(text, "\n") > 60 || strings.Contains(text, "\x1b") || strings.Count(text, "\nFound:") != 1 {
		t.Error(text)
	}
}

func TestCommonTypesThatAreNotListedAreNamed(t *testing.T) {
	types := strings.Fields(strings.Repeat("aws_account_region ", 20) + "aws_db_instance")
	if got := commonFirst(types); !strings.HasPrefix(got, "aws_db_instance, ") || !strings.HasSuffix(got, " and 13 more") {
		t.Error(got)
	}
}
