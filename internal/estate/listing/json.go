package listing

import (
	"encoding/json"
	"io"

	"github.com/plinth-iac/plinth/internal/estate/layout"
	"github.com/plinth-iac/plinth/internal/stack"
)

const formatVersion = "1.0"

// The document holds no backend settings, environment or inputs, since those may be secret.
type document struct {
	FormatVersion string        `json:"format_version"`
	Layers        [][]string    `json:"layers"`
	Stacks        []stackJSON   `json:"stacks"`
	LeftOut       []leftOutJSON `json:"left_out"`
}

type stackJSON struct {
	Name      string `json:"name"`
	Dir       string `json:"dir"`
	Workspace string `json:"workspace"`
	Layer     int    `json:"layer"`
	Declared  bool   `json:"declared"`
	DataDir   string `json:"data_dir"`
	stateJSON
	VarFiles     []string   `json:"var_files"`
	Modules      []string   `json:"modules"`
	Uninstalled  []string   `json:"uninstalled_modules"`
	Upstream     []edgeJSON `json:"upstream"`
	RemoteStates []readJSON `json:"remote_states"`
	Broken       bool       `json:"broken"`
	Why          string     `json:"selected_because,omitempty"`
}

type stateJSON struct {
	Shown string `json:"state,omitempty"`
	Doubt string `json:"doubt,omitempty"`
}

type edgeJSON struct {
	Stack     string   `json:"stack"`
	Outputs   []string `json:"outputs"`
	AnyOutput bool     `json:"any_output"`
}

type readJSON struct {
	Address string `json:"address"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	// Kind is "stack", "external" or "unknown".
	Kind  string `json:"kind"`
	Stack string `json:"stack,omitempty"`
	stateJSON
}

type leftOutJSON struct {
	Dir    string `json:"dir"`
	Reason string `json:"reason"`
}

// JSON writes what Text does, and more. An empty list is never null.
func JSON(w io.Writer, stacks []*layout.Stack, why func(*layout.Stack) string, leftOut []layout.LeftOut) error {
	doc := document{FormatVersion: formatVersion, Layers: [][]string{}, Stacks: []stackJSON{}, LeftOut: []leftOutJSON{}}
	for i, layer := range layers(stacks) {
		var names []string
		for _, s := range layer {
			names = append(names, s.Name)
			doc.Stacks = append(doc.Stacks, describe(s, i, why(s)))
		}
		doc.Layers = append(doc.Layers, names)
	}
	for _, folder := range leftOut {
		doc.LeftOut = append(doc.LeftOut, leftOutJSON(folder))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

func describe(s *layout.Stack, layer int, why string) stackJSON {
	described := stackJSON{
		Name: s.Name, Dir: s.Dir, Workspace: s.Workspace, Layer: layer, Declared: s.Declared != "", DataDir: stack.DataDir(s.Env),
		stateJSON: stateJSON(s.State), VarFiles: list(s.VarFiles), Modules: list(s.Modules), Uninstalled: list(s.Uninstalled),
		Upstream: []edgeJSON{}, RemoteStates: []readJSON{}, Broken: len(s.Broken) > 0, Why: why,
	}
	for _, edge := range s.Upstream {
		described.Upstream = append(described.Upstream, edgeJSON{edge.From.Name, list(edge.Outputs), edge.AnyOutput})
	}
	for _, r := range s.Reads {
		read := readJSON{Address: r.Addr, File: r.Source.Filename, Line: r.Source.Start.Line, Kind: "external", stateJSON: stateJSON(r.State)}
		if r.From != nil {
			read.Kind, read.Stack = "stack", r.From.Name
		} else if r.Doubt != "" || r.Perhaps != nil {
			read.Kind = "unknown"
		}
		described.RemoteStates = append(described.RemoteStates, read)
	}
	return described
}

func list(names []string) []string { return append([]string{}, names...) }
