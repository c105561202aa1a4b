package discover

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config"
	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/known"
	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/provider/lists"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/internal/value/secrets"
	"github.com/plinth-iac/plinth/plan"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/state"
)

// The types have AWS's names, so that what is known of those applies. Each has these attributes, of which the identity takes the first.
var testTypes = map[string]string{
	"aws_iam_role":                        "name",
	"aws_iam_role_policy_attachment":      "role policy_arn",
	"aws_cloudwatch_log_group":            "name",
	"aws_lambda_function":                 "function_name",
	"aws_lambda_permission":               "function_name statement_id",
	"aws_lb":                              "arn",
	"aws_alb":                             "arn",
	"aws_security_group":                  "id",
	"aws_vpc_security_group_ingress_rule": "id",
	"aws_lb_target_group":                 "arn",
	"aws_lb_target_group_attachment":      "target_group_arn target_id",
	"aws_alb_target_group_attachment":     "id",
}

const testAttributes = "id arn name region role policy_arn function_name statement_id security_group_id password target_group_arn target_id"

// texts reads "a=1 b=2".
func texts(pairs string) map[string]string {
	all := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		name, text, _ := strings.Cut(pair, "=")
		all[name] = text
	}
	return all
}

func objectOf(block *providers.Block, given map[string]string) cty.Value {
	values := map[string]cty.Value{}
	for name, t := range block.ImpliedType().AttributeTypes() {
		values[name] = cty.NullVal(t)
		if text, ok := given[name]; ok {
			values[name] = cty.StringVal(text)
		}
	}
	return cty.ObjectVal(values)
}

func blockOf(names string, attribute providers.Attribute) *providers.Block {
	block := &providers.Block{Attributes: map[string]*providers.Attribute{}}
	for name := range strings.FieldsSeq(names) {
		own := attribute
		own.Type = cty.String
		block.Attributes[name] = &own
	}
	return block
}

func schemaFor(typeName string) *providers.Schema {
	block, identity := blockOf(testAttributes, providers.Attribute{Computed: true}), blockOf(testTypes[typeName], providers.Attribute{Required: true})
	block.Attributes["password"].Sensitive = true
	identity.Attributes["region"] = &providers.Attribute{Type: cty.String, Optional: true}
	return &providers.Schema{Block: block, Identity: &providers.Identity{Block: identity}}
}

// cloud lists the objects that are in its region, or in none. Each is written "TYPE a=1 b=2".
type cloud struct {
	providers.Provider
	objects []string
	region  string
}

func (*cloud) Catalog(context.Context) (*providers.Catalog, hcl.Diagnostics) {
	catalog := &providers.Catalog{
		Config: &providers.Schema{Block: blockOf("region", providers.Attribute{Optional: true})},
		Types:  map[providers.TypeName]func() (*providers.Schema, error){},
	}
	for name := range testTypes {
		catalog.Types[providers.TypeName{Name: name}] = sync.OnceValues(func() (*providers.Schema, error) { return schemaFor(name), nil })
	}
	return catalog, nil
}

func (*cloud) ValidateConfig(context.Context, cty.Value) hcl.Diagnostics   { return nil }
func (*cloud) ValidateList(context.Context, lists.Request) hcl.Diagnostics { return nil }
func (*cloud) Close() error                                                { return nil }

func (c *cloud) Configure(_ context.Context, settings cty.Value) hcl.Diagnostics {
	c.region = textsOf(settings)["region"]
	return nil
}

func (*cloud) ListTypes(context.Context) (map[string]*providers.Block, hcl.Diagnostics) {
	offers := map[string]*providers.Block{}
	for name := range testTypes {
		offers[name] = &providers.Block{}
	}
	offers["aws_lambda_permission"] = blockOf("function_name", providers.Attribute{Required: true})
	offers["aws_security_group"] = &providers.Block{Blocks: map[string]*providers.Nested{"filter": {
		Nesting: providers.NestList,
		Block:   &providers.Block{Attributes: map[string]*providers.Attribute{"name": {Type: cty.String}, "values": {Type: cty.List(cty.String)}}},
	}}}
	offers["aws_lb_target_group_attachment"] = blockOf("target_group_arn", providers.Attribute{Required: true})
	delete(offers, "aws_alb")
	delete(offers, "aws_alb_target_group_attachment")
	return offers, nil
}

func (c *cloud) List(_ context.Context, req lists.Request, found func(lists.Result) bool) hcl.Diagnostics {
	schema, filter := schemaFor(req.Type), follow(req.Config, "filter.values")
	for _, line := range c.objects {
		typeName, pairs, _ := strings.Cut(line, " ")
		given := texts(pairs)
		switch {
		case typeName != req.Type, differ(given["region"], c.region), !hasAll(given, textsOf(req.Config)):
		case given["warning"] != "":
			return diag.Warning(nil, "Passed over", "%s", given["warning"])
		case filter != cty.NilVal && given["hidden_tag"] == "error":
			return diag.Error(nil, "No such filter", "")
		case filter == cty.NilVal || filter.Index(cty.Zero).AsString() == given["hidden_tag"]:
			found(lists.Result{Name: given["label"], Identity: objectOf(schema.Identity.Block, given), Object: objectOf(schema.Block, given)})
		}
	}
	return nil
}

// record reads "TYPE a=1 b=2", whose block is named it. It has no identity, as state from before Terraform 1.12 has none.
func record(line string) *state.Object {
	typeName, pairs, _ := strings.Cut(line, " ")
	attributes, _ := json.Marshal(texts(pairs))
	o := &state.Object{Provider: addr.ProviderConfig{Provider: addr.ImpliedProvider("aws")}, Attributes: attributes}
	o.Addr.Resource, o.Addr.Deposed = addr.Resource{Type: typeName, Name: "it"}, texts(pairs)["deposed"]
	return o
}

const twoRegions = `
provider "aws" { region = "east" }
provider "aws" {
  alias  = "west"
  region = "west"
}
`

func load(t *testing.T, source string) *config.Config {
	t.Helper()
	env := sys.NewEnv(t.TempDir(), nil)
	if err := env.WriteFile("main.tf", []byte(twoRegions+source), 0o600); err != nil {
		t.Fatal(err)
	}
	c, diags := config.Load(config.Options{Env: env, Dir: "."})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return c
}

func search(t *testing.T, source, ignored string, objects, records []string) (*Report, hcl.Diagnostics) {
	t.Helper()
	ignore, diags := ParseIgnore(IgnoreFile, []byte(ignored))
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	snapshot := &state.Snapshot{}
	for _, line := range records {
		snapshot.Objects = append(snapshot.Objects, record(line))
	}
	pool := providers.NewPool(func(addr.Provider) (providers.Provider, error) { return &cloud{objects: objects}, nil })
	defer pool.Close() //nolint:errcheck // it has no process
	s := New(Options{Ignore: ignore, Timeout: time.Hour, Secrets: &secrets.Redactor{}})
	if diags := s.Ask(t.Context(), "", plan.Options{Config: load(t, source), State: snapshot, Pool: pool, Parallelism: 1}); diags.HasErrors() {
		t.Fatal(diags)
	}
	report, diags := s.Report()
	if diags.HasErrors() || !report.Complete {
		t.Fatal(diags, report)
	}
	return report, diags
}

func names(objects []*Object) string {
	var all []string
	for _, o := range objects {
		all = append(all, o.Name)
	}
	return strings.Join(all, " ")
}

func TestWhatIsUnmanaged(t *testing.T) {
	const group, rule = "aws_security_group id=sg region=east", "aws_vpc_security_group_ingress_rule id=rule region=east security_group_id=sg"
	const defaultGroup = group + " name=default"
	for name, c := range map[string]struct {
		source, ignored     string
		objects, records    []string
		unmanaged, setApart string
	}{
		"a global object comes once": {objects: []string{"aws_iam_role id=a name=a"}, unmanaged: "a"},
		"by id":                      {objects: []string{"aws_iam_role id=a name=a", "aws_iam_role id=b name=b"}, records: []string{"aws_iam_role id=a"}, unmanaged: "b"},
		"by ARN":                     {objects: []string{"aws_iam_role id=a name=a arn=arn:aws:iam::1:role/a"}, records: []string{"aws_iam_role id=old arn=arn:aws:iam::1:role/a"}},
		"deposed":                    {objects: []string{group}, records: []string{group + " deposed=00000001"}},
		"under another type's name":  {objects: []string{"aws_lb id=x arn=arn:aws:lb:east:1:x"}, records: []string{"aws_alb id=x arn=arn:aws:lb:east:1:x"}},
		"by the attributes that an identity would have": {
			objects: []string{"aws_iam_role_policy_attachment id=a/p role=a policy_arn=p", "aws_iam_role_policy_attachment id=a/q role=a policy_arn=q"},
			records: []string{"aws_iam_role_policy_attachment id=a-2019 role=a policy_arn=p"}, unmanaged: "a/q",
		},
		"through another type with the same effect": {
			objects: []string{
				"aws_lb_target_group id=g arn=g",
				"aws_lb_target_group_attachment id=a target_group_arn=g target_id=i-a", "aws_lb_target_group_attachment id=b target_group_arn=g target_id=i-b",
			},
			records: []string{"aws_lb_target_group id=g arn=g", "aws_alb_target_group_attachment id=g-2019 target_group_arn=g target_id=i-a"}, unmanaged: "b",
		},
		"one name in two regions": {
			objects: []string{"aws_cloudwatch_log_group id=a name=a region=east label=east-a", "aws_cloudwatch_log_group id=a name=a region=west label=west-a"},
			records: []string{"aws_cloudwatch_log_group id=a name=a arn=arn:aws:logs:west:1:a"}, unmanaged: "east-a",
		},
		"one name in two accounts": {
			objects: []string{"aws_iam_role id=a name=a arn=arn:aws:iam::1:role/a"}, records: []string{"aws_iam_role id=a name=a arn=arn:aws:iam::2:role/a"}, unmanaged: "a",
		},
		"children that share an id": {
			objects: []string{
				"aws_lambda_function id=f function_name=f", "aws_lambda_permission id=s statement_id=s function_name=f label=of-f",
				"aws_lambda_function id=g function_name=g", "aws_lambda_permission id=s statement_id=s function_name=g label=of-g",
			},
			records:   []string{"aws_lambda_function id=f", "aws_lambda_function id=g", "aws_lambda_permission id=s statement_id=s function_name=f"},
			unmanaged: "of-g",
		},
		"a part that its whole's block does not hold": {
			source: `resource "aws_security_group" "it" { egress = [] }`, objects: []string{group, rule}, records: []string{group}, unmanaged: "rule",
		},
		"a part in an argument": {source: `resource "aws_security_group" "it" { ingress = [] }`, objects: []string{group, rule}, records: []string{group}},
		"a part in a dynamic block": {
			source:  "resource \"aws_security_group\" \"it\" {\n dynamic \"ingress\" {\n for_each = []\n content {}\n }\n}",
			objects: []string{group, rule}, records: []string{group},
		},
		"a default object, with its parts":      {objects: []string{defaultGroup, rule}, setApart: "sg rule"},
		"the parts of a managed default object": {objects: []string{defaultGroup, rule}, records: []string{group}, unmanaged: "rule"},
		"another's object":                      {objects: []string{group + " hidden_tag=aws:cloudformation:stack-id"}, setApart: "sg"},
		"an ignored object, with its parts":     {ignored: "aws_security_group sg", objects: []string{group, rule}},
		"ignored by a pattern of ARNs": {
			ignored: `aws_iam_* "*:role/ci/*"`, objects: []string{"aws_iam_role id=a name=a arn=arn:aws:iam::1:role/ci/a", "aws_iam_role id=b name=b"}, unmanaged: "b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			report, diags := search(t, c.source, c.ignored, c.objects, c.records)
			if unmanaged, setApart := names(report.Unmanaged), names(report.SetApart); unmanaged != c.unmanaged || setApart != c.setApart || len(diags) > 0 {
				t.Errorf("unmanaged: %q, want %q; set apart: %q, want %q; %v", unmanaged, c.unmanaged, setApart, c.setApart, diags)
			}
		})
	}
}

func TestThereIsNoLimit(t *testing.T) {
	var objects []string
	for i := range 131 {
		objects = append(objects, fmt.Sprintf("aws_cloudwatch_log_group id=%d name=%[1]d region=east", i))
	}
	if report, _ := search(t, "", "", objects, nil); len(report.Unmanaged) != len(objects) {
		t.Errorf("found %d of %d", len(report.Unmanaged), len(objects))
	}
}

func TestOwnersThatCannotBeListedGetAWarning(t *testing.T) {
	report, diags := search(t, "", "", []string{"aws_security_group id=sg region=east hidden_tag=error"}, nil)
	if names(report.Unmanaged) != "sg" || !strings.Contains(diags.Error(), "may be managed by CloudFormation. No such filter") {
		t.Errorf("unmanaged: %q; %v", names(report.Unmanaged), diags)
	}
	free := func(addr.Resource) bool { return false }
	if imports := report.Imports(free, false); len(imports) > 0 || report.Unmanaged[0].LeftOut == "" {
		t.Errorf("it is adopted unasked: %v", imports)
	}
	if imports := report.Imports(free, true); len(imports) != 1 {
		t.Errorf("it is not adopted when asked: %v", imports)
	}
}

func TestAListingsWarningsAreShown(t *testing.T) {
	_, diags := search(t, "", "", []string{"aws_lb id=a arn=a password=swordfish", "aws_lb region=east warning=b/swordfish"}, nil)
	if len(diags) != 1 || !strings.HasPrefix(diags[0].Detail, "Passed over: b/") || strings.Contains(diags[0].Detail, "swordfish") {
		t.Error(diags)
	}
}

func TestThePartsOfOtherStacksAreCounted(t *testing.T) {
	const rule = "aws_vpc_security_group_ingress_rule security_group_id=sg "
	report, _ := search(t, "", "", []string{"aws_security_group id=sg region=east"}, []string{rule + "id=own region=east"})
	s := report.search
	other := &state.Snapshot{Objects: []*state.Object{record(rule + "id=a region=east"), record(rule + "id=b region=west")}}
	s.Subtract("other", load(t, ""), other)
	report, _ = s.Report()
	if count := report.Parts(known.Of("aws_vpc_security_group_ingress_rule").Part, report.Unmanaged[0].found.value); count != 1 {
		t.Errorf("counted %d, want the one in the group's region", count)
	}
}

func TestImports(t *testing.T) {
	report, _ := search(t, "", "", []string{
		"aws_security_group id=sg region=west name=default",
		"aws_iam_role id=hunter-22 name=hunter-22 password=hunter-22",
		"aws_lb id=x arn=x name=swordfish-lb label=swordfish-lb password=swordfish",
	}, nil)
	for setApart, want := range map[bool][]string{false: {"aws_lb.x "}, true: {"aws_lb.x ", "aws_security_group.default west"}} {
		var got []string
		for _, i := range report.Imports(func(addr.Resource) bool { return false }, setApart) {
			got = append(got, i.To.String()+" "+i.Provider.Alias)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with setApart %t: %q, want %q", setApart, got, want)
		}
	}
	text, _ := json.Marshal(report)
	if shown := string(text); strings.Contains(shown, "hunter") || strings.Contains(shown, "swordfish") || !strings.Contains(shown, "Its id is a secret") {
		t.Error(shown)
	}
}
