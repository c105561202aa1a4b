package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

func TestInputPrecedence(t *testing.T) {
	names := []string{"env", "usual", "json", "auto1", "auto2", "flag1", "file", "flag2"}
	// Each source sets its own variable and those of all later sources.
	var archive strings.Builder
	for _, name := range names {
		fmt.Fprintf(&archive, "variable %q {}\n", name)
	}
	settings := func(from int, format string) (lines []string) {
		for _, name := range names[from:] {
			lines = append(lines, fmt.Sprintf(format, name, names[from]))
		}
		return lines
	}
	for i, file := range map[int]string{1: "terraform.tfvars", 2: "terraform.tfvars.json", 3: "a.auto.tfvars.json", 4: "b.auto.tfvars", 6: "extra.tfvars"} {
		text := strings.Join(settings(i, "%s = %q"), "\r\n")
		if strings.HasSuffix(file, ".json") {
			text = "{" + strings.Join(settings(i, "%q: %q"), ",") + "}"
		}
		fmt.Fprintf(&archive, "-- %s --\n\uFEFF%s\n", file, text)
	}
	c := load(t, archive.String())
	inputs, diags := ReadInputs(".", append(settings(0, "TF_VAR_%s=%s"), "env=unprefixed"), []InputFlag{
		{Text: "flag1=flag1"}, {Text: "file=flag1"}, {File: true, Text: "extra.tfvars"}, {Text: "flag2=flag2"},
	})
	values, valueDiags := c.InputValues(inputs)
	equal(t, len(diags)+len(valueDiags), 0)
	for _, name := range names {
		equal(t, values[name], cty.StringVal(name))
	}
	equal(t, len(filesOf(inputs)), 5)
}

const inputVariables = `
variable "untyped" {}
variable "number" { type = number }
variable "any" { type = any }
variable "list" { type = list(string) }
variable "strict" { nullable = false }
variable "old" { deprecated = "Use new." }
variable "secret" {
  type      = map(number)
  sensitive = true
}
`

func TestInputParsing(t *testing.T) {
	c := load(t, inputVariables)
	inputs, _ := ReadInputs(".", []string{"TF_VAR_undeclared=1", "TF_VAR_any=[1]"}, []InputFlag{{Text: "untyped=[a=b]"}, {Text: "number=07"}})
	inputs.Set("list", "[1]")
	values, diags := c.InputValues(inputs)
	equal(t, len(diags), 0)
	one := cty.TupleVal([]cty.Value{cty.NumberIntVal(1)})
	equal(t, values, map[string]cty.Value{"untyped": cty.StringVal("[a=b]"), "number": cty.StringVal("07"), "any": one, "list": one})
}

func TestInputDiagnostics(t *testing.T) {
	tests := []struct{ flag, file, text, want string }{
		{flag: "hunter2", want: "Error: Invalid -var option"},
		{flag: "numbr=hunter2", want: `Error: Value for undeclared variable|Did you mean "number"`},
		{flag: "number=x", want: "Error|given with -var|a number is required"},
		{flag: "list=a", want: "Error|needs an expression"},
		{flag: "old=1", want: "Warning|Use new."},
		{flag: "secret={hunter2 = hunter2}", want: "Error|given with -var"},
		{flag: `secret={hunter2 = "x"}`, want: "Error|map(number)"},
		{file: "a.tfvars", text: `list = ["a", {}]`, want: `Error|on a.tfvars line 1|list = ["a", {}]`},
		{file: "a.tfvars", text: "strict = null", want: "Error|cannot be null"},
		{file: "a.tfvars", text: `secert = "hunter2"`, want: "Warning: Value for undeclared variable|a.tfvars:1"},
		{file: "a.tfvars", text: `secret = "hunter2"`, want: "Error|a.tfvars:1"},
		{file: "a.tfvars", text: `secret = hunter2()`, want: "Error|a.tfvars:1"},
		{file: "a.tfvars", text: `secret = "hunter2`, want: "Error|a.tfvars:1"},
		{file: "a.tfvars", text: `variable "secret" {}`, want: "Error|a.tfvars:1"},
		{file: "a.json", text: `{"secret": hunter2}`, want: "Error|a.json:1"},
		{file: "a.json", text: `{"secret": {"hunter2": 1}, "number": "x"}`, want: "Error|a.json:1|a number is required"},
		{file: "absent.tfvars", want: "Error: Unreadable file"},
	}
	for _, test := range tests {
		t.Run(test.flag+test.text, func(t *testing.T) {
			archive := inputVariables
			if test.text != "" {
				archive += "-- " + test.file + " --\n" + test.text
			}
			c := load(t, archive)
			inputs, diags := ReadInputs(".", nil, []InputFlag{{File: test.file != "", Text: test.flag + test.file}})
			_, more := c.InputValues(inputs)
			var out strings.Builder
			if err := hcl.NewDiagnosticTextWriter(&out, filesOf(inputs), 0, false).WriteDiagnostics(append(diags, more...)); err != nil {
				t.Fatal(err)
			}
			for want := range strings.SplitSeq(test.want, "|") {
				if !strings.Contains(out.String(), want) || strings.Contains(out.String(), "hunter2") {
					t.Errorf("want %q and no secret in:\n%s", want, &out)
				}
			}
		})
	}
}

// filesOf returns the variables files that gave a value, by the name that source ranges use.
func filesOf(in Inputs) map[string]*hcl.File {
	files := map[string]*hcl.File{}
	for _, input := range in {
		if input.file != nil {
			files[input.attr.Range.Filename] = input.file.parsed
		}
	}
	return files
}
