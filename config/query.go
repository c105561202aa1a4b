package config

import (
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/lang/tree"
)

var (
	queryFileSchema = schema("", "list type name", "provider name", "variable name", "locals")
	listSchema      = schema(resourceArguments)
)

// addQueryFiles makes the blocks of the root's query files part of its directory.
func (l *loader) addQueryFiles(name string, dir *directory) {
	names, _ := l.source.list(name) // dir has the error
	for _, base := range names {
		if !tree.IsQueryFile(base) || strings.HasPrefix(base, ".") {
			continue
		}
		file, diags := l.source.parse(path.Join(name, base))
		if file != nil {
			l.config.Files[path.Join(name, base)] = file
		}
		if !l.add(diags) {
			dir.broken = true
			continue
		}
		content, diags := file.Body.Content(queryFileSchema)
		l.add(diags)
		dir.primary = append(dir.primary, content.Blocks...)
	}
}

// listBlock leaves limit, include_resource and config in the body, since the block's schema has them.
func (d *decoder) listBlock(b *block) {
	name := addr.Resource{Mode: tree.List, Type: b.Labels[0], Name: b.Labels[1]}
	r := &tree.Resource{Addr: addr.Block{Module: d.m.Path, Resource: name}, Range: b.DefRange, TypeRange: b.LabelRanges[0]}
	d.m.Resources[name] = r
	c, rest := d.split(b, listSchema)
	whole := place{owner: r}
	r.Repetition = d.repetition(c, content{}, whole)
	instance := whole.within(r.Repetition)
	d.arguments(r, rest, instance)
	d.dependsOn(&r.DependsOn, c.attrs["depends_on"], whole)
	attr := d.required(c, "provider")
	if attr == nil {
		return
	}
	if provider := d.providerRef(attr.Expr, instance); provider != nil {
		d.useProvider(r, provider)
		d.checkInstallable(provider.local, provider.at)
	}
}

// checkInstallable refuses a provider that init, which reads no query file, would never learn of.
func (d *decoder) checkInstallable(local string, at hcl.Range) {
	required := d.m.Requirements[local]
	if tree.IsQueryFile(required.Range.Filename) && !required.Provider.IsBuiltin() {
		d.fail(at, "Provider is named only in query files", "Add %q to required_providers in a .tf file, and run `plinth init`.", local)
	}
}
