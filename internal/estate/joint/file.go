package joint

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/hcl/v2"

	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/storage/wire"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/plan"
)

// A joint plan file is fileMagic, fileFormat in four big-endian bytes, the message of encode,
// and the SHA-256 of all that, which reveals damage. Only the stacks' own plans are ever encrypted.
const (
	fileMagic  = "plinth joint plan\n"
	fileFormat = 1
	headerSize = len(fileMagic) + 4
)

// IsFile reports whether path begins as a joint plan does. It leaves a pipe unread, so says no to one.
func IsFile(env *sys.Env, path string) bool {
	if info, err := env.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := env.Open(path)
	if err != nil {
		return false // reading it will say why
	}
	defer func() { _ = file.Close() }()
	head, _ := io.ReadAll(io.LimitReader(file, int64(len(fileMagic))))
	return string(head) == fileMagic
}

// WriteFile saves a plan atomically, with mode 0600 because it holds secrets. It takes each stack's plan from its File.
// The diagnostics that it keeps beside those must have had their secrets hidden.
func WriteFile(env *sys.Env, path string, p *Plan) error {
	data, err := pack(p)
	if err == nil {
		err = env.WritePrivate(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan in %s: %w", path, err)
	}
	return nil
}

// ReadFile reverses WriteFile. It leaves each stack's plan in its File, which only that stack may have the key to.
func ReadFile(env *sys.Env, path string) (p *Plan, err error) {
	data, err := textfile.GivenState.ReadBytesIn(env, path)
	if err == nil {
		p, err = unpack(data)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read a plan from %s: %w", path, err)
	}
	return p, nil
}

func pack(p *Plan) ([]byte, error) {
	message, err := encode(p)
	data := append(binary.BigEndian.AppendUint32([]byte(fileMagic), fileFormat), message...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...), err
}

func unpack(data []byte) (*Plan, error) {
	if !bytes.HasPrefix(data, []byte(fileMagic)) {
		return nil, errors.New(`it is not a plan of several stacks; make one with "plinth plan -all -out=FILE"`)
	}
	end := len(data) - sha256.Size
	if end < headerSize {
		return nil, damaged(io.ErrUnexpectedEOF)
	}
	if format := binary.BigEndian.Uint32(data[len(fileMagic):]); format > fileFormat {
		return nil, fmt.Errorf("it has format %d, and this plinth reads formats up to %d; use a newer plinth, or plan again", format, fileFormat)
	}
	if sum := sha256.Sum256(data[:end]); !bytes.Equal(sum[:], data[end:]) {
		return nil, damaged(errors.New("its checksum is wrong"))
	}
	return decode(data[headerSize:end])
}

func damaged(cause error) error { return fmt.Errorf("it is damaged (%w); plan again", cause) }

func encode(p *Plan) ([]byte, error) {
	var w wire.Writer
	w.Uint(uint64(p.Mode))
	writeDiagnostics(&w, p.Diagnostics)
	wire.WriteList(&w, p.Stacks, func(s *Stack) {
		w.Text(s.Name)
		w.Text(s.Dir)
		wire.WriteList(&w, s.Upstream, w.Text)
		w.Bytes(s.File)
		if len(s.File) == 0 { // a plan holds its own
			writeDiagnostics(&w, s.Diagnostics)
		}
	})
	return w.Finish()
}

func decode(message []byte) (*Plan, error) {
	r := wire.NewReader(message)
	p := &Plan{Mode: plan.Mode(r.Below(int(plan.RefreshOnly)+1, "planning mode")), Diagnostics: readDiagnostics(r)}
	named := map[string]bool{}
	p.Stacks = wire.ReadList(r, func() *Stack {
		s := &Stack{Name: r.Text(), Dir: r.Text(), Upstream: wire.ReadList(r, r.Text), File: r.Bytes()}
		if len(s.File) == 0 {
			s.Diagnostics = readDiagnostics(r)
		}
		if s.Name == "" || named[s.Name] {
			r.Invalid("name of a stack")
		}
		named[s.Name] = true
		return s
	})
	if err := r.Finish(); err != nil {
		return nil, damaged(err)
	}
	return p, nil
}

// writeDiagnostics keeps the place of each as a file and a line. There is no source to quote.
func writeDiagnostics(w *wire.Writer, diags hcl.Diagnostics) {
	wire.WriteList(w, diags, func(d *hcl.Diagnostic) {
		w.Flags(d.Severity == hcl.DiagWarning, d.Subject != nil)
		w.Text(d.Summary)
		w.Text(d.Detail)
		if d.Subject != nil {
			w.Text(d.Subject.Filename)
			w.Int(int64(d.Subject.Start.Line))
		}
	})
}

func readDiagnostics(r *wire.Reader) hcl.Diagnostics {
	return wire.ReadList(r, func() *hcl.Diagnostic {
		var warning, placed bool
		r.Flags(&warning, &placed)
		d := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: r.Text(), Detail: r.Text()}
		if warning {
			d.Severity = hcl.DiagWarning
		}
		if placed {
			file := r.Text()
			at := hcl.Pos{Line: int(r.Int()), Column: 1}
			d.Subject = &hcl.Range{Filename: file, Start: at, End: at}
		}
		return d
	})
}
