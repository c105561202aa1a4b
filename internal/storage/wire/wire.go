// Package wire is the binary encoding that the state store and the plan file
// share; a change here is a new version of both formats. A message is a table
// of the cty types that it uses, then its fields in order, with no names.
//
// Writers and readers keep their first error, so callers check once, at the end.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// Writer builds a message. The zero Writer is ready to use.
type Writer struct {
	// AnyKeys allows addr.AnyKey, which a plan may hold and a state must not.
	AnyKeys bool

	body  []byte
	types typeTable
	err   error
	// blamable means that err is about a value and does not yet say whose.
	blamable bool
}

// Fail records an error, if it is not nil, for Finish to return.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Blame names the owner of the values just written, if one of them failed.
func (w *Writer) Blame(owner func() string) {
	if w.blamable {
		w.err, w.blamable = fmt.Errorf("%s: %w", owner(), w.err), false
	}
}

// Finish returns the message.
func (w *Writer) Finish() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	var count [binary.MaxVarintLen64]byte
	return slices.Concat(binary.AppendUvarint(count[:0], uint64(len(w.types.byDefinition))), w.types.definitions, w.body), nil
}

// Uint writes an unsigned number.
func (w *Writer) Uint(n uint64) { w.body = binary.AppendUvarint(w.body, n) }

// Int writes a signed number.
func (w *Writer) Int(n int64) { w.body = binary.AppendVarint(w.body, n) }

// Count writes how many items follow. Each must take at least one byte.
func (w *Writer) Count(n int) { w.Uint(uint64(n)) }

// Flags writes up to 64 booleans. One added at the end leaves old messages readable.
func (w *Writer) Flags(flags ...bool) {
	var bits uint64
	for i, flag := range flags {
		if flag {
			bits |= 1 << i
		}
	}
	w.Uint(bits)
}

// Text writes a string.
func (w *Writer) Text(s string) { w.body = appendText(w.body, s) }

// Bytes writes a slice; empty and nil are alike.
func (w *Writer) Bytes(b []byte) {
	w.Count(len(b))
	w.body = append(w.body, b...)
}

func appendText(buf []byte, s string) []byte {
	return append(binary.AppendUvarint(buf, uint64(len(s))), s...)
}

// WriteList writes a count and then each item.
func WriteList[T any](w *Writer, items []T, write func(T)) {
	w.Count(len(items))
	for _, item := range items {
		write(item)
	}
}

// Reader takes a message apart. After an error its methods return zero values.
type Reader struct {
	// AnyKeys is as the Writer had it.
	AnyKeys bool

	rest  []byte
	types []cty.Type
	names map[string]string
	depth int
	err   error
}

// NewReader starts to read message, which must not change afterwards.
func NewReader(message []byte) *Reader {
	r := &Reader{rest: message}
	for n := r.Count(); n > 0 && r.err == nil; n-- {
		r.types = append(r.types, r.typeDefinition())
	}
	return r
}

// Fail records an error, if it is not nil, and stops the reading.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.err, r.rest = err, nil
	}
}

// Invalid fails because the named field holds something that no writer writes.
func (r *Reader) Invalid(field string) { r.Fail(fmt.Errorf("invalid %s", field)) }

// Err is the first error so far.
func (r *Reader) Err() error { return r.err }

// Finish is Err, and also fails if any of the message is unread.
func (r *Reader) Finish() error {
	if len(r.rest) > 0 {
		r.Fail(errors.New("there is data after the end"))
	}
	return r.err
}

var errShort = errors.New("the data ends too soon")

// Uint reads an unsigned number.
func (r *Reader) Uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	r.advance(size)
	return n
}

// Int reads a signed number.
func (r *Reader) Int() int64 {
	n, size := binary.Varint(r.rest)
	r.advance(size)
	return n
}

func (r *Reader) advance(size int) {
	if size <= 0 {
		r.Fail(errShort)
		return
	}
	r.rest = r.rest[size:]
}

// Below reads an unsigned number that must be less than limit.
func (r *Reader) Below(limit int, field string) int {
	n := r.Uint()
	if n >= uint64(limit) {
		r.Invalid(field)
		return 0
	}
	return int(n)
}

// Count reads a number of items, which cannot exceed the bytes that remain.
func (r *Reader) Count() int {
	n := r.Uint()
	if n > uint64(len(r.rest)) {
		r.Fail(errShort)
		return 0
	}
	return int(n)
}

// Flags reads booleans. A flag that the caller does not know is an error.
func (r *Reader) Flags(flags ...*bool) {
	bits := r.Uint()
	if bits>>len(flags) != 0 {
		r.Invalid("flags")
	}
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Bytes returns part of the message, not a copy, or nil if that is empty.
func (r *Reader) Bytes() []byte {
	n := r.Count()
	if n == 0 {
		return nil
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

// name is Text for strings that recur, which then share their memory.
func (r *Reader) name() string {
	b := r.Bytes()
	name, ok := r.names[string(b)]
	if !ok {
		if r.names == nil {
			r.names = map[string]string{}
		}
		name = string(b)
		r.names[name] = name
	}
	return name
}

// ReadList reverses WriteList. An empty list is nil.
func ReadList[T any](r *Reader, read func() T) []T {
	n := r.Count()
	// A damaged count must not decide how much memory is taken.
	items := slices.Grow([]T(nil), min(n, 64))
	for ; n > 0 && r.err == nil; n-- {
		items = append(items, read())
	}
	return items
}

// WriteMap writes a map in the order of its keys.
func WriteMap[V any](w *Writer, m map[string]V, value func(V)) {
	WriteList(w, slices.Sorted(maps.Keys(m)), func(key string) {
		w.Text(key)
		value(m[key])
	})
}

// ReadMap reverses WriteMap.
func ReadMap[V any](r *Reader, value func() V) map[string]V {
	m := map[string]V{}
	for n := r.Count(); n > 0 && r.Err() == nil; n-- {
		key := r.Text()
		m[key] = value()
	}
	return m
}
