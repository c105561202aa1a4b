//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfjson "github.com/hashicorp/terraform-json"
)

var terraformQuery = flag.Bool("terraform-query", false, "run TestTerraformQueryAWS, whose counts no change to plinth can alter")

// queryCounts are of resource blocks, apart from clean, which counts the estate's objects.
type queryCounts struct{ written, rejected, changing, clean, extra int }

// TestTerraformQueryAWS gives Terraform the estate of TestDiscoverAWS, and a query for each of its types.
func TestTerraformQueryAWS(t *testing.T) {
	if !*terraformQuery {
		t.Skip("needs -terraform-query")
	}
	t.Parallel()
	cloud := startMoto(t)
	made := makeEstate(t, cloud)
	query, err := os.ReadFile(filepath.Join(repositoryRoot, "testdata/discover/estate.tfquery.hcl"))
	if err != nil {
		t.Fatal(err)
	}
	p := newDiscoverer(t, terraform, cloud)
	p.write("estate.tfquery.hcl", query)
	p.must("query", "-no-color", "-generate-config-out="+generatedFile)

	var got queryCounts
	got.written = len(p.generatedPairs())
	for r := p.plan("-json"); r.exitCode == 1; r = p.plan("-json") {
		p.dropBlamed(r.stdout)
	}
	got.rejected = got.written - len(p.generatedPairs())

	var saved tfjson.Plan
	if err := json.Unmarshal([]byte(p.must("show", "-json", savedPlan)), &saved); err != nil {
		t.Fatal(err)
	}
	var unchanged []*tfjson.StateResource
	for _, c := range saved.ResourceChanges {
		if !c.Change.Actions.NoOp() {
			t.Logf("%s would change", c.Address)
			got.changing++
			continue
		}
		unchanged = append(unchanged, &tfjson.StateResource{Type: c.Type, AttributeValues: c.Change.Before.(map[string]any)})
	}
	missing := missingFrom(unchanged, made)
	t.Logf("not adopted unchanged: %v", missing)
	got.clean = len(made) - len(missing)
	got.extra = len(unchanged) - got.clean
	if want := (queryCounts{written: 99, rejected: 38, changing: 10, clean: 36, extra: 15}); got != want {
		t.Errorf("Terraform's counts are %+v, but docs/discover-aws.md says %+v", got, want)
	}
}

// generatedPair is a resource block, and the import block that follows it.
type generatedPair struct {
	address string
	lines   hcl.Range
}

func (p *project) generatedPairs() []generatedPair {
	file, diags := hclsyntax.ParseConfig([]byte(p.read(generatedFile)), generatedFile, hcl.InitialPos)
	if diags.HasErrors() {
		p.t.Fatal(diags)
	}
	var pairs []generatedPair
	for two := range slices.Chunk(file.Body.(*hclsyntax.Body).Blocks, 2) {
		pairs = append(pairs, generatedPair{strings.Join(two[0].Labels, "."), hcl.RangeBetween(two[0].Range(), two[1].Range())})
	}
	return pairs
}

// dropBlamed takes away the blocks that a plan's errors point at, so that they hide no other.
func (p *project) dropBlamed(events string) {
	pairs := p.generatedPairs()
	before := len(pairs)
	for line := range strings.Lines(events) {
		var event struct {
			Diagnostic struct {
				Severity, Address, Summary, Detail string
				Range                              *struct{ Start struct{ Byte int } }
			}
		}
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			p.t.Fatal(err)
		}
		d := event.Diagnostic
		pairs = slices.DeleteFunc(pairs, func(pair generatedPair) bool {
			blamed := d.Severity == "error" && (d.Address == pair.address || d.Range != nil && pair.lines.ContainsOffset(d.Range.Start.Byte))
			// The provider's refusal of a queue's URL names no block.
			blamed = blamed || d.Severity == "error" && strings.Contains(d.Summary+d.Detail, "SQS") && strings.HasPrefix(pair.address, "aws_sqs_")
			if blamed {
				p.t.Logf("Terraform rejects its %s: %s", pair.address, d.Summary)
			}
			return blamed
		})
	}
	if len(pairs) == before {
		p.t.Fatalf("Terraform fails, and blames no block:\n%s", events)
	}
	source := []byte(p.read(generatedFile))
	var kept []byte
	for _, pair := range pairs {
		kept = append(append(kept, pair.lines.SliceBytes(source)...), '\n')
	}
	p.write(generatedFile, kept)
}
