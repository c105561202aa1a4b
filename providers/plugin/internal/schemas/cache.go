package schemas

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/providers"
	"github.com/plinth-iac/plinth/providers/plugin/internal/wire"
)

// A cache file is the encoded types, an index in gob, and a trailer that
// locates the index. Every part has a checksum, tested when the part is read.
//
// format changes whenever that layout does.
const format = 1

// maxEnvironments bounds the index where every run has an environment of its own.
const maxEnvironments = 256

var errDamaged = errors.New("the schema cache is damaged")

type trailer struct {
	Format uint32
	Index  span
}

type index struct {
	Binary   Binary
	Protocol int
	Head     []byte
	Types    []entry
	// Lists holds the list schemas. HasLists is false in a file from a release that did not keep them.
	Lists    span
	HasLists bool
	// Environments are those in which the binary gave these schemas, the latest last.
	Environments []Environment
}

func (idx index) sameSchemas(other index) bool {
	if idx.HasLists && idx.Lists != other.Lists {
		return false
	}
	return idx.Binary == other.Binary && idx.Protocol == other.Protocol && bytes.Equal(idx.Head, other.Head) && slices.Equal(idx.Types, other.Types)
}

type entry struct {
	Name             providers.TypeName
	Schema, Identity span
}

type span struct{ Offset, Length, Checksum uint32 }

// Cache is the file that holds one binary's schemas, as one stack sees them.
// With an empty Dir it holds nothing.
type Cache struct {
	Env         *sys.Env
	Dir         string
	Binary      Binary
	Environment Environment
}

// path depends on the binary's path alone, so that a new build replaces the old one's file.
func (c Cache) path() string {
	sum := sha256.Sum256([]byte(c.Binary.Path))
	return filepath.Join(c.Dir, fmt.Sprintf("%x.schemas", sum[:16]))
}

// Load reads the index. It returns nil if the file is absent, stale or damaged.
func (c Cache) Load() *Listing {
	if c.Dir == "" {
		return nil
	}
	idx, head := c.index(), &wire.SchemasResponse{}
	if idx.Binary != c.Binary || !slices.Contains(idx.Environments, c.Environment) || proto.Unmarshal(idx.Head, head) != nil {
		return nil
	}
	l := &Listing{protocol: idx.Protocol, head: head, types: make(map[providers.TypeName]func() (encoded, error), len(idx.Types))}
	for _, e := range idx.Types {
		l.types[e.Name] = func() (encoded, error) { return c.readType(e) }
	}
	l.lists = func() (*wire.SchemasResponse, error) { return c.readLists(idx) }
	return l
}

// index is empty if the file is absent or damaged.
func (c Cache) index() index {
	file, err := c.Env.Open(c.path())
	if err != nil {
		return index{}
	}
	defer func() { _ = file.Close() }()
	var t trailer
	end, err := file.Seek(-int64(binary.Size(t)), io.SeekEnd)
	if err != nil || binary.Read(file, binary.LittleEndian, &t) != nil {
		return index{}
	}
	if t.Format != format || int64(t.Index.Offset)+int64(t.Index.Length) != end {
		return index{}
	}
	var idx index
	data, err := t.Index.read(file)
	if err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(&idx) != nil {
		return index{}
	}
	return idx
}

// readType opens the file anew. If another run has replaced it, the checksums tell.
func (c Cache) readType(e entry) (encoded, error) {
	file, err := c.Env.Open(c.path())
	if err != nil {
		return encoded{}, errDamaged
	}
	defer func() { _ = file.Close() }()
	schema, err := e.Schema.read(file)
	if err != nil {
		return encoded{}, err
	}
	identity, err := e.Identity.read(file)
	return encoded{schema, identity}, err
}

// readLists takes a file that has no record of them for a damaged one, so that it is written again.
func (c Cache) readLists(idx index) (*wire.SchemasResponse, error) {
	if !idx.HasLists {
		return nil, errDamaged
	}
	e, err := c.readType(entry{Schema: idx.Lists})
	if err != nil {
		return nil, err
	}
	lists := &wire.SchemasResponse{}
	return lists, proto.Unmarshal(e.schema, lists)
}

func (s span) read(file *os.File) ([]byte, error) {
	data := make([]byte, s.Length)
	if _, err := file.ReadAt(data, int64(s.Offset)); err != nil || crc32.ChecksumIEEE(data) != s.Checksum {
		return nil, errDamaged
	}
	return data, nil
}

// Store replaces the file atomically, if the listing is worth caching.
func (c Cache) Store(l *Listing) error {
	if c.Dir == "" || !l.worthCaching() {
		return nil
	}
	data, err := c.encode(l)
	if err != nil {
		return err
	}
	if err := c.Env.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	return c.Env.WritePrivate(c.path(), data)
}

func (c Cache) encode(l *Listing) ([]byte, error) {
	var out []byte
	add := func(data []byte) span {
		s := span{uint32(len(out)), uint32(len(data)), crc32.ChecksumIEEE(data)}
		out = append(out, data...)
		return s
	}
	head, err := proto.MarshalOptions{Deterministic: true}.Marshal(l.head)
	if err != nil {
		return nil, err
	}
	idx := index{Binary: c.Binary, Protocol: l.protocol, Head: head}
	// A fixed order keeps one run's index good for the file that a parallel run writes.
	byName := func(a, b providers.TypeName) int {
		return cmp.Or(cmp.Compare(a.Mode, b.Mode), cmp.Compare(a.Name, b.Name))
	}
	for _, name := range slices.SortedFunc(maps.Keys(l.types), byName) {
		e, err := l.types[name]()
		if err != nil {
			return nil, err
		}
		idx.Types = append(idx.Types, entry{name, add(e.schema), add(e.identity)})
	}
	lists, err := l.lists()
	if err != nil {
		return nil, err
	}
	encodedLists, err := proto.MarshalOptions{Deterministic: true}.Marshal(lists)
	if err != nil {
		return nil, err
	}
	idx.Lists, idx.HasLists = add(encodedLists), true
	if earlier := c.index(); earlier.sameSchemas(idx) {
		idx.Environments = earlier.Environments[max(0, len(earlier.Environments)+1-maxEnvironments):]
	}
	idx.Environments = append(idx.Environments, c.Environment)
	var encodedIndex bytes.Buffer
	if err := gob.NewEncoder(&encodedIndex).Encode(idx); err != nil {
		return nil, err
	}
	t := trailer{format, add(encodedIndex.Bytes())}
	return binary.Append(out, binary.LittleEndian, t)
}
