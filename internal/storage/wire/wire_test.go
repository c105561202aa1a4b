package wire

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/plinth-iac/plinth/config/addr"
	"github.com/plinth-iac/plinth/internal/testing/fuzztest"
	"github.com/plinth-iac/plinth/internal/testing/valuetest"
	"github.com/plinth-iac/plinth/internal/value/marks"
)

func encode(values ...cty.Value) ([]byte, error) {
	var w Writer
	w.Values(values...)
	return w.Finish()
}

func drawUnknown(t *rapid.T, of cty.Type) cty.Value {
	either := func() bool { return rapid.Bool().Draw(t, "either") }
	v := cty.UnknownVal(of)
	if either() {
		v = cty.UnknownValWithNestedMarks(of, slices.Values([]any{marks.Sensitive}))
	}
	if of == cty.DynamicPseudoType {
		return v
	}
	refined := v.Refine()
	if either() {
		refined.NotNull()
	}
	switch {
	case either():
	case of == cty.String:
		refined.StringPrefixFull("arn:e")
	case of == cty.Number && either():
		refined.NumberRangeLowerBound(valuetest.Number(t), either())
	case of == cty.Number:
		refined.NumberRangeInclusive(cty.Zero, cty.NumberFloatVal(1.5))
	case of.IsCollectionType() && either():
		refined.CollectionLengthLowerBound(2)
	case of.IsCollectionType():
		refined.CollectionLengthLowerBound(2).CollectionLengthUpperBound(rapid.IntRange(2, 3).Draw(t, "upper"))
	}
	return refined.NewValue()
}

func TestValuesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := valuetest.Value(t, valuetest.Type(t), func(v cty.Value) cty.Value {
			if rapid.IntRange(0, 5).Draw(t, "unknown") == 5 {
				v = drawUnknown(t, v.Type())
			}
			if rapid.IntRange(0, 5).Draw(t, "sensitive") == 5 {
				v = v.Mark(marks.Sensitive)
			}
			return v
		})
		data, err := encode(cty.NilVal, v, cty.NegativeInfinity, v)
		if err != nil {
			t.Fatal(err)
		}
		var absent, first, infinity, second cty.Value
		r := NewReader(data)
		r.Values(&absent, &first, &infinity, &second)
		if err := r.Finish(); err != nil || absent != cty.NilVal || !infinity.RawEquals(cty.NegativeInfinity) || !first.RawEquals(v) || !second.RawEquals(v) {
			t.Fatalf("%#v came back as %#v and %#v, %v", v, first, second, err)
		}
		cut := NewReader(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])
		if cut.Values(&absent, &first, &infinity, &second); cut.Finish() == nil {
			t.Fatal("a truncated message was accepted")
		}
	})
}

func TestNumbersKeepTheirPrecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := valuetest.Number(t)
		data, _ := encode(v)
		var back cty.Value
		NewReader(data).Values(&back)
		if want, got := v.AsBigFloat(), back.AsBigFloat(); got.Cmp(want) != 0 || got.Prec() != want.Prec() || got.Signbit() != want.Signbit() {
			t.Fatalf("%v (%d bits) came back as %v (%d bits)", want, want.Prec(), got, got.Prec())
		}
	})
}

func TestEqualValuesAndTypesAreStoredOnce(t *testing.T) {
	build := func() cty.Value {
		return cty.TupleVal([]cty.Value{cty.StringVal("a text"), cty.NullVal(cty.Object(map[string]cty.Type{"a name": cty.Bool}))})
	}
	data, _ := encode(build(), cty.ListValEmpty(build().Type()), build())
	if bytes.Count(data, []byte("a text")) != 1 || bytes.Count(data, []byte("a name")) != 1 {
		t.Errorf("got %q", data)
	}
}

func TestEphemeralValuesAreRefused(t *testing.T) {
	for _, v := range []cty.Value{
		cty.ListVal([]cty.Value{cty.True.Mark(marks.Sensitive).Mark(marks.Ephemeral)}),
		cty.UnknownValWithNestedMarks(cty.List(cty.Bool), slices.Values([]any{marks.Ephemeral})),
	} {
		if _, err := encode(v); !errors.Is(err, ErrEphemeral) {
			t.Errorf("%#v: got %v", v, err)
		}
	}
}

func FuzzValue(f *testing.F) {
	valid, _ := encode(cty.ObjectVal(map[string]cty.Value{
		"set":     cty.SetVal([]cty.Value{cty.StringVal("a"), cty.UnknownVal(cty.String).RefineNotNull()}),
		"unknown": cty.UnknownVal(cty.List(cty.EmptyObject)).Mark(marks.Sensitive),
		"number":  cty.NumberFloatVal(0.5),
	}))
	f.Add(valid)
	f.Add([]byte{0, 0, listTag, 2, trueTag, stringTag, 0})
	f.Add([]byte{0, 0, tupleTag, 1, nilTag})
	f.Add(append([]byte{0, 0}, bytes.Repeat([]byte{sensitiveTag}, 2*maxDepth)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		var v cty.Value
		r := NewReader(data)
		if fuzztest.Bounded(t, len(data), func() { r.Values(&v) }); r.Finish() != nil {
			return
		}
		written, err := encode(v)
		if err != nil {
			t.Fatalf("read a value that cannot be written: %v", err)
		}
		r = NewReader(written)
		r.Values(&v)
		if again, err := encode(v); r.Finish() != nil || !bytes.Equal(again, written) {
			t.Errorf("%x came back as %x: %v, %v", written, again, r.Err(), err)
		}
	})
}

func TestASetThatWasReadIsSavedWithoutSorting(t *testing.T) {
	allocations := func(n int) float64 {
		elements := make([]cty.Value, n)
		for i := range elements {
			elements[i] = cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(int64(i))})
		}
		data, err := encode(cty.SetVal(elements))
		if err != nil {
			t.Fatal(err)
		}
		return testing.AllocsPerRun(1, func() {
			var set cty.Value
			NewReader(data).Values(&set)
			if again, err := encode(set); err != nil || !bytes.Equal(again, data) {
				t.Errorf("the set was saved differently: %v", err)
			}
		})
	}
	if small, large := allocations(50), allocations(200); large > 4.2*small {
		t.Errorf("%.0f allocations for 50 elements, %.0f for four times as many", small, large)
	}
}

func TestOnlyAPlanHoldsAnUnknownKey(t *testing.T) {
	var store Writer
	store.Key(addr.AnyKey())
	if _, err := store.Finish(); err == nil {
		t.Error("a store's writer took it")
	}
	w := Writer{AnyKeys: true}
	w.Key(addr.AnyKey())
	message, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	for _, allowed := range []bool{false, true} {
		r := NewReader(message)
		r.AnyKeys = allowed
		if key := r.Key(); (key == addr.AnyKey()) != allowed || (r.Finish() == nil) != allowed {
			t.Errorf("with AnyKeys %t, read %q and %v", allowed, key, r.Err())
		}
	}
}
