//go:build unix

package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const apiRecord = "testdata/api.txt"

// TestAPI makes exporting a name a deliberate step, since it then stays for good. -update adds lines, and removes none.
func TestAPI(t *testing.T) {
	text, err := os.ReadFile(apiRecord)
	if err != nil {
		t.Fatal(err)
	}
	recorded, exported := slices.Collect(strings.Lines(string(text))), exportedAPI(t)
	for _, line := range recorded {
		if !slices.Contains(exported, line) {
			t.Errorf("programs may rely on %s", line)
		}
	}
	if *update && !t.Failed() {
		if err := os.WriteFile(apiRecord, []byte(strings.Join(exported, "")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range exported {
		if !slices.Contains(recorded, line) {
			t.Errorf("keep this internal, or record it with -update: %s", line)
		}
	}
}

func exportedAPI(t *testing.T) (lines []string) {
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); name == "internal" || name == "testdata" || entry.IsDir() && name[0] == '.' && path != "." {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.FileExports(file)
		for _, declaration := range file.Decls {
			for _, line := range describe(declaration) {
				lines = append(lines, filepath.Dir(path)+": "+line+"\n")
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

func describe(declaration ast.Decl) (lines []string) {
	if function, ok := declaration.(*ast.FuncDecl); ok {
		name := function.Name.Name
		if function.Recv != nil {
			name = strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*") + "." + name
		}
		if !ast.IsExported(name) {
			return nil
		}
		return []string{name + " " + types.ExprString(function.Type)}
	}
	group := declaration.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				lines = append(lines, name.Name+" "+group.Tok.String())
			}
		case *ast.TypeSpec:
			lines = append(lines, describeType(spec)...)
		}
	}
	return lines
}

func describeType(spec *ast.TypeSpec) []string {
	var members *ast.FieldList
	kind := types.ExprString(spec.Type)
	switch ty := spec.Type.(type) {
	case *ast.StructType:
		kind, members = "struct", ty.Fields
	case *ast.InterfaceType:
		kind, members = "interface", ty.Methods
	default:
		members = &ast.FieldList{}
	}
	lines := []string{spec.Name.Name + " type " + kind}
	for _, member := range members.List {
		if member.Names == nil {
			lines = append(lines, spec.Name.Name+" embeds "+types.ExprString(member.Type))
		}
		for _, name := range member.Names {
			lines = append(lines, spec.Name.Name+"."+name.Name+" "+types.ExprString(member.Type))
		}
	}
	return lines
}
