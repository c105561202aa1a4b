package stack

import (
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plinth-iac/plinth/internal/estate/upstream"
	"github.com/plinth-iac/plinth/state"
)

// LastRun is what a state remembers of the last apply, as far as other stacks go.
type LastRun struct {
	// Unfinished means that an approved plan has yet to be applied to its end, and Never that the state holds nothing.
	Unfinished, Never bool
	Outputs           map[string]cty.Value
	// Reads has what each terraform_remote_state gave, by the place that it read.
	Reads map[string][]RemoteRead
}

// RemoteRead is the record of one terraform_remote_state. Its Outputs include the Defaults that were used.
type RemoteRead struct{ Outputs, Defaults map[string]cty.Value }

var remoteReadType = cty.Object(map[string]cty.Type{
	"backend": cty.String, "workspace": cty.String,
	"config": cty.DynamicPseudoType, "defaults": cty.DynamicPseudoType, "outputs": cty.DynamicPseudoType,
})

// LastRun reads the state without a lock, and starts no provider.
func (s *Stack) LastRun() (LastRun, error) {
	snapshot, err := s.ReadState()
	if err != nil {
		return LastRun{}, err
	}
	last := LastRun{
		Unfinished: len(snapshot.Approval.Digests) > 0 || len(snapshot.Intents) > 0, Never: len(snapshot.Objects)+len(snapshot.Outputs) == 0,
		Outputs: map[string]cty.Value{}, Reads: map[string][]RemoteRead{},
	}
	for name, output := range snapshot.Outputs {
		last.Outputs[name] = output.Value
	}
	for _, o := range snapshot.Objects {
		if upstream.IsRemoteState(o.Addr.Block()) {
			place, read := s.remoteRead(o)
			last.Reads[place] = append(last.Reads[place], read)
		}
	}
	return last, nil
}

// remoteRead gives no place for a record that it cannot understand.
func (s *Stack) remoteRead(o *state.Object) (place string, read RemoteRead) {
	record, err := ctyjson.Unmarshal(o.Attributes, remoteReadType)
	if err != nil || record.GetAttr("backend").IsNull() {
		return "", read
	}
	place = remoteStates{s}.place(remoteStateOf(o.Addr.Instance, record))
	return place, RemoteRead{members(record.GetAttr("outputs")), members(record.GetAttr("defaults"))}
}
