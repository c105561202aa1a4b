package jsonout

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/state"
)

// Value writes `output -json NAME`. v must be wholly known.
func Value(w io.Writer, v cty.Value) error {
	encoded, err := plain(v)
	if err != nil {
		return err
	}
	_, err = w.Write(append(encoded, '\n'))
	return err
}

// Outputs writes `output -json`.
func Outputs(w io.Writer, outputs map[string]state.Output) error {
	type output struct {
		Sensitive  bool            `json:"sensitive"`
		Deprecated string          `json:"deprecated,omitempty"`
		Type       cty.Type        `json:"type"`
		Value      json.RawMessage `json:"value"`
	}
	doc := make(map[string]output, len(outputs))
	for name, o := range outputs {
		value, err := plain(o.Value)
		if err != nil {
			return fmt.Errorf("output %q: %w", name, err)
		}
		doc[name] = output{o.Sensitive, o.Deprecated, o.Value.Type(), value}
	}
	return writeIndented(w, doc)
}
