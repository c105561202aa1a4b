package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/internal/diag"
	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/lang/tree"
	"github.com/plinth-iac/plinth/internal/sys"
)

// InputFlag is one -var-file (File) or -var option.
type InputFlag struct {
	File bool
	Text string
}

// Inputs holds what was given for the root module's variables, by name.
type Inputs map[string]Input

// Input is a value as it was given. How it reads depends on the variable's type.
type Input struct {
	origin origin
	text   string
	attr   *hcl.Attribute
	file   *inputFile
	exact  cty.Value
}

// FromFlag reports whether the value was given with -var.
func (in Input) FromFlag() bool { return in.origin == fromFlag }

// origin is where a variable's value was given.
type origin uint8

const (
	fromPrompt origin = iota
	fromEnvironment
	fromFlag
	fromFile
)

// inputFile is a parsed variables file.
type inputFile struct {
	parsed *hcl.File
	attrs  hcl.Attributes
}

// ReadInputs gathers values from TF_VAR_ variables, then terraform.tfvars(.json)
// and *.auto.tfvars(.json) in dir, then flags. A later value replaces an earlier one.
// A relative -var-file is found from dir.
func ReadInputs(dir string, environ []string, flags []InputFlag) (Inputs, hcl.Diagnostics) {
	return readInputs(nil, dir, environ, flags)
}

// ReadInputsIn is ReadInputs for the folder and the variables of the engine's Env.
func ReadInputsIn(env *sys.Env, flags []InputFlag) (Inputs, hcl.Diagnostics) {
	return readInputs(env, ".", env.Vars(), flags)
}

func readInputs(env *sys.Env, dir string, environ []string, flags []InputFlag) (Inputs, hcl.Diagnostics) {
	inputs := Inputs{}
	for _, entry := range environ {
		setting, isInput := strings.CutPrefix(entry, "TF_VAR_")
		if name, text, ok := strings.Cut(setting, "="); isInput && ok {
			inputs[name] = Input{origin: fromEnvironment, text: text}
		}
	}

	var diags hcl.Diagnostics
	names, err := disk{env: env}.list(cleanDir(dir))
	if err != nil {
		diags = diag.Error(nil, "Unreadable configuration directory", "The directory %q cannot be read: %s.", dir, err)
	}
	for _, name := range automaticFiles(names) {
		diags = append(diags, inputs.readFile(disk{env: env, kind: textfile.Found}, filepath.Join(dir, name))...)
	}
	for _, flag := range flags {
		name, text, ok := strings.Cut(flag.Text, "=")
		switch {
		case flag.File && filepath.IsAbs(flag.Text):
			diags = append(diags, inputs.readFile(disk{env: env, kind: textfile.Given}, flag.Text)...)
		case flag.File:
			diags = append(diags, inputs.readFile(disk{env: env, kind: textfile.Given}, filepath.Join(dir, flag.Text))...)
		case ok && name != "":
			inputs[name] = Input{origin: fromFlag, text: text}
		default: // the text may be a secret that lost its name
			diags = append(diags, diag.Error(nil, "Invalid -var option", "Each -var option must have the form -var NAME=VALUE.")...)
		}
	}
	return inputs, diags
}

func automaticFiles(names []string) []string {
	var usual, auto []string
	for _, name := range names {
		switch stem := strings.TrimSuffix(name, ".json"); {
		case stem == "terraform.tfvars":
			usual = append(usual, name)
		case strings.HasSuffix(stem, ".auto.tfvars") && !strings.HasPrefix(name, ".#"): // an editor's lock
			auto = append(auto, name)
		}
	}
	return append(usual, auto...)
}

func (in Inputs) readFile(from disk, name string) hcl.Diagnostics {
	parsed, diags := from.parse(filepath.ToSlash(name))
	file := &inputFile{parsed: parsed}
	if !diags.HasErrors() {
		file.attrs, diags = parsed.Body.JustAttributes()
	}
	if diags.HasErrors() {
		return withoutSource(tidy(diags), parsed)
	}
	for name, attr := range file.attrs {
		in[name] = Input{origin: fromFile, attr: attr, file: file}
	}
	return diags
}

// withoutSource rewrites the errors of a file whose secrets are not yet known, to give positions but no text.
func withoutSource(diags hcl.Diagnostics, file *hcl.File) hcl.Diagnostics {
	for _, d := range diags {
		if d.Subject == nil {
			continue
		}
		if text := d.Subject.SliceBytes(file.Bytes); len(text) > 1 && strings.Contains(d.Detail, strings.Trim(string(text), `"`)) {
			d.Detail = "The text there is not valid in a variables file, which holds one NAME = VALUE for each variable."
		}
		d.Detail = fmt.Sprintf("At %s: %s", d.Subject, d.Detail)
		d.Subject, d.Context = nil, nil
	}
	return diags
}

// Set records the answer to a prompt.
func (in Inputs) Set(name, text string) { in[name] = Input{origin: fromPrompt, text: text} }

// SetValue gives a variable a value that needs no parsing.
func (in Inputs) SetValue(name string, value cty.Value) {
	in[name] = Input{origin: fromPrompt, exact: value}
}

// InputValues parses the value of each root variable that was given one, and checks
// that it suits the variable's type. The values come back as given: unconverted and unmarked.
func (c *Config) InputValues(inputs Inputs) (map[string]cty.Value, hcl.Diagnostics) {
	m, values := c.Tree.Root, map[string]cty.Value{}
	var r report
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		input, v := inputs[name], m.Variables[name]
		if v == nil {
			r.add(input.undeclared(m, name))
			continue
		}
		value, diags := input.value(m, v)
		if !r.add(diags) {
			continue
		}
		values[name] = value
		if v.Deprecated != "" && !value.IsNull() {
			r.warn(v.Range, "Deprecated variable", "The variable %q, given %s, is deprecated: %s", name, input.where(name), v.Deprecated)
		}
	}
	return values, r.diags
}

// undeclared shows no source: the name may be a slip for that of a secret.
func (in Input) undeclared(m *tree.Module, name string) hcl.Diagnostics {
	if in.origin == fromEnvironment {
		return nil
	}
	diags := diag.Error(nil, "Value for undeclared variable", "The root module declares no variable %q, but a value is given %s.%s",
		name, in.where(name), diag.Suggest(name, maps.Keys(m.Variables)))
	if in.origin == fromFile {
		diags[0].Severity = hcl.DiagWarning
	}
	return diags
}

func (in Input) where(name string) string {
	switch in.origin {
	case fromEnvironment:
		return "in TF_VAR_" + name
	case fromFlag:
		return "with -var"
	case fromFile:
		return fmt.Sprintf("at %s:%d", in.attr.Range.Filename, in.attr.Range.Start.Line)
	default:
		return "at the prompt"
	}
}

func (in Input) value(m *tree.Module, v *tree.Variable) (cty.Value, hcl.Diagnostics) {
	value, diags := in.parse(v)
	var problem string
	switch {
	case diags.HasErrors() && v.Secret():
		problem = "it is not a constant in HCL syntax"
	case diags.HasErrors():
		problem = strings.TrimSuffix(diags[0].Detail, ".")
	default:
		_, err := v.Convert(value)
		if err == nil {
			return value, nil
		}
		problem = err.Error()
	}
	if diags.HasErrors() && in.origin != fromFile {
		problem += `. This variable's type needs an expression, such as ["a", "b"] or {key = "text"}, with its strings in quotes`
	}
	subject := v.Range
	if in.origin == fromFile && !in.file.mayHoldSecret(m) {
		subject = in.attr.Expr.Range()
	}
	return cty.NilVal, diag.Error(&subject, "Invalid value for input variable",
		"The value of %q given %s is not valid: %s.", v.Name, in.where(v.Name), problem)
}

func (in Input) parse(v *tree.Variable) (cty.Value, hcl.Diagnostics) {
	switch {
	case in.exact != cty.NilVal:
		return in.exact, nil
	case in.origin == fromFile:
		return in.attr.Expr.Value(nil)
	case v.TakesText:
		return cty.StringVal(in.text), nil
	}
	expr, diags := textfile.ParseExpression([]byte(in.text), "<value of var."+v.Name+">", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return expr.Value(nil)
}

// mayHoldSecret looks at the whole file, since a snippet shows whole lines and JSON is often one line.
func (f *inputFile) mayHoldSecret(m *tree.Module) bool {
	for name := range f.attrs {
		if v := m.Variables[name]; v == nil || v.Secret() {
			return true
		}
	}
	return false
}
