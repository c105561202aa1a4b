package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/plinth-iac/plinth/internal/atomicfile"
	"github.com/plinth-iac/plinth/internal/textfile"
	"github.com/plinth-iac/plinth/state"
)

// A plan file is fileMagic, fileFormat in four big-endian bytes, and then the
// message of encodeSaved in gzip, whose checksum reveals damage. In an
// encrypted one, encryptedMark and the sealed gzip stream follow the format.
const (
	fileMagic     = "plinth plan\n"
	fileFormat    = 1
	encryptedMark = "encrypted\n"
	zipMagic      = "PK\x03\x04"
)

var errNotPlanFile = errors.New(`it is not a plan file; make one with "plinth plan -out=FILE"`)

// ErrEncrypted is what ReadFile's error wraps when the plan needs a cipher.
var ErrEncrypted = errors.New("it is encrypted")

// Saved is the contents of a plan file.
type Saved struct {
	Plan *Plan
	// Providers gives, by address, the version and checksum that each provider was planned with.
	Providers map[string]string
	// Build is the version of plinth that made the plan.
	Build string
	// Backend names the place of a state that had no lineage yet to be known by. It is "" without a backend.
	Backend string
}

// WriteFile saves a plan atomically, with mode 0600 because it holds secrets, in the clear unless
// cipher encrypts. It leaves out ephemeral root variables, and fails on any other
// ephemeral value. cipher may be nil.
func WriteFile(path string, s Saved, cipher state.Cipher) error {
	data, err := packFile(s)
	if err == nil && cipher != nil && cipher.Encrypts() {
		data, err = sealFile(data, cipher)
	}
	if err == nil {
		err = atomicfile.Write(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan in %s: %w", path, err)
	}
	return nil
}

// ReadFile reverses WriteFile. It needs no provider and no other file. A cipher, if there is one, says whether a plain plan may be read.
func ReadFile(path string, cipher state.Cipher) (s Saved, err error) {
	data, err := textfile.GivenState.ReadBytes(path)
	if err == nil {
		data, err = openFile(data, cipher)
	}
	if err == nil {
		s, err = unpackFile(data)
	}
	if err != nil {
		return Saved{}, fmt.Errorf("cannot read a plan from %s: %w", path, err)
	}
	return s, nil
}

func fileHeader() []byte { return binary.BigEndian.AppendUint32([]byte(fileMagic), fileFormat) }

func sealFile(plain []byte, cipher state.Cipher) ([]byte, error) {
	header := fileHeader()
	sealed, err := cipher.Seal(plain[len(header):])
	return slices.Concat(header, []byte(encryptedMark), sealed), err
}

// openFile reverses sealFile, and leaves a file with another header for unpackFile to explain.
func openFile(data []byte, cipher state.Cipher) ([]byte, error) {
	rest, ours := bytes.CutPrefix(data, fileHeader())
	sealed, encrypted := bytes.CutPrefix(rest, []byte(encryptedMark))
	switch {
	case !ours, !encrypted && (cipher == nil || cipher.ReadsPlain()):
		return data, nil
	case !encrypted:
		return nil, errors.New("it is not encrypted, and the encryption settings require that of plans; plan again")
	case cipher == nil:
		return nil, ErrEncrypted
	}
	plain, _, err := cipher.Open(sealed)
	return append(fileHeader(), plain...), err
}

func packFile(s Saved) ([]byte, error) {
	message, err := encodeSaved(s)
	if err != nil {
		return nil, err
	}
	file := bytes.NewBuffer(fileHeader())
	compressor, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = compressor.Write(message)
	err = errors.Join(err, compressor.Close())
	return file.Bytes(), err
}

func unpackFile(data []byte) (Saved, error) {
	rest, ours := bytes.CutPrefix(data, []byte(fileMagic))
	switch {
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return Saved{}, errors.New(`it is a zip archive, as the plans of OpenTofu and Terraform are; plinth reads only its own, so run "plinth plan -out=FILE"`)
	case !ours:
		return Saved{}, errNotPlanFile
	case len(rest) < 4:
		return Saved{}, damagedFile(io.ErrUnexpectedEOF)
	}
	if format := binary.BigEndian.Uint32(rest); format > fileFormat {
		return Saved{}, fmt.Errorf("it has format %d, and this plinth reads format %d; use a newer plinth, or plan again", format, fileFormat)
	} else if format != fileFormat {
		return Saved{}, damagedFile(errors.New("it has no format version"))
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(rest[4:]))
	if err != nil {
		return Saved{}, damagedFile(err)
	}
	message, err := io.ReadAll(decompressor)
	if err != nil {
		return Saved{}, damagedFile(err)
	}
	saved, err := decodeSaved(message)
	saved.Plan.finished()
	return saved, err
}

func damagedFile(cause error) error { return fmt.Errorf("it is damaged (%w); plan again", cause) }
