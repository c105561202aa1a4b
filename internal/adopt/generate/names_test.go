package generate

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

func objectWith(name string, value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{name: value})
}

func TestNamesAreReadableAndIgnoreOrder(t *testing.T) {
	tagged := func(name string) cty.Value {
		return objectWith("tags", cty.MapVal(map[string]cty.Value{"Name": cty.StringVal(name)}))
	}
	table := &Named{Type: "a_table", Key: "rtb-1", Value: tagged("Public (A)")}
	want := map[*Named]string{
		table: "public_a",
		{Type: "a_route", Key: "rtb-1_0.0.0.0/0", Parent: table}:                                           "public_a_0_0_0_0_0",
		{Type: "a_policy", Key: "rtb-1", Parent: table}:                                                    "public_a",
		{Type: "a_function", Key: "1", Value: objectWith("function_name", cty.StringVal("Resize"))}:        "resize",
		{Type: "a_key", Key: "k", Value: objectWith("name", cty.StringVal("x").Mark(marks.Sensitive))}:     "k",
		{Type: "a_key", Key: "0a1b2c3d-4e5f", Value: objectWith("description", cty.StringVal("For logs"))}: "for_logs",
		{Type: "a_topic", Key: "arn:aws:sns:us-east-1:1:alerts"}:                                           "alerts",
		{Type: "a_queue", Key: "https://sqs.example/1/jobs.fifo"}:                                          "jobs_fifo",
		{Type: "a_vpc", Key: "2", Display: "Café (vpc-2)"}:                                                 "café",
		{Type: "a_vpc", Key: "3", Value: tagged("10.0")}:                                                   "vpc_10_0",
		{Type: "a_role", Key: "app-2024013112270048990000000a"}:                                            "app",
		{Type: "a_vpc", Key: "${…}"}:                                                                       "vpc",
		{Type: "a_vpc", Key: strings.Repeat("x", 99)}:                                                      strings.Repeat("x", longestName),
		{Type: "a_vpc", Key: "4", Value: tagged("twin")}:                                                   "twin_4b2277",
		{Type: "a_vpc", Key: "5", Value: tagged("Twin")}:                                                   "twin_ef2d12",
		{Type: "a_vpc", Key: "6", Value: tagged("taken")}:                                                  "taken_e7f6c0_2",
	}
	var objects []*Named
	for o := range want {
		objects = append(objects, o)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
		Name(objects, func(at addr.Resource) bool { return slices.Contains([]string{"taken", "taken_e7f6c0"}, at.Name) })
		for o, name := range want {
			if o.Addr != (addr.Resource{Type: o.Type, Name: name}) || !hclsyntax.ValidIdentifier(name) {
				t.Fatalf("%s is called %s, want %s", o.Key, o.Addr, name)
			}
		}
	}
}
