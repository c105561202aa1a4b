package jsonout

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/adopt/discover"
)

// listMembers are those that the messages of a query add.
type listMembers struct {
	ListStart    *listStart    `json:"list_start,omitempty"`
	ListFound    *listFound    `json:"list_resource_found,omitempty"`
	ListComplete *listComplete `json:"list_complete,omitempty"`
}

type listAddress struct {
	Address string `json:"address"`
	Type    string `json:"resource_type"`
}

type listStart struct {
	listAddress
	Config json.RawMessage `json:"input_config,omitempty"`
}

type listFound struct {
	listAddress
	Name            string          `json:"display_name"`
	Identity        json.RawMessage `json:"identity"`
	IdentityVersion int64           `json:"identity_version"`
	Object          json.RawMessage `json:"resource_object,omitempty"`
	Resource        string          `json:"config,omitempty"`
	Import          string          `json:"import_config,omitempty"`
}

type listComplete struct {
	listAddress
	Total int `json:"total"`
}

// unlessNull encodes a value that is known.
func unlessNull(v cty.Value) json.RawMessage {
	if v.IsNull() {
		return nil
	}
	encoded, _ := plain(v)
	return encoded
}

func (e *Events) sendList(kind string, at addr.Instance, text string, members listMembers) {
	e.send(message{Type: kind, Text: e.secrets.Set().RedactQuoted(at.String()) + ": " + text, listMembers: members})
}

// ListStarted announces an instance of a list block.
func (e *Events) ListStarted(at addr.Instance, config cty.Value) {
	e.sendList("list_start", at, "Listing...", listMembers{ListStart: &listStart{listAddress{at.String(), at.Type}, unlessNull(config)}})
}

// Listed sends a query's results. Only a list that ended well has a list_complete.
func (e *Events) Listed(lists []*discover.List) {
	for _, list := range lists {
		at := listAddress{list.Addr.String(), list.Addr.Type}
		for _, r := range list.Results {
			found := &listFound{at, r.Name, unlessNull(r.Identity), list.IdentityVersion, unlessNull(r.Object), r.Resource, r.Import}
			e.sendList("list_resource_found", list.Addr, "Found an object", listMembers{ListFound: found})
		}
		if list.Complete {
			e.sendList("list_complete", list.Addr, "Listing ended", listMembers{ListComplete: &listComplete{at, len(list.Results)}})
		}
	}
}
