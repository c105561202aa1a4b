// Package known holds what schemas do not tell about particular providers: how to list a child,
// which objects are parts of another, what nobody made on purpose, and how ids are formed.
//
// The facts are data, in one HCL file for each provider. An expression there sees the attributes
// of one object as variables. If it cannot be evaluated, as when another version of the provider
// lacks an attribute, its rule does not apply.
//
// Every object given to this package is a resource's whole value, and may have marks.
package known

import (
	"embed"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

//go:embed *.hcl
var files embed.FS

// providers are keyed by the word that starts their types' names. Each is read when first needed.
var providers = map[string]func() *provider{
	"aws": sync.OnceValue(func() *provider { return load("aws.hcl") }),
}

type provider struct {
	// Apart holds rules for every type.
	Apart    []condition `hcl:"apart,block"`
	Searches []search    `hcl:"search,block"`
	Types    []*Type     `hcl:"type,block"`

	byName map[string]*Type
}

// search sets apart whatever a listing of one of its types finds, given its arguments.
type search struct {
	Reason    string         `hcl:"reason,label"`
	Types     []string       `hcl:"types"`
	Arguments hcl.Expression `hcl:"arguments"`
}

// Type is what is known of one resource type.
type Type struct {
	Name string `hcl:"name,label"`
	// Parent says where the arguments of its listing come from. It may be nil.
	Parent *Parent `hcl:"parent,block"`
	// Unlistable says why the arguments of its listing cannot be found, if they cannot.
	Unlistable string `hcl:"unlistable,optional"`
	// OnRequest says why it is listed only when it is asked for by name, if it is.
	OnRequest string `hcl:"on_request,optional"`
	// Part is nil unless its objects can also be written in another object's block.
	Part *Part `hcl:"part_of,block"`
	// Parts are those whose whole is this type.
	Parts []*Part
	// Unseen names the types of parts that its objects may have, and give no sign of.
	Unseen []string `hcl:"unseen,optional"`
	// Owners tell which of its objects belong to others.
	Owners []*Owner `hcl:"owner,block"`

	// The rest is read through methods.
	ListingsExpr hcl.Expression `hcl:"listings"`
	DefaultExpr  hcl.Expression `hcl:"default_when"`
	ImportIDExpr hcl.Expression `hcl:"import_id"`
	EffectsExpr  hcl.Expression `hcl:"effects"`
	DerivedExpr  hcl.Expression `hcl:"derived"`
	LabelExpr    hcl.Expression `hcl:"label"`
	ApartRules   []condition    `hcl:"apart,block"`
	BlindRules   []condition    `hcl:"blind,block"`
	RiskRules    []risk         `hcl:"risk,block"`
	ARNForms     []*arnForm     `hcl:"arn,block"`
}

// Of returns what is known of a resource type. It is never nil, and must not be changed.
func Of(resourceType string) *Type {
	prefix, _, _ := strings.Cut(resourceType, "_")
	read, ok := providers[prefix]
	if !ok {
		return &Type{Name: resourceType}
	}
	p := read()
	if t, ok := p.byName[resourceType]; ok {
		return t
	}
	return &Type{Name: resourceType, ApartRules: p.Apart}
}

// load panics at a faulty file, which no build that passed its tests has.
func load(name string) *provider {
	source, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	file, diags := hclsyntax.ParseConfig(source, name, hcl.InitialPos)
	if diags.HasErrors() {
		panic(diags)
	}
	p := &provider{byName: map[string]*Type{}}
	diags = gohcl.DecodeBody(file.Body, nil, p)
	if diags.HasErrors() {
		panic(diags)
	}
	for _, t := range p.Types {
		p.byName[t.Name] = t
		t.ApartRules = append(t.ApartRules, p.Apart...)
		for _, form := range t.ARNForms {
			form.compile()
		}
	}
	for _, t := range p.Types {
		if t.Part != nil {
			t.Part.Type = t.Name
			whole := p.byName[t.Part.Whole]
			whole.Parts = append(whole.Parts, t.Part)
		}
	}
	for _, s := range p.Searches {
		for _, name := range s.Types {
			t := p.byName[name]
			t.Owners = append(t.Owners, &Owner{Type: name, Reason: s.Reason, ArgumentsExpr: s.Arguments})
		}
	}
	return p
}
