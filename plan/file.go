package plan

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/plinth-iac/plinth/internal/lang/textfile"
	"github.com/plinth-iac/plinth/internal/sys"
	"github.com/plinth-iac/plinth/state"
)

// A plan file is fileMagic, fileFormat in four big-endian bytes, and then the
// message of encodeSaved in gzip, whose checksum reveals damage. In an
// encrypted one, encryptedMark and the sealed gzip stream follow the format.
//
// The message of format 1 ends before the names of the ephemeral variables,
// and that of format 2 before the state's checksum, which each change's import id follows.
// That of format 3 ends before the digest's key, which the inputs of rules follow.
// That of format 4 ends before the deferrals, and has no unknown instance key.
// That of format 5 ends before what the plan took from other stacks, and has no turns of deletes.
const (
	fileMagic     = "plinth plan\n"
	fileFormat    = 6
	encryptedMark = "encrypted\n"
	zipMagic      = "PK\x03\x04"
	jointMagic    = "plinth joint plan\n"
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
	// StateChecksum covers the contents of the state that was planned against. Do not show it: it would let
	// anyone test guesses of a secret. It is "" in the plans of earlier releases.
	StateChecksum string
}

// WriteFile saves a plan atomically, with mode 0600 because it holds secrets, in the clear unless
// cipher encrypts. It leaves out ephemeral root variables, and fails on any other
// ephemeral value. cipher may be nil.
func WriteFile(path string, s Saved, cipher state.Cipher) error {
	return WriteFileIn(nil, path, s, cipher)
}

// WriteFileIn is WriteFile in the folder of the engine's Env.
func WriteFileIn(env *sys.Env, path string, s Saved, cipher state.Cipher) error {
	data, err := EncodeFile(s, cipher)
	if err == nil {
		err = env.WritePrivate(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot save the plan in %s: %w", path, err)
	}
	return nil
}

// EncodeFile gives the bytes that WriteFile writes.
func EncodeFile(s Saved, cipher state.Cipher) ([]byte, error) {
	data, err := packFile(s)
	if err == nil && cipher != nil && cipher.Encrypts() {
		return sealFile(data, cipher)
	}
	return data, err
}

// ReadFile reverses WriteFile. It needs no provider and no other file. A cipher, if there is one, says whether a plain plan may be read.
func ReadFile(path string, cipher state.Cipher) (s Saved, err error) {
	return ReadFileIn(nil, path, cipher)
}

// ReadFileIn is ReadFile in the folder of the engine's Env, where the plan will then be applied.
func ReadFileIn(env *sys.Env, path string, cipher state.Cipher) (s Saved, err error) {
	data, err := textfile.GivenState.ReadBytesIn(env, path)
	if err == nil {
		s, err = DecodeFileIn(env, data, cipher)
	}
	if err != nil {
		return Saved{}, fmt.Errorf("cannot read a plan from %s: %w", path, err)
	}
	return s, nil
}

const headerSize = len(fileMagic) + 4

func sealFile(plain []byte, cipher state.Cipher) ([]byte, error) {
	sealed, err := cipher.Seal(plain[headerSize:])
	return slices.Concat(plain[:headerSize], []byte(encryptedMark), sealed), err
}

// readHeader returns the file's format, if this plinth reads it.
func readHeader(data []byte) (uint32, error) {
	switch {
	case bytes.HasPrefix(data, []byte(zipMagic)):
		return 0, errors.New(`it is a zip archive, as the plans of OpenTofu and Terraform are; plinth reads only its own, so run "plinth plan -out=FILE"`)
	case bytes.HasPrefix(data, []byte(jointMagic)):
		return 0, errors.New(`it holds the plans of several stacks, from "plinth plan -all", and only one stack's plan will do here`)
	case !bytes.HasPrefix(data, []byte(fileMagic)):
		return 0, errNotPlanFile
	case len(data) < headerSize:
		return 0, damagedFile(io.ErrUnexpectedEOF)
	}
	switch format := binary.BigEndian.Uint32(data[len(fileMagic):]); {
	case format > fileFormat:
		return 0, fmt.Errorf("it has format %d, and this plinth reads formats up to %d; use a newer plinth, or plan again", format, fileFormat)
	case format == 0:
		return 0, damagedFile(errors.New("it has no format version"))
	default:
		return format, nil
	}
}

// unseal returns the gzip stream of what follows a file's header.
func unseal(body []byte, cipher state.Cipher) ([]byte, error) {
	sealed, encrypted := bytes.CutPrefix(body, []byte(encryptedMark))
	switch {
	case !encrypted && (cipher == nil || cipher.ReadsPlain()):
		return body, nil
	case !encrypted:
		return nil, errors.New("it is not encrypted, and the encryption settings require that of plans; plan again")
	case cipher == nil:
		return nil, ErrEncrypted
	}
	plain, _, err := cipher.Open(sealed)
	return plain, err
}

func packFile(s Saved) ([]byte, error) {
	message, err := encodeSaved(s)
	if err != nil {
		return nil, err
	}
	file := bytes.NewBuffer(binary.BigEndian.AppendUint32([]byte(fileMagic), fileFormat))
	compressor, err := gzip.NewWriterLevel(file, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	_, err = compressor.Write(message)
	err = errors.Join(err, compressor.Close())
	return file.Bytes(), err
}

// DecodeFileIn is ReadFileIn for a file's bytes.
func DecodeFileIn(env *sys.Env, data []byte, cipher state.Cipher) (Saved, error) {
	format, err := readHeader(data)
	if err != nil {
		return Saved{}, err
	}
	stream, err := unseal(data[headerSize:], cipher)
	if err != nil {
		return Saved{}, err
	}
	decompressor, err := gzip.NewReader(bytes.NewReader(stream))
	if err != nil {
		return Saved{}, damagedFile(err)
	}
	message, err := io.ReadAll(decompressor)
	if err != nil {
		return Saved{}, damagedFile(err)
	}
	saved, err := decodeSaved(env, message, format)
	saved.Plan.finished()
	return saved, err
}

func damagedFile(cause error) error { return fmt.Errorf("it is damaged (%w); plan again", cause) }
