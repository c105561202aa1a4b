package schemas

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"hash/crc32"
	"os"
	"testing"

	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

func TestCacheWithoutListsServesPlansAndIsRefreshedForLists(t *testing.T) {
	c := Cache{Dir: t.TempDir(), Binary: Binary{Path: "plugin"}}
	// This is the index of the releases that kept no list schemas.
	old := struct {
		Binary       Binary
		Protocol     int
		Environments []Environment
	}{c.Binary, 6, []Environment{c.Environment}}
	var file bytes.Buffer
	if err := gob.NewEncoder(&file).Encode(old); err != nil {
		t.Fatal(err)
	}
	data, _ := binary.Append(file.Bytes(), binary.LittleEndian, trailer{1, span{0, uint32(file.Len()), crc32.ChecksumIEEE(file.Bytes())}})
	if err := os.WriteFile(c.path(), data, 0o600); err != nil {
		t.Fatal(err)
	}
	cached := c.Load()
	if cached == nil {
		t.Fatal("the old file was not used")
	}
	lists, err := cached.Lists(func() (*Listing, error) {
		return NewListing(6, &wire.SchemasResponse{ListResourceSchemas: map[string][]byte{"a_thing": nil}}, nil), nil
	})
	if err != nil || lists["a_thing"] == nil {
		t.Errorf("got %v, %v", lists, err)
	}
}
