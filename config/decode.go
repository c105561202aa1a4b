package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

var fileSchema = schema("", "terraform", "locals", "variable name", "output name", "module name", "provider name",
	"resource type name", "data type name", "ephemeral type name", "check name", "moved", "removed",
	"import", "language", "action type name")

// decoder fills one Module from its directory.
type decoder struct {
	*loader
	m      *tree.Module
	linker linker
	// links run once this module's declarations and children are all known.
	links    []func()
	removals map[addr.Target]*tree.Removed
}

func (d *decoder) later(link func()) { d.links = append(d.links, link) }

func (d *decoder) module(dir *directory) {
	// Local names of providers are read first, since the other blocks use them.
	d.settings(dir)
	for _, b := range d.declarations(dir) {
		switch b.Type {
		case "variable":
			d.variable(b)
		case "output":
			d.output(b)
		case "module":
			d.call(b)
		case "provider":
			d.provider(b)
		case "resource", "data", "ephemeral":
			d.resource(b, nil)
		case "list":
			d.listBlock(b)
		case "check":
			d.check(b)
		case "moved":
			d.moved(b)
		case "removed":
			d.removed(b)
		case "import":
			d.importBlock(b)
		case "language":
			d.language(b)
		case "action":
			d.action(b)
		}
	}
	d.locals(dir)
	d.overlays(dir)
	if d.m.Parent == nil {
		d.draftImports()
	} else {
		d.nestedDeprecations()
	}
}

// declarations pairs each block but terraform and locals with its overrides, and drops duplicates.
func (d *decoder) declarations(dir *directory) []*block {
	var blocks []*block
	named := make(map[string]*block, len(dir.primary))
	for _, raw := range dir.primary {
		if raw.Type == "terraform" || raw.Type == "locals" {
			continue
		}
		b := &block{Block: raw}
		if len(raw.Labels) > 0 {
			name := declaredName(raw)
			if first := named[name]; first != nil {
				d.duplicate(raw.Type+" block", name, first.DefRange, raw.DefRange)
				continue
			}
			d.checkLabels(raw)
			named[name] = b
		}
		blocks = append(blocks, b)
	}
	for _, raw := range dir.overrides {
		name := declaredName(raw)
		switch base := named[name]; {
		case raw.Type == "terraform" || raw.Type == "locals":
		case raw.Type == "language":
			blocks = append(blocks, &block{Block: raw})
		case raw.Type == "moved" || raw.Type == "removed" || raw.Type == "check" || raw.Type == "import":
			d.fail(raw.DefRange, "Unsupported override", "An override file cannot hold %s blocks. Move this one to an ordinary file.", raw.Type)
		case base != nil:
			base.overrides = append(base.overrides, raw)
		case raw.Type == "provider" && providerAlias(raw) == "":
			// A default provider configuration exists even where it is not written.
			named[name] = &block{Block: raw}
			blocks = append(blocks, named[name])
		default:
			d.fail(raw.DefRange, "Nothing to override", "No ordinary file of this module declares %s, so it cannot be overridden.", name)
		}
	}
	return blocks
}

// declaredName identifies a block within its module, in words fit for a message.
func declaredName(raw *hcl.Block) string {
	name := raw.Type + ` "` + strings.Join(raw.Labels, `" "`) + `"`
	if raw.Type == "provider" {
		if alias := providerAlias(raw); alias != "" {
			name += ` with alias "` + alias + `"`
		}
	}
	return name
}

func (d *decoder) checkLabels(raw *hcl.Block) {
	for i, label := range raw.Labels {
		d.checkName(label, raw.LabelRanges[i])
	}
}

func (d *decoder) checkName(name string, at hcl.Range) {
	if !hclsyntax.ValidIdentifier(name) {
		d.fail(at, "Invalid name",
			"%q cannot be used. A name starts with a letter or an underscore, and goes on with letters, digits, underscores and dashes.", name)
	}
}

func (d *decoder) duplicate(kind, name string, first, second hcl.Range) {
	d.fail(second, "Duplicate "+kind, "This module already declares %s at %s. Rename or remove one of them.", name, first)
}

func (d *decoder) locals(dir *directory) {
	attrs := hcl.Attributes{}
	for _, attr := range d.localEntries(dir.primary) {
		if first := attrs[attr.Name]; first != nil {
			d.duplicate("local value", "local."+attr.Name, first.NameRange, attr.NameRange)
			continue
		}
		d.checkName(attr.Name, attr.NameRange)
		attrs[attr.Name] = attr
	}
	for _, attr := range d.localEntries(dir.overrides) {
		if attrs[attr.Name] == nil {
			d.fail(attr.NameRange, "Nothing to override",
				"No ordinary file of this module declares local.%s, so it cannot be overridden.", attr.Name)
		}
		attrs[attr.Name] = attr
	}
	for _, attr := range inOrder(attrs) {
		d.m.Locals[attr.Name] = &tree.Local{Name: attr.Name, Value: d.expr(attr, place{}), Range: attr.Range}
	}
}

func (d *decoder) localEntries(blocks hcl.Blocks) []*hcl.Attribute {
	var entries []*hcl.Attribute
	for _, raw := range blocks.OfType("locals") {
		entries = append(entries, d.attributes(raw.Body)...)
	}
	return entries
}
