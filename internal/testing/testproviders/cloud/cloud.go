// Package cloud is the folder of JSON files that both test providers manage.
package cloud

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// NamePattern keeps an object's name usable as a file name.
var NamePattern = regexp.MustCompile(`^[\w.-]+$`)

// NameRule is the message for a name that does not match NamePattern.
const NameRule = "a name is letters, digits and _.-"

// Cloud is a configured provider.
type Cloud struct{ Dir, Region string }

// New applies the default folder.
func New(dir, region string) *Cloud {
	if dir == "" {
		dir = "cloud"
	}
	return &Cloud{dir, region}
}

func (c *Cloud) path(name, suffix string) string { return filepath.Join(c.Dir, name+suffix) }

// Load returns nil if there is no such object.
func (c *Cloud) Load(name string) ([]byte, error) {
	if !NamePattern.MatchString(name) {
		return nil, errors.New(NameRule)
	}
	data, err := os.ReadFile(c.path(name, ".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Save carries out a create or an update.
func (c *Cloud) Save(call Call, data []byte) error {
	old, err := c.Load(call.Name)
	switch {
	case err != nil:
		return err
	case call.Operation == Create && old != nil:
		return fmt.Errorf("%s already exists", call.Name)
	case call.Operation == Update && old == nil:
		return fmt.Errorf("%s does not exist", call.Name)
	}
	if err := c.write(call.Name, ".tmp", append(data, '\n')); err != nil {
		return err
	}
	if err := os.Rename(c.path(call.Name, ".tmp"), c.path(call.Name, ".json")); err != nil {
		return err
	}
	return c.Log(call)
}

// Remove carries out a delete. The object may be gone already.
func (c *Cloud) Remove(call Call) error {
	if user := c.userOf(call.Name); user != "" {
		return fmt.Errorf("%s is in use by %s", call.Name, user)
	}
	if err := os.Remove(c.path(call.Name, ".json")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return c.Log(call)
}

// userOf names an object whose value or zone is name, if the cloud is strict.
func (c *Cloud) userOf(name string) string {
	if !exists(c.path("strict", "")) {
		return ""
	}
	files, _ := filepath.Glob(c.path("*", ".json"))
	for _, file := range files {
		var object struct{ Name, Value, Zone string }
		data, _ := os.ReadFile(file) // another call may have just removed it
		if json.Unmarshal(data, &object) == nil && (object.Value == name || object.Zone == name) {
			return object.Name
		}
	}
	return ""
}

// Log appends to calls.log.
func (c *Cloud) Log(call Call) error {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(c.path("calls", ".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, call.Operation, call.Type, call.Name)
	return errors.Join(err, file.Close())
}

func (c *Cloud) write(name, suffix string, data []byte) error {
	if err := os.MkdirAll(c.Dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(c.path(name, suffix), data, 0o644)
}
