//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	tfjson "github.com/hashicorp/terraform-json"
)

// These stand in docs/discover-aws.md.
const estateObjects, estateTypes = 64, 45

// madeObject is one that testdata/discover/estate.py made.
type madeObject struct {
	Type       string
	Attributes map[string]string
}

func (o madeObject) is(resourceType string, values map[string]any) bool {
	for name, text := range o.Attributes {
		if values[name] != text {
			return false
		}
	}
	return o.Type == resourceType
}

// TestDiscoverAWS adopts an estate that no state knows, and then builds it again from the same file.
func TestDiscoverAWS(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	cloud := startMoto(t)
	made := makeEstate(t, cloud)

	p := newDiscoverer(t, plinth, cloud)
	checkVPCsUnseen(t, *p)
	checkQuerySetsApart(t, p)
	p.write(".discoverignore", []byte("may-fail aws_*\n")) // moto lacks many services
	report := p.must("discover", "-json", "-generate-config-out="+generatedFile)
	source := p.read(generatedFile)
	defer func() {
		if t.Failed() {
			t.Log(report, source)
		}
	}()
	checkDiscovered(t, report, made)
	if strings.Contains(report+source, secret) {
		t.Error("the parameter's value was written or printed")
	}

	p.applies(fmt.Sprintf("Apply complete! Resources: %d imported, 0 added, 0 changed, 0 destroyed.", len(made)))
	adopted := p.settledObjects()
	if missing := missingFrom(adopted, made); len(missing) > 0 || len(adopted) != len(made) {
		t.Errorf("state has %d objects of %d, and lacks %v", len(adopted), len(made), missing)
	}
	if r := p.run("discover", "-no-color", "-detailed-exitcode"); r.exitCode != 0 {
		t.Errorf("the next search has the exit code %d\n%s%s", r.exitCode, r.stdout, r.stderr)
	}

	cloud.send("moto", http.MethodPost, "/moto-api/reset", "")
	again := newDiscoverer(t, plinth, cloud)
	again.write(generatedFile, []byte(source))
	again.write("terraform.tfvars.json", []byte(p.read(".terraform/adopted/default.tfvars.json")))
	again.write("anew.auto.tfvars", []byte("adopt_existing = false\n"))
	again.applies(fmt.Sprintf("Apply complete! Resources: %d added, 0 changed, 0 destroyed.", len(made)))
	if diff := cmp.Diff(withoutIDs(t, adopted), withoutIDs(t, again.settledObjects())); diff != "" {
		t.Errorf("the estates differ (-adopted +built):\n%s", diff)
	}
}

func makeEstate(t *testing.T, cloud moto) []madeObject {
	script := exec.CommandContext(t.Context(), motoProgram(t, "python"), filepath.Join(repositoryRoot, "testdata/discover/estate.py"))
	var stderr strings.Builder
	script.Env, script.Stderr = append(script.Environ(), "AWS_ENDPOINT_URL="+cloud.endpoint, "NO_PROXY=*"), &stderr
	list, err := script.Output()
	if err != nil {
		t.Fatalf("estate.py: %v\n%s", err, &stderr)
	}
	var made []madeObject
	if err := json.Unmarshal(list, &made); err != nil {
		t.Fatal(err)
	}
	types := map[string]bool{}
	for _, o := range made {
		types[o.Type] = true
	}
	if len(made) != estateObjects || len(types) != estateTypes {
		t.Fatalf("made %d objects of %d types, but docs/discover-aws.md says %d of %d", len(made), len(types), estateObjects, estateTypes)
	}
	return made
}

func newDiscoverer(t *testing.T, e engine, cloud moto) *project {
	e.variables = "AWS_ENDPOINT_URL=" + cloud.endpoint
	p := e.newProject(t)
	// Moto answers a call that it lacks with an error that the provider would try again for minutes.
	p.write("provider.tf", bytes.Replace(cloud.override(), []byte("{\n"), []byte("{\n  max_retries = 1\n"), 1))
	p.init()
	return p
}

// checkVPCsUnseen asks the shared moto, where nothing tells the provider its account.
func checkVPCsUnseen(t *testing.T, p project) {
	p.variables = "AWS_ENDPOINT_URL=" + findMoto(t).endpoint
	r := p.run("discover", "-json", "-type=aws_vpc")
	if r.exitCode != 1 || !strings.Contains(r.stdout, "skip_requesting_account_id") {
		t.Errorf("VPCs that cannot be listed look absent: exit code %d\n%s%s", r.exitCode, r.stdout, r.stderr)
	}
}

func checkQuerySetsApart(t *testing.T, p *project) {
	p.write("tables.tfquery.hcl", []byte("list \"aws_route_table\" \"all\" {\n  provider = aws\n}\n"))
	p.must("query", "-generate-config-out="+generatedFile)
	if source := p.read(generatedFile); strings.Count(source, `resource "aws_route_table"`) != 2 {
		t.Errorf("want the estate's two route tables, and no main one:\n%s", source)
	}
	p.remove("tables.tfquery.hcl")
	p.remove(generatedFile)
}

// checkDiscovered checks what the report says beside the objects that are adopted.
func checkDiscovered(t *testing.T, text string, made []madeObject) {
	type entry struct{ Type string }
	var report struct {
		Failed   []entry
		SetApart []entry `json:"set_apart"`
	}
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(report.Failed, entry{"aws_appflow_flow"}) {
		t.Error("a service that moto lacks is not named as failed")
	}
	for _, o := range made {
		if slices.Contains(report.Failed, entry{o.Type}) {
			t.Errorf("%s failed", o.Type)
		}
	}
	for _, name := range []string{"aws_security_group", "aws_route_table", "aws_ebs_volume", "aws_kms_alias", "aws_route53_record"} {
		if !slices.Contains(report.SetApart, entry{name}) {
			t.Errorf("no %s is set apart", name)
		}
	}
}

func (p *project) applies(want string) {
	p.t.Helper()
	// The provider spends most of a create in waiting.
	r := p.run("apply", "-auto-approve", "-no-color", "-input=false", "-parallelism=40")
	if r.exitCode != 0 || !strings.Contains(r.stdout, want) {
		p.t.Fatalf("want %q, got exit code %d\n%s%s", want, r.exitCode, r.stdout, r.stderr)
	}
}

// settledObjects requires an empty plan, and returns the objects as that plan read them.
func (p *project) settledObjects() []*tfjson.StateResource {
	p.t.Helper()
	if r := p.plan(); r.exitCode != 0 {
		p.t.Fatalf("want an empty plan, got exit code %d\n%s%s", r.exitCode, r.stdout, r.stderr)
	}
	var saved tfjson.Plan
	if err := json.Unmarshal([]byte(p.must("show", "-json", savedPlan)), &saved); err != nil {
		p.t.Fatal(err)
	}
	return saved.PriorState.Values.RootModule.Resources
}

func missingFrom(objects []*tfjson.StateResource, made []madeObject) []madeObject {
	return slices.DeleteFunc(slices.Clone(made), func(o madeObject) bool {
		return slices.ContainsFunc(objects, func(r *tfjson.StateResource) bool { return o.is(r.Type, r.AttributeValues) })
	})
}

var (
	// drawnID matches the ids that moto draws at random: EC2's, UUIDs and those of zones.
	drawnID = regexp.MustCompile(`\b([a-z]+-[0-9a-f]{17}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Z0-9]{22})\b`)
	// incomparable attributes differ each time that an object is made, apart from the last, which no object holds.
	incomparable = []string{"id", "create_date", "create_time", "unique_id", "policy_id", "public_ip", "public_dns", "confirmation_timeout_in_minutes"}
	// queueHost is moto's in a queue that the provider made, and AWS's in one that it imported.
	queueHost = regexp.MustCompile(`https://sqs\.us-east-1\.amazonaws\.com|http://127\.0\.0\.1:\d+`)
)

// withoutIDs gives each object's attributes by its address. A random id becomes the address of the object
// that has it, so two estates are equal only if their objects are linked in the same way.
func withoutIDs(t *testing.T, objects []*tfjson.StateResource) map[string]any {
	owners := map[string]string{}
	for _, r := range objects {
		if id := fmt.Sprint(r.AttributeValues["id"]); drawnID.FindString(id) == id {
			owners[id] = r.Address
		}
	}
	estate := map[string]any{}
	for _, r := range objects {
		values := maps.Clone(r.AttributeValues)
		// An import leaves null the provider's own switches, such as force_destroy, which a create sets to false.
		maps.DeleteFunc(values, func(name string, v any) bool { return v == nil || v == false || slices.Contains(incomparable, name) })
		text, err := json.Marshal(values)
		if err != nil {
			t.Fatal(err)
		}
		text = queueHost.ReplaceAll(text, nil)
		decoded, err := decodeJSON(drawnID.ReplaceAllStringFunc(string(text), func(id string) string { return "id of " + owners[id] }))
		if err != nil {
			t.Fatal(err)
		}
		estate[r.Address] = decoded
	}
	return estate
}
