package tree

import (
	"strings"

	"github.com/plinth-iac/plinth/config/addr"
)

// List is the mode of a list block, which only a query file can hold. No state or plan has it.
const List = addr.Ephemeral + 1

// IsQueryFile goes by the name alone.
func IsQueryFile(name string) bool {
	return strings.HasSuffix(name, ".tfquery.hcl") || strings.HasSuffix(name, ".tfquery.json")
}
