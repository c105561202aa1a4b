//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var queryFiles = map[string]string{
	"main.tf": `terraform {
  required_providers {
    fw = { source = "plinth/fw" }
  }
}`,
	"find.tfquery.hcl": `variable "limit" {}

list "fw_network" "all" {
  provider         = fw
  include_resource = true
  limit            = var.limit
}

list "fw_subnet" "of" {
  provider = fw
  for_each = toset([for n in list.fw_network.all.data : n.state.id])

  config {
    network_id = each.key
  }
}`,
	"cloud/fw_network/a.json":    `{"value": "v", "tags": {"k": "v"}}`,
	"cloud/fw_network/long.json": `{}`,
	"cloud/fw_network/past.json": `{}`,
	"cloud/fw_subnet/s.json":     `{"network_id": "a"}`,
}

func TestQueryAgreesWithTerraform(t *testing.T) {
	t.Parallel()
	answers := map[string][]string{}
	for _, e := range []engine{terraform, plinth} {
		p := e.newProject(t)
		for name, text := range queryFiles {
			p.write(name, []byte(text))
		}
		p.init()
		lines := listEvents(t, p.must("query", "-json", "-var", "limit=2"))
		for line := range strings.Lines(p.must("query", "-no-color", "-var", "limit=2")) {
			if strings.Contains(line, "name=") {
				lines = append(lines, line)
			}
		}
		slices.Sort(lines)
		answers[e.name] = lines
	}
	// Three lists start and end, and three results are both events and text.
	if want, got := answers[terraform.name], answers[plinth.name]; len(want) != 12 || !slices.Equal(got, want) {
		t.Errorf("plinth gave\n%s\n\nand Terraform\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// listEvents gives the type and the body of each event about a list, with the keys in order.
func listEvents(t *testing.T, stream string) (events []string) {
	t.Helper()
	for line := range strings.Lines(stream) {
		var event map[string]any
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if kind, _ := event["type"].(string); strings.HasPrefix(kind, "list_") {
			body, _ := json.Marshal(event[kind])
			events = append(events, kind+" "+string(body))
		}
	}
	return events
}
